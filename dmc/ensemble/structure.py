"""Whether clusters of samples are real, or are cuts through one cloud, as any method would make.

Whatever a Gaussian cloud's covariance, its principal component scores are a random rotation of
its singular values. So rotating them afresh gives clouds with the data's own variances and
correlations, and nothing else. The clusters must be clearly tighter than the best of such clouds.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dmc.ensemble.arrays import centred, indicators, principal_components, unit_length
from dmc.ensemble.kmeans import kmeans
from dmc.ensemble.replicates import independent, replicate_groups
from dmc.ensemble.separation import evened, separations
from dmc.ensemble.views import side_by_side
from dmc.io.labels import preview

CLOUDS = 40
MOST_OBJECTS = 1000
ENOUGH_OBJECTS = 16  # of fewer, even clear clusters often fail
LEAST_CLUSTER = 3
GENE_DEPTHS = ((0.2, 100), (0.04, 40))  # the share of most variable genes, and the least number
SPARE_AXES = (-1, 2, 8)  # k clusters are sought in k and so many principal components
MOST_AXES = 20
LEAST_Z, WEAK_Z = 4.0, 1.0
SHAPE_ALLOWANCE = 1.0  # in z: most of the pool compares shapes, so its labels have a head start
LEAST_GAIN = 0.1  # with many objects, even slight skew is many standard deviations
CUT_SEPARATION = 3.5  # parts of one cloud seldom lie further apart


class Structure(NamedTuple):
    """`gain` is the share by which clusters are tighter than a cloud's, and `z` its sureness."""

    found: bool
    z: float
    gain: float
    too_few: bool = False  # objects, to tell either way
    doubtful: tuple[int, ...] = ()  # clusters that may be arbitrary, though not all is one cloud
    clusters: int = 0  # how many were judged; 0 in results of release 0.1.0

    @property
    def weak(self) -> bool:
        """Whether the clusters are tighter than most clouds', yet not surely so."""
        is_judged = self.clusters > 1  # release 0.1.0's z is of the data, and not of the labels
        return is_judged and self.z >= WEAK_Z and not (self.found or self.too_few or self.doubtful)

    @property
    def verdict(self) -> str:
        cloud = "one Gaussian cloud with the same covariance"
        if self.clusters == 1:
            return "One cluster was asked for, so there is no structure to judge."
        if self.found:
            names = preview([str(cluster) for cluster in self.doubtful], 10)
            return (
                f"The data show cluster structure: clusters are up to {self.gain:.0%} tighter"
                f" than in {cloud} (z = {self.z:.1f})."
            ) + f" But these do not stand apart, and may be arbitrary cuts: {names}." * bool(names)
        if self.too_few:
            return (
                "There are too few independent samples to tell whether these clusters are real."
                " Check their markers, and compare them with what you know of the samples."
            )
        if self.doubtful:
            return (
                f"The data are more than {cloud} (z = {self.z:.1f}), but none of these clusters"
                " stands apart from its neighbours. Try fewer."
            )
        if self.weak:
            return (
                f"The evidence for cluster structure is weak (z = {self.z:.1f}, gain"
                f" {self.gain:.0%}): these clusters are tighter than most cuts of {cloud}, but a"
                " gradient can give as much. They need outside evidence."
            )
        return (
            f"These labels show no cluster structure beyond {cloud} (z = {self.z:.1f}, gain"
            f" {self.gain:.0%}). They may follow classes that overlap, but need outside evidence."
        )


class Tightness(NamedTuple):
    z: float
    gain: float
    too_few: bool

    @property
    def clearness(self) -> float:
        """From 1, the clusters are surely tighter than a cloud's."""
        return min(self.z / LEAST_Z, self.gain / LEAST_GAIN)


def judge_samples(
    points: np.ndarray, parts: "list[tuple[np.ndarray, Clouds]]", labels: np.ndarray
) -> Structure:
    """The verdict by the clearest of the `parts`, each with its rows among the `points`."""
    k = int(labels.max()) + 1
    looks = [clouds.tightness(labels[rows]) for rows, clouds in parts]
    best = max(
        looks,
        key=lambda look: (look.clearness >= 1 or not look.too_few, look.clearness),
        default=Tightness(0.0, 0.0, True),
    )
    is_tight, gaps = best.clearness >= 1, separations(evened(points, labels), labels)
    doubtful = np.flatnonzero(gaps < CUT_SEPARATION).tolist() if is_tight and k > 2 else []
    found = is_tight and len(doubtful) < k
    too_few = not found and all(look.too_few for look in looks)
    return Structure(found, best.z, best.gain, too_few, tuple(doubtful), k)


