"""Kaplan-Meier curves, as assets/charts.js draws them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from dmc.enrichment.annotations import Annotations
from dmc.enrichment.survival import FEW_EVENTS, Survival, kaplan_meier, log_rank
from dmc.report import tables
from dmc.report.encoding import STEPS, as_bits, in_base_64

POINTS = 250  # along the time axis, about one for every two pixels


def survival_chart(annotations: Annotations, groups: Mapping[str, np.ndarray]) -> Any:
    """A curve for each group of samples, and the test of whether they differ. None if no two do."""
    if not annotations.survival:
        return None
    ((name, survival),) = annotations.survival.items()
    labels = np.full(len(survival.time), -1)
    for at, members in enumerate(groups.values()):
        labels[members] = at
    labels[~survival.known] = -1
    if len(present := np.unique(labels[labels >= 0])) < 2:
        return None
    end = float(np.nanmax(survival.time)) or 1.0
    ticks = [
        tick for tick in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end) if tick <= end
    ]
    titles, test = list(groups), log_rank(survival, labels)
    return {
        "time": tables.name(name),
        "end": end,
        "ticks": ticks,
        "p": tables.probability(test.p_value),
        "few_events": test.least_expected < FEW_EVENTS,
        "points": POINTS,
        "curves": [
            {"name": titles[at], "group": at, **curve(survival.of(labels == at), end, ticks)}
            for at in present.tolist()
        ],
    }


def curve(survival: Survival, end: float, ticks: list[float]) -> dict[str, Any]:
    steps = kaplan_meier(survival)
    points = np.round(steps.time / end * POINTS).astype(int)
    passed = np.searchsorted(points, np.arange(points[-1] + 1), "right")
    shares = np.append(1, steps.survival)[passed]
    return {
        "shares": in_base_64(np.round(shares * STEPS).astype(np.uint8)),
        "censored": as_bits(np.bincount(points, steps.censored) > 0),
        "at_risk": [int((survival.time >= tick).sum()) for tick in ticks],
        "events": int(survival.event.sum()),
    }
