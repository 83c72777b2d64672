"""From a pool of base partitions to one partition, with the evidence for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble import choice
from dmc.ensemble.evolution import REACH, Evolution, evolve
from dmc.ensemble.partitions import ABSENT, Pool
from dmc.ensemble.population import make_arena
from dmc.ensemble.published import evolve_as_published
from dmc.ensemble.settings import Settings
from dmc.errors import InputError
from dmc.execution.runner import Runner


@dataclass(frozen=True, eq=False, repr=False)
class Consensus:
    """Partitions combined into one.

    Attributes
    ----------
    names : Index
        The objects, in the order of all the arrays.
    labels : ndarray
        Each object's cluster, numbered from 0 by descending size; -1 if it had no data.
    confidence : ndarray
        Each object's mean co-association with the others of its cluster, from 0 to 1.
    labels_by_k : dict
        The labels for every number of clusters that was tried.
    evidence : DataFrame
        A row for each such number. The one with the highest `score` is chosen.
    fitness : dict
        For each number of clusters, the best fitness by generation.
    converged : bool
        Whether the evolution ran out of pairs to try, and not of generations.
    partitions : ndarray
        The base partitions behind `labels`: members by objects, -1 where an object is absent.
    members : list of str
        Their names.
    failures : dict
        The pool members that were left out, and why.
    """

    names: pd.Index
    labels: np.ndarray
    confidence: np.ndarray
    labels_by_k: dict[int, np.ndarray]
    evidence: pd.DataFrame
    fitness: dict[int, list[float]]
    converged: bool
    partitions: np.ndarray
    members: list[str]
    failures: dict[str, str]

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0])

    def to_frame(self) -> pd.DataFrame:
        """Each object's cluster and confidence, indexed by name."""
        columns = {"cluster": self.labels, "confidence": self.confidence}
        return pd.DataFrame(columns, self.names.rename("name"))

    def __repr__(self) -> str:
        sizes = ", ".join(f"{size:,}" for size in self.sizes)
        return f"<{type(self).__name__}: {self.n_clusters} clusters, of sizes {sizes}>"


def find_consensus(
    runner: Runner,
    pool: Pool,
    ks: list[int],
    settings: Settings,
    objects: tuple[pd.Index, np.ndarray],
    report: Callable[[float], None] = lambda share: None,
    space: choice.Space | None = None,
) -> Consensus:
    """`objects` gives all the names, and the position among them of each of the pool's objects."""
    arena = runner.share(make_arena(pool, ks, REACH, settings.seed))
    size, generations = settings.population_size, settings.max_generations
    if settings.evolution == "paper":
        evolution = evolve_as_published(runner, arena, generations)
    else:
        evolution = evolve(runner, arena, size, generations, report)
    tasks = [
        (k, arena.value.objects, evolution.fittest[k].labels) for k in ks if k in evolution.fittest
    ]
    finished = runner.map(choice.finish, runner.share(pool), tasks)
    solutions = {task[0]: solution for task, solution in zip(tasks, finished, strict=True)}
    if ks == [1]:
        solutions[1] = choice.one_cluster(pool.labels.shape[1])
    if not solutions:
        raise InputError(f"the objects are too much alike to form {ks[0]} clusters")
    evidence = _weigh(solutions, evolution, pool.is_one_reference, space)
    k = list(solutions)[evidence["score"].argmax()]
    members = pool.members_for(k)

    def spread(values: np.ndarray, absent: Any, dtype: Any) -> np.ndarray:
        full = np.full((*values.shape[:-1], len(objects[0])), absent, dtype)
        full[..., objects[1]] = values
        return full

    return Consensus(
        names=objects[0],
        labels=spread(solutions[k].labels, ABSENT, np.int64),
        confidence=spread(solutions[k].confidence, np.nan, np.float64),
        labels_by_k={k: spread(one.labels, ABSENT, np.int64) for k, one in solutions.items()},
        evidence=evidence,
        fitness={k: evolution.history.get(k, []) for k in solutions},
        converged=evolution.converged,
        partitions=spread(pool.labels[members], ABSENT, np.int16),
        members=[pool.names[member] for member in members],
        failures=pool.failures,
    )


def _weigh(
    solutions: dict[int, choice.Solution],
    evolution: Evolution,
    one_reference: bool,
    space: choice.Space | None,
) -> pd.DataFrame:
    rows = {
        k: one.evidence | (choice.measure(space, one.labels) if space else {})
        for k, one in solutions.items()
    }
    evidence = pd.DataFrame.from_dict(rows, "index")
    evidence.insert(1, "best_member", pd.Series(evolution.best_member, dtype=float))
    if evolution.overlaps:
        evidence["overlap"] = pd.Series({1: 1.0} | evolution.overlaps)
    evidence.insert(
        0, "score", choice.score(evidence, bool(space and space.of_genes), one_reference)
    )
    return evidence.rename_axis("k")
