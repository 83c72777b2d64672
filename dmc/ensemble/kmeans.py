"""k-means for small embeddings, where a library call would cost more than the work.

Points are the columns of a float32 array, so that the loops over objects run in SIMD registers.
"""

import numpy as np

from dmc.jit import inlined, inner, kernel

MAX_PASSES = 30
SETTLED = 500  # a pass that moves under one object in this many is the last
CANDIDATES = 3  # for each seed of k-means++


def kmeans(points: np.ndarray, k: int, rng: np.random.Generator, starts: int = 3) -> np.ndarray:
    """The best labels of several k-means++ starts, for points given as axes by objects."""
    points = np.ascontiguousarray(points, dtype=np.float32)
    return best_start(points, rng.random((starts, k, CANDIDATES)))


@inlined
def _measure(points: np.ndarray, centre: np.ndarray, distances: np.ndarray) -> None:
    for i in range(len(distances)):
        distances[i] = 0
    for axis in range(len(points)):
        position = centre[axis]
        for i in range(len(distances)):
            gap = points[axis, i] - position
            distances[i] += gap * gap


@inner
def _draw(weights: np.ndarray, share: float) -> int:
    left = 0.0
    for weight in weights:
        left += weight * share
    for i in range(len(weights)):
        left -= weights[i]
        if left < 0:
            return i
    return len(weights) - 1


@inner
def _seed(points: np.ndarray, draws: np.ndarray, work: np.ndarray, labels: np.ndarray) -> None:
    """Greedy k-means++: of each cluster's candidate seeds, keep the one that helps most."""
    nearest, tried, kept = work[0], work[1], work[2]
    for i in range(len(labels)):
        nearest[i] = np.inf
    for cluster in range(len(draws)):
        least = np.inf
        for share in draws[cluster]:
            seed = _draw(nearest, share) if cluster else int(share * len(labels))
            _measure(points, points[:, seed], tried)
            cost = 0.0
            for i in range(len(labels)):
                cost += min(nearest[i], tried[i])
            if cost < least:
                least, tried, kept = cost, kept, tried
            if not cluster:
                break
        for i in range(len(labels)):
            if kept[i] < nearest[i]:
                nearest[i], labels[i] = kept[i], cluster


@inner
def find_centres(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, sizes: np.ndarray
) -> None:
    for cluster in range(len(sizes)):
        sizes[cluster] = 0
        for axis in range(len(points)):
            centres[cluster, axis] = 0
    for label in labels:
        sizes[label] += 1
    for i in range(len(labels)):
        share = np.float32(1) / sizes[labels[i]]
        for axis in range(len(points)):
            centres[labels[i], axis] += share * points[axis, i]


@inlined
def _try_move(
    points: np.ndarray, i: int, old: int, new: int, centres: np.ndarray, sizes: np.ndarray
) -> bool:
    """Hartigan's rule, which counts an object's pull on its own centre.

    Lloyd's rule does not, so with few objects in many dimensions it hardly leaves its start.
    """
    saved = cost = 0.0
    for axis in range(len(points)):
        saved += (points[axis, i] - centres[old, axis]) ** 2
        cost += (points[axis, i] - centres[new, axis]) ** 2
    if sizes[old] < 2 or cost * sizes[new] / (sizes[new] + 1) >= saved * sizes[old] / (
        sizes[old] - 1
    ):
        return False
    sizes[old] -= 1
    sizes[new] += 1
    for axis in range(len(points)):
        centres[old, axis] -= (points[axis, i] - centres[old, axis]) / sizes[old]
        centres[new, axis] += (points[axis, i] - centres[new, axis]) / sizes[new]
    return True


@inner
def _improve(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, sizes: np.ndarray, work: np.ndarray
) -> tuple[int, float]:
    """One pass. Gives the number of moves, and the sum of squares from before them."""
    distances, own, cheapest, target = work[0], work[1], work[2], work[3]
    for i in range(len(labels)):
        cheapest[i] = np.inf
    for cluster in range(len(sizes)):
        if sizes[cluster]:
            _measure(points, centres[cluster], distances)
            growth = sizes[cluster] / (sizes[cluster] + np.float32(1))
            for i in range(len(labels)):
                inside, cost = labels[i] == cluster, distances[i] * growth
                better = (cost < cheapest[i]) & (not inside)
                own[i] = distances[i] if inside else own[i]
                target[i] = np.float32(cluster) if better else target[i]
                cheapest[i] = cost if better else cheapest[i]
    moved, scatter = 0, 0.0
    for i in range(len(labels)):
        old = labels[i]
        scatter += own[i]
        promising = cheapest[i] * (sizes[old] - 1) < own[i] * sizes[old]
        if promising and _try_move(points, i, old, int(target[i]), centres, sizes):
            labels[i] = int(target[i])
            moved += 1
    return moved, scatter


@kernel
def best_start(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """`draws` holds uniform numbers: starts by clusters by candidate seeds."""
    n, k = points.shape[1], draws.shape[1]
    labels, best = np.zeros(n, np.int16), np.zeros(n, np.int16)
    centres, sizes = np.empty((k, len(points)), np.float32), np.empty(k, np.float32)
    work = np.empty((4, n), np.float32)
    least = scatter = np.inf
    for start in range(len(draws)):
        _seed(points, draws[start], work, labels)
        find_centres(points, labels, centres, sizes)
        for _ in range(MAX_PASSES):
            moved, scatter = _improve(points, labels, centres, sizes, work)
            if moved * SETTLED < n:
                break
        if scatter < least:
            least, best, labels = scatter, labels, best
    return best
