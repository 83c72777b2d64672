"""Bounds on cliques by colouring.

Give one colour to genes that are all incompatible with each other, and so on with the rest. A
clique has at most one gene of each colour. So after `min_genes - 1` colours, every large enough
clique holds a gene that has none yet. Where many genes vary little, as in real data, this rules
out far more than counting neighbours does.
"""

from typing import Any

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.bitsets import fill, first_bits, list_members, lowest_bit, words_for
from dmc.mining.kernels.graph import (
    Graph,
    as_group,
    coarse_graph,
    extremes,
    keep_listed,
    list_usable,
    neighbours,
)
from dmc.mining.kernels.problem import COARSE_WINDOW, Problem
from dmc.mining.kernels.vectors import (
    LANES,
    at_most,
    either,
    gap,
    load,
    minus,
    plus,
    store,
    where,
    zeros_for,
)
from dmc.mining.kernels.workspace import (
    ALIVE,
    BAND_STARTS,
    BAND_STOPS,
    PENDING,
    REACHED,
    SPARE,
    Workspace,
    reserve,
)

COLOURS_AT_ONCE = 15  # the bits of a positive int16
LANES_PER_ROUND = 6  # candidates that repay a round of so many colours
ALL_TAKEN = 2**COLOURS_AT_ONCE - 1
BIAS = 2**15  # lets one comparison of int16s test both ends of an interval


@inner
def keep_near_uncoloured(problem: Problem, work: Workspace, chosen: int, group: np.ndarray) -> int:
    """Cut a group to the neighbours of the genes left without a colour, and give its size."""
    graph = coarse_graph(problem, work, chosen, list_usable(problem, work, chosen, group))
    words, bitsets = words_for(graph.size), work.bitsets
    uncoloured, unreached = bitsets[PENDING, :words], bitsets[REACHED, :words]
    work.state[0].effort += (80 + 6 * chosen) * graph.size
    if not _colour(graph, problem.min_genes - 1, uncoloured, bitsets):
        return 0
    fill(unreached, graph.size)
    for word in range(words):
        for other in range(bitsets[BAND_STARTS, word], bitsets[BAND_STOPS, word]):
            bits = uncoloured[word]
            while bits and unreached[other]:
                unreached[other] &= ~neighbours(graph, LANES * word + lowest_bit(bits), other)
                bits &= bits - 1
    for word in range(words):
        unreached[word] ^= first_bits(graph.size - LANES * word)
    return as_group(unreached, work.listing.positions, group)


@inner
def _colour(graph: Graph, colours: int, uncoloured: np.ndarray, bitsets: np.ndarray) -> bool:
    """Hand out the colours one by one. False if they are enough for all the genes."""
    words, left, free = len(uncoloured), graph.size, bitsets[SPARE]
    fill(uncoloured, graph.size)
    for colours_to_come in range(colours, 0, -1):
        if left <= colours_to_come:
            return False
        for word in range(words):
            free[word] = uncoloured[word]
        for word in range(words):
            bits = free[word]
            while bits:
                gene, left = LANES * word + lowest_bit(bits), left - 1
                uncoloured[word] ^= bits & -bits
                bits &= ~neighbours(graph, gene, word)
                for other in range(word + 1, bitsets[BAND_STOPS, word]):
                    free[other] &= ~neighbours(graph, gene, other)
    return left > 0


