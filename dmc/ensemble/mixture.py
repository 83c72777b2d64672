"""A mixture of Gaussian clouds that share one covariance, fitted with hard labels.

k-means cuts across any wide factor, such as purity. Here a direction in which all clusters are
wide counts for little, and clusters may differ in size. Points are axes by objects.
"""

import numpy as np

from dmc.ensemble.kmeans import CANDIDATES, best_start, find_centres
from dmc.jit import inner, kernel

STARTS, MAX_PASSES = 4, 12
RIDGE = 0.02  # of an axis's variance: no cluster is taken to be thinner


def mixture(points: np.ndarray, k: int, rng: np.random.Generator, fitted: int) -> np.ndarray:
    """Labels for all points, from a fit to the first `fitted`.

    The points are centred, with a variance of 1 on each axis.
    """
    some = np.ascontiguousarray(points[:, :fitted])
    # Each start is k-means with the axes stretched at random, so each looks another way.
    stretched = some * rng.standard_exponential((STARTS, len(some), 1), np.float32)
    draws = rng.random((STARTS, 1, k, CANDIDATES))
    starts = np.array([best_start(*start) for start in zip(stretched, draws, strict=True)])
    labels, rule = best_fit(some, (some @ some.T).astype(float), starts, k)
    if points.shape[1] > fitted:
        return np.append(labels, (points[:, fitted:].T @ rule[:-1] + rule[-1]).argmax(1))
    return labels


@inner
def _solve(system: np.ndarray) -> float:
    """Reduce [A | B] to [I | inverse(A) B] in place, and give the log of A's determinant.

    A is positive definite, so no pivot is needed. Numba's LAPACK routines compile slowly.
    """
    log_determinant = 0.0
    for axis in range(len(system)):
        pivot = system[axis, axis]
        log_determinant += np.log(pivot)
        for column in range(axis, system.shape[1]):
            system[axis, column] /= pivot
        for row in range(len(system)):
            factor = system[row, axis] * (row != axis)
            for column in range(axis, system.shape[1]):
                system[row, column] -= factor * system[axis, column]
    return log_determinant


@inner
def _fit_rule(
    scatter: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    n: int,
    system: np.ndarray,
    rule: np.ndarray,
) -> float:
    """Fill in each cluster's linear score, its constant last. Gives the log likelihood a point."""
    k, axes = centres.shape
    for a in range(axes):
        for b in range(axes):
            within = scatter[a, b]
            for cluster in range(k):
                within -= sizes[cluster] * centres[cluster, a] * centres[cluster, b]
            system[a, b] = within / n + RIDGE * (a == b)
        for cluster in range(k):
            system[a, axes + cluster] = centres[cluster, a]
    likelihood = -_solve(system) / 2
    for cluster in range(k):
        constant = np.log(max(sizes[cluster], 1e-30) / n)
        likelihood += sizes[cluster] / n * constant
        for a in range(axes):
            rule[a, cluster] = system[a, axes + cluster]
            constant -= rule[a, cluster] * centres[cluster, a] / 2
        rule[axes, cluster] = constant
    return likelihood


@inner
def _relabel(points: np.ndarray, rule: np.ndarray, labels: np.ndarray, work: np.ndarray) -> bool:
    """Give each point its likeliest cluster, unless one would be emptied. Whether any moved."""
    scores, highest, chosen = work[0], work[1], work[2]
    for cluster in range(rule.shape[1]):
        for i in range(len(labels)):
            scores[i] = rule[-1, cluster]
        for axis in range(len(points)):
            weight = rule[axis, cluster]
            for i in range(len(labels)):
                scores[i] += weight * points[axis, i]
        for i in range(len(labels)):
            better = (scores[i] > highest[i]) | (cluster == 0)
            chosen[i] = np.float32(cluster) if better else chosen[i]
            highest[i] = scores[i] if better else highest[i]
    for cluster in range(rule.shape[1]):
        size = 0
        for i in range(len(labels)):
            size += chosen[i] == cluster
        if not size:
            return False
    moved = False
    for i in range(len(labels)):
        moved |= labels[i] != chosen[i]
        labels[i] = int(chosen[i])
    return moved


@kernel
def best_fit(
    points: np.ndarray, scatter: np.ndarray, starts: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Improve each row of `starts`. Gives the likeliest labels, and their linear scores."""
    axes, n = points.shape
    centres, sizes = np.empty((k, axes), np.float32), np.empty(k, np.float32)
    system, work = np.empty((axes, axes + k)), np.empty((3, n), np.float32)
    rules = np.empty((len(starts), axes + 1, k), np.float32)
    best, highest, likelihood = 0, -np.inf, -np.inf
    for start in range(len(starts)):
        for _ in range(MAX_PASSES):
            find_centres(points, starts[start], centres, sizes)
            likelihood = _fit_rule(scatter, centres, sizes, n, system, rules[start])
            if not _relabel(points, rules[start], starts[start], work):
                break
        if likelihood > highest:
            best, highest = start, likelihood
    return starts[best], rules[best]
