import tracemalloc
import warnings

import dask.array
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import dmc
from dmc import limits
from dmc.cli.main import main
from dmc.ensemble import objects
from dmc.io import convert
from dmc.io.convert import as_matrix
from dmc.io.describe import describe
from dmc.preprocess import single_cells
from dmc.preprocess.api import preprocess

anndata = pytest.importorskip("anndata")


def cells(genes=3000, count=900):
    """Sparse counts, in which each of three types has 20 of the first 60 genes as markers."""
    rng, kinds = np.random.default_rng(0), np.arange(count) % 3
    means = rng.lognormal(-3.5, 1.5, (genes, 1)) * np.ones(count)
    means[:60] += 3 * (np.arange(60)[:, None] % 3 == kinds)
    return rng.poisson(means * rng.lognormal(0, 0.3, count)).astype(np.float32), kinds


COUNTS, KINDS = cells()
SMALL = COUNTS[:120, :60]


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(single_cells, "LARGE", 1000)
    monkeypatch.setattr(single_cells, "MOST_GENES", 100)
    monkeypatch.setattr(convert, "BLOCK_CELLS", 10_000)


@pytest.mark.parametrize("values", [COUNTS, np.log1p(COUNTS / COUNTS.sum(0) * 1e4)])
def test_markers_are_chosen_however_the_cells_are_stored(values, as_if_large):
    found, dense = (preprocess(as_matrix(data)) for data in (sparse.csr_array(values), values))
    assert len(found.genes) == 100 and set(range(60)) <= set(found.genes)
    assert found.transform == "counts"
    np.testing.assert_allclose(found.depths, COUNTS.sum(0) / np.median(COUNTS.sum(0)), rtol=1e-4)
    np.testing.assert_allclose(found.values, dense.values, atol=1e-5)


