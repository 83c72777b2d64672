"""The Dask backend, against real scheduler and worker processes."""

import asyncio
import gc
import itertools
import logging
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from distributed import Client

import dmc
from dmc.errors import DmcError
from dmc.execution import cluster as backend
from dmc.execution import workers as monitoring
from dmc.execution.runner import TimeUp, open_runner
from tests.clusters import wait_until
from tests.execution import tasks


def held_by(cluster):
    """The keys of dmc's that the scheduler still knows."""
    return cluster.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))


def until_seen(results, workers):
    """Check results of `look_up` until each of the worker processes has given one."""
    unseen, deadline = {worker.pid for worker in workers}, time.monotonic() + 120
    while unseen:
        index, (value, pid) = next(results)
        assert value == index
        assert time.monotonic() < deadline
        unseen.discard(pid)


def test_value_reaches_each_worker_once_through_faults(start_cluster, tmp_path, caplog):
    cluster = start_cluster(1)
    counted, pids = tasks.Counted(tmp_path / "arrivals"), []

    def add_and_await_worker():
        pids.append(cluster.add_workers(1)[0].pid)
        until_seen(results, cluster.workers)

    with open_runner(client=cluster.address) as runner:
        shared = runner.share(counted)
        results = enumerate(runner.map(tasks.look_up, shared, itertools.count()))
        pids.append(cluster.workers[0].pid)
        until_seen(results, cluster.workers)
        add_and_await_worker()  # a late joiner
        assert runner.slots == 2
        cluster.kill_worker()  # the first holder
        add_and_await_worker()
        while cluster.workers:
            cluster.kill_worker()
        wait_until(lambda: "Waiting for workers" in caplog.text)
        add_and_await_worker()
        cluster.client.amm.run_once()  # Dask drops the copies that it takes for surplus
        assert len(list(runner.map(tasks.look_up, shared, range(5)))) == 5
    assert counted.arrived() == sorted(pids)
    assert not cluster.client.run_on_scheduler(lambda: "dmc" in sys.modules)


def test_a_worker_that_dies_while_being_sent_the_value_holds_up_no_other(
    start_cluster, monkeypatch
):
    cluster = start_cluster(2)
    plain_scatter, addresses = cluster.client.scatter, cluster.joined()

    def kill_and_never_answer(*_, workers, **__):
        monkeypatch.setattr(cluster.client, "scatter", plain_scatter)
        cluster.kill_worker(next(w for w in cluster.workers if [addresses[w.name]] == workers))
        return asyncio.Future()

    monkeypatch.setattr(cluster.client, "scatter", kill_and_never_answer)
    with open_runner(client=cluster.client, time_limit=120) as runner:
        assert list(runner.map(tasks.add, runner.share(1), range(3))) == [1, 2, 3]
    assert len(cluster.workers) == 1


def test_tasks_meant_for_a_worker_that_has_gone_reach_a_newcomer(start_cluster, tmp_path):
    cluster = start_cluster(2)
    occupied = cluster.joined()[cluster.workers[0].name]
    other = cluster.client.submit(tasks.wait_for, tmp_path / "never", workers=[occupied])
    wait_until(lambda: cluster.client.call_stack().get(occupied))
    with open_runner(client=cluster.client, time_limit=60) as runner:
        results = runner.map(tasks.nap, runner.share(None), [0.2] * 4)
        assert next(results) == 0.2
        other.cancel()
        while cluster.workers:
            cluster.kill_worker()
        cluster.add_workers(1)
        assert list(results) == [0.2] * 3


def test_value_is_not_in_the_tasks(two_workers, tmp_path):
    def task_sizes(dask_scheduler):
        import pickle

        return [len(pickle.dumps(task.run_spec)) for task in dask_scheduler.tasks.values()]

    with open_runner(client=two_workers.client) as runner:
        shared = runner.share(tasks.Counted(tmp_path / "arrivals"))
        results = enumerate(runner.map(tasks.look_up, shared, itertools.count()))
        until_seen(results, two_workers.workers)
        assert max(two_workers.client.run_on_scheduler(task_sizes)) < 10_000


