"""The number of clusters, as rates over seeds."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks import cohorts
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.separation import evened, separations, silhouette
from tests.ensemble.naive import same_partition


def cluster(values, **options):
    return cluster_ensemble(values, n_jobs=1, **options)


def test_blobs_are_counted():
    right = 0
    for seed, (features, k) in enumerate([(2, 3), (8, 6), (100, 2), (100, 7)] * 3):
        points, truth = make_blobs(15 * k, features, centers=k, cluster_std=0.4, random_state=seed)
        result = cluster(points.T)
        right += same_partition(result.labels, truth) and result.structure.found
    assert right >= 11


def test_many_small_classes_are_counted():
    misses = []
    for seed in range(10):
        k = 8 + seed % 7
        values, classes = cohorts.subtypes(seed, (5 + seed % 2) * k, k, effect=2, nested=seed % 2)
        result = cluster(values)
        assert adjusted_rand_score(result.labels, classes) > 0.95
        assert f"k = {result.n_clusters} does best by the clusters" in result.k_reason
        misses.append(abs(result.n_clusters - k))
    assert max(misses) <= 1
    assert sum(misses) <= 3


def test_a_large_diffuse_class_is_not_cut_up():
    classes, found = np.minimum(np.arange(100) // 10, 3), []
    for rng in map(np.random.default_rng, range(8)):
        centres = rng.normal(0, 2, (4, 30)) * np.c_[[1, 1, 1, 0]]
        noise = rng.normal(size=(100, 30)) * np.c_[np.where(classes == 3, 1.5, 0.5)]
        found.append(cluster((centres[classes] + noise).T).n_clusters)
    assert max(found) == 4
    assert found.count(4) >= 7


def test_genes_of_no_module_are_not_cut_up():
    right = 0
    for rng in map(np.random.default_rng, range(6)):
        values = rng.normal(size=(400, 36))
        values[:90] += 4 * (np.arange(90)[:, None] % 3 == np.arange(36) % 3)
        result = cluster(values, axis="genes")
        right += result.n_clusters in (3, 4) and same_partition(
            result.labels[:90], np.arange(90) % 3
        )
    assert right >= 5


def test_large_modules_in_many_samples_stay_whole():
    for rng in map(np.random.default_rng, range(3)):
        truth = np.arange(300) % 4
        values = rng.normal(size=(4, 90))[truth] + rng.normal(0, 0.3, (300, 90))
        assert same_partition(cluster(values, axis="genes").labels, truth)


def test_many_small_modules_of_genes_are_found():
    for rng in map(np.random.default_rng, range(3)):
        truth = np.arange(600) % 40
        values = rng.normal(size=(40, 80))[truth] + rng.normal(0, 0.7, (600, 80))
        result = cluster(values + rng.normal(0, 2, 80) * rng.normal(size=(600, 1)), axis="genes")
        assert adjusted_rand_score(result.labels, truth) > 0.95
        assert result.structure.found


def test_the_silhouette_equals_its_definition():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(30, 4)), np.append(np.arange(29) % 3, 3)
    expected = silhouette_score(points, labels, metric="sqeuclidean")
    assert silhouette(points, labels) == pytest.approx(expected, abs=1e-5)


def test_separation_is_in_standard_deviations():
    points = np.random.default_rng(0).normal(size=(4000, 3))
    halves = (points[:, 0] > 0).astype(int)
    assert separations(points, halves) == pytest.approx([2.65, 2.65], abs=0.1)
    thirds = np.arange(4000) % 3
    points[:, 1] += np.array([0, 5, 20])[thirds]
    assert separations(points, thirds) == pytest.approx([5, 5, 15], rel=0.05)


def test_a_factor_in_all_clusters_does_not_blur_their_gap():
    points, labels = np.random.default_rng(0).normal(size=(2000, 30)), np.arange(2000) % 2
    points[:, 0] *= 6
    points[:, :2] += 6 * labels[:, None]
    assert separations(points, labels).max() < 2.5
    assert separations(evened(points, labels), labels).min() > 4.5
