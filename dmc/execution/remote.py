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

    def run(self, bundle: bytes) -> tuple[list[bytes], float]:
        """The results of as many tasks as start in time, and the seconds that they took."""
        function, tasks, seconds = pickle.loads(bundle)
        function = pickle.loads(function)
        started = time.perf_counter()
        results = []
        for task in tasks:
            results.append(cloudpickle.dumps(run_task(function, self.value, pickle.loads(task))))
            if time.perf_counter() - started > seconds:
                break
        return results, time.perf_counter() - started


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


def run_bundle(copy_name: str, bundle: bytes) -> tuple[list[bytes], float]:
    """Run a bundle on this worker's copy. A worker that has none yet hands it back undone."""
    worker = get_worker()
    copy: Any = worker.data.get((copy_name, worker.address))
    _forward_notes()
    return ([], 0.0) if copy is None else copy.run(bundle)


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
