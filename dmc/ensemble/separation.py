"""How far apart clusters lie in the data. All of it follows from centroids, in linear time."""

import numpy as np

from dmc.ensemble.arrays import indicators

WIDEST_VARIANCE = 3  # times the mean over all directions


def evened(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The points, shrunk along the directions in which all clusters are far wider than in others.

    Such a factor, purity for one, blurs the gap between clusters that other genes tell apart.
    """
    members = indicators(labels, labels.max() + 1)
    residuals = points - (members @ points / members.sum(1, keepdims=True).clip(1))[labels]
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    widest = WIDEST_VARIANCE * max(variances.mean(), 1e-30)
    return points @ directions * np.sqrt(widest / variances.clip(widest))


def separations(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each cluster, the gap to the nearest other, in standard deviations within the two.

    It is measured along the line through their centroids. An object is left out of its own
    centroid, or in many dimensions any two sets would lie far apart. The halves of one Gaussian
    cloud get 2.7, and an object alone gets 0.
    """
    members = indicators(labels, labels.max() + 1)
    sizes, own = members.sum(1), (np.arange(len(labels)), labels)
    products = points @ (members @ points / sizes.clip(1)[:, None]).T
    squares = np.einsum("ij,ij->i", points, points)
    products[own] = (products[own] * sizes[labels] - squares) / (sizes[labels] - 1).clip(1)
    leads = products[own][:, None] - products  # towards the object's own centroid, from each other
    means = members @ leads / sizes.clip(1)[:, None]
    scatter = members @ (leads - means[labels]) ** 2
    variances = (scatter + scatter.T) / (sizes[:, None] + sizes - 2).clip(1)
    gaps = (means + means.T) / (np.sqrt(variances) + 1e-6 * squares.mean() + 1e-30)
    gaps[:, sizes < 2] = np.inf
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.min(1).astype(float)
    return np.where((sizes < 2) | np.isinf(nearest), 0, nearest)


def silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette by squared distance, which follows from the centroids in linear time."""
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    if len(sizes) < 2:
        return 0.0
    averaging = indicators(labels, len(sizes)) / sizes[:, None].astype(np.float32)
    squares = np.einsum("ij,ij->i", points, points)
    means = np.maximum(
        squares[:, None] + averaging @ squares - 2 * points @ (averaging @ points).T, 0
    )
    others = sizes[labels] - 1
    inside = means[rows, labels] * sizes[labels] / np.maximum(others, 1)
    means[rows, labels] = np.inf
    outside = means.min(1)
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return float(np.mean(widths * (others > 0)))
