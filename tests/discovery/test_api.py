import numpy as np
import pytest

import dmc
from tests.discovery.cases import (
    background,
    discover,
    planted,
    positions,
    worst_match,
)
from tests.shared import DATA, needs_shared


@pytest.mark.parametrize(
    ("shape", "count", "size", "noise"),
    [
        ((600, 30), 3, (40, 8), 0.25),
        ((600, 30), 3, (40, 8), 0.0),
        ((200, 300), 3, (10, 40), 0.05),
        ((1000, 10), 3, (80, 6), 0.02),
        ((600, 4), 1, (120, 4), 0.01),
        ((30, 10), 1, (12, 7), 0.01),
    ],
)
def test_finds_what_was_planted_and_nothing_else(shape, count, size, noise):
    values, truth = planted(shape, count, size, noise)
    result = discover(values)
    assert len(result) == count
    assert worst_match(result, truth) > 0.9


def test_finds_overlapping_blocks_that_do_not_stand_out():
    random = np.random.default_rng(0)
    values = np.exp(random.normal(5, 1, (3000, 60)))
    genes, samples = np.exp(random.normal(2.5, 0.7, (2, 3000)))
    truth = [(np.arange(100), np.arange(11)), (np.arange(50, 150), np.arange(6, 17))]
    for rows, columns in truth:
        noise = random.uniform(1, 1.03, (100, 11))
        values[np.ix_(rows, columns)] = np.outer(genes[rows], samples[columns]) * noise
    result = discover(values)
    assert result.pattern == "scaling"
    assert (len(result), worst_match(result, truth)) == (2, 1)


def test_copes_with_missing_cells_and_dropped_genes():
    values, truth = planted(size=(40, 10))
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    dropped = np.setdiff1d(np.arange(600), [rows for rows, _ in truth])[:100]
    values[dropped] = np.nan
    result = discover(values)
    assert worst_match(result, truth) > 0.9
    assert len(result.preprocessed.genes) == 500
    for bicluster in result:
        block = values[np.ix_(bicluster.rows, bicluster.columns)]
        gaps = block[:, :, None] - block[:, None, :]
        assert bicluster.spread == pytest.approx((np.nanmax(gaps, 0) - np.nanmin(gaps, 0)).max())


def test_keeps_to_top_and_alpha():
    values, _ = planted(count=4)
    result = discover(values)
    scores = result.scores["score"]
    assert len(result) == 4
    assert result.scores["p_value"] == pytest.approx(10**-scores, rel=0.01, abs=0)
    assert positions(discover(values, top=2)) == positions(result)[:2]
    assert len(discover(values, alpha=10 ** -(scores.min() + 5))) < 4


def test_chooses_the_pattern_and_says_so(caplog):
    values, _ = planted()
    caplog.set_level("INFO", "dmc")
    logs, linear = discover(values), discover(np.exp(values))
    assert (logs.pattern, linear.pattern) == ("shifting", "scaling")
    assert positions(logs) == positions(linear)
    assert "Pattern: shifting" in caplog.text
    assert "Pattern: scaling" in caplog.text
    assert discover(values, pattern="scaling").pattern == "scaling"


@pytest.mark.parametrize(
    "values",
    [
        np.zeros((30, 8)),
        np.full((30, 8), 7.5),
        np.tile(np.arange(8.0), (30, 1)),
        np.pad([[1.5]], (0, 9), constant_values=np.nan),
        background((4, 3)),
        background((5, 200)),
        background((40, 8)) * 1e-200,
        background((40, 8)).astype(np.float32),
        background((200, 12)) > 8,
    ],
)
def test_finds_nothing_in_a_matrix_with_nothing_to_find(values, tmp_path):
    discover(values).save(tmp_path / "out")
    assert len(dmc.Biclusters.load(tmp_path / "out")) == 0


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (background(), {"top": 0}, "top"),
        (background(), {"alpha": 1}, "alpha"),
        (background(), {"effort": 1.5}, "effort"),
        (background(), {"seed": -1}, "seed"),
        (background(), {"pattern": "constant"}, "pattern"),
        (background(), {"time_limit": 0}, "time_limit"),
        (background(), {"resume": True}, "checkpoint"),
        (background((50, 2)), {}, "3 samples"),
        (background() * 1e30, {"pattern": "shifting"}, "rescale"),
    ],
)
def test_bad_input_names_its_cause(values, options, cause):
    with pytest.raises(dmc.InputError, match=cause):
        discover(values, **options)


@pytest.mark.parametrize(
    ("values", "options", "advice"),
    [
        (background((300, 5)), {}, "With 5 samples, only"),
        (background((300, 12)), {"batch": np.arange(12) // 2}, "12 samples in 6 batches"),
        (background((20, 300)), {}, "transpose=True"),
        (background(), {}, "effort=5"),
        (background(), {"batch": np.arange(30) % 2}, "without batch"),
        (np.random.default_rng(0).poisson(0.15, (400, 200)), {}, "pool_by="),
        (np.full((30, 8), 7.5), {}, "only 0 genes vary"),
    ],
)
def test_an_empty_result_comes_with_advice_that_fits(values, options, advice, caplog):
    assert not len(discover(values, **options))
    assert advice in caplog.text


@needs_shared
def test_negative_intensities_are_linear():
    result = discover(dmc.read_matrix(DATA / "formats" / "all_aml_train.gct.gz"))
    assert result.pattern == "scaling"
    assert len(result)
