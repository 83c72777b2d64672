"""Whether a proposal says anything that the findings so far do not."""

from collections.abc import Sequence

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.discovery.finding import Finding
from dmc.discovery.modules import activity_of
from dmc.discovery.splits import as_sides
from dmc.preprocess.gene_view import standardised, unit_rows

SAME_GENES = 0.5  # a Jaccard index
SAME_SAMPLES = 0.9  # the correlation of two splits
SAME_CELLS = 0.25  # of the smaller of two blocks
OWN_CORRELATION = 0.3  # that a module near another must keep without that one's activity
KEPT_SHARE = 0.6  # of its correlation: keeping this much will do too, if its genes are new
STRAY_FIT = 1 / 3  # genes added to a module are strays if they fit less than this share as well
FEW_NEW = 0.1  # a share of the variance that adds nothing worth a finding


def _sides(finding: Finding, width: int | None = None) -> np.ndarray:
    inside = np.zeros(width or len(finding.activity), bool)
    inside[finding.samples] = True
    return as_sides(inside)


def likeness(findings: Sequence[Finding], width: int) -> np.ndarray:
    """For each two: the share of the smaller one's genes in both, times their splits' r squared."""
    from scipy.sparse import csr_array

    sets = Ragged.from_lists([each.genes for each in findings])
    genes = csr_array((np.ones(len(sets.items), np.float32), sets.items, sets.starts))
    shared = (genes @ genes.T).toarray() / np.minimum.outer(sets.sizes, sets.sizes)
    sides = np.array([_sides(each, width) for each in findings])
    return shared * np.minimum((sides @ sides.T) ** 2, 1)


