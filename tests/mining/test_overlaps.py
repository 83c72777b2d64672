"""Work follows the size of the answer. It is counted in steps of the search, not timed."""

import numpy as np
import pytest

import dmc
from dmc.criteria import Criteria
from dmc.mining.kernels.walk import FINISHED
from dmc.mining.kernels.workspace import make_found, make_workspace
from dmc.mining.routes import Routes
from dmc.mining.scheduling.stages import NO_PATH, advance
from tests.mining.cases import overlapping_case
from tests.mining.naive import pairs_of

EFFORT = 4 * 10**9  # about a second's; the subsets of 45 columns would take a million times that


def finishes(matrix, options):
    route = Routes(matrix, Criteria(**options))["samples"]
    work, found = make_workspace(route.problem), make_found(route.problem)
    work.frames["stop"][0] = route.seeds
    return (
        advance(route.problem, work, np.arange(route.seeds), NO_PATH, found, EFFORT)[1] == FINISHED
    )


def planted_answer(owner, least_rows, least_columns):
    """Genes of one block's cells agree, so a bicluster is a set of genes with equal owners."""
    kinds, kind_of = np.unique(owner, axis=0, return_inverse=True)
    found = set()
    for subset in range(1, 2 ** len(kinds)):
        some = kinds[[subset >> at & 1 == 1 for at in range(len(kinds))]]
        # Two genes cohere where both are in blocks, and their blocks' offsets differ alike.
        columns = np.flatnonzero((some == some[0]).all(axis=0) & (some[0] > 0))
        rows = np.flatnonzero((kinds[:, columns] == some[0, columns]).all(axis=1)[kind_of])
        if len(rows) >= least_rows and len(columns) >= least_columns:
            found.add((tuple(rows.tolist()), tuple(columns.tolist())))
    return sorted((list(rows), list(columns)) for rows, columns in found)


@pytest.mark.parametrize("seed", range(24))
def test_wide_blocks_that_overlap(seed):
    matrix, options, owner = overlapping_case(seed)
    assert finishes(matrix, options)
    assert sorted(pairs_of(dmc.mine(matrix, **options))) == planted_answer(owner, 10, 7)


@pytest.mark.parametrize("kind", ["epsilon", "delta_col", "delta_row"])
def test_blocks_in_a_chain_where_only_neighbours_agree(kind):
    rng = np.random.default_rng(0)
    matrix, step = rng.normal(0, 1e5, (90, 60)), 0.7 * np.arange(3)
    thirds = np.repeat(step, 20)
    options = {"pattern": "shifting", "epsilon": 1.0, "min_rows": 10, "min_cols": 7, kind: 1.0}
    matrix[:60] = {
        "epsilon": np.outer(thirds, np.arange(60) % 2),
        "delta_col": np.outer(thirds, np.ones(60)),
        "delta_row": np.outer(np.ones(60), thirds),
    }[kind] + rng.uniform(0, 0.05, (60, 60))
    assert finishes(matrix, options)
    shapes = [(len(rows), len(columns)) for rows, columns in pairs_of(dmc.mine(matrix, **options))]
    halves = [(60, 30)] * 2 if kind == "epsilon" else []
    assert shapes == [(60, 40) if kind == "delta_row" else (40, 60)] * 2 + halves
