from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dmc.datasets import paper_example, simulate
from dmc.errors import InputError
from dmc.mining.api import mine
from dmc.preprocess.preparing import read_matrix
from tests.biclusters.naive import FIGURE_1, cells, pairs_of

SMALL = {"n_genes": 300, "n_samples": 16, "cluster_rows": (16, 20), "cluster_cols": (5, 8)}


def test_the_paper_example_has_its_three_biclusters():
    assert pairs_of(mine(paper_example(), epsilon=0.01, min_rows=3, min_cols=3)) == FIGURE_1


def test_the_defaults_are_the_papers():
    matrix, truth = simulate()
    assert matrix.shape == (5000, 40)
    assert [bicluster.shape for bicluster in truth] == [(200, 8)] * 10
    assert truth.metrics["element_sum"] - truth.metrics["coverage"] == 2 * 100 * 4
    assert 0.05 < truth.spreads.min() <= truth.spreads.max() <= 1.03**2 - 1


@pytest.mark.parametrize("pattern", ["scaling", "shifting"])
@pytest.mark.parametrize(("overlap", "noise"), [(0, 0.02), (0.5, 0), (1, 0.03)])
def test_mining_finds_what_was_planted(pattern, overlap, noise):
    matrix, truth = simulate(**SMALL, overlap=overlap, noise=noise, pattern=pattern)
    found = [cells(pair) for pair in pairs_of(mine(matrix, **truth.parameters))]
    assert all(any(cells(pair) <= span for span in found) for pair in pairs_of(truth))
    assert (truth.metrics["overlap"] > 0) == (overlap > 0)
    assert {bicluster.shape[0] for bicluster in truth} <= set(range(16, 21))


def test_genes_are_used_again_when_they_run_out():
    truth = simulate(40, 60, n_clusters=8, cluster_rows=10, cluster_cols=3, overlap=0).truth
    assert truth.metrics["coverage"] == 8 * 10 * 3


@pytest.mark.parametrize("seed", range(5))
def test_crowded_overlaps_do_not_spoil_each_other(seed):
    sizes = {"cluster_rows": (4, 30), "cluster_cols": (2, 6)}
    truth = simulate(400, 6, n_clusters=20, **sizes, overlap=1, noise=0, seed=seed).truth
    assert truth.spreads.max() == 0


def test_the_seed_decides():
    first, again, other = (simulate(**SMALL, seed=seed).matrix for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_genes": 100}, "cluster_rows"),
        ({"cluster_cols": (9, 7)}, "cluster_cols"),
        ({"overlap": 20}, "overlap"),
        ({"noise": -1}, "noise"),
        ({"pattern": "constant"}, "pattern"),
        ({"n_genes": 200, "n_samples": 8}, "do not fit"),
        ({"n_genes": 10**6, "n_samples": 10**6}, "size limit"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        simulate(**options)


def test_the_example_file_has_its_five_biclusters():
    matrix = read_matrix(Path(__file__).parents[1] / "examples" / "matrix.tsv")
    assert len(mine(matrix, epsilon=0.05, min_rows=20, min_cols=5)) == 5
