"""Finding repeated measurements, such as several samples of one donor, in the values alone."""

import numpy as np

from dmc.ensemble.arrays import centred

MOST_REPLICATES = 5  # more alike samples than this are a cluster


def independent(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A mask of the rows that count, with one for all `replicate_groups` in a cluster.

    Replicates stay together in any partition. Where they are the clusters, all count.
    """
    once = np.unique(np.column_stack([groups, labels]), axis=0, return_index=True)[1]
    are_the_clusters = len(once) == len(set(labels))
    return np.isin(np.arange(len(labels)), once) | are_the_clusters


def replicate_groups(values: np.ndarray) -> np.ndarray:
    """For each row, the first row of its group.

    A group's members are one another's nearest neighbours, and the step from them to the next
    neighbour is wider than all the steps among the few after that.
    """
    n, groups = len(values), np.arange(len(values))
    points = centred(values.astype(np.float64), 0)
    products = points @ points.T
    squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
    np.fill_diagonal(squares, -1)
    near = np.argsort(squares, axis=1, kind="stable")[:, : 3 * MOST_REPLICATES]
    distances = np.sqrt(np.take_along_axis(squares, near, 1).clip(0))
    for size in range(2, min(MOST_REPLICATES, n // 3) + 1):
        step = distances[:, size] - distances[:, size - 1]
        is_apart = step > distances[:, min(n - 1, size + MOST_REPLICATES)] - distances[:, size]
        members = np.sort(near[:, :size], axis=1)
        agree = (members[members] == members[:, None]).all((1, 2))
        found = agree & (2 * is_apart[members].sum(1) >= size)
        groups[found] = members[found, 0]
    return groups
