"""A stretch of the search tree: how much of the whole it is, and how it divides."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dmc.mining.kernels.walk import COUNT, NEXT, STOP

NO_SEEDS = np.zeros(0, np.int64)
SUBTREE_SHARE = 0.98  # of the work on a seed pair; the rest is finding its ranges


class Task(NamedTuple):
    """Row `k` of `path` says that level `k` still has its children `next` to `stop`, of `count`.

    Each later row belongs to the child `next` of the row before. The first row counts through
    `seeds`; with no seeds it counts through all the seed pairs, whose ranges are yet to be found.
    """

    seeds: np.ndarray
    path: np.ndarray
    seed_weight: float = 1.0  # how many seed pairs each of `seeds` stands for

    @classmethod
    def of_ranges(cls, start: int, stop: int) -> "Task":
        return cls(NO_SEEDS, np.array([[start, stop, 1]]))

    @classmethod
    def of_subtrees(cls, seeds: np.ndarray, out_of: int) -> "Task":
        """The search below the seeds that proved live, among `out_of` that were tried."""
        return cls(seeds, np.array([[0, len(seeds), 1]]), SUBTREE_SHARE * out_of / len(seeds))

    @property
    def weight(self) -> float:
        """Its size in seed pairs, if the children of any node are alike."""
        weight, each = 0.0, self.seed_weight
        for start, stop, count in self.path.tolist():
            each /= count
            weight += (stop - start - 1) * each
        return weight + each

    def divide(self, pieces: int) -> list["Task"]:
        """Up to `pieces` tasks with the same work, cut as near to the root as can be."""
        path, others = self.path.copy(), list[Task]()
        for level, (start, stop, _) in enumerate(self.path.tolist()):
            parts = min(pieces - len(others), stop - start)
            cuts = [start + (stop - start) * part // parts for part in range(1, parts + 1)]
            path[level, STOP] = cuts[0]
            for first, last in pairwise(cuts):
                other = path[: level + 1].copy()
                other[level, :COUNT] = first, last
                others.append(self._following(other))
        return [self._following(path), *others]

    def _following(self, path: np.ndarray) -> "Task":
        if not len(self.seeds):
            return Task(NO_SEEDS, path)
        seeds, path = self.seeds[path[0, NEXT] : path[0, STOP]], path.copy()
        path[0, :COUNT] = 0, len(seeds)
        return Task(seeds, path, self.seed_weight)


def pack(tasks: list[Task], parent: Task) -> dict[str, np.ndarray]:
    """The tasks that follow `parent` as plain arrays, for the checkpoint.

    A seed is stored once, when found. Later tasks have a run of their parent's: its first will do.
    """
    stored = [task.seeds[:1] if len(parent.seeds) else task.seeds for task in tasks]
    return {
        "sizes": np.array([(len(t.seeds), len(t.path)) for t in tasks], np.int64).reshape(-1, 2),
        "seed weights": np.array([task.seed_weight for task in tasks]),
        "seeds": np.concatenate([NO_SEEDS, *stored]),
        "paths": np.concatenate([NO_SEEDS.reshape(0, 3), *(task.path for task in tasks)]),
    }


def unpack(arrays: dict[str, np.ndarray], parent: Task) -> list[Task]:
    (counts, depths), seeds = arrays["sizes"].T, arrays["seeds"]
    starts = np.cumsum(counts) - counts
    if len(parent.seeds):
        starts, seeds = np.searchsorted(parent.seeds, seeds), parent.seeds
    paths = np.split(arrays["paths"], np.cumsum(depths))[:-1]
    runs = (seeds[start : start + count] for start, count in zip(starts, counts, strict=True))
    return list(map(Task, runs, paths, arrays["seed weights"].tolist()))
