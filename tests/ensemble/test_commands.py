import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dmc
from benchmarks import cohorts
from dmc.cli.main import main
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.result import Ensemble
from dmc.errors import InputError
from tests.ensemble.naive import same_partition

# Written by the first release. Never write it again: it stands for the folders that users have.
FORMAT_1 = Path(__file__).parent / "format1"
LOGS, CLASSES = cohorts.subtypes(0, 70, 3, genes=400, effect=2.5, factors=0)
FRAME = pd.DataFrame(LOGS.round(3)).add_prefix("g", axis=0).add_prefix("s")
FRAME = FRAME.rename(columns={"s0": "=1+1"})
NAMED = pd.Series(np.array(list("LMW"))[CLASSES], FRAME.columns)[:50]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.iloc[:, :50].to_csv("first.tsv", sep="\t")


def ensemble(*options):
    return main(["ensemble", "first.tsv", "-o", "out", "-j", "1", *options])


def test_the_folder(tmp_path, capsys):
    NAMED[::-1].to_csv("classes.csv")
    assert ensemble("--classes", "classes.csv", "--clusters", "2-4,6") == 0
    assert "ARI 1.000" in capsys.readouterr().out
    labels = pd.read_table("out/labels.tsv")
    assert list(labels) == ["name", "cluster", "confidence"]
    assert labels["name"].tolist() == ["'=1+1", *FRAME.columns[1:50]]
    assert same_partition(labels["cluster"], CLASSES[:50])
    by_k = pd.read_table("out/labels_by_k.tsv", index_col=0)
    assert by_k.nunique().to_dict() == {"k2": 2, "k3": 3, "k4": 4, "k6": 6}
    assert pd.read_table("out/markers.tsv")["auc"][0] == 1
    table = pd.read_table("out/classes.tsv", index_col=0)
    assert sorted(table["majority"]) == list("LMW")
    run = json.loads((tmp_path / "out/run.json").read_text())
    assert run["n_clusters"] == 3
    assert run["structure"]["found"] is True
    assert [row["k"] for row in run["evidence"]] == [2, 3, 4, 6]
    assert run["fitness_by_generation"]["3"][-1] == pytest.approx(run["evidence"][1]["fitness"])
    assert (run["classes"]["ari"], run["classes"]["nmi"]) == pytest.approx((1, 1))
    assert run["classes"]["table"][0]["counts"] == table.iloc[0, :3].to_dict()
    assert ensemble() == 2
    assert ensemble("--overwrite", "-k", "2") == 0
    assert not (tmp_path / "out/classes.tsv").exists()


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (lambda path: NAMED.to_csv(path, sep="\t", header=False), []),
        (lambda path: NAMED.to_csv(path, index=False, header=False), []),
        (lambda path: NAMED.to_csv(path, index=False, header=["class"]), []),
        (lambda path: pd.DataFrame({"age": 1, "x": NAMED}).to_csv(path), ["--class-column", "x"]),
        (lambda path: NAMED[::-1].reset_index().to_csv(path), []),  # row numbers first, as from R
        (lambda path: NAMED.reset_index().iloc[::-1, ::-1].to_csv(path, index=False), []),
    ],
)
def test_forms_of_the_classes_file(write, options):
    write("classes.txt")
    assert ensemble("-k", "3", "--classes", "classes.txt", *options) == 0
    assert Ensemble.load("out").classes.tolist() == NAMED.tolist()


def test_na_is_no_class():
    NAMED.mask(NAMED == "W").to_csv("classes.csv", na_rep="NA")
    assert ensemble("-k", "3", "--classes", "classes.csv") == 0
    assert Ensemble.load("out").classes.tolist() == NAMED.replace("W", "").tolist()


def test_filtered_genes_have_no_group():
    assert ensemble("--axis", "genes", "--top-genes", "60", "-k", "3") == 0
    assert pd.read_table("out/labels.tsv")["cluster"].notna().sum() == 60
    assert Ensemble.load("out").sizes.sum() == 60