def test_the_whole_matrix_is_never_dense(as_if_large):
    matrix = as_matrix(sparse.hstack([sparse.csc_array(COUNTS)] * 20))
    tracemalloc.start()
    preprocess(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * COUNTS.nbytes / 2


def test_cells_that_are_not_clustered_follow_their_neighbours(as_if_large, monkeypatch, tmp_path):
    monkeypatch.setattr(objects, "ENOUGH_SAMPLES", 200)
    monkeypatch.setattr(objects, "MOST_CELLS", 0)
    dmc.cluster_ensemble(sparse.csc_array(COUNTS), 3, n_jobs=1).save(tmp_path / "out")
    result = dmc.Ensemble.load(tmp_path / "out")
    assert adjusted_rand_score(result.labels, KINDS) > 0.98
    assert np.isfinite(result.pca).all() and (result.partitions >= 0).all()
    assert (result.assign(sparse.csc_array(COUNTS))["nearest"] == result.labels).mean() > 0.98
    assert result.matrix.is_sparse and "values" not in vars(result.matrix)


def test_what_cannot_fit_is_refused_with_advice(monkeypatch):
    matrix = as_matrix(sparse.csc_array((20_000, 200_000), dtype=np.float32))
    monkeypatch.setattr(limits, "free_memory", lambda: 10**9)
    with pytest.raises(dmc.InputError, match=r"1,000 genes x 200,000 samples needs .* pool_by="):
        dmc.cluster_ensemble(matrix)


def test_sparse_and_dense_data_are_described_and_prepared_alike():
    values = SMALL.copy()
    values[3, 4] = np.nan
    assert describe(as_matrix(sparse.coo_array(values))) == describe(as_matrix(values))
    for steps in {"cpm": True, "log2": True}, {"log2": True, "pseudocount": 2}, {"floor": 1}:
        expected = dmc.prepare(values, **steps)
        pd.testing.assert_frame_equal(dmc.prepare(sparse.coo_array(values), **steps), expected)


def annotated(container):
    fields = {"kind": list("abc") * 20, "donor": ["x"] * 30 + ["y"] * 30, "cell": range(60)}
    data = anndata.AnnData(container(SMALL.T), pd.DataFrame(fields).rename(index="c{}".format))
    data.layers["double"] = container(2 * SMALL.T)
    data.raw = data.copy()
    return data


CONTAINERS = [
    np.array,
    sparse.csr_matrix,
    sparse.csc_array,
    lambda x: dask.array.from_array(x, 25),
    lambda x: dask.array.from_array(x, (25, -1)).map_blocks(sparse.csr_matrix),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_views_raw_and_layers(container):
    data = annotated(container)
    for given, layer, expected in [
        (data[data.obs.kind == "a"], None, SMALL[:, ::3]),
        (data[:, :100], None, SMALL[:100]),
        (data[:, :100], "raw", SMALL),
        (data[::2, :100], "double", 2 * SMALL[:100, ::2]),
        (data.raw, None, SMALL),
        (data[:10].raw, None, SMALL[:, :10]),
    ]:
        matrix = as_matrix(given, layer)
        np.testing.assert_array_equal(matrix.values, expected)
        matrix.cells[:] = 0
    np.testing.assert_array_equal(as_matrix(data).values, SMALL)
    with pytest.raises(dmc.InputError, match=r"layer=\.\.\. among 'double', 'raw'"):
        dmc.prepare(data, layer="counts")


@pytest.mark.parametrize("container", CONTAINERS[:2])
def test_data_backed_by_a_file(container, tmp_path):
    annotated(container).write_h5ad(tmp_path / "a.h5ad")
    data = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    np.testing.assert_array_equal(as_matrix(data).values, SMALL)
    np.testing.assert_array_equal(as_matrix(data[:10]).values, SMALL[:, :10])
    data.file.close()


def test_repeated_names_a_layer_and_a_batch_field_reach_the_estimator():
    data = annotated(sparse.csr_matrix)
    with warnings.catch_warnings(action="ignore"):
        data.var_names, data.obs_names = ["same", *data.var_names[:-2], "same"], ["cell"] * 60
    model = dmc.HCE(3, n_jobs=1, layer="double", batch="donor").fit(data)
    assert adjusted_rand_score(model.labels_, KINDS[:60]) == 1
    assert np.array_equal(model.predict(data), model.labels_)


@pytest.mark.parametrize("container", CONTAINERS[:2])
def test_pooling_equals_pandas(container):
    data = annotated(container)
    expected = data.to_df().groupby([data.obs.donor, data.obs.kind]).sum().T
    pooled = as_matrix(dmc.prepare(data, pool_by=["donor", "kind"]))
    np.testing.assert_array_equal(pooled.values, expected)
    assert pooled.samples[0] == "x_a"
    assert pooled.sample_info.iloc[0].to_dict() == {"kind": "a", "donor": "x", "pooled_cells": "10"}
    with pytest.raises(dmc.InputError, match="log scale"):
        dmc.prepare(np.log1p(SMALL), pool_by=data.obs.kind.tolist())


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_large_sums_of_float32_counts_are_exact(container):
    counts = container(np.full((3, 40_000), 1001, np.float32))
    pooled = dmc.prepare(counts, pool_by=np.arange(40_000) % 2, scale="counts")
    assert (pooled.to_numpy() == 20_020_000).all()


def test_the_command_pools_and_then_pairs(tmp_path):
    annotated(sparse.csr_matrix).write_h5ad(path := tmp_path / "a.h5ad")
    options = ["--pool-by", "donor", "--pool-by", "kind", "--batch", "donor", "-k", "3"]
    assert main(["ensemble", str(path), *options, "-o", str(tmp_path / "out")]) == 0
    result = dmc.Ensemble.load(tmp_path / "out")
    assert adjusted_rand_score(result.labels, [0, 1, 2] * 2) == 1
    assert result.matrix.source["preparation"] == {"pool_by": "donor and kind"}
