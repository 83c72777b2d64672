"""What a worker does with a task: a slice of time on it, and the rest handed back."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.errors import DmcError
from dmc.execution.runner import TimeUp
from dmc.mining.findings import NOTHING, Batch
from dmc.mining.kernels.greedy import guess
from dmc.mining.kernels.halting import Halted, interruptibly
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.walk import COUNT, FINISHED, PAUSED, LostPlace, find_live, walk
from dmc.mining.kernels.workspace import (
    Found,
    OutOfRoom,
    Workspace,
    enlarged,
    make_found,
    make_workspace,
)
from dmc.mining.routes import Route
from dmc.mining.scheduling.tasks import Task

EFFORT_PER_SECOND = 4 * 10**9  # roughly
CLOCK_CHECKS_PER_SLICE = 10
SEEDS_AT_ONCE = 2**14
NO_PATH = np.zeros((0, 3), np.int64)
LOST_PLACE = (
    "the checkpoint does not fit this search, perhaps as this processor rounds logarithms"
    " differently: resume on the kind that began the run, or start afresh"
)


class Assignment(NamedTuple):
    number: int
    task: Task
    seconds: float
    least_area: int = 0


class Guessing(NamedTuple):
    number: int  # seeds the random numbers
    seconds: float
    least_area: int


class Outcome(NamedTuple):
    found: Batch  # maximal biclusters, which no other assignment finds
    rest: Task | None  # what the task did not get to
    subtrees: Task | None  # the live seeds that it found
    seconds: float  # of processor time on new work


class Clock:
    """Times a slice. Compiling and getting back to a task's place do not count."""

    def __init__(self, seconds: float) -> None:
        self.effort = int(seconds * EFFORT_PER_SECOND / CLOCK_CHECKS_PER_SLICE) + 1
        self._deadline = time.perf_counter() + seconds
        self._started = time.thread_time()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        wall, processor = time.perf_counter(), time.thread_time()
        yield
        self._deadline += time.perf_counter() - wall
        self._started += time.thread_time() - processor

    def is_up(self) -> bool:
        return time.perf_counter() >= self._deadline

    def used(self) -> float:
        return time.thread_time() - self._started


def run(routes: tuple[Route, ...], job: Assignment | Guessing) -> Outcome:
    """Assignments are on the first route. Guesses take turns on the others."""
    if isinstance(job, Guessing):
        work = partial(_guess, routes[1 + job.number % (len(routes) - 1)], job)
    else:
        work = partial(_search, routes[0], job)
    try:
        return interruptibly(routes[0].problem, work)
    except Halted:
        raise TimeUp from None
    except LostPlace:
        raise DmcError(LOST_PLACE) from None


def _search(route: Route, assignment: Assignment) -> Outcome:
    _, task, seconds, least_area = assignment
    if len(task.seeds):
        return _search_subtrees(route, task, seconds, least_area)
    ranges = _find_ranges(route, task, seconds)
    if ranges.rest is not None or ranges.subtrees is None or ranges.seconds >= seconds:
        return ranges
    # Starting on the subtrees at once saves a trip through the scheduler.
    below = _search_subtrees(route, ranges.subtrees, seconds - ranges.seconds, least_area)
    return below._replace(seconds=ranges.seconds + below.seconds)


def _find_ranges(route: Route, task: Task, seconds: float) -> Outcome:
    work, clock, seeds = make_workspace(route.problem), Clock(seconds), []
    start, stop = task.path[0, :COUNT].tolist()
    live = np.empty(SEEDS_AT_ONCE, np.int64)
    with clock.stopped():
        find_live(route.problem, work, start, start, live, 0)
    while True:
        start, count = find_live(route.problem, work, start, stop, live, clock.effort)
        seeds.append(live[:count].copy())
        if start == stop or clock.is_up():
            break
    all_seeds = np.concatenate(seeds)
    rest = Task.of_ranges(start, stop) if start < stop else None
    subtrees = Task.of_subtrees(all_seeds, start - int(task.path[0, 0])) if len(all_seeds) else None
    return Outcome(NOTHING, rest, subtrees, clock.used())


def _search_subtrees(route: Route, task: Task, seconds: float, least_area: int) -> Outcome:
    problem, path = route.problem, task.path[1:]
    work, found = route.workspaces.take(problem, task), make_found(problem)
    state, clock, status = work.state[0], Clock(seconds), PAUSED
    state["least_area"] = least_area
    with clock.stopped():
        advance(problem, work, task.seeds, path, found, 0)
        while state["restored"] < len(path):
            work, _ = advance(problem, work, task.seeds, path, found, clock.effort)
    while status == PAUSED:
        work, status = advance(problem, work, task.seeds, path, found, clock.effort)
        if clock.is_up():
            break
    rest = None if status == FINISHED else task._replace(path=_path_of(work))
    outcome = Outcome(_as_batch(route, work, found), rest, None, clock.used())
    route.workspaces.leave(work, rest)
    return outcome


def advance(
    problem: Problem,
    work: Workspace,
    seeds: np.ndarray,
    path: np.ndarray,
    found: Found,
    effort: int,
) -> tuple[Workspace, int]:
    """Call `walk`, with a larger workspace if it needs one."""
    while True:
        try:
            return work, walk(problem, work, seeds, path, found, effort)
        except OutOfRoom:
            work = enlarged(work)


def _guess(route: Route, job: Guessing) -> Outcome:
    problem, random, clock = route.problem, np.random.default_rng(job.number), Clock(job.seconds)
    work, found = make_workspace(problem), make_found(problem)
    work.state["least_area"], kept = job.least_area, np.empty(len(problem.half), np.int64)
    with clock.stopped():
        guess(problem, work, np.zeros((0, 3)), kept, found)
    while True:
        guess(problem, work, random.random((1, 3)), kept, found)
        if clock.is_up():
            return Outcome(_as_batch(route, work, found), None, None, clock.used())


def _path_of(work: Workspace) -> np.ndarray:
    frames = work.frames[: work.state["depth"][0] + 1]
    return np.column_stack([frames["next"], frames["stop"], frames["count"]])


def _as_batch(route: Route, work: Workspace, found: Found) -> Batch:
    total = work.state["found"][0]
    genes, columns = (
        Ragged(starts[: total + 1].copy(), items[: starts[total]].copy())
        for items, starts in (found[:2], found[2:])
    )
    return Batch(*route.locate(genes, columns))
