"""Good guesses: large maximal biclusters from all over the matrix, grown a column at a time.

A trial starts from a random column and a random *anchor* gene. It keeps adding the column that
costs the fewest genes, which are those outside the fullest window around the anchor. Then it adds
all else that fits, so what it gives is part of the exact answer.
"""

import math

import numpy as np

from dmc.jit import inlined, inner, lean_kernel, signed
from dmc.mining.kernels.change import columns_change, gene_changes
from dmc.mining.kernels.halting import check_halted
from dmc.mining.kernels.maximality import fits, list_rivals
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.recording import is_full, record
from dmc.mining.kernels.reference import by_reference
from dmc.mining.kernels.tolerance import compatible, slack, within
from dmc.mining.kernels.workspace import Found, Workspace

WINDOW_BINS = 32  # of a window
COLUMNS_RETRIED = 12  # columns whose cost is worked out afresh at each step
EXTRA_STEPS = 100  # past `min_columns`; the columns that then still fit are added at once


@lean_kernel
def guess(
    whole_problem: Problem, whole_work: Workspace, draws: np.ndarray, kept: np.ndarray, found: Found
) -> None:
    """Make a trial of each row of three random numbers. `kept` has room for a number a column."""
    problem, work = by_reference(whole_problem), by_reference(whole_work)
    for trial in range(len(draws)):
        size, anchors = _start(problem, work, draws[trial], kept)
        best = work.state[0].least_area - 1
        for chosen in range(1, min(problem.min_columns + EXTRA_STEPS, len(problem.half))):
            check_halted(problem)
            if size < problem.min_genes or is_full(problem, found, work.state[0].found):
                break
            size = _add_best(problem, work, chosen, size, anchors, kept)
            area = size * (chosen + 1)
            if chosen + 1 >= max(problem.min_columns, problem.required_columns):
                if size >= problem.min_genes and area > best:
                    best = area if _complete(problem, work, chosen + 1, size, found) else best
                elif 2 * area < best - 1 and best >= work.state[0].least_area:
                    break


@inner
def _start(
    problem: Problem, work: Workspace, draws: np.ndarray, kept: np.ndarray
) -> tuple[int, int]:
    """Choose the first column and list its genes, anchors first. Gives both of their numbers."""
    columns = len(problem.half)
    first = 0 if problem.required_columns else int(draws[0] * columns)
    work.chosen[0] = first
    values, genes, size, anchors = problem.exact[first], work.order.genes, 0, 0
    for gene in range(len(values)):
        genes[size] = gene
        size += values[gene] == values[gene]
    for required in problem.required_genes:
        for index in range(anchors, size):
            if genes[index] == required:
                genes[anchors], genes[index] = genes[index], genes[anchors]
                anchors += 1
    if size < problem.min_genes or anchors < len(problem.required_genes):
        return 0, 0
    if not anchors:
        index, anchors = int(draws[1] * size), 1
        genes[0], genes[index] = genes[index], genes[0]
    if problem.column_change:  # a second anchor, far from the first, keeps the change in
        start = int(draws[2] * size)
        for step in range(size):
            index = (start + step) % size
            if abs(values[genes[index]] - values[genes[0]]) >= problem.column_change:
                if index >= anchors:
                    genes[anchors], genes[index] = genes[index], genes[anchors]
                    anchors += 1
                break
        else:
            return 0, 0
    for column in range(columns):
        kept[column] = size if column != first else 0
    return _keep_fullest(problem, work, first, signed(-1), genes, size, anchors), anchors


@inner
def _add_best(
    problem: Problem, work: Workspace, chosen: int, size: int, anchors: int, kept: np.ndarray
) -> int:
    """Add the column that keeps the most genes, and give their number.

    `kept` has what each column kept when last tried. That can only fall, so few need trying again.
    """
    best, most = -1, problem.min_genes - 1
    if chosen < problem.required_columns:
        best = chosen
    elif chosen == max(1, problem.required_columns):
        for column in range(len(problem.half)):
            if kept[column]:
                kept[column] = _try(problem, work, chosen, size, anchors, column)
            best, most = (column, kept[column]) if kept[column] > most else (best, most)
    else:
        for look in range(len(problem.half)):
            column = signed(0)
            for other in range(len(problem.half)):
                column = other if kept[other] > kept[column] else column
            if kept[column] <= most or most == size or (look >= COLUMNS_RETRIED and best >= 0):
                break
            kept[column] = _try(problem, work, chosen, size, anchors, column)
            best, most = (column, kept[column]) if kept[column] > most else (best, most)
    if best < 0:
        return 0
    size = _try(problem, work, chosen, size, anchors, best)
    work.chosen[chosen], kept[best] = best, 0
    for index in range(size):
        work.order.genes[index] = work.listing.genes[index]
    return size