def test_nothing_grows_with_the_number_of_tasks(two_workers):
    def objects():
        gc.collect()
        return len(gc.get_objects())

    counts = []
    with open_runner(client=two_workers.client) as runner:
        for done, _ in enumerate(runner.map(tasks.add, runner.share(0), range(12_001))):
            if done % 4000 == 0:
                counts.append(objects())
                assert len(held_by(two_workers)) < 30
    assert counts[-1] - counts[1] < 4000  # less than one for every two tasks


def test_interrupt_frees_the_cluster_though_the_traceback_lives(two_workers):
    with pytest.raises(KeyboardInterrupt) as kept, open_runner(client=two_workers.client) as runner:
        results = runner.map(tasks.nap, runner.share(None), itertools.repeat(0.05))
        next(results)
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        list(results)
    wait_until(lambda: not held_by(two_workers))
    assert kept.traceback
    assert two_workers.client.submit(abs, -1).result() == 1


def test_active_client_is_used_unless_n_jobs_is_given(one_worker, tmp_path):
    def pid_of_tasks(**options):
        with open_runner(**options) as runner:
            shared = runner.share(tasks.Counted(tmp_path / "arrivals"))
            return next(runner.map(tasks.look_up, shared, [0]))[1]

    with Client(one_worker.address) as client:
        assert pid_of_tasks() == one_worker.workers[0].pid
        assert pid_of_tasks(n_jobs=2) != one_worker.workers[0].pid
        assert client.status == "running"
    assert pid_of_tasks() != one_worker.workers[0].pid
    with pytest.raises(DmcError, match="client is closed"):
        pid_of_tasks(client=client)


def test_a_run_inside_a_users_own_dask_task_stays_in_place(one_worker):
    for client in (None, one_worker.address):  # it would wait for the very thread that it is on
        assert one_worker.client.submit(tasks.nested_run, 1, None, client).result() == (
            1,
            [1, 2, 3],
        )


@pytest.mark.parametrize("moment", ["before the run", "during it"])
def test_someone_elses_task_holds_up_nothing(two_workers, tmp_path, moment):
    client, counted = two_workers.client, tasks.Counted(tmp_path / "arrivals")

    def occupy_a_worker():
        # Its priority puts it ahead of a bundle that is already queued on that worker.
        other = client.submit(tasks.wait_for, tmp_path / "end", priority=1)
        wait_until(lambda: any(other.key in keys for keys in client.call_stack().values()))
        return other

    try:
        other = occupy_a_worker() if moment == "before the run" else None
        with open_runner(client=client, time_limit=60) as runner:
            shared = runner.share(counted)
            if other is None:
                results = enumerate(runner.map(tasks.look_up, shared, itertools.count()))
                until_seen(results, two_workers.workers)
                del results
            for done, _ in enumerate(runner.map(tasks.nap, shared, [0.3] * 8)):
                if done == 0 and other is None:
                    other = occupy_a_worker()
            for _ in range(5):  # short rounds, like the ensemble's generations
                assert list(runner.map(tasks.nap, shared, [0.01] * 2)) == [0.01] * 2
        assert not other.done()
    finally:
        (tmp_path / "end").touch()


def test_two_runs_share_a_client(two_workers):
    def total(offset):
        with open_runner(client=two_workers.client) as runner:
            return sum(runner.map(tasks.add, runner.share(offset), range(500)))

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(total, [0, 1])) == [sum(range(500)), sum(range(1, 501))]


def test_no_workers_then_no_scheduler(start_cluster, caplog):
    cluster = start_cluster(0)
    with (
        pytest.raises(TimeUp, match="no worker"),
        open_runner(client=cluster.address, time_limit=0.3) as runner,
    ):
        next(runner.map(tasks.add, runner.share(0), [1]))
    assert caplog.text.count("Waiting for workers") == 1
    with pytest.raises(DmcError, match="lost the connection to the scheduler"):  # noqa: SIM117
        with open_runner(client=cluster.address) as runner:
            cluster.scheduler.terminate()
            next(runner.map(tasks.add, runner.share(0), [1]))


