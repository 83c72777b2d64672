"""Take without branching each column that costs nothing.

A column is *free* at a node if it separates no two genes that are compatible, whatever other
candidates are added. Every maximal bicluster below the node holds such a column. This is what
spares a bicluster of k columns its 2^k subsets.
"""

import math

import numpy as np

from dmc.jit import inlined, inner, signed
from dmc.mining.kernels.bitsets import (
    count_bits,
    fill,
    first_bits,
    flag,
    intersect,
    list_members,
    lowest_bit,
    size_of,
    words_for,
)
from dmc.mining.kernels.halting import check_halted
from dmc.mining.kernels.maximality import column_is_level
from dmc.mining.kernels.pairs import find_partners
from dmc.mining.kernels.problem import COARSE_WINDOW, Problem
from dmc.mining.kernels.seeds import may_join
from dmc.mining.kernels.tolerance import coheres, compatible, mark_genes, pair_fits, within
from dmc.mining.kernels.vectors import LANES, at_most, load, minus
from dmc.mining.kernels.workspace import ALIVE, PENDING, Order, Workspace, reserve

THOROUGH_FROM = 5  # candidates; with fewer, walking all their subsets costs little
PAIR_STEP = 7919  # a prime, so that the pairs of genes tried come from all over a group
FURTHEST = 29  # places between the two genes of such a pair

# What `close` finds. EXTENDABLE: every clique of the node fits some other column, so none is
# maximal. ELSEWHERE: a free column is an earlier branch's or another seed's, and so is all below.
NO_OBSTACLE, EXTENDABLE, ELSEWHERE = range(3)


@inner
def close(problem: Problem, work: Workspace, frame: np.record) -> int:
    """Take the free candidates."""
    group, verdict = work.pool[frame.group : frame.group + work.state[0].words], NO_OBSTACLE
    genes = work.slab_genes[: _list_genes(work.order, group, work.slab_genes)]
    marks = work.bitsets[ALIVE, : mark_genes(problem, genes, work.bitsets[ALIVE])]
    another_fits, before = False, frame.chosen
    for index in range(_list_other_columns(problem, work, frame, genes)):
        column = signed(work.numbers[index])
        if _goes_with_chosen(problem, work, frame, genes, marks, column):
            if _goes_with_candidates(problem, work, frame, genes, marks, column):
                return ELSEWHERE
            another_fits = True
    for slot in range(frame.last - 1, frame.first - 1, -1):
        column, is_whole = work.candidates[slot].column, work.candidates[slot].size == len(genes)
        if not is_whole or not _goes_with_chosen(problem, work, frame, genes, marks, column):
            continue
        if not _goes_with_candidates(problem, work, frame, genes, marks, column):
            verdict = EXTENDABLE
            continue
        if not may_join(problem, work.chosen[: frame.chosen], column):
            return ELSEWHERE
        work.chosen[frame.chosen] = column
        frame.chosen += 1
        frame.last -= 1
        work.candidates[slot] = work.candidates[frame.last]
    # A column that is no candidate may not go with those just taken.
    return EXTENDABLE if another_fits and frame.chosen == before else verdict


@inner
def _list_other_columns(
    problem: Problem, work: Workspace, frame: np.record, genes: np.ndarray
) -> int:
    """List the columns that are neither chosen nor candidates, less most that are not free."""
    chosen = work.chosen[: frame.chosen]
    others = work.bitsets[PENDING, : words_for(len(problem.exact))]
    find_partners(problem, work, frame.chosen, flag(False))
    fill(others, len(problem.exact))
    intersect(others, others, work.partners)
    for column in chosen:
        others[column >> 6] &= ~(1 << (column & 63))
    for slot in range(frame.first, frame.last):
        column = work.candidates[slot].column
        others[column >> 6] &= ~(1 << (column & 63))
    # A free column separates no compatible genes, so try some pairs that are near in the order.
    left, first, gap = size_of(others), 0, 1
    for tried in range(len(genes)):
        if left <= tried:
            break
        first = (first + PAIR_STEP) % len(genes)
        gap = gap % min(len(genes) - 1, FURTHEST) + 1
        one, two = genes[first], genes[first + gap if first + gap < len(genes) else first - 1]
        work.state[0].effort += 20 + 4 * len(chosen) + 2 * len(others)
        if compatible(problem, chosen, one, two):
            left = _keep_harmless(problem, chosen, one, two, others)
    return list_members(others, work.numbers)


