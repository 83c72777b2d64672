import json
import logging

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.biclusters.ragged import Ragged
from dmc.cli.main import main
from dmc.criteria import Criteria
from dmc.execution.journal import open_journal
from dmc.io.convert import as_matrix
from dmc.mining.auto_epsilon import on_grid, place_below
from dmc.mining.findings import Batch
from dmc.mining.routes import GENES, SAMPLES, Routes
from dmc.mining.scheduling import schedule, stages
from dmc.mining.scheduling.task_queue import TaskQueue
from dmc.mining.search import Search
from dmc.mining.top import TopFindings
from tests.mining import cases
from tests.mining.naive import mine_naively, pairs_of

VALUES, OPTIONS = cases.dense_case(0)
TABLE = pd.DataFrame(VALUES).rename(index="g{}".format, columns="s{}".format)


def test_guesses_are_part_of_the_exact_answer():
    guessed = 0
    for seed in range(150):
        matrix, options = cases.small_case(seed)
        request = cases.asked_of(matrix, options, mine_naively(matrix, **options), seed)
        request.pop("top", None)
        answer = mine_naively(matrix, **options, **request)
        rows, columns = (
            tuple(sorted({*map(int, request.get(name, ()))}))
            for name in ("with_genes", "with_samples")
        )
        routes = Routes(
            as_matrix(matrix).values,
            Criteria(
                **options,
                min_change=request.get("min_change"),
                with_rows=rows,
                with_columns=columns,
            ),
        )
        for number in range(8 if routes.names else 0):
            sides = routes[SAMPLES], routes[GENES], routes[SAMPLES]
            found = pairs_of(stages.run(sides, stages.Guessing(number, 0.0, 0)).found)
            assert all(pair in answer for pair in found), (seed, number)
            guessed += len(found)
    assert guessed > 50


def test_the_best_so_far_come_from_all_over_and_verify(tmp_path):
    rng = np.random.default_rng(0)
    matrix = rng.normal(0, 0.4, (600, 60))
    for block in range(8):
        matrix[70 * block : 70 * block + 8] = rng.normal(0, 3, 60) + rng.normal(0, 0.1, (8, 60))
    options = {"pattern": "shifting", "epsilon": 1.5, "min_rows": 5, "min_cols": 10}
    with pytest.raises(dmc.IncompleteRun, match="best so far") as stop:
        dmc.mine(matrix, **options, top=30, time_limit=3, n_jobs=1)
    stop.value.result.save(tmp_path)
    assert len(stop.value.result) == 30 and dmc.verify(tmp_path)


def test_guessing_gets_no_more_time_than_the_search_takes(monkeypatch):
    plain, granted = stages.run, []

    def quick(routes, job):
        if isinstance(job, stages.Guessing):
            granted.append(job.seconds)
        return plain(routes, job)._replace(seconds=0.001)

    monkeypatch.setattr(stages, "run", quick)
    dmc.mine(TABLE, **OPTIONS, top=3, n_jobs=2)
    assert len(granted) > 5 and max(granted) == 0.001


def test_top_resumes(tmp_path, monkeypatch):
    expected, plain, calls = (
        pairs_of(dmc.mine(TABLE, **OPTIONS, top=8)),
        stages.run,
        iter(range(10**9)),
    )

    def interrupted(routes, job):
        if next(calls) % 40 == 39:
            raise stages.TimeUp
        return plain(routes, job)

    monkeypatch.setattr(schedule, "SLICE_SECONDS", 0)
    monkeypatch.setattr(schedule, "MAX_SLICE_SECONDS", 0)
    monkeypatch.setattr(stages, "run", interrupted)
    for _ in range(5):
        with pytest.raises(dmc.IncompleteRun):
            dmc.mine(TABLE, **OPTIONS, top=8, checkpoint=tmp_path, resume=True, n_jobs=1)
    monkeypatch.undo()
    assert pairs_of(dmc.mine(TABLE, **OPTIONS, top=8, checkpoint=tmp_path, resume=True)) == expected


@pytest.mark.parametrize("scale", [1, 1e-4, 300])
def test_auto_is_the_tightest_on_the_grid(scale):
    options = OPTIONS | {"epsilon": "auto", "top": 4}
    result = dmc.mine(TABLE * scale, **options)
    chosen = result.parameters["epsilon"]
    assert len(result) == 4 and on_grid(place_below(chosen) + 1) == chosen
    assert pairs_of(result) == pairs_of(dmc.mine(TABLE * scale, **result.parameters, n_jobs=1))
    for step in range(12):
        tighter = on_grid(place_below(chosen) - step)
        assert len(dmc.mine(TABLE * scale, **options | {"epsilon": tighter}, n_jobs=1)) < 4


def test_auto_is_incomplete_if_a_tighter_step_ran_out_of_time(monkeypatch):
    options = OPTIONS | {"epsilon": "auto", "top": 4, "time_limit": 600}
    whole, plain = dmc.mine(TABLE, **options), Search.run
    tighter = on_grid(place_below(whole.parameters["epsilon"]))

    def cut_short(search, criteria, *rest):
        found, stop = plain(search, criteria, *rest)
        return found, schedule.Stop("out of time") if criteria.epsilon == tighter else stop

    monkeypatch.setattr(Search, "run", cut_short)
    with pytest.raises(dmc.IncompleteRun, match=f"epsilon {tighter:g} was not searched") as stop:
        dmc.mine(TABLE, **options)
    assert whole.complete and not stop.value.result.complete
    assert pairs_of(stop.value.result) == pairs_of(whole)


