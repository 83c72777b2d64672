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
ZERO = -(10**6)  # the place on the grid that stands for an epsilon of 0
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
    deadline, first_stop = time.monotonic() + (time_limit or math.inf), None
    tried: dict[int, tuple[Batch, Stop | None]] = {}

    def gives_enough(place: int, share: float | None = None) -> bool:
        nonlocal first_stop
        share = share or (QUICK_SHARE if first_stop else EXACT_SHARE)
        seconds = time_limit and max(share * (deadline - time.monotonic()), 1e-3)
        label = f"Mining at epsilon {on_grid(place):g}"
        found, stop = search.run(replace(criteria, epsilon=on_grid(place)), seconds, place, label)
        tried[place] = found, stop
        if stop and len(found) != search.top and not first_stop:
            first_stop = Stop(f"epsilon {on_grid(place):g} was not searched in full", stop.advice)
        return len(found) == search.top

    def has_time() -> bool:
        return deadline - time.monotonic() > 0.01 * (time_limit or 0)

    place, (start, end) = ZERO, _range_of_places(search, criteria)
    if not gives_enough(ZERO):
        # Biclusters merge as the tolerance grows, so too few at one says nothing of tighter ones.
        for lower in count(start, -1):
            gives_enough(lower)
            found = tried[lower][0]
            if not len(found) or found.equals(tried[ZERO][0]) or not has_time():
                break
        place = min((at for at in tried if len(tried[at][0]) == search.top), default=start)
        while len(tried[place][0]) != search.top and place < end and has_time():
            place += 1
            gives_enough(place)
    if len(tried[place][0]) != search.top:
        place = max(tried, key=lambda at: (len(tried[at][0]), -at))
        if not has_time():
            reason = f"the time limit passed at epsilon {on_grid(max(tried)):g}, with too few found"
            return (
                on_grid(place),
                tried[place][0],
                Stop(reason, "allow more time, or try a looser one"),
            )
    if tried[place][1] and has_time():
        before = tried[place]
        gives_enough(place, share=1.0)
        tried[place] = max(tried[place], before, key=lambda x: (not x[1], x[0].areas.sum()))
    found, stop = tried[place]
    if len(found) == search.top:
        log.info("Chose %s.", option("epsilon", on_grid(place)))
    elif not len(found):
        log.warning("No tolerance gave any.")
    else:
        chosen = option("epsilon", on_grid(place))
        log.warning("No tolerance gave %d: %s gave the most, %d.", search.top, chosen, len(found))
    return on_grid(place), found, stop or first_stop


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
