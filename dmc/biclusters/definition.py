"""The definition of a bicluster in plain NumPy, for `verify`.

It repeats the search's arithmetic on purpose, and imports none of it: a mistake there must not
vouch for itself. A *stack* is biclusters of one shape, indexed by row, column and bicluster.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

FIRST_COLUMNS = 4  # enough to rule out most rows, before they are looked at one by one


@dataclass(frozen=True)
class Definition:
    compared: np.ndarray  # NaN marks an unusable cell
    negative: np.ndarray | None  # None if signs play no part
    coherence: float  # the three windows
    row_limit: float
    column_limit: float
    rounding: tuple[float, float]  # a cell may be off by the first, plus this share of its size

    @classmethod
    def of(cls, values: np.ndarray, parameters: dict[str, Any]) -> "Definition":
        scaling = parameters["pattern"] == "scaling"
        data = values.astype(np.float64)  # the one copy; the steps below work in place
        data[np.isinf(data)] = np.nan
        stored, arithmetic = float(np.finfo(values.dtype).eps), 7 * float(np.finfo(float).eps)
        limits = []
        for name in ("epsilon", "delta_row", "delta_col"):
            tolerance = np.inf if parameters.get(name) is None else parameters[name]
            limits.append(math.log1p(tolerance) if scaling else tolerance)
        coherence, row, column = limits
        if not scaling:
            return cls(data, None, coherence, row, column, (0.0, stored + arithmetic))
        data[data == 0] = parameters.get("zero_as") or np.nan
        negative = data < 0
        np.log(np.abs(data, out=data), out=data)
        return cls(
            data, negative if negative.any() else None, coherence, row, column, (stored, arithmetic)
        )

    @cached_property
    def _most_slack(self) -> float:
        largest = np.fmax.reduce(np.abs(self.compared), axis=None, initial=0)
        return float(4 * self._slack(largest, largest))

    def transposed(self) -> "Definition":
        """The same biclusters, with rows and columns exchanged."""
        negative = None if self.negative is None else self.negative.T
        limits: dict[str, Any] = {"row_limit": self.column_limit, "column_limit": self.row_limit}
        return replace(self, compared=self.compared.T, negative=negative, **limits)

    def spreads(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Over usable cells. `rows` and `columns` have a column for each bicluster."""
        return _spreads(self.compared[rows[:, None], columns])

    def largest_cells(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.fmax.reduce(np.abs(self.compared[rows[:, None], columns]), axis=(0, 1))

    def breaches(self, rows: np.ndarray, columns: np.ndarray) -> dict[str, np.ndarray]:
        """For each rule, which biclusters break it."""
        stack = self.compared[rows[:, None], columns]
        broken = {
            "cells": np.isnan(stack).any(axis=(0, 1)),
            "coherence": self._incoherent(stack),
        }
        mixed = {}
        if self.negative is not None:
            signs = self.negative[rows[:, None], columns]
            for axis in (0, 1):
                mixed[axis] = (signs.any(axis) != signs.all(axis)).any(axis=0)
            # A row with two signs makes every column part of a pair in which all rows must agree.
            broken["signs"] = mixed[0] & mixed[1]
        for name, axis, limit in (
            ("delta_row", 1, self.row_limit),
            ("delta_col", 0, self.column_limit),
        ):
            if limit < np.inf:
                low, high = stack.min(axis), stack.max(axis)
                beyond = high - low > limit + self._slack(low, high)
                broken[name] = beyond.any(axis=0) | mixed.get(axis, False)
        return broken

    def unchanging(self, rows: np.ndarray, columns: np.ndarray, change: float) -> np.ndarray:
        """Which biclusters have a row that spans less than a window of `change`."""
        stack = self.compared[rows[:, None], columns]
        low, high = stack.min(axis=1), stack.max(axis=1)
        return (high - low < change - self._slack(low, high)).any(axis=0)

    def _slack(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        floor, share = self.rounding
        return 2 * floor + share * (np.abs(a) + np.abs(b))

    def _incoherent(self, stack: np.ndarray) -> np.ndarray:
        """Each 2 x 2 submatrix has its own slack, which matters only near the edge."""
        if stack.shape[1] > stack.shape[0]:
            stack = stack.swapaxes(0, 1)
        broken = np.zeros(stack.shape[2], bool)
        for column in range(1, stack.shape[1]):
            left, right = stack[:, :column], stack[:, column, None]
            half = self._slack(left, right) / 2
            lowest = np.fmin.reduce(left - right + half)
            doubtful = left - right - half - lowest > self.coherence
            for row in np.flatnonzero(doubtful.any(axis=(1, 2))):
                other, which = np.nonzero(doubtful[row] & ~broken)
                a, b = stack[row, other, which], stack[row, column, which]
                c, d = stack[:, other, which], stack[:, column, which]
                limit = self.coherence + (self._slack(a, d) + self._slack(b, c))
                broken[which[(np.abs((a + d) - (b + c)) > limit).any(axis=0)]] = True
        return broken

    def extendable(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Which of these valid biclusters could take another row.

        Every rule speaks of two rows at most, so a row fits if it fits each row that is there.
        """
        # Rows far from the bicluster's own pattern rule out the most, so they go first.
        stack = self.compared[rows[:, None], columns]
        oddness = np.ptp(stack - stack.mean(axis=0), axis=1)
        rows = np.take_along_axis(rows, np.argsort(-oddness, axis=0), axis=0)
        owners, candidates = self._candidate_rows(rows, columns)
        for member in rows:
            if not len(owners):
                break
            pairs = np.stack([member[owners], candidates])
            fits = ~np.any(list(self.breaches(pairs, columns[:, owners]).values()), axis=0)
            owners, candidates = owners[fits], candidates[fits]
        return np.isin(np.arange(rows.shape[1]), owners)

    def _candidate_rows(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """(bicluster, row) for the outside rows that cohere with a bicluster's first row."""
        by_column = self.compared.T
        low = by_column[columns[0]] - self.compared[rows[0], columns[0], None]
        high = low.copy()
        for column in columns[1:FIRST_COLUMNS]:
            gaps = by_column[column] - self.compared[rows[0], column, None]
            np.minimum(low, gaps, out=low)
            np.maximum(high, gaps, out=high)
        close = high - low <= self.coherence + self._most_slack
        close[np.arange(rows.shape[1]), rows] = False
        return np.nonzero(close)


def _spreads(stack: np.ndarray) -> np.ndarray:
    """The widest range, over two columns, of their difference. The transpose has the same."""
    if stack.shape[1] > stack.shape[0]:
        stack = stack.swapaxes(0, 1)
    widest = np.zeros(stack.shape[2])
    for column in range(1, stack.shape[1]):
        gaps = stack[:, :column] - stack[:, column, None]
        widest = np.fmax(widest, np.fmax.reduce(np.fmax.reduce(gaps) - np.fmin.reduce(gaps)))
    return widest
