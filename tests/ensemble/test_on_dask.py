import os
from pathlib import Path

import numpy as np
import pytest

from benchmarks import cohorts
from dmc.ensemble import evolution
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.evolution import breed
from dmc.ensemble.pool import cluster_view
from dmc.execution.runner import Runner

VALUES = cohorts.cloud(0, 70, 300, 4)  # without structure, any difference would change the labels
KS = [3, 4, 5]


@pytest.fixture(scope="module")
def in_process():
    return cluster_ensemble(VALUES, KS, n_jobs=1)


def assert_same(result, expected):
    assert result.fitness == expected.fitness
    assert np.array_equal(result.partitions, expected.partitions)
    assert np.array_equal(result.confidence, expected.confidence)
    for k, labels in expected.labels_by_k.items():
        assert np.array_equal(result.labels_by_k[k], labels)


def test_one_seed_gives_one_answer_everywhere(in_process, one_worker, two_workers):
    for where in ({"n_jobs": 3}, {"client": one_worker.address}, {"client": two_workers.address}):
        assert_same(cluster_ensemble(VALUES, KS, **where), in_process)
    assert cluster_ensemble(VALUES, KS, random_state=1, n_jobs=1).fitness != in_process.fitness


class SignedBreed:
    """Breeds, and leaves a file named after the process that did."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, arena, matings):
        Path(self.folder, str(os.getpid())).touch()
        return breed(arena, matings)


def test_children_are_bred_on_the_workers(in_process, two_workers, monkeypatch, tmp_path):
    monkeypatch.setattr(evolution, "breed", SignedBreed(tmp_path))
    assert_same(cluster_ensemble(VALUES, KS, client=two_workers.address), in_process)
    assert {int(path.name) for path in tmp_path.iterdir()} == {w.pid for w in two_workers.workers}


def test_workers_killed_in_the_pool_and_in_the_evolution(in_process, start_cluster, monkeypatch):
    cluster, plain_map, doomed = start_cluster(3), Runner.map, [cluster_view, breed]

    def map_and_kill(runner, function, shared, tasks):
        for result in plain_map(runner, function, shared, tasks):
            if function in doomed:
                doomed.remove(function)
                cluster.kill_worker((cluster.busy() or cluster.workers)[0])
            yield result

    monkeypatch.setattr(Runner, "map", map_and_kill)
    assert_same(cluster_ensemble(VALUES, KS, client=cluster.address), in_process)
    assert len(cluster.workers) == 1


def test_the_published_algorithm_gives_one_answer_everywhere(two_workers):
    options = {"pool": "paper", "evolution": "paper"}
    on_workers = cluster_ensemble(VALUES, client=two_workers.address, **options)
    assert_same(on_workers, cluster_ensemble(VALUES, n_jobs=1, **options))
