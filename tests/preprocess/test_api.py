import json

import numpy as np
import pytest

import dmc
from benchmarks import cohorts
from dmc.io.convert import as_matrix
from dmc.preprocess.api import preprocess
from dmc.preprocess.cohort import align
from dmc.preprocess.preprocessed import Preprocessed


def run(values, **options):
    return preprocess(as_matrix(values), **options)


def per_million(values):
    return values / values.sum(0) * 1e6


def shared_variation(values):
    """The first singular value of the standardised genes, over that of their permutations."""
    z = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
    return np.linalg.norm(z, 2) / np.linalg.norm(np.random.default_rng(0).permuted(z, axis=1), 2)


COUNTS = cohorts.depth_only(0, n=40, genes=1500, ratio=5)[0]
LOGS = cohorts.subtypes(0, 40, 2, genes=500)[0]
FORMS = {
    "CPM": per_million,
    "log2 counts": lambda counts: np.log2(counts + 1),
    "log counts with a half": lambda counts: np.log2(counts + 0.5),
    "log2 CPM": lambda counts: np.log2(per_million(counts) + 1),
    "log10 CPM": lambda counts: np.log10(per_million(counts) + 1),
    "scanpy": lambda counts: np.log1p(per_million(counts) / 100).astype(np.float32),
    "voom": lambda counts: np.log2((counts + 0.5) / (counts.sum(0) + 1) * 1e6),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_counts_behind_normalised_values_are_recovered(form):
    found, expected = run(FORMS[form](COUNTS)), run(COUNTS)
    assert found.transform == "counts" != found.scale.kind
    np.testing.assert_allclose(found.values, expected.values, atol=1e-3)


@pytest.mark.parametrize(
    "values",
    [
        np.maximum(np.round(2**LOGS / 4, 1), 10),
        np.maximum(np.round(LOGS - 5, 2), 0),
        np.maximum(np.round(LOGS - 5, 1), 0),
        np.round(LOGS - 7),
    ],
)
def test_rounded_measurements_on_a_floor_are_not_counts(values):
    assert run(values).transform != "counts"


def with_dropouts(counts, rng):
    return counts * (rng.random(counts.shape) > rng.uniform(0.05, 0.5, counts.shape[1]))


def tpm(counts, rng):
    return per_million(counts / rng.uniform(0.5, 5, (len(counts), 1)))


@pytest.mark.parametrize(
    "distort",
    [lambda counts, _: counts, with_dropouts, tpm, lambda *given: np.log2(tpm(*given) + 1)],
)
def test_depth_and_dropouts_leave_nothing_that_genes_share(distort):
    for seed in range(5):
        counts = cohorts.depth_only(seed, n=40, genes=1500, ratio=5)[0]
        assert shared_variation(run(distort(counts, np.random.default_rng(seed))).values) < 1.06


def test_a_response_that_goes_with_depth_survives_and_moves_no_other_gene():
    rng, treated = np.random.default_rng(0), np.arange(6) >= 3
    means = rng.lognormal(5, 1.5, (3000, 1)) * np.where(treated, 3, 1)
    means[:150, treated] *= 8
    found = run(rng.poisson(rng.gamma(30, means / 30)))
    change = found.values[:, treated].mean(1) - found.values[:, ~treated].mean(1)
    assert np.median(change[found.genes < 150]) == pytest.approx(3, abs=0.2)
    assert change[found.genes >= 150].mean() == pytest.approx(0, abs=0.02)


def test_offsets_are_removed_only_if_there_are_any():
    offsets = np.arange(40) % 2
    np.testing.assert_allclose(run(LOGS + offsets).offsets, offsets - 0.5, atol=0.2)
    np.testing.assert_array_equal(run(LOGS).values, LOGS.astype(np.float32))


@pytest.mark.parametrize(
    ("values", "marker"),
    [(LOGS, -999), (LOGS - 7, -99), (LOGS, 9999), (2**LOGS, -999), (COUNTS, -1), (COUNTS, -999)],
)
@pytest.mark.parametrize("share", [0.002, 0.1])
def test_wild_cells_count_as_missing(values, marker, share, caplog):
    wild = np.random.default_rng(0).random(values.shape) < share
    found, expected = run(np.where(wild, marker, values)), run(np.where(wild, np.nan, values))
    np.testing.assert_array_equal(found.values, expected.values)
    assert found.tally.wild_cells == wild.sum()
    assert f"missing={marker}" in caplog.text


def test_a_solid_block_and_a_high_count_are_not_wild():
    block, counts = LOGS.copy(), np.random.default_rng(0).poisson(0.3, (300, 40))
    block[:20, :5] += 200
    counts[0, 0] = 500
    assert run(block).tally.wild_cells == run(counts).tally.wild_cells == 0


def test_patterns_decide_on_logs():
    few = 2 ** LOGS[:10]
    np.testing.assert_allclose(run(few, pattern="scaling").values, LOGS[:10], atol=1e-5)
    assert run(COUNTS, pattern="shifting").transform == "none"


def test_positions_masks_and_storing():
    counts = COUNTS.astype(float)
    top = int(counts.sum(1).argmax())
    counts[:, 3], counts[top, 5] = 0, np.nan
    found = run(counts, batch=np.arange(40) // 20)
    assert 3 not in found.samples and found.freedom == 37
    kept = counts[np.ix_(found.genes, found.samples)]
    assert np.array_equal(found.floor, kept == 0) and np.array_equal(found.missing, np.isnan(kept))
    assert np.isnan(found.take([top, counts.sum(1).argsort()[0]], [3, 5])).tolist() == [
        [True, False],
        [True, True],
    ]
    again = Preprocessed.from_stored(json.loads(json.dumps(found.to_json())), found.to_arrays())
    np.testing.assert_equal(vars(again), vars(found))


@pytest.mark.parametrize("values", [LOGS + np.arange(40) % 2, 2**LOGS, FORMS["log2 CPM"](COUNTS)])
def test_a_cohort_aligned_with_itself_gets_its_own_values(values):
    matrix = as_matrix(values)
    found = preprocess(matrix)
    again = align(found, matrix, as_matrix(matrix.to_frame().iloc[::-1]))
    assert np.median(np.abs(again - found.values)) < 0.05


@pytest.mark.parametrize(
    "select",
    [
        lambda frame: frame.iloc[5:50, ::2],
        lambda frame: frame.loc[frame.mean(axis=1) > 7].T.T.astype("float32"),
        lambda frame: frame.sample(frac=1, random_state=0).rename(index="g{}".format),
    ],
)
def test_a_stated_scale_survives_slicing(select):
    assert run(select(dmc.prepare(LOGS, scale="linear"))).scale.kind == "linear"


def test_a_stated_scale_lapses_when_logs_are_taken():
    counts = dmc.prepare(np.random.default_rng(0).poisson(0.3, (300, 40)), scale="counts")
    assert "scale" not in as_matrix(np.log2(counts + 1)).source
    assert run(np.log2(dmc.prepare(2**LOGS, scale="linear"))).scale.kind == "log"


def test_offsets_do_not_depend_on_the_order_of_many_genes(monkeypatch):
    monkeypatch.setattr("dmc.preprocess.depth.OFFSET_CELLS", 1000)
    random = np.random.default_rng(0)
    values = random.normal(8, 2, (12_000, 1)) + random.normal(0, 1, (12_000, 8)) + np.arange(8)
    np.testing.assert_array_equal(run(values).offsets, run(random.permutation(values)).offsets)


@pytest.mark.parametrize("form", [np.asarray, np.exp2])
def test_zeros_far_below_all_intensities_are_missing(form):
    logs = np.random.default_rng(0).normal(24, 2, (500, 1)) + LOGS[:500] % 1
    is_seen = np.random.default_rng(1).random(logs.shape) > 0.2
    with_zeros, with_gaps = (run(np.where(is_seen, form(logs), gap)) for gap in (0, np.nan))
    np.testing.assert_array_equal(with_zeros.missing, ~is_seen)
    np.testing.assert_allclose(with_zeros.values, with_gaps.values, atol=1e-4)


def test_in_tpm_zeros_are_measurements_and_barely_expressed_genes_go():
    lengths = np.random.default_rng(0).lognormal(0.7, 0.8, (len(COUNTS) + 1, 1))
    done = run(per_million(np.vstack([COUNTS, np.arange(40) % 7 == 0]) / lengths))
    assert done.missing is None and done.depth_removed
    assert len(COUNTS) not in done.genes and len(done.genes) > 0.7 * len(COUNTS)
    assert "barely expressed" in repr(done)


def test_a_second_cohort_loses_its_trends_with_abundance_too():
    random = np.random.default_rng(0)
    levels = random.normal(6, 2.5, (1500, 1))
    bent = levels * random.uniform(0.85, 1.15, 30) + random.normal(0, 0.3, (1500, 30))
    matrix = as_matrix(bent.clip(0))
    first = preprocess(matrix)
    assert first.depth_removed
    assert np.abs(align(first, matrix, matrix) - first.values).mean() < 0.05
