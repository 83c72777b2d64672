"""The paper's range multigraph, for inspection. The search never builds it whole."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dmc.criteria import Criteria
from dmc.errors import InputError
from dmc.io.convert import as_matrix
from dmc.mining.shifting import Shifting

MAX_MEMBERS = 20_000_000
FIELDS = ["column_a", "column_b", "sample_a", "sample_b", "low", "high", "weight", "rows", "genes"]


def range_graph(
    matrix: Any,
    *,
    epsilon: float,
    min_rows: int,
    pattern: str = "scaling",
    zero_as: float | None = None,
    layer: str | None = None,
) -> pd.DataFrame:
    """The range multigraph: for each two columns, each largest set of genes that shares a ratio.

    The parameters are those of `dmc.mine`. A graph whose edges hold more than 20 million genes
    in all is refused: pass fewer columns.

    Returns
    -------
    DataFrame
        One row for each edge from `column_a` to a later `column_b`, which are named in `sample_a`
        and `sample_b`. Its genes, in `rows` and `genes`, have ratios a / b from `low` to `high`
        (under shifting, differences a - b). `weight` is the paper's: the larger magnitude over
        the smaller (under shifting, `high - low`).
    """
    criteria = Criteria(epsilon, min_rows, 2, pattern, zero_as=zero_as)
    labelled = as_matrix(matrix, layer=layer)
    shifting = Shifting(labelled.values, criteria)
    compared, window = shifting.convert(labelled.values), shifting.thresholds.window
    off_by = shifting.rounding_floor + shifting.rounding_share * np.abs(compared)
    names, edges, members = labelled.genes.to_numpy(object), [], 0
    for a, b in combinations(range(len(labelled.samples)), 2):
        slack = off_by[:, a] + off_by[:, b]
        ranges = _ranges(compared[:, a] - compared[:, b], slack, window, min_rows)
        members += sum(map(len, ranges))
        if members > MAX_MEMBERS:
            raise InputError(
                f"the range graph holds more than {MAX_MEMBERS:,} genes in its edges:"
                " pass fewer columns, lower epsilon or raise min_rows"
            )
        for rows in map(np.sort, ranges):
            bounds = _bounds(labelled.values[rows[:, None], [a, b]].astype(float), criteria)
            samples = labelled.samples[a], labelled.samples[b]
            edges.append((a, b, *samples, *bounds, rows.tolist(), names[rows].tolist()))
    return pd.DataFrame(edges, columns=FIELDS)


def _ranges(
    differences: np.ndarray, slack: np.ndarray, window: float, min_rows: int
) -> list[np.ndarray]:
    order = np.argsort(differences)[: np.count_nonzero(~np.isnan(differences))]
    least = np.maximum.accumulate((differences - slack)[order])
    most = np.minimum.accumulate((differences + slack)[order][::-1])[::-1]
    stops = np.searchsorted(least, most + window, side="right")
    is_maximal = np.diff(stops, prepend=0) > 0
    starts = np.flatnonzero(is_maximal & (stops - np.arange(len(order)) >= min_rows))
    return [order[start : stops[start]] for start in starts]


def _bounds(cells: np.ndarray, criteria: Criteria) -> tuple[float, float, float]:
    if criteria.pattern == "shifting":
        differences = cells[:, 0] - cells[:, 1]
        return differences.min(), differences.max(), np.ptp(differences)
    if criteria.zero_as is not None:
        cells[cells == 0] = criteria.zero_as
    ratios = cells[:, 0] / cells[:, 1]
    return ratios.min(), ratios.max(), np.abs(ratios).max() / np.abs(ratios).min()
