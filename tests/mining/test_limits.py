import numpy as np
import pytest

import dmc
from dmc.mining.route_choice import RouteChoice
from dmc.mining.scheduling import schedule, stages
from tests.mining.naive import pairs_of

MATRIX = np.random.default_rng(0).normal(0, 1, (200, 8))
OPTIONS = {"pattern": "shifting", "epsilon": 0.8, "min_rows": 5, "min_cols": 3, "n_jobs": 1}


@pytest.fixture(scope="module")
def everything():
    return pairs_of(dmc.mine(MATRIX, **OPTIONS))


def stopped(**options):
    with pytest.raises(dmc.IncompleteRun) as stop:
        dmc.mine(MATRIX, **OPTIONS | options)
    assert not stop.value.result.complete
    return stop.value


def test_max_clusters_keeps_that_many_maximal_ones_in_order(everything):
    stop = stopped(max_clusters=100)
    kept = pairs_of(stop.result)
    assert len(kept) == 100
    assert kept == [pair for pair in everything if pair in kept]
    assert "lower epsilon" in str(stop)


def test_a_result_of_exactly_max_clusters_is_complete(everything):
    assert dmc.mine(MATRIX, **OPTIONS, max_clusters=len(everything)).complete
    stopped(max_clusters=len(everything) - 1)


def test_max_gb_bounds_the_folder(tmp_path):
    stopped(max_gb=0.001).result.save(tmp_path)
    size = sum((tmp_path / name).stat().st_size for name in ("biclusters.jsonl", "summary.tsv"))
    assert 300_000 < size < 1_000_000


def test_time_limit_stops_a_search_that_would_never_end():
    endless = np.random.default_rng(0).normal(0, 1, (3000, 12))
    options = OPTIONS | {"epsilon": 3, "min_rows": 500, "max_clusters": None, "max_gb": None}
    with pytest.raises(dmc.IncompleteRun, match="time limit"):
        dmc.mine(endless, **options, time_limit=0.3)


def test_resuming_with_higher_limits_gives_the_whole_result(everything, tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "SLICE_SECONDS", 0.0002)
    monkeypatch.setattr(schedule, "SLOTS_PER_SECOND", 1e9)
    for most, jobs in ((50, 1), (len(everything) // 2, 2)):
        stopped(max_clusters=most, checkpoint=tmp_path, resume=True, n_jobs=jobs)
    assert pairs_of(dmc.mine(MATRIX, **OPTIONS, checkpoint=tmp_path, resume=True)) == everything


def test_a_checkpoint_of_another_search_is_refused(tmp_path):
    stopped(max_clusters=10, checkpoint=tmp_path)
    with pytest.raises(dmc.InputError, match="epsilon differs"):
        dmc.mine(MATRIX, **OPTIONS | {"epsilon": 0.7}, checkpoint=tmp_path, resume=True)
    with pytest.raises(dmc.InputError, match="matrix differs"):
        dmc.mine(MATRIX[::-1], **OPTIONS, checkpoint=tmp_path, resume=True)


@pytest.mark.parametrize(
    "bad",
    [
        {"epsilon": -0.1},
        {"epsilon": np.nan},
        {"epsilon": "0.1"},
        {"min_rows": 1},
        {"min_cols": 2.5},
        {"pattern": "constant"},
        {"delta_row": -1},
        {"delta_col": np.nan},
        {"zero_as": 0.1},
        {"zero_as": 0, "pattern": "scaling"},
        {"min_change": -1},
        {"top": 0},
        {"top": 10**6},
        {"epsilon": "auto"},
        {"delete": 2},
        {"max_clusters": 0},
        {"max_gb": -1},
        {"time_limit": 0},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(dmc.InputError, match=next(iter(bad))):
        dmc.mine(MATRIX, **OPTIONS | bad)


def test_values_that_could_overflow_are_refused():
    with pytest.raises(dmc.InputError, match="beyond"):
        dmc.mine(MATRIX * 1e300, **OPTIONS)


def test_a_stop_just_after_a_change_of_route_keeps_what_the_first_had_found(monkeypatch):
    plain, found = stages.run, []

    def run(routes, job):
        if routes[0].transposed:
            raise stages.TimeUp
        outcome = plain(routes, job)
        found.extend(pairs_of(outcome.found))
        return outcome

    dmc.mine(MATRIX[:5], **OPTIONS)  # the first run of a process also mines a tiny matrix
    monkeypatch.setattr(schedule, "MAX_SLICE_SECONDS", 0)
    monkeypatch.setattr(stages, "run", run)
    monkeypatch.setattr(RouteChoice, "better_route", lambda *_: "genes" if found else None)
    assert sorted(pairs_of(stopped().result)) == sorted(found) != []
