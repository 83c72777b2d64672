"""Whether the data hold clusters at all, or are one cloud that any method would cut up.

Whatever a Gaussian cloud's covariance, its principal component scores are a random rotation of
its singular values. So rotating them afresh gives clouds with the data's own variances and
correlations, and nothing else. The data show structure if k-means does clearly better on them.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from dmc.ensemble.arrays import centred, indicators, principal_components, unit_length
from dmc.ensemble.kmeans import kmeans

CLOUDS = 40
MOST_OBJECTS = 1000
LEAST_OBJECTS = 6
LEAST_CLUSTER = 3
LEAST_FEATURES = 100
# Numbers of clusters, and of leading components to look for them in.
PROBES = ((2, 1), (2, 3), (2, 5), (3, 2), (3, 5), (4, 3), (6, 2), (6, 5), (10, 2), (10, 9))
AXES = max(axes for _, axes in PROBES)
LEAST_Z = 4.0
LEAST_GAIN = 0.1  # with many objects, even slight skew is many standard deviations


class Structure(NamedTuple):
    """`gain` is the share by which clusters are tighter than a cloud's, and `z` its sureness."""

    found: bool
    z: float
    gain: float
    too_few: bool = False  # objects, to tell either way

    @property
    def verdict(self) -> str:
        if self.found:
            return (
                f"The data show cluster structure: clusters are {self.gain:.0%} tighter than in"
                f" one Gaussian cloud with the same covariance (z = {self.z:.1f})."
            )
        return (
            "The data show no cluster structure beyond one Gaussian cloud with the same covariance"
            f" (z = {self.z:.1f}, gain {self.gain:.0%}). The labels are its best cut: they may"
            " follow classes that overlap, but need outside evidence."
        )


def judge_structure(values: np.ndarray, seed: int, by_shape: bool = False) -> Structure:
    """`values` is objects by features, in random order. `by_shape` ignores objects' amplitudes."""
    values = values[:MOST_OBJECTS]
    n, rng = len(values), np.random.default_rng(seed)
    if n < LEAST_OBJECTS:
        return Structure(False, 0.0, 0.0)
    variable = np.argsort(-values.var(0), kind="stable")  # no rotation changes this order
    values = values.take(variable[: max(LEAST_FEATURES, len(variable) // 5)], axis=1)
    clouds = _shape_clouds(values, rng) if by_shape else _clouds(values, rng)
    probes = {(k, min(axes, clouds.shape[1])) for k, axes in PROBES if k * LEAST_CLUSTER <= n}
    looseness = np.array([_looseness(clouds, probe, rng) for probe in sorted(probes)])
    excess = looseness[:, 1:].mean(1) - looseness[:, 0]
    z, gain = excess / np.maximum(looseness[:, 1:].std(1, ddof=1), 1e-9), -np.expm1(-excess)
    best = np.argmax(np.minimum(z / LEAST_Z, gain / LEAST_GAIN))
    found = z[best] >= LEAST_Z and gain[best] >= LEAST_GAIN
    return Structure(bool(found), float(z[best]), float(gain[best]))


def _rotations(n: int, axes: int, rng: np.random.Generator) -> np.ndarray:
    """Clouds by objects by axes: centred, orthonormal, and otherwise random."""
    return np.linalg.qr(centred(rng.standard_normal((CLOUDS, n, axes)), 1)).Q


def _clouds(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The data's component scores, and then each cloud's."""
    scores = principal_components(values, AXES)
    rotated = _rotations(len(values), len(scores), rng) * np.linalg.norm(scores, axis=1)
    return np.concatenate([[scores], rotated.transpose(0, 2, 1)])


def _shape_clouds(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As `_clouds`, with objects scaled to unit length. That alone can split a long cloud."""
    _, spreads, directions = np.linalg.svd(centred(values, 0), full_matrices=False)
    loadings = (spreads[:, None] * directions)[: min(len(values) - 1, LEAST_FEATURES)]
    rotated = (q @ loadings + values.mean(0) for q in _rotations(len(values), len(loadings), rng))
    scores = [principal_components(unit_length(x, 1), AXES) for x in chain([values], rotated)]
    return np.array([cloud[: min(map(len, scores))] for cloud in scores])


def _looseness(clouds: np.ndarray, probe: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """For each cloud, the log of the share of its scatter that is left within clusters.

    Tiny clusters count neither way: an outlier or two are no structure.
    """
    k, axes = probe
    # Spare components are there to find clusters beside a wider factor, so all count alike.
    points = (unit_length(clouds[:, :axes], 2) if axes > k else clouds[:, :axes]).astype(np.float32)
    members = indicators(np.array([kmeans(cloud, k, rng) for cloud in points])[:, None], k)
    members = members.astype(np.float64) * (members.sum(2, keepdims=True) >= LEAST_CLUSTER)
    sizes, sums = members.sum(2), members @ points.transpose(0, 2, 1)
    squares = (members.sum(1) * (points.astype(np.float64) ** 2).sum(1)).sum(1)
    within = squares - ((sums**2).sum(2) / np.maximum(sizes, 1)).sum(1)
    total = squares - (sums.sum(1) ** 2).sum(1) / sizes.sum(1)
    floor = 1e-6 * squares + 1e-30
    return np.log(np.maximum(within, floor) / np.maximum(total, floor))
