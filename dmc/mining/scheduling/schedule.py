"""Keep a runner's slots busy until the search ends or a limit stops it."""

import logging
import math
from typing import NamedTuple

from dmc.execution.progress import Progress
from dmc.execution.runner import Runner, Shared, TimeUp
from dmc.mining.kernels.halting import Halted
from dmc.mining.route_choice import RouteChoice
from dmc.mining.routes import GENES, SAMPLES, Route, Routes
from dmc.mining.scheduling import stages
from dmc.mining.scheduling.backlog import Backlog
from dmc.mining.scheduling.task_queue import Findings, TaskQueue
from dmc.mining.scheduling.tasks import Task
from dmc.mining.top import TopFindings

log = logging.getLogger(__name__)

SLICE_SECONDS = 0.1  # on a few threads; a slice lasts from half to twice this
SLOTS_PER_SECOND = 500  # longer slices keep a large cluster's scheduler below this many tasks
MAX_SLICE_SECONDS = 1.0
TASKS_PER_SLOT = 3
MAX_PIECES = 6


class Stop(NamedTuple):
    """Why a search stopped before its end."""

    reason: str
    advice: str = ""  # if the thresholds are not to blame


def run_search(
    routes: Routes, queue: TaskQueue, findings: Findings, runner: Runner, progress: Progress
) -> Stop | None:
    """Fill `findings`."""
    try:
        _Scheduler(routes, queue, findings, runner, progress).run()
    except (TimeUp, Halted) as error:
        return Stop(f"the time limit passed with {queue.share_done:.0%} searched", str(error))
    return Stop(excess) if (excess := findings.excess()) else None


class _Scheduler:
    def __init__(
        self,
        routes: Routes,
        queue: TaskQueue,
        findings: Findings,
        runner: Runner,
        progress: Progress,
    ) -> None:
        self._routes, self._queue, self._findings = routes, queue, findings
        self._runner, self._progress = runner, progress
        self._choice, self._backlog = RouteChoice(routes), Backlog(queue, findings)
        self._shared: dict[str, Shared[tuple[Route, ...]]] = {}

    def run(self) -> None:
        queue, runner = self._queue, self._runner
        # A resumed run goes on with its open tasks.
        route = None if queue.open_tasks else queue.route or self._routes.names[0]
        while not queue.finished and not self._findings.excess():
            if route:
                log.debug("Searching by the route '%s'.", route)
                queue.start(route, 1 if runner.slots == 1 else 2 * runner.slots + 12)
            route = self._follow_route()

    def _follow_route(self) -> str:
        """Work until no task is left, a limit is passed or another route looks better.

        Gives the route to go on with.
        """
        queue, backlog, runner = self._queue, self._backlog, self._runner
        self._show_progress()
        pace, backlog.slice_seconds = _Pace(queue, self._findings), _usual_slice(runner) / 2
        for job, outcome in runner.drain(stages.run, self._shared_routes(), backlog):
            if isinstance(job, stages.Guessing):
                if not queue.finished and queue.add_guesses(outcome.found):
                    backlog.note_improvement()
                continue
            tasks = _next_tasks(job.task, outcome, runner, queue.open_tasks)
            queue.settle(job.number, outcome.found, tasks)
            pace.spent += outcome.seconds
            backlog.latest_task_seconds = outcome.seconds
            backlog.slice_seconds = _slice_for(runner, pace.seconds_to_end())
            self._show_progress()
            if self._findings.excess() or not queue.open_tasks:
                break
            self._choice.add_work(queue.route, outcome.seconds)
            if outcome.subtrees is None:  # the pace says little until those have been begun
                left = min(pace.seconds_to_end(), pace.seconds_to_limit())
                if better := self._choice.better_route(queue.route, left, job.least_area):
                    return better
        return queue.route

    def _shared_routes(self) -> Shared[tuple[Route, ...]]:
        """The current route and those that guesses use, sent to the workers once."""
        route = self._queue.route
        if route not in self._shared:
            guessed_on = (GENES, SAMPLES) if isinstance(self._findings, TopFindings) else ()
            routes = tuple(self._routes[name] for name in (route, *guessed_on))
            self._shared[route] = self._runner.share(routes)
        return self._shared[route]

    def _show_progress(self) -> None:
        self._progress.update(self._queue.share_done, self._findings.count)


class _Pace:
    """Projects the processor time still needed from the progress since it was made."""

    def __init__(self, queue: TaskQueue, findings: Findings) -> None:
        self.spent = 0.0
        self._queue, self._findings = queue, findings
        self._first_share, self._first_fullness = queue.share_done, findings.fullness

    def seconds_to_end(self) -> float:
        share = self._queue.share_done
        return _seconds_left(self.spent, share - self._first_share, 1 - share)

    def seconds_to_limit(self) -> float:
        """Until `max_clusters` have been found."""
        fullness = self._findings.fullness
        return _seconds_left(self.spent, fullness - self._first_fullness, 1 - fullness)


def _usual_slice(runner: Runner) -> float:
    worthwhile = max(SLICE_SECONDS, runner.task_seconds, runner.slots / SLOTS_PER_SECOND)
    return min(worthwhile, MAX_SLICE_SECONDS)


def _slice_for(runner: Runner, work_left: float) -> float:
    """Long slices spare the scheduler. Short ones, near the end, let the slots finish together."""
    usual = _usual_slice(runner)
    return min(max(work_left / runner.slots / 2, usual / 2), 2 * usual, MAX_SLICE_SECONDS)


def _next_tasks(task: Task, outcome: stages.Outcome, runner: Runner, open_tasks: int) -> list[Task]:
    """What a task handed back, divided to feed the slots, but not into less than a slice each."""
    tasks = []
    if (rest := outcome.rest) is not None:
        wanted = 1 if runner.slots == 1 else TASKS_PER_SLOT * runner.slots - open_tasks + 1
        left = _seconds_left(outcome.seconds, task.weight - rest.weight, rest.weight)
        usual = _usual_slice(runner)
        slices = left / usual if usual else math.inf
        tasks = rest.divide(max(1, math.ceil(min(wanted, slices, MAX_PIECES))))[::-1]
    return tasks if outcome.subtrees is None else [*tasks, outcome.subtrees]


def _seconds_left(spent: float, done: float, left: float) -> float:
    """At the pace so far."""
    return spent * left / done if done > 0 else math.inf
