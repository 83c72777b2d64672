"""The base algorithms, beside their definitions."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from dmc.ensemble import algorithms, mixture
from dmc.ensemble.arrays import centred
from dmc.ensemble.kmeans import kmeans, wide_kmeans
from tests.ensemble.naive import same_partition


@pytest.mark.parametrize("k", [2, 7, 30])
def test_kmeans_by_matrix_products_equals_one_start_of_the_plain_one(k):
    points = np.random.default_rng(k).normal(size=(12, 150))
    expected = kmeans(points, k, np.random.default_rng(0), starts=1)
    assert wide_kmeans(points, k, np.random.default_rng(0)).tolist() == expected.tolist()


def test_the_tree_is_cut_as_by_scipy():
    tree = hierarchy.ward(np.random.default_rng(0).normal(size=(25, 3)))
    for k in range(1, 26):
        labels = algorithms.cut_tree(tree[:, :2].astype(np.int64), k)
        assert same_partition(labels, hierarchy.fcluster(tree, k, "maxclust"))
        assert labels.max() == k - 1


@pytest.mark.parametrize("seed", range(5))
def test_the_mixture_settles_on_the_linear_discriminant_of_its_labels(seed):
    rng, truth = np.random.default_rng(seed), np.arange(90) % 5 // 2
    points = centred(rng.normal(size=(4, 90)) + 2 * rng.normal(size=(4, 3))[:, truth], 1)
    points = points.astype(np.float32)
    scatter = (points @ points.T).astype(float)
    labels, rule = mixture.best_fit(points, scatter, truth[None].astype(np.int16), 3)
    centres = np.array([points[:, labels == at].mean(1) for at in range(3)]).T
    within = np.cov(points - centres[:, labels], bias=True) + mixture.RIDGE * np.eye(4)
    weights = np.linalg.solve(within, centres)
    constants = np.log(np.bincount(labels) / 90) - (weights * centres).sum(0) / 2
    assert rule == pytest.approx(np.vstack([weights, constants]), abs=1e-3)
    assert labels.tolist() == (points.T @ weights + constants).argmax(1).tolist()


def test_the_mixture_finds_unequal_clusters_beside_a_wider_factor():
    right, truth = 0, np.arange(800) % 4 == 0  # more points than it is fitted to
    for rng in map(np.random.default_rng, range(10)):
        points = centred(
            rng.normal(size=(3, 800)) * np.c_[[20, 1, 1]] + np.c_[[0, 8, 0]] * truth, 1
        )
        labels = algorithms.shared_covariance(points.astype(np.float32), 2)(2, rng)
        right += adjusted_rand_score(labels, truth) > 0.95
    assert right >= 9
