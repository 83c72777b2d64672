"""Writing down the biclusters that are found."""

import numpy as np

from dmc.jit import inner
from dmc.mining.kernels.bitsets import list_members, words_for
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.workspace import Found, Workspace


@inner
def is_full(problem: Problem, found: Found, count: int) -> bool:
    columns, genes = problem.exact.shape
    gene_room = len(found.genes) - found.gene_starts[count]
    column_room = len(found.columns) - found.column_starts[count]
    return gene_room < genes or column_room < columns


@inner
def record(
    problem: Problem, work: Workspace, columns: np.ndarray, genes: np.ndarray, found: Found
) -> None:
    """Add a bicluster to those found, by its positions in the user's matrix."""
    count, marks = work.state[0].found, work.bitsets[0]
    _append(genes, problem.gene_positions, marks, found.genes, found.gene_starts[count:])
    _append(columns, problem.column_positions, marks, found.columns, found.column_starts[count:])
    work.state[0].found += 1


@inner
def _append(
    members: np.ndarray,
    positions: np.ndarray,
    marks: np.ndarray,
    items: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Add a set in ascending order; a bitset does the sorting."""
    highest = 0
    for index in range(len(members)):
        highest = max(highest, positions[members[index]])
    marks = marks[: words_for(highest + 1)]
    for word in range(len(marks)):
        marks[word] = 0
    for index in range(len(members)):
        position = positions[members[index]]
        marks[position >> 6] |= 1 << (position & 63)
    starts[1] = starts[0] + list_members(marks, items[starts[0] :])
