"""Every pattern as a shifting one, which is all that the kernels know."""

import math
from typing import NamedTuple

import numpy as np

from dmc.criteria import Criteria, compared_values, rounding, window
from dmc.errors import InputError, option
from dmc.mining.outliers import largest_usable_size

LARGEST = 1e150  # differences of larger values could overflow
FLOAT_LOG_LIMIT = 745.0  # no float64 has a natural log of greater size


class Thresholds(NamedTuple):
    window: float
    gene_window: float
    column_window: float
    min_genes: int
    min_columns: int
    gene_change: float
    column_change: float = 0.0

    def transposed(self) -> "Thresholds":
        window, gene_window, column_window, min_genes, min_columns, change, _ = self
        return Thresholds(window, column_window, gene_window, min_columns, min_genes, 0.0, change)


class Shifting:
    """Values and windows under which a matrix's biclusters are shifting ones, with no signs.

    The rule on signs says that they shift exactly. So it holds if and only if a bicluster stays
    coherent when the negative cells are moved further than any window reaches.
    """

    def __init__(self, values: np.ndarray, criteria: Criteria) -> None:
        self._criteria, self._ceiling, self.sign_step = criteria, math.inf, 0.0
        lows, highs = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        self.usable_rows = ~np.isnan(lows)
        extremes = np.concatenate([lows[self.usable_rows], highs[self.usable_rows]])
        coherence, row, column = (
            window(tolerance, criteria.pattern)
            for tolerance in (criteria.epsilon, criteria.delta_row, criteria.delta_col)
        )
        if criteria.pattern == "scaling":
            if criteria.zero_as is None:
                self.usable_rows &= (lows != 0) | (highs != 0)
            if min(extremes.min(initial=0), criteria.zero_as or 0) < 0:
                widest = max(x for x in (coherence, row, column) if x < math.inf)
                self.sign_step = 2 * _log_span(values, criteria.zero_as) + widest + 1
            self.largest = FLOAT_LOG_LIMIT + self.sign_step
        else:
            self.largest = float(np.abs(extremes).max(initial=0))
            if self.largest > LARGEST:
                raise InputError(
                    f"the matrix holds values beyond {LARGEST:g}: declare them"
                    f" with {option('missing', ...)} when reading it"
                )
            sizes = criteria.min_rows, criteria.min_cols
            usable = largest_usable_size(values, self.largest, coherence, *sizes)
            if usable < self.largest:
                self.largest = self._ceiling = usable
        self.rounding_floor, self.rounding_share = rounding(values.dtype, criteria.pattern)
        self.margin = 8 * (self.rounding_floor + self.rounding_share * self.largest) + 1e-290
        # Either delta also bounds coherence, and a narrower window makes a faster search.
        coherence = min(coherence, 2 * row, 2 * column, 8 * LARGEST)
        change = window(criteria.min_change or 0.0, criteria.pattern)
        self.thresholds = Thresholds(
            coherence, row, column, criteria.min_rows, criteria.min_cols, change
        )

    def convert(self, cells: np.ndarray) -> np.ndarray:
        """Any cells of the matrix as float64, with NaN for the unusable ones."""
        zero_as = self._criteria.zero_as
        compared = compared_values(cells, self._criteria.pattern, zero_as)
        if self.sign_step:
            compared += self.sign_step * (cells <= 0 if (zero_as or 0) < 0 else cells < 0)
        if self._ceiling < math.inf:
            compared[np.abs(compared) > self._ceiling] = np.nan
        return compared

    def row_spans(self, values: np.ndarray) -> np.ndarray:
        """At least the change of each row in any bicluster; NaN if it has no usable cell."""
        blocks = map(self.convert, np.array_split(values, 1 + values.size // 2**20))
        spans = [np.fmax.reduce(block, axis=1) - np.fmin.reduce(block, axis=1) for block in blocks]
        return np.concatenate(spans) + self.margin


def _log_span(values: np.ndarray, zero_as: float | None) -> float:
    """At least the distance between the logs of any two magnitudes."""
    sizes, also = np.abs(values), abs(zero_as or 1.0)
    least = min(float(sizes.min(initial=1, where=sizes > 0)), also)
    return math.log(max(float(np.fmax.reduce(sizes, axis=None, initial=1)), also)) - math.log(least)
