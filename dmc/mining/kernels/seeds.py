"""Which column pairs start a search, and which biclusters each one owns.

Usually the columns are dealt into `(min_columns - 1) // 2` blocks of two halves. Any large enough
column set has three columns in one block, and two of those share a half. A bicluster belongs to
the earliest block in which it has three, and there to the first two columns of the first half in
which it has two. With `min_columns=2` there is a single half, and no third column is needed.

If a column is required, there is a single half too, and every seed starts with that column.
Seeds from the tails of all ordered pairs are explained in `change.py`.
"""

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.problem import Problem


@inner
def seed_row(problem: Problem, number: int) -> int:
    """Seeds are numbered first column by first column. Gives the place in `seed_firsts`."""
    low, high = 0, len(problem.seed_firsts)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if problem.seed_starts[middle] <= number else (low, middle)
    return low


@inlined
def seed_pair(problem: Problem, row: int, number: int) -> tuple[int, int]:
    first = problem.seed_firsts[row]
    second = first + problem.seed_step * (1 + number - problem.seed_starts[row])
    return first, second if second < len(problem.half) else second - len(problem.half)


@inner
def may_join(problem: Problem, chosen: np.ndarray, column: int) -> bool:
    """Whether biclusters with the chosen columns and this one can still be the seed's."""
    if problem.from_tails:
        return column != chosen[0] and column != chosen[1]
    half = problem.half
    home, own = half[chosen[0]], half[column]
    if own >= home:
        return own > home or column > chosen[1]
    same_half = same_block = 0
    for place in range(len(chosen)):
        same_half += half[chosen[place]] == own
        same_block += half[chosen[place]] >> 1 == own >> 1
    return same_half < 1 if own >> 1 == home >> 1 else same_block < 2


@inner
def in_home_block(half: np.ndarray, chosen: np.ndarray, column: int) -> bool:
    return half[column] >> 1 == half[chosen[0]] >> 1


@inner
def lacking_at_home(problem: Problem, chosen: np.ndarray) -> int:
    """How many more columns of the seed's block a bicluster needs.

    It needs three. If that block is the last, it needs all that the others' two each leave.
    """
    block, last_block = problem.half[chosen[0]] >> 1, (problem.seed_step - 1) >> 1
    lacking = problem.min_columns - 2 * block if block == last_block else 3
    for place in range(len(chosen)):
        lacking -= in_home_block(problem.half, chosen, chosen[place])
    return max(lacking, 0)
