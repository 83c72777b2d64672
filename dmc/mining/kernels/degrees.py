"""Count each gene's neighbours in the coarse graph.

Coarse values wrap around, so genes far apart in the seed's order can pass for neighbours, or even
for equals. What holds for a gene within its band thus says nothing of another gene's band.
"""

import math

import numpy as np

from dmc.jit import inner
from dmc.mining.kernels.bitsets import count_bits, fill, first_bits, lowest_bit, words_for
from dmc.mining.kernels.graph import Graph, near_and_close, neighbours
from dmc.mining.kernels.problem import COARSE_WINDOW
from dmc.mining.kernels.universal import mark_universal
from dmc.mining.kernels.vectors import LANES, ones_at, plus, store, zeros_for
from dmc.mining.kernels.workspace import (
    BAND_STARTS,
    BAND_STOPS,
    FIRST_IN_REACH,
    MAX_COUNT,
    PENDING,
    REACHED,
    SPARE,
)

COUNTED = REACHED  # the genes that have a degree; the others surely have enough neighbours
WIDE_BAND = 12  # words


@inner
def count_degrees(graph: Graph, least: int, bitsets: np.ndarray, degrees: np.ndarray) -> int:
    """Write the degrees of the COUNTED genes, and give the effort."""
    fill(bitsets[COUNTED, : words_for(graph.size)], graph.size)
    if _is_dense(graph, least, bitsets):
        return 2 * graph.columns * _count_with_short_cuts(graph, least, bitsets, degrees)
    return 2 * graph.columns * _count_all(graph, bitsets, degrees)


@inner
def _is_dense(graph: Graph, least: int, bitsets: np.ndarray) -> bool:
    """Whether a band is very wide, nearly all genes are needed, or many are like the middle one."""
    for word in range(words_for(graph.size)):
        if word - bitsets[BAND_STARTS, word] >= WIDE_BAND:
            return True
    if graph.size > LANES and 8 * least > 7 * graph.size:
        return True
    middle, word = graph.size >> 1, graph.size >> 7
    present = first_bits(graph.size - LANES * word)
    close = near_and_close(graph, middle, word, 0.5)[1] & present
    equal = near_and_close(graph, middle, word, 0.0)[1] & present
    return count_bits(close) >= min(least, LANES // 2) or count_bits(equal) > 2


@inner
def _count_all(graph: Graph, bitsets: np.ndarray, degrees: np.ndarray) -> int:
    """Compare each word of genes with itself and with the earlier genes in reach."""
    compared = 0
    for word in range(words_for(graph.size)):
        counts, present = zeros_for(degrees), bitsets[COUNTED, word]
        for gene in range(bitsets[FIRST_IN_REACH, word], LANES * word):
            near = neighbours(graph, gene, word)
            counts = plus(counts, ones_at(near, degrees))
            degrees[np.uint64(gene)] += count_bits(near & present)
        for gene in range(LANES * word, min(LANES * word + LANES, graph.size)):
            counts = plus(counts, ones_at(neighbours(graph, gene, word), degrees))
        store(degrees, LANES * word, counts)
        compared += LANES * word + LANES - bitsets[FIRST_IN_REACH, word]
    return compared


@inner
def _count_with_short_cuts(
    graph: Graph, least: int, bitsets: np.ndarray, degrees: np.ndarray
) -> int:
    """Count gene by gene, letting one gene's neighbours settle those of others where they can."""
    words, compared = words_for(graph.size), 0
    pending, counted, close = bitsets[PENDING, :words], bitsets[COUNTED], bitsets[SPARE]
    fill(pending, graph.size)
    if words > 1 and 2 * least > graph.size and graph.column_window == math.inf:
        mark_universal(graph.table, graph.size, graph.columns, COARSE_WINDOW, True, close)
        for word in range(words):
            pending[word] &= ~close[word]
            counted[word] &= ~close[word]
    for word in range(words):
        start, stop = bitsets[BAND_STARTS, word], bitsets[BAND_STOPS, word]
        while pending[word]:
            gene = LANES * word + lowest_bit(pending[word])
            pending[word] &= pending[word] - 1
            degree = close_count = 0
            for other in range(np.uint32(start), np.uint32(stop)):
                near, close[other] = near_and_close(graph, gene, other, 0.5)
                present = first_bits(graph.size - LANES * other)
                degree += count_bits(near & present)
                close_count += count_bits(close[other] & present)
            degrees[gene] = min(degree, MAX_COUNT)
            compared += stop - start
            if close_count >= least:  # genes within half a window of one are a clique: all stay
                for other in range(start, stop):
                    pending[other] &= ~close[other]
                    counted[other] &= ~close[other]
            elif degree >= MAX_COUNT:
                counted[word] &= ~(1 << (gene & 63))
            elif close_count == degree:  # likely a block of equal genes
                _share_degree(graph, gene, degree, bitsets, degrees)
    return compared


@inner
def _share_degree(
    graph: Graph, gene: int, degree: int, bitsets: np.ndarray, degrees: np.ndarray
) -> None:
    """Give a gene's degree to its equals, as long as their bands reach no further than its own."""
    stop = bitsets[BAND_STOPS, gene >> 6]
    for word in range(gene >> 6, stop):
        if bitsets[BAND_STOPS, word] > stop:
            break
        equal = near_and_close(graph, gene, word, 0.0)[1] & bitsets[PENDING, word]
        bitsets[PENDING, word] ^= equal
        while equal:
            degrees[LANES * word + lowest_bit(equal)] = degree
            equal &= equal - 1
