"""When to leave a route for another.

No formula tells which route is quickest on real data. So a run starts on the likeliest, and looks
again each time its work has doubled: if much seems left, it samples the others. A route that is
left keeps its place, so a poor choice costs only the time that it was given.
"""

import math

from dmc.mining.routes import Routes
from dmc.mining.sampling import Sampler

FIRST_REVIEW_SECONDS = 0.25
GAIN = 3  # how many times quicker another route must look
SAMPLING_SHARE, MOST_SAMPLING_SECONDS = 0.1, 1.0  # for each route, of the work so far
LEAST_TRIALS = 5
# A route that is left is taken to need at most so many times its work so far, so it can come back.
MOST_WORK_LEFT = 1000


class RouteChoice:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes
        self._samplers: dict[str, Sampler] = {}
        self._spent = dict.fromkeys(routes.names, 0.0)
        self._set_aside: dict[str, float] = {}  # each abandoned route's remaining seconds
        self._next_review = FIRST_REVIEW_SECONDS

    def add_work(self, route: str, seconds: float) -> None:
        self._spent[route] += seconds

    def better_route(self, current: str, left: float, least_area: int = 0) -> str | None:
        """`left` is the seconds that the current route still needs, at its pace so far."""
        if (spent := self._spent[current]) < self._next_review:
            return None
        self._next_review = 2 * spent
        others = {
            name: self._set_aside.get(name) or self._sampled_seconds(name, least_area, left)
            for name in self._spent
            if name != current and self._is_worth_a_look(name, spent, left)
        }
        best = min(others, key=others.__getitem__, default=None)
        if best is None or GAIN * others[best] >= left:
            return None
        # The pace can overstate what is left. Trust samples, unless the work done exceeds them.
        if (sampled := self._sampled_seconds(current, least_area, math.inf)) > spent / GAIN:
            left = min(left, max(sampled - spent, spent))
        if GAIN * others[best] >= left:
            return None
        self._set_aside[current] = min(left, spent * MOST_WORK_LEFT)
        self._next_review = self._spent[best] + max(FIRST_REVIEW_SECONDS, min(others[best], spent))
        return best

    def _is_worth_a_look(self, name: str, spent: float, left: float) -> bool:
        least = self._routes.least_seconds(name)
        return least < GAIN * spent and GAIN**3 * least < left

    def _sampled_seconds(self, name: str, least_area: int, to_beat: float) -> float:
        """A whole route's, by its samples so far and some more. Infinite if those are too few."""
        if name not in self._samplers:
            self._samplers[name] = Sampler(self._routes[name], least_area)
        sampler = self._samplers[name]
        seconds = min(SAMPLING_SHARE * sum(self._spent.values()), MOST_SAMPLING_SECONDS)
        # More samples seldom lower the figure, so a route that looks slower gets few.
        sampler.sample(seconds if GAIN * sampler.trials[:, 0].mean() < to_beat else seconds / 10)
        trials = sampler.trials
        return float(trials[:, 0].mean()) if len(trials) > LEAST_TRIALS else math.inf
