"""The maximal cliques of a node's exact graph, by Bron and Kerbosch's search with pivots.

The group is cut into slabs in the seed's order, and a clique belongs to the slab of its first
gene. A frame holds four bitsets over the slab and its margins: the genes taken, those open to
be taken, those barred because their cliques are found elsewhere, and those to branch on.
"""

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.adjacency import connect
from dmc.mining.kernels.bitsets import (
    count_bits,
    first_bits,
    flag,
    list_members,
    lowest_bit,
    words_for,
)
from dmc.mining.kernels.change import columns_change, gene_changes
from dmc.mining.kernels.graph import find_bands
from dmc.mining.kernels.halting import check_halted
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.vectors import LANES
from dmc.mining.kernels.workspace import ALIVE, CLIQUE, PENDING, SPARE, Workspace, reserve

TAKEN, OPEN, BARRED, BRANCHES = range(4)
BOUND_FROM = 24  # genes still needed; for fewer, searching is as quick as bounding
MAXIMAL = -1  # in place of a number of children


@inner
def open_slab(
    problem: Problem, work: Workspace, node: np.record, frame: np.record, slab: int
) -> int:
    """Build a slab's graph. Its children are its genes, each as the first of a clique."""
    state, keys, positions = work.state[0], work.order.keys, work.listing.positions
    size = list_members(work.pool[node.group : node.group + state.words], positions)
    start = before = slab * state.slab_length
    stop = after = min(start + state.slab_length, size - problem.min_genes + 1)
    while before and keys[positions[before - 1]] + state.reach >= keys[positions[start]]:
        before -= 1
    while after < size and keys[positions[after]] <= keys[positions[stop - 1]] + state.reach:
        after += 1
    positions, genes = positions[before:after], work.slab_genes[: after - before]
    ordered = work.order.genes
    for index in range(len(genes)):
        genes[index] = ordered[positions[index]]

    words = words_for(len(genes))
    reserve(work, work.adjacency, len(genes) * words)
    reserve(work, work.pool, node.top + 4 * words)
    find_bands(keys, positions, state.reach, work.bitsets)
    connect(problem, work, work.chosen[: node.chosen], genes)
    state.effort += size + len(genes) * words * 8 * node.chosen

    frame.kind, frame.chosen = CLIQUE, node.chosen
    frame.group, frame.top = node.top, node.top + 4 * words
    sets, branches = work.pool[frame.group : frame.top], 0
    for word in range(words):
        barred = first_bits(start - before - LANES * word)
        sets[4 * word + TAKEN], sets[4 * word + BARRED] = 0, barred
        sets[4 * word + OPEN] = first_bits(len(genes) - LANES * word) & ~barred
    if not _apply_request(problem, work, work.chosen[: node.chosen], genes, sets):
        return 0
    for word in range(words):
        own = first_bits(stop - before - LANES * word) & sets[4 * word + OPEN]
        sets[4 * word + BRANCHES] = own & work.bitsets[ALIVE, word]
        branches += count_bits(sets[4 * word + BRANCHES])
    return branches


@inner
def _apply_request(
    problem: Problem, work: Workspace, columns: np.ndarray, genes: np.ndarray, sets: np.ndarray
) -> bool:
    """Bar flat genes, and keep only the neighbours of required ones. False if one of those goes.

    A flat gene is barred, not dropped: a clique that it could join is not maximal.
    """
    words, present = len(sets) >> 2, 0
    for index in range(len(genes) if problem.gene_change else 0):
        if not gene_changes(problem, columns, genes[index]):
            sets[4 * (index >> 6) + OPEN] &= ~(1 << (index & 63))
            sets[4 * (index >> 6) + BARRED] |= 1 << (index & 63)
    for required in problem.required_genes:
        for index in range(len(genes)):
            if genes[index] == required and sets[4 * (index >> 6) + OPEN] >> (index & 63) & 1:
                present += 1
                for word in range(words):
                    sets[4 * word + OPEN] &= work.adjacency[index * words + word]
                    sets[4 * word + BARRED] &= work.adjacency[index * words + word]
    return present == len(problem.required_genes)