def test_auto_at_the_ends_of_the_grid(caplog):
    options = {"epsilon": "auto", "min_rows": 2, "min_cols": 2}
    assert dmc.mine(np.ones((4, 4)), **options, top=1).parameters["epsilon"] == 0
    assert len(dmc.mine(np.array([[1.0, 2], [3, 9]]), **options, top=2)) == 1
    assert "No tolerance gave 2" in caplog.text


def test_names_are_checked():
    with pytest.raises(dmc.InputError, match="no gene 'MYC'"):
        dmc.mine(TABLE, **OPTIONS, with_genes="MYC")
    with pytest.raises(dmc.InputError, match="2 times"):
        dmc.mine(TABLE.rename(columns={"s1": "s0"}), **OPTIONS, with_samples=["s0"])


def test_the_command_the_estimator_and_the_estimate_agree(tmp_path):
    first = dmc.mine(TABLE, **OPTIONS)[0]
    gene, sample, path = first.genes[0], first.samples[0], tmp_path / "matrix.tsv"
    request = {"min_change": 0.05, "with_genes": [gene], "with_samples": [sample], "top": 3}
    expected = dmc.mine(TABLE, **OPTIONS, **request)
    TABLE.assign(symbol=TABLE.index.str.replace("g", "ABC"))[["symbol", *TABLE]].to_csv(
        path, sep="\t"
    )
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    flags += ["--min-change=0.05", "--top=3", "--with-gene", gene.replace("g", "ABC")]
    assert not main(
        ["mine", str(path), *flags, "--with-sample", sample, "-o", str(tmp_path / "out")]
    )
    stored = dmc.Biclusters.load(tmp_path / "out")
    assert len(expected) and stored.parameters == expected.parameters
    fitted = dmc.MicroCluster(**OPTIONS, **request).fit(TABLE).result_
    assert pairs_of(stored) == pairs_of(fitted) == pairs_of(expected)
    assert dmc.estimate(TABLE, **OPTIONS, **request, seconds=60).clusters.expected == len(expected)
    assert dmc.verify(tmp_path / "out")


@pytest.mark.parametrize(
    "claim",
    [{"min_change": 3}, {"with_genes": ["g0", "g1"]}, {"with_samples": ["s0"]}, {"top": 10**4}],
)
def test_verify_checks_the_request(claim, tmp_path):
    dmc.mine(TABLE, **OPTIONS)[:300].save(tmp_path)
    run = json.loads((tmp_path / "run.json").read_text())
    run["parameters"] |= claim
    (tmp_path / "run.json").write_text(json.dumps(run))
    assert list(dmc.verify(tmp_path).faults) == list(claim)


def test_a_flat_flood_says_so():
    with pytest.raises(dmc.IncompleteRun, match=r"flat.*min_change="):
        dmc.mine(TABLE, **OPTIONS, max_clusters=5)
    with pytest.raises(dmc.IncompleteRun) as stop:
        dmc.mine(TABLE + 10 * np.arange(12), **OPTIONS, max_clusters=5)
    assert "flat" not in str(stop.value)


def test_scaling_on_logs_is_pointed_out_first(caplog, monkeypatch):
    monkeypatch.setattr(stages, "run", lambda *_: 1 / 0)
    with caplog.at_level(logging.WARNING), pytest.raises(ZeroDivisionError):
        dmc.mine(TABLE, **OPTIONS | {"pattern": "scaling"})
    assert "pattern='shifting'" in caplog.text


def test_auto_looks_below_a_tolerance_at_which_biclusters_have_merged():
    rng = np.random.default_rng(0)
    matrix = rng.normal(0, 3, (60, 8))
    blocks = np.repeat(rng.normal(0, 0.01, (3, 8)), 6, axis=0)
    matrix[:18] = rng.normal(0, 3, 8) + blocks + rng.uniform(0, 0.0009, (18, 8))
    result = dmc.mine(matrix, pattern="shifting", epsilon="auto", min_rows=6, min_cols=8, top=3)
    assert len(result) == 3 and result.parameters["epsilon"] <= 0.002


def test_replaying_guesses_restores_the_cutoff(tmp_path):
    """A guess of the same area as one of the best moves the cutoff, though no area changes."""
    routes = Routes(VALUES, Criteria(**OPTIONS))
    guesses = [([5, 6], [2, 3]), ([0, 1], [0, 1])]
    probe = Batch(Ragged.from_lists([[2, 3]]), Ragged.from_lists([[1, 2]]))  # between the two
    for to_add in (guesses, []):
        findings = TopFindings(1, VALUES.shape)
        with open_journal(tmp_path, {}, resume=True) as journal:
            queue = TaskQueue(routes, findings, journal, 0)
            for rows, columns in to_add:
                queue.add_guesses(Batch(Ragged.from_lists([rows]), Ragged.from_lists([columns])))
        assert pairs_of(findings.combine()) == guesses[1:] and not len(findings.select(probe))
