import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dmc
from dmc.cli.main import IRREGULAR_FLAGS, main
from dmc.errors import naming_flags, option


@pytest.mark.parametrize(
    ("given", "in_python", "in_a_command"),
    [
        (["min_rows"], "min_rows", "--min-rows"),
        (["random_state", 0], "random_state=0", "--seed 0"),
        (["missing", ...], "missing=...", "--missing"),
        (["missing", np.float64(-1)], "missing=-1.0", "--missing -1.0"),
        (["overwrite", True], "overwrite=True", "--overwrite"),
        (["set_aside", "*_fpkm"], "set_aside='*_fpkm'", "--set-aside '*_fpkm'"),
        (["with_genes", ["a", "b"]], "with_genes=['a', 'b']", "--with-gene a --with-gene b"),
    ],
)
def test_a_parameter_is_named_as_the_user_would_type_it(given, in_python, in_a_command):
    with naming_flags(IRREGULAR_FLAGS), ThreadPoolExecutor(1) as thread:
        assert thread.submit(option, *given).result() == in_a_command
    assert option(*given) == in_python


def test_one_refusal_in_both_spellings_leaves_the_users_text_alone(tmp_path, capsys):
    folder = tmp_path / "overwrite=True --resume"
    _, truth = dmc.datasets.simulate()
    truth.save(folder)
    assert main(["prune", str(folder), "--delete", "0.1", "-o", str(folder)]) == 2
    message = f"{folder} already holds a result: choose another folder, or replace it with "
    assert capsys.readouterr().err == f"dmc: error: {message}--overwrite\n"
    with pytest.raises(dmc.InputError) as refusal:
        truth.save(folder)
    assert str(refusal.value) == f"{message}overwrite=True"


def test_a_commands_log_names_flags(monkeypatch, capsys):
    log = logging.getLogger("dmc.cli.info")
    monkeypatch.setattr("dmc.cli.info.run", lambda _: log.warning("Try %s", option("top_genes", 9)))
    assert main(["info", "matrix.tsv"]) == 0
    assert capsys.readouterr().err == "Try --top-genes 9\n"
