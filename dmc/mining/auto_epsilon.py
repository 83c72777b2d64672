"""`epsilon="auto"`: the tightest tolerance on a grid that gives the number asked for."""

import logging
import math
import time
from dataclasses import replace
from itertools import count

import numpy as np

from dmc.criteria import Criteria
from dmc.errors import option
from dmc.mining.findings import Batch
from dmc.mining.scheduling.schedule import Stop
from dmc.mining.search import Search
from dmc.mining.shifting import Shifting
from dmc.mining.sides import sampled_spreads

log = logging.getLogger(__name__)

STEPS = (1, 1.5, 2, 3, 5, 7)  # times a power of ten
ZERO = -(10**6)  # a place so far down the grid that its value is 0
START_SHARE = 0.03  # of a typical spread
# Shares of the time left, for one step. After one is cut short the choice cannot be exact, and what
# matters is to reach a tolerance that gives enough.
EXACT_SHARE, QUICK_SHARE = 0.2, 0.06


def on_grid(place: int) -> float:
    power, step = divmod(place, len(STEPS))
    return float(f"{STEPS[step]}e{power}")


def place_below(epsilon: float) -> int:
    """Of the largest value on the grid that is less than `epsilon`."""
    place = len(STEPS) * (math.floor(math.log10(epsilon)) + 1)
    while on_grid(place) >= epsilon:
        place -= 1
    return place


def search_tightest(
    search: Search, criteria: Criteria, time_limit: float | None
) -> tuple[float, Batch, Stop | None]:
    """Give the epsilon, its biclusters, and why they or the choice may not be the last word."""
    steps = _Steps(search, criteria, time_limit)
    place = _tightest_place(steps, *_range_of_places(search, criteria))
    if place is None:
        place = max(steps.found, key=lambda at: (len(steps.found[at]), -at))
        if not steps.has_time():
            last = on_grid(max(steps.found))
            reason = f"the time limit passed at epsilon {last:g}, with too few found"
            stop = Stop(reason, "allow more time, or try a looser one")
            return on_grid(place), steps.found[place], stop
    found, own_stop = steps.finish(place)
    _announce(on_grid(place), len(found), search.top)
    return on_grid(place), found, own_stop or steps.doubt


class _Steps:
    """Searches at places on the grid, which share one time limit."""

    def __init__(self, search: Search, criteria: Criteria, time_limit: float | None) -> None:
        self.found: dict[int, Batch] = {}
        self.doubt: Stop | None = None  # the first step that was cut short with too few
        self._stops: dict[int, Stop | None] = {}
        self._search, self._criteria, self._time_limit = search, criteria, time_limit
        self._deadline = time.monotonic() + (time_limit or math.inf)

    def has_time(self) -> bool:
        return self._deadline - time.monotonic() > 0.01 * (self._time_limit or 0)

    def gave_enough(self, place: int) -> bool:
        return len(self.found[place]) == self._search.top

    def take(self, place: int, share: float | None = None) -> Batch:
        """Search for a share of the time left."""
        share, epsilon = share or (QUICK_SHARE if self.doubt else EXACT_SHARE), on_grid(place)
        seconds = self._time_limit and max(share * (self._deadline - time.monotonic()), 1e-3)
        criteria, label = replace(self._criteria, epsilon=epsilon), f"Mining at epsilon {epsilon:g}"
        found, stop = self._search.run(criteria, seconds, place, label)
        self.found[place], self._stops[place] = found, stop
        if stop and not self.gave_enough(place) and not self.doubt:
            self.doubt = Stop(f"epsilon {epsilon:g} was not searched in full", stop.advice)
        return found

    def finish(self, place: int) -> tuple[Batch, Stop | None]:
        """Give all the time left to a step that was cut short, and keep its better attempt."""
        first, stop = self.found[place], self._stops[place]
        if stop and self.has_time():
            second = self.take(place, share=1.0)
            if not self._stops[place] or second.areas.sum() >= first.areas.sum():
                return second, self._stops[place]
        return first, stop


def _tightest_place(steps: _Steps, start: int, end: int) -> int | None:
    """The lowest that gives enough. None if the grid or the time runs out first."""
    at_zero = steps.take(ZERO)
    if steps.gave_enough(ZERO):
        return ZERO
    # Biclusters merge as the tolerance grows, so too few at one says nothing of tighter ones.
    for place in count(start, -1):
        found = steps.take(place)
        if not len(found) or found.equals(at_zero) or not steps.has_time():
            break
    place = min(filter(steps.gave_enough, steps.found), default=start)
    while not steps.gave_enough(place) and place < end and steps.has_time():
        place += 1
        steps.take(place)
    return place if steps.gave_enough(place) else None


def _announce(epsilon: float, found: int, top: int | None) -> None:
    chosen = option("epsilon", epsilon)
    if found == top:
        log.info("Chose %s.", chosen)
    elif not found:
        log.warning("No tolerance gave any.")
    else:
        log.warning("No tolerance gave %d: %s gave the most, %d.", top, chosen, found)


def _range_of_places(search: Search, criteria: Criteria) -> tuple[int, int]:
    """Where to start on the grid, and from where on everything is coherent."""
    values = search.matrix.values
    shifting = Shifting(values, criteria)
    usable = np.flatnonzero(shifting.usable_rows)
    if not len(usable):
        return 0, 0
    widest = 2 * np.fmax.reduce(shifting.row_spans(values), initial=shifting.margin)
    spreads = sampled_spreads(values, usable, shifting)
    spreads = spreads[spreads > shifting.margin]
    bounds = np.array([START_SHARE * (np.median(spreads) if len(spreads) else widest), widest])
    if criteria.pattern == "scaling":
        bounds = np.expm1(np.minimum(bounds, 700))
    return place_below(bounds[0]), place_below(bounds[1]) + 1
