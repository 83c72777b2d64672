import json

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.io import convert
from dmc.io.convert import as_matrix
from dmc.io.scale import scale_of
from dmc.preprocess.preparing import prepare

COUNTS = pd.DataFrame([[0, 10, 5], [300, 20, 7], [4, 4, 4], [96, 66, 84]])


@pytest.mark.parametrize("seed", range(5))
def test_all_steps_equal_pandas(seed, monkeypatch):
    monkeypatch.setattr(convert, "BLOCK_CELLS", 50)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.poisson(rng.lognormal(3, 2, (40, 9))))
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    before = frame.copy()
    logs = np.log2((frame / frame.sum() * 1e6).clip(lower=30) + 0.5)
    logs.loc[logs.var(axis=1).rank(ascending=False) > 15] = np.nan
    expected = logs.sub(logs.mean(axis=1), axis=0).div(logs.std(axis=1), axis=0)
    prepared = prepare(
        frame, cpm=True, floor=30, log2=True, pseudocount=0.5, top_genes=15, standardize=True
    )
    np.testing.assert_allclose(prepared, expected, atol=1e-12)
    assert frame.equals(before)


def test_steps_and_depth_are_recorded():
    matrix = as_matrix(prepare(prepare(COUNTS, cpm=True), log2=True, top_genes=np.int64(2)))
    assert json.loads(json.dumps(matrix.source)) == {
        "depth": [400, 100, 100],
        "earlier_preparation": [{"cpm": True}],
        "preparation": {"log2": True, "pseudocount": 1, "top_genes": 2},
        "scale": "log",
    }
    assert scale_of(matrix).kind == "log"


def test_positive_values_get_no_pseudocount():
    assert prepare([[0.5, 256], [64, 1]], log2=True).to_numpy().tolist() == [[-1, 8], [6, 0]]


def test_a_constant_gene_keeps_its_cells():
    assert prepare([[0.1, 0.1, 0.1], [1, 2, 3]], standardize=True).to_numpy().tolist() == [
        [0, 0, 0],
        [-1, 0, 1],
    ]


def test_a_stated_scale_overrules_the_detected_one():
    assert prepare([[8, 4.5], [2, 16]], log2=True, scale="linear").iloc[0, 0] == 3


def test_a_matrix_is_left_as_it_was():
    prepare(matrix := as_matrix(COUNTS), log2=True)
    assert matrix.values.tolist() == COUNTS.to_numpy().tolist()


@pytest.mark.parametrize(
    ("data", "steps", "message"),
    [
        (np.log2(COUNTS + 1), {"log2": True}, "log scale already"),
        (np.log2(COUNTS + 1), {"cpm": True}, "log scale already"),
        (prepare([[1.5, 2], [1, 1.2]], log2=True, scale="linear"), {"log2": True}, "already"),
        (COUNTS, {"log2": True, "pseudocount": 0}, "would lose 1 cell"),
        (COUNTS - 4, {"log2": True}, "would lose 1 cell, down to -4; give floor"),
        (COUNTS - 1, {"cpm": True}, "0 or more"),
        (COUNTS * [1, 0, 1], {"cpm": True}, "no counts, '1'"),
        (COUNTS, {"floor": 300}, "flatten"),
        (COUNTS, {"floor": np.nan}, "finite"),
        (COUNTS, {"pseudocount": 1}, "only used with log2"),
        (COUNTS, {"top_genes": 0}, "top_genes"),
        (COUNTS, {"scale": "big"}, "scale must be"),
    ],
)
def test_refusals(data, steps, message):
    with pytest.raises(dmc.InputError, match=message):
        prepare(data, **steps)
