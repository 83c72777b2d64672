"""What a runner promises, wherever its tasks run."""

import itertools
import operator
import subprocess
import sys
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from dmc.errors import InputError
from dmc.execution import cores
from dmc.execution.runner import TimeUp, open_runner
from tests.execution import tasks


@pytest.fixture(params=["in place", "threads", "cluster"])
def place(request):
    if request.param == "cluster":
        return {"client": request.getfixturevalue("two_workers").client}
    return {"n_jobs": 1 if request.param == "in place" else 3}


def test_map_keeps_order(place):
    naps = [0.05, 0.0, 0.02, 0.001, 0.0, 0.01]
    with open_runner(**place) as runner:
        shared = runner.share(10)
        assert list(runner.map(tasks.nap, shared, naps)) == naps
        assert list(runner.map(tasks.add, shared, range(2000))) == list(range(10, 2010))
        assert list(runner.map(tasks.add, shared, [])) == []


def test_a_value_shared_beside_another_reaches_tasks_as_a_pair(place):
    with open_runner(**place) as runner:
        first = runner.share("first")
        for second in (None, "second"):
            pair = runner.share_beside(first, second)
            assert list(runner.map(operator.getitem, pair, [0, 1] * 20)) == ["first", second] * 20


def test_map_reads_a_bounded_way_ahead_of_a_slow_task(place):
    read = itertools.count()
    naps = (0.5 if next(read) == 0 else 0 for _ in itertools.count())
    with open_runner(**place) as runner:
        assert next(runner.map(tasks.nap, runner.share(None), naps)) == 0.5
    assert next(read) < 4000


def test_drain_runs_each_added_task_once(place):
    backlog, leaves = [(0, 300)], []
    with open_runner(**place) as runner:
        for span, halves in runner.drain(tasks.halve, runner.share(None), backlog):
            backlog += halves
            leaves += [] if halves else [span[0]]
    assert sorted(leaves) == list(range(300))


def test_a_failed_task_raises_its_own_error(place):
    with open_runner(**place) as runner, pytest.raises(OSError, match="task 7 failed"):
        list(runner.map(tasks.fail_on, runner.share(7), range(20)))


def test_time_limit_ends_endless_work(place):
    with open_runner(**place, time_limit=0.2) as runner, pytest.raises(TimeUp):
        list(runner.map(tasks.nap, runner.share(None), itertools.repeat(0.01)))


def test_runner_is_usable_after_leaving_early(place):
    with open_runner(**place) as runner:
        shared = runner.share(1)
        for _ in runner.map(tasks.nap, shared, itertools.repeat(0.01)):
            break
        assert list(runner.map(tasks.add, shared, range(5))) == [1, 2, 3, 4, 5]


def test_arrays_arrive_as_kernels_need_them(place):
    arrays = [np.ones(3, np.int8), np.ones((5, 3), order="F"), np.ones((300, 301)), np.ones(0)]
    with open_runner(**place) as runner:
        for seen in runner.map(tasks.layouts, runner.share(arrays), range(8)):
            assert seen == tasks.layouts(arrays, None)


def test_blas_has_one_thread_in_tasks_and_is_restored(place):
    with threadpool_limits(2):
        before = tasks.blas_threads(None, None)
        with open_runner(**place) as runner:
            seen = list(runner.map(tasks.blas_threads, runner.share(None), range(4)))
        assert tasks.blas_threads(None, None) == before
    assert set().union(*seen) <= {1}


def test_a_run_inside_a_task_stays_in_place(place):
    with open_runner(**place) as runner:
        assert list(runner.map(tasks.nested_run, runner.share(1), range(2))) == [(1, [1, 2, 3])] * 2


def test_one_job_runs_in_the_calling_thread():
    with open_runner(1) as runner:
        idents = runner.map(lambda *_: threading.get_ident(), runner.share(None), range(3))
        assert set(idents) == {threading.get_ident()}


def test_threads_run_at_once_and_end_with_the_runner():
    with open_runner(3) as runner:
        barrier = runner.share(threading.Barrier(3, timeout=60))
        assert set(runner.map(lambda barrier, _: barrier.wait(), barrier, range(3))) == {0, 1, 2}
    assert "dmc" not in [thread.name for thread in threading.enumerate()]


def test_running_in_process_does_not_import_dask():
    script = """
import sys, dmc.cli.execution
from dmc.execution.runner import open_runner
with open_runner() as runner:
    assert list(runner.map(max, runner.share(1), range(3))) == [1, 1, 2]
assert not {"dask", "distributed", "tqdm"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "options",
    [{"n_jobs": n} for n in (0, 1.5, "2", True)]
    + [{"time_limit": t} for t in (0, -1, float("nan"), "1")]
    + [{"client": c} for c in (3, "")],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))), open_runner(**options):
        pass


def test_negative_jobs_count_back_from_the_allocation(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    for name in cores.ALLOCATION_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    assert cores.count_threads(None) == 64
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "8")
    assert [cores.count_threads(n) for n in (None, -1, -2, -99, 12)] == [8, 8, 7, 1, 12]
