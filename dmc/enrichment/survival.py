"""Times to an event, some of them censored: Kaplan-Meier curves and log-rank tests."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from dmc.enrichment.statistics import BATCH

NORMAL_95 = float(stats.norm.isf(0.025))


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


class LogRank(NamedTuple):
    statistic: float  # chi-squared
    freedom: int
    p_value: float


def kaplan_meier(survival: Survival) -> pd.DataFrame:
    """A row for each time: `at_risk`, `events`, `censored`, and `survival` from then on.

    `lower` and `upper` bound it at 95%, by Greenwood's variance on the log(-log) scale.
    """
    time, event = survival.of(survival.known)
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(place[event], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    share = np.cumprod(1 - events / at_risk)
    variance = np.cumsum(events / (at_risk * np.maximum(at_risk - events, 1)))
    falling = (share > 0) & (share < 1)
    stretch = np.exp(NORMAL_95 * np.sqrt(variance) / -np.log(np.where(falling, share, 0.5)))
    columns = {"time": times, "at_risk": at_risk, "events": events, "censored": leaving - events}
    bounds = {"lower": share**stretch, "upper": share ** (1 / stretch)}
    return pd.DataFrame({**columns, "survival": share, **bounds})


def log_rank(survival: Survival, labels: np.ndarray) -> LogRank:
    """Whether groups differ at all. A label of -1 is in no group."""
    used = survival.known & (labels >= 0)
    labels = labels[used]
    risks = _Risks(survival.of(used))
    observed, shares = risks.of(sparse.csr_array(np.unique(labels)[:, None] == labels))
    excess = observed - shares @ risks.events
    covariance = np.diag(shares @ risks.spread) - (shares * risks.spread) @ shares.T
    variances, axes = np.linalg.eigh(covariance)
    free = variances > 1e-9
    if not free.any():
        return LogRank(0.0, 0, 1.0)
    statistic, freedom = ((excess @ axes[:, free]) ** 2 / variances[free]).sum(), int(free.sum())
    return LogRank(float(statistic), freedom, float(stats.chi2.sf(statistic, freedom)))


def log_rank_each(survival: Survival, groups: sparse.csr_array) -> pd.DataFrame:
    """Each group against the other samples. `groups` is groups by samples.

    `inside` and `outside` are the events observed over those expected; their ratio estimates the
    hazard ratio.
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
    return pd.DataFrame(
        {
            "inside": observed / expected.clip(tiny),
            "outside": (total - observed) / (total - expected).clip(tiny),
            "p_value": stats.chi2.sf(statistic, 1),
        }
    )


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
