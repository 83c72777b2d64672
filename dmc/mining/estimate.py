"""Project a search's cost and yield from a few seconds of sampling."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dmc.criteria import Criteria
from dmc.errors import InputError, option
from dmc.execution.progress import duration
from dmc.execution.runner import check_time_limit
from dmc.io.convert import as_matrix
from dmc.matrix import Matrix
from dmc.mining.advice import change_against_flat, warn_of_unsuited_values
from dmc.mining.auto_epsilon import on_grid, place_below
from dmc.mining.findings import MAX_CLUSTERS, Batch, Limits
from dmc.mining.request import Request
from dmc.mining.route_choice import LEAST_TRIALS
from dmc.mining.routes import Routes
from dmc.mining.sampling import Sampler
from dmc.mining.search import Search, load_kernels

# Samples miss rare, heavy corners more often than they hit them, so the range leans upwards.
ERRORS_BELOW, ERRORS_ABOVE, FACTOR_BELOW, FACTOR_ABOVE = 2.5, 4.0, 2.0, 3.0
# Past this share of the total from one sample, the mean says little but "at least".
DOMINANT_SHARE = 0.5
SHORT_SECONDS = 600  # a run that needs no advice
ADVICE_STEPS = 12


class Range(NamedTuple):
    expected: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A projection of `dmc.mine` on one core of this machine.

    Attributes
    ----------
    core_hours, clusters : Range
        Each has `expected`, `low` and `high`. If the search is too uneven to sample in the time,
        `high` is infinite and `low` is the figure to use.
    finished : bool
        True if the search ended within the time, so that the figures are measured.
    advice : str
        If the run would be long or would flood, a change that should make it finish.
    """

    core_hours: Range
    clusters: Range
    finished: bool
    advice: str = ""

    def __str__(self) -> str:
        seconds, clusters = Range(*(3600 * hours for hours in self.core_hours)), self.clusters
        if self.finished:
            took = duration(seconds.expected)
            return (
                f"The search is short: {clusters.expected:,.0f} biclusters, in {took} on one core."
            )
        lines = [f"Time on one core: {_worded(seconds, _time)}"]
        lines += [f"Biclusters: {_worded(clusters, _roughly)}", self.advice]
        return "\n".join(lines).strip()


def _worded(figures: Range, form: Callable[[float], str]) -> str:
    if figures.high == math.inf:
        return (
            f"at least {form(figures.low)}" if figures.low else "none were seen, but some may exist"
        )
    return "about {} ({} to {})".format(*map(form, figures))


def _time(seconds: float) -> str:
    years = seconds / 3.15e7
    return duration(seconds) if years < 3 else f"{_roughly(years)} years"


def _roughly(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e12 else f"{count:.2g}"


def estimate(
    matrix: Any, *, seconds: float = 4.0, layer: str | None = None, **criteria: Any
) -> Estimate:
    """Project the core-hours and the number of biclusters of `dmc.mine`, each with a range.

    Half the time goes to the search itself, and half to random samples of it. If the run looks
    long, as much again goes to finding an `epsilon` that is tight enough.

    Parameters
    ----------
    matrix : array, DataFrame, sparse matrix or AnnData
    seconds : float
        About how long to take. More gives a narrower range.
    **criteria
        The parameters of `dmc.mine` from `epsilon` to `layer`. With `top`, the time is that of the
        exact result. With `epsilon="auto"` there is nothing to project.
    """
    check_time_limit(seconds)
    request, labelled = Request(**criteria), as_matrix(matrix, layer=layer)
    if request.is_auto:
        raise InputError(f"an estimate needs a number for {option('epsilon')}, not 'auto'")
    checked = request.criteria_for(labelled)
    warn_of_unsuited_values(labelled, checked)
    load_kernels(bool(request.top))
    search = Search(labelled, request.top, Limits(), n_jobs=1, progress=False)
    started = time.process_time()
    found, stop = search.run(checked, seconds / 2)
    seen = np.array([time.process_time() - started, len(found)])
    if not stop:
        return Estimate(Range(*[seen[0] / 3600] * 3), Range(*[len(found)] * 3), finished=True)
    least_area = int(found.areas[-1]) if len(found) == request.top else 0
    trials = _sample(labelled, checked, seconds / 2, least_area)
    work, clusters = (_project(trials[:, part], seen[part]) for part in range(2))
    if request.top:
        clusters = Range(*np.minimum(clusters, request.top).tolist())
    advice = ""
    if not _is_short(work.expected, clusters.expected) or work.high == math.inf:
        advice = _advise(labelled, checked, found, request.top, seconds)
    return Estimate(Range(*(figure / 3600 for figure in work)), clusters, False, advice)


def _sample(matrix: Matrix, criteria: Criteria, seconds: float, least_area: int = 0) -> np.ndarray:
    """The seconds and biclusters of each trial, on the route that looks quickest."""
    routes = Routes(matrix.values, criteria)
    if not routes.names:
        return np.zeros((LEAST_TRIALS + 1, 2))
    samplers: list[Sampler] = []

    def cost(sampler: Sampler) -> tuple[bool, float]:
        return len(sampler.trials) <= LEAST_TRIALS, sampler.trials[:, 0].mean()

    for name in routes.names:
        if not samplers or (False, routes.least_seconds(name)) < min(map(cost, samplers)):
            samplers.append(Sampler(routes[name], least_area))
            samplers[-1].sample(seconds / 2 / len(routes.names))
    min(samplers, key=cost).sample(seconds / 2)
    return min(samplers, key=cost).trials


def _project(trials: np.ndarray, seen: float) -> Range:
    mean, error = float(trials.mean()), float(trials.std() / math.sqrt(len(trials)))
    if mean <= seen or trials.max() > DOMINANT_SHARE * trials.sum():
        # A mean exceeds ten times its expectation at most one time in ten.
        return Range(max(mean, seen), max(mean / 10, seen), math.inf)
    low = max(mean - ERRORS_BELOW * error, mean / 5) / FACTOR_BELOW
    return Range(mean, max(low, seen), (mean + ERRORS_ABOVE * error) * FACTOR_ABOVE)


def _is_short(seconds: float, clusters: float) -> bool:
    return seconds <= SHORT_SECONDS and clusters <= MAX_CLUSTERS


def _advise(
    matrix: Matrix, criteria: Criteria, found: Batch, top: int | None, seconds: float
) -> str:
    advice = []
    if change := change_against_flat(matrix, criteria, found):
        advice.append(f"Most of those found are flat: {option('min_change', change)} removes them.")
    place = place_below(criteria.epsilon) if criteria.epsilon else 0
    for step in range(ADVICE_STEPS if criteria.epsilon else 0):
        tighter = replace(criteria, epsilon=on_grid(place - step))
        # Brief samples fall short, so leave a wide margin.
        trials = _sample(matrix, tighter, seconds / ADVICE_STEPS)
        if len(trials) > LEAST_TRIALS and _is_short(*trials.mean(axis=0) * 30):
            advice.append(f"{option('epsilon', tighter.epsilon)} should finish within minutes.")
            break
    else:
        advice.append(
            f"No tighter {option('epsilon')} that was tried is short: raise {option('min_rows')}."
        )
    limited = (
        option("time_limit", 60) if top else f"{option('top', 20)} with {option('time_limit', 60)}"
    )
    return "\n".join([*advice, f"{limited} gives the largest that can be found in that time."])
