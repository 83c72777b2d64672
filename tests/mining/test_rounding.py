"""The slack stands for the rounding of the cells that are compared, and for nothing else."""

import numpy as np
import pytest

import dmc
from dmc.criteria import Criteria
from dmc.mining.routes import ROUTES
from dmc.mining.shifting import Shifting
from tests.biclusters.naive import result_of
from tests.mining.naive import mine_naively, pairs_of
from tests.mining.routes import only_route

OPTIONS = {"pattern": "shifting", "min_rows": 20, "min_cols": 5}


def noise(dtype=float):
    return np.random.default_rng(0).normal(0, 1, (300, 10)).astype(dtype)


@pytest.mark.parametrize("wild", [1e6, 1e12, -1e30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_wild_cell_changes_no_other_bicluster_and_blunts_no_filter(wild, dtype):
    matrix = noise(dtype)
    matrix[:30, :6] = matrix[:30, :1] + matrix[:1, :6]
    matrix[-1, -1] = matrix[-7, 2] = wild
    assert pairs_of(dmc.mine(matrix, epsilon=0.05, **OPTIONS)) == [([*range(30)], [*range(6)])]
    assert Shifting(matrix, Criteria(0.05, **OPTIONS)).margin < 1e-3


def test_tiny_noise_is_still_noise():
    assert not dmc.mine(noise() * 1e-10, epsilon=1e-13, **OPTIONS)


@pytest.mark.parametrize(("scale", "wild", "epsilon"), [(1, 1e12, 0.05), (1e-10, 0, 1e-13)])
def test_verify_refuses_noise(scale, wild, epsilon, tmp_path):
    matrix = noise(np.float32) * scale
    matrix[-1, -1] = wild
    parameters = {"epsilon": epsilon, **OPTIONS}
    result_of(matrix, [(range(299), range(10))], parameters=parameters).save(tmp_path)
    assert "coherence" in dmc.verify(tmp_path).faults


def test_large_cells_equal_the_definition_on_every_route(tmp_path):
    """Huge cells alone, in rows and in columns; and ties that centring left at the very edge."""
    total = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        matrix = rng.integers(0, 4, (rng.integers(5, 12), 6)) / 10
        if seed % 3:
            wild = rng.choice([1e5, 1e12, 1e17]) * rng.choice([1, -1, 0.6], matrix.shape) ** (
                seed % 2
            )
            shape = [matrix.shape, (len(matrix), 1), (1, 6)][rng.integers(3)]
            matrix += wild * (rng.random(shape) < rng.choice([0.05, 0.3]))
        else:
            matrix = matrix + 7.3 - (7.3 + matrix.mean(axis=1, keepdims=True))
        matrix = matrix.astype(rng.choice([np.float32, np.float64]))
        options = {"pattern": "shifting", "epsilon": rng.choice([0, 0.1, 0.2])}
        options |= {"min_rows": int(rng.integers(2, 4)), "min_cols": int(rng.integers(2, 4))}
        expected = mine_naively(matrix, **options)
        total += len(expected)
        for route in ROUTES[:2]:
            with only_route(route):
                result = dmc.mine(matrix, **options, n_jobs=1)
            assert pairs_of(result) == expected, (seed, route)
        if seed % 5 == 0:
            result.save(tmp_path, overwrite=True)
            assert dmc.verify(tmp_path), seed
    assert total > 1000


def test_setting_a_wild_cell_aside_costs_no_cell_near_the_threshold():
    matrix = noise(np.float32) / 2
    matrix[:20, :5], matrix[-1, -1] = 12.8, 9999
    result = dmc.mine(matrix, epsilon=0.1, **OPTIONS)
    assert ([*range(20)], [*range(5)]) in pairs_of(result)


def test_huge_cells_that_could_form_a_bicluster_are_named(caplog):
    matrix = noise(np.float32)[:40]
    matrix[:25, 0] = 1e20
    dmc.mine(matrix, epsilon=0.05, **OPTIONS)
    assert "1e+20" in caplog.text and "missing=" in caplog.text


def test_huge_cells_are_named_once_however_many_tolerances_are_tried(caplog):
    matrix = noise(np.float32)[:22, :5]
    matrix[:, 0] = 1e9
    dmc.mine(matrix, epsilon="auto", top=1, **OPTIONS)
    assert caplog.text.count("1e+09") == 1