def test_assign(tmp_path, capsys):
    ensemble("-k", "3")
    second = FRAME.iloc[:, 50:].assign(junk=FRAME["s1"].to_numpy()[::-1])
    second.iloc[:99:-1].to_csv("second.csv")
    capsys.readouterr()
    assert main(["assign", "out", "second.csv"]) == 0
    printed = capsys.readouterr()
    assert "300 of the 400 clustered genes" in printed.err
    *placed, junk = pd.read_table(io.StringIO(printed.out))["cluster"]
    assert junk == "unassigned"
    assert same_partition([*Ensemble.load("out").labels, *map(int, placed)], CLASSES)
    assert main(["assign", "out", "second.csv", "-o", "placed.tsv"]) == 0
    assert (tmp_path / "placed.tsv").read_text() == printed.out
    assert main(["assign", "out", "second.csv", "-o", "placed.tsv"]) == 2
    assert main(["assign", "out", "second.csv", "-o", "out/run.json", "--overwrite"]) == 2
    assert Ensemble.load("out").n_clusters == 3


@pytest.mark.parametrize(
    "options", [["-k", "0"], ["-k", "51"], ["--classes", "none.tsv"], ["--class-column", "x"]]
)
def test_bad_options_get_one_line(options, capsys, tmp_path):
    assert ensemble("-q", *options) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", ["two", "5-3", "2,,3", "2-9999999999"])
def test_bad_numbers_of_clusters(text, capsys):
    with pytest.raises(SystemExit, match="2"):
        ensemble("-k", text)
    assert "expected auto" in capsys.readouterr().err


def test_a_result_comes_back_whole(tmp_path):
    result = cluster_ensemble(FRAME.iloc[:, :50], [2, 3], classes=NAMED)
    result.save("out")
    loaded = Ensemble.load("out")
    for name, value in vars(result).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(loaded, name), value)
        elif name == "stored_preprocessed":
            np.testing.assert_equal(vars(loaded.stored_preprocessed), vars(value))
        elif name not in ("matrix", "names"):
            np.testing.assert_equal(getattr(loaded, name), value)
    assert str(loaded) == str(result)
    pd.testing.assert_frame_equal(loaded.assign(FRAME), result.assign(FRAME))
    arrays = tmp_path / "out/ensemble.npz"
    arrays.write_bytes(arrays.read_bytes()[:500])
    with pytest.raises(InputError, match=r"damaged: ensemble\.npz"):
        Ensemble.load("out")


def test_a_folder_of_format_1_still_opens_and_assigns():
    result, labels = Ensemble.load(FORMAT_1), [0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1]
    assert result.labels.tolist() == labels
    assert result.confidence[:4] == pytest.approx([13 / 14] * 3 + [0.5])
    assert result.summary()["markers"].tolist() == ["g9 g8 g11 g10 g6", "g2 g1 g3 g0 g4"]
    assert result.class_table["majority"].tolist() == ["A", "B"]
    assert "ARI 1.000" in str(result)
    assert result.assign(result.matrix.to_frame()[::-1])["cluster"].tolist() == labels


def test_names_stay_text_when_shown():
    result = cluster_ensemble(FRAME.add_prefix("<b>\x1b", axis=0), 3)
    assert "<b>\\x1bg" in str(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert result._repr_html_().startswith('<div class="tex2jax_ignore')


def test_assign_scores_the_biclusters_of_a_folder(tmp_path):
    matrix, _ = dmc.datasets.simulate(100, 12, n_clusters=1, cluster_rows=20)
    found = dmc.mine(matrix, epsilon=0.05, min_rows=15, min_cols=4)
    found.save("found")
    matrix.to_csv("new.csv")
    assert main(["assign", "found", "new.csv", "-o", "scores.tsv"]) == 0
    table = pd.read_csv("scores.tsv", sep="\t", index_col="sample")
    assert table.columns[0] == "bicluster_0"
    np.testing.assert_allclose(table.T, found.sample_scores(matrix), atol=1e-3)
