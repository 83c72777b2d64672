"""Signed gene weights, and facts in words."""

import numpy as np
import pandas as pd
import pytest

from dmc.biclusters.result import Biclusters
from dmc.biclusters.verify import verify
from dmc.cli.main import main
from dmc.errors import InputError
from dmc.report.picture import picture
from tests.biclusters.naive import result_of, uses_anndata

PAIRS = [([0, 1, 2, 3], [0, 1, 2]), ([6, 7], [4, 5]), ([0, 1, 2, 4], [0, 1, 2])]
WEIGHTS = [[0.25, -1.0, 0.5, -0.125], [0.5, 2.0], [1.0, 2.0, 3.0, 4.0]]
VALUES = np.random.default_rng(0).normal(size=(8, 6))


def weighted(values=VALUES, **fields):
    fields = {"weights": np.concatenate(WEIGHTS), "ranked": True, **fields}
    frame = pd.DataFrame(values, list("ABCDEFGH"), list("uvwxyz"))
    parameters = {"pattern": "shifting", "with_genes": ("A", "7"), "with_samples": (), "top": None}
    return result_of(frame, PAIRS, "a new method", parameters, **fields)


@pytest.fixture
def result():
    return weighted(facts={"direction": ["on", "off", "on"]}, scores={"stability": [1, 0.5, 0.25]})


def weights_of(result):
    return [None if each.weights is None else each.weights.tolist() for each in result]


def test_weights_run_beside_genes_and_follow_a_selection(result):
    assert result[0].genes == ["A", "B", "C", "D"]
    assert (result[0].up_genes, result[0].down_genes) == (["C", "A"], ["B", "D"])
    assert weights_of(result[[2, 0]]) == [WEIGHTS[2], WEIGHTS[0]]
    assert result[1:][0].facts == {"direction": "off"}
    assert weights_of(result[:0]) == []
    plain = weighted(weights=None)[0]
    assert (plain.weights, plain.up_genes, plain.down_genes) == (None, plain.genes, [])


def test_pruning_keeps_those_of_the_biclusters_that_it_leaves_alone(result):
    assert weights_of(result.prune(delete=0.5)) == WEIGHTS[:2]
    merged = result.prune(merge=0.1)
    assert weights_of(merged) == [None, WEIGHTS[1]]
    assert merged.facts["direction"].tolist() == ["", "off"]
    assert np.isfinite(merged.sample_scores()).all(axis=None)


def test_any_methods_result_comes_back(result, tmp_path):
    for number, saved in enumerate([result, result.prune(merge=0.1), result[:0]]):
        saved.save(tmp_path / str(number))
        loaded = Biclusters.load(tmp_path / str(number))
        pd.testing.assert_frame_equal(loaded.to_frame(), saved.to_frame(), check_exact=True)
        assert (loaded.method, loaded.ranked) == ("a new method", True)
        assert loaded.parameters == saved.parameters
        assert verify(tmp_path / str(number))
    first = pd.read_table(tmp_path / "0" / "summary.tsv").iloc[0]
    names = ["direction", "genes", "up_genes", "down_genes"]
    assert first[names].tolist() == ["on", "B, C, A, D", "C, A", "B, D"]


def test_lost_weights_are_damage(result, tmp_path):
    result.save(tmp_path)
    path = tmp_path / "biclusters.jsonl"
    path.write_text(path.read_text().replace("[0.25,-1.0,", "[-1.0,"))
    with pytest.raises(InputError, match=r"damaged.*weights"):
        Biclusters.load(tmp_path)


def test_exports_and_displays_list_the_strongest_first(result, tmp_path):
    result.to_gmt(tmp_path / "a.gmt")
    assert (tmp_path / "a.gmt").read_text().splitlines()[:3] == [
        "bicluster_0_up\t2 genes x 3 samples\tC\tA",
        "bicluster_0_down\t2 genes x 3 samples\tB\tD",
        "bicluster_1\t2 genes x 2 samples\tH\tG",
    ]
    strongest = [["B", "C", "A", "D"], [1, 2, 0, 3], [-1.0, 0.5, 0.25, -0.125]]
    assert result.to_frame().loc[0, ["genes", "rows", "weights"]].tolist() == strongest
    assert result.to_long()[["name", "position", "weight"]][:4].T.to_numpy().tolist() == strongest
    assert " ".join(repr(result).splitlines()[-3].split()) == "0 4 3 1 on C, A B, D u, v and 1 more"
    assert repr(result[1]) == "<Bicluster: 2 genes x 2 samples, stability 0.5, direction off>"
    page = result[0]._repr_html_()
    assert page.index(">B<") < page.index(">C<") < page.index(">A<")


def test_genes_that_go_down_do_not_cancel_the_others(result):
    z = (VALUES - VALUES.mean(axis=1, keepdims=True)) / VALUES.std(axis=1, keepdims=True)
    expected = [w @ z[rows] / np.abs(w).sum() for (rows, _), w in zip(PAIRS, WEIGHTS, strict=True)]
    np.testing.assert_allclose(result.sample_scores(), expected)
    mirrored = weighted(np.outer([1, -1] * 4, [1, 2, 6, 0, 0, 0]))
    assert mirrored[0].profile.tolist() == [-2, -1, 3]


def test_a_picture_has_the_strongest_genes_with_those_that_go_up_first():
    mirrored = weighted(np.outer([1, -1] * 4, [1, 2, 6, 0, 0, 0]))
    seen = picture(mirrored[0], most_genes=3, sort=False)
    assert seen.rows.tolist() == [2, 0, 1]
    np.testing.assert_allclose(seen.mean, [1, 2, 6, 0, 0, 0], atol=1e-9)
    np.testing.assert_allclose(seen.values, np.outer([1, 1, -1], seen.mean), atol=1e-9)


@uses_anndata
@pytest.mark.parametrize("count", [0, 3])
def test_an_h5ad_file_holds_what_annotate_adds(result, tmp_path, monkeypatch, count):
    anndata = pytest.importorskip("anndata")
    monkeypatch.setattr("dmc.biclusters.data.BATCH_ITEMS", 3)
    result = result[:count]
    result.save(tmp_path)
    assert main(["export", str(tmp_path), "-o", str(tmp_path / "a.h5ad")]) == 0
    adata = anndata.read_h5ad(tmp_path / "a.h5ad")
    np.testing.assert_array_equal(adata.obsm["biclusters_scores"], result.sample_scores().T)
    weights = adata.varm["biclusters_weights"].toarray().T
    assert [column[column != 0].tolist() for column in weights] == WEIGHTS[:count]
    assert adata.uns["biclusters"]["parameters"]["with_genes"].tolist() == ["A", "7"]
    assert adata.uns["biclusters"]["summary"]["direction"].tolist() == ["on", "off", "on"][:count]


@pytest.mark.parametrize(
    "fields",
    [{"weights": [1.0]}, {"facts": {"edge": ["sharp"]}}, {"facts": {"genes": list("abc")}}],
)
def test_weights_and_facts_that_do_not_fit_are_refused(fields):
    with pytest.raises(InputError, match=r"must hold|taken"):
        weighted(**fields)