class Clouds:
    """What any labels of some samples are compared with.

    Each source is objects by features, in random order, and `points` is their `overview`. That
    scales each sample to one length, which turns a gradient into two clumps. So the clouds are
    drawn from the values themselves.
    """

    def __init__(self, sources: list[np.ndarray], points: np.ndarray, seed: int) -> None:
        self._points, self._seed = points, seed
        by_depth = zip(*(_gene_depths(values[:MOST_OBJECTS]) for values in sources), strict=True)
        self._tables = [
            side_by_side([centred(table, 0) for table in tables]) if len(tables) > 1 else tables[0]
            for tables in by_depth
        ]
        self._replicates = replicate_groups(self._tables[0])
        self._drawn: dict[bytes, list[np.ndarray]] = {}

    def tightness(self, labels: np.ndarray) -> Tightness:
        k = int(labels.max()) + 1
        once = independent(self._replicates, labels[:MOST_OBJECTS])
        labels = labels[:MOST_OBJECTS][once]
        too_few = len(labels) < ENOUGH_OBJECTS
        if (np.bincount(labels) >= LEAST_CLUSTER).sum() < 2:
            return Tightness(0.0, 0.0, too_few)
        labels = _without_tiny(self._points[:MOST_OBJECTS][once], labels)
        rng = np.random.default_rng([self._seed, k])
        figures = [_excess(clouds, labels, rng) for clouds in self._clouds(once)]
        figures[-1][0] -= SHAPE_ALLOWANCE
        looks = (Tightness(z, gain, too_few) for z, gain in np.hstack(figures).T.tolist())
        return max(looks, key=lambda look: look.clearness)

    def _clouds(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each depth of genes, and last by shape alone, which outlying samples cannot blur."""
        if (key := rows.tobytes()) not in self._drawn:
            rng = np.random.default_rng(self._seed)
            # In nearly as many dimensions as there are objects, any partition is tight.
            axes = min(MOST_AXES, int(rows.sum()) // 2)
            drawn = [_clouds(table[rows], axes, rng) for table in self._tables]
            self._drawn[key] = [*drawn, centred(unit_length(drawn[0], 1), 2)]
        return self._drawn[key]


def _gene_depths(values: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(-values.var(0), kind="stable")  # no rotation changes this order
    counts = (max(least, int(share * len(order))) for share, least in GENE_DEPTHS)
    return [values.take(order[:count], axis=1) for count in counts]


def _without_tiny(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Members of tiny clusters join the nearest large one.

    Left out, they would open gaps in a gradient, and the clouds would be cut into more parts.
    """
    large = np.flatnonzero(np.bincount(labels) >= LEAST_CLUSTER)
    nearest = cdist(points, [points[labels == cluster].mean(0) for cluster in large]).argmin(1)
    return np.where(np.isin(labels, large), np.searchsorted(large, labels), nearest)


def _excess(clouds: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`z` and `gain`, by the number of components."""
    counts = sorted({min(labels.max() + 1 + spare, clouds.shape[1]) for spare in SPARE_AXES})
    looseness = np.array([_looseness(clouds[:, :axes], labels, rng) for axes in counts])
    excess = looseness[:, 1:].mean(1) - looseness[:, 0]
    return np.array([excess / looseness[:, 1:].std(1, ddof=1).clip(1e-9), -np.expm1(-excess)])


def _rotations(n: int, axes: int, rng: np.random.Generator) -> np.ndarray:
    """Clouds by objects by axes: centred, orthonormal, and otherwise random."""
    return np.linalg.qr(centred(rng.standard_normal((CLOUDS, n, axes)), 1)).Q


def _clouds(values: np.ndarray, axes: int, rng: np.random.Generator) -> np.ndarray:
    """The data's component scores, and then each cloud's."""
    scores = principal_components(values, axes)
    rotated = _rotations(len(values), len(scores), rng) * np.linalg.norm(scores, axis=1)
    return np.concatenate([[scores], rotated.transpose(0, 2, 1)])


def _looseness(clouds: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The log of the share of scatter within clusters: the data's `labels`, each cloud's best.

    Only the directions in which the centroids differ count. Tiny clusters count neither way: an
    outlier or two are no structure.
    """
    k = labels.max() + 1
    # Spare components are there to find clusters beside a wider factor, so all count alike.
    points = (unit_length(clouds, 2) if clouds.shape[1] > k else clouds).astype(np.float32)
    found = np.array([labels, *(kmeans(cloud, k, rng) for cloud in points[1:])])
    members = indicators(found[:, None], k)
    members = members.astype(np.float64) * (members.sum(2, keepdims=True) >= LEAST_CLUSTER)
    sizes, counted = members.sum(2, keepdims=True), members.sum(1, keepdims=True)
    centres = (points * counted).sum(2, keepdims=True) / counted.sum(2, keepdims=True).clip(1)
    departures = (points - centres) * counted
    centroids = members @ departures.transpose(0, 2, 1) / sizes.clip(1)
    _, spans, directions = np.linalg.svd(centroids, full_matrices=False)
    directions *= (spans > 1e-6 * spans[:, :1])[:, :, None]
    total = ((directions @ departures) ** 2).sum((1, 2))
    between = (sizes * centroids**2).sum((1, 2))
    is_split = (sizes > 0).sum((1, 2)) > 1
    return np.log((1 - is_split * between / total.clip(1e-300)).clip(1e-6))
