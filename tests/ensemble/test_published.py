import numpy as np
import pytest

from benchmarks import cohorts
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.combine import combine_partitions
from dmc.ensemble.published import offspring, overlap_fitness
from dmc.errors import InputError
from tests.ensemble.naive import same_partition

FIRST, SECOND = np.int16([0, 0, 0, 0, 1, 1, 1, 1]), np.int16([0, 0, 0, 1, 1, 1, 2, 2])


def test_the_operators():
    assert overlap_fitness(FIRST[None], SECOND[None], 3)[0, 0] == (3 + 2 + 3 + 2 + 2) / 16
    assert same_partition(offspring(SECOND, FIRST), [0, 0, 0, 0, 1, 1, 2, 2])
    assert same_partition(offspring(FIRST, SECOND), FIRST)


def test_children_replace_their_parents_until_nothing_changes():
    result = combine_partitions([FIRST, SECOND], 3, evolution="paper", n_jobs=1)
    assert same_partition(result.labels, [0, 0, 0, 0, 1, 1, 2, 2])
    assert result.evidence["overlap"][3] == 14 / 16
    assert result.converged
    assert not combine_partitions([FIRST, SECOND], evolution="paper", max_generations=0).converged


def test_nothing_mutates():
    """Mutation would mend the object that the most alike pair misplaces."""
    truth = np.arange(30) % 3
    pool = [np.where(np.arange(30) == at, 2, truth) for at in (0, 0, 1, 3, 4)]
    assert same_partition(combine_partitions(pool, 3, evolution="paper").labels, pool[0])
    assert same_partition(combine_partitions(pool, 3).labels, truth)


@pytest.mark.parametrize("pool", ["paper", "default"])
def test_clear_subtypes_are_found(pool):
    values, classes = cohorts.subtypes(0, 45, 3, genes=300, effect=3, factors=0)
    result = cluster_ensemble(values, 3, pool=pool, evolution="paper", n_jobs=1)
    assert same_partition(result.labels, classes)
    assert result.parameters["evolution"] == "paper"


def test_an_unknown_evolution_is_refused():
    with pytest.raises(InputError, match="evolution must be"):
        combine_partitions([FIRST, SECOND], evolution="none")
