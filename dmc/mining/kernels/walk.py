"""The kernels that tasks call: find the live seeds, and walk the tree below them.

The tree is the same wherever it is walked, so a place in it is just the child taken at each
level. That makes a walk cheap to pause, divide, send elsewhere and store.
"""

import numpy as np

from dmc.jit import inner, lean_kernel, signed, spliced
from dmc.mining.kernels.bitsets import flag
from dmc.mining.kernels.change import belongs_to_tail
from dmc.mining.kernels.cliques import MAXIMAL, extend, list_genes, open_slab
from dmc.mining.kernels.halting import check_halted
from dmc.mining.kernels.maximality import fits, list_rivals
from dmc.mining.kernels.nodes import (
    has_third,
    inherit,
    narrow,
    offer_columns,
    open_columns,
    open_parts,
    start_seed,
)
from dmc.mining.kernels.pairs import find_partners
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.recording import is_full, record
from dmc.mining.kernels.reference import by_reference
from dmc.mining.kernels.seeds import seed_pair, seed_row
from dmc.mining.kernels.tolerance import mark_genes
from dmc.mining.kernels.workspace import CLIQUE, COLUMNS, PARTS, SEEDS, Found, Workspace, reserve

NEXT, STOP, COUNT = range(3)  # the columns of a path
FINISHED, PAUSED, FULL = range(3)


class LostPlace(Exception):
    """A path does not fit this tree."""


@lean_kernel
def find_live(
    whole_problem: Problem,
    whole_work: Workspace,
    start: int,
    stop: int,
    live: np.ndarray,
    effort: int,
) -> tuple[int, int]:
    """List the seeds whose ranges may hold a bicluster. Gives where it stopped, and how many."""
    problem, work = by_reference(whole_problem), by_reference(whole_work)
    state, row, count = work.state[0], seed_row(problem, start), 0
    until = state.effort + effort
    for number in range(start, stop):
        while problem.seed_starts[row + 1] <= number:
            row += 1
        first, second = seed_pair(problem, row, number)
        if start_seed(problem, work, work.frames[1], first, second) and (
            problem.min_columns == 2 or has_third(problem, work)
        ):
            live[count] = number
            count += 1
        if state.effort >= until or count == len(live):
            return number + 1, count
    return stop, count


@lean_kernel
def walk(
    whole_problem: Problem,
    whole_work: Workspace,
    seeds: np.ndarray,
    path: np.ndarray,
    found: Found,
    effort: int,
) -> int:
    """Continue depth first from the top frame. First rebuild the frames of `path`, and pause."""
    problem, work = by_reference(whole_problem), by_reference(whole_work)
    state, frames = work.state[0], work.frames
    until = state.effort + effort
    while True:
        parent = frames[state.depth]
        if parent.next >= parent.stop:
            if state.depth == 0:
                return FINISHED
            state.depth -= 1
            frames[state.depth].next += 1
            continue
        check_halted(problem)
        if is_full(problem, found, state.found):
            return FULL
        if state.effort >= until:
            return PAUSED
        reserve(work, frames, state.depth + 2)
        frame = frames[state.depth + 1]
        state.effort += 100
        if parent.kind == CLIQUE:
            count = extend(problem, work, parent, frame)
            if count == MAXIMAL:
                _keep_if_maximal(problem, work, frame, found)
        else:
            count = _open_node(problem, work, seeds, parent, frame)
        restoring = state.restored < len(path)
        if restoring and count != path[state.restored, COUNT]:
            if count or not state.least_area:
                raise LostPlace
            state.restored = len(path)  # the least area has risen past all that lies below
        if count <= 0:
            parent.next += 1
            continue
        frame.count, frame.next, frame.stop = count, 0, count
        state.depth += 1
        if restoring:
            frame.next, frame.stop = path[state.restored, NEXT], path[state.restored, STOP]
            state.restored += 1
            if state.restored == len(path):
                return PAUSED


@spliced
def _open_node(
    problem: Problem, work: Workspace, seeds: np.ndarray, parent: np.record, frame: np.record
) -> int:
    if parent.kind == SEEDS:
        number = seeds[parent.next]
        first, second = seed_pair(problem, seed_row(problem, number), number)
        alive = start_seed(problem, work, frame, first, second)
        alive = alive and offer_columns(problem, work, frame)
    elif parent.kind == COLUMNS and parent.next >= parent.branches:
        return open_slab(problem, work, parent, frame, parent.next - parent.branches)
    else:
        alive = inherit(problem, work, parent, frame, parent.next)
        alive = alive and (parent.kind == PARTS or narrow(problem, work, frame))
    if not alive:
        return 0
    parts = 1 if parent.kind == PARTS else open_parts(problem, work, frame)
    return open_columns(problem, work, frame) if parts == 1 else parts


@inner
def _keep_if_maximal(problem: Problem, work: Workspace, frame: np.record, found: Found) -> None:
    """No gene can be added to a maximal clique. It is a bicluster if no column can either."""
    state, columns, rivals = work.state[0], work.chosen[: frame.chosen], work.numbers
    genes = work.listing.genes[: list_genes(work, work.pool[frame.group : frame.top], flag(False))]
    state.effort += 20 * len(genes) + 4 * len(work.partners)
    if problem.from_tails and not belongs_to_tail(problem, columns, genes):
        return
    find_partners(problem, work, frame.chosen, flag(False))
    count, marks = list_rivals(problem, work, columns, genes), work.bitsets[0]
    marks = marks[: mark_genes(problem, genes, marks) if count > 1 else 0]
    for index in range(count):
        state.effort += len(genes) * len(columns)
        if fits(problem, columns, genes, marks, signed(rivals[index])):
            return
    record(problem, work, columns, genes, found)
