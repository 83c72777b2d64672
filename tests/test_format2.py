"""Folders as release 0.2.0 wrote them. They are never regenerated."""

from pathlib import Path

import pytest

import dmc

FOLDERS = Path(__file__).parent / "format2"


def test_discovered_with_batches():
    result = dmc.Biclusters.load(FOLDERS / "discovered")
    assert len(result) == 4 and dmc.verify(FOLDERS / "discovered")
    assert result[0].up_genes[:2] == ["g0", "g5"]
    assert result[0].down_genes == ["g13", "g11", "g12", "g10"]
    assert (result[0].facts["direction"], result[0].scores["stability"]) == ("on", 1)
    assert result.preprocessed.batch_names == ("a", "b")
    assert set(result.sample_scores().iloc[0].nlargest(6).index) == set(result[0].samples)


def test_mined_from_a_sparse_matrix():
    result = dmc.Biclusters.load(FOLDERS / "mined")
    assert result.matrix.is_sparse and result.matrix.values[3, 3] == 32
    assert result.rows.to_lists() == result.columns.to_lists() == [[0, 1, 2, 3]]
    assert (result.parameters["with_genes"], result.parameters["top"]) == (["0"], 1)
    assert dmc.verify(FOLDERS / "mined")


def test_nested_ensemble_of_two_sources():
    result = dmc.Ensemble.load(FOLDERS / "ensemble")
    assert result.labels.tolist() == [0] * 6 + [1] * 7 + [0] * 5
    assert result.nested["0.1"].tolist() == [0, 1, 2]
    assert result.sources["samples"].to_dict() == {"rna": 18, "protein": 17}
    assert result.markers.loc[0, ["gene", "source"]].tolist() == ["p5", "protein"]
    assert result.markers.loc[0, "auc"] == pytest.approx(27 / 28)
