"""Project the work and yield of a route from random descents through its tree (Knuth's method)."""

import time
from collections.abc import Iterator

import numpy as np

from dmc.mining.kernels.halting import Halted, halting
from dmc.mining.kernels.walk import find_live
from dmc.mining.kernels.workspace import SEEDS, Workspace, make_found, make_workspace
from dmc.mining.routes import Route
from dmc.mining.scheduling.stages import EFFORT_PER_SECOND, NO_PATH, advance

SEEDING_EFFORT = 10**6  # of a trial; the number of seeds that it tries adapts to this
LONG_STEP_SECONDS = 0.05
# What one node gets. If none of the children tried has children, the descent ends.
LEAST_TRIES, MOST_TRIES, NODE_EFFORT = 4, 64, 2 * 10**7


class Sampler:
    """Each trial gives a figure for the whole route's seconds and its number of biclusters."""

    def __init__(self, route: Route, least_area: int) -> None:
        self._route, self._random = route, np.random.default_rng(0)
        self._problem = route.problem._replace(halted=np.zeros(1, np.int64))
        self._work: Workspace = make_workspace(route.problem)
        self._work.state["least_area"] = least_area
        self._found = make_found(route.problem, items=1)
        self._totals = [np.zeros(2)]
        self._steps = self._take_steps()

    @property
    def trials(self) -> np.ndarray:
        """A row for each. The last may be unfinished, and then has what it has seen so far."""
        return np.array(self._totals) / [EFFORT_PER_SECOND, 1]

    def sample(self, seconds: float) -> None:
        """Go on for about this long. A trial whose one step would take far longer begins again."""
        deadline, halted = time.perf_counter() + seconds, self._problem.halted
        halted.fill(0)
        try:
            with halting(halted, 2 * seconds + LONG_STEP_SECONDS):
                for _ in self._steps:
                    if time.perf_counter() >= deadline:
                        break
        except Halted:
            self._steps = self._take_steps()

    def _take_steps(self) -> Iterator[None]:
        route, state, block = self._route, self._work.state[0], 1
        while True:
            blocks = -(-route.seeds // block)
            start = int(self._random.integers(blocks)) * block
            stop, live = min(start + block, route.seeds), np.empty(block, np.int64)
            state["effort"] = 0
            _, count = find_live(self._problem, self._work, start, stop, live, 2**62)
            self._totals[-1][:] = float(state["effort"]) * blocks, 0
            scale = SEEDING_EFFORT / max(state["effort"], 1)
            block = int(np.clip(block * scale, 1, min(8 * block, route.seeds)))
            yield
            yield from self._descend(live[:count], float(blocks), self._totals[-1])
            self._totals.append(np.zeros(2))

    def _descend(self, seeds: np.ndarray, weight: float, total: np.ndarray) -> Iterator[None]:
        """At each node, try children at random until two have children, and follow the second.

        If that took n tries, 1 / (n - 1) is an unbiased figure for the share of such children.
        """
        depth, count = 0, len(seeds)
        self._work.frames["kind"][0] = SEEDS
        while count:
            tried, living, spent, above = 0, [], np.zeros(2), total.copy()
            for child in self._random.choice(count, min(count, MOST_TRIES), replace=False):
                spent += self._open(seeds, depth, child)
                tried += 1
                total[:] = above + weight * count * spent / tried
                living += [child] if self._work.state["depth"][0] > depth else []
                yield
                if len(living) == 2 or (tried >= LEAST_TRIES and spent[0] > NODE_EFFORT):
                    break
            if not living:
                return
            if living[-1] != child:
                self._open(seeds, depth, living[-1])
            weight = min(weight * count / (tried - len(living) + 1), 1e120)
            depth += 1
            count = int(self._work.frames["count"][depth])

    def _open(self, seeds: np.ndarray, depth: int, child: int) -> tuple[int, int]:
        """Take one step, and give its effort and the biclusters that it found."""
        state, frame = self._work.state[0], self._work.frames[depth]
        state["depth"], state["effort"], state["found"] = depth, 0, 0
        frame["next"], frame["stop"] = child, child + 2  # never the last, so it does not back up
        self._work, _ = advance(self._problem, self._work, seeds, NO_PATH, self._found, 1)
        return state["effort"], state["found"]
