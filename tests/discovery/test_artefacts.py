import numpy as np
import pytest

import dmc
from tests.discovery.cases import (
    background,
    counts,
    discover,
    module,
    planted,
    positions,
    worst_match,
)
from tests.shared import DATA, needs_shared, shared_script


def test_sample_offsets_are_recorded_and_are_no_finding():
    offsets = np.random.default_rng(1).normal(0, 2, 30)
    result = discover(background() + offsets)
    assert not len(result)
    assert np.ptp(result.preprocessed.offsets - offsets) < 0.35
    assert not discover(background()).preprocessed.offsets.any()


def test_offsets_hide_nothing_and_the_matrix_is_stored_as_read():
    values, truth = planted()
    values += np.random.default_rng(1).normal(0, 2, 30)
    result = discover(values)
    assert len(result) == 3
    assert worst_match(result, truth) > 0.95
    np.testing.assert_array_equal(result.matrix.values, values)


@pytest.mark.parametrize("wobble", [0, 0.01])
def test_correcting_offsets_gives_flat_genes_no_pattern(wobble):
    random = np.random.default_rng(1)
    values = background() + random.normal(0, 1, 30)
    values[:100] = random.normal(8, 1, (100, 1)) + random.normal(0, wobble, (100, 30))
    assert not len(discover(values))


@pytest.mark.parametrize("mean", [3, -1])
@pytest.mark.parametrize("form", ["counts", "cpm", "log"])
def test_sequencing_depth_is_no_finding(mean, form):
    levels = np.random.default_rng(1).normal(mean, 2, (4000, 1))
    values = counts(levels, np.repeat([0.1, 1], 20))
    if form != "counts":
        values *= 1e6 / values.sum(axis=0)
    assert not len(discover(np.log2(values + 1) if form == "log" else values))


def test_uneven_dropouts_are_no_finding():
    def matrix(seed):
        random = np.random.default_rng(seed)
        values = counts(random.normal(3.5, 2, (1500, 1)), np.ones(100), seed)
        return values * (random.random(values.shape) > random.uniform(0.05, 0.5, 100))

    assert sum(bool(len(discover(matrix(seed)))) for seed in range(8)) <= 1


def test_genes_switched_on_in_counts_full_of_zeros_are_found():
    random = np.random.default_rng(1)
    levels = random.normal(-1, 2, (1500, 1)) + random.normal(0, 0.4, (1500, 30))
    levels[:60] = -2
    levels[:60, :8] = random.normal(4.5, 0.5, (60, 1)) + random.normal(0, 0.3, (60, 8))
    values = counts(levels, np.exp(random.normal(0, 0.5, 30)))
    result = discover(values)
    assert (values == 0).mean() > 0.5
    assert (result.pattern, len(result)) == ("scaling", 1)
    assert worst_match(result, [(np.arange(60), np.arange(8))]) > 0.85


def test_floors_are_no_finding():
    floors = np.random.default_rng(1).normal(4, 0.7, 30)
    values = background()
    values[:50] = 0
    values = np.maximum(values, floors)
    result = discover(values)
    assert not len(result)


@pytest.mark.parametrize(("size", "decimals"), [((100, 10), 2), ((15, 12), 1)])
def test_a_block_of_zeros_among_log_ratios_is_no_finding(size, decimals):
    values = (background() - 8).round(decimals)
    values[: size[0], : size[1]] = 0
    assert not len(discover(values))


def test_quiet_and_noisy_samples_are_no_finding():
    random = np.random.default_rng(1)
    assert not len(discover(random.normal(0, 1, (1000, 30)) * np.exp(random.normal(0, 0.6, 30))))


@needs_shared
def test_nothing_is_found_in_the_simulated_nulls():
    nulls = shared_script("simulated").NULLS.values()
    assert sum(bool(len(discover(make(seed)))) for make in nulls for seed in range(2)) <= 1


@needs_shared
def test_a_real_detection_floor():
    result = discover(dmc.read_matrix(DATA / "formats" / "GSE285754_series_matrix.txt.gz"))
    values = result.matrix.values
    on_floor = values == values.min(axis=0)
    assert len(result)
    for rows, columns in positions(result):
        assert not on_floor[rows].all(axis=1).any()
        assert on_floor[np.ix_(rows, columns)].mean() < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_genes_that_seldom_rise_above_a_common_floor_are_no_finding(seed):
    offsets = np.random.default_rng(seed + 100).normal(0, 0.4, 30)
    assert not len(discover(np.maximum(module(seed, height=0, shape=(1500, 30)) + offsets, 7)))


def test_replicates_confirm_the_markers_of_a_condition_but_no_chance_module():
    truth, extra = [(range(40), range(3)), (range(40, 80), range(12, 24))], 0
    for seed in range(4):
        values = module(seed, height=40, on=1, change=3, shape=(1000, 12))
        values[40:80, 4:8] += 2
        noise = np.random.default_rng(seed + 100).normal(0, 0.15, (1000, 36))
        result = discover(values.repeat(3, axis=1) + noise)
        assert worst_match(result, truth) > 0.8
        extra += len(result) - len(truth)
    assert extra <= 1  # counting each replicate gives dozens in each run


def test_copies_of_a_row_are_no_evidence_but_are_listed():
    values = module()
    copied = [3, *np.arange(100, 200).repeat(3)]
    result = discover(np.vstack([values, values[copied]]))
    (found,) = result
    assert list(found.rows) == [*range(30), 600]
    assert found.weights[-1] == found.weights[3]
    assert dmc.significance(result).scores["score"] == result.scores["score"]
