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


def wide_kmeans(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """One start of `kmeans`. With many axes and objects, matrix products measure far faster."""
    points = np.ascontiguousarray(points, dtype=np.float32)
    squares, work = np.einsum("ij,ij->j", points, points), np.empty((4, points.shape[1]), "f4")
    labels, centres, sizes = first_clusters(points, rng.random((k, CANDIDATES)), work)
    for _ in range(MAX_PASSES):
        distances = (-2 * centres) @ points
        distances += squares
        distances += np.einsum("ij,ij->i", centres, centres)[:, None]
        if improve_by(distances, points, labels, centres, sizes, work) * SETTLED < len(labels):
            break
    return labels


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


@inlined
def _weigh_cluster(
    cluster: int, size: float, distances: np.ndarray, labels: np.ndarray, work: np.ndarray
) -> None:
    """Note each object's distance to its own centre, and the cheapest other cluster so far."""
    own, cheapest, target = work[1], work[2], work[3]
    growth = size / (size + np.float32(1))
    for i in range(len(labels)):
        inside, cost = labels[i] == cluster, distances[i] * growth
        better = (cost < cheapest[i]) & (not inside)
        own[i] = distances[i] if inside else own[i]
        target[i] = np.float32(cluster) if better else target[i]
        cheapest[i] = cost if better else cheapest[i]


@inner
def _improve(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, sizes: np.ndarray, work: np.ndarray
) -> tuple[int, float]:
    """One pass. Gives the number of moves, and the sum of squares from before them."""
    for i in range(len(labels)):
        work[2, i] = np.inf
    for cluster in range(len(sizes)):
        if sizes[cluster]:
            _measure(points, centres[cluster], work[0])
            _weigh_cluster(cluster, sizes[cluster], work[0], labels, work)
    return _move_objects(points, labels, centres, sizes, work)


@kernel
def improve_by(
    distances: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    work: np.ndarray,
) -> int:
    """One pass, given the squared distances as clusters by objects. Gives the number of moves."""
    for i in range(len(labels)):
        work[2, i] = np.inf
    for cluster in range(len(sizes)):
        if sizes[cluster]:
            _weigh_cluster(cluster, sizes[cluster], distances[cluster], labels, work)
    return _move_objects(points, labels, centres, sizes, work)[0]


@inner
def _move_objects(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, sizes: np.ndarray, work: np.ndarray
) -> tuple[int, float]:
    own, cheapest, target = work[1], work[2], work[3]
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
def first_clusters(
    points: np.ndarray, draws: np.ndarray, work: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels, centres and sizes of one k-means++ start."""
    labels, sizes = np.zeros(points.shape[1], np.int16), np.empty(len(draws), np.float32)
    centres = np.empty((len(draws), len(points)), np.float32)
    _seed(points, draws, work, labels)
    find_centres(points, labels, centres, sizes)
    return labels, centres, sizes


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
