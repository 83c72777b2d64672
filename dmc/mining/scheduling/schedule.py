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
    choice, backlog = RouteChoice(routes), Backlog(queue, findings)
    shared: dict[str, Shared[tuple[Route, ...]]] = {}
    guessed_on = (GENES, SAMPLES) if isinstance(findings, TopFindings) else ()
    next_route = None if queue.open_tasks else queue.route or routes.names[0]
    try:
        while not queue.finished and not findings.excess():
            if next_route:
                log.debug("Searching by the route '%s'.", next_route)
                queue.start(next_route, 1 if runner.slots == 1 else 2 * runner.slots + 12)
            progress.update(queue.share_done, findings.count)
            if queue.route not in shared:
                names = (queue.route, *guessed_on)
                shared[queue.route] = runner.share(tuple(routes[name] for name in names))
            next_route, share_before, spent = queue.route, queue.share_done, 0.0
            backlog.slice_seconds, fullness_before = _usual_slice(runner) / 2, findings.fullness
            for job, outcome in runner.drain(stages.run, shared[queue.route], backlog):
                if isinstance(job, stages.Guessing):
                    if not queue.finished and queue.add_guesses(outcome.found):
                        backlog.note_improvement()
                    continue
                tasks = _next_tasks(job.task, outcome, runner, queue.open_tasks)
                queue.settle(job.number, outcome.found, tasks)
                spent += outcome.seconds
                left = _seconds_left(spent, queue.share_done - share_before, 1 - queue.share_done)
                backlog.slice_seconds = _slice_for(runner, left)
                progress.update(queue.share_done, findings.count)
                if findings.excess() or not queue.open_tasks:
                    break
                choice.add_work(queue.route, outcome.seconds)
                if outcome.subtrees is not None:
                    continue  # the pace says little until those have been begun
                filled = findings.fullness - fullness_before
                left = min(left, _seconds_left(spent, filled, 1 - findings.fullness))
                if better := choice.better_route(queue.route, left, job.least_area):
                    next_route = better
                    break
    except (TimeUp, Halted) as error:
        return Stop(f"the time limit passed with {queue.share_done:.0%} searched", str(error))
    return Stop(excess) if (excess := findings.excess()) else None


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
