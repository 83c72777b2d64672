import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from benchmarks import cohorts
from dmc.ensemble import api
from dmc.errors import InputError
from dmc.io.read import read
from dmc.preprocess.impute import fill_missing
from tests.ensemble.naive import same_partition
from tests.shared import DATA, needs_shared

LOGS, CLASSES = cohorts.subtypes(0, 60, 3, genes=600, effect=2, factors=0)


def cluster(values, k="auto", **options):
    return api.cluster_ensemble(values, k, n_jobs=1, **options)


@pytest.mark.parametrize(
    ("values", "transform"),
    [
        (LOGS, "none"),
        (LOGS - LOGS.mean(1, keepdims=True), "none"),
        (2**LOGS * 3.0 ** (np.arange(60) % 2), "intensities"),
        (2**LOGS - 30, "intensities"),
        (cohorts.sequenced(0, LOGS, 3.0 ** (np.arange(60) % 2)), "counts"),
    ],
)
def test_subtypes_are_found_on_any_scale(values, transform):
    result = cluster(values)
    assert result.preparation["transform"] == transform
    assert same_partition(result.labels, CLASSES)
    assert result.structure.found
    assert list(result.labels_by_k) == list(result.evidence.index) == list(range(2, 11))
    assert all(len(set(labels)) == k for k, labels in result.labels_by_k.items())


def test_failed_samples_get_no_cluster(caplog):
    values = LOGS.copy()
    values[:, 0], values[3:, 1] = 0, np.nan
    labels = cluster(values, 3).labels
    assert labels[:2].tolist() == [-1, -1]
    assert same_partition(labels[2:], CLASSES[2:])
    assert "no data: '0', '1'" in caplog.text


def test_flat_samples_stay_as_a_group_or_as_a_reference_time():
    assert same_partition(cluster(np.tile(CLASSES + 0.5, (30, 1)), 3).labels, CLASSES)
    ratios = LOGS[:50, :8] - LOGS[:50, :1]
    assert cluster(ratios, 2, axis="genes").markers["sample"].nunique() == 8


def test_numbered_classes_with_gaps():
    result = cluster(LOGS, 3, classes=np.where(CLASSES == 0, np.nan, CLASSES))
    assert list(result.class_table) == ["1", "2", "majority"]


def test_a_difference_in_level_alone_is_removed():
    result = cluster(np.random.default_rng(0).normal(size=(100, 60)) + 4 * CLASSES, 3)
    assert adjusted_rand_score(result.labels, CLASSES) < 0.1
    assert not result.structure.found
    assert "overall levels" in result.notes[1]


def test_neither_names_nor_order_nor_classes_reach_the_method():
    values = cohorts.cloud(0, 40, 100, 3)  # its labels hang on every tie and random draw
    order = np.random.default_rng(0).permutation(40)
    classes = np.arange(40) // 20
    named = pd.DataFrame(values[:, order], columns=classes)
    assert np.array_equal(cluster(values).labels[order], cluster(named, classes=classes).labels)


def test_objects_beyond_the_samples_that_the_costly_steps_see():
    points, truth = make_blobs([2400, 600, 30], 8, random_state=0)
    result = cluster(points.T, 3)
    assert np.array_equal(result.labels, truth)
    assert result.partitions.shape[1] == 3030


def test_gene_groups_go_by_shape_and_skip_filtered_genes():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 4
    values = rng.normal(size=(4, 12))[truth] + rng.normal(0, 0.15, (300, 12))
    values = values * rng.uniform(0.5, 2, (300, 1)) + rng.normal(8, 2, (300, 1))
    values[0], values[1] = np.nan, 5
    result = cluster(values, axis="genes")
    assert result.labels[:2].tolist() == [-1, -1]
    assert same_partition(result.labels[2:], truth[2:])
    assert np.array_equal(result.eligible_genes, np.arange(300) > 1)
    assert np.array_equal(result.cluster_genes(1), np.flatnonzero(result.labels == 1))
    assert result.markers.columns[1] == "sample"
    assert result.structure.found
    with pytest.raises(InputError, match="gene groups"):
        result.assign(values)


