import json

import pytest

import dmc
from dmc.cli.main import main
from dmc.datasets import paper_example

THRESHOLDS = ["--epsilon", "0.01", "--min-rows", "3", "--min-cols", "3"]


@pytest.fixture
def mine(tmp_path):
    paper_example().to_csv(tmp_path / "figure1.tsv", sep="\t")
    command = ["mine", str(tmp_path / "figure1.tsv"), "-o", str(tmp_path / "out"), *THRESHOLDS]
    return lambda *options: main([*command, *options])


def stored(tmp_path):
    lines = (tmp_path / "out" / "biclusters.jsonl").read_text().splitlines()
    return json.loads((tmp_path / "out" / "run.json").read_text()), list(map(json.loads, lines))


def test_writes_a_folder_that_verifies(mine, tmp_path):
    assert mine() == 0
    run, biclusters = stored(tmp_path)
    assert (run["complete"], len(biclusters)) == (True, 3)
    assert biclusters[0]["genes"] == ["g1", "g4", "g8"]
    assert not (tmp_path / "out" / "checkpoint").exists()
    assert main(["verify", str(tmp_path / "out")]) == 0


def test_never_overwrites_unasked(mine, tmp_path):
    assert (mine(), mine("--min-cols", "2")) == (0, 2)
    assert len(stored(tmp_path)[1]) == 3
    assert mine("--min-cols", "2", "--overwrite") == 0
    assert len(stored(tmp_path)[1]) == 6


def test_a_limit_gives_status_3_and_can_be_resumed(mine, tmp_path, capsys):
    assert mine("--max-clusters", "2") == 3
    run, biclusters = stored(tmp_path)
    assert (run["complete"], len(biclusters)) == (False, 2)
    assert "lower --epsilon" in capsys.readouterr().err
    assert mine("--resume") == 0
    assert len(stored(tmp_path)[1]) == 3


@pytest.mark.parametrize(
    ("options", "hint"),
    [(["--min-rows", "6"], "Raise --epsilon"), (["--min-cols", "9"], "the matrix has 7 samples")],
)
def test_an_empty_result_says_what_to_loosen(mine, capsys, options, hint):
    assert mine(*options) == 0
    assert hint in capsys.readouterr().err


def test_a_bad_threshold_gets_one_line_and_no_folder(mine, tmp_path, capsys):
    assert mine("--min-rows", "1") == 2
    assert (
        capsys.readouterr().err
        == "dmc: error: --min-rows must be a whole number, 2 or more, not 1\n"
    )
    assert not (tmp_path / "out").exists()


def test_an_estimate_writes_nothing(mine, tmp_path, capsys):
    assert mine("--estimate") == 0
    assert "3 biclusters" in capsys.readouterr().out
    assert not (tmp_path / "out").exists()


def test_the_best_so_far_get_their_p_values(mine, tmp_path, monkeypatch):
    def out_of_time(*args, **options):
        raise dmc.IncompleteRun("the time limit passed", dmc.mine(*args, **options))

    monkeypatch.setattr("dmc.cli.mine.mine", out_of_time)
    assert mine("--top", "2", "--significance") == 3
    assert ["p_value" in bicluster for bicluster in stored(tmp_path)[1]] == [True, True]


def test_a_stopped_flood_says_that_it_has_no_p_values(mine, capsys):
    assert mine("--max-clusters", "2", "--significance") == 3
    assert "no p-values" in capsys.readouterr().err
