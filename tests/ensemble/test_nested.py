import numpy as np
import pandas as pd
import pytest

from dmc.cli.main import main
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.result import Ensemble
from dmc.errors import InputError
from tests.ensemble.naive import same_partition

LEAVES = np.repeat([0, 1, 2], [24, 16, 20])  # the first two are one family


def families(seed):
    rng = np.random.default_rng(seed)
    values = np.random.default_rng(0).normal(8, 2, (500, 1)) + rng.normal(0, 0.5, (500, 60))
    values[:100, LEAVES == 2] += 3
    values[100:115, LEAVES == 0] += 2
    values[115:130, LEAVES == 1] += 2
    return pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s")


def test_subtypes_within_a_family_are_found_and_no_others():
    right = 0
    for seed in range(5):
        result = cluster_ensemble(families(seed), 2, nested=True, n_jobs=1)
        groups = result.to_frame()["group"]
        right += list(result.nested) == ["0", "0.0", "0.1", "1"] and same_partition(groups, LEAVES)
    assert right >= 4


def test_groups_in_the_files_and_in_a_second_cohort(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    families(0).to_csv("first.csv")
    assert main(["ensemble", "first.csv", "-o", "out", "-k", "2", "--nested", "-j", "1"]) == 0
    assert "Subgroups" in capsys.readouterr().out
    expected = np.array(["0.0", "0.1", "1"])[LEAVES].tolist()
    assert pd.read_table("out/labels.tsv", dtype=str)["group"].tolist() == expected
    result = Ensemble.load("out")
    assert result.nested["0.1"].tolist() == list(range(24, 40))
    assert result.nested_structure["0"].found
    markers = result.nested_markers.query("group == '0.1'")["position"]
    assert set(markers[:15]) == set(range(115, 130))
    assert len(pd.read_table("out/nested_markers.tsv")) == len(result.nested_markers)
    second = families(1)
    for values in (second, second.sub(second.mean(axis=1), axis=0) * np.log10(2)):
        assert result.assign(values)["group"].tolist() == expected


def test_alike_samples_stay_whole():
    result = cluster_ensemble(families(0).iloc[:, [0] * 8 + [59] * 8], nested=True, n_jobs=1)
    assert list(result.nested) == ["0", "1"]
    assert result.nested_markers.empty
    assert "None has subgroups" in str(result)


def test_genes_are_not_nested():
    with pytest.raises(InputError, match="nested is for samples"):
        cluster_ensemble(families(0), axis="genes", nested=True)
