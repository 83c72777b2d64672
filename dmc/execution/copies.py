"""Keep a copy of a shared value on every worker.

Tasks do not take the value as a Dask dependency: Dask would run them only where it already is,
would not move them away from a busy worker if it is large, and would drop copies that are idle for
a moment. Instead the value is scattered to one worker, and each worker fetches it as the input of
one task, whose result is that worker's copy. All are futures, so they go when the client does.
"""

import asyncio
import logging
import operator
import uuid
from concurrent.futures import CancelledError
from pkgutil import resolve_name
from typing import Any

from distributed import Future, KilledWorker

from dmc.errors import DmcError
from dmc.execution.remote import pack, unpack
from dmc.execution.workers import WorkerMonitor

log = logging.getLogger(__name__)

LOST = (CancelledError, KilledWorker)  # how a future fails when a worker is to blame
MOST_SCATTERS = 10  # with no result in between, before the value's size is blamed


def remote_call(function: Any, *args: Any) -> tuple:
    """A Dask task that names its function, so that the scheduler needs no dmc."""
    return operator.call, (resolve_name, f"{function.__module__}:{function.__name__}"), *args


class Copies:
    """Apart from the constructor, this runs on the client's event loop."""

    def __init__(self, monitor: WorkerMonitor, value: Any) -> None:
        self.name = f"dmc-copy-{uuid.uuid4().hex}"  # a copy's key is (name, worker's address)
        self.scatters = 0
        self._monitor = monitor
        self._parts = pack(value)
        # Arrays that arrive unaligned are copied, so a worker can hold two of each for a moment.
        self._peak_bytes = 2 * sum(part.nbytes for part in self._parts)
        self._source: Future | None = None
        self._scattering_to: str | None = None
        self._copies: dict[str, Future] = {}
        self._too_small: set[str] = set()
        self._closed = False

    def refresh(self) -> set[str]:
        """Start the copies that are missing, and give the workers that have theirs."""
        workers = self._large_enough_workers()
        for address, copy in list(self._copies.items()):
            if address not in workers or copy.status == "cancelled":
                self._copies.pop(address).release()
        if (missing := workers - self._copies.keys()) and not self._closed:
            if self._source is not None and self._source.status == "finished":
                for address in missing:
                    self._start_copy(address)
            # Dask can spend half a minute trying to reach a dead worker, so do not wait for it.
            elif self._scattering_to not in workers:
                self._scattering_to = missing.pop()
                self._monitor.spawn(self._scatter(self._scattering_to))
        return {address for address, copy in self._copies.items() if copy.status == "finished"}

    def close(self) -> None:
        self._closed = True
        while self._copies:
            self._copies.popitem()[1].release()
        self._source = None

    def _large_enough_workers(self) -> set[str]:
        limits = self._monitor.memory_limits
        small = {address for address, limit in limits.items() if limit < self._peak_bytes}
        if small and small >= self._monitor.threads.keys():
            raise self._too_large(f"the workers' limit is {max(limits.values()) / 1e6:,.0f} MB")
        for address in small - self._too_small:
            log.warning("Not using %s: %s", address, self._too_large("its limit is lower"))
        self._too_small = small
        return limits.keys() - small

    def _too_large(self, fault: str) -> DmcError:
        return DmcError(
            f"a worker needs up to {self._peak_bytes / 1e6:,.0f} MB of memory to receive the"
            f" matrix, and {fault}: use workers with more memory"
        )

    async def _scatter(self, address: str) -> None:
        self.scatters += 1
        if self.scatters > MOST_SCATTERS:
            raise self._too_large("workers keep dying as it arrives")
        try:
            [source] = await self._monitor.client.scatter(
                [self._parts], workers=[address], hash=False, timeout=1
            )
            self._source = None if self._closed else source
        except (OSError, KeyError, *LOST):  # KeyError: the scheduler has dropped the worker
            await asyncio.sleep(1)  # for the monitor to see that it has gone
        if self._scattering_to == address:
            self._scattering_to = None

    def _start_copy(self, address: str) -> None:
        key = self.name, address
        graph = {key: remote_call(unpack, self._source)}
        [copy] = self._monitor.client.get(graph, [key], workers=[address], sync=False)
        self._copies[address] = copy
        self._monitor.spawn(self._await_copy(address, copy))

    async def _await_copy(self, address: str, copy: Future) -> None:
        error = await copy.exception()
        if isinstance(error, MemoryError):
            raise self._too_large(f"{address} ran out") from error
        if error is not None and not isinstance(error, LOST):
            raise error
        if error is not None and self._copies.get(address) is copy:
            self._copies.pop(address).release()
