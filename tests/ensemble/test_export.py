from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

from dmc.cli.main import main
from dmc.ensemble.api import cluster_ensemble
from dmc.errors import InputError
from tests.ensemble.test_commands import FORMAT_1
from tests.ensemble.test_nested import families

FRAME = families(0)


@pytest.fixture(scope="module")
def result():
    return cluster_ensemble(FRAME, 2, nested=True, n_jobs=1)


def cells(names, genes=FRAME.index):
    frames = (pd.DataFrame(index=pd.Index(list(index), object)) for index in (names, genes))
    return anndata.AnnData(np.zeros((len(names), len(genes))), *frames)


def test_an_anndata_is_annotated_by_name(result):
    adata = cells(["s59", "other", "s30"])
    result.annotate(adata)
    assert adata.obs["ensemble"].cat.codes.tolist() == [1, -1, 0]
    assert adata.obs["ensemble_group"].dropna().tolist() == ["1", "0.1"]
    assert adata.obs["ensemble_confidence"]["s30"] == result.confidence[30]
    with pytest.raises(InputError, match="overwrite=True"):
        result.annotate(adata)
    cluster_ensemble(FRAME, 2, n_jobs=1).annotate(adata, overwrite=True)
    assert "ensemble_group" not in adata.obs


def test_gene_groups_annotate_the_genes():
    result, adata = cluster_ensemble(FRAME, 2, axis="genes", n_jobs=1), cells(["x"])
    result.annotate(adata, "module")
    assert adata.var["module"].cat.codes.tolist() == result.labels.tolist()


def test_the_command(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.save("out")
    for kind in ("labels", "markers", "long"):
        assert main(["export", "out", "-o", f"{kind}.csv", "--format", kind]) == 0
    assert pd.read_csv("labels.csv")["cluster"].tolist() == result.labels.tolist()
    markers = pd.read_csv("markers.csv", dtype=str).groupby("group")["gene"].agg(list)
    assert markers["1"] == FRAME.index[result.cluster_genes(1)].tolist()
    rows = pd.read_csv("long.csv", dtype=str).query("cluster == '0.1'").groupby("kind")["name"]
    assert rows.agg(list).tolist() == [markers["0.1"], FRAME.columns[24:40].tolist()]
    assert main(["export", "out", "-o", "sets.gmt"]) == 0
    lines = [line.split("\t") for line in (tmp_path / "sets.gmt").read_text().splitlines()]
    assert {line[0]: line[2:] for line in lines} == markers.add_prefix("cluster_").to_dict()
    for folder in (FORMAT_1, "out"):
        assert main(["export", str(folder), "-o", "all.h5ad", "--overwrite"]) == 0
    assert anndata.read_h5ad("all.h5ad").obs["ensemble_group"].nunique() == 3
    assert main(["export", "out", "-o", "again.h5ad", "--annotate", "all.h5ad"]) == 2
    assert main(["export", "out", "-o", "scores.csv", "--format", "scores"]) == 2


def test_markers_are_shown_by_symbol(result):
    info = pd.DataFrame({"Gene Symbol": "symbol_" + FRAME.index})
    named = replace(result, matrix=replace(result.matrix, gene_info=info))
    for cluster, best in result.summary()["markers"].items():
        assert named.summary()["markers"][cluster] == best.replace("g", "symbol_g")
    assert str(named).count("symbol_") == 20
