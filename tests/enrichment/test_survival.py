import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from dmc.enrichment.annotations import gather_annotations
from dmc.enrichment.associations import associate
from dmc.enrichment.survival import Survival, kaplan_meier, log_rank, log_rank_each
from dmc.errors import InputError
from tests.enrichment.cases import biclusters
from tests.shared import DATA, needs_shared

SAMPLES = [f"s{n}" for n in range(40)]
RESULT = biclusters(list("ABC"), [range(3)], [range(20)], samples=SAMPLES)
TIMES, EVENTS = np.arange(1, 41) * 10, np.arange(40) % 4 > 0


def sheet(**columns):
    return pd.DataFrame({"sample": SAMPLES, **columns})


@pytest.mark.parametrize("seed", range(5))
def test_curves_and_tests_equal_scipys(seed):
    rng = np.random.default_rng(seed)
    time, event, inside = rng.integers(0, 15, 90) * 1.0, rng.random(90) < 0.6, rng.random(90) < 0.4
    sides = [stats.CensoredData.right_censored(time[m], ~event[m]) for m in (inside, ~inside)]
    survival, expected = Survival(time, event), stats.logrank(*sides).pvalue
    assert log_rank(survival, inside * 1).p_value == pytest.approx(expected)
    each = log_rank_each(survival, sparse.csr_array(inside[None]))
    assert each["p_value"][0] == pytest.approx(expected)
    curve = kaplan_meier(survival.of(inside))
    np.testing.assert_allclose(curve.survival, stats.ecdf(sides[0]).sf.evaluate(curve.time))


@needs_shared
def test_nki_gives_what_lifelines_0_30_3_gives():
    table = pd.read_csv(DATA / "cohorts/breast_nki_samples.tsv", sep="\t")
    survival = Survival(table["os_days"].to_numpy(float), (table["os_event"] == 1).to_numpy())
    found = log_rank(survival, pd.factorize(table["pam50_computed"])[0])
    assert found[:3] == pytest.approx((16.011786925888234, 4, 0.0030033880705762827))
    basal = (table["pam50_computed"] == "Basal").to_numpy()
    assert log_rank(survival, basal * 1).p_value == pytest.approx(0.01059216493757207)
    curve = kaplan_meier(survival.of(basal))
    assert curve.survival[curve.time <= 1826][-1] == pytest.approx(0.7333333333333334)


@pytest.mark.parametrize(("size", "events"), [(1, 50), (4, 50), (15, 5), (15, 50)])
def test_small_groups_pass_no_more_often_than_their_p_value_says(size, events):
    """Chi-squared alone gives p = 1e-34 to the one patient with the first event."""
    rng = np.random.default_rng(0)
    survival = Survival(rng.exponential(size=150), np.arange(150) < events)
    groups = rng.permuted(np.tile(np.arange(150) < size, (10_000, 1)), axis=1)
    p = log_rank_each(survival, sparse.csr_array(groups))["p_value"]
    assert (p < 0.001).mean() <= 0.001 and p.min() < 0.05


def test_nothing_differs_without_events_or_groups():
    assert log_rank(Survival(TIMES * 1.0, EVENTS & False), np.arange(40) % 2).p_value == 1
    assert log_rank(Survival(TIMES * 1.0, EVENTS), np.zeros(40, int)).p_value == 1


@pytest.mark.parametrize(
    "words",
    [
        *((0, 1), (1, 2), (0.0, 1.0), (False, True), ("Alive", "Dead"), ("0:LIVING", "1:DECEASED")),
        *(("DiseaseFree", "Recurred/Progressed"), ("no relapse", "relapse")),
    ],
)
def test_events_as_sheets_write_them(words):
    table = sheet(t=TIMES, e=[words[int(event)] for event in EVENTS])
    found = associate(RESULT, table, survival=("t", "e"))
    assert found[["annotation", "test", "value"]].to_numpy().tolist() == [
        ["t", "log-rank", "shorter"]
    ]
    first = sparse.csr_array([np.arange(40) < 20])
    assert found["p_value"][0] == log_rank_each(Survival(TIMES * 1.0, EVENTS), first)["p_value"][0]


@pytest.mark.parametrize(
    ("columns", "names", "message"),
    [
        ({"t": TIMES, "e": EVENTS}, ("t", "x"), "no column 'x'"),
        ({"t": TIMES, "e": EVENTS}, "te", "two column names"),
        ({"t": TIMES, "e": EVENTS}, ("e", "t"), "event column 't' has"),
        ({"t": -TIMES, "e": EVENTS}, ("t", "e"), "from 0 up"),
        ({"t": TIMES, "censored": EVENTS}, ("t", "censored"), "or the others"),
        ({"t": TIMES, "is_alive": ~EVENTS}, ("t", "is_alive"), "or the others"),
    ],
)
def test_unclear_columns_are_refused(columns, names, message):
    with pytest.raises(InputError, match=message):
        associate(RESULT, sheet(**columns), survival=names)


@pytest.mark.parametrize(
    ("name", "beside", "is_time"),
    [
        *((name, "x", True) for name in ("OS_MONTHS", "t.dmfs", "days_to_death", "survivalTime")),
        ("time", "status", True),
        ("follow_up", "x", True),
        ("lung_days", "lung_event", True),
        *((name, "status", False) for name in ("age_years", "survivin", "os_score", "size")),
        ("time", "smoking_status", False),
    ],
)
def test_a_follow_up_time_is_not_tested_as_a_number(name, beside, is_time):
    found = gather_annotations(RESULT.matrix, sheet(**{name: TIMES, beside: EVENTS}))
    assert (name not in found.numeric) == is_time == any("log-rank" in n for n in found.notes)


def test_an_event_that_is_not_reported_is_unknown():
    table = sheet(t=TIMES, e=["Not Reported", "Unknown", *np.where(EVENTS, "Dead", "Alive")[2:]])
    known = gather_annotations(RESULT.matrix, table, ("t", "e")).survival["t"].known
    assert known.tolist() == [False] * 2 + [True] * 38


def test_a_study_with_no_event_says_so():
    table = sheet(t=TIMES, e=0)
    assert "No sample has an event" in gather_annotations(RESULT.matrix, table, ("t", "e")).notes[0]
    assert associate(RESULT, table, survival=("t", "e")).empty