@inner
def _try(
    problem: Problem, work: Workspace, chosen: int, size: int, anchors: int, column: int
) -> int:
    """List the genes that stay if a column is added, and give their number."""
    genes, values, first = work.listing.genes, problem.exact[column], problem.exact[work.chosen[0]]
    for index in range(anchors):  # most columns fail on the anchors alone
        genes[index] = work.order.genes[index]
    if not fits(problem, work.chosen[:chosen], genes[:anchors], work.pool[:0], column):
        return 0
    work.chosen[chosen] = column
    if not columns_change(problem, work.chosen[chosen : chosen + 1], genes[:anchors]):
        return 0
    count = 0  # the first two columns carry the genes' change
    for index in range(size):
        gene = genes[count] = work.order.genes[index]
        stays = abs(values[gene] - first[gene]) >= (problem.gene_change if chosen == 1 else 0.0)
        if not stays and index < anchors:
            return 0
        count += stays
    count = _keep_fullest(problem, work, column, signed(-1), genes, count, anchors)
    for place in range(chosen):
        if count < problem.min_genes:
            return 0
        count = _keep_fullest(
            problem, work, column, signed(work.chosen[place]), genes, count, anchors
        )
    return count


@inner
def _keep_fullest(
    problem: Problem,
    work: Workspace,
    column: int,
    other: int,
    genes: np.ndarray,
    size: int,
    anchors: int,
) -> int:
    """Keep the genes of the fullest window that holds the anchors. Gives their number.

    The window is over two columns' differences or, with no `other`, over one column's values.
    """
    window = problem.window if other >= 0 else problem.column_window
    if window == math.inf:
        return size
    left, right, is_pair = problem.exact[column], problem.exact[max(other, 0)], other >= 0
    origin = _difference(left, right, is_pair, genes[0])
    scale = WINDOW_BINS / (window + slack(problem, origin, 0.0) / 2 + 1e-300)
    # A guess has no seed and no slab, so it borrows their arrays, here and in `_complete`.
    counts, bins, lowest, highest = work.numbers, work.order.keys, WINDOW_BINS, WINDOW_BINS
    for index in range(2 * WINDOW_BINS + 2):
        counts[index] = 0
    for index in range(size):
        offset = (
            (_difference(left, right, is_pair, genes[index]) - origin) * scale + WINDOW_BINS + 0.5
        )
        usable = 0 <= offset < 2 * WINDOW_BINS + 1
        if is_pair and problem.gene_window < math.inf:
            usable &= within(problem, left[genes[index]], right[genes[index]], problem.gene_window)
        bins[index] = int(offset) if usable else 2 * WINDOW_BINS + 1
        counts[bins[index]] += 1
    for index in range(anchors):
        lowest, highest = min(lowest, bins[index]), max(highest, bins[index])
    start, most, total = 0, 0, 0
    for last in range(2 * WINDOW_BINS + 1):
        total += counts[last] - (counts[last - WINDOW_BINS] if last >= WINDOW_BINS else 0)
        if total > most and last >= highest and last - WINDOW_BINS < lowest:
            start, most = last - WINDOW_BINS + 1, total
    count = 0
    for index in range(size if most else 0):
        genes[count] = genes[index]
        count += start <= bins[index] < start + WINDOW_BINS
    return count


@inlined
def _difference(left: np.ndarray, right: np.ndarray, is_pair: bool, gene: int) -> float:
    return left[gene] - right[gene] if is_pair else left[gene]


@inner
def _complete(problem: Problem, work: Workspace, chosen: int, size: int, found: Found) -> bool:
    """Add every gene and then every column that fits. Record the result if it is wanted."""
    genes, columns, taken = work.listing.genes, work.listing.positions, work.slab_genes
    for gene in range(problem.exact.shape[1]):
        taken[gene] = False
    for index in range(size):
        genes[index] = work.order.genes[index]
        taken[genes[index]] = True
    for place in range(chosen):  # the windows were found with rounding, so check them
        columns[place] = work.chosen[place]
        if not fits(problem, columns[:place], genes[:size], work.pool[:0], signed(columns[place])):
            return False
    for gene in range(problem.exact.shape[1]):
        genes[size] = gene
        size += not taken[gene] and _last_gene_fits(problem, columns[:chosen], genes[: size + 1])
    for index in range(list_rivals(problem, work, columns[:chosen], genes[:size])):
        columns[chosen] = work.numbers[index]
        chosen += fits(
            problem, columns[:chosen], genes[:size], work.pool[:0], signed(columns[chosen])
        )
    for index in range(size if problem.gene_change else 0):
        if not gene_changes(problem, columns[:chosen], genes[index]):
            return False
    if not columns_change(problem, columns[:chosen], genes[:size]):
        return False
    record(problem, work, columns[:chosen], genes[:size], found)
    return True


@inner
def _last_gene_fits(problem: Problem, columns: np.ndarray, genes: np.ndarray) -> bool:
    for index in range(len(genes) - 1):
        if not compatible(problem, columns, genes[index], genes[-1]):
            return False
    low, high = math.inf, -math.inf
    for column in columns:
        value = problem.exact[column, genes[-1]]
        low, high = min(low, value), max(high, value)
    return within(problem, low, high, problem.gene_window)
