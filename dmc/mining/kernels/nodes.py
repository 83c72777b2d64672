"""The search over column sets.

A node is some chosen columns, a group that holds the genes of every bicluster below it, and the
candidate columns that may follow. Each column set has at most one node for any gene, so no
bicluster is found twice. Opening a node gives the number of its children.
"""

import numpy as np

from dmc.jit import inner, signed, spliced
from dmc.mining.kernels.bitsets import fill, flag, intersect, list_members, size_of
from dmc.mining.kernels.candidates import (
    ANY,
    AT_HOME,
    REQUIRED,
    arrange,
    may_change,
    may_reach_area,
    survey,
    thin_out,
)
from dmc.mining.kernels.closing import ELSEWHERE, EXTENDABLE, close
from dmc.mining.kernels.colouring import drop_colourable, keep_near_uncoloured
from dmc.mining.kernels.cores import peel
from dmc.mining.kernels.graph import as_group, list_usable
from dmc.mining.kernels.halting import check_halted
from dmc.mining.kernels.histogram import cut_strips, screen
from dmc.mining.kernels.pairs import find_partners, may_have_range
from dmc.mining.kernels.parts import split
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.ranges import order_pair
from dmc.mining.kernels.seeds import in_home_block, lacking_at_home, may_join
from dmc.mining.kernels.workspace import ALIVE, COLUMNS, PARTS, Workspace, reserve

# With fewer candidates, splitting or colouring a group costs more than it saves them.
SPLIT_FROM, COLOUR_FROM = 8, 16
MOST_COLOURED = 4096  # genes, so that no step takes long


@inner
def start_seed(
    problem: Problem, work: Workspace, frame: np.record, first: int, second: int
) -> bool:
    """Make a frame of a seed pair's ranges. False if it has none."""
    state = work.state[0]
    work.chosen[0], work.chosen[1] = first, second
    if not (
        may_have_range(problem, work, first, second) and order_pair(problem, work, first, second)
    ):
        return False
    frame.chosen, frame.first, frame.last, frame.group, frame.top = 2, 0, 0, 0, state.words
    fill(work.pool[: state.words], state.size)
    return True


@inner
def has_third(problem: Problem, work: Workspace) -> bool:
    """Whether a seed just started passes the screen with any third column of its block."""
    words, offered = work.state[0].words, _list_on_offer(problem, work, flag(True))
    strips = cut_strips(problem, work, work.pool[:words]) if offered else 0
    screened = work.bitsets[0, :words]
    for index in range(offered):
        values = problem.coarse[work.numbers[index]]
        work.state[0].effort += screen(work.strips, strips, values, problem.min_genes, screened)
        if size_of(screened) >= problem.min_genes:
            return True
    return False


@spliced
def offer_columns(problem: Problem, work: Workspace, frame: np.record) -> bool:
    """Give a seed its candidates: those of its block, and if one of them holds, the others."""
    words = work.state[0].words
    group, needed = work.pool[:words], problem.min_columns - 2
    reserve(work, work.pool, words * (len(problem.half) + 1))
    for at_home in (True, False):
        first = frame.last
        for index in range(_list_on_offer(problem, work, at_home)):
            _add_candidate(
                work, frame, signed(work.numbers[index]), group, problem.min_genes, False
            )
        still_needed = lacking_at_home(problem, work.chosen[:2]) if at_home else needed - first
        if not survey(problem, work, frame, first, frame.last, still_needed):
            return False
        # The first thinning leaves the genes that have enough columns at home.
        if not thin_out(work, frame, problem.min_genes, 2 + (still_needed if at_home else needed)):
            return False
    return True


@inner
def _list_on_offer(problem: Problem, work: Workspace, at_home: bool) -> int:
    """List in `work.numbers` the columns of the seed's block, or the others, that may follow it."""
    seed, columns, count = work.chosen[:2], work.numbers, 0
    find_partners(problem, work, signed(1), at_home)
    for index in range(list_members(work.partners, columns)):
        column = columns[count] = signed(columns[index])
        if column >= len(problem.half):
            break
        work.state[0].effort += 6
        count += (
            in_home_block(problem.half, seed, column) == at_home
            and may_join(problem, seed, column)
            and may_have_range(problem, work, signed(seed[1]), column)
        )
    return count


@inner
def _add_candidate(
    work: Workspace, frame: np.record, column: int, genes: np.ndarray, min_genes: int, peeled: bool
) -> None:
    pool, candidate = work.pool, work.candidates[frame.last]
    group, own = pool[frame.group :], pool[frame.top : frame.top + len(genes)]
    candidate.size = intersect(own, genes, group)
    if candidate.size >= min_genes:
        candidate.column, candidate.group, candidate.peeled = column, frame.top, peeled
        frame.last += 1
        frame.top += len(genes)


