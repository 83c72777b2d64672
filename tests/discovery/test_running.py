"""Workers, limits, resuming and the command."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.cli.main import main
from dmc.execution.journal import Journal
from dmc.execution.runner import TimeUp
from tests.discovery.cases import background, discover, module, planted


@pytest.fixture(scope="module")
def values():
    """Sharp blocks, and graded trends."""
    random = np.random.default_rng(0)
    trends = random.normal(0, 0.7, (4000, 3)) @ random.normal(0, 1, (3, 30))
    return np.vstack([planted()[0], background((4000, 30), seed=1) + trends])


def stored(result, folder):
    result.save(folder)
    return (folder / "biclusters.jsonl").read_bytes()


def test_the_same_bytes_on_threads_and_workers(values, two_workers, tmp_path):
    alone = discover(values)
    expected = stored(alone, tmp_path / "one")
    assert set(alone.facts["kind"]) >= {"block", "programme"}
    assert stored(discover(values, n_jobs=3), tmp_path / "threads") == expected
    assert stored(dmc.discover(values, client=two_workers.address), tmp_path / "dask") == expected


def test_a_run_stopped_again_and_again_resumes_to_the_same_result(values, tmp_path, monkeypatch):
    append, records = Journal.append, []

    def append_and_stop(journal, record):
        append(journal, record)
        records.append(record)
        if len(records) % 6 == 0:
            raise TimeUp

    expected = stored(discover(values), tmp_path / "whole")
    monkeypatch.setattr(Journal, "append", append_and_stop)
    partial = []
    for _ in range(50):
        try:
            result = discover(values, checkpoint=tmp_path, resume=True, time_limit=1000)
            break
        except dmc.IncompleteRun as stop:
            partial.append(stop.result)
    assert len(partial) > 3
    assert all(not each.complete for each in partial)
    assert len(partial[-1])
    assert stored(result, tmp_path / "resumed") == expected


def test_resuming_another_search_is_refused(values, tmp_path):
    discover(values, checkpoint=tmp_path)
    with pytest.raises(dmc.InputError, match="seed"):
        discover(values, checkpoint=tmp_path, resume=True, seed=1)
    with pytest.raises(dmc.InputError, match="matrix"):
        discover(values + 1, checkpoint=tmp_path, resume=True)


def command(values, folder, *options):
    pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0).to_csv(folder / "in.csv")
    return main(["discover", str(folder / "in.csv"), "-o", str(folder / "out"), *options])


def test_the_command_stores_a_result_that_verifies_and_mines_again(tmp_path, capsys):
    values, _ = planted(noise=0.03)
    values[::9, ::4] = np.nan
    assert command(values, tmp_path) == 0
    printed = capsys.readouterr()
    assert "Pattern: shifting" in printed.err
    assert "not exhaustive" in printed.out
    assert main(["verify", str(tmp_path / "out")]) == 0
    options = shlex.split(re.search("--pattern .*", printed.out)[0])
    assert main(["mine", str(tmp_path / "in.csv"), "-o", str(tmp_path / "mined"), *options]) == 0
    first = dmc.Biclusters.load(tmp_path / "out")[0]
    mined = dmc.Biclusters.load(tmp_path / "mined")
    assert any(set(each.rows) <= set(first.rows) for each in mined)
    assert command(values, tmp_path) == 2  # it would overwrite


def test_the_command_stops_at_its_limit_and_resumes(values, tmp_path):
    def is_complete():
        return json.loads((tmp_path / "out" / "run.json").read_text())["complete"]

    assert command(values, tmp_path, "--time-limit", "1e-9") == 3
    assert not is_complete()
    assert command(values, tmp_path, "--resume") == 0
    assert is_complete()
    assert not (tmp_path / "out" / "checkpoint").exists()


def test_the_command_takes_batches_from_a_sheet(tmp_path):
    values = module()
    values[100:200, ::2] += 2
    sheet = pd.DataFrame({"lab": ["a", "b"] * 20}, [f"s{i}" for i in range(40)])
    sheet.rename_axis("sample").to_csv(tmp_path / "s.csv")
    assert command(values, tmp_path, "--samples", str(tmp_path / "s.csv"), "--batch", "lab") == 0
    (found,) = dmc.Biclusters.load(tmp_path / "out")
    assert (list(found.rows), list(found.columns)) == ([*range(30)], [*range(10)])


def test_the_command_explains_an_empty_result(tmp_path, capsys):
    assert command(background((300, 5)), tmp_path) == 0
    assert "With 5 samples" in capsys.readouterr().err
