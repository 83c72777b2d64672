"""A quick test of two columns alone: can `min_genes` of their differences lie in one window?

It is for a matrix with more columns than genes, where there are millions of pairs and nearly all
fail. That is the case when the search branches on the user's genes.
"""

import numpy as np

from dmc.jit import inlined, inner, signed
from dmc.mining.kernels.bitsets import count_bits, fill, first_bits, intersect, words_for
from dmc.mining.kernels.histogram import sliding_sums
from dmc.mining.kernels.problem import COARSE_WINDOW, Problem
from dmc.mining.kernels.vectors import LANES, at_most, load, minus, store, zeros_for
from dmc.mining.kernels.workspace import BINS, MAX_COUNT, Workspace

FINE_BIN_SHIFT, BINS_PER_WINDOW = 5, 9  # bins of 32 coarse units, and how many a window can touch
NONE_TESTED, HOME_TESTED, ALL_TESTED = range(3)
MOST_CONSULTED = 6
SPARSE = 4  # if more than one column in so many is a partner, the test tells little


@inner
def find_partners(problem: Problem, work: Workspace, chosen: int, at_home: bool) -> None:
    """Fill `work.partners` with a superset of the columns that go with the first few chosen.

    With `at_home`, only those of the seed's block need be there.
    """
    partners = work.partners
    if not _is_wide(problem):
        return
    fill(partners, len(problem.exact))
    for place in range(min(chosen, MOST_CONSULTED)):
        row = _partner_row(problem, work, signed(work.chosen[place]), at_home)
        count = intersect(partners, partners, work.partner_rows[row])
        if not MOST_CONSULTED < count < len(problem.exact) // SPARSE:
            break  # another row would cost more than it saves


@inner
def _partner_row(problem: Problem, work: Workspace, column: int, at_home: bool) -> int:
    """Test a column with all others, or with its own block. The answers are kept for a while."""
    row = column % len(work.partner_rows)
    bits, about = work.partner_rows[row], work.partner_rows_about[row]
    if about[0] != column:
        about[0], about[1] = column, NONE_TESTED
        fill(bits, 0)
    wanted = HOME_TESTED if at_home else ALL_TESTED
    for other in range(len(problem.exact) if about[1] < wanted else 0):
        is_home = (
            other < len(problem.half) and problem.half[other] >> 1 == problem.half[column] >> 1
        )
        is_due = about[1] < (HOME_TESTED if is_home else ALL_TESTED) <= wanted
        if is_due and may_have_range(problem, work, column, other):
            bits[other >> 6] |= 1 << (other & 63)
    about[1] = max(about[1], wanted)
    return row


@inlined
def _is_wide(problem: Problem) -> bool:
    columns, genes = problem.exact.shape
    return genes < min(columns, MAX_COUNT)


@inlined
def may_have_range(problem: Problem, work: Workspace, first: int, second: int) -> bool:
    return not _is_wide(problem) or _fills_a_window(problem, work, first, second)


@inner
def _fills_a_window(problem: Problem, work: Workspace, first: int, second: int) -> bool:
    genes, least = problem.exact.shape[1], problem.min_genes
    if 2 * least > genes:
        work.state[0].effort += 20 + (genes >> 3)
        if _most_by_halves(problem, first, second) < least:
            return False
    work.state[0].effort += 100 + genes
    counts = work.strips.counts
    count_differences(problem, first, second, counts)
    for word in range(BINS // LANES):
        lanes, following = load(counts, LANES * word), load(counts, (LANES * word + LANES) % BINS)
        if at_most(least, sliding_sums(lanes, following, BINS_PER_WINDOW)):
            return True
    return False


@inlined
def _most_by_halves(problem: Problem, first: int, second: int) -> int:
    """Any window misses all the differences well below the mean, or all those well above."""
    left, right, genes = problem.coarse[first], problem.coarse[second], problem.exact.shape[1]
    centre, below, above = problem.centres[first] - problem.centres[second], 0, 0
    for word in range(words_for(genes)):
        difference = minus(minus(load(left, LANES * word), load(right, LANES * word)), centre)
        present = first_bits(genes - LANES * word)
        below += count_bits(at_most(difference, -(COARSE_WINDOW // 2 + 1)) & present)
        above += count_bits(at_most(COARSE_WINDOW // 2 + 1, difference) & present)
    # The exception is a window across the int16's limits, which misses all those near the mean.
    return max(genes - min(below, above), below + above)


@inlined
def count_differences(problem: Problem, first: int, second: int, counts: np.ndarray) -> None:
    """Fill a histogram whose bins wrap around, which only adds to the counts."""
    left, right = problem.coarse[first], problem.coarse[second]
    for word in range(BINS // LANES):
        store(counts, LANES * word, zeros_for(counts))
    for gene in range(problem.exact.shape[1]):
        counts[np.uint64(((left[gene] - right[gene]) >> FINE_BIN_SHIFT) & (BINS - 1))] += 1
