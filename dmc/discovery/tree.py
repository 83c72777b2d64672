"""The average-linkage tree of the genes, with nothing genes by genes in memory.

The mean cosine between two clusters is the product of their mean vectors. A cluster may join
another upside down, so repressed genes join induced ones. Each round merges every pair of
clusters that are each other's nearest, and looks for new neighbours only where those changed.
"""

from typing import NamedTuple

import numpy as np

from dmc.discovery.tasks import Tasks, batches
from dmc.execution.journal import Record

TASK_PAIRS = 8_000_000  # cosines in one task
ROWS_AT_ONCE = 256  # their cosines stay in the processor's cache


class Tree(NamedTuple):
    """For each node. The genes come first, and a parent after its children."""

    sizes: np.ndarray
    starts: np.ndarray  # of its genes in `order`
    means: np.ndarray  # of its genes' vectors, each turned to face the others
    parents: np.ndarray  # -1 for the root
    joins: np.ndarray  # its mean cosine with the cluster that it joins; 0 for the root
    order: np.ndarray  # the genes, with those of each node side by side

    def genes(self, node: int) -> np.ndarray:
        return np.sort(self.order[self.starts[node] : self.starts[node] + self.sizes[node]])


def build_tree(vectors: np.ndarray, tasks: Tasks, until: float) -> Tree:
    """The tree of some vectors of length 1."""
    count, nodes = len(vectors), 2 * len(vectors) - 1
    means = np.concatenate([vectors, np.zeros_like(vectors[1:])])
    sizes, joins = np.ones(nodes, np.int64), np.zeros(nodes)
    parents, nearest = np.full((2, nodes), -1)
    active = stale = np.arange(count)
    rounds = []
    while len(active) > 1:
        places, joins[stale] = _neighbours(means[active], active.searchsorted(stale), tasks, until)
        nearest[stale] = active[places]
        first = active[(nearest[nearest[active]] == active) & (active < nearest[active])]
        if not len(first):  # ties can make a circle of nearest neighbours
            first = active[[joins[active].argmax()]]
        second, new = nearest[first], active[-1] + 1 + np.arange(len(first))
        sizes[new] = sizes[first] + sizes[second]
        signs = np.where(np.einsum("ij,ij->i", means[first], means[second]) < 0, -1, 1)
        shares = (np.array([sizes[first], signs * sizes[second]]) / sizes[new]).astype(np.float32)
        means[new] = shares[0, :, None] * means[first] + shares[1, :, None] * means[second]
        parents[first] = parents[second] = new
        joins[second] = joins[first]
        rounds.append((first, second, new))
        active = active[parents[active] < 0]
        stale = np.concatenate([active[parents[nearest[active]] >= 0], new])
        active = np.concatenate([active, new])
    starts = np.zeros(nodes, np.int64)
    for first, second, new in reversed(rounds):
        starts[first], starts[second] = starts[new], starts[new] + sizes[first]
    return Tree(sizes, starts, means, parents, joins, np.argsort(starts[:count]))


def _neighbours(
    means: np.ndarray, rows: np.ndarray, tasks: Tasks, until: float
) -> tuple[np.ndarray, np.ndarray]:
    if len(rows) * len(means) <= TASK_PAIRS:  # not worth sending anywhere
        found = [_nearest(means, rows)]
    else:
        parts = batches(rows, TASK_PAIRS // len(means))
        found = list(tasks.run(_nearest, tasks.runner.share(means), parts, until))
    places, cosines = (np.concatenate([each[key] for each in found]) for key in found[0])
    return places, cosines


def _nearest(means: np.ndarray, rows: np.ndarray) -> Record:
    places, closest = [], []
    for part in batches(rows, ROWS_AT_ONCE):
        cosines, lines = means[part] @ means.T, np.arange(len(part))
        np.abs(cosines, out=cosines)
        cosines[lines, part] = -1
        places.append(cosines.argmax(axis=1))
        closest.append(cosines[lines, places[-1]])
    return {"places": np.concatenate(places), "cosines": np.concatenate(closest)}