@inner
def extend(problem: Problem, work: Workspace, above: np.record, frame: np.record) -> int:
    """Take the next branch of the frame above. Gives the number of branches after, or MAXIMAL."""
    frame.kind, frame.chosen = CLIQUE, above.chosen
    frame.group, frame.top = above.top, 2 * above.top - above.group
    reserve(work, work.pool, frame.top)
    parent, sets = work.pool[above.group : above.top], work.pool[frame.group : frame.top]
    words, gene, child, adjacency = len(sets) >> 2, 0, above.next, work.adjacency
    for word in range(words):
        bits = parent[4 * word + BRANCHES]
        if child < count_bits(bits):
            for _ in range(child):
                bits &= bits - 1
            gene = LANES * word + lowest_bit(bits)
            break
        child -= count_bits(bits)
    for word in range(words):
        passed = parent[4 * word + BRANCHES] & first_bits(gene - LANES * word)
        own = 1 << (gene & 63) if gene >> 6 == word else 0
        near = adjacency[np.uint64(gene * words + word)] ^ own
        sets[4 * word + TAKEN] = parent[4 * word + TAKEN] | own
        sets[4 * word + OPEN] = parent[4 * word + OPEN] & ~passed & near
        sets[4 * word + BARRED] = (parent[4 * word + BARRED] | passed) & near
    least = problem.min_genes
    if work.state[0].least_area:
        least = max(least, -(-work.state[0].least_area // frame.chosen))
    branches = _settle(problem, work.state[0], sets, adjacency)
    if branches and (least > problem.min_genes or problem.column_change):
        genes = work.listing.genes[: list_genes(work, sets, flag(True))]
        if len(genes) < least or not columns_change(problem, work.chosen[: frame.chosen], genes):
            return 0
    if branches > 0 and least >= BOUND_FROM:
        return branches if _takes_enough_colours(sets, adjacency, least, work.bitsets) else 0
    return branches


@inlined
def list_genes(work: Workspace, sets: np.ndarray, open_too: bool) -> int:
    """List the genes that a frame has taken, or may yet take too, and give their number."""
    size, listed, slab_genes = 0, work.listing.genes, work.slab_genes
    for word in range(len(sets) >> 2):
        bits = sets[4 * word + TAKEN] | (sets[4 * word + OPEN] if open_too else 0)
        while bits:
            listed[np.uint64(size)] = slab_genes[np.uint64(LANES * word + lowest_bit(bits))]
            size, bits = size + 1, bits & (bits - 1)
    return size


@inner
def _takes_enough_colours(
    sets: np.ndarray, adjacency: np.ndarray, least: int, bitsets: np.ndarray
) -> bool:
    """A clique has at most one of any genes that are all incompatible: see `colouring.py`."""
    words, uncoloured, free, bound = len(sets) >> 2, bitsets[PENDING], bitsets[SPARE], 0
    for word in range(words):
        uncoloured[word] = sets[4 * word + OPEN]
        bound += count_bits(uncoloured[word])
        least -= count_bits(sets[4 * word + TAKEN])
    if least < BOUND_FROM:
        return True
    for word in range(words):
        while uncoloured[word] and bound >= least:
            for other in range(word, words):
                free[other] = uncoloured[other]
            bound += 1
            for own in range(word, words):
                while free[own]:
                    gene = LANES * own + lowest_bit(free[own])
                    uncoloured[own] ^= free[own] & -free[own]
                    bound -= 1
                    for other in range(own, words):
                        free[other] &= ~adjacency[np.uint64(gene * words + other)]
    return bound >= least


@inlined
def _open_neighbours(sets: np.ndarray, adjacency: np.ndarray, gene: int) -> int:
    words, count = len(sets) >> 2, 0
    for word in range(words):
        count += count_bits(adjacency[np.uint64(gene * words + word)] & sets[4 * word + OPEN])
    return count


@inlined
def _settle(problem: Problem, state: np.record, sets: np.ndarray, adjacency: np.ndarray) -> int:
    """Take the genes that every clique here holds, drop those that none does, pick a pivot."""
    words, needed, open_count = len(sets) >> 2, problem.min_genes, 0
    for word in range(words):
        needed -= count_bits(sets[4 * word + TAKEN])
        open_count += count_bits(sets[4 * word + OPEN])
    pivot, settled = 0, False
    while not settled:
        check_halted(problem)
        state.effort += (open_count + 100) * words
        if open_count < needed:
            return 0
        settled, most = True, -1
        for word in range(words):
            bits = sets[4 * word + BARRED]
            while bits:
                gene, bit = LANES * word + lowest_bit(bits), bits & -bits
                bits ^= bit
                degree = _open_neighbours(sets, adjacency, gene)
                if degree == open_count:  # it would extend every clique here
                    return 0
                sets[4 * word + BARRED] ^= bit if degree < needed else 0
                pivot, most = (gene, degree) if degree > most else (pivot, most)
        if not open_count:
            return MAXIMAL
        for word in range(words):
            bits = sets[4 * word + OPEN]
            while bits:
                gene, bit = LANES * word + lowest_bit(bits), bits & -bits
                bits ^= bit
                degree = _open_neighbours(sets, adjacency, gene)
                if needed <= degree < open_count:
                    pivot, most = (gene, degree - 1) if degree - 1 > most else (pivot, most)
                    continue
                if degree == open_count:
                    sets[4 * word + TAKEN] |= bit
                    needed -= 1
                    for other in range(words):
                        sets[4 * other + BARRED] &= adjacency[np.uint64(gene * words + other)]
                sets[4 * word + OPEN] ^= bit
                open_count, settled = open_count - 1, False
                if open_count < needed:
                    return 0
    # Every maximal clique holds the pivot or a gene that is not its neighbour.
    branches = 0
    for word in range(words):
        own = 1 << (pivot & 63) if pivot >> 6 == word else 0
        apart = ~adjacency[np.uint64(pivot * words + word)] | own
        sets[4 * word + BRANCHES] = sets[4 * word + OPEN] & apart
        branches += count_bits(sets[4 * word + BRANCHES])
    return branches
