"""The commands that make, change, check and export a stored result."""

import json
import shlex
from argparse import Namespace

import pandas as pd
import pytest

from dmc.biclusters.result import Biclusters
from dmc.cli.main import main
from dmc.cli.output import run_and_store
from dmc.datasets import paper_example
from dmc.errors import IncompleteRun
from dmc.mining.api import mine
from tests.biclusters.naive import pairs_of, uses_anndata
from tests.shared import needs_shared, shared_script


@pytest.fixture(autouse=True)
def result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = mine(paper_example(), epsilon=0.01, min_rows=3, min_cols=2)
    result.save("out")
    return result


def dmc(line):
    return main(shlex.split(line))


def test_prune_then_verify(result, capsys):
    assert dmc("prune out --delete 0.1 --merge 0.25 -o new") == 0
    assert "before pruning" in capsys.readouterr().out
    assert pairs_of(Biclusters.load("new")) == pairs_of(result.prune(delete=0.1, merge=0.25))
    assert dmc("verify new") == 0
    assert "merged" in capsys.readouterr().out
    assert dmc("prune out --delete 0.1 -o out --overwrite") == 0
    assert len(Biclusters.load("out")) == 5


def test_verify_exits_with_1_and_names_the_bicluster(tmp_path, capsys):
    path = tmp_path / "out" / "biclusters.jsonl"
    path.write_text(path.read_text().replace('"g7"', '"g8"', 1))
    assert dmc("verify out") == 1
    shown = capsys.readouterr().out
    assert shown.startswith("FAILED names") and "(bicluster 1)" in shown


def test_simulate_prints_a_command_that_finds_the_truth(tmp_path, capsys):
    assert dmc("simulate --genes 200 --clusters 3 --cluster-rows 20-25 --noise 0 -o 'a b'") == 0
    command = capsys.readouterr().out.splitlines()[-1]
    assert dmc(command.removeprefix("dmc ")) == 0
    truth = (tmp_path / "a b" / "truth.jsonl").read_text()
    assert truth == (tmp_path / "found" / "biclusters.jsonl").read_text()
    assert len(truth.splitlines()) == 3


def test_export_tables(result, tmp_path):
    assert dmc("export out -o a.gmt --top 2") == 0
    assert len((tmp_path / "a.gmt").read_text().splitlines()) == 2
    assert dmc("export out -o a.tsv --format long") == 0
    assert pd.read_table("a.tsv").to_numpy().tolist() == result.to_long().to_numpy().tolist()
    assert dmc("export out -o a.csv --format scores") == 0
    pd.testing.assert_frame_equal(pd.read_csv("a.csv", index_col=0), result.sample_scores())


@uses_anndata
def test_export_anndata(result):
    anndata = pytest.importorskip("anndata")
    assert dmc("export out -o a.h5ad") == 0
    assert dmc("export out --top 2 --annotate a.h5ad -o b.h5ad --overwrite") == 0
    for name, count in (("a.h5ad", 6), ("b.h5ad", 2)):
        adata = anndata.read_h5ad(name)
        assert adata.obsm["biclusters_scores"].shape == (7, count)
        assert adata.var["biclusters"]["g4"] == "bicluster_0"
        assert adata.uns["biclusters"]["parameters"]["epsilon"] == 0.01


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("prune out -o new", "--delete"),
        ("prune out --merge 10 -o new", "merge must be a share"),
        ("prune out --delete 0.1 -o out", "already holds a result"),
        ("verify absent", "no such folder"),
        ("simulate --genes 10 -o new", "--cluster-rows"),
        ("export out -o a.tsv", "--format"),
        ("export out -o a.gmt --top 0", "--top"),
        ("export out -o a.tsv --format long --names symbol", "--names"),
        ("export out -o out/run.json/a.gmt", "cannot write"),
        ("export out -o new/deep/a.gmt --names symbol", "no gene column"),
        ("export out -o a.xlsx --format long", "writes no .xlsx"),
        ("report out -o out/run.json --overwrite", "part of the result"),
        ("enrich out --gene-sets a.gmt -o out/matrix.npy --overwrite", "part of the result"),
        ("export out -o out --format long --overwrite", "not a plain file"),
        ("export out -o out/summary.tsv --format long --overwrite", "part of the result"),
    ],
)
def test_mistakes_get_one_line(line, cause, capsys, tmp_path):
    assert dmc(line) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_stopped_search_is_stored_and_keeps_its_checkpoint(result, tmp_path):
    (tmp_path / "new" / "checkpoint").mkdir(parents=True)
    (tmp_path / "new" / "checkpoint" / "journal").touch()
    args = Namespace(output=tmp_path / "new", overwrite=False, resume=True)
    part = result[:1]
    part.complete = False

    def stopped():
        raise IncompleteRun("a limit", part)

    with pytest.raises(IncompleteRun):
        run_and_store(args, stopped)
    assert json.loads((args.output / "run.json").read_text())["complete"] is False
    assert (args.output / "checkpoint").exists()
    run_and_store(args, lambda: result)
    assert Biclusters.load("new").complete
    assert not (args.output / "checkpoint").exists()


@needs_shared
def test_elutriation_verifies_and_prunes_to_its_known_coverage():
    matrix = shared_script("workloads").WORKLOADS["elutriation"].load()
    result = mine(matrix, epsilon=0.3, min_rows=20, min_cols=5, pattern="shifting")
    assert (result.metrics["coverage"], result.prune(delete=0.1).metrics["coverage"]) == (
        4509,
        3887,
    )
    result[::10].save("new")
    assert dmc("verify new") == 0
