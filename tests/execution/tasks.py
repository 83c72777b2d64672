"""Task functions, in a module that workers can import."""

import os
import time

import numpy as np
from threadpoolctl import threadpool_info

from dmc.execution.runner import open_runner


class Counted:
    """An array that notes, in a file, each process that it arrives in."""

    def __init__(self, arrivals):
        self.arrivals = arrivals
        self.array = np.arange(1_000_000)

    def __setstate__(self, state):
        self.__dict__.update(state)
        with self.arrivals.open("a") as file:
            print(os.getpid(), file=file)

    def arrived(self):
        return sorted(map(int, self.arrivals.read_text().split()))


def add(value, task):
    return value + task


def nap(value, seconds):
    time.sleep(seconds)
    return seconds


def look_up(counted, index):
    time.sleep(0.01)
    return int(counted.array[index]), os.getpid()


def halve(value, span):
    start, stop = span
    middle = (start + stop) // 2
    return [(start, middle), (middle, stop)] if stop - start > 1 else []


def fail_on(value, task):
    if task == value:
        raise OSError(f"task {task} failed")
    return task


def crash(value, task):
    os._exit(1)


def wait_for(path):
    """Someone else's task, which lasts until the test ends it."""
    while not path.exists():
        time.sleep(0.02)


def blas_threads(value, task):
    return {library["num_threads"] for library in threadpool_info()}


def nested_run(value, task, client=None):
    with open_runner(client=client) as runner:
        return runner.slots, list(runner.map(add, runner.share(value), range(3)))


def layouts(arrays, task):
    return [(a.flags.aligned, a.flags.writeable, a.flags.f_contiguous, a.sum()) for a in arrays]