@inner
def drop_colourable(
    problem: Problem, work: Workspace, frame: np.record, start: int, stop: int
) -> None:
    """Empty the candidates whose genes need too few colours, 64 candidates at a time.

    Each candidate's graph is part of the node's. So one pass over the node's edges colours them
    all, a candidate in each lane of a vector. The first attempt spends half the colours on the
    node's own graph, which suits every candidate and leaves far fewer edges.
    """
    group, (positions, genes) = work.pool[frame.group :], work.listing
    for shared in ((problem.min_genes - 1) // 2, 0):
        slots, count, colours = work.numbers, 0, problem.min_genes - 1 - shared
        for slot in range(start, stop):
            slots[count] = slot
            count += work.candidates[slot].size > 0
        if count < LANES_PER_ROUND * -(-colours // COLOURS_AT_ONCE):
            return
        size = list_members(group[: work.state[0].words], positions)
        for index in range(size):
            genes[index] = work.order.genes[positions[index]]
        graph = coarse_graph(problem, work, frame.chosen, size)
        if shared:
            uncoloured = work.bitsets[PENDING, : words_for(size)]
            work.state[0].effort += 40 * size
            _colour(graph, shared, uncoloured, work.bitsets)
            graph = coarse_graph(problem, work, frame.chosen, keep_listed(uncoloured, work.listing))
        reserve(work, work.colours, LANES * graph.size)
        reserve(work, work.lane_values, LANES * (graph.size + 3))
        for first in range(0, count, LANES):
            _try_colours(problem, work, graph, slots[first : min(first + LANES, count)], colours)


@inner
def _try_colours(
    problem: Problem, work: Workspace, graph: Graph, slots: np.ndarray, colours: int
) -> None:
    columns, lanes = work.strips.positions, len(slots)
    for lane in range(lanes):
        columns[lane] = work.candidates[slots[lane]].column
    # Each gene's value in each candidate, less its value in the first column.
    for index in range(graph.size):
        source, first = problem.by_gene[work.listing.genes[index]], graph.table[index]
        target = work.lane_values[LANES * index :]
        for lane in range(lanes):
            target[lane] = source[columns[lane]] - first
        work.lanes_uncoloured[index] = first_bits(lanes)
    work.state[0].effort += graph.size * lanes
    surviving = -1
    for done in range(0, colours, COLOURS_AT_ONCE):
        if surviving:
            surviving = _colour_lanes(work, graph, min(colours - done, COLOURS_AT_ONCE))
    for lane in range(lanes):
        if not surviving >> lane & 1:
            work.candidates[slots[lane]].size = 0


@inner
def _colour_lanes(work: Workspace, graph: Graph, count: int) -> int:
    """Give each gene the first of `count` new colours that no earlier neighbour has.

    A colour is a bit. Gives the lanes in which some gene is left without one.
    """
    values, colours, uncoloured = work.lane_values, work.colours, work.lanes_uncoloured
    coloured, surviving, edges = work.bitsets[ALIVE, : words_for(graph.size)], 0, 0
    bounds = values[LANES * graph.size :]
    fill(coloured, 0)
    for gene in range(graph.size):
        if not uncoloured[gene]:
            continue
        own = load(values, LANES * gene)
        taken = plus(zeros_for(colours), ALL_TAKEN ^ first_bits(count))
        for word in range(work.bitsets[BAND_STARTS, gene >> 6], (gene >> 6) + 1):
            bits = _write_bounds(graph, gene, word, bounds) & coloured[word]
            while bits:
                bit = lowest_bit(bits)
                bits, edges, at = bits & (bits - 1), edges + 1, LANES * (LANES * word + bit)
                above_least = minus(minus(load(values, at), own), bounds[np.uint64(bit)])
                near = at_most(above_least, bounds[np.uint64(LANES + bit)])
                taken = either(taken, where(near, load(colours, at)))
        full = at_most(ALL_TAKEN, taken)
        store(colours, LANES * gene, where(uncoloured[gene] & ~full, _lowest_clear_bit(taken)))
        coloured[gene >> 6] |= (uncoloured[gene] & ~full != 0) << (gene & 63)
        uncoloured[gene] &= full
        surviving |= uncoloured[gene]
    work.state[0].effort += 6 * edges + 80 * graph.size
    return surviving


@inlined
def _write_bounds(graph: Graph, gene: int, word: int, bounds: np.ndarray) -> int:
    """Give a gene's neighbours among 64, and write how a further column may differ for each.

    That is the least difference and then the width of the interval, both less `BIAS`.
    """
    low, high = extremes(graph, gene, word)
    spread = gap(high, low)
    store(bounds, 0, minus(high, COARSE_WINDOW - BIAS))
    store(bounds, LANES, minus(2 * COARSE_WINDOW - BIAS, spread))
    return at_most(spread, COARSE_WINDOW)


@inlined
def _lowest_clear_bit(lanes: Any) -> Any:
    return minus(either(lanes, plus(lanes, 1)), lanes)
