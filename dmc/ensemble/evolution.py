"""The genetic algorithm: one population for each k, with crossover within and between them."""

from collections.abc import Callable, Iterable
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from dmc.ensemble.arrays import by_size
from dmc.ensemble.crossover import GAIN, cross, mutate, overlap
from dmc.ensemble.population import Arena, Individual, first_population
from dmc.execution.runner import Runner, Shared

REACH = 2  # parents' numbers of clusters differ by at most this
PAIRS = 4  # a generation's pairs, for each k

Populations = dict[int, dict[bytes, Individual]]


class Mating(NamedTuple):
    k: int
    parent: np.ndarray
    donor: np.ndarray | None  # None: mutation alone


class Evolution(NamedTuple):
    fittest: dict[int, Individual]
    history: dict[int, list[float]]  # the best fitness by generation, from the first population
    best_member: dict[int, float]
    converged: bool
    overlaps: dict[int, float] | None = None  # the fitness of the published algorithm


def breed(arena: Arena, matings: list[Mating]) -> list[Individual | None]:
    """Each mating's child, if it has one. This is the task that workers run."""
    children: list[Individual | None] = []
    for k, parent, donor in matings:
        reference = arena.references[k]
        labels = parent if donor is None else cross(reference, parent, donor)
        if labels is None:
            children.append(None)
        else:
            labels, fitness = mutate(reference, labels, k)
            children.append(Individual(by_size(labels), fitness))
    return children


def evolve(
    runner: Runner,
    arena: Shared[Arena],
    size: int,
    max_generations: int,
    report: Callable[[float], None],
) -> Evolution:
    """Children are bred in parallel and applied in a fixed order, so workers change nothing."""
    ks = list(arena.value.references)
    founders = runner.map(first_population, arena, [(k, size) for k in ks])
    populations = {
        k: {one.key: one for one in group} for k, group in zip(ks, founders, strict=True) if group
    }
    best_member = {
        k: max((one.fitness for one in group.values() if one.is_base), default=np.nan)
        for k, group in populations.items()
    }
    history = {k: [_fittest(group).fitness] for k, group in populations.items()}
    selection = Selection()
    # The first generation mutates: many members differ by a few objects only, and then merge.
    matings = [Mating(k, one.labels, None) for k in populations for one in populations[k].values()]
    for generation in range(max_generations):
        if not matings:
            break
        _replace(populations, matings, _breed_all(runner, arena, matings))
        for k, group in populations.items():
            history[k].append(_fittest(group).fitness)
        matings = selection.next_matings(populations)
        report(1 - 0.8 ** (generation + 1))
    fittest = {k: _fittest(group) for k, group in populations.items()}
    return Evolution(fittest, history, best_member, converged=not matings)


def _fittest(population: dict[bytes, Individual]) -> Individual:
    return max(population.values(), key=lambda individual: individual.fitness)


def _breed_all(
    runner: Runner, arena: Shared[Arena], matings: list[Mating]
) -> list[Individual | None]:
    """One batch a slot, dealt out in turn so that each gets its share of the costly, large k."""
    count = min(runner.slots, len(matings))
    children: list[Individual | None] = [None] * len(matings)
    batches = [matings[start::count] for start in range(count)]
    for start, batch in enumerate(runner.map(breed, arena, batches)):
        children[start::count] = batch
    return children


def _replace(
    populations: Populations, matings: list[Mating], children: Iterable[Individual | None]
) -> None:
    """A fitter child takes its parent's place. Where it equals another member, the two merge."""
    for mating, child in zip(matings, children, strict=True):
        population = populations[mating.k]
        parent = population.get(mating.parent.tobytes())
        rival = parent or min(population.values(), key=lambda individual: individual.fitness)
        if (
            child
            and child.fitness > rival.fitness + GAIN
            and (parent or child.key not in population)
        ):
            del population[rival.key]
            population[child.key] = child


class Selection:
    """Picks the untried pairs that overlap most."""

    def __init__(self) -> None:
        self._overlaps: dict[frozenset[bytes], float] = {}  # NaN once tried

    def next_matings(self, populations: Populations) -> list[Mating]:
        untried: dict[int, list[tuple[float, int, bytes, bytes]]] = {k: [] for k in populations}
        for k, other_k in combinations_with_replacement(populations, 2):
            if other_k - k > REACH:
                continue
            for (key, one), (other_key, other) in product(
                populations[k].items(), populations[other_k].items()
            ):
                if k < other_k or key < other_key:
                    pair = frozenset((key, other_key))
                    if pair not in self._overlaps:
                        self._overlaps[pair] = overlap(one.labels, other.labels, k, other_k)
                    if (value := self._overlaps[pair]) >= 0:
                        untried[k].append((value, other_k, key, other_key))
        matings = []
        for k, pairs in untried.items():
            for _, other_k, key, other_key in sorted(pairs, reverse=True)[:PAIRS]:
                self._overlaps[frozenset((key, other_key))] = np.nan
                parents = populations[k][key].labels, populations[other_k][other_key].labels
                matings += [Mating(k, *parents), Mating(other_k, *parents[::-1])]
        return matings
