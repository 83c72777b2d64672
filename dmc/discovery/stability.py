"""How well a finding's genes hold together when the samples are resampled."""

import numpy as np

from dmc.discovery.data import PRIOR_SAMPLES, Data
from dmc.discovery.finding import Finding
from dmc.discovery.modules import GeneTree

RESAMPLES = 20
RIVALS = 3  # for each member: the nearest other genes, which may take its place
MOST_SAMPLES = 2000  # more would change nothing but the time


class Resampler:
    """Stability is the mean share of a finding's genes that stay in it, over bootstrap resamples.

    In each, the finding takes the same number of genes again: those closest to its profile, by the
    measure that found it. A member is compared with the others, or it would vouch for itself.
    """

    def __init__(self, data: Data, seed: int) -> None:
        self._data = data
        self._seed, self._counts = seed, dict[int, np.ndarray]()

    def of_module(self, module: Finding, tree: GeneTree) -> float:
        points, axes, _ = tree.view
        members = tree.genes.searchsorted(module.genes)
        signs = np.sign(module.weights)
        pool = _pool(members, np.abs(points @ (signs @ points[members])))
        return self._by_correlation(points[pool] @ axes[_some(len(axes))].T, signs)

    def of_programme(self, programme: Finding) -> float:
        data, some = self._data, _some(self._data.shape[1])
        changes = np.abs(data.values @ programme.activity)
        can_join = changes >= changes[programme.genes].min()
        pool = _pool(programme.genes, np.where(can_join, changes / data.lengths, -np.inf))
        rows = (data.values[pool, some] - data.levels[pool, None]) / data.spread
        prior = PRIOR_SAMPLES / data.shape[1]
        return self._by_correlation(rows, np.sign(programme.weights), prior)

    def of_block(self, block: Finding) -> float:
        gaps = self._data.values[:, block.samples] - block.activity
        gaps -= gaps.mean(axis=1, keepdims=True)
        gaps = gaps[_pool(block.genes, -np.einsum("ij,ij->i", gaps, gaps))]
        gaps[: len(block.genes)] *= len(block.genes) / (len(block.genes) - 1)
        counts = self._draws(len(block.samples))
        return _staying((gaps @ counts) ** 2 - gaps**2 @ counts, len(block.genes))

    def _by_correlation(self, rows: np.ndarray, signs: np.ndarray, prior: float = 0) -> float:
        """`prior` is added to each gene's variance."""
        count, counts = len(signs), self._draws(rows.shape[1])
        rows[:count] *= signs[:, None]
        profiles = np.tile(rows[:count].sum(axis=0), (len(rows), 1))
        profiles[:count] -= rows[:count]
        means, profile_means = rows @ counts, profiles @ counts
        variances = (rows**2 @ counts - means**2 + prior) * (
            profiles**2 @ counts - profile_means**2
        )
        shared = (rows * profiles) @ counts - means * profile_means
        return _staying(np.abs(shared) / np.sqrt(np.maximum(variances, 1e-30)), count)

    def _draws(self, width: int) -> np.ndarray:
        """Samples by resamples: each sample's share of the draws."""
        if width not in self._counts:
            random = np.random.default_rng([self._seed, width])
            drawn = random.multinomial(width, np.full(width, 1 / width), RESAMPLES)
            self._counts[width] = (drawn.T / width).astype(np.float32)
        return self._counts[width]


def _some(width: int) -> slice:
    return slice(None, None, -(-width // MOST_SAMPLES))


def _pool(members: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """The members, then their rivals."""
    closeness[members] = -np.inf
    count = min(RIVALS * len(members), int(np.count_nonzero(closeness > -np.inf)))
    return np.concatenate([members, np.sort(np.argpartition(-closeness, count)[:count])])


def _staying(closeness: np.ndarray, count: int) -> float:
    """`closeness` is a pool's genes by resamples."""
    return float(np.mean(np.argpartition(-closeness, count - 1, axis=0)[:count] < count))
