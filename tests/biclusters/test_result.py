from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dmc.datasets import paper_example
from dmc.errors import InputError
from dmc.io.convert import as_matrix
from tests.biclusters import naive
from tests.biclusters.naive import FIGURE_1, pairs_of, random_pairs, result_of


@pytest.fixture
def result():
    return result_of(paper_example(), FIGURE_1, scores={"p_value": [0.1, 0.2, 0.3]})


def test_a_bicluster_has_positions_names_and_cells(result):
    first = result[0]
    assert (first.genes, first.samples) == (["g1", "g4", "g8"], ["s0", "s1", "s4", "s6"])
    assert (first.shape, first.area, first.spread, first.merged) == ((3, 4), 12, 0, False)
    assert first.scores == {"p_value": 0.1}
    assert first.to_frame().loc["g4"].tolist() == [9, 7.5, 6, 3]
    np.testing.assert_allclose(first.profile / first.profile[-1], [3, 2.5, 2, 1])
    assert first.profile.prod() == pytest.approx(1)


def test_changing_a_biclusters_arrays_leaves_the_result_alone(result):
    result[0].rows[:] = 0
    assert pairs_of(result) == FIGURE_1


def test_it_is_a_sequence(result):
    assert result[-1] == result[np.int64(2)] != result[0]
    assert result.index(result[1]) == 1
    assert len({*result, *result[:2]}) == 3
    with pytest.raises(IndexError, match="there are 3"):
        result[3]


@pytest.mark.parametrize("which", [slice(None, None, 2), [0, -1], np.array([True, False, True])])
def test_picking_several_gives_a_result(result, which):
    assert pairs_of(result[which]) == FIGURE_1[::2]
    assert result[which].scores["p_value"].tolist() == [0.1, 0.3]
    assert result[which].metrics["clusters"] == 2


def test_a_spread_of_unequal_genes_equals_the_oracle():
    """Most pairs of such genes are ruled out unmeasured."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(25, 25)) * rng.lognormal(0, 1.5, (25, 1))
    values[rng.random(values.shape) < 0.2] = np.nan
    pairs = random_pairs(rng, 25, (25, 25), most=(14, 14))
    expected = [naive.spread(values[np.ix_(*pair)], "shifting") for pair in pairs]
    result = result_of(values, pairs, parameters={"pattern": "shifting"})
    np.testing.assert_allclose(result.spreads, expected, atol=1e-9)


@pytest.mark.parametrize("singly", [0, 1000])
@pytest.mark.parametrize("pattern", ["scaling", "shifting"])
def test_spreads_and_metrics_equal_the_oracle(pattern, singly, monkeypatch):
    monkeypatch.setattr("dmc.biclusters.measures.MOST_MEASURED_SINGLY", singly)
    rng = np.random.default_rng(0)
    values = rng.choice([-3, -1, 0, 0.5, 1, 2, 7, np.nan], (12, 10))
    pairs = random_pairs(rng, 60, (11, 9), most=(6, 6))
    result = result_of(values, pairs, parameters={"pattern": pattern})
    expected = [naive.spread(values[np.ix_(*pair)], pattern) for pair in pairs]
    np.testing.assert_allclose(result.spreads, expected, atol=1e-9)
    spans = [naive.cells(pair) for pair in pairs]
    total, covered = sum(map(len, spans)), len(set().union(*spans))
    assert list(result.metrics.values()) == [60, total, covered, (total - covered) / covered]


def test_spread_counts_zeros_only_with_zero_as():
    values, pairs = [[0, 1], [1, 1]], [([0, 1], [0, 1])]
    assert result_of(values, pairs)[0].spread == 0
    assert result_of(values, pairs, parameters={"zero_as": 0.5})[0].spread == 1


def test_a_decimal_tie_has_epsilon_as_its_spread():
    result = result_of([[0.1, 0.4], [0, 0]], [([0, 1], [0, 1])], parameters={"pattern": "shifting"})
    assert result[0].spread == 0.3


def test_missing_cells_do_not_bend_the_profile():
    values = np.add.outer([0.0, 10, 50, 200], [-1, 0, 1, 9])
    values[[3, 0, 1], [0, 2, 1]] = values[:, 3] = np.nan
    result = result_of(values, [(range(4), range(4))], parameters={"pattern": "shifting"})
    np.testing.assert_allclose(result[0].profile, [-1, 0, 1, np.nan], atol=1e-9)


def test_to_frame_has_a_row_for_each(result):
    frame = result.to_frame()
    assert frame["rows"].tolist() == [rows for rows, _ in FIGURE_1]
    assert frame.loc[2, ["n_genes", "n_samples", "p_value"]].tolist() == [4, 3, 0.3]
    assert frame.loc[2, "samples"] == ["s1", "s4", "s6"]
    assert list(result[:0].to_frame()) == list(frame)


@pytest.mark.parametrize("scores", [{"p": [1, 2]}, {"p": list("abc")}, {"spread": [1, 2, 3]}])
def test_bad_scores_are_refused(result, scores):
    with pytest.raises(InputError, match="score"):
        result.with_scores(**scores)


def test_display_is_short_and_says_what_is_left_out():
    pairs = random_pairs(np.random.default_rng(0), 500, (50, 20))
    result = result_of(np.ones((50, 20)), pairs, complete=False)
    for shown in (repr(result), result._repr_html_()):
        assert "incomplete" in shown
        assert "490 more" in shown
        assert len(shown) < 2500
    assert "before pruning" in repr(result.prune(delete=0.5))
    assert repr(result[:0]).startswith("0 scaling biclusters")


def test_names_stay_text_on_display():
    frame = pd.DataFrame(np.ones((2, 2)), ["<script>", "a\x1b[2J"], ["<img src=x>", "b"])
    result = result_of(frame, [([0, 1], [0, 1])])
    for page in (result._repr_html_(), result[0]._repr_html_()):
        assert "&lt;script&gt;" in page
        assert "<script" not in page and "<img" not in page
    assert "\x1b" not in repr(result)


def test_displays_show_symbols_where_the_file_has_them():
    info = pd.DataFrame({"GENE_NAME": "a protein", "GENE_SYMBOL": ["TP53", "---", "MYC"]})
    matrix = replace(as_matrix(pd.DataFrame(np.ones((3, 2)), ["p1", "p2", "p3"])), gene_info=info)
    result = result_of(matrix, [([0, 1], [0, 1])])
    assert "TP53, p2" in repr(result) and "TP53, p2" in result._repr_html_()
    assert "TP53" in result[0]._repr_html_() and "p1" in result[0]._repr_html_()
    assert result[0].genes == ["p1", "p2"]


def test_a_discovered_result_shows_the_metrics_only_once_pruned():
    result = result_of(np.ones((3, 2)), [([0, 1], [0, 1])], "discover")
    assert repr(result).startswith("1 finding in 3 genes") and "Element_Sum" not in repr(result)
    assert "before pruning" in repr(result.prune(delete=0.1))
