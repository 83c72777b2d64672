"""The coarse graph of compatible genes. A bicluster's genes are a clique in it.

Two genes are compatible if their difference has a spread within the window over the chosen
columns. On coarse values that errs only towards more edges. The graph is never stored: a gene's
neighbours are worked out 64 at a time, and only within its *band*, the genes that are near enough
in the seed's order.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dmc.jit import inlined, inner, signed
from dmc.mining.kernels.bitsets import list_members, lowest_bit, words_for
from dmc.mining.kernels.change import lies_between_seed
from dmc.mining.kernels.problem import COARSE_WINDOW, MISSING, Problem
from dmc.mining.kernels.tolerance import within
from dmc.mining.kernels.vectors import LANES, at_most, gap, greater, lesser, load, minus, zeros_for
from dmc.mining.kernels.workspace import (
    BAND_STARTS,
    BAND_STOPS,
    FIRST_IN_REACH,
    Listing,
    Workspace,
    reserve,
)

STRIDE = 8  # genes, in looking for the start of a band


class Graph(NamedTuple):
    """Its vertices are the places in `Workspace.listing`."""

    table: np.ndarray  # the first column's values, then each other column's difference from them
    size: int
    stride: int
    columns: int
    column_window: float


@inner
def list_usable(problem: Problem, work: Workspace, chosen: int, group: np.ndarray) -> int:
    """List the genes that meet the rules on single genes with the newest column."""
    positions, genes = work.listing
    newest, exact = work.chosen[chosen - 1], problem.exact
    coarse, bounded = problem.coarse[newest], problem.gene_window < math.inf
    ordered, size, from_tails = work.order.genes, np.uint64(0), problem.from_tails
    for index in range(list_members(group, positions)):
        position = positions[index]
        gene = ordered[position]
        usable = coarse[gene] != MISSING
        if bounded:
            for place in range(chosen - 1):
                other = exact[work.chosen[place], gene]
                usable &= within(problem, exact[newest, gene], other, problem.gene_window)
        if from_tails:
            usable &= lies_between_seed(problem, work.chosen, newest, gene)
        positions[size], genes[size] = position, gene
        size += np.uint64(usable)
    return signed(size)


@inner
def keep_listed(kept: np.ndarray, listing: Listing) -> int:
    """Shorten the listing to some of its places, and give its size."""
    size = np.uint64(0)
    for word in range(len(kept)):
        bits = kept[word]
        while bits:
            index = np.uint64(LANES * word + lowest_bit(bits))
            listing.positions[size] = listing.positions[index]
            listing.genes[size] = listing.genes[index]
            size, bits = size + np.uint64(1), bits & (bits - 1)
    return signed(size)


@inner
def as_group(listed: np.ndarray, positions: np.ndarray, group: np.ndarray) -> int:
    """Turn a bitset over a listing into one over the seed's order, and give its size."""
    for word in range(len(group)):
        group[word] = 0
    size = 0
    for word in range(len(listed)):
        bits = listed[word]
        while bits:
            position = positions[np.uint64(LANES * word + lowest_bit(bits))]
            group[position >> 6] |= 1 << (position & 63)
            size, bits = size + 1, bits & (bits - 1)
    return size


@inner
def coarse_graph(problem: Problem, work: Workspace, chosen: int, size: int) -> Graph:
    """The graph of the listed genes on the chosen columns."""
    genes, stride = work.listing.genes, LANES * words_for(size)
    find_bands(work.order.keys, work.listing.positions[:size], work.state[0].reach, work.bitsets)
    work.state[0].effort += size * (6 + chosen) + 200
    reserve(work, work.table, stride * chosen)
    table, first = work.table, problem.coarse[work.chosen[0]]
    for index in range(size):
        table[index] = first[genes[index]]
    for place in range(1, chosen):
        column, row = problem.coarse[work.chosen[place]], table[place * stride :]
        for index in range(size):
            row[index] = column[genes[index]] - table[index]
    return Graph(table, size, stride, chosen, problem.coarse_column_window)


@inlined
def extremes(graph: Graph, gene: int, word: int) -> tuple[Any, Any]:
    """For 64 places, the least and the most difference from `gene`, taking the first as 0."""
    table = graph.table
    low = high = zeros_for(table)
    for place in range(1, graph.columns):
        row = place * graph.stride
        difference = minus(load(table, row + LANES * word), table[np.uint64(row + gene)])
        low, high = lesser(low, difference), greater(high, difference)
    return low, high


@inlined
def near_and_close(graph: Graph, gene: int, word: int, share: float) -> tuple[int, int]:
    """Which of 64 places are compatible with `gene`, and which even at a share of the windows."""
    low, high = extremes(graph, gene, word)
    spread = gap(high, low)
    near, close = at_most(spread, COARSE_WINDOW), at_most(spread, COARSE_WINDOW * share)
    if graph.column_window < math.inf:
        offset = minus(graph.table[gene], load(graph.table, LANES * word))
        furthest = greater(gap(high, offset), gap(offset, low))
        near &= at_most(furthest, graph.column_window)
        close &= at_most(furthest, graph.column_window * share)
    return near, close


@inlined
def neighbours(graph: Graph, gene: int, word: int) -> int:
    """Which of 64 places are compatible with `gene`. It is itself, and the padding may be."""
    return near_and_close(graph, gene, word, 0.0)[0]


@inner
def find_bands(keys: np.ndarray, positions: np.ndarray, reach: int, bitsets: np.ndarray) -> None:
    """For each word of listed genes, the genes and words within its reach in the seed's order."""
    words, first, stop = words_for(len(positions)), 0, 0
    for word in range(words):
        least = keys[positions[LANES * word]] - reach
        most = keys[positions[min(LANES * word + LANES, len(positions)) - 1]] + reach
        while first < LANES * word and keys[positions[first + STRIDE - 1]] < least:
            first += STRIDE
        while stop < words and keys[positions[LANES * stop]] <= most:
            stop += 1
        bitsets[FIRST_IN_REACH, word] = first
        bitsets[BAND_STARTS, word], bitsets[BAND_STOPS, word] = first >> 6, stop