def test_missing_values_are_filled_and_counted(caplog):
    caplog.set_level(logging.INFO, "dmc")
    values = np.where(np.random.default_rng(0).random(LOGS.shape) < 0.1, np.nan, LOGS)
    holes = np.isnan(values[52:, 1:]).sum()
    values[:50], values[50:52, 5:], values[:, 0] = np.nan, np.nan, np.nan
    result = cluster(values, 3)
    assert result.labels[0] == -1
    assert same_partition(result.labels[1:], CLASSES[1:])
    assert result.preparation["filled_cells"] == holes
    assert result.preparation["sparse_genes"] == 2
    assert f"Filled {holes:,} missing" in caplog.text
    assert np.array_equal(result.eligible_genes, np.arange(600) >= 52)


@pytest.mark.parametrize("shape", [(20, 60), (60, 20)])
def test_a_hole_gets_the_mean_of_its_ten_nearest_neighbours(shape):
    values = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    values[3, 5] = np.nan
    means = np.nanmean(values, axis=0)
    rows, (row, column) = (values - means, (3, 5))
    if shape[1] > shape[0]:
        rows, row, column = rows.T, 5, 3
    distances = np.nansum((rows - rows[row]) ** 2, axis=1)
    expected = values.copy()
    expected[3, 5] = means[5] + rows[np.argsort(distances)[1:11], column].mean()
    fill_missing(values)
    np.testing.assert_allclose(values, expected, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"ratio": 10, "dispersion": 0}])
def test_depth_is_not_a_subtype(options):
    found = 0
    for seed in range(20):
        counts, batches = cohorts.depth_only(seed, n=40, genes=1500, **options)
        result = cluster(counts, 2)
        assert adjusted_rand_score(result.labels, batches) < 0.35
        found += result.structure.found
    assert found <= 1
    assert result.preparation["barely_expressed_genes"] == (~result.eligible_genes).sum()
    assert not result.eligible_genes[counts.max(1) < 10].any()
    assert result.eligible_genes[counts.min(1) > 50].all()
    assert "normalised for depth" in result.notes[0]


@pytest.mark.parametrize(("n", "genes", "factors"), [(40, 200, 0), (40, 200, 2), (100, 3, 1)])
def test_one_cloud_has_no_structure_but_gets_labels(n, genes, factors):
    results = [cluster(cohorts.cloud(seed, n, genes, factors), 2) for seed in range(20)]
    assert sum(result.structure.found for result in results) <= 1
    assert sum("no cluster structure" in result.structure.verdict for result in results) >= 17
    assert set(results[0].labels) == {0, 1}


def test_one_cloud_of_genes_has_no_structure():
    clouds = (cohorts.cloud(seed, 150, 10, 1).T for seed in range(20))
    assert sum(cluster(cloud, 2, axis="genes").structure.found for cloud in clouds) <= 1


def test_failed_and_shallow_libraries(caplog):
    counts = cohorts.sequenced(0, LOGS, np.array([0, 0.001, 0.03, *np.ones(57)]))
    result = cluster(counts)
    assert result.labels[:2].tolist() == [-1, -1]
    assert same_partition(result.labels[2:], CLASSES[2:])
    assert "next to no data: '0', '1'" in caplog.text


def test_an_outlier_is_no_structure():
    values = cohorts.cloud(0, 50, 200)
    values[:, 0] *= 10
    assert not cluster(values, 2).structure.found


def test_markers_equal_their_definitions():
    result = cluster(LOGS, 3)
    assert len(result.markers) == 3 * 600
    for row in result.markers.iloc[::97].itertuples():
        values, inside = LOGS[row.position], result.labels == row.cluster
        groups = values[inside], values[~inside]
        difference = groups[0].mean() - groups[1].mean()
        pooled = np.sqrt(sum(group.var() * len(group) for group in groups) / 58)
        expected = difference, difference / pooled, roc_auc_score(inside, values)
        assert (row.difference, row.effect_size, row.auc) == pytest.approx(expected, abs=1e-4)
    best = result.cluster_genes(0)
    assert best[0] == result.markers["position"][0]
    np.testing.assert_allclose(result.prepared(best), LOGS[best], rtol=1e-6)


