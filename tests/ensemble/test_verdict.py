"""The verdict and the markers claim nothing where there is nothing."""

import numpy as np
import pytest

from benchmarks import cohorts
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.gene_structure import Chance
from dmc.ensemble.structure import Clouds, Structure, judge_samples
from dmc.io.read import read
from dmc.preprocess.gene_view import gene_view
from tests.shared import DATA, needs_shared


def cluster(values, k="auto", **options):
    return cluster_ensemble(values, k, n_jobs=1, **options)


def test_the_labels_are_judged_and_not_the_data():
    for seed in range(10):
        values, classes = cohorts.subtypes(seed, 60, 2, genes=300, effect=3, factors=0)
        points = (values.T - values.mean(1)).astype(np.float32)
        parts = [(np.arange(len(points)), Clouds([points], points, seed))]
        assert judge_samples(points, parts, classes).found
        shuffled = np.random.default_rng(seed).permutation(classes)
        assert not judge_samples(points, parts, shuffled).found


def test_cuts_through_a_real_cluster_are_named():
    named = 0
    for seed in range(10):
        values, classes = cohorts.subtypes(seed, 90, 2, genes=300, effect=3, factors=0)
        result = cluster(values, 3)
        whole = [at for at in range(3) if (result.labels == at).sum() in np.bincount(classes)]
        cut = tuple(sorted({0, 1, 2} - set(whole)))
        named += result.structure.doubtful == cut and "arbitrary" in result.structure.verdict
    assert named >= 8


def test_tiny_clusters_do_not_make_structure_of_a_gradient():
    results = (cluster(cohorts.cloud(seed, 40, 100, 1), 8) for seed in range(10))
    assert sum(result.structure.found for result in results) <= 1


def test_a_repeated_gene_is_no_evidence_for_gene_groups():
    for seed in range(5):
        values = np.random.default_rng(seed).normal(size=(200, 20)).astype(np.float32)
        values[1] = values[0]
        labels = np.where(np.arange(200) < 2, 2, np.arange(200) % 2)
        structure = Chance(values, seed).judge(gene_view(values).coordinates, labels)
        assert structure.z < 0
        assert not structure.weak


def test_the_first_releases_z_is_no_weak_evidence_for_labels():
    assert "no cluster structure" in Structure(False, 2.5, 0.2).verdict
    assert Structure(False, 2.5, 0.2, clusters=2).weak


@pytest.mark.parametrize("repeats", [2, 3])
def test_repeated_donors_are_not_subtypes(repeats):
    claims = 0
    for rng in map(np.random.default_rng, range(10)):
        donors = np.repeat(rng.normal(size=(300, 20)), repeats, axis=1)
        result = cluster(donors + rng.normal(0, 0.5, donors.shape), [2, 6, 10, 13])
        claims += result.structure.found or result.markers["is_marker"].any()
    assert claims <= 1


@pytest.mark.parametrize("axis", ["samples", "genes"])
def test_heavy_tails_give_neither_structure_nor_markers(axis):
    claims = 0
    for rng in map(np.random.default_rng, range(10)):
        result = cluster(rng.standard_t(3, (300, 24)), axis=axis)
        claims += result.structure.found or result.markers["is_marker"].any()
    assert claims <= 1


@pytest.mark.parametrize("size", [2, 3, 5, 12])
def test_markers_of_small_cohorts_are_true(size):
    marked = []
    for rng in map(np.random.default_rng, range(4)):
        means = rng.lognormal(4, 2, (2000, 1)) * np.ones(2 * size)
        means[:100, size:] *= 8
        markers = cluster(rng.poisson(rng.gamma(30, means / 30)), 2).markers
        marked += markers["position"][markers["is_marker"]].tolist()
    is_true = np.array(marked) < 100
    assert is_true.mean() >= 0.9
    assert is_true.sum() >= 0.8 * 4 * 100


@needs_shared
def test_airway_is_too_small_to_tell_and_pairs_are_no_structure():
    result = cluster(read(DATA / "cohorts/airway.tsv.gz"))
    assert result.sizes.tolist() == [4, 4]
    assert "too few" in result.structure.verdict
    assert not cluster(read(DATA / "inputs/null_pairs.tsv")).structure.found
