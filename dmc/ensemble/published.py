"""The genetic algorithm as Yoon and others published it.

All base partitions form the population. The pair that overlaps most is crossed both ways, and the
two children replace their parents, fitter or not. There is no mutation.
"""

import numpy as np

from dmc.ensemble.agreement import complete, rand_indices
from dmc.ensemble.arrays import by_size
from dmc.ensemble.crossover import best_guesses, contingency
from dmc.ensemble.evolution import Evolution
from dmc.ensemble.population import Arena, Individual
from dmc.execution.runner import Runner, Shared
from dmc.jit import kernel


@kernel
def overlap_fitness(some: np.ndarray, others: np.ndarray, k: int) -> np.ndarray:
    """For each pair: the share of objects in their cluster's best match, seen from both sides."""
    shares = np.empty((len(some), len(others)))
    for row in range(len(some)):
        for column in range(len(others)):
            table = contingency(some[row], others[column], k, k)
            matched = best_guesses(table)[0] + best_guesses(table.T)[0]
            shares[row, column] = matched / (2 * some.shape[1])
    return shares


def offspring(parent: np.ndarray, donor: np.ndarray) -> np.ndarray:
    """The donor's cluster with the largest overlap replaces its match in the parent.

    Its objects leave all other clusters. The paper gives the rest of the replaced cluster no new
    place, so they stay.
    """
    table = contingency(donor, parent, int(donor.max()) + 1, int(parent.max()) + 1)
    given, replaced = np.unravel_index(table.argmax(), table.shape)
    return by_size(np.where(donor == given, replaced, parent))


def rate_pairs(_: Arena, task: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Some partitions by all partitions. This is the task that workers run."""
    some, population = task
    return overlap_fitness(some, population, int(population.max()) + 1)


def evolve_as_published(runner: Runner, arena: Shared[Arena], max_generations: int) -> Evolution:
    """For each k, the result is the last partition with k clusters to lead its population."""
    pool, references = arena.value.pool, arena.value.references
    history: dict[int, list[float]] = {}
    fittest, overlaps, best_member, converged = {}, {}, {}, True
    for ks in [list(references)] if pool.is_one_reference else [[k] for k in references]:
        if not ks:
            continue
        reference, base = references[ks[0]], pool.labels[pool.members_for(ks[0])].astype(np.int16)
        population = np.array(
            [by_size(complete(reference, one, int(one.max()) + 1)) for one in base]
        )
        rated, changed = np.empty((len(population),) * 2), np.arange(len(population))
        for generation in range(max_generations + 1):
            batches = np.array_split(changed, min(runner.slots, len(changed)))
            tasks = [(population[batch], population) for batch in batches]
            rated[changed] = np.vstack(list(runner.map(rate_pairs, arena, tasks)))
            rated[:, changed] = rated[changed].T
            np.fill_diagonal(rated, 0)
            counts = population.max(1) + 1
            for k in np.intersect1d(ks, counts).tolist():
                leader = np.where(counts == k, rated.max(1), -1).argmax()
                fitness = float(rand_indices(reference, population[[leader]], k).mean())
                fittest[k] = Individual(population[leader].copy(), fitness)
                overlaps[k] = float(rated[leader].max())
                history.setdefault(k, []).append(fitness)
                if not generation:
                    agreements = rand_indices(reference, population[counts == k], k)
                    best_member[k] = float(agreements.mean(1).max())
            changed = np.array(np.unravel_index(rated.argmax(), rated.shape))
            first, second = population[changed]
            children = np.array([offspring(first, second), offspring(second, first)])
            if np.array_equal(children, population[changed]):
                break
            population[changed] = children
        else:
            converged = False
    return Evolution(fittest, history, best_member, converged, overlaps)
