import re
import sys
from types import SimpleNamespace

import pytest

from dmc.execution import progress
from dmc.execution.progress import duration, show_progress


@pytest.fixture
def run(monkeypatch):
    """Show a run of `seconds` at an even pace, on a clock of the test's own."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr("tqdm.std.time", clock.monotonic)

    def run(seconds, enabled, start=0.0, compiling=0.0):
        with show_progress("Mining", enabled) as shown:
            for step in range(1001):
                clock.now = compiling + seconds * step / 1000 if step else 0.0
                shown.update(start + (1 - start) * step / 1000, found=10 * step)

    return run


def test_a_log_gets_few_whole_lines(run, capsys):
    run(10 * 3600, enabled=True)
    out, log = capsys.readouterr()
    lines = log.splitlines()
    assert not out and "\r" not in log
    assert 20 < len(lines) < 150
    assert lines[0] == "Mining: 0.2%, 20 found, 9:58:48 left"
    assert lines[-1] == "Mining: 100.0%, 10,000 found, in 10 h"


@pytest.mark.parametrize("start", [0.0, 0.5])
@pytest.mark.parametrize("compiling", [0.0, 40.0])
def test_time_left_counts_neither_compiling_nor_an_earlier_run(run, capsys, start, compiling):
    run(50, enabled=True, start=start, compiling=compiling)
    lines = re.findall(r"([\d,]+) found, 00:(\d\d) left", log := capsys.readouterr().err)
    assert len(lines) == log.count("left") >= 3
    for found, left in lines:
        assert int(left) == pytest.approx(50 - int(found.replace(",", "")) / 200, abs=1.01)


def test_a_terminal_gets_one_line(run, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(100, enabled=None)
    shown = capsys.readouterr().err
    assert shown.count("\n") == 1
    assert re.search(r"\rMining: 50\.\d%, 5,0\d0 found \|.{20}\| 00:(49|50) left", shown)
    assert shown.endswith("\rMining: 100.0%, 10,000 found, in 100 s\n")


@pytest.mark.parametrize(("seconds", "enabled"), [(0.3, True), (100, False), (100, None)])
def test_nothing_is_shown_for_a_short_run_or_unasked(run, capsys, seconds, enabled):
    run(seconds, enabled)
    assert capsys.readouterr() == ("", "")


def test_durations():
    spans = [0.2, 119, 150, 3000, 9000, 400_000]
    assert list(map(duration, spans)) == ["1 s", "119 s", "2.5 min", "50 min", "2.5 h", "4.6 days"]
