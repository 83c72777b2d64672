import json
import math
import subprocess
import sys
from itertools import combinations, product

import numpy as np
import pytest

from dmc.biclusters.verify import verify
from dmc.datasets import paper_example, simulate
from tests.biclusters.naive import FIGURE_1, in_order, result_of

PAPER = {"epsilon": 0.01, "min_rows": 3, "min_cols": 3}


def broken_rules(block, pattern, epsilon, delta_row, delta_col, zero_as):
    """The definition, word for word, on one submatrix."""
    scaling = pattern == "scaling"
    block = [[zero_as if zero_as and d == 0 else d for d in row] for row in block.tolist()]
    if any(math.isnan(d) or (scaling and d == 0) for row in block for d in row):
        return {"cells"}

    def beyond(values, tolerance):
        return max(values) - min(values) > (math.log1p(tolerance) if scaling else tolerance) + 1e-9

    def v(d):
        return math.log(abs(d)) if scaling else d

    broken, columns = set(), list(zip(*block, strict=True))
    for a, b in combinations(columns, 2):
        if beyond([v(x) - v(y) for x, y in zip(a, b, strict=True)], epsilon):
            broken.add("coherence")
        signs = {(x > 0, y > 0) for x, y in zip(a, b, strict=True)}
        if scaling and len(signs) > 1 and any(x != y for x, y in signs):
            broken.add("signs")
    for name, lines, delta in (("delta_row", block, delta_row), ("delta_col", columns, delta_col)):
        for line in lines if delta is not None else []:
            if beyond(list(map(v, line)), delta) or (scaling and min(line) < 0 < max(line)):
                broken.add(name)
    return broken


def subsets(size):
    return [list(s) for length in range(2, size + 1) for s in combinations(range(size), length)]


@pytest.mark.parametrize("seed", range(24))
def test_every_submatrix_is_judged_as_the_definition_says(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = [(5, 5), (3, 6), (6, 3)][seed % 3]
    weights = np.array([12, 5, 2, 3, 1, 1, 1])
    values = rng.choice([1, 1.1, 1.3, -1, -1.1, 0, np.nan], shape, p=weights / weights.sum())
    if seed % 4 == 0:
        values = np.abs(values) * rng.choice([-1, 1], shape[1])
    rules = {
        "pattern": "shifting" if seed % 4 == 3 else "scaling",
        "epsilon": [0.1, 0.3][rng.integers(2)],
        "delta_row": [None, None, 0.1][rng.integers(3)],
        "delta_col": [None, None, 0.1][rng.integers(3)],
        "zero_as": 1 if seed % 4 == 1 else None,
    }
    pairs = in_order(product(*map(subsets, shape)))
    result_of(values, pairs, parameters={**rules, "min_rows": 2, "min_cols": 2}).save(tmp_path)
    faults = verify(tmp_path).faults

    expected = [broken_rules(values[np.ix_(*pair)], **rules) for pair in pairs]
    valid = [tuple(map(set, pair)) for pair, bad in zip(pairs, expected, strict=True) if not bad]
    for index, (pair, bad) in enumerate(zip(pairs, expected, strict=True)):
        found = {name for name, positions in faults.items() if index in positions}
        if not bad and sum({*pair[0]} <= r and {*pair[1]} <= c for r, c in valid) > 1:
            bad = {"maximality"}
        assert bad <= found if bad == {"cells"} else bad == found, pair


def edit(change):
    def apply(folder):
        path = folder / "biclusters.jsonl"
        records = [json.loads(line) for line in path.read_text().splitlines()]
        change(records)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))

    return apply


def change_a_cell_outside(folder):
    values = np.load(folder / "matrix.npy")
    values[0, 3] = 17
    np.save(folder / "matrix.npy", values)


@pytest.mark.parametrize(
    ("tamper", "faults"),
    [
        (edit(lambda records: None), {}),
        (edit(lambda records: records[1].update(spread=0.001)), {"spread": [1]}),
        (edit(lambda records: records[1].update(spread=None)), {"spread": [1]}),
        (edit(lambda records: records[2]["genes"].reverse()), {"names": [2]}),
        (edit(lambda records: records[2]["samples"].pop()), {"names": [2]}),
        (edit(lambda records: records.reverse()), {"order": [1, 2]}),
        (edit(lambda records: records.append(records[2])), {"repeats": [3], "metrics": []}),
        (edit(lambda records: records.pop()), {"metrics": []}),
        (edit(lambda records: records[0]["rows"].append(10)), {"positions": [0], "metrics": []}),
        (edit(lambda records: records[0]["rows"].reverse()), {"positions": [0], "metrics": []}),
        (change_a_cell_outside, {"matrix": []}),
    ],
)
def test_tampering_is_found(tmp_path, tamper, faults):
    result_of(paper_example(), FIGURE_1, parameters=PAPER).save(tmp_path)
    tamper(tmp_path)
    assert verify(tmp_path).faults == faults


@pytest.mark.parametrize(("name", "small"), [("min_rows", [0, 1]), ("min_cols", [2])])
def test_small_biclusters_fail(tmp_path, name, small):
    result_of(paper_example(), FIGURE_1, parameters={**PAPER, name: 4}).save(tmp_path)
    assert verify(tmp_path).faults == {"sizes": small}


@pytest.mark.parametrize(
    "fields", [{"merged": [True], "parameters": PAPER}, {"method": "discover"}]
)
def test_merged_and_discovered_ones_promise_only_their_spread(tmp_path, fields):
    result = result_of(paper_example(), [([0, 1, 3], [0, 1, 6])], **fields)
    result.save(tmp_path)
    assert result[0].spread == pytest.approx(1.75)
    assert verify(tmp_path) and verify(tmp_path).exact == 0
    edit(lambda records: records[0].update(spread=0.01))(tmp_path)
    assert verify(tmp_path).faults == {"spread": [0]}


def test_any_result_is_held_to_its_thresholds_and_order_but_need_not_be_maximal(tmp_path):
    pairs = [([0, 2, 6], [1, 4, 6]), ([0, 1, 3], [0, 1, 6])]  # part of a bicluster, and none
    result_of(paper_example(), pairs, "planted", PAPER).save(tmp_path)
    assert verify(tmp_path).faults == {"order": [1], "cells": [1], "coherence": [1]}


@pytest.mark.parametrize("pattern", ["scaling", "shifting"])
@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_simulated_truth_verifies(tmp_path, pattern, noise):
    simulate(pattern=pattern, noise=noise).truth.save(tmp_path)
    assert verify(tmp_path)


def test_float32_has_the_wider_slack(tmp_path):
    values = np.array([[100.1, 100.4], [7, 7]], np.float32)
    parameters = {"pattern": "shifting", "epsilon": 0.3, "min_rows": 2, "min_cols": 2}
    for folder, kind, faults in (("a", np.float32, {}), ("b", float, {"coherence": [0]})):
        result = result_of(values.astype(kind), [([0, 1], [0, 1])], parameters=parameters)
        result.save(tmp_path / folder)
        assert verify(tmp_path / folder).faults == faults


def test_it_imports_nothing_of_the_search():
    code = "import sys, dmc.cli.verify; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert "dmc.biclusters.definition" in loaded.stdout
    assert not {"dmc.criteria", "dmc.mining", "numba"} & set(loaded.stdout.split())
