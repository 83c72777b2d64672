"""What a finding is: its genes, weights, samples, edge and stability."""

import numpy as np
import pytest
from scipy import sparse

import dmc
from dmc.discovery.data import Data
from dmc.discovery.finding import Finding
from dmc.discovery.order import new_and_stable_first
from dmc.discovery.programmes import best_programmes
from dmc.io.convert import as_matrix
from dmc.preprocess.api import preprocess
from dmc.preprocess.gene_view import standardised
from tests.discovery.cases import (
    background,
    counts,
    discover,
    module,
    planted,
    positions,
    worst_match,
)
from tests.shared import needs_shared, shared_script


@pytest.mark.parametrize("seed", range(3))
def test_weights_are_the_signed_changes(seed):
    change = np.linspace(1.5, 5, 30) * np.resize([1, 1, -1], 30)
    (found,) = discover(module(seed, change=change))
    assert (list(found.rows), list(found.columns)) == ([*range(30)], [*range(10)])
    np.testing.assert_allclose(found.weights, change, atol=0.6)
    assert (found.facts["direction"], found.facts["edge"]) == ("on", "sharp")
    assert found.scores["stability"] > 0.95


@pytest.mark.parametrize(
    ("on", "change", "direction", "samples"),
    [(3, 4, "on", range(3)), (20, 2, "on", range(20)), (33, 2, "off", range(33, 40))],
)
def test_the_data_set_the_samples_and_the_direction(on, change, direction, samples):
    (found,) = discover(module(on=on, change=change))
    assert (list(found.columns), found.facts["direction"]) == (list(samples), direction)
    assert (found.weights > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_small_module_comes_out_beside_a_broad_graded_trend(seed):
    random = np.random.default_rng(seed)
    values = module(height=5, on=12, change=2.5, shape=(800, 100))
    values[:300] += np.outer(random.uniform(0.3, 0.8, 300), random.normal(0, 1, 100))
    result = discover(values)
    small = next(each for each in result if list(each.rows) == [*range(5)])
    assert len(set(small.columns) ^ set(range(12))) <= 3
    assert len(result) <= 4  # though every branch among the 300 genes is significant
    trend = max(result, key=lambda each: len(each.rows))
    assert trend.shape[0] > 100 and trend.facts["edge"] == "graded"


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_module_is_less_stable(seed):
    values = module(seed, change=3)
    values[100:140, 20:] += 0.7
    strong, *others = discover(values)
    weak = next(each for each in others if 100 < np.median(each.rows) < 140)
    assert weak.scores["stability"] < 0.95 < strong.scores["stability"]


@pytest.mark.parametrize("seed", range(3))
def test_three_samples_against_three(seed):
    levels = np.random.default_rng(seed).normal(5, 1, (3000, 1)) * np.ones(6)
    levels[:150, 3:] += 2
    (found,) = discover(counts(levels, seed=seed))
    assert worst_match([found], [(np.arange(150), np.arange(3, 6))]) > 0.9


def test_donors_as_batches_reveal_a_response_and_invent_none():
    random, donors = np.random.default_rng(0), np.arange(8) // 2
    values = 0.2 * background((3000, 8)) + random.normal(0, 1, (3000, 4))[:, donors]
    assert not len(discover(values, batch=donors))
    values[:200, 1::2] += 1.5
    (found,) = discover(values, batch=donors)
    assert worst_match([found], [(np.arange(200), np.arange(1, 8, 2))]) > 0.85


def test_cell_types_are_the_same_from_a_sparse_layer():
    anndata = pytest.importorskip("anndata")
    levels = np.random.default_rng(0).normal(-2, 1.2, (600, 1)) * np.ones(200)
    levels[:25, :50] = levels[25:50, 50:80] = 1.5
    values = counts(levels)
    result = discover(values)
    truth = [(np.arange(25), np.arange(50)), (np.arange(25, 50), np.arange(50, 80))]
    assert worst_match(result, truth) > 0.9
    cells = anndata.AnnData(np.zeros((200, 600)), layers={"raw": sparse.csr_matrix(values.T)})
    assert positions(discover(cells, layer="raw")) == positions(result)


@pytest.mark.parametrize("pattern", ["shifting", "scaling"])
def test_mining_at_the_thresholds_finds_the_core_of_each(pattern):
    values = np.vstack([module(change=np.linspace(3, 6, 30), shape=(100, 30)), planted()[0]])
    values[np.random.default_rng(0).random(values.shape) < 0.005] = np.nan
    values = np.exp(values) if pattern == "scaling" else values
    result = discover(values)
    assert (len(result), list(result.facts["kind"]).count("block")) == (4, 3)
    for found in result:
        limits = {name[5:]: v for name, v in found.scores.items() if name.startswith("mine_")}
        gene = found.facts["mine_with_gene"]
        (core,) = dmc.mine(values, pattern=pattern, with_genes=gene, top=1, n_jobs=1, **limits)
        assert set(core.rows) <= set(found.rows)
        assert set(core.columns) >= set(found.columns)


@pytest.mark.parametrize(("sign", "direction"), [(1, "on"), (-1, "off")])
def test_a_block_on_one_side_says_which_and_comes_once(sign, direction):
    random, values = np.random.default_rng(0), background()
    levels = values[:40].mean(axis=1, keepdims=True) + sign * np.linspace(2, 5, 10)
    values[:40, :10] = levels + random.normal(0, 0.1, (40, 10))
    (found,) = discover(values)
    assert (found.facts["kind"], found.facts["direction"]) == ("block", direction)
    np.testing.assert_allclose(found.weights, 3.5, atol=0.7)


@pytest.mark.parametrize("seed", range(3))
def test_two_types_against_two_others_are_no_finding_of_their_own(seed):
    values = module(seed, height=0, shape=(600, 80))
    for kind in range(4):
        values[30 * kind : 30 * kind + 30, kind::4] += 2
    assert sorted(discover(values).rows.sizes) == [30] * 4


def test_two_treatments_and_their_interaction_are_three_findings():
    first, second, both = np.arange(20), np.r_[:10, 20:30], np.arange(10)
    truth = [(np.arange(40), first), (np.arange(40, 80), second), (np.arange(80, 110), both)]
    exact = 0
    for seed in range(6):
        values = module(seed, height=0, shape=(800, 40))
        for genes, samples in truth:
            values[np.ix_(genes, samples)] += 3
        result = discover(values)
        assert "block" not in result.facts["kind"]
        # An even split may be named by either side.
        exact += len(result) == 3 and worst_match(result, truth[2:]) > 0.9
    assert exact >= 5


def test_a_programme_corrects_a_split_that_is_slightly_wrong():
    matrix = as_matrix(module())
    seed = standardised((np.arange(40) < 12).astype(np.float32))
    (found,) = best_programmes(Data(matrix, preprocess(matrix)), [{"activities": seed[None]}])
    assert (list(found.genes), list(found.samples)) == ([*range(30)], [*range(10)])


def test_a_repeat_and_an_unstable_finding_move_down_their_list():
    def finding(genes, samples, stability=1.0):
        return Finding("module", np.r_[genes], np.r_[samples], 0, 0, "on", True, 9.0, stability)

    first, repeat = finding(slice(20), slice(10)), finding(slice(8), slice(10))
    unstable, other_samples = finding(slice(30, 40), slice(5), 0.4), finding(slice(8), slice(8, 20))
    of_another_list = finding(slice(50, 60), slice(3), 0.1)
    placed = [(0, first), (1, of_another_list), (0, repeat), (0, unstable), (0, other_samples)]
    expected = first, of_another_list, other_samples, unstable, repeat
    assert list(map(id, new_and_stable_first(placed, 30))) == list(map(id, expected))


def test_a_module_is_scored_in_a_second_cohort():
    change = np.resize([2, -2, 3], 30)
    scores = discover(module(change=change)).sample_scores(module(on=25, change=change)).iloc[0]
    assert scores.iloc[:25].min() > scores.iloc[25:].max()


@needs_shared
def test_the_simulated_signals_are_recovered():
    for make in shared_script("simulated").SIGNALS.values():
        values, truth = make(0)
        result = discover(values)
        assert worst_match(result, truth) >= 0.85
        assert len(result) == len(truth)


@needs_shared
def test_known_biology():
    findings = shared_script("findings")
    ecoli = findings.table("compendia/ecoli.tsv.gz")
    regulons = findings.gene_sets("compendia/ecoli_regulons.gmt", ecoli.index)
    assert findings.matched(positions(discover(ecoli)), regulons, 300) >= 75
    assert not len(discover(np.random.default_rng(0).permuted(ecoli.to_numpy(), axis=1)))
    leukemia = positions(discover(findings.table("cohorts/leukemia.tsv.gz"), top=10))
    assert findings.subgroups(leukemia)["T"] > 0.95
    assert findings.subgroups(leukemia)["female"] > 0.85
    airway = findings.table("cohorts/airway.tsv.gz")
    assert findings.responders(positions(dmc.discover(airway)), airway.index) >= 90


@needs_shared
def test_the_first_ten_in_blood_hold_the_main_lineages():
    cells, _ = shared_script("findings").blood_cells()
    strongest = {gene for found in discover(cells, top=10) for gene in found.up_genes[:3]}
    dendritic, monocyte, b_cell, cytotoxic = {"CST3"}, {"FCGR3A"}, {"CD79A"}, {"NKG7", "GZMA"}
    assert all(markers & strongest for markers in (dendritic, monocyte, b_cell, cytotoxic))
