"""The definition is symmetric, so the search may branch on either side. This is a first guess."""

import math

import numpy as np

from dmc.mining.shifting import Shifting, Thresholds

SAMPLE = 1000
# The model sees only the background. A real bicluster costs far more from its long side.
CAUTION = 100.0


def should_transpose(values: np.ndarray, usable: np.ndarray, shifting: Shifting) -> bool:
    """Branch on the shorter side, unless the other looks much cheaper."""
    rows, columns, thresholds = len(usable), values.shape[1], shifting.thresholds
    spreads = sampled_spreads(values, usable, shifting)
    rate = float(np.mean(spreads <= thresholds.window + shifting.margin))
    by_columns = _log_cost(rows, columns, thresholds, rate)
    by_rows = _log_cost(columns, rows, thresholds.transposed(), rate)
    if thresholds.min_columns == columns:
        return False  # there is only one set of columns to try
    if 2 * thresholds.min_columns > columns and thresholds.min_genes < thresholds.min_columns:
        return True  # two genes seldom agree in most samples, but two samples do in a few genes
    return by_rows + math.copysign(math.log(CAUTION), rows - columns) < by_columns


def sampled_spreads(values: np.ndarray, usable: np.ndarray, shifting: Shifting) -> np.ndarray:
    """Those of a fixed, even sample of 2 x 2 submatrices in the usable rows; some may be NaN."""
    spread = np.outer(np.sqrt([2, 3, 5, 7]), np.arange(1, SAMPLE + 1)) % 1
    (i, j), (a, b) = (
        _distinct_pairs(spread[2 * axis], spread[2 * axis + 1], size)
        for axis, size in enumerate((len(usable), values.shape[1]))
    )
    ia, ib, ja, jb = shifting.convert(values[usable[[i, i, j, j]], [a, b, a, b]])
    return np.abs(ia - ib - ja + jb)


def _distinct_pairs(first: np.ndarray, step: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    start = (first * size).astype(int)
    return start, (start + 1 + (step * (size - 1)).astype(int)) % size


def _log_cost(genes: int, columns: int, thresholds: Thresholds, rate: float) -> float:
    """A pass over the genes for each column set, at the depth where the background dies out."""
    depth, least = 2, thresholds.min_columns
    while (
        depth < columns / 2
        and 1 + genes * depth * (rate / 2) ** (depth - 1) >= thresholds.min_genes
    ):
        depth += 1
    choices = columns - max(least - depth, 0)
    log_sets = math.lgamma(choices + 1) - math.lgamma(depth + 1) - math.lgamma(choices - depth + 1)
    blocks = max(1, (least - 1) // 2)
    return math.log(genes) + log_sets - min(depth - 1, 2) * math.log(blocks)
