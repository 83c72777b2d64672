"""Tasks in this process. Kernels release the GIL, so threads use all cores and share memory."""

import sys
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from dmc.execution.blas import one_blas_thread

_thread = threading.local()


def run_task(function: Callable[[Any, Any], Any], value: Any, task: Any) -> Any:
    """What every backend calls, wherever the task runs."""
    nested, _thread.in_task = getattr(_thread, "in_task", False), True
    try:
        with one_blas_thread:
            return function(value, task)
    finally:
        _thread.in_task = nested


def inside_task() -> bool:
    """Whether a task is calling: one of ours, or any on a Dask worker."""
    return getattr(_thread, "in_task", False) or dask_worker() is not None


def dask_worker() -> Any:
    """The Dask worker whose task is calling, or None."""
    if "distributed" not in sys.modules:
        return None
    from distributed import get_worker

    try:
        return get_worker()
    except ValueError:
        return None


class Threads:
    """Threads start only when there is work for them, since whole runs can take milliseconds."""

    task_seconds = 0.0
    obstacle = ""  # why no task can run now; only a cluster ever has a reason

    def __init__(self, count: int) -> None:
        self.slots = count
        self.window = 1 if count == 1 else 2 * count  # tasks in flight, so that no thread idles
        self._jobs: SimpleQueue[tuple[ThreadBatch, Any] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self.closed = False

    def share(self, value: Any) -> Any:
        return value

    def share_beside(self, handle: Any, value: Any) -> Any:
        return handle, value

    def batch(self, function: Callable[[Any, Any], Any], handle: Any) -> "ThreadBatch":
        return ThreadBatch(self, function, handle)

    def start(self, batch: "ThreadBatch", task: Any) -> None:
        self._jobs.put((batch, task))
        if len(self._threads) < self.slots:
            thread = threading.Thread(target=self._serve, name="dmc", daemon=True)
            thread.start()
            self._threads.append(thread)

    def _serve(self) -> None:
        for batch, task in iter(self._jobs.get, None):
            if not self.closed:
                batch.run(task)

    def close(self) -> None:
        self.closed = True
        for _ in range(self.slots if self._threads else 0):
            self._jobs.put(None)
        # Tasks are short, but Ctrl-C must not wait for one that is still compiling.
        deadline = time.monotonic() + (
            0.25 if isinstance(sys.exception(), KeyboardInterrupt) else 2
        )
        for thread in self._threads:
            thread.join(deadline - time.monotonic())


class ThreadBatch:
    """The calls of one function on one shared value that are in flight."""

    def __init__(self, threads: Threads, function: Callable[[Any, Any], Any], value: Any) -> None:
        self._threads = threads
        self._function = function
        self._value = value
        self._done: SimpleQueue[tuple[Any, Any] | BaseException] = SimpleQueue()
        self._cancelled = False

    def submit(self, tasks: list[Any], alone: bool) -> None:
        """Start tasks. `alone` says that they are all the work there is."""
        if len(tasks) == 1 and (alone or self._threads.slots == 1):
            self._done.put((tasks[0], run_task(self._function, self._value, tasks[0])))
        else:
            for task in tasks:
                self._threads.start(self, task)

    def run(self, task: Any) -> None:
        if self._cancelled:
            return
        try:
            self._done.put((task, run_task(self._function, self._value, task)))
        except BaseException as error:  # raised again in the caller's thread
            self._done.put(error)

    def collect(self, timeout: float) -> list[tuple[Any, Any]]:
        """Some finished (task, result) pairs, or none after `timeout`. Raises a task's error."""
        try:
            outcome = self._done.get(timeout=timeout)
        except Empty:
            return []
        if isinstance(outcome, BaseException):
            raise outcome
        return [outcome]

    def close(self) -> None:
        self._cancelled = True
