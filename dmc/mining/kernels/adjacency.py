"""The exact graph of one slab of genes, as a bitset of neighbours for each."""

import math

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.bitsets import fill, first_bits, intersect, lowest_bit, words_for
from dmc.mining.kernels.halting import check_halted
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.tolerance import compatible, slack
from dmc.mining.kernels.universal import mark_universal
from dmc.mining.kernels.vectors import LANES, at_most, greater, lesser, load, minus
from dmc.mining.kernels.workspace import (
    ALIVE,
    BAND_STARTS,
    BAND_STOPS,
    PENDING,
    SPARE,
    Workspace,
    reserve,
)


@inner
def connect(problem: Problem, work: Workspace, columns: np.ndarray, genes: np.ndarray) -> None:
    """Write each gene's neighbours, itself among them.

    A gene with the same neighbours as an earlier one leaves ALIVE: it starts no maximal clique.
    """
    size, words = len(genes), words_for(len(genes))
    bitsets, adjacency = work.bitsets, work.adjacency
    reserve(work, work.exact_table, LANES * words * len(columns))
    table = work.exact_table[: LANES * words * len(columns)]
    others_slack = _tabulate(problem, columns, genes, table)
    pending, equal = bitsets[PENDING, :words], bitsets[SPARE]
    fill(pending, size)
    fill(bitsets[ALIVE, :words], size)
    if size > LANES and 2 * problem.min_genes > size and problem.column_window == math.inf:
        mark_universal(table, size, len(columns), problem.window, False, equal)
        seen = False
        for gene in range(size):
            if equal[gene >> 6] >> (gene & 63) & 1:
                fill(adjacency[gene * words : gene * words + words], size)
                pending[gene >> 6] ^= 1 << (gene & 63)
                bitsets[ALIVE, gene >> 6] ^= seen << (gene & 63)
                seen = True
    for word in range(words):
        start, stop = bitsets[BAND_STARTS, word], bitsets[BAND_STOPS, word]
        while pending[word]:
            check_halted(problem)
            gene = LANES * word + lowest_bit(pending[word])
            pending[word] &= pending[word] - 1
            row = adjacency[gene * words : gene * words + words]
            fill(row, 0)
            smallest = math.inf
            for place in range(len(columns)):
                smallest = min(smallest, abs(table[np.uint64(LANES * words * place + gene)]))
            least_slack = others_slack + slack(problem, smallest, smallest) / 2
            for other in range(start, stop):
                near, doubtful, equal[other] = _compare(
                    problem, table, LANES * words, gene, other, least_slack
                )
                doubtful &= first_bits(size - LANES * other)
                while doubtful:
                    bit = lowest_bit(doubtful)
                    doubtful &= doubtful - 1
                    if compatible(problem, columns, genes[gene], genes[LANES * other + bit]):
                        near |= 1 << bit
                row[other] = near & first_bits(size - LANES * other)
            if gene and _same(row, adjacency[(gene - 1) * words :]):
                bitsets[ALIVE, word] &= ~(1 << (gene & 63))
            for other in range(word, stop):  # equal genes share a row, which is cheaper to copy
                bits = equal[other] & pending[other]
                pending[other] ^= bits
                bitsets[ALIVE, other] &= ~bits
                while bits:
                    copy = adjacency[(LANES * other + lowest_bit(bits)) * words :]
                    intersect(copy[:words], row, row)
                    bits &= bits - 1


@inlined
def _same(row: np.ndarray, other: np.ndarray) -> bool:
    differences = 0
    for word in range(len(row)):
        differences |= row[word] ^ other[word]
    return not differences


@inner
def _tabulate(problem: Problem, columns: np.ndarray, genes: np.ndarray, table: np.ndarray) -> float:
    """Copy the cells column by column. Gives half the least slack of any two of them."""
    stride, smallest = LANES * words_for(len(genes)), math.inf
    for place in range(len(columns)):
        column, row = problem.exact[columns[place]], table[place * stride :]
        for index in range(len(genes)):
            value = row[index] = column[genes[index]]
            smallest = abs(value) if abs(value) < smallest else smallest
        for index in range(len(genes), stride):  # leftovers could be denormal, which is slow
            row[index] = 0.0
    return slack(problem, smallest, smallest) / 2


@inlined
def _compare(
    problem: Problem, table: np.ndarray, stride: int, gene: int, word: int, least_slack: float
) -> tuple[int, int, int]:
    """Which of 64 genes are surely compatible with one, which perhaps, and which equal to it."""
    low = high = minus(load(table, LANES * word), table[np.uint64(gene)])
    row = stride
    while row < len(table):
        difference = minus(load(table, row + LANES * word), table[np.uint64(row + gene)])
        low, high = lesser(low, difference), greater(high, difference)
        row += stride
    spread, furthest = minus(high, low), greater(high, minus(0.0, low))
    surely = at_most(spread, problem.window + least_slack)
    perhaps = at_most(spread, problem.window + problem.margin)
    if problem.column_window < math.inf:
        surely &= at_most(furthest, problem.column_window)
        perhaps &= at_most(furthest, problem.column_window + problem.margin)
    return surely, perhaps & ~surely, at_most(furthest, 0.0)
