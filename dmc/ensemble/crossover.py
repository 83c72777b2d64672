"""The genetic operators: overlap for selection, the crossover, and the mutation."""

import numpy as np

from dmc.ensemble.agreement import (
    Reference,
    Tally,
    association,
    closest_other,
    count,
    fitness,
    move,
)
from dmc.jit import inner, kernel

GAIN = 1e-12  # a smaller rise in fitness is rounding error
MAX_SWEEPS = 10
# No operator shrinks a cluster below this. Where the pool disagrees about the last cluster, the
# fittest partition would otherwise be one of k - 1 clusters and a token object.
LEAST_SIZE = 3


@kernel
def contingency(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> np.ndarray:
    table = np.zeros((rows, columns), np.int64)
    for i in range(len(first)):
        table[first[i], second[i]] += 1
    return table


@inner
def best_guesses(table: np.ndarray) -> tuple[int, int]:
    """The sum of the rows' largest cells, and the largest row total."""
    informed = blind = 0
    for row in range(table.shape[0]):
        most = total = 0
        for column in range(table.shape[1]):
            most, total = max(most, table[row, column]), total + table[row, column]
        informed, blind = informed + most, max(blind, total)
    return informed, blind


@kernel
def overlap(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> float:
    """Objects in each cluster's best match, beyond what the largest cluster alone would give.

    Without that correction (it makes this Goodman and Kruskal's lambda), few clusters always win.
    """
    table = contingency(first, second, rows, columns)
    by_row, largest_row = best_guesses(table)
    by_column, largest_column = best_guesses(table.T)
    blind = largest_row + largest_column
    return (by_row + by_column - blind) / max(2 * len(first) - blind, 1)


@inner
def _transplant(
    reference: Reference, tally: Tally, donor: np.ndarray, given: int, replaced: int, to: np.ndarray
) -> None:
    """One of the donor's clusters replaces its best match in the parent.

    The cluster's objects leave all other clusters. What is left of the replaced cluster is shared
    out, each object going to the cluster of its highest association.
    """
    for i in range(len(donor)):
        if donor[i] == given:
            move(reference, tally, i, replaced)
    # All leftovers choose before any moves, so that their order cannot matter.
    for i in range(len(donor)):
        leftover = tally.labels[i] == replaced and donor[i] != given
        to[i] = closest_other(reference, tally, i, replaced)[0] if leftover else tally.labels[i]
    for i in range(len(donor)):
        move(reference, tally, i, to[i])


def cross(reference: Reference, parent: np.ndarray, donor: np.ndarray) -> np.ndarray | None:
    """The fittest child that differs from its parent and has as many clusters, if there is one."""
    k = int(parent.max()) + 1
    table = contingency(donor, parent, int(donor.max()) + 1, k)
    matches, shared = table.argmax(1), table.max(1)
    differs = np.flatnonzero(2 * shared < table.sum(1) + table.sum(0)[matches])
    grafts = np.column_stack([differs, matches[differs]])
    child, score = best_child(reference, parent, k, donor, grafts, LEAST_SIZE)
    return child if score > -np.inf else None


@kernel
def best_child(
    reference: Reference,
    parent: np.ndarray,
    k: int,
    donor: np.ndarray,
    grafts: np.ndarray,
    least_size: int,
) -> tuple[np.ndarray, float]:
    tally, best, highest = count(reference, parent, k), parent.copy(), -np.inf
    child, sizes = parent.copy(), tally.sizes.copy()
    for graft in range(len(grafts)):
        _transplant(reference, tally, donor, grafts[graft, 0], grafts[graft, 1], child)
        score = fitness(reference, tally)
        for cluster in range(k):
            if tally.sizes[cluster] < min(least_size, sizes[cluster]):
                score = -np.inf
        if score > highest:
            best, child, highest = child, best, score
        for i in range(len(parent)):
            move(reference, tally, i, parent[i])
    return best, highest


@kernel
def mutate(reference: Reference, labels: np.ndarray, k: int) -> tuple[np.ndarray, float]:
    """Move single objects to their second-best cluster while that raises the fitness."""
    tally = count(reference, labels, k)
    score = fitness(reference, tally)
    for _ in range(MAX_SWEEPS):
        before = score
        for i in range(len(labels)):
            old = tally.labels[i]
            new, pull = closest_other(reference, tally, i, old)
            if tally.sizes[old] > LEAST_SIZE and 2 * pull > association(reference, tally, i, old):
                move(reference, tally, i, new)
                changed = fitness(reference, tally)
                if changed > score + GAIN:
                    score = changed
                else:
                    move(reference, tally, i, old)
        if score == before:
            break
    return tally.labels, score
