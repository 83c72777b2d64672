"""The objects that the genetic algorithm works on, and its first population for each k."""

from typing import NamedTuple

import numpy as np

from dmc.ensemble.agreement import Reference, complete, make_reference, rand_indices
from dmc.ensemble.arrays import by_size, centred, unit_length
from dmc.ensemble.kmeans import kmeans
from dmc.ensemble.partitions import Pool

SAMPLE, SAMPLE_PER_CLUSTER = 2000, 15
SCREENING_MEMBERS = 16
SKETCH_AXES = 48


class Arena(NamedTuple):
    """A sample of the objects, the pool on that sample, and what defines fitness for each k."""

    objects: np.ndarray
    pool: Pool
    cluster_counts: np.ndarray
    references: dict[int, Reference]
    seed: int


class Individual(NamedTuple):
    labels: np.ndarray
    fitness: float
    is_base: bool = False

    @property
    def key(self) -> bytes:
        return self.labels.tobytes()


def make_arena(pool: Pool, ks: list[int], reach: int, seed: int) -> Arena:
    objects = _sample_objects(pool.labels, max(SAMPLE, SAMPLE_PER_CLUSTER * max(ks)), seed)
    sample = Pool(pool.labels.take(objects, axis=1), pool.names, pool.built_for)
    counts = _clusters_present(sample.labels).sum(1)
    if pool.is_one_reference:
        # Members with a nearby number of clusters evolve too, to serve as donors.
        near = {int(count) for count in counts if any(abs(count - k) <= reach for k in ks)}
        references = dict.fromkeys(sorted({*ks, *near} - {0, 1}), make_reference(sample.labels))
    else:
        groups = {k: pool.members_for(k) for k in ks if k > 1}
        references = {k: make_reference(sample.labels[m]) for k, m in groups.items() if m.size}
    return Arena(objects, sample, counts, references, seed)


def _clusters_present(labels: np.ndarray, width: int = 0) -> np.ndarray:
    present = np.zeros((len(labels), max(width, labels.max() + 1) + 1), bool)
    np.put_along_axis(present, labels, True, axis=1)  # an absent object marks the spare last column
    return present[:, :-1]


def _sample_objects(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    n = labels.shape[1]
    if n <= count:
        return np.arange(n)
    objects = np.random.default_rng(seed).choice(n, count, replace=False)
    # A rare cluster must not vanish, or its partition would lose its number of clusters.
    most = labels.max(1)
    lost = ~_clusters_present(labels[:, objects], most.max() + 1)
    lost &= np.arange(lost.shape[1]) <= most[:, None]
    rare = [np.argmax(labels[member] == cluster) for member, cluster in np.argwhere(lost)]
    return np.union1d(objects, np.array(rare, int))


def first_population(arena: Arena, task: tuple[int, int]) -> list[Individual]:
    """The fittest distinct base partitions with k clusters, and one made from the whole pool."""
    k, size = task
    rng = np.random.default_rng([arena.seed, k])
    reference, members = arena.references[k], arena.pool.members_for(k)
    base = arena.pool.labels[members].astype(np.int16)
    candidates = base[(arena.cluster_counts[members] == k) & (base.max(1) == k - 1)]
    if len(candidates) > 3 * size:  # scoring all against all would take longer than the evolution
        jury = make_reference(base[rng.permutation(len(base))[:SCREENING_MEMBERS]])
        scores = rand_indices(jury, candidates, k).mean(1)
        _, distinct = np.unique(-scores, return_index=True)
        candidates = candidates[distinct[: 3 * size]]
    if reference.partial:
        candidates = [complete(reference, labels, k) for labels in candidates]
    population = _fittest(reference, candidates, k, size, is_base=True)
    blend = _cluster_sketch(reference, k, rng)
    if len(np.unique(blend)) == k:
        population += _fittest(reference, [blend], k, 1, is_base=False)
    return list({individual.key: individual for individual in reversed(population)}.values())


def _fittest(
    reference: Reference,
    candidates: np.ndarray | list[np.ndarray],
    k: int,
    size: int,
    is_base: bool,
) -> list[Individual]:
    if not len(candidates):
        return []
    scores = rand_indices(reference, np.array(candidates), k).mean(1)
    best = np.argsort(-scores, kind="stable")[:size]
    return [Individual(by_size(candidates[i]), float(scores[i]), is_base) for i in best]


def _cluster_sketch(reference: Reference, k: int, rng: np.random.Generator) -> np.ndarray:
    """k-means on a random projection of the base memberships. It serves a k that no member has."""
    directions = rng.standard_normal((reference.width, SKETCH_AXES), np.float32)
    directions[0] = 0
    sketch = np.zeros((len(reference.columns), SKETCH_AXES), np.float32)
    for columns in reference.columns.T:
        sketch += directions[columns]
    return kmeans(centred(unit_length(sketch, 1), 0).T, k, rng, starts=5)
