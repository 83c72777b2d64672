"""Whether groups of genes are real: tighter than any set of as many genes in data without groups.

There are two kinds of such data, and a group must beat both. A Gaussian cloud keeps the
correlations between samples. Shuffling each gene keeps its outliers and zeros, which alone would
make a group for every sample.
"""

import numpy as np

from dmc.ensemble.arrays import centred, indicators
from dmc.ensemble.structure import ENOUGH_OBJECTS, LEAST_CLUSTER, LEAST_GAIN, Structure
from dmc.preprocess.gene_view import gene_view

ANCHORS = 200
LEAST_Z = 3.0  # lower than for samples, as no group is as close as a gene to its nearest ones


class Chance:
    """For each size, how loose the sets of a gene's nearest neighbours are by chance."""

    def __init__(self, values: np.ndarray, seed: int) -> None:
        rng = np.random.default_rng(seed)
        nulls = (_looseness(null) for null in (_cloud(values, rng), rng.permuted(values, axis=1)))
        self._means, self._spreads = np.stack([(x.mean(0), x.std(0)) for x in nulls], axis=1)

    def judge(self, points: np.ndarray, labels: np.ndarray) -> Structure:
        """`points` is the genes' view. The figures are those of the clearest group."""
        k = int(labels.max()) + 1
        sizes, too_few = np.bincount(labels), len(labels) < ENOUGH_OBJECTS
        if k == 1 or sizes.max() < LEAST_CLUSTER:
            return Structure(False, 0.0, 0.0, too_few, clusters=k)
        sums = indicators(labels, k) @ points
        pairs = (sizes * (sizes - 1)).clip(1)
        cosines = ((sums**2).sum(1) - np.bincount(labels, (points**2).sum(1))) / pairs
        at = (sizes - 2).clip(0)
        excess = self._means[:, at] - np.log((1 - cosines).clip(1e-6))
        z, gain = (excess / self._spreads[:, at].clip(1e-6)).min(0), -np.expm1(-excess.min(0))
        clearness = np.minimum(z / LEAST_Z, gain / LEAST_GAIN)
        clearness[sizes < LEAST_CLUSTER] = -np.inf
        best = clearness.argmax()
        found = bool(clearness[best] >= 1)
        doubtful = tuple(np.flatnonzero(clearness < 1).tolist()) * found
        too_few = too_few and not found
        return Structure(found, float(z[best]), float(gain[best]), too_few, doubtful, k)


def _cloud(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many Gaussian genes, with the same mean and covariance."""
    factors = centred(values, 0)
    if values.shape[1] < len(values):  # fewer rows with the same products
        factors = np.asarray(np.linalg.qr(factors, mode="r"))
    mixture = rng.standard_normal((len(values), len(factors)), np.float32) / len(values) ** 0.5
    return mixture @ factors + values.mean(0)


def _looseness(values: np.ndarray) -> np.ndarray:
    """Some genes by sizes from 2: the log of the mean cosine distance to so many nearest genes."""
    points = gene_view(values).coordinates
    distances = np.sort(1 - points[:ANCHORS] @ points.T, axis=1)[:, 1:]
    return np.log((distances.cumsum(1) / np.arange(1, len(points))).clip(1e-6))
