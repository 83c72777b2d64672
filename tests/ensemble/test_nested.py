import numpy as np
import pandas as pd
import pytest

from benchmarks import cohorts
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


@pytest.mark.parametrize(("factors", "most"), [(0, 0), (2, 2)])
def test_a_cluster_without_subtypes_stays_whole(factors, most):
    """Its samples differ by noise alone, or also along two gradients."""
    cohort = (cohorts.subtypes(seed, 18, 1, genes=300, factors=factors)[0] for seed in range(8))
    results = [cluster_ensemble(values, 1, nested=True, n_jobs=1) for values in cohort]
    assert sum(len(result.nested) > 1 for result in results) <= most
    for structure in (one for result in results for one in result.nested_structure.values()):
        assert "evidence for cluster structure is weak" in structure.verdict


@pytest.mark.parametrize("evolution", ["default", "paper"])
def test_the_papers_pool_can_halve_a_group(evolution):
    options = {"nested": True, "pool": "paper", "evolution": evolution, "n_jobs": 1}
    for seed in range(3):
        result = cluster_ensemble(families(seed).iloc[:, :40], 1, **options)
        assert same_partition(result.to_frame()["group"], LEAVES[:40])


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
