"""A node's candidate columns: which survive, with which genes, and in which order."""

import numpy as np

from dmc.jit import inner
from dmc.mining.kernels.bitsets import fill, intersect, lowest_bit, size_of
from dmc.mining.kernels.change import gene_changes
from dmc.mining.kernels.cores import peel
from dmc.mining.kernels.histogram import cut_strips, screen
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.seeds import in_home_block, may_join
from dmc.mining.kernels.vectors import LANES, at_most, ones_at, plus, zeros_for
from dmc.mining.kernels.workspace import Workspace

SCREEN_FROM = 100  # genes; smaller groups go straight to the graph
LARGE = 8  # times `min_genes`
PEELING_EFFORT = 10**8  # for one node, so that no step takes long; children peel the rest
ANY, AT_HOME, REQUIRED = range(3)  # which candidates a node must take one of


@inner
def thin_out(work: Workspace, frame: np.record, min_genes: int, min_columns: int) -> bool:
    """Drop the genes that are left with too few candidates, and the reverse. False if all go."""
    words, pool, candidates = work.state[0].words, work.pool, work.candidates
    group, needed = pool[frame.group : frame.group + words], min_columns - frame.chosen
    if frame.last - frame.first < needed:
        return False
    for word in range(words if needed > 0 else 0):
        if group[word]:
            counts = zeros_for(work.numbers)
            for slot in range(frame.first, frame.last):
                counts = plus(counts, ones_at(pool[candidates[slot].group + word], work.numbers))
            group[word] &= at_most(needed, counts)
    kept = frame.first
    for slot in range(frame.first, frame.last):
        candidate = candidates[slot]
        genes = pool[candidate.group : candidate.group + words]
        candidate.size = intersect(genes, genes, group)
        if candidate.size >= min_genes:
            candidates[kept] = candidate
            kept += 1
    work.state[0].effort += (frame.last - frame.first) * (2 * words + 20)
    frame.last = kept
    return kept - frame.first >= needed and size_of(group) >= min_genes


@inner
def survey(
    problem: Problem, work: Workspace, frame: np.record, first: int, last: int, needed: int
) -> bool:
    """Find the genes that remain with each of some candidates. False if too few are any use."""
    state, pool = work.state[0], work.pool
    peel_until, strips, left = state.effort + PEELING_EFFORT, 0, last - first
    if left < needed:
        return False
    for slot in range(first, last):
        candidate = work.candidates[slot]
        genes = pool[candidate.group : candidate.group + state.words]
        if candidate.size >= SCREEN_FROM and (
            frame.chosen == 2 or 4 * candidate.size > 5 * problem.min_genes
        ):
            if not strips:
                strips = cut_strips(problem, work, pool[frame.group : frame.group + state.words])
            screened = work.bitsets[0, : state.words]
            state.effort += screen(
                work.strips, strips, problem.coarse[candidate.column], problem.min_genes, screened
            )
            candidate.size = intersect(genes, genes, screened)
        # A large group seldom vanishes, so a seed leaves it for the child to peel.
        worth_peeling = frame.chosen > 2 or candidate.size < LARGE * problem.min_genes
        if candidate.size >= problem.min_genes and worth_peeling and state.effort < peel_until:
            work.chosen[frame.chosen] = candidate.column
            candidate.size, candidate.peeled = peel(problem, work, frame.chosen + 1, genes), True
        if candidate.size < problem.min_genes:
            fill(genes, 0)
            left -= 1
            if left < needed:
                return False
    return True


@inner
def arrange(problem: Problem, work: Workspace, frame: np.record, first_kind: int) -> int:
    """Put the candidates in the order of branching, and give how many are of the first kind.

    Small groups go first: they end soon, and later branches are rid of them. Columns that would
    make the biclusters another seed's are dropped.
    """
    candidates, chosen = work.candidates, work.chosen[: frame.chosen]
    kept, ahead, spare = frame.first, frame.first, len(candidates) - 1
    for slot in range(frame.first, frame.last):
        candidates[spare] = candidates[slot]
        moving = candidates[spare]
        if not may_join(problem, chosen, moving.column):
            continue
        leads = first_kind == AT_HOME and in_home_block(problem.half, chosen, moving.column)
        leads |= first_kind == REQUIRED and moving.column < problem.required_columns
        floor, place = frame.first if leads else ahead, kept
        while place > floor and (
            candidates[place - 1].size > moving.size or (leads and place > ahead)
        ):
            candidates[place] = candidates[place - 1]
            place -= 1
        candidates[place] = moving
        kept, ahead = kept + 1, ahead + leads
    frame.last = kept
    return ahead - frame.first


@inner
def may_reach_area(work: Workspace, frame: np.record, size: int) -> bool:
    """Whether enough candidates keep enough of the group's genes for the least area."""
    columns, before = frame.chosen + frame.last - frame.first, 0
    while columns != before:
        genes = -(-work.state[0].least_area // columns)
        if genes > size:
            return False
        columns, before = frame.chosen, columns
        for slot in range(frame.first, frame.last):
            columns += work.candidates[slot].size >= genes
    return True


@inner
def may_change(problem: Problem, work: Workspace, frame: np.record) -> bool:
    """Whether enough genes could change enough, each with all the candidates that keep it."""
    pool, columns, changing = work.pool, work.chosen, 0
    for word in range(work.state[0].words):
        bits = pool[frame.group + word]
        while bits:
            bit, count = lowest_bit(bits), frame.chosen
            bits &= bits - 1
            for slot in range(frame.first, frame.last):
                columns[count] = work.candidates[slot].column
                count += pool[work.candidates[slot].group + word] >> bit & 1
            work.state[0].effort += 4 * (frame.last - frame.first + count)
            changing += gene_changes(problem, columns[:count], work.order.genes[LANES * word + bit])
            if changing >= problem.min_genes:
                return True
    return False
