from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dmc.datasets import paper_example
from dmc.errors import InputError
from tests.biclusters.naive import FIGURE_1, random_pairs, result_of, uses_anndata


@pytest.fixture
def result(monkeypatch):
    monkeypatch.setattr("dmc.biclusters.data.BATCH_ITEMS", 10)
    return result_of(paper_example(), FIGURE_1)


def test_gmt_has_a_line_for_each(result, tmp_path):
    result.to_gmt(tmp_path / "a.gmt")
    lines = (tmp_path / "a.gmt").read_text().splitlines()
    assert lines[::2] == [
        "bicluster_0\t3 genes x 4 samples\tg1\tg4\tg8",
        "bicluster_2\t4 genes x 3 samples\tg0\tg2\tg6\tg9",
    ]
    with pytest.raises(InputError, match="exists"):
        result.to_gmt(tmp_path / "a.gmt")


def test_gmt_by_symbol_drops_blanks_and_repeats(result, tmp_path):
    info = pd.DataFrame({"symbol": ["A\tB", "", "C", "", "", "", "C", "", "", None]})
    result = replace(result, matrix=replace(result.matrix, gene_info=info))
    result.to_gmt(tmp_path / "a.gmt", names="symbol")
    assert (tmp_path / "a.gmt").read_text().splitlines()[2].split("\t")[2:] == ["A B", "C"]
    with pytest.raises(InputError, match="it had 'symbol'"):
        result.to_gmt(tmp_path / "b.gmt", names="Symbol")
    assert [path.name for path in tmp_path.iterdir()] == ["a.gmt"]


def test_the_long_table_lists_genes_then_samples(result):
    expected = [
        [index, kind, position, f"{kind[0]}{position}"]
        for index, pair in enumerate(FIGURE_1)
        for kind, positions in zip(("gene", "sample"), pair, strict=True)
        for position in positions
    ]
    assert result.to_long().to_numpy().tolist() == expected
    assert list(result[:0].to_long()) == ["bicluster", "kind", "position", "name"]


def test_sample_scores_are_mean_z_scores():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 8))
    values[::4, 2] = np.nan
    pairs = [(range(30), [0, 1]), *[p for p in random_pairs(rng, 9, (30, 8)) if len(p[0]) > 3]]
    z = (values - np.nanmean(values, 1, keepdims=True)) / np.nanstd(values, 1, keepdims=True)
    result = result_of(values, pairs, parameters={"pattern": "shifting"})
    expected = [np.nanmean(z[rows], axis=0) for rows, _ in pairs]
    np.testing.assert_allclose(result.sample_scores(), expected, atol=1e-12)
    assert result[:0].sample_scores().shape == (0, 8)


def test_under_scaling_zero_scores_low_and_a_flat_gene_scores_nothing():
    values = [[-5, 0, 1, 50, np.nan], [0, 0, 0, 0, np.nan], [0.1, 0.1, 0.1, 0.1, np.nan]]
    scores = result_of(values, [([0, 1], [2, 3]), ([1, 2], [0, 1])]).sample_scores().to_numpy()
    assert (np.diff(scores[0, :4]) > 0).all()
    np.testing.assert_array_equal(scores[1], [0, 0, 0, 0, np.nan])


def test_corrected_depth_is_kept_out_of_the_scores():
    values, depth = np.random.default_rng(0).lognormal(size=(4, 3)), [1, 10, 0.5]
    pairs, notes = [([0, 1, 2], [0, 1])], {"artefacts": {"sample_offsets": depth}}
    deep = result_of(values * depth, pairs, "discover", notes=notes)
    np.testing.assert_allclose(deep.sample_scores(), result_of(values, pairs).sample_scores())


@uses_anndata
def test_anndata_is_annotated_by_name(result):
    pytest.importorskip("anndata")
    adata = result.to_anndata()
    assert adata.shape == (7, 10)
    assert adata.varm["biclusters"].toarray()[:, 1].nonzero()[0].tolist() == [0, 7, 9]

    other = adata[["s6", "s3", "s2"], ["g9", "g3", "g2"]].copy()
    other.obs_names = pd.Index(["s6", "stray", "s2"], dtype=object)
    with pytest.raises(InputError, match="already"):
        result.annotate(other)
    result.annotate(other, key="b")
    assert other.obsm["b"].toarray().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert other.var["b"].dropna().to_dict() == {"g9": "bicluster_1", "g2": "bicluster_2"}
    np.testing.assert_array_equal(other.obsm["b_scores"][0], result.sample_scores()["s6"])
    assert np.isnan(other.obsm["b_scores"][1]).all()
    with pytest.raises(InputError, match="none of the result's genes"):
        result.annotate(adata.T, key="c")
