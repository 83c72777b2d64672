"""Cut a group to its *core*: the genes that have enough neighbours among each other.

Each gene of a bicluster is compatible with `min_genes` of its genes, itself included. So removing
the genes with fewer neighbours, again and again, loses nothing.
"""

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.bitsets import count_bits, fill, first_bits, lowest_bit, words_for
from dmc.mining.kernels.change import columns_change
from dmc.mining.kernels.degrees import COUNTED, count_degrees
from dmc.mining.kernels.graph import (
    Graph,
    as_group,
    coarse_graph,
    keep_listed,
    list_usable,
    neighbours,
)
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.requests import keep_near_change, keep_near_required
from dmc.mining.kernels.vectors import LANES, at_most, load, minus, ones_at, store
from dmc.mining.kernels.workspace import (
    ALIVE,
    BAND_STARTS,
    BAND_STOPS,
    FIRST_IN_REACH,
    MAX_COUNT,
    PENDING,
    Workspace,
)

RECOUNT_BELOW = 0.6  # share of genes left, below which counting anew beats lowering the counts


@inner
def peel(problem: Problem, work: Workspace, chosen: int, group: np.ndarray) -> int:
    """Cut a group to its core on the chosen columns. Gives its size, or 0 if it is of no use."""
    size, least = list_usable(problem, work, chosen, group), problem.min_genes
    if size >= least and len(problem.required_genes):
        size = keep_near_required(problem, work, coarse_graph(problem, work, chosen, size))
    if size >= least and problem.column_change:
        size = keep_near_change(problem, work, coarse_graph(problem, work, chosen, size))
    while size >= least:
        graph, words = coarse_graph(problem, work, chosen, size), words_for(size)
        work.state[0].effort += count_degrees(graph, least, work.bitsets, work.degrees)
        alive, left = work.bitsets[ALIVE, :words], 0
        fill(alive, size)
        for word in range(words):
            alive[word] &= ~_too_few(work.bitsets, work.degrees, word, least)
            left += count_bits(alive[word])
        if left < least:
            break
        if left <= RECOUNT_BELOW * size:
            size = keep_listed(alive, work.listing)
            continue
        _remove_in_turn(graph, least, work.bitsets, work.degrees)
        size = as_group(alive, work.listing.positions, group)
        if size < least:
            break
        if problem.column_change:
            genes = work.listing.genes[: keep_listed(alive, work.listing)]
            return size if columns_change(problem, work.chosen[:chosen], genes) else 0
        return size
    return 0


@inlined
def _too_few(bitsets: np.ndarray, degrees: np.ndarray, word: int, least: int) -> int:
    """Which of 64 genes have too few neighbours."""
    return bitsets[COUNTED, word] & at_most(load(degrees, LANES * word), min(least - 1, MAX_COUNT))


@inner
def _remove_in_turn(graph: Graph, least: int, bitsets: np.ndarray, degrees: np.ndarray) -> None:
    """Take the genes with too few neighbours out of ALIVE and out of the counts, until none has."""
    words, removed, any_removed = words_for(graph.size), bitsets[PENDING], True
    while any_removed:
        any_removed = False
        for word in range(words):
            removed[word] = _too_few(bitsets, degrees, word, least)
            bitsets[COUNTED, word] ^= removed[word]
            bitsets[ALIVE, word] &= ~removed[word]
        for word in range(words):
            if removed[word]:
                any_removed = True
                _lower_degrees(graph, word, removed[word], bitsets, degrees)


@inlined
def _lower_degrees(
    graph: Graph, word: int, removed: int, bitsets: np.ndarray, degrees: np.ndarray
) -> None:
    """Take some genes of a word off the counts. Only the pairs within reach were surely counted."""
    for other in range(np.uint32(bitsets[BAND_STARTS, word]), np.uint32(bitsets[BAND_STOPS, word])):
        if bitsets[COUNTED, other]:
            bits = removed & ~first_bits(bitsets[FIRST_IN_REACH, other] - LANES * word)
            reached = ~first_bits(bitsets[FIRST_IN_REACH, word] - LANES * other)
            lowered = load(degrees, LANES * other)
            while bits:
                near = neighbours(graph, LANES * word + lowest_bit(bits), other)
                lowered = minus(lowered, ones_at(near & reached, degrees))
                bits &= bits - 1
            store(degrees, LANES * other, lowered)
