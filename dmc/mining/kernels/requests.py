"""Narrow a listed group by the user's request: the genes required, and the least change."""

import math

from dmc.jit import inner
from dmc.mining.kernels.bitsets import fill, first_bits, intersect, lowest_bit, words_for
from dmc.mining.kernels.graph import Graph, keep_listed, neighbours
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.vectors import LANES, at_most, load
from dmc.mining.kernels.workspace import ALIVE, PENDING, REACHED, SPARE, Workspace, reserve


@inner
def keep_near_required(problem: Problem, work: Workspace, graph: Graph) -> int:
    """List only the neighbours of the required genes. Gives their number, or 0 if one is gone."""
    alive, present = work.bitsets[ALIVE, : words_for(graph.size)], 0
    fill(alive, graph.size)
    for required in problem.required_genes:
        for gene in range(graph.size):
            if work.listing.genes[gene] == required and alive[gene >> 6] >> (gene & 63) & 1:
                present += 1
                for word in range(len(alive)):
                    alive[word] &= neighbours(graph, gene, word)
    return keep_listed(alive, work.listing) if present == len(problem.required_genes) else 0


@inner
def keep_near_change(problem: Problem, work: Workspace, graph: Graph) -> int:
    """List only the genes that could be in a bicluster in which the first column changes enough.

    That holds two compatible genes so far apart, and all its others are compatible with both.
    """
    words, bitsets, least = words_for(graph.size), work.bitsets, math.inf
    reserve(work, work.exact_table, LANES * words)
    values, column = work.exact_table, problem.exact[work.chosen[0]]
    for gene in range(LANES * words):
        values[gene] = column[work.listing.genes[gene]] if gene < graph.size else math.inf
        least = min(least, values[gene])
    low_ends, near_high, near_low = bitsets[PENDING], bitsets[ALIVE, :words], bitsets[REACHED]
    for word in range(words):
        low_ends[word] = near_high[word] = near_low[word] = 0
    for gene in range(graph.size):
        ceiling, is_high_end = values[gene] - problem.column_change + problem.margin, False
        for word in range(words if least <= ceiling else 0):
            bitsets[SPARE, word] = neighbours(graph, gene, word)
            ends = bitsets[SPARE, word] & at_most(load(values, LANES * word), ceiling)
            low_ends[word] |= ends
            is_high_end |= ends != 0
            work.state[0].effort += 10 + 2 * graph.columns
        for word in range(words if is_high_end else 0):
            near_high[word] |= bitsets[SPARE, word] & first_bits(graph.size - LANES * word)
    for word in range(words):
        for other in range(words):
            bits = low_ends[word]
            while bits and near_high[other] & ~near_low[other]:
                near_low[other] |= neighbours(graph, LANES * word + lowest_bit(bits), other)
                bits &= bits - 1
    intersect(near_high, near_high, near_low)
    return keep_listed(near_high, work.listing)
