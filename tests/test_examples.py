"""The worked analyses in examples/."""

import runpy
import sys

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.metrics import adjusted_rand_score

import dmc
from tests.clusters import ROOT
from tests.shared import DATA, needs_shared

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run_script(tmp_path, monkeypatch, capsys):
    def run(name, *paths):
        monkeypatch.setattr(sys, "argv", [name, *map(str, paths), "-o", str(tmp_path)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@needs_shared
def test_yeast_stress_shows_the_ribosome_response(run_script, tmp_path):
    printed = run_script(
        "yeast_stress.py", DATA / "expression/gasch.tsv.gz", DATA / "go/go_slim_mapping.tab.gz"
    )
    assert "cytoplasmic translation" in printed
    assert "cytoplasmic translation" in (tmp_path / "report.html").read_text("utf-8")


@needs_shared
def test_cancer_subtypes_are_the_three_leukaemias(run_script, tmp_path):
    assert "Known classes" in run_script(
        "cancer_subtypes.py", DATA / "cancer/armstrong-2002-v2.tsv.gz"
    )
    assert sorted(dmc.Ensemble.load(tmp_path).class_table["majority"]) == ["ALL", "AML", "MLL"]
    assert (tmp_path / "report.html").exists()


def test_rnaseq_notebook_on_a_tls_cluster(start_cluster, certificates, tmp_path, monkeypatch):
    cluster = start_cluster(2, tls=certificates)

    def run_notebook(output, **settings):
        settings |= {"OUTPUT": output, "CERTIFICATES": certificates}
        for name, value in {"DASK_SCHEDULER_ADDRESS": cluster.address, **settings}.items():
            monkeypatch.setenv(name, str(value))
        notebook = nbformat.read(EXAMPLES / "rnaseq.ipynb", as_version=4)
        NotebookClient(notebook, timeout=300).execute(cwd=str(EXAMPLES))
        assert (output / "biclusters/report.html").exists()
        return dmc.Ensemble.load(output / "groups").labels

    subtypes = pd.read_csv(EXAMPLES / "samples.csv")["subtype"]
    assert adjusted_rand_score(subtypes, run_notebook(tmp_path / "simulated")) == 1
    found = dmc.Biclusters.load(tmp_path / "simulated/biclusters")
    assert sorted(each.columns.tolist() for each in found) == [
        list(range(first, 36, 3)) for first in range(3)
    ]
    assert all(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    if DATA.is_dir():  # three libraries each of two reference samples, and no sheet
        labels = run_notebook(tmp_path / "real", COUNTS=DATA / "formats/featureCounts.txt")
        assert adjusted_rand_score([0, 0, 0, 1, 1, 1], labels) == 1
