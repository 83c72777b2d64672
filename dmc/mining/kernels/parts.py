"""Split a group into its connected parts.

No clique spans two parts. Apart, each can close its columns without the others in the way.
"""

import numpy as np

from dmc.jit import inner
from dmc.mining.kernels.bitsets import count_bits, fill, lowest_bit, words_for
from dmc.mining.kernels.graph import Graph, as_group, coarse_graph, list_usable, neighbours
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.vectors import LANES
from dmc.mining.kernels.workspace import (
    ALIVE,
    BAND_STARTS,
    BAND_STOPS,
    PENDING,
    REACHED,
    Workspace,
    reserve,
)


@inner
def split(problem: Problem, work: Workspace, chosen: int, group: np.ndarray, top: int) -> int:
    """Write the large enough parts to the pool from `top`, and give their number."""
    size = list_usable(problem, work, chosen, group)
    graph = coarse_graph(problem, work, chosen, size)
    words, parts = words_for(size), 0
    unseen, part = work.bitsets[ALIVE, :words], work.bitsets[REACHED, :words]
    fill(unseen, size)
    for word in range(words):
        while unseen[word]:
            if _take_part(graph, work.bitsets, words, word) >= problem.min_genes:
                reserve(work, work.pool, top + len(group))
                as_group(part, work.listing.positions, work.pool[top : top + len(group)])
                parts, top = parts + 1, top + len(group)
    return parts


@inner
def _take_part(graph: Graph, bitsets: np.ndarray, words: int, first: int) -> int:
    """Move the first unseen gene, and all connected to it, from ALIVE to REACHED."""
    unseen, part, pending = bitsets[ALIVE], bitsets[REACHED, :words], bitsets[PENDING, :words]
    fill(part, 0)
    fill(pending, 0)
    part[first] = pending[first] = unseen[first] & -unseen[first]
    unseen[first] ^= part[first]
    size, word = 1, first
    while word < words:
        if not pending[word]:
            word += 1
            continue
        gene = LANES * word + lowest_bit(pending[word])
        pending[word] &= pending[word] - 1
        for other in range(bitsets[BAND_STARTS, word], bitsets[BAND_STOPS, word]):
            reached = unseen[other] and neighbours(graph, gene, other) & unseen[other]
            if reached:
                unseen[other] ^= reached
                part[other] |= reached
                pending[other] |= reached
                size, word = size + count_bits(reached), min(word, other)
    return size
