"""Exact decisions on whether cells lie within a window.

`within` and `coheres` are the definition. They give the same bits whichever way round the cells
come, so every route agrees on a value at the very edge. The rest are short cuts: a spread within
the window is surely inside, one beyond the margin is surely outside, and only what lies between
is put to the definition.
"""

import math

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.bitsets import fill, words_for
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.vectors import (
    LANES,
    at_most,
    greater,
    highest,
    lesser,
    load,
    lowest,
    minus,
    where,
    zeros_for,
)


@inlined
def slack(problem: Problem, a: float, b: float) -> float:
    return 2 * problem.rounding_floor + problem.rounding_share * (abs(a) + abs(b))


@inlined
def within(problem: Problem, a: float, b: float, window: float) -> bool:
    """Never for an unusable cell."""
    return abs(a - b) <= window + slack(problem, a, b)


@inlined
def coheres(problem: Problem, a: float, b: float, c: float, d: float) -> bool:
    """For the submatrix with rows (a, b) and (c, d)."""
    return abs((a + d) - (b + c)) <= problem.window + (slack(problem, a, d) + slack(problem, b, c))


@inner
def pair_fits(
    problem: Problem, genes: np.ndarray, marks: np.ndarray, column: int, other: int
) -> bool:
    """Whether all the genes make a bicluster with two columns, `column_window` aside.

    `marks` is empty, or is from `mark_genes`.
    """
    left, right = problem.exact[column], problem.exact[other]
    low, high, furthest = math.inf, -math.inf, problem.window + problem.margin
    gene_window = problem.gene_window
    if len(marks):
        spread = _spread_of_marked(left, right, marks, left[genes[0]] - right[genes[0]])
        if not abs(spread - problem.window) <= problem.margin:
            return spread < problem.window
    for index in range(len(genes)):
        a, b = left[genes[index]], right[genes[index]]
        low = a - b if a - b < low else low
        high = a - b if a - b > high else high
        if not (abs(a - b) <= gene_window or within(problem, a, b, gene_window)):
            return False
        if high - low > furthest:
            return False
    return high - low <= problem.window or _all_cohere(problem, left, right, genes)


@inlined
def mark_genes(problem: Problem, genes: np.ndarray, marks: np.ndarray) -> int:
    """Write some genes as a bitset for `pair_fits`, if that will pay. Gives its length, or 0.

    Reading whole columns is far quicker than picking out a good part of each.
    """
    everyone = problem.exact.shape[1]
    if everyone < LANES or 4 * len(genes) < everyone or problem.gene_window < math.inf:
        return 0
    fill(marks[: words_for(everyone)], 0)
    for index in range(len(genes)):
        marks[genes[index] >> 6] |= 1 << (genes[index] & 63)
    return words_for(everyone)


@inlined
def _spread_of_marked(
    left: np.ndarray, right: np.ndarray, marks: np.ndarray, origin: float
) -> float:
    """Infinite if a cell is unusable. `origin` is one of the differences."""
    low = high = zeros_for(left)
    unusable = 0
    for word in range(len(marks)):
        start = min(LANES * word, len(left) - LANES)  # the last load overlaps the one before
        bits = marks[word] << (LANES * word - start)
        lanes = where(bits, minus(minus(load(left, start), load(right, start)), origin))
        low, high = lesser(low, lanes), greater(high, lanes)
        unusable |= ~at_most(lanes, math.inf)
    return math.inf if unusable else highest(high) - lowest(low)


@inner
def compatible(problem: Problem, columns: np.ndarray, one: int, two: int) -> bool:
    """Whether two genes make a bicluster with the columns, `gene_window` aside."""
    left, right = problem.exact[:, one], problem.exact[:, two]
    low, high, furthest = math.inf, -math.inf, problem.window + problem.margin
    for place in range(len(columns) - 1, -1, -1):  # the newest column is the likeliest to fail
        a, b = left[columns[place]], right[columns[place]]
        low, high = min(low, a - b), max(high, a - b)
        if high - low > furthest or not within(problem, a, b, problem.column_window):
            return False
    return high - low <= problem.window or _all_cohere(problem, left, right, columns)


@inner
def _all_cohere(problem: Problem, left: np.ndarray, right: np.ndarray, members: np.ndarray) -> bool:
    """Half the slack covers a decimal tie, so most members need no comparing with all others."""
    least = math.inf
    for index in range(len(members)):
        a, b = left[members[index]], right[members[index]]
        least = min(least, a - b + slack(problem, a, b) / 2)
    for index in range(len(members)):
        a, b = left[members[index]], right[members[index]]
        if a - b - slack(problem, a, b) / 2 - least > problem.window:
            for other in range(len(members)):
                if not coheres(problem, a, b, left[members[other]], right[members[other]]):
                    return False
    return True


@inlined
def unsigned(problem: Problem, value: float) -> float:
    """A cell's value without the step that stands for its sign."""
    return value - problem.sign_step if 2 * value > problem.sign_step else value


@inlined
def spans(problem: Problem, low: float, high: float, change: float) -> bool:
    return high - low >= change - slack(problem, low, high)
