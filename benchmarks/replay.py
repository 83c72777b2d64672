"""Simulate a cluster larger than this machine.

The miner runs unchanged, and every task runs for real, one after another. A task's recorded CPU
time is replayed on a simulated worker, and its result reaches the miner only when the simulated
clock says so. Tasks therefore split, and depend on each other, as they would on that cluster. The
scheduler and the client each do one thing at a time, at costs measured on a real scheduler.
The recorded tasks can then be replayed on another number of workers without running them again.
"""

import heapq
import pickle
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

import cloudpickle

from dmc.execution.bundles import Bundler
from dmc.execution.remote import pack, unpack
from dmc.execution.runner import open_runner
from dmc.mining.scheduling import stages
from dmc.mining.scheduling.stages import run as run_task
from dmc.mining.scheduling.task_queue import TaskQueue


class Costs(NamedTuple):
    """Seconds for each bundle of tasks."""

    scheduler: float
    client: float
    worker: float
    round_trip: float  # spent waiting, in batched sends and on the wire
    per_byte: float  # of results, charged to both the scheduler and the client


class SimulatedCluster:
    """Stands in for a runner's backend and for its batch. The shared value is on all workers."""

    obstacle = ""

    def __init__(self, workers: int, costs: Costs) -> None:
        self.slots = workers
        self.now = 0.0
        self.bundles = 0
        self.search_cpu = 0.0  # what simulating the search really took
        self._costs = costs
        self._free_at = defaultdict(float)
        self._events = []
        self._order = count()
        self._done = deque()
        self._bundler = Bundler()
        self._bundler.threads = workers
        self._queued = [0] * workers

    @property
    def task_seconds(self) -> float:
        return self._bundler.seconds

    @property
    def window(self) -> int:
        return self._bundler.window

    def share(self, value):
        return unpack(pack(value))

    def batch(self, function, handle):
        self._function, self._copy = cloudpickle.dumps(function), handle
        self._began = self._caller_resumed = time.process_time()
        return self

    def submit(self, tasks, alone) -> None:
        jobs = [(task, cloudpickle.dumps(task)) for task in tasks]
        with self._after_callers_work():
            self._bundler.waiting.extend(jobs)
            self._dispatch()

    def collect(self, timeout):
        with self._after_callers_work():
            while not self._done:
                self._next_event()
        return [(task, pickle.loads(result)) for (task, _), result in self._done.popleft()]

    def close(self) -> None:
        pass

    @contextmanager
    def _after_callers_work(self) -> Iterator[None]:
        """Charge the client for what the miner has done with its results since the last call."""
        entered = time.process_time()
        until = self._occupy("client", entered - self._caller_resumed)
        while self._events and self._events[0][0] <= until:
            self._next_event()
        self.now = until
        yield
        self._caller_resumed = time.process_time()
        self.search_cpu = self._caller_resumed - self._began

    def _dispatch(self) -> None:
        for jobs in list(self._bundler.take()):
            worker = self._queued.index(min(self._queued))  # the least busy, as Dask prefers
            self._queued[worker] += 1
            self.bundles += 1
            heapq.heappush(self._events, (self.now, next(self._order), self._journey(worker, jobs)))

    def _journey(self, worker, jobs) -> Iterator[float]:
        """A bundle's way out and back. Yields the time at which each step ends."""
        costs = self._costs
        yield self._occupy("client", costs.client / 2)
        yield self._occupy("scheduler", costs.scheduler / 2) + costs.round_trip / 2
        bundle = self._function, [pickled for _, pickled in jobs], self._bundler.seconds
        results, seconds = self._copy.run(pickle.dumps(bundle))
        yield self._occupy(worker, costs.worker + seconds) + costs.round_trip / 2
        transfer = costs.per_byte * sum(map(len, results))
        yield self._occupy("scheduler", costs.scheduler / 2 + transfer)
        yield self._occupy("client", costs.client / 2 + transfer)
        self._queued[worker] -= 1
        self._bundler.finish(jobs, len(results), seconds)
        self._done.append(zip(jobs, results, strict=False))
        self._dispatch()

    def _occupy(self, process, seconds: float) -> float:
        self._free_at[process] = max(self.now, self._free_at[process]) + seconds
        return self._free_at[process]

    def _next_event(self) -> None:
        self.now, _, journey = heapq.heappop(self._events)
        if (step_ends := next(journey, None)) is not None:
            heapq.heappush(self._events, (step_ends, next(self._order), journey))


@contextmanager
def simulated(workers: int, costs: Costs, clock=time.process_time) -> Iterator[SimulatedCluster]:
    """Runs that ask for threads get a simulated cluster, whose tasks tell time by the CPU."""
    cluster = SimulatedCluster(workers, costs)
    with (
        patch("dmc.execution.runner.Threads", lambda _: cluster),
        patch("time.perf_counter", clock),
    ):
        yield cluster


class Recording:
    """The miner's tasks, by number. Tasks are pickled, so they reach it as `Recording.current`."""

    current: "Recording"

    def __init__(self) -> None:
        Recording.current = self
        self.seconds, self.result_bytes, self.following = {}, {}, {}
        self.useful = {}  # seconds, less those of setting up and getting back to a place
        self.first, self.clock = [], 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        settle, start = TaskQueue.settle, TaskQueue.start

        def note_start(queue, route, pieces) -> None:
            start(queue, route, pieces)
            self.first = list(queue._waiting)

        def note(queue, number, found, tasks) -> None:
            self.following[number] = [queue._next_number + at for at in range(len(tasks))]
            settle(queue, number, found, tasks)

        with (
            patch.object(stages, "run", _run_recorded),
            patch.multiple(TaskQueue, settle=note, start=note_start),
        ):
            yield

    def replay(self, workers: int, costs: Costs) -> SimulatedCluster:
        backlog = list(self.first)
        with simulated(workers, costs, lambda: self.clock) as cluster, open_runner(1) as runner:
            for number, _ in runner.drain(_pass_time, runner.share(None), backlog):
                backlog += self.following[number]
        return cluster


def _run_recorded(search, assignment):
    recording, number, started = Recording.current, assignment.number, time.process_time()
    outcome = run_task(search, assignment)
    recording.seconds[number] = time.process_time() - started
    recording.useful[number] = outcome.seconds
    recording.result_bytes[number] = len(pickle.dumps(outcome))
    return outcome


def _pass_time(_, number: int) -> bytes:
    Recording.current.clock += Recording.current.seconds[number]
    return bytes(Recording.current.result_bytes[number])
