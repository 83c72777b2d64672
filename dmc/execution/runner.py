"""One way to run many short tasks: in the calling thread, on threads, or on a Dask cluster."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from dmc.criteria import is_finite_number
from dmc.errors import InputError, option
from dmc.execution.blas import one_blas_thread
from dmc.execution.cores import count_threads
from dmc.execution.local import Threads, dask_worker, inside_task

if TYPE_CHECKING:
    from dmc.execution.cluster import Cluster

T = TypeVar("T")
U = TypeVar("U")
Task = TypeVar("Task")
Task_co = TypeVar("Task_co", covariant=True)
Result = TypeVar("Result")

POLL_SECONDS = 0.1  # how soon a time limit or a change of workers is noticed


class TimeUp(Exception):
    """The runner's time limit has passed. It has a message only if no task could run."""


class Backlog(Protocol[Task_co]):
    """Tasks still to run. A list will do."""

    def pop(self) -> Task_co: ...


class Shared(Generic[T]):
    """A value that tasks read. `value` is the caller's own copy."""

    def __init__(self, value: T, handle: Any) -> None:
        self.value = value
        self.handle = handle


class Runner:
    """Runs `function(shared value, task)` for many tasks. Get one from `open_runner`."""

    def __init__(
        self, backend: "Threads | Cluster", time_limit: float | None = None, threads: int = 1
    ) -> None:
        self._backend, self._threads = backend, threads
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit

    @property
    def slots(self) -> int:
        """How many tasks can run at once, now; at least 1."""
        return self._backend.slots

    @property
    def local_threads(self) -> int:
        """For the caller's own work between tasks: as many as the slots, if there are the cores."""
        return min(self.slots, self._threads)

    @property
    def task_seconds(self) -> float:
        """How long a task must be for the cost of sending it not to matter."""
        return self._backend.task_seconds

    def share(self, value: T) -> Shared[T]:
        """Send a picklable value to each worker once. Tasks must not change it."""
        return Shared(value, self._backend.share(value))

    def share_beside(self, first: Shared[T], value: U) -> Shared[tuple[T, U]]:
        """Pair the result of `share` with a value that is too large to send with every task."""
        return Shared((first.value, value), self._backend.share_beside(first.handle, value))

    def map(
        self, function: Callable[[T, Task], Result], shared: Shared[T], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Yield the tasks' results in order, reading only a bounded way ahead."""
        backlog = _InOrder(tasks, lambda: 8 * self._backend.window)
        early: dict[int, Result] = {}
        for (position, _), result in self.drain(partial(_run_numbered, function), shared, backlog):
            early[position] = result
            while backlog.delivered in early:
                yield early.pop(backlog.delivered)
                backlog.delivered += 1

    def drain(
        self, function: Callable[[T, Task], Result], shared: Shared[T], backlog: Backlog[Task]
    ) -> Iterator[tuple[Task, Result]]:
        """Yield (task, result) as tasks finish. The caller may add to `backlog` meanwhile."""
        in_flight = 0
        with closing(self._backend.batch(function, shared.handle)) as batch:
            while in_flight or backlog:
                seconds_left = self._deadline - time.monotonic()
                if seconds_left <= 0:
                    raise TimeUp(self._backend.obstacle)
                room = self._backend.window - in_flight
                tasks: list[Task] = []
                while len(tasks) < room and backlog:
                    tasks.append(backlog.pop())
                if tasks:
                    batch.submit(tasks, alone=not in_flight and not backlog)
                    in_flight += len(tasks)
                finished = batch.collect(min(POLL_SECONDS, seconds_left))
                in_flight -= len(finished)
                yield from finished


class _InOrder:
    """Numbered tasks, at most `lead()` ahead of the results delivered, to bound memory."""

    def __init__(self, tasks: Iterable[Any], lead: Callable[[], int]) -> None:
        self.delivered = 0
        self._tasks = enumerate(tasks)
        self._next = next(self._tasks, None)
        self._lead = lead

    def __bool__(self) -> bool:
        return self._next is not None and self._next[0] < self.delivered + self._lead()

    def pop(self) -> Any:
        task, self._next = self._next, next(self._tasks, None)
        return task


def _run_numbered(function: Callable[[Any, Any], Any], value: Any, numbered: tuple) -> Any:
    return function(value, numbered[1])


@contextmanager
def open_runner(
    n_jobs: int | None = None, client: Any = None, time_limit: float | None = None
) -> Iterator[Runner]:
    """Choose where tasks run. Closes only what it opens, and never starts a process.

    Parameters
    ----------
    n_jobs : int, optional
        Threads in this process: -1 is all usable cores, -2 all but one, and so on.
    client : distributed.Client or str, optional
        A cluster, or its scheduler's address. It takes precedence over `n_jobs`. With neither,
        tasks run in place inside a Dask task, else on the active client, else on all usable cores.
    time_limit : float, optional
        Seconds after which `map` and `drain` raise `TimeUp`.
    """
    check_time_limit(time_limit)
    if client is None and n_jobs is None:
        if inside_task():
            n_jobs = 1
        else:
            client = _active_client()
    threads = count_threads(n_jobs)
    with ExitStack() as stack:
        backend = Threads(threads) if client is None else _open_cluster(client, stack)
        stack.callback(backend.close)
        stack.enter_context(one_blas_thread)
        yield Runner(backend, time_limit, threads)


def _open_cluster(client: Any, stack: ExitStack) -> "Threads | Cluster":
    from dmc.execution.cluster import Cluster
    from dmc.execution.connect import connect

    client, worker = stack.enter_context(connect(client)), dask_worker()
    # Tasks that wait for others on their own cluster could take up all of its threads.
    return Threads(1) if worker and worker.address in client.nthreads() else Cluster(client)


def check_time_limit(time_limit: Any) -> None:
    if time_limit is not None and not (is_finite_number(time_limit) and time_limit > 0):
        raise InputError(
            f"{option('time_limit')} must be a number of seconds above 0, not {time_limit!r}"
        )


def _active_client() -> Any:
    if "distributed" not in sys.modules:  # importing it takes longer than many whole runs
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


def client_address(client: Any) -> Any:
    """The address of a client or cluster object, which unlike those can be pickled."""
    if hasattr(client, "scheduler_address"):
        return client.scheduler_address
    if hasattr(client, "scheduler"):
        return getattr(client.scheduler, "address", None)  # a closed client has none
    return client
