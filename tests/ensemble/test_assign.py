import numpy as np
import pandas as pd
import pytest

from benchmarks import cohorts
from dmc.ensemble.api import cluster_ensemble
from dmc.errors import InputError
from tests.ensemble.naive import same_partition
from tests.shared import DATA, needs_shared

LOGS, CLASSES = cohorts.subtypes(1, 160, 4, genes=800, effect=2, factors=1)
LOGS = pd.DataFrame(LOGS, index=[f"g{i}" for i in range(800)])
KNOWN = CLASSES < 3  # the fourth subtype is never trained on
FIRST, SECOND = KNOWN & (np.arange(160) < 80), KNOWN & (np.arange(160) >= 80)
FORMS = {
    "logs": lambda logs: logs,
    "intensities": lambda logs: 2**logs,
    "counts": lambda logs: pd.DataFrame(
        np.random.default_rng(0).poisson(2**logs * np.linspace(0.3, 3, logs.shape[1])), logs.index
    ),
}


def trained(form="logs"):
    result = cluster_ensemble(FORMS[form](LOGS.loc[:, FIRST]), 3, n_jobs=1)
    assert same_partition(result.labels, CLASSES[FIRST])
    cluster_of = pd.Series(result.labels).groupby(CLASSES[FIRST]).first()
    return result, cluster_of[CLASSES[SECOND]].tolist()


@pytest.mark.parametrize("old", FORMS)
def test_a_second_cohort_on_any_scale_with_other_genes(old):
    result, expected = trained(old)
    new = LOGS.loc[:, SECOND].sample(frac=0.7, random_state=0) + 1
    new.loc["unknown"] = 5.0
    for convert in FORMS.values():
        table = result.assign(convert(new))
        assert table["nearest"].tolist() == expected
        assert (table["cluster"] == expected).mean() > 0.95
    assert table.attrs["overlap"]["shared_genes"] == pytest.approx(560, abs=25)


def test_a_samples_place_does_not_depend_on_the_others():
    result, _ = trained("counts")
    new = FORMS["counts"](LOGS.loc[:, SECOND])
    alone, together = result.assign(new.iloc[:, [3]]), result.assign(new).iloc[[3]]
    pd.testing.assert_frame_equal(alone, together, rtol=1e-4)


def test_poor_fits_are_unassigned():
    result, _ = trained()
    rng = np.random.default_rng(0)
    scrambled = LOGS.iloc[:, :10].apply(rng.permutation)
    average = rng.normal(LOGS.to_numpy()[:, FIRST].mean(1, keepdims=True), 0.6, (800, 10))
    for junk in (scrambled, pd.DataFrame(average, LOGS.index)):
        assert (result.assign(junk)["cluster"] == -1).all()
    assert (result.assign(LOGS.loc[:, ~KNOWN])["cluster"] == -1).mean() > 0.9
    empty = LOGS.loc[:, SECOND].assign(empty=np.nan)
    assert result.assign(empty)["cluster"]["empty"] == -1


def test_recentring_bridges_platforms():
    result, expected = trained()
    new = LOGS.loc[:, SECOND] + np.random.default_rng(0).normal(0, 3, (800, 1))
    assert (result.assign(new)["cluster"] == -1).all()
    assert result.assign(new, recentre=True)["cluster"].tolist() == expected


def test_repeated_gene_names_are_not_guessed():
    result, expected = trained()
    new = LOGS.loc[:, SECOND]
    table = result.assign(pd.concat([new.iloc[:100] * 0, new]))
    assert table.attrs["overlap"]["shared_genes"] == 700
    assert table["cluster"].tolist() == expected


def test_other_gene_names_are_refused():
    with pytest.raises(InputError, match=r"only 0 of the .* 'xg0'.* 'g0'"):
        trained()[0].assign(LOGS.add_prefix("x", axis=0))


@pytest.mark.parametrize("old", FORMS)
def test_logs_to_another_base_and_centred_logs(old):
    result, expected = trained(old)
    new = LOGS.loc[:, SECOND]
    for values in (new * np.log10(2), new * np.log(2), new.sub(new.mean(axis=1), axis=0)):
        assert result.assign(values)["cluster"].tolist() == expected


def test_a_failed_sample_does_not_move_the_others():
    result, one = trained()[0], LOGS.loc[:, SECOND].iloc[:, :1]
    pd.testing.assert_frame_equal(result.assign(one.assign(zeros=0.0))[:1], result.assign(one))


def test_centred_clusters_take_uncentred_samples_only_by_recentring():
    first = LOGS.loc[:, FIRST]
    result = cluster_ensemble(first.sub(first.mean(axis=1), axis=0), 3, n_jobs=1)
    with pytest.raises(InputError, match="not centred"):
        result.assign(first)
    assert result.assign(first, recentre=True)["cluster"].tolist() == result.labels.tolist()


def test_recentring_leaves_the_first_cohort_where_it_is():
    uneven = LOGS.loc[:, (CLASSES == 0) | ((CLASSES == 1) & (np.cumsum(CLASSES == 1) <= 6))]
    result = cluster_ensemble(uneven, 2, n_jobs=1)
    moved, as_it_is = result.assign(uneven, recentre=True), result.assign(uneven)
    pd.testing.assert_frame_equal(moved, as_it_is, atol=0.01)
    with pytest.raises(InputError, match="at least 3 samples"):
        result.assign(uneven.iloc[:, :1], recentre=True)


def test_a_single_cluster_takes_its_own_members():
    assert (cluster_ensemble(LOGS, 1, n_jobs=1).assign(LOGS)["cluster"] == 0).all()


@pytest.mark.parametrize("recentre", [False, True])
def test_no_log_base_or_centring_changes_a_figure(recentre):
    result, new = trained()[0], LOGS.loc[:, SECOND]
    ratios = new.sub(LOGS.loc[:, FIRST].mean(axis=1), axis=0)
    for values in (new * np.log10(2), ratios * np.log10(2), ratios * 3):
        expected = result.assign(new, recentre)
        pd.testing.assert_frame_equal(result.assign(values, recentre), expected, atol=1e-3)


@needs_shared
def test_breast_tumours_on_two_other_platforms():
    def cohort(name):
        sheet = pd.read_table(DATA / f"cohorts/breast_{name}_samples.tsv", index_col=0)
        matrix = pd.read_table(DATA / f"cohorts/breast_{name}.tsv.gz", index_col=0)
        return matrix, sheet["pam50_computed"].str.replace("Lum.", "Lum", regex=True)

    first, subtypes = cohort("vdx")
    result = cluster_ensemble(first, 3, classes=subtypes, n_jobs=1)
    for matrix, subtypes in map(cohort, ("nki", "expo")):
        for recentre in (False, True):
            placed = result.assign(matrix, recentre)["cluster"].map(result.class_table["majority"])
            assert (placed == subtypes[placed.index])[subtypes != "Normal"].mean() >= 0.85