@pytest.mark.parametrize(
    ("package", "message"),
    [("__version__ = '0.0.1'", "has dmc 0.0.1"), ("raise ImportError", "cannot import dmc")],
)
def test_unfit_worker_is_named(start_cluster, tmp_path, package, message):
    (tmp_path / "dmc").mkdir()
    (tmp_path / "dmc" / "__init__.py").write_text(package)
    message = rf"worker at tcp://127\.0\.0\.1:\d+ {message}: install .* {dmc.__version__}"
    cluster = start_cluster(0)
    with pytest.raises(DmcError, match=message), open_runner(client=cluster.client) as runner:
        cluster.add_workers(1, wait=False, PYTHONPATH=str(tmp_path))  # it joins late
        next(runner.map(tasks.add, runner.share(0), [1]))
    with pytest.raises(DmcError, match=message), open_runner(client=cluster.client):
        pytest.fail("work could start")


def test_a_task_that_kills_its_workers_ends_the_run(start_cluster, monkeypatch):
    monkeypatch.setattr(backend, "MOST_LOSSES", 2)
    cluster = start_cluster(0)
    cluster.add_workers(1, options=["--nanny"])  # which starts it again each time
    with pytest.raises(DmcError, match="keep dying on the same task"):  # noqa: SIM117
        with open_runner(client=cluster.client, time_limit=120) as runner:
            next(runner.map(tasks.crash, runner.share(0), [1]))


def test_workers_with_too_little_memory_are_named(start_cluster, caplog, monkeypatch):
    def set_limit(limit, dask_worker):
        dask_worker.memory_manager.memory_limit = limit

    def run(value, time_limit=120):
        with open_runner(client=cluster.client, time_limit=time_limit) as runner:
            return list(runner.map(tasks.nap, runner.share(value), [0, 0]))

    cluster, large = start_cluster(0), np.zeros(50_000_000)
    [small] = cluster.add_workers(1, options=["--memory-limit=700MB"])
    with pytest.raises(DmcError, match=r"needs up to 800 MB of memory .* limit is 700 MB"):
        run(large)
    [unlimited] = cluster.add_workers(1)
    cluster.client.run(set_limit, 500_000_000, workers=[cluster.joined()[small.name]])
    assert run(large[:32_000_000]) == [0, 0]
    assert f"Not using {cluster.joined()[small.name]}" in caplog.text

    cluster.kill_worker(unlimited)
    wait_until(lambda: len(cluster.joined()) == 1)
    cluster.client.run(set_limit, psutil.Process(small.pid).memory_info().rss // 2)
    wait_until(lambda: not cluster.client.sync(cluster.client.scheduler.ncores_running))
    with pytest.raises(TimeUp, match="paused for lack of memory"):
        run(0, time_limit=0.3)
    monkeypatch.setattr(monitoring, "PAUSED_SECONDS", 0.3)
    with pytest.raises(DmcError, match="paused for lack of memory"):
        run(0)


def test_a_scheduler_that_falls_silent_holds_up_no_time_limit(start_cluster, monkeypatch):
    monkeypatch.setattr(backend, "FIRST_CHECK_SECONDS", 0.1)
    monkeypatch.setattr(monitoring, "SILENCE_SECONDS", 2.0)
    cluster = start_cluster(0)
    client = cluster.client
    cluster.scheduler.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(TimeUp), open_runner(client=client, time_limit=0.1) as runner:
            next(runner.map(tasks.add, runner.share(0), [1]))
        with pytest.raises(DmcError, match="does not answer"), open_runner(client=client) as runner:
            next(runner.map(tasks.add, runner.share(0), [1]))
    finally:
        cluster.scheduler.send_signal(signal.SIGCONT)


def test_workers_notes_reach_the_user_once(two_workers, caplog):
    def note(value, task):
        logging.getLogger("dmc.jit").warning("Compiling")
        time.sleep(0.1)

    with caplog.at_level(logging.INFO, "dmc"), open_runner(client=two_workers.client) as runner:
        list(runner.map(note, runner.share(0), range(4)))
        wait_until(lambda: "Compiling" in caplog.text)
    assert caplog.text.count("On the workers: Compiling") == 1
