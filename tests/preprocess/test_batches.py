import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import dmc
from benchmarks import cohorts
from dmc.cli.main import main
from tests.shared import DATA, needs_shared

LOGS, CLASSES = cohorts.subtypes(0, 60, 3, genes=400, effect=2, factors=0)
BATCH = np.array(["a", "b", "c"])[np.arange(60) % 3]
SHIFTS = np.random.default_rng(1).normal(0, 1.5, (400, 3))[:, np.arange(60) % 3]
NAMES = [f"s{number}" for number in range(60)]
FRAME = pd.DataFrame(LOGS + SHIFTS, columns=NAMES)
COUNTS = cohorts.sequenced(0, LOGS + SHIFTS, np.where(BATCH == "a", 4, 1))


@pytest.mark.parametrize(
    "values", [FRAME, 2**FRAME, COUNTS, FRAME * np.where(BATCH == "a", 0.3, 1)]
)
def test_subtypes_come_out_from_under_batches(values):
    assert adjusted_rand_score(dmc.cluster_ensemble(values, 3, n_jobs=1).labels, BATCH) > 0.9
    model = dmc.HCE(3, n_jobs=1).fit(values.T, batch=BATCH)
    assert adjusted_rand_score(model.labels_, CLASSES) > 0.9


def test_every_way_to_give_batches_agrees():
    series = pd.Series(BATCH, NAMES).sample(frac=1, random_state=0)
    expected = dmc.prepare(FRAME, batch=list(BATCH))
    for batch in series, series.to_dict(), series.astype("category"), pd.Series(BATCH):
        pd.testing.assert_frame_equal(dmc.prepare(FRAME, batch=batch), expected)
    unnamed = dmc.prepare(FRAME.to_numpy(), batch=pd.Series(BATCH, NAMES))  # as adata.X and obs
    np.testing.assert_array_equal(unnamed, expected)
    pd.testing.assert_frame_equal(dmc.prepare(FRAME, batch=[1] * 60), dmc.prepare(FRAME))


@pytest.mark.parametrize("seed", range(3))
def test_counts_prepared_with_extreme_batches_show_no_structure(seed):
    random, batch = np.random.default_rng(seed), np.arange(30) // 15
    means = np.exp(random.normal(3.5, 2, (800, 1)) + random.normal(0, 3, (800, 1)) * batch)
    prepared = dmc.prepare(random.poisson(random.gamma(10, means / 10)), batch=batch)
    assert not dmc.cluster_ensemble(prepared, n_jobs=1).structure.found
    assert not len(dmc.discover(prepared, n_jobs=1))


def test_pairs_are_centred_and_keep_their_differences():
    values, donors = LOGS[:, :8].copy(), np.arange(8) // 2
    values[0, 0] = np.nan
    frame = pd.DataFrame(values.T)
    expected = frame - frame.groupby(donors).transform("mean") + frame.mean()
    np.testing.assert_allclose(dmc.prepare(values, batch=donors), expected.T)


def test_counts_stay_counts_at_their_depths():
    found = dmc.prepare(COUNTS, batch=BATCH).to_numpy()
    assert (found >= 0).all() and (found == np.rint(found)).all() and not found[COUNTS == 0].any()
    depths = pd.Series(found.sum(0)).groupby(BATCH).mean()
    assert depths["a"] / depths["b"] == pytest.approx(4, rel=0.25)
    assert adjusted_rand_score(dmc.cluster_ensemble(found, 3, n_jobs=1).labels, CLASSES) > 0.9


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (["lone", *BATCH[1:]], "batch of one sample.*'lone'"),
        ([None, *BATCH[1:]], "no label for 1 sample: 's0'"),
        (["?", "?", *BATCH[2:]], "no label for 2 samples"),
        (BATCH[1:], "59 labels for 60"),
        (pd.Series(BATCH, NAMES)[1:], "no label for 1 sample"),
        (pd.Series(["x", *BATCH], ["s0", *NAMES]), "different labels for 's0'"),
        ({"other": 1}, "names none of the samples"),
        ("run", "no sample field: 'run'"),
        (3, "batch must be"),
    ],
)
@pytest.mark.parametrize("function", [dmc.prepare, dmc.cluster_ensemble])
def test_refusals(function, batch, message):
    with pytest.raises(dmc.InputError, match=message):
        function(FRAME, batch=batch)


def test_the_commands_take_a_sheet(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.rename(index="g{}".format).to_csv("m.csv")
    pd.DataFrame({"run": BATCH}, NAMES)[::-1].to_csv("sheet.csv")
    given = ["m.csv", "--samples", "sheet.csv", "--batch", "run"]
    assert main(["ensemble", *given, "-k", "3", "-o", "subtypes"]) == 0
    result = dmc.Ensemble.load("subtypes")
    assert adjusted_rand_score(result.labels, CLASSES) > 0.9
    assert result.preprocessed.batch_names == ("a", "b", "c")
    thresholds = ["--pattern", "shifting", "--epsilon", "0.01", "--min-rows", "50"]
    assert main(["mine", *given, *thresholds, "--min-cols", "9", "-o", "mined"]) == 0
    mined = dmc.Biclusters.load("mined").matrix.values
    np.testing.assert_allclose(mined, dmc.prepare(FRAME, batch=BATCH))
    assert main(["info", "m.csv", "--batch", "run"]) != 0
    assert "--samples" in capsys.readouterr().err


@needs_shared
def test_donors_of_a_paired_experiment():
    sheet = pd.read_csv(DATA / "cohorts/airway_samples.tsv", sep="\t", index_col=0)
    counts = dmc.read_matrix(DATA / "cohorts/airway.tsv.gz")
    result = dmc.cluster_ensemble(counts, 2, batch=sheet["celltype"], classes=sheet["dex"])
    assert result.class_scores["ari"] == 1


@needs_shared
def test_three_breast_cohorts():
    from benchmarks.preparation import breast_cohorts

    values, cohort, subtype = breast_cohorts()
    labels, known = dmc.cluster_ensemble(values, 3, batch=cohort).labels, subtype.notna()
    assert adjusted_rand_score(labels, cohort) <= 0.03
    assert adjusted_rand_score(labels[known], subtype[known]) >= 0.65


@pytest.mark.parametrize("steps", [{"batch": BATCH}, {"top_genes": 50}, {"standardize": True}])
@pytest.mark.parametrize(("values", "marker"), [(LOGS - LOGS.mean(), -999), (COUNTS, -888)])
def test_a_wild_cell_spoils_no_other(values, marker, steps, caplog):
    wild = np.random.default_rng(0).random(values.shape) < 0.001
    found = dmc.prepare(np.where(wild, marker, values), **steps)
    pd.testing.assert_frame_equal(found, dmc.prepare(np.where(wild, np.nan, values), **steps))
    assert f"missing={marker}" in caplog.text


def test_a_gene_that_a_batch_lacks_is_pointed_out(caplog):
    counts = np.random.default_rng(0).poisson(15, (30, 60))
    counts[:4, BATCH == "a"] = 0
    dmc.prepare(counts, batch=BATCH)
    assert "4 genes with only zeros" in caplog.text


def test_calls_and_values_stated_to_be_linear_are_not_wild():
    calls = np.random.default_rng(0).integers(-1, 2, (30, 60))
    assert dmc.prepare(calls, standardize=True).notna().all(axis=None)
    amounts = [[1.5, 2.5, 3.5], [2.5, 400, 1.5]]
    assert dmc.prepare(amounts, standardize=True, scale="linear").notna().all(axis=None)
