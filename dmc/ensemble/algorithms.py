"""The base algorithms. Each does its costly part once, and then clusters for any k.

All take coordinates as axes by objects, the leading principal component first.
"""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from dmc.ensemble.arrays import centred, top_eigenvectors, unit_length
from dmc.ensemble.kmeans import kmeans
from dmc.ensemble.mixture import mixture
from dmc.jit import kernel

LANDMARKS = 500  # the costly algorithms see this many objects; the rest follow them
LANDMARKS_PER_CLUSTER = 13
NEIGHBOURS = 10
KMEANS_AXES = 20
SPARE_AXES = 2
MOST_MAGNIFICATION = 4
BLOCK = 2048

Clusterer = Callable[[int, np.random.Generator], np.ndarray]


class Landmarks:
    """A sample of the objects, and each object's nearest member of it."""

    def __init__(self, points: np.ndarray, most_clusters: int, rng: np.random.Generator) -> None:
        n, count = points.shape[1], _sample_size(most_clusters)
        self.points, self.nearest = points.T, np.arange(n)
        if n > count:
            self.points = points.T[rng.choice(n, count, replace=False)]
            blocks = (points.T[start : start + BLOCK] for start in range(0, n, BLOCK))
            self.nearest = np.concatenate([self.remoteness(block).argmin(1) for block in blocks])

    def remoteness(self, objects: np.ndarray) -> np.ndarray:
        """Objects by landmarks, ordered within each row as the distances are."""
        products = objects @ self.points.T
        return np.subtract((self.points**2).sum(1) / 2, products, out=products)

    def distances(self) -> np.ndarray:
        """Of all pairs, as from SciPy's `pdist`, which takes far longer with many axes."""
        points = centred(self.points.astype(np.float64), 0)
        squares = points @ points.T
        halves = squares.diagonal() / 2
        squares -= halves
        squares -= halves[:, None]
        return np.sqrt(-2 * squareform(squares, checks=False).clip(max=0))


def plain_kmeans(points: np.ndarray) -> Clusterer:
    return lambda k, rng: kmeans(points[: max(KMEANS_AXES, k)], k, rng)


def whitened_kmeans(points: np.ndarray) -> Clusterer:
    """With the leading components scaled alike, a split along a weaker one can win.

    The magnification is limited, since beside very clear clusters the weak ones are just noise.
    """
    spreads = points.std(1, keepdims=True)
    whitened = points / np.maximum(spreads, spreads[0] / MOST_MAGNIFICATION + 1e-30)
    return lambda k, rng: kmeans(whitened[: k + SPARE_AXES], k, rng)


def hierarchical(landmarks: Landmarks, method: str) -> Clusterer:
    merges = linkage(landmarks.distances(), method)[:, :2].astype(np.int64)
    return lambda k, _: cut_tree(merges, k)[landmarks.nearest]


@kernel
def cut_tree(merges: np.ndarray, k: int) -> np.ndarray:
    """Labels without the last k - 1 merges. SciPy's cuts cost more than all else in a small run."""
    n = len(merges) + 1
    labels = np.zeros(2 * n - 1, np.int16)  # of the objects, and then of the merges
    for step in range(n - 1):
        merge = n - 2 - step
        labels[merges[merge, 0]] = labels[n + merge]
        labels[merges[merge, 1]] = step + 1 if step + 1 < k else labels[n + merge]
    return labels[:n]


def neighbour_count(objects: int) -> int:
    return max(1, min(NEIGHBOURS, objects // 4))


def spectral(landmarks: Landmarks, most_clusters: int) -> Clusterer:
    """k-means on the leading eigenvectors of the nearest-neighbour graph."""
    n = len(landmarks.points)
    count = neighbour_count(n)
    remoteness = landmarks.remoteness(landmarks.points)
    np.fill_diagonal(remoteness, np.inf)
    graph = np.zeros((n, n), np.float32)
    np.put_along_axis(graph, np.argpartition(remoteness, count - 1)[:, :count], 0.5, axis=1)
    # Faint edges between all objects keep a small loose clique from taking an eigenvector.
    graph = graph + graph.T + np.float32(0.05 * count / n)
    weights = graph.sum(0) ** -0.5
    vectors = top_eigenvectors(graph * weights * weights[:, None], most_clusters)[1]
    return lambda k, rng: kmeans(unit_length(vectors[:k], 0), k, rng)[landmarks.nearest]


def shared_covariance(points: np.ndarray, spare_axes: int) -> Clusterer:
    """The objects come in no order, so the first are a fair sample to fit to."""
    whitened = points / (points.std(1, keepdims=True) + np.float32(1e-30))
    return lambda k, rng: mixture(whitened[: k + spare_axes], k, rng, _sample_size(k))


def _sample_size(clusters: int) -> int:
    return max(LANDMARKS, LANDMARKS_PER_CLUSTER * clusters)