@inner
def inherit(
    problem: Problem, work: Workspace, parent: np.record, frame: np.record, child: int
) -> bool:
    """Make a frame of a node's child: one of its parts, or one more column. False if empty."""
    words, pool = work.state[0].words, work.pool
    reserve(work, pool, parent.top + words * (parent.last - parent.first + 1))
    reserve(work, work.candidates, 2 * parent.last - parent.first + 1)
    frame.chosen, frame.group, frame.top = parent.chosen, parent.top, parent.top + words
    frame.first = frame.last = parent.last
    source, later, peeled = parent.top - (parent.count - child) * words, parent.first, True
    if parent.kind == COLUMNS:
        added = work.candidates[parent.first + child]
        source, later, peeled = added.group, parent.first + child + 1, added.peeled != 0
        work.chosen[frame.chosen] = added.column
        frame.chosen += 1
    group = pool[frame.group : frame.top]
    intersect(group, pool[source:], pool[source:])
    colour_first = not peeled and parent.last - later >= COLOUR_FROM
    if colour_first and not keep_near_uncoloured(problem, work, frame.chosen, group):
        return False
    if not peeled and not peel(problem, work, frame.chosen, group):
        return False
    for slot in range(later, parent.last):
        other = work.candidates[slot]
        if may_join(problem, work.chosen[: frame.chosen], other.column):
            genes = pool[other.group : other.group + words]
            still_peeled = parent.kind == PARTS and other.peeled != 0
            _add_candidate(work, frame, other.column, genes, problem.min_genes, still_peeled)
    return thin_out(work, frame, problem.min_genes, problem.min_columns)


@inner
def open_parts(problem: Problem, work: Workspace, frame: np.record) -> int:
    """Make a node's unconnected parts its children, if that pays. Otherwise give 1."""
    if frame.last - frame.first < SPLIT_FROM:
        return 1
    group = work.pool[frame.group : frame.group + work.state[0].words]
    parts = split(problem, work, frame.chosen, group, frame.top)
    if parts > 1:
        frame.kind = PARTS
        frame.top += parts * len(group)
    return parts


@spliced
def narrow(problem: Problem, work: Workspace, frame: np.record) -> bool:
    """Survey the candidates of a node that has just taken a column."""
    least, needed = problem.min_genes, problem.min_columns - frame.chosen
    group = work.pool[frame.group : frame.group + work.state[0].words]
    if frame.last - frame.first == needed > 1:
        return _take_all(problem, work, frame, group)
    size, doubtful = size_of(group), 0
    for slot in range(frame.first, frame.last):
        doubtful += work.candidates[slot].size < size
    if doubtful >= COLOUR_FROM:  # so colouring, which costs more than one of them, may pay
        size = keep_near_uncoloured(problem, work, frame.chosen, group)
        if not size or not thin_out(work, frame, least, problem.min_columns):
            return False
    # Where more columns of the seed's block are needed, those alone may end the node.
    chosen, at_home = work.chosen[: frame.chosen], frame.first
    lacking = lacking_at_home(problem, chosen)
    for slot in range(frame.first, frame.last if lacking else 0):
        if in_home_block(problem.half, chosen, work.candidates[slot].column):
            at_home = slot + 1
    for first, last, wanted in ((frame.first, at_home, lacking), (at_home, frame.last, needed)):
        if doubtful >= COLOUR_FROM and size <= MOST_COLOURED:
            drop_colourable(problem, work, frame, first, last)
        if not survey(problem, work, frame, first, last, wanted - (first - frame.first)):
            return False
    return thin_out(work, frame, least, problem.min_columns)


@inner
def _take_all(problem: Problem, work: Workspace, frame: np.record, group: np.ndarray) -> bool:
    """Take every candidate, since none can be spared. Thinning has left the genes that all keep."""
    peeled_at, listed = frame.chosen, work.bitsets[ALIVE, : len(group)]
    for slot in range(frame.first, frame.last):
        check_halted(problem)
        if not may_join(problem, work.chosen[: frame.chosen], work.candidates[slot].column):
            return False
        work.chosen[frame.chosen] = work.candidates[slot].column
        frame.chosen += 1
        if frame.chosen < 2 * peeled_at and slot < frame.last - 1:
            fill(listed, list_usable(problem, work, frame.chosen, group))
            as_group(listed, work.listing.positions, group)
        elif peel(problem, work, frame.chosen, group):
            peeled_at = frame.chosen
        else:
            return False
    frame.last = frame.first
    return keep_near_uncoloured(problem, work, frame.chosen, group) >= problem.min_genes


@inner
def open_columns(problem: Problem, work: Workspace, frame: np.record) -> int:
    """Make a surveyed node's children: its branches, then its own slabs if it is wide enough."""
    state = work.state[0]
    size = size_of(work.pool[frame.group : frame.group + state.words])
    if state.least_area and not may_reach_area(work, frame, size):
        return 0
    if problem.gene_change and not may_change(problem, work, frame):
        return 0
    closed = close(problem, work, frame)
    if closed == ELSEWHERE:
        return 0
    chosen, required = work.chosen[: frame.chosen], problem.required_columns
    for column in chosen:
        required -= column < problem.required_columns
    at_home = lacking_at_home(problem, chosen)
    first_kind = REQUIRED if required else AT_HOME if at_home else ANY
    leading = arrange(problem, work, frame, first_kind)
    # A branch is of use only while enough candidates follow it.
    needed = problem.min_columns - frame.chosen
    frame.kind, frame.branches = COLUMNS, max(frame.last - frame.first - max(needed - 1, 0), 0)
    if first_kind == REQUIRED:
        frame.branches = min(frame.branches, int(leading == required))
    elif first_kind == AT_HOME:
        frame.branches = min(frame.branches, max(leading - at_home + 1, 0))
    if first_kind != ANY or needed > 0 or closed == EXTENDABLE:
        return frame.branches
    return frame.branches + (size - problem.min_genes) // state.slab_length + 1
