"""A refused command changes nothing."""

import shlex
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest

import dmc
from dmc.cli.main import main
from dmc.cli.output import run_and_store
from dmc.execution.journal import open_journal

MINE = "mine --epsilon 0.01 --min-rows 3 --min-cols 3"
WORK = {"task": np.arange(3)}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """`done` holds a result, `stopped` a checkpoint, and `both` both."""
    monkeypatch.chdir(tmp_path)
    matrix = dmc.datasets.paper_example()
    matrix.to_csv("good.tsv", sep="\t")
    matrix.iloc[:2, :2].to_csv("tiny.tsv", sep="\t")
    Path("empty.tsv").touch()
    result = dmc.mine(matrix, epsilon=0.01, min_rows=3, min_cols=3, n_jobs=1)
    for name in ("done", "both"):
        result.save(name)
    for name in ("stopped", "both"):
        with open_journal(name, {"run": "earlier"}, resume=False) as journal:
            journal.append(WORK)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(line):
    before = everything()
    assert main(shlex.split(line)) == 2, line
    assert everything() == before, line


@pytest.mark.parametrize(
    "line",
    [
        f"{MINE} typo.tsv",
        f"{MINE} empty.tsv",
        f"{MINE} good.tsv --id-column typo",
        f"{MINE} good.tsv --time-limit -1",
        f"{MINE} good.tsv --jobs 0",
        f"{MINE} good.tsv --delete 2",
        f"{MINE} good.tsv --tls-key typo.pem",
        "discover typo.tsv",
        "discover tiny.tsv",
        "discover good.tsv --jobs 0",
        "discover good.tsv --time-limit -1",
        "ensemble typo.tsv",
        "ensemble good.tsv -k 50",
        "ensemble good.tsv --classes typo.tsv",
        "prune typo --delete 0.1",
        "simulate --genes 10",
    ],
)
def test_a_refused_search_leaves_every_folder_as_it_was(line):
    leave = ["", "--overwrite"]
    if line.startswith(("mine", "discover")):
        leave += ["--resume", "--resume --overwrite"]
    for folder in ("new/deep", "done", "stopped", "both"):
        for options in leave:
            assert_refused(f"{line} -o {folder} {options}")


@pytest.mark.parametrize(
    "line",
    [
        "export done --names typo --format gmt",
        "export typo --format long",
        "enrich done --gene-sets typo.gmt",
        "report done --samples typo.tsv",
        "assign done typo.tsv",
    ],
)
def test_a_refused_file_is_not_written(line):
    for file in ("new/deep/file.txt", "good.tsv"):
        assert_refused(f"{line} -o {file} --overwrite")


def test_another_searchs_checkpoint_is_kept_unless_it_is_replaced():
    assert_refused(f"{MINE} good.tsv -o both --resume")
    assert main(shlex.split(f"{MINE} good.tsv -o both --overwrite")) == 0
    assert not Path("both/checkpoint").exists()


def test_a_running_search_keeps_its_checkpoint():
    with open_journal("stopped", {"run": "earlier"}, resume=True):
        assert_refused(f"{MINE} good.tsv -o stopped --overwrite")


@pytest.mark.parametrize("folder", ["new/deep", "done", "both"])
def test_a_checkpoint_gives_way_only_to_stored_work(folder):
    args = Namespace(output=Path(folder), overwrite=True, resume=False)

    def failing(records):
        with open_journal(folder, {"run": "later"}, resume=False) as journal:
            for record in records:
                journal.append(record)
            raise dmc.InputError("it does not fit in memory")

    before = everything()
    with pytest.raises(dmc.InputError, match="memory"):
        run_and_store(args, lambda: failing([]))
    assert everything() == before
    with pytest.raises(dmc.InputError, match="memory"):
        run_and_store(args, lambda: failing([WORK, WORK]))
    with open_journal(folder, {"run": "later"}, resume=True) as journal:
        assert len(list(journal.replay())) == 2
    assert len(list(Path(folder, "checkpoint").iterdir())) == 1