@inlined
def _keep_harmless(
    problem: Problem, chosen: np.ndarray, one: int, two: int, columns: np.ndarray
) -> int:
    """Keep the columns that leave two genes compatible on coarse values. Gives their number."""
    upper, lower = problem.by_gene[one], problem.by_gene[two]
    base, low, high, count = upper[chosen[0]] - lower[chosen[0]], 0, 0, 0
    for column in chosen:
        difference = signed(np.int16(upper[column] - lower[column] - base))
        low, high = min(low, difference), max(high, difference)
    for word in range(len(columns)):
        if columns[word]:
            gaps = minus(minus(load(upper, LANES * word), load(lower, LANES * word)), base)
            columns[word] &= at_most(gaps, low + COARSE_WINDOW) & at_most(
                high - COARSE_WINDOW, gaps
            )
            count += count_bits(columns[word])
    return count


@inner
def _goes_with_chosen(
    problem: Problem,
    work: Workspace,
    frame: np.record,
    genes: np.ndarray,
    marks: np.ndarray,
    column: int,
) -> bool:
    check_halted(problem)
    chosen, thorough = work.chosen[: frame.chosen], frame.last - frame.first >= THOROUGH_FROM
    if not column_is_level(problem, genes, column) and not (
        thorough and _level_keeps_edges(problem, chosen, genes, column)
    ):
        return False
    for other in chosen:
        work.state[0].effort += 3 * len(genes)
        if not pair_fits(problem, genes, marks, column, signed(other)) and not (
            thorough and _pair_keeps_edges(problem, work, chosen, genes, column, signed(other))
        ):
            return False
    return True


@inner
def _goes_with_candidates(
    problem: Problem,
    work: Workspace,
    frame: np.record,
    genes: np.ndarray,
    marks: np.ndarray,
    column: int,
) -> bool:
    thorough = frame.last - frame.first >= THOROUGH_FROM
    for slot in range(frame.first, frame.last):
        candidate, with_it, its_marks = work.candidates[slot], genes, marks
        if candidate.size < len(genes):
            bitset = work.pool[candidate.group : candidate.group + work.state[0].words]
            with_it = work.listing.genes[: _list_genes(work.order, bitset, work.listing.genes)]
            its_marks = marks[:0]
        work.state[0].effort += 4 * len(with_it)
        # The pair matters only in biclusters that hold the candidate, which separates genes too.
        work.chosen[frame.chosen], wider = candidate.column, work.chosen[: frame.chosen + 1]
        if not pair_fits(problem, with_it, its_marks, column, candidate.column) and not (
            thorough and _pair_keeps_edges(problem, work, wider, with_it, column, candidate.column)
        ):
            return False
    return True


@inner
def _level_keeps_edges(
    problem: Problem, chosen: np.ndarray, genes: np.ndarray, column: int
) -> bool:
    """Whether `column_window`, in one column, separates only genes that the chosen already do."""
    values = problem.exact[column]
    for index in range(len(genes)):
        for place in range(index):
            one, two = genes[index], genes[place]
            apart = not within(problem, values[one], values[two], problem.column_window)
            if apart and compatible(problem, chosen, one, two):
                return False
    return True


@inner
def _pair_keeps_edges(
    problem: Problem,
    work: Workspace,
    chosen: np.ndarray,
    genes: np.ndarray,
    column: int,
    other: int,
) -> bool:
    """Whether a pair of columns separates only genes that the chosen columns already do."""
    size, words, exact = len(genes), words_for(len(genes)), problem.exact
    reserve(work, work.exact_table, 2 * LANES * words)
    by_pair, by_chosen, lowest = work.exact_table, work.exact_table[LANES * words :], math.inf
    left, right, first, last = exact[column], exact[other], exact[chosen[0]], exact[chosen[-1]]
    for index in range(size):
        gene = genes[index]
        if not within(problem, left[gene], right[gene], problem.gene_window):
            return False
        by_pair[index], by_chosen[index] = left[gene] - right[gene], last[gene] - first[gene]
        lowest = min(lowest, by_pair[index])
    reach = problem.window + problem.margin
    for index in range(size):
        one, below = genes[index], by_pair[index] - problem.window + problem.margin
        for word in range(words if lowest <= below else 0):
            work.state[0].effort += 20
            gaps = minus(load(by_chosen, LANES * word), by_chosen[index])
            bits = at_most(load(by_pair, LANES * word), below) & first_bits(size - LANES * word)
            bits &= at_most(gaps, reach) & at_most(-reach, gaps)
            while bits:
                two = genes[LANES * word + lowest_bit(bits)]
                bits &= bits - 1
                apart = not coheres(problem, left[one], right[one], left[two], right[two])
                if apart and compatible(problem, chosen, one, two):
                    return False
    return True


@inner
def _list_genes(order: Order, group: np.ndarray, genes: np.ndarray) -> int:
    size = list_members(group, genes)
    for index in range(size):
        genes[index] = order.genes[genes[index]]
    return size
