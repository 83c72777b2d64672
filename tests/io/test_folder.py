import errno
import json
from pathlib import Path

import pytest

from dmc.datasets import paper_example
from dmc.errors import DmcError, InputError
from dmc.io.folder import adopt_file, claim_folder, read_bicluster_run, read_run, writing_folder
from tests.biclusters.naive import FIGURE_1, result_of


def write(folder, **files):
    with writing_folder(folder, {"method": "test", "complete": True}) as staging:
        for name, text in files.items():
            (staging / name).write_text(text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_result_is_replaced_only_when_asked(tmp_path):
    result = result_of(paper_example(), FIGURE_1)
    result.save(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="already holds a result"):
        result[:1].save(tmp_path)
    with pytest.raises(InputError, match="nothing to resume"):
        claim_folder(tmp_path, overwrite=False, resume=True)
    assert contents(tmp_path) == before
    result[:1].save(tmp_path, overwrite=True)
    assert read_run(tmp_path)["metrics"]["clusters"] == 1


def test_replacing_removes_our_files_and_no_others(tmp_path):
    write(tmp_path, old="1", both="1")
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "report").write_text("of the old result")
    adopt_file(tmp_path, "report")
    write(tmp_path, both="2")
    assert sorted(contents(tmp_path)) == ["both", "notes", "run.json"]
    assert (tmp_path / "both").read_text() == "2"


@pytest.mark.parametrize("name", ["run.json", "matrix.npy", "summary.tsv"])
def test_a_users_file_of_the_same_name_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text('{"files": []}')
    with pytest.raises(InputError, match=f"{name} is in the way"):
        claim_folder(tmp_path, overwrite=True)
    with pytest.raises(InputError, match=f"{name} is in the way"):
        write(tmp_path, **{name: "ours"})
    assert contents(tmp_path) == {name: b'{"files": []}'}


def test_a_listed_file_outside_the_folder_is_left_alone(tmp_path):
    (tmp_path / "precious").write_text("data")
    write(tmp_path / "out")
    adopt_file(tmp_path / "out", "../precious")
    write(tmp_path / "out")
    assert (tmp_path / "precious").exists()


def test_a_checkpoint_is_not_discarded_unasked(tmp_path):
    (tmp_path / "checkpoint").mkdir()
    claim_folder(tmp_path, overwrite=False, resume=False)  # a folder of the user's own
    (tmp_path / "checkpoint" / "journal").touch()
    with pytest.raises(InputError, match="unfinished run"):
        claim_folder(tmp_path, overwrite=False, resume=False)
    with pytest.raises(InputError, match="only a checkpoint"):
        read_run(tmp_path)
    claim_folder(tmp_path, overwrite=False, resume=True)
    result_of(paper_example(), FIGURE_1).save(tmp_path)
    assert (tmp_path / "checkpoint").is_dir()


def test_claiming_creates_nothing_and_refuses_a_file(tmp_path):
    claim_folder(tmp_path / "a" / "b", overwrite=False)
    assert not contents(tmp_path)
    (tmp_path / "a").touch()
    with pytest.raises(InputError, match="not a folder"):
        claim_folder(tmp_path / "a" / "b", overwrite=True)


@pytest.mark.parametrize("room", [100, 3000])  # fails in the biclusters, or in the matrix
def test_running_out_of_room_keeps_the_old_result(tmp_path, room):
    resource = pytest.importorskip("resource")
    write(tmp_path, old="1")
    before = contents(tmp_path)
    result = result_of(paper_example().reindex([f"g{i}" for i in range(2000)]), FIGURE_1)
    repr(result), result.spreads  # compile first
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(DmcError, match="cannot write the result"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            result.save(tmp_path, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [1, 2, 3])
def test_a_swap_that_stops_midway_never_looks_complete(tmp_path, monkeypatch, moves):
    write(tmp_path, a="1", b="1")
    allowed, replace = iter(range(moves)), Path.replace

    def failing(source, target):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(DmcError, match="No space left"):
        patch.setattr(Path, "replace", failing)
        write(tmp_path, a="2", c="2")
    assert json.loads((tmp_path / "run.json").read_text())["complete"] is False
    with pytest.raises(InputError, match="half written"):
        read_run(tmp_path)
    write(tmp_path, d="3")
    assert sorted(contents(tmp_path)) == ["d", "run.json"]


def test_other_folders_are_told_apart(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        read_run(tmp_path / "absent")
    with pytest.raises(InputError, match=r"no run\.json"):
        read_run(tmp_path)
    write(tmp_path)
    with pytest.raises(InputError, match="dmc test, not biclusters"):
        read_bicluster_run(tmp_path)
    (tmp_path / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        read_run(tmp_path)
