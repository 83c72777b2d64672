"""Filling missing values from the k nearest neighbours.

scikit-learn's KNNImputer compares all pairs of genes, which is too slow for a whole genome.
"""

import numpy as np

from dmc.jit import kernel

NEIGHBOURS = 10
MOST_DONORS = 4000
BLOCK = 512


def fill_missing(values: np.ndarray) -> None:
    """Fill a samples-by-genes matrix in place. Every gene must have some value.

    Neighbours are genes, as is usual for expression data, unless there are more samples than genes.
    Each gene is centred first, so that neighbours lend their pattern and not their level.
    """
    means = np.nanmean(values, axis=0, dtype=np.float64).astype(values.dtype)
    deviations = values - means
    rows = deviations.T if values.shape[1] >= len(values) else deviations
    holes = np.isnan(rows)
    rows[holes] = 0
    donors = _choose_donors(rows, holes)
    pool, lacking = np.ascontiguousarray(rows[donors]), np.ascontiguousarray(holes[donors])
    squares, needy = pool**2, np.flatnonzero(holes.any(1))
    for start in range(0, len(needy), BLOCK):
        block = needy[start : start + BLOCK]
        targets, gaps = np.ascontiguousarray(rows[block]), np.ascontiguousarray(holes[block])
        # Distances over each target's known cells, but for a term that all its donors share.
        remoteness = (~gaps).astype(pool.dtype) @ squares.T - 2 * targets @ pool.T
        count = min(4 * NEIGHBOURS, len(pool))  # spares, for donors that lack the same cell
        near = np.argpartition(remoteness, count - 1)[:, :count]
        near = np.take_along_axis(near, np.take_along_axis(remoteness, near, 1).argsort(), 1)
        _average_donors(targets, gaps, pool, lacking, near)
        rows[block] = targets
    np.copyto(values, deviations + means, where=np.isnan(values))


def _choose_donors(rows: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """The more complete rows, spread over all variances: a fixed number keeps the time linear."""
    gaps = holes.sum(1)
    donors = np.flatnonzero(gaps <= max(np.median(gaps), rows.shape[1] / 5))
    if len(donors) <= MOST_DONORS:
        return donors
    order = donors[np.argsort(-np.einsum("ij,ij->i", rows, rows)[donors], kind="stable")]
    half = MOST_DONORS // 2
    return np.append(order[:half], order[np.linspace(half, len(order) - 1, half).astype(int)])


@kernel
def _average_donors(
    targets: np.ndarray, gaps: np.ndarray, pool: np.ndarray, lacking: np.ndarray, near: np.ndarray
) -> None:
    for row in range(len(targets)):
        for column in range(targets.shape[1]):
            if gaps[row, column]:
                total, found = 0.0, 0
                for donor in near[row]:
                    if found < NEIGHBOURS and not lacking[donor, column]:
                        total, found = total + pool[donor, column], found + 1
                targets[row, column] = total / max(found, 1)
