"""Times to an event, some of them censored: Kaplan-Meier curves and log-rank tests."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from dmc.enrichment.statistics import BATCH

FEW_EVENTS = 10  # with fewer expected in a group, chi-squared gives too small a p-value


class Survival(NamedTuple):
    """A value for each sample. `time` is NaN where it or the event is unknown."""

    time: np.ndarray
    event: np.ndarray  # False: censored

    def of(self, samples: np.ndarray) -> "Survival":
        """Of these samples, given by positions or as a mask."""
        return Survival(self.time[samples], self.event[samples])

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.time)


class Curve(NamedTuple):
    """A value for each distinct time."""

    time: np.ndarray
    censored: np.ndarray  # how many follow-ups ended then with no event
    survival: np.ndarray  # the share with no event, from then on


class LogRank(NamedTuple):
    statistic: float  # chi-squared
    freedom: int
    p_value: float
    least_expected: float  # events, in any group


def kaplan_meier(survival: Survival) -> Curve:
    time, event = survival.of(survival.known)
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(place[event], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    return Curve(times, leaving - events, np.cumprod(1 - events / at_risk))


def log_rank(survival: Survival, labels: np.ndarray) -> LogRank:
    """Whether groups differ at all. A label of -1 is in no group."""
    used = survival.known & (labels >= 0)
    labels = labels[used]
    risks = _Risks(survival.of(used))
    observed, shares = risks.of(sparse.csr_array(np.unique(labels)[:, None] == labels))
    expected = shares @ risks.events
    excess, least = observed - expected, float(expected.min())
    covariance = np.diag(shares @ risks.spread) - (shares * risks.spread) @ shares.T
    variances, axes = np.linalg.eigh(covariance)
    free = variances > 1e-9
    if not free.any():
        return LogRank(0.0, 0, 1.0, least)
    statistic, freedom = ((excess @ axes[:, free]) ** 2 / variances[free]).sum(), int(free.sum())
    return LogRank(float(statistic), freedom, float(special.chdtrc(freedom, statistic)), least)


def log_rank_each(survival: Survival, groups: sparse.csr_array) -> pd.DataFrame:
    """Each group against the other samples. `groups` is groups by samples.

    `inside` and `outside` are the events observed over those expected; their ratio estimates the
    hazard ratio. Chi-squared would make a certain finding of one patient with the first event,
    so where few events are expected, the p-value is no less than an exact binomial test's.
    """
    risks, groups = _Risks(survival.of(survival.known)), groups[:, survival.known]
    figures, step = np.zeros((3, groups.shape[0])), max(1, BATCH // max(1, groups.shape[1]))
    for start in range(0, groups.shape[0], step):
        observed, shares = risks.of(groups[start : start + step])
        variance = (shares * (1 - shares)) @ risks.spread
        figures[:, start : start + step] = observed, shares @ risks.events, variance
    observed, expected, variance = figures
    total, tiny = risks.events.sum(), 1e-12
    statistic = np.where(variance > tiny, (observed - expected) ** 2 / variance.clip(tiny), 0)
    p, few = special.chdtrc(1, statistic), np.minimum(expected, total - expected) < FEW_EVENTS
    p[few] = np.maximum(p[few], binomial_tests(observed[few], expected[few], total))
    return pd.DataFrame(
        {
            "inside": observed / expected.clip(tiny),
            "outside": (total - observed) / (total - expected).clip(tiny),
            "p_value": p,
        }
    )


def binomial_tests(observed: np.ndarray, expected: np.ndarray, total: int) -> np.ndarray:
    """Two-sided p-values for so many of the `total` events."""
    counts, shares = observed.astype(int), (expected / max(1, total)).clip(0, 1)
    tails = special.bdtr(counts, total, shares), special.bdtrc(counts - 1, total, shares)
    return (2 * np.minimum(*tails)).clip(max=1)


class _Risks:
    """At each time with an event: how many there are, and the variance that they add."""

    def __init__(self, survival: Survival) -> None:
        self._event, self._latest_first = survival.event, np.argsort(-survival.time)
        times, self.events = np.unique(survival.time[survival.event], return_counts=True)
        self._at_risk = len(survival.time) - np.searchsorted(np.sort(survival.time), times)
        self.spread = self.events * (self._at_risk - self.events) / (self._at_risk - 1).clip(1)

    def of(self, groups: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Each group's events, and its share of those at risk at each time."""
        members = groups.toarray()
        at_risk = members[:, self._latest_first].cumsum(1)[:, self._at_risk - 1]
        return members[:, self._event].sum(1), at_risk / self._at_risk
