"""Whether groups of genes are real: tighter than any set of as many genes in data without groups.

There are two kinds of such data, and a group must beat both. A Gaussian cloud keeps the
correlations between samples. Shuffling each gene keeps its outliers and zeros, which alone would
make a group for every sample.
"""

import numpy as np

from dmc.ensemble.arrays import centred, indicators, unit_length
from dmc.ensemble.structure import ENOUGH_OBJECTS, LEAST_CLUSTER, LEAST_GAIN, LEAST_Z, Structure
from dmc.preprocess.gene_view import gene_view

ANCHORS = 200


class Chance:
    """For each size, how loose the sets of a gene's nearest neighbours are by chance."""

    def __init__(self, values: np.ndarray, seed: int) -> None:
        rng = np.random.default_rng(seed)
        shapes = centred(values, 0)
        if values.shape[1] > len(values):
            cloud = rng.standard_normal((len(values),) * 2, np.float32) @ shapes
        else:
            variances, axes = np.linalg.eigh(shapes.T @ shapes)
            cloud = (
                rng.standard_normal(values.shape, np.float32) @ (axes * variances.clip(0) ** 0.5).T
            )
        cloud = cloud / np.float32(len(values) ** 0.5) + values.mean(0)
        nulls = (_looseness(null) for null in (cloud, rng.permuted(values, axis=1)))
        self._means, self._spreads = np.stack([(x.mean(0), x.std(0)) for x in nulls], axis=1)

    def judge(self, points: np.ndarray, labels: np.ndarray) -> Structure:
        """`points` is the genes' view. The figures are those of the clearest group."""
        k = int(labels.max()) + 1
        sizes = np.bincount(labels)
        others = unit_length((indicators(labels, k) @ points)[labels] - points, 1)
        cosines = np.bincount(labels, np.einsum("ij,ij->i", points, others)) / sizes.clip(1)
        at = (sizes - 2).clip(0)
        excess = self._means[:, at] - np.log((1 - cosines).clip(1e-6))
        z, gain = (excess / self._spreads[:, at].clip(1e-6)).min(0), -np.expm1(-excess.min(0))
        clearness = np.minimum(z / LEAST_Z, gain / LEAST_GAIN) * (sizes >= LEAST_CLUSTER) * (k > 1)
        best = clearness.argmax()
        found = bool(clearness[best] >= 1)
        doubtful = tuple(np.flatnonzero(clearness < 1).tolist()) * found
        too_few = not found and len(labels) < ENOUGH_OBJECTS
        return Structure(found, float(z[best]), float(gain[best]), too_few, doubtful, k)


def _looseness(values: np.ndarray) -> np.ndarray:
    """Some genes by sizes from 2: the log of the mean cosine distance to so many nearest genes."""
    points = gene_view(values).coordinates
    distances = np.sort(1 - points[:ANCHORS] @ points.T, axis=1)[:, 1:]
    return np.log((distances.cumsum(1) / np.arange(1, len(points))).clip(1e-6))
