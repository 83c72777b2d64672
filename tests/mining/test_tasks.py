import threading

import numpy as np
import pytest

from dmc.criteria import Criteria
from dmc.errors import DmcError
from dmc.execution.runner import TimeUp
from dmc.mining.kernels import halting
from dmc.mining.routes import Routes
from dmc.mining.scheduling import stages
from dmc.mining.scheduling.tasks import COUNT, Task, pack, unpack

MATRIX = np.random.default_rng(0).normal(0, 1, (300, 8))


def fresh_route():
    return Routes(MATRIX, Criteria(2.0, 5, 4, "shifting"))["samples"]


def step(route, task):
    return stages.run((route,), stages.Assignment(0, task, 0.0))


def deep_task(route):
    task = Task.of_subtrees(np.arange(route.seeds), route.seeds)
    while len(task.path) < 5:
        task = step(route, task).rest
    return task


def test_the_next_slice_rebuilds_no_frames():
    route = fresh_route()
    task = deep_task(route)
    assert route.workspaces.take(route.problem, task).state["restored"] == len(task.path) - 1


def test_a_path_from_another_tree_is_refused():
    task = deep_task(fresh_route())
    task.path[2, COUNT] += 1
    with pytest.raises(DmcError, match="does not fit"):
        step(fresh_route(), task)


def test_the_checkpoint_does_not_repeat_seeds():
    parent = Task.of_subtrees(np.arange(0, 3000, 3), 3000)
    tasks = parent.divide(4)[::-1]
    record = pack(tasks, parent)
    assert len(record["seeds"]) == 4
    for stored, task in zip(unpack(record, parent), tasks, strict=True):
        assert stored.seeds.tolist() == task.seeds.tolist()
        assert stored.path.tolist() == task.path.tolist()


def test_the_time_limit_reaches_a_running_kernel():
    route = fresh_route()
    endless = stages.Assignment(0, deep_task(route), 1e6)
    with halting.halting(route.problem.halted, 1e-6), pytest.raises(TimeUp):
        while True:
            stages.run((route,), endless)


def test_long_steps_leave_the_main_thread_free_for_ctrl_c(monkeypatch):
    monkeypatch.setattr(halting, "LONG_STEPS_FROM", MATRIX.size)
    problem = fresh_route().problem
    assert halting.interruptibly(problem, threading.get_ident) != threading.get_ident()
    with pytest.raises(ZeroDivisionError):
        halting.interruptibly(problem, lambda: 1 / 0)