def test_known_classes_by_name_with_a_tie_and_strays(caplog):
    labels = cluster(LOGS, 3).labels
    first, second = np.flatnonzero(labels == 0)[:4], np.flatnonzero(labels == 1)[:3]
    classes = dict(zip([*first, *second, "stray"], "LMLMWWLW", strict=True))
    result = cluster(LOGS, 3, classes=classes)
    assert result.class_table.to_numpy().tolist() == [
        [2, 2, 0, "L/M"],
        [1, 0, 2, "W"],
        [0, 0, 0, ""],
    ]
    assert result.class_scores["ari"] == adjusted_rand_score(list("LMLMWWL"), list("0000111"))
    assert "'stray'" in caplog.text


@pytest.mark.parametrize(("k", "built"), [("auto", [3, 4, 5]), (3, [2, 3, 4]), (2, [2, 3, 4])])
def test_the_papers_pool_has_nine_members_of_three_sizes(k, built):
    result = cluster(LOGS, k, pool="paper")
    assert (result.partitions.max(1) + 1).tolist() == built * 3
    assert result.n_clusters == (3 if k == "auto" else k)
    assert k == 2 or same_partition(result.labels, CLASSES)


def test_a_splinter_of_doubtful_objects_is_no_cluster():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 2500)) + np.tile(rng.normal(0, 0.3, (200, 5)), 500)
    assert cluster(values, [4, 5, 6], pool="paper").n_clusters == 5


def test_a_pool_of_ones_own_leaves_out_and_names_what_fails(caplog):
    pool = [
        KMeans(),
        AgglomerativeClustering(linkage="no such"),
        make_pipeline(PCA(4), GaussianMixture()),
        DBSCAN(eps=1e-6),
        AgglomerativeClustering(None, distance_threshold=50),
    ]
    result = cluster(LOGS, [2, 3, 4], pool=pool)
    assert same_partition(result.labels, CLASSES)
    assert result.members == [
        "KMeans (pool[0]), k=3",
        "Pipeline (pool[2]), k=3",
        "AgglomerativeClustering (pool[4])",
    ]
    assert result.failures["DBSCAN (pool[3])"].endswith("fewer than two clusters")
    assert "AgglomerativeClustering (pool[1])" in caplog.text
    assert pool[0].get_params() == KMeans().get_params()
    with pytest.raises(InputError, match=r"too few pool members.*pool\[1\]"):
        cluster(LOGS, 3, pool=pool[:2])


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        *((LOGS, {"k": k}, "n_clusters") for k in (0, 2.5, "3", [], [1, 2], True, 501, None)),
        (LOGS, {"k": 61}, "61 clusters from 60 samples"),
        (LOGS, {"axis": "rows"}, "axis"),
        (LOGS, {"pool": "best"}, "pool must"),
        (LOGS, {"pool": [KMeans]}, "clusterer"),
        (LOGS, {"random_state": -1}, "random_state"),
        (LOGS, {"classes": ["a"]}, "1 classes for 60"),
        (LOGS, {"classes": 3}, "classes must"),
        (LOGS, {"classes": [None] * 60}, "all empty"),
        (LOGS, {"classes": {"x": "a"}}, "no name"),
        (LOGS, {"classes": pd.Series(["a", "b"], ["0", "0"])}, "several classes"),
        (LOGS[:, :1], {}, "1 sample"),
        (LOGS[:, [0, 1] * 5], {"k": 3}, "3 clusters from 2 distinct samples"),
        (LOGS * 1e20, {}, "rescale"),
        (np.ones((30, 10)), {}, "nothing to cluster"),
        (np.zeros((30, 10)), {}, "nothing to cluster"),
    ],
)
def test_bad_input_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        cluster(values, **options)


@needs_shared
def test_quality_on_the_cancer_sets():
    given, chosen = [], []
    for path in sorted((DATA / "cancer").iterdir()):
        matrix = read(path)
        result = cluster(matrix)
        given.append(
            adjusted_rand_score(result.labels_by_k[matrix.samples.nunique()], matrix.samples)
        )
        chosen.append(adjusted_rand_score(result.labels, matrix.samples))
    assert np.mean(given) >= 0.49
    assert np.mean(chosen) >= 0.42
