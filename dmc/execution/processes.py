"""Dask worker processes on this machine, for `--workers`."""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker

import dask
import psutil
from distributed import Client, LocalCluster, Nanny, Status

from dmc.criteria import check_count
from dmc.errors import DmcError
from dmc.execution.connect import connect

GRACE_SECONDS = 0.25  # for a worker to leave by itself
SETTINGS = {
    # Dask always opens HTTP ports. With no routes, they serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Nobody watches this cluster, and its monitors would take a share of the workers' cores.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.tick.interval": "1s",
    # Dask's default returns freed memory to the system at once, and each task must fetch it again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def local_workers(count: int) -> Iterator[Client]:
    """Start one-thread workers on loopback.

    Others who are logged in can reach loopback too, and whoever reaches a scheduler can run code on
    it, so this cluster has a TLS key of its own.
    """
    count = check_count("workers", count, least=1)
    with dask.config.set(SETTINGS), ExitStack() as stack:
        with _signals_left_to_this_thread():
            cluster = LocalCluster(
                n_workers=0,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address=None,
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,  # as for threads: the matrix cannot be spilled while in use
                silence_logs=logging.CRITICAL + 1,
            )
            stack.callback(_stop, cluster)
        cluster.scale(count)
        try:
            cluster.sync(_started, cluster)
        except (OSError, RuntimeError) as error:
            raise DmcError(f"the worker processes did not start: {error}") from error
        client = stack.enter_context(connect(cluster))
        client.direct_to_workers = True  # they are within reach, so data can skip the scheduler
        yield client


async def _started(cluster: LocalCluster) -> None:
    await asyncio.shield(cluster)


def _stop(cluster: LocalCluster) -> None:
    try:
        cluster.sync(_stop_workers, list(cluster.workers.values()))
    finally:
        cluster.close()


async def _stop_workers(nannies: list[Nanny]) -> None:
    """Kill workers that do not leave at once: no task or compilation is worth waiting for.

    A short timeout in `Nanny.close` would kill them too, but raises if they are slow to die.
    """
    running = [nanny for nanny in nannies if nanny.status == Status.running]
    closed = asyncio.gather(*(nanny.close(timeout=60) for nanny in nannies))
    await asyncio.wait([closed], timeout=GRACE_SECONDS)
    for nanny in running:
        if nanny.pid:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(nanny.pid).kill()
    await closed


@contextmanager
def _signals_left_to_this_thread() -> Iterator[None]:
    """Threads started here, and the processes that they start, never see Ctrl-C or SIGTERM.

    Terminals and batch systems signal every process of a job. Workers would die noisily and be
    restarted; instead they end when this process does.
    """
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
