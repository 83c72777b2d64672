"""Workspaces between tasks.

Rebuilding the frames of a path can take far longer than a slice. So a workspace is kept as its
task left it, and the next task takes the one that shares most of its path.
"""

import threading
from typing import NamedTuple

import numpy as np

from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.walk import NEXT, STOP
from dmc.mining.kernels.workspace import SEEDS, Workspace, make_workspace
from dmc.mining.scheduling.tasks import Task


class Kept(NamedTuple):
    work: Workspace
    place: np.ndarray  # the seed, then the child taken at each level above the top frame


class WorkspaceCache:
    """Holds at most as many workspaces as tasks have run at once. A copy starts empty."""

    def __init__(self) -> None:
        self._kept: list[Kept] = []
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple:
        return WorkspaceCache, ()

    def take(self, problem: Problem, task: Task) -> Workspace:
        """A workspace set to the task's path, as far down as its frames are already right."""
        place = _place_of(task)
        with self._lock:
            shared = [_shared_levels(place, kept.place) for kept in self._kept]
            depth = max(shared, default=0)
            work = self._kept.pop(shared.index(depth)).work if shared else make_workspace(problem)
        frames, state = work.frames[: depth + 1], work.state[0]
        frames["next"], frames["stop"] = task.path[: depth + 1, [NEXT, STOP]].T
        frames["kind"][0], frames["count"][0] = SEEDS, 1
        state["depth"], state["restored"], state["found"] = depth, depth, 0
        return work

    def leave(self, work: Workspace, rest: Task | None) -> None:
        """`rest` is where the workspace stands, if its task is unfinished."""
        place = np.zeros(0, np.int64) if rest is None else _place_of(rest)
        with self._lock:
            self._kept.append(Kept(work, place))


def _place_of(task: Task) -> np.ndarray:
    place = task.path[:-1, NEXT].copy()
    place[:1] = task.seeds[place[:1]]
    return place


def _shared_levels(one: np.ndarray, other: np.ndarray) -> int:
    levels = min(len(one), len(other))
    return int(np.append(one[:levels] != other[:levels], True).argmax())
