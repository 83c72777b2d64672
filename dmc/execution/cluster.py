"""Tasks on a Dask cluster. Dask places them, moves them off busy workers and reruns lost ones.

All talk with Dask happens on the client's event loop. The caller's thread only waits on a queue,
so Ctrl-C and time limits work whatever the cluster is doing.
"""

import asyncio
import logging
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any
from weakref import WeakSet

import cloudpickle
from distributed import Client, Future

from dmc.errors import DmcError
from dmc.execution.bundles import Bundler
from dmc.execution.copies import LOST, Copies, remote_call
from dmc.execution.remote import NOTES_TOPIC, run_bundle
from dmc.execution.workers import WorkerMonitor

log = logging.getLogger(__name__)

FIRST_CHECK_SECONDS = 5.0  # a worker that is slower to answer counts as joining late
REFRESH_SECONDS = 0.02  # how soon a worker's new copy is noticed
MOST_LOSSES = 5  # of one task along with a worker, before the task itself is blamed


class Cluster:
    """Has the same methods as `Threads`, so that a runner can use either."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._monitor = monitor = WorkerMonitor(client)
        self._shared: WeakSet[Copies] = WeakSet()
        self._bundler: Bundler[Job] = Bundler()
        self._batches: WeakSet[ClusterBatch] = WeakSet()
        self._notes: set[str] = set()
        try:
            client.subscribe_topic(NOTES_TOPIC, self._note)
            _on_loop(client, lambda: monitor.spawn(monitor.watch()))
            monitor.first_check.wait(FIRST_CHECK_SECONDS)
            monitor.raise_failure()
        except BaseException:
            self.close()
            raise

    @property
    def slots(self) -> int:
        return max(1, sum(self._monitor.threads.values()))

    @property
    def task_seconds(self) -> float:
        return self._bundler.seconds

    @property
    def window(self) -> int:
        return max(self._bundler.window, self.slots)  # a new bundler knows of no threads yet

    @property
    def obstacle(self) -> str:
        return self._monitor.obstacle

    def share(self, value: Any) -> list[Copies]:
        copies = Copies(self._monitor, value)
        self._shared.add(copies)
        return [copies]

    def share_beside(self, handle: list[Copies], value: Any) -> list[Copies]:
        return handle + self.share(value)

    def batch(self, function: Callable[[Any, Any], Any], handle: list[Copies]) -> "ClusterBatch":
        self._bundler = Bundler()
        batch = ClusterBatch(self._monitor, self._bundler, function, handle)
        self._batches.add(batch)
        return batch

    def close(self) -> None:
        self._monitor.closed = True
        # A traceback can keep all these alive for long, as in a notebook: release them now.
        for batch in self._batches:
            batch.close()
        for copies in self._shared:
            _on_loop(self._client, copies.close)

    def _note(self, event: tuple[float, str]) -> None:
        if not self._monitor.closed and (note := event[1]) not in self._notes:
            self._notes.add(note)
            log.info("On the workers: %s", note)


@dataclass
class Job:
    task: Any
    pickled: bytes
    losses: int = 0


class ClusterBatch:
    """`submit`, `collect` and `close` are the caller's; the rest runs on the event loop."""

    def __init__(
        self,
        monitor: WorkerMonitor,
        bundler: Bundler[Job],
        function: Callable[[Any, Any], Any],
        shared: list[Copies],
    ) -> None:
        self._monitor = monitor
        self._bundler = bundler
        self._function = cloudpickle.dumps(function)
        self._shared = shared
        self._holders: list[str] = []  # the workers that have the shared values
        self._departures = 0  # how often some of them have gone
        self._sent: dict[Future, list[str] | None] = {}  # with the workers that each prefers
        self._done: SimpleQueue[list[tuple[Job, bytes]]] = SimpleQueue()
        self._closed = False
        _on_loop(monitor.client, lambda: monitor.spawn(self._follow_workers()))

    def submit(self, tasks: list[Any], alone: bool) -> None:
        jobs = [Job(task, cloudpickle.dumps(task)) for task in tasks]
        self._bundler.waiting.extend(jobs)  # deques are safe between threads
        _on_loop(self._monitor.client, lambda: self._monitor.spawn(self._send()))

    def collect(self, timeout: float) -> list[tuple[Any, Any]]:
        self._monitor.raise_failure()
        try:
            done = self._done.get(timeout=timeout)
        except Empty:
            return []
        return [(job.task, pickle.loads(result)) for job, result in done]

    def close(self) -> None:
        self._closed = True
        _on_loop(self._monitor.client, self._release)

    def _release(self) -> None:
        while self._sent:
            self._sent.popitem()[0].release()

    async def _follow_workers(self) -> None:
        while not self._closed:
            holders = set.intersection(*(copies.refresh() for copies in self._shared))
            before, self._holders = self._holders, sorted(holders)
            if not set(before) <= holders:
                self._departures += 1
                self._recall_stranded()
            self._bundler.threads = sum(self._monitor.threads[w] for w in self._holders)
            await self._send()
            await asyncio.sleep(REFRESH_SECONDS)

    def _recall_stranded(self) -> None:
        """Dask never gives a newcomer a task that waits for workers that have gone."""
        holders = set(self._holders)
        for future, preferred in self._sent.items():
            if preferred is not None and holders.isdisjoint(preferred):
                future.release()  # `_receive` takes its tasks back

    async def _send(self) -> None:
        if self._closed or not (bundles := list(self._bundler.take())):
            return
        # A new name each time: Dask ignores how busy a worker is for a large group of one name.
        name = f"dmc-tasks-{uuid.uuid4().hex}"
        graph = {(name, number): self._call(jobs) for number, jobs in enumerate(bundles)}
        preferred = self._holders if len(self._holders) < len(self._monitor.threads) else None
        futures = self._monitor.client.get(
            graph, list(graph), workers=preferred, allow_other_workers=bool(preferred), sync=False
        )
        self._sent.update(dict.fromkeys(futures, preferred))
        for future, jobs in zip(futures, bundles, strict=True):
            self._monitor.spawn(self._receive(future, jobs))

    def _call(self, jobs: list[Job]) -> tuple:
        bundle = self._function, [job.pickled for job in jobs], self._bundler.seconds
        names = [copies.name for copies in self._shared]
        return remote_call(run_bundle, names, pickle.dumps(bundle))

    async def _receive(self, future: Future, jobs: list[Job]) -> None:
        results, seconds, departures = [], 0.0, self._departures
        try:
            with suppress(*LOST):
                results, seconds = await self._monitor.client.gather(future)
        except Exception:
            if not self._closed:
                await self._monitor.check_all()  # a newcomer without dmc is the better message
                raise
        if self._closed:
            return
        del self._sent[future]
        self._bundler.finish(jobs, len(results), seconds)
        if results:
            for copies in self._shared:
                copies.scatters = 0
            self._done.put(list(zip(jobs, results, strict=False)))
            await self._send()
        # Dask's own count misses a bundle that kills a worker and is handed back by the next.
        elif self._departures > departures:
            jobs[0].losses += 1
            if jobs[0].losses == MOST_LOSSES:
                raise DmcError("workers keep dying on the same task: they may need more memory")


def _on_loop(client: Any, callback: Callable[[], Any]) -> None:
    with suppress(RuntimeError):  # the loop has gone, and with it all that there was to release
        client.loop.add_callback(callback)
