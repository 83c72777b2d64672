"""Whatever befalls `dmc mine` on a real cluster, it ends with the bytes of an undisturbed run."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from dmc.cli.main import main
from dmc.execution.journal import Journal
from tests.clusters import wait_until

# In noise, work and biclusters are spread over the whole search, so a lost task shows.
THRESHOLDS = ["--pattern=shifting", "--epsilon=0.4", "--min-rows=10", "--min-cols=4"]


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "noise.tsv"
    values = np.random.default_rng(0).normal(size=(1500, 32)).round(3)
    pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s").to_csv(path, sep="\t")
    return path


@pytest.fixture(scope="module")
def undisturbed(matrix):
    assert mine_here(matrix, matrix.parent / "out") == 0
    expected = stored(matrix.parent / "out")
    assert expected.count(b"\n") > 1000
    return expected


class Run:
    """A `dmc mine` process in a group of its own, as a terminal or a batch system starts it."""

    def __init__(self, matrix, folder, options, **popen):
        self.folder = folder
        self._journal = folder / "checkpoint" / "journal"
        self._log = folder.with_suffix(".log")
        command = [sys.executable, "-m", "dmc", "mine", matrix, *THRESHOLDS, "-o", folder, *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=log, start_new_session=True, **popen
            )

    @property
    def notes(self):
        return self._log.read_text()

    def wait_for_findings(self):
        """Wait until some biclusters are in the checkpoint, and most are still to be found."""
        wait_until(lambda: self.process.poll() is not None or self._has_findings())
        assert self.process.poll() is None, self.notes

    def _has_findings(self):
        return self._journal.exists() and any(len(record["rows"]) for record in self.records())

    def records(self):
        with self._journal.open("rb", buffering=0) as file:
            return list(Journal(file).replay())

    def end(self):
        status = self.process.wait(120)
        assert "Traceback" not in self.notes, self.notes
        assert " - distributed" not in self.notes, self.notes
        return status

    def result(self):
        assert self.end() == 0, self.notes
        return stored(self.folder)


def stored(folder):
    assert json.loads((folder / "run.json").read_text())["complete"]
    assert not (folder / "checkpoint").exists()
    return (folder / "biclusters.jsonl").read_bytes()


def mine_here(matrix, folder, *options):
    """The exit status of a run that nothing disturbs, which therefore needs no process."""
    return main(["mine", str(matrix), *THRESHOLDS, "-o", str(folder), *options])


@pytest.fixture
def resumed(matrix, tmp_path):
    def resume(*options):
        assert mine_here(matrix, tmp_path / "out", "--resume", *options) == 0
        return stored(tmp_path / "out")

    return resume


@pytest.fixture
def mine(matrix, undisturbed, tmp_path):
    with ExitStack() as stack:

        def start(*options, **popen):
            run = Run(matrix, tmp_path / "out", options, **popen)
            stack.callback(run.process.wait)
            stack.callback(run.process.kill)
            return run

        yield start


def test_workers_come_and_go(mine, start_cluster, undisturbed):
    cluster = start_cluster(0)
    run = mine("--scheduler-file", cluster.scheduler_file)
    wait_until(lambda: run.notes.count("Waiting for workers") == 1)
    slowly = ["--preload=tests.execution.slow_worker"]
    [holder] = cluster.add_workers(1, options=slowly)
    run.wait_for_findings()
    [late] = cluster.add_workers(1, options=slowly)
    wait_until(lambda: late in cluster.busy())
    cluster.kill_worker(holder)
    wait_until(lambda: cluster.busy() == [late] and len(cluster.joined()) == 1)
    cluster.kill_worker(late)
    wait_until(lambda: run.notes.count("Waiting for workers") == 2)
    cluster.add_workers(2, wait=False)
    assert run.result() == undisturbed


def test_killed_scheduler(mine, resumed, start_cluster, undisturbed):
    cluster = start_cluster(1)
    run = mine("--scheduler", cluster.address)
    run.wait_for_findings()
    cluster.client.close()
    cluster.scheduler.kill()
    assert run.end() == 2
    assert "lost the connection to the scheduler" in run.notes.splitlines()[-1]
    assert not (run.folder / "run.json").exists()
    assert resumed("--jobs=2") == undisturbed


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopped_client(mine, resumed, one_worker, two_workers, undisturbed, sent):
    run = mine("--scheduler", one_worker.address, preexec_fn=hear_ctrl_c)
    run.wait_for_findings()
    run.process.send_signal(sent)
    assert run.end() == (-sent if sent == signal.SIGKILL else 130)
    assert not (run.folder / "run.json").exists()
    wait_until(lambda: not any(one_worker.client.has_what().values()) and not one_worker.busy())
    assert resumed("--scheduler", two_workers.address) == undisturbed


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it


def test_ctrl_c_with_local_workers(mine, undisturbed):
    run = mine("--workers=1", preexec_fn=hear_ctrl_c)
    run.wait_for_findings()
    os.killpg(run.process.pid, signal.SIGINT)
    assert run.end() == 130
    assert mine("--resume", "--workers=2").result() == undisturbed


def test_resuming_repeats_no_finished_task_and_refuses_another_search(
    mine, matrix, tmp_path, capsys
):
    run = mine("--jobs=1")
    run.wait_for_findings()
    run.process.kill()
    run.end()
    before = [int(record["task"]) for record in run.records() if "task" in record]

    other = tmp_path / "other.tsv"
    pd.read_csv(matrix, sep="\t", index_col=0).iloc[::-1].to_csv(other, sep="\t")
    for file, options, message in [
        (other, ["--resume"], "matrix differs"),
        (matrix, ["--resume", "--min-rows=11"], "min_rows differs"),
        (matrix, [], "--resume"),
    ]:
        assert mine_here(file, run.folder, *options) == 2 and message in capsys.readouterr().err

    found = sum(len(record["row starts"]) - 1 for record in run.records())
    assert mine_here(matrix, run.folder, "--resume", f"--max-clusters={found + 100}") == 3
    after = [int(record["task"]) for record in run.records() if "task" in record]
    assert after[: len(before)] == before
    assert len(set(after)) == len(after) > len(before)


@pytest.mark.parametrize(("room", "message"), [(0.02, "the checkpoint"), (0.9, "out")])
def test_no_room_for_the_checkpoint_or_the_result(mine, resumed, undisturbed, room, message):
    most = int(room * len(undisturbed))
    run = mine(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)))
    assert run.end() == 2
    assert message in run.notes.splitlines()[-1]
    assert ("the checkpoint" in run.notes.splitlines()[-1]) == (room < 0.5)
    assert not (run.folder / "run.json").exists()
    assert resumed() == undisturbed


def test_tls_cluster(mine, start_cluster, certificates, undisturbed):
    cluster = start_cluster(2, tls=certificates)
    settings = {
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": certificates / "ca.pem",
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT": certificates / "client.pem",
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY": certificates / "client.key",
    }
    assert mine("--scheduler", cluster.address).end() == 2
    assert mine("--scheduler", cluster.address, env=os.environ | settings).result() == undisturbed