class Taken:
    """Some findings in a matrix, indexed by their genes."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self._findings: list[Finding] = []
        self._sizes = np.zeros(0, np.int64)
        self._holds = np.zeros((len(values), 64), bool)

    def add(self, finding: Finding) -> None:
        if len(self._findings) == self._holds.shape[1]:
            self._holds = np.hstack([self._holds, np.zeros_like(self._holds)])
        self._holds[finding.genes, len(self._findings)] = True
        self._findings.append(finding)
        self._sizes = np.append(self._sizes, len(finding.genes))

    def _shared_genes(self, genes: np.ndarray) -> np.ndarray:
        """How many of these each finding has."""
        return self._holds[genes, : len(self._findings)].sum(axis=0)


class TakenModules(Taken):
    """Modules and programmes."""

    def __init__(self, values: np.ndarray) -> None:
        super().__init__(values)
        self._splits = self._activities = np.zeros((0, values.shape[1]), np.float32)

    def add(self, finding: Finding) -> None:
        super().add(finding)
        self._activities = np.vstack([self._activities, finding.activity])
        self._splits = np.vstack([self._splits, _sides(finding)])

    def has_same_genes(self, genes: np.ndarray) -> bool:
        shared = self._shared_genes(genes)
        return bool((shared > SAME_GENES * (self._sizes + len(genes) - shared)).any())

    def is_variant(self, module: Finding) -> bool:
        """Whether it is significant only because an earlier finding is.

        That goes for a chance part of that one, that one with more genes, or its weaker genes.
        """
        smaller = np.minimum(self._sizes, len(module.genes))
        nested = np.flatnonzero(2 * self._shared_genes(module.genes) > smaller).tolist()
        if not nested:
            return bool(self._findings) and self._follows_nearest(module)
        return any(
            self._is_mere_part(module, index)
            if len(module.genes) < self._sizes[index]
            else self._is_padded(module, index)
            for index in nested
        )

    def _follows_nearest(self, module: Finding) -> bool:
        """The weaker genes of a broad trend make many branches."""
        nearest = self._activities[np.abs(self._activities @ module.activity).argmax()]
        left = self._correlation(module, without=nearest)
        return self._is_little(left) and left < KEPT_SHARE * self._correlation(module)

    def _is_mere_part(self, module: Finding, index: int) -> bool:
        """Whether its genes share nothing beyond what the rest of a larger finding has."""
        whole = self._findings[index]
        others = ~np.isin(whole.genes, module.genes, assume_unique=True)
        common = activity_of(self._values[whole.genes[others]], np.sign(whole.weights[others]))
        return self._is_little(self._correlation(module, without=common))

    def _correlation(self, module: Finding, without: np.ndarray | None = None) -> float:
        """The mean correlation of its genes, perhaps once an activity is taken out of them."""
        rows = standardised(self._values[module.genes])
        if without is not None:
            rows = unit_rows(rows - np.outer(rows @ without, without))
        total = np.sign(module.weights) @ rows
        return float(total @ total / len(rows) - 1) / (len(rows) - 1)

    def _is_little(self, correlation: float) -> bool:
        by_chance = 2 / self._values.shape[1] ** 0.5  # two standard errors
        return correlation < max(OWN_CORRELATION, by_chance)

    def _is_padded(self, module: Finding, index: int) -> bool:
        """Whether it adds only strays to a smaller finding, or known genes in the same samples."""
        fits = (standardised(self._values[module.genes]) @ module.activity) ** 2
        is_old = self._holds[module.genes, index]
        least_fit = STRAY_FIT * fits[is_old].mean()
        if fits[~is_old].mean() < least_fit:
            return True
        has_same_samples = abs(self._splits[index] @ _sides(module)) > SAME_SAMPLES
        is_new = ~self._holds[module.genes].any(axis=1) & (fits >= least_fit)
        return has_same_samples and fits[is_new].sum() < FEW_NEW * fits.sum()

    def is_mixture(self, programme: Finding) -> bool:
        """Whether it rests on genes that follow the split of another of their findings far better.

        Two cell types against two others is a clear split too, but it has no genes of its own.
        """
        rows = self._values[programme.genes]
        others = (rows @ self._splits.T) ** 2 * self._holds[programme.genes, : len(self._splits)]
        explained = (rows @ _sides(programme)) ** 2
        is_own = 2 * explained > others.max(axis=1)
        return bool(explained[is_own].sum() < FEW_NEW * explained.sum())

    def new_part(self, programme: Finding) -> tuple[np.ndarray | None, np.ndarray]:
        """What the two nearest splits or activities leave of its split, if much; and those two."""
        left, earlier = _sides(programme), np.vstack([self._splits, self._activities])
        known = []
        for _ in range(2):
            known.append(nearest := earlier[np.abs(earlier @ left).argmax()])
            left = left - (left @ nearest) * nearest
            earlier = earlier - np.outer(earlier @ nearest, nearest)
            earlier = unit_rows(earlier) * (np.linalg.norm(earlier, axis=1, keepdims=True) > 0.01)
        return (unit_rows(left) if left @ left > FEW_NEW else None), np.array(known)

    def own_genes(self, programme: Finding) -> np.ndarray:
        """Which of its genes follow its split better than any earlier split or activity."""
        rows = self._values[programme.genes]
        earlier = np.abs(rows @ np.vstack([self._splits, self._activities]).T)
        margin = 1.001  # the same split again must not win by rounding
        return np.abs(rows @ _sides(programme)) > margin * earlier.max(axis=1, initial=0)


class TakenBlocks(Taken):
    def overlap(self, genes: np.ndarray, samples: np.ndarray) -> bool:
        """Whether a submatrix is too much like one of the blocks."""
        shared = self._shared_genes(genes)
        for index in np.flatnonzero(shared):
            other = self._findings[index]
            cells = shared[index] * len(np.intersect1d(samples, other.samples, assume_unique=True))
            areas = len(genes) * len(samples), len(other.genes) * len(other.samples)
            if cells > SAME_CELLS * min(areas):
                return True
        return False

    def covered(self, genes: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """Which cells of a submatrix are in a block."""
        covered = np.zeros((len(genes), len(samples)), bool)
        for index in np.flatnonzero(self._shared_genes(genes)):
            inside = np.isin(samples, self._findings[index].samples)
            covered[np.ix_(self._holds[genes, index], inside)] = True
        return covered
