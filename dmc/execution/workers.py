"""Watch a cluster's workers, on the client's event loop, and check that each can run dmc."""

import asyncio
import logging
import threading
import time
from collections.abc import Coroutine
from pkgutil import resolve_name
from typing import Any

from distributed import Client

import dmc
from dmc.errors import DmcError
from dmc.execution.remote import memory_limit

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
SILENCE_SECONDS = 120.0  # a scheduler that says nothing for so long is taken for dead
PAUSED_SECONDS = 30.0  # workers that all stay short of memory for so long will not recover
NO_WORKERS = "the scheduler has no workers"
PAUSED = "every worker has paused for lack of memory: raise their memory limit"


class WorkerMonitor:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.threads: dict[str, int] = {}  # of each running worker, by address
        self.memory_limits: dict[str, float] = {}  # of those that have passed the check
        self.obstacle = ""  # why no worker is running
        self.first_check = threading.Event()
        self.closed = False
        self._scheduler: Any = client.scheduler
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._background: set[asyncio.Task[None]] = set()
        self._failure: Exception | None = None
        self._obstacle_since = 0.0
        self._demand: Any = None

    def raise_failure(self) -> None:
        """Raise, in the caller's thread, whatever has gone wrong in the background."""
        stream = self.client.scheduler_comm
        if self.client.status != "running" or stream is None or stream.closed():
            raise DmcError(f"lost the connection to the scheduler at {self._scheduler.address}")
        if self._failure is not None:
            raise self._failure

    def spawn(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a coroutine in the background, keeping its error for `raise_failure`.

        It is never cancelled, since Dask merges its gathers with those of the client's other
        users. It ends when its futures are released.
        """

        async def guarded() -> None:
            try:
                await coroutine
            except Exception as error:
                self._failure = self._failure or error

        task = asyncio.create_task(guarded())
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def watch(self) -> None:
        self.spawn(self.check_all()).add_done_callback(lambda _: self.first_check.set())
        while not self.closed:
            await asyncio.sleep(POLL_SECONDS)
            if not self.closed:
                await self._poll()
        self._demand = None

    async def check_all(self) -> None:
        """Wait until every worker that is there now has been checked."""
        await self._poll()
        await asyncio.gather(*self._checks.values())

    async def _poll(self) -> None:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                self.threads = running = await self._scheduler.ncores_running()
                paused = not running and await self._any_paused()
        except OSError as error:
            raise DmcError(f"the scheduler at {self._scheduler.address} does not answer") from error
        for address in self._checks.keys() - self.threads.keys():
            del self._checks[address]
            self.memory_limits.pop(address, None)
        for address in self.threads.keys() - self._checks.keys():
            self._checks[address] = self.spawn(self._check(address))
        self._report("" if running else PAUSED if paused else NO_WORKERS)

    async def _any_paused(self) -> bool:
        if not await self._scheduler.ncores():
            return False
        workers = (await self._scheduler.identity())["workers"]
        return any(worker["status"] == "paused" for worker in workers.values())

    def _report(self, obstacle: str) -> None:
        if obstacle != self.obstacle and not self.closed:
            self.obstacle, self._obstacle_since = obstacle, time.monotonic()
            # An adaptive cluster starts workers only when it has a task.
            self._demand = self.client.submit(int, pure=False) if obstacle else None
            if obstacle:
                log.warning("Waiting for workers at %s: %s", self._scheduler.address, obstacle)
        if obstacle == PAUSED and time.monotonic() > self._obstacle_since + PAUSED_SECONDS:
            raise DmcError(PAUSED)

    async def _check(self, address: str) -> None:
        async def ask(*call: Any) -> Any:
            return (await self.client.run(*call, workers=[address]))[address]

        try:
            version = await ask(resolve_name, "dmc:__version__")
            if version == dmc.__version__:
                limit = await ask(memory_limit)
                if address in self._checks:
                    self.memory_limits[address] = limit
                return
            found = f"has dmc {version}"
        except OSError:  # it is probably leaving; if not, the next poll checks it again
            self._checks.pop(address, None)
            return
        except Exception:
            found = "cannot import dmc"
        raise DmcError(
            f"the worker at {address} {found}:"
            f" install dask-microcluster {dmc.__version__} on every worker, as it is here"
        )
