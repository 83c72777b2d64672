"""What runs on a Dask worker."""

import logging
import math
import pickle
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import cloudpickle
import numpy as np
from distributed import get_worker

from dmc.execution.local import run_task

NOTES_TOPIC = "dmc-notes"


@dataclass
class Copy:
    """A worker's copy of a shared value."""

    value: Any


def pack(value: Any) -> list[np.ndarray]:
    """A value as arrays of bytes, which Dask moves as they are. Its own arrays are not copied."""
    buffers: list[pickle.PickleBuffer] = []
    head = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return [np.frombuffer(part, np.uint8) for part in (head, *(b.raw() for b in buffers))]


def unpack(parts: list[np.ndarray]) -> Copy:
    # Kernels are compiled for aligned, writable arrays; a network buffer need be neither.
    head, *buffers = (
        part if part.flags.writeable and part.ctypes.data % 8 == 0 else part.copy()
        for part in parts
    )
    return Copy(pickle.loads(head.data, buffers=buffers))


def run_bundle(copy_names: list[str], bundle: bytes) -> tuple[list[bytes], float]:
    """The results of as many tasks as start in time, and the seconds that they took.

    A worker that lacks a copy hands the bundle back undone.
    """
    worker = get_worker()
    copies: list[Any] = [worker.data.get((name, worker.address)) for name in copy_names]
    _forward_notes()
    if any(copy is None for copy in copies):
        return [], 0.0
    value = copies[0].value if len(copies) == 1 else tuple(copy.value for copy in copies)
    function, tasks, seconds = pickle.loads(bundle)
    function = pickle.loads(function)
    started = time.perf_counter()
    results = []
    for task in tasks:
        results.append(cloudpickle.dumps(run_task(function, value, pickle.loads(task))))
        if time.perf_counter() - started > seconds:
            break
    return results, time.perf_counter() - started


def memory_limit(dask_worker: Any) -> float:
    return dask_worker.memory_manager.memory_limit or math.inf


class _ToClient(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(ValueError):  # not called from a task
            get_worker().log_event(NOTES_TOPIC, record.getMessage())


@cache
def _forward_notes() -> None:
    """The user should hear why the first tasks are slow, and does not read workers' logs."""
    logging.getLogger("dmc.jit").addHandler(_ToClient())
