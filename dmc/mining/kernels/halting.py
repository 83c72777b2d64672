"""Stop in the middle of a step. On a large, dense matrix a single one can take many seconds.

Python cannot interrupt compiled code, so its long loops look at a flag that another thread sets.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from dmc.jit import inner
from dmc.mining.kernels.problem import Problem

T = TypeVar("T")

LONG_STEPS_FROM = 2**18  # cells


class Halted(Exception):
    """The run is over, and the step was abandoned."""


@inner
def check_halted(problem: Problem) -> None:
    if problem.halted[0]:
        raise Halted


@contextmanager
def halting(halted: np.ndarray, time_limit: float | None) -> Iterator[None]:
    """Halt this process's kernels at the time limit, or when the block ends."""
    timer = threading.Timer(min(time_limit or 0, threading.TIMEOUT_MAX), halted.fill, [1])
    if time_limit is not None:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
        halted.fill(1)


def interruptibly(problem: Problem, call: Callable[[], T]) -> T:
    """Only the main thread hears Ctrl-C, so it waits while another takes steps that may be long."""
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or problem.exact.size < LONG_STEPS_FROM:
        return call()
    future = Future[T]()

    def serve() -> None:
        try:
            future.set_result(call())
        except BaseException as error:  # raised again in the main thread
            future.set_exception(error)

    threading.Thread(target=serve, name="dmc", daemon=True).start()
    return future.result()
