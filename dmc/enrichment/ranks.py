"""Rank tests of many groups at once: Mann and Whitney's, and Spearman's."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from dmc.enrichment.hypergeometric import upper_tail

MOST_EXACT = 50  # samples; with few, the normal approximation hides even a perfect split
HEAVY_TIES = 0.75  # ties leave less of the ranks' variance if two thirds share one value


class Ranks(NamedTuple):
    """Rows by samples."""

    centred: np.ndarray  # each rank less its row's mean; 0 for a sample that is left out
    known: np.ndarray  # marks those that are not left out


class SortedRows:
    """Rows of values, sorted once, which can then be ranked among any of the samples."""

    def __init__(self, values: np.ndarray) -> None:
        self._known, self._order = ~np.isnan(values), np.argsort(values, axis=1)
        places = (self._order + values.shape[1] * np.arange(len(values))[:, None]).ravel()
        in_order = values.ravel()[places]
        starts_tie = np.append(True, in_order[1:] != in_order[:-1])
        starts_tie[:: values.shape[1]] = True
        self._edges = np.append(np.flatnonzero(starts_tie), values.size)
        self._tie = np.empty(values.size, np.intp)  # each value's run of equal ones
        self._tie[places] = np.cumsum(starts_tie) - 1
        self._known_in_order = ~np.isnan(in_order).reshape(values.shape)

    def ranks(self, among: np.ndarray) -> Ranks:
        """Ties share their mean rank. NaN is left out, and so are samples not marked in `among`."""
        known = self._known & among
        passed = np.append(0, np.cumsum(self._known_in_order & among[self._order]))
        at_edges, at_rows = passed[self._edges], passed[:: len(among)]
        # The middle of each run of equal values, less the middle of its row.
        ties = (at_edges[1:] + at_edges[:-1])[self._tie].reshape(known.shape)
        return Ranks((ties - (at_rows[1:] + at_rows[:-1])[:, None]) * known / 2, known)


def ranked(values: np.ndarray) -> Ranks:
    """One row."""
    return SortedRows(values[None]).ranks(np.ones(len(values), bool))


def rank_tests(weights: sparse.csr_array, ranks: Ranks) -> tuple[np.ndarray, np.ndarray]:
    """Correlations and two-sided p-values, as rows of `ranks` by rows of `weights`.

    The null is that the samples are shuffled. With weights of 0 and 1 this is Mann and Whitney's
    test, exact for few samples without ties. Otherwise it is the normal approximation,
    corrected for ties and continuity.
    """
    totals = ranks.known.sum(axis=1, keepdims=True)
    patterns = ranks.known[:1] if (ranks.known == ranks.known[:1]).all() else ranks.known
    sizes, squares = ((part @ patterns.T).T for part in (weights, weights**2))
    excess = (weights @ ranks.centred.T).T
    rank_scatter = np.einsum("ij,ij->i", ranks.centred, ranks.centred)[:, None]
    scale = np.sqrt(rank_scatter * (squares - sizes**2 / totals.clip(1)).clip(0))
    scale[scale == 0] = np.inf  # nothing varies, so nothing is found
    z = np.maximum(np.abs(excess) - 0.5, 0) / scale * np.sqrt((totals - 1).clip(0))
    p = 2 * special.ndtr(-z)
    if (weights.data == 1).all():
        sizes, untied = np.broadcast_to(sizes.astype(int), p.shape), (totals**3 - totals) / 12
        for row in np.flatnonzero((totals <= MOST_EXACT) & (rank_scatter == untied)):
            total = totals[row].item()
            lower_sums = (sizes[row] * (total + 1) / 2 - np.abs(excess[row])).astype(int)
            p[row] = 2 * rank_sum_tails(total)[sizes[row], lower_sums]
        if (tied := (rank_scatter < HEAVY_TIES * untied)[:, 0]).any():
            exact = median_tests(weights, Ranks(*(part[tied] for part in ranks)), excess[tied] > 0)
            p[tied] = np.maximum(p[tied], exact)
    return excess / scale, np.minimum(p, 1)


def median_tests(groups: sparse.csr_array, ranks: Ranks, higher: np.ndarray) -> np.ndarray:
    """Exact p-values from each group's count of samples above the median, or else below it.

    Where most samples share one value, such as a dose of 0, the normal approximation would call
    a small group with two of the rare values a certain finding. `higher` says which way to test.
    """
    middle = np.nanmedian(np.where(ranks.known, ranks.centred, np.nan), axis=1, keepdims=True)
    above, below = (ranks.known & side for side in (ranks.centred > middle, ranks.centred < middle))

    def tails(marked: np.ndarray) -> np.ndarray:
        counts = [(groups @ part.T).T for part in (marked, ranks.known)]
        counts += [part.sum(axis=1, keepdims=True) for part in (marked, ranks.known)]
        return upper_tail(*map(np.ravel, np.broadcast_arrays(*counts))).reshape(higher.shape)

    rising = np.minimum(tails(above), tails(ranks.known & ~below))
    falling = np.minimum(tails(below), tails(ranks.known & ~above))
    return 2 * np.where(higher, rising, falling)


@cache
def rank_sum_tails(total: int) -> np.ndarray:
    """At [k, s], the chance that k of the ranks 1 to `total` add up to s or less."""
    ways = np.zeros((total + 1, total * (total + 1) // 2 + 1))
    ways[0, 0] = 1
    for rank in range(1, total + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return ways.cumsum(axis=1) / ways.sum(axis=1, keepdims=True)
