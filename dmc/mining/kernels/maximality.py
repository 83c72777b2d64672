"""Which columns a set of genes fits. Asking the whole matrix settles maximality locally."""

import math

import numpy as np

from dmc.jit import inner, signed
from dmc.mining.kernels.bitsets import first_bits, lowest_bit
from dmc.mining.kernels.problem import COARSE_WINDOW, Problem
from dmc.mining.kernels.tolerance import pair_fits, within
from dmc.mining.kernels.vectors import LANES, at_most, gap, greater, lesser, load, minus, zeros_for
from dmc.mining.kernels.workspace import Workspace


@inner
def list_rivals(problem: Problem, work: Workspace, chosen: np.ndarray, genes: np.ndarray) -> int:
    """List in `work.numbers` a superset of the other columns that all the genes fit."""
    table, width = problem.by_gene, problem.by_gene.shape[1]
    base, count, rivals = chosen[-1], 0, work.numbers
    for start in range(0, width, LANES):
        open_columns = first_bits(len(problem.exact) - start) & work.partners[start >> 6]
        if not open_columns:
            continue
        for place in range(len(chosen)):
            if start <= chosen[place] < start + LANES:
                open_columns &= ~(1 << (chosen[place] - start))
        origin = minus(load(table, genes[-1] * width + start), table[genes[-1], base])
        low = high = zeros_for(table)
        for index in range(len(genes) - 1):
            row = minus(load(table, genes[index] * width + start), table[genes[index], base])
            difference = minus(row, origin)
            low, high = lesser(low, difference), greater(high, difference)
            open_columns &= at_most(gap(high, low), COARSE_WINDOW)
            if not open_columns:
                break
        while open_columns:
            rivals[count] = start + lowest_bit(open_columns)
            open_columns &= open_columns - 1
            count += 1
    return count


@inner
def fits(
    problem: Problem, chosen: np.ndarray, genes: np.ndarray, marks: np.ndarray, column: int
) -> bool:
    """Whether a bicluster stays one with another column."""
    if not column_is_level(problem, genes, column):
        return False
    for place in range(len(chosen)):
        if not pair_fits(problem, genes, marks, column, signed(chosen[place])):
            return False
    return True


@inner
def column_is_level(problem: Problem, genes: np.ndarray, column: int) -> bool:
    """Whether the genes' values in a column are all within `column_window`."""
    if problem.column_window == math.inf:
        return True
    values, low, high = problem.exact[column], math.inf, -math.inf
    for index in range(len(genes)):
        low, high = min(low, values[genes[index]]), max(high, values[genes[index]])
    return within(problem, low, high, problem.column_window)
