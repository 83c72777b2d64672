import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dmc.biclusters import store
from dmc.biclusters.result import Biclusters
from dmc.biclusters.verify import verify
from dmc.datasets import paper_example
from dmc.errors import InputError
from dmc.matrix import Matrix
from dmc.report.picture import picture
from tests.biclusters.naive import FIGURE_1, pairs_of, random_pairs, result_of

# Written by the first release. Never write it again: it stands for the folders that users have.
FORMAT_1 = Path(__file__).parent / "format1"
ODD_NAMES = ["NA", "007", "007", "=1+1", 'say "a"', "a\tb\nc", "β-actin 肝", "", "back\\slash"]


@pytest.fixture
def odd():
    rng = np.random.default_rng(0)
    values = rng.random((9, 9), np.float32)
    values[0, 0] = np.nan
    genes = pd.DataFrame({"symbol": ODD_NAMES})
    samples = pd.DataFrame({"age": [np.nan, *range(8)], "batch": pd.Categorical([1, 2, 3] * 3)})
    names = pd.Index(ODD_NAMES, name="probe")
    return Matrix(values, names, pd.Index(ODD_NAMES), genes, samples, {"sha256": "abc"})


def test_everything_comes_back(tmp_path, odd):
    pairs = random_pairs(np.random.default_rng(0), 12, (9, 9))
    scores = {"p_value": np.geomspace(1e-300, 1, 12), "rank": np.arange(12)}
    result = result_of(odd, pairs, "discover", scores=scores, notes={"a": [1]}, complete=False)
    for number, saved in enumerate([result, result.prune(merge=0.01)]):
        saved.save(tmp_path / str(number))
        loaded = Biclusters.load(tmp_path / str(number))
        pd.testing.assert_frame_equal(loaded.to_frame(), saved.to_frame(), check_exact=True)
        for name in ("method", "parameters", "complete", "notes", "pruning", "metrics"):
            assert getattr(loaded, name) == getattr(saved, name)
        assert loaded.metrics_before_pruning == saved.metrics_before_pruning
    pd.testing.assert_frame_equal(loaded.matrix.to_frame(), odd.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.matrix.gene_info, odd.gene_info)
    pd.testing.assert_frame_equal(loaded.matrix.sample_info, odd.sample_info)
    assert loaded.matrix.source == odd.source
    first = json.loads((tmp_path / "0" / "biclusters.jsonl").read_bytes().splitlines()[0])
    assert first["profile"] == result[0].profile.tolist()


def test_an_empty_result_comes_back(tmp_path):
    result_of(paper_example(), []).save(tmp_path)
    assert len(Biclusters.load(tmp_path)) == 0
    assert (tmp_path / "summary.tsv").read_text().startswith("bicluster\tn_genes")


def test_the_bytes_depend_on_neither_batches_nor_a_round_trip(tmp_path, odd, monkeypatch):
    result = result_of(odd, random_pairs(np.random.default_rng(0), 50, (9, 9)))
    result.save(tmp_path / "a")
    monkeypatch.setattr("dmc.biclusters.data.BATCH_ITEMS", 3)
    Biclusters.load(tmp_path / "a")[:].save(tmp_path / "b")
    for name in ("biclusters.jsonl", "summary.tsv", "matrix.npy", "labels.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


@pytest.mark.parametrize("length", [1, 40])
def test_stored_bytes_is_a_close_upper_bound(tmp_path, length):
    names = [name * length for name in ODD_NAMES * 4]
    rng = np.random.default_rng(0)
    matrix = pd.DataFrame(rng.random((36, 36)), names, names)
    for number, pair in enumerate(random_pairs(rng, 15, (36, 36), most=(30, 12))):
        result, folder = result_of(matrix, [pair]), tmp_path / str(number)
        result.save(folder)
        row = (folder / "summary.tsv").read_bytes().partition(b"\n")[2]
        real = len(row) + (folder / "biclusters.jsonl").stat().st_size
        assert real <= store.stored_bytes(result.matrix, result.rows, result.columns)[0] < 2 * real


def test_a_folder_of_format_1_opens():
    result = Biclusters.load(FORMAT_1)
    assert result[0].genes == ["g0", "g2", "g6", "g7", "g9"]
    assert result.merged.tolist() == [True] + [False] * 4
    assert result.parameters["epsilon"] == 0.01
    assert result.matrix.gene_info["symbol"][1] == "B"
    assert result.metrics_before_pruning["clusters"] == 6
    assert verify(FORMAT_1)


def test_a_discovery_of_format_1_keeps_its_depth_correction(tmp_path):
    """The figures are those that the first release gave."""
    folder = FORMAT_1.with_name("format1_discovered")
    Biclusters.load(folder).save(tmp_path)
    for result in map(Biclusters.load, [folder, tmp_path]):
        assert result.ranked and result.weights is None and result.preprocessed is None
        assert (result[0].shape, result[0].scores["p_value"]) == ((30, 24), 1.18e-177)
        scores = result.sample_scores().to_numpy()[0, [0, 1, 14, 15]]
        np.testing.assert_allclose(
            scores, [1.0513935127, 1.1002299817, -0.6569706403, -0.5921917854]
        )
        drawn = picture(result[0], sort=False).mean[[0, 1, 14, 15]]
        np.testing.assert_allclose(drawn, [2.1519116706, 2.2119252951, -0.0277308113, 0.0586041323])
    for name in ("biclusters.jsonl", "summary.tsv", "matrix.npy", "labels.json"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()
    assert verify(folder)


def swap(old, new):
    return lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("biclusters.jsonl", lambda content: content[:-20], "line 3 is not JSON"),
        ("biclusters.jsonl", lambda content: content.partition(b"\n")[2], "2 biclusters, not 3"),
        ("biclusters.jsonl", swap(b"[1,4,8]", b"[1,4,10]"), "outside the matrix"),
        ("biclusters.jsonl", swap(b"[1,4,8]", b"[-1,4,8]"), "outside the matrix"),
        ("biclusters.jsonl", swap(b"[1,4,8]", b"[]"), "empty"),
        ("biclusters.jsonl", swap(b"[1,4,8]", b"[4,4,8]"), "ascending"),
        ("biclusters.jsonl", swap(b"[1,4,8]", b"[1.5,4,8]"), "integer"),
        ("biclusters.jsonl", swap(b'"spread"', b'"x"'), "no field 'spread'"),
        ("biclusters.jsonl", None, "missing"),
        ("matrix.npy", lambda content: content[:-8], ""),
        ("matrix.npy", lambda content: b"", ""),
        ("matrix.npy", swap(b"(10, 7)", b"(7, 10)"), "10 x 7"),
        ("matrix.npy", swap(b"'<f8'", b"'|O' "), "allow_pickle"),
        ("labels.json", None, "missing"),
        ("labels.json", lambda content: b"[]", ""),
        ("run.json", lambda content: content[:50], ""),
        ("run.json", swap(b'"metrics"', b'"x"'), "no field 'metrics'"),
        ("run.json", swap(b'"scaling"', b'"x"'), "pattern"),
    ],
)
def test_damage_is_named(tmp_path, name, damage, cause):
    result_of(paper_example(), FIGURE_1).save(tmp_path)
    assert pairs_of(Biclusters.load(tmp_path)) == FIGURE_1
    path = tmp_path / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(InputError, match=f"is damaged: {name}.*{cause}"):
        Biclusters.load(tmp_path)
