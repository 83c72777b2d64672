"""The rule that values must change, and the seeds that it allows.

Take the gene that changes most in a bicluster, and its lowest and highest column. Every gene of
the bicluster, and every gene that could join it, rises between those two by at least the least
change less one window. So only that tail of each ordered pair needs a search, and the bicluster
belongs to that one pair.
"""

import math

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.tolerance import spans, unsigned


@inner
def gene_changes(problem: Problem, columns: np.ndarray, gene: int) -> bool:
    low, high = math.inf, -math.inf
    for place in range(len(columns)):
        value = unsigned(problem, problem.exact[columns[place], gene])
        low, high = min(low, value), max(high, value)
    return spans(problem, low, high, problem.gene_change)


@inner
def columns_change(problem: Problem, columns: np.ndarray, genes: np.ndarray) -> bool:
    """Whether each column spans enough over the genes."""
    for place in range(len(columns)):
        values, low, high, enough = problem.exact[columns[place]], math.inf, -math.inf, False
        for index in range(len(genes)):
            value = unsigned(problem, values[genes[index]])
            low, high = min(low, value), max(high, value)
            enough = spans(problem, low, high, problem.column_change)
            if enough:
                break
        if not enough:
            return False
    return True


@inlined
def lies_between_seed(problem: Problem, chosen: np.ndarray, column: int, gene: int) -> bool:
    """A gene follows the one that changes most, so it strays past the seed by a window at most."""
    exact, reach = problem.exact, problem.window + problem.margin
    return exact[chosen[0], gene] - reach <= exact[column, gene] <= exact[chosen[1], gene] + reach


@inner
def belongs_to_tail(problem: Problem, columns: np.ndarray, genes: np.ndarray) -> bool:
    """Whether the first two columns hold the greatest change. Ties go to the earlier columns."""
    greatest, owner, width = -math.inf, 0, len(problem.exact)
    for index in range(len(genes)):
        values, lowest, highest = problem.exact[:, genes[index]], columns[0], columns[0]
        for column in columns:
            if values[column] < values[lowest] or (
                values[column] == values[lowest] and column < lowest
            ):
                lowest = column
            if values[column] > values[highest] or (
                values[column] == values[highest] and column < highest
            ):
                highest = column
        change, pair = values[highest] - values[lowest], lowest * width + highest
        if change > greatest or (change == greatest and pair < owner):
            greatest, owner = change, pair
    return owner == columns[0] * width + columns[1]
