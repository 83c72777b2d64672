import numpy as np
import pytest

import dmc
from dmc.datasets import paper_example
from tests.mining.naive import pairs_of
from tests.shared import DATA, needs_shared, shared_script

FIGURE_1 = [
    ([1, 4, 8], [0, 1, 4, 6]),
    ([0, 7, 9], [1, 2, 4, 5]),
    ([0, 2, 6, 9], [1, 4, 6]),
]
TABLE_1 = {
    (40, 6): (1200, 334756, 6628),
    (40, 7): (106, 32782, 2234),
    (40, 8): (5, 1688, 682),
    (45, 6): (554, 169534, 5349),
    (45, 7): (35, 12082, 1483),
    (45, 8): (1, 392, 392),
    (50, 6): (243, 81456, 4178),
    (50, 7): (11, 4200, 961),
    (50, 8): (0, 0, 0),
}
HARD = (
    " overlap overlap-noisy outlier long long-variants long-many long-gasch change change-leukemia"
)
WORKLOADS = (
    "table1 yeast elutriation arabidopsis planted planted-tight wide cohort compendium atlas"
)


def test_figure_1():
    result = dmc.mine(paper_example(), epsilon=0.01, min_rows=3, min_cols=3)
    assert pairs_of(result) == FIGURE_1
    assert (result[0].genes, result[0].samples) == (["g1", "g4", "g8"], ["s0", "s1", "s4", "s6"])


def test_figure_1_with_two_columns():
    assert pairs_of(dmc.mine(paper_example(), epsilon=0.01, min_rows=3, min_cols=2)) == [
        *FIGURE_1,
        ([0, 2, 6, 7, 9], [1, 4]),
        ([1, 3, 4, 8], [0, 1]),
        ([1, 4, 5, 8], [0, 4]),
    ]


@needs_shared
@pytest.mark.parametrize(("min_rows", "min_cols"), TABLE_1)
def test_table_1(min_rows, min_cols):
    yeast = dmc.read_matrix(DATA / "expression" / "yeast.tsv")
    result = dmc.mine(yeast, epsilon=0.001, min_rows=min_rows, min_cols=min_cols, zero_as=0.001)
    figures = tuple(result.metrics[name] for name in ("clusters", "element_sum", "coverage"))
    assert figures == TABLE_1[min_rows, min_cols]


@needs_shared
@pytest.mark.parametrize(
    ("name", "dtype"),
    [*((name, "float64") for name in (WORKLOADS + HARD).split()), ("elutriation", "float32")],
)
def test_workload(name, dtype):
    workloads = shared_script("workloads")
    options = dict(vars((workloads.WORKLOADS | workloads.HARD)[name]))
    result = dmc.mine(options.pop("load")().astype(dtype), **options)
    assert workloads.fingerprint(pairs_of(result)) == workloads.answer(name)


def test_blocks_that_share_many_columns_are_not_walked_subset_by_subset():
    rng = np.random.default_rng(0)
    matrix = rng.normal(0, 1, (400, 70))
    blocks = [list(range(60)), list(range(60, 110)), list(range(110, 150))]
    for rows in blocks:
        matrix[rows, :60] = rng.normal(0, 1, (len(rows), 1)) + rng.normal(0, 1, 60)
    matrix[blocks[1], 1:60] = matrix[blocks[0][:50], 1:60]  # these two differ in one column only
    result = dmc.mine(
        matrix, pattern="shifting", epsilon=1e-6, min_rows=30, min_cols=4, time_limit=60
    )
    assert pairs_of(result) == [
        (blocks[0] + blocks[1], list(range(1, 60))),
        (blocks[0], list(range(60))),
        (blocks[2], list(range(60))),
    ]


@pytest.mark.parametrize("fill", [0.0, np.nan, np.inf])
def test_a_matrix_without_usable_cells_has_no_biclusters(fill):
    assert len(dmc.mine(np.full((5, 4), fill), epsilon=1, min_rows=2, min_cols=2)) == 0


@pytest.mark.parametrize("scale", [1e-300, 1e-6, 1e12, 1e140])
@pytest.mark.parametrize("pattern", ["scaling", "shifting"])
def test_a_constant_matrix_of_any_magnitude_is_one_bicluster(scale, pattern):
    result = dmc.mine(
        np.full((300, 40), -scale), pattern=pattern, epsilon=0, min_rows=2, min_cols=2
    )
    assert pairs_of(result) == [(list(range(300)), list(range(40)))]


def test_a_few_genes_that_conflict_in_one_column_do_not_stop_the_others_closing():
    matrix = np.random.default_rng(0).normal(0, 1, (1, 60)).repeat(40, axis=0)
    matrix[:2, 0] += [0.08, -0.08]
    options = {"epsilon": 0.1, "min_rows": 10, "min_cols": 4, "time_limit": 60}
    assert pairs_of(dmc.mine(matrix, pattern="shifting", **options)) == [
        (list(range(40)), list(range(1, 60))),
        ([0, *range(2, 40)], list(range(60))),
        (list(range(1, 40)), list(range(60))),
    ]


def test_more_equal_genes_than_a_short_counter_holds():
    matrix = np.random.default_rng(0).normal(0, 1, (40_000, 4))
    matrix[:34_000, :3] = 0
    result = dmc.mine(matrix, pattern="shifting", epsilon=1e-6, min_rows=33_000, min_cols=3)
    assert pairs_of(result) == [(list(range(34_000)), [0, 1, 2])]
