import itertools
import math

import numba
import numpy as np
import pytest

import dmc
from dmc.biclusters.ragged import Ragged
from dmc.discovery.blocks.evidence import Bets, _play, _round_profile
from dmc.discovery.evidence import as_levels, play_genes
from dmc.discovery.gene_choice import GeneChoice
from dmc.io.convert import as_matrix
from tests.discovery.cases import background, counts, discover, module, planted

SCALING = {"pattern": "scaling"}
CELLS = [[0.1, -1, 0.5, 2, -0.3, 40], [1, 1, 1, 0, 0, 1]]
BATCHES = [[0] * 6, [0, 0, 1, 1, 1, 1]]


def orders(cells, batches):
    """Every shuffle within the batches, with and without a missing cell, which stays in place."""
    kept = [o for o in itertools.permutations(range(6)) if list(np.take(batches, o)) == batches]
    lines = np.array(cells, np.float32)[kept]
    yield lines, np.array(batches, np.int32)
    yield np.insert(lines, 1, np.nan, axis=1), np.insert(np.array(batches, np.int32), 1, 0)


@pytest.mark.parametrize("batches", BATCHES)
@pytest.mark.parametrize("cells", CELLS)
def test_a_bet_on_a_block_is_fair_over_every_order_of_a_gene(cells, batches):
    for (lines, codes), draws in itertools.product(orders(cells, batches), [2, 4, 6]):
        bets = Bets(np.linspace(-1, 1, draws), 0.05, 0.3)
        payoffs = _play(lines.T.copy(), codes, np.zeros((draws, len(lines)), bool), bets)
        assert np.exp(payoffs).mean() == pytest.approx(1, rel=1e-5)
        assert payoffs.std() > 0 or draws == 2


@pytest.mark.parametrize("batches", BATCHES)
@pytest.mark.parametrize("cells", CELLS)
def test_a_bet_on_a_module_is_fair_over_every_order_of_a_gene(cells, batches):
    for lines, codes in orders(cells, batches):
        earlier, ends = background((3, len(codes))) - 8, np.bincount(codes).cumsum()
        games = (play_genes(as_levels(np.vstack([earlier, line])), ends, 0.6) for line in lines)
        payoffs = np.array([game[-1] for game in games])
        assert np.exp(payoffs).mean() == pytest.approx(1, rel=1e-9)
        assert payoffs.std() > 0


def test_the_prices_of_profiles_are_a_prior():
    price = numba.njit(lambda steps: _round_profile(steps, 1.0))
    grid = itertools.product(range(-40, 41), repeat=2)
    assert 0.01 < sum(math.exp(-price(np.array(steps, float))) for steps in grid) < 1


def test_the_prices_of_gene_sets_are_a_prior_that_favours_variable_genes():
    choice = GeneChoice(np.arange(10.0))
    subsets = itertools.product([False, True], repeat=10)
    assert 0.15 < sum(math.exp(-choice.price(np.flatnonzero(each))) for each in subsets) < 1
    choice = GeneChoice(np.arange(4000.0))
    assert 3 * choice.price(np.arange(3750, 4000)) < choice.price(np.arange(0, 4000, 16))


@pytest.mark.parametrize("width", [4, 10, 40])
def test_shuffled_rows_give_nothing_whatever_their_distribution(width):
    random = np.random.default_rng(width)
    values = random.standard_t(2, (500, width)) * np.exp(random.normal(0, 1, (500, 1)))
    values[:100] = values[0] + random.normal(0, 0.01, (100, width))
    values[100:200] = random.integers(2, size=(100, width))
    assert not len(discover(random.permuted(values, axis=1), alpha=0.9))


def test_findings_get_the_same_score_again():
    result = discover(np.vstack([planted()[0], module(shape=(100, 30))]))
    assert set(result.facts["kind"]) > {"block"}
    np.testing.assert_array_equal(dmc.significance(result).scores["score"], result.scores["score"])


def test_mined_flat_genes_and_zeros_are_not_significant_but_a_pattern_is():
    values, truth = planted(count=1, noise=0.02)
    others = np.setdiff1d(np.arange(600), truth[0][0])
    values[others[:40]] = 8 + 0.002 * background((40, 30), seed=1)
    values[others[40:80], :15] = 0
    mined = dmc.mine(values, pattern="shifting", epsilon=0.2, min_rows=40, min_cols=8, n_jobs=1)
    scored = dmc.significance(mined)
    assert len(scored) >= 3
    for bicluster in scored:
        is_planted = list(bicluster.rows) == list(truth[0][0])
        assert (bicluster.scores["p_value"] < 1e-50) == is_planted
    assert (scored.scores["p_value"] < 1).sum() == 1
    assert "p_value" not in mined.scores


@pytest.mark.parametrize("seed", range(3))
def test_genes_that_escaped_uneven_dropouts_are_not_significant(seed):
    random = np.random.default_rng(seed)
    values = counts(random.normal(5, 1, (800, 1)), np.ones(60), seed)
    values *= random.random(values.shape) > np.linspace(0.02, 0.5, 60)
    rows, columns = np.flatnonzero(values[:, :8].all(axis=1)), np.arange(8)
    sets = Ragged.from_lists([rows]), Ragged.from_lists([columns])
    mined = dmc.Biclusters(as_matrix(values), *sets, method="mine", parameters=SCALING)
    assert dmc.significance(mined).scores["p_value"].tolist() == [1]


def test_an_empty_result_is_scored_and_anything_else_refused():
    mined = dmc.mine(background(), pattern="shifting", epsilon=0, min_rows=9, min_cols=9, n_jobs=1)
    assert dmc.significance(mined).scores["p_value"].shape == (0,)
    with pytest.raises(dmc.InputError, match="result"):
        dmc.significance(background())
