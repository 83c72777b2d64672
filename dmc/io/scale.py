"""Whether a matrix holds counts, other linear values, or logs. See docs/preparation.md."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from dmc.matrix import Matrix

Kind = Literal["counts", "linear", "log"]
KINDS = ("counts", "linear", "log")
CELLS_JUDGED = 100_000
LARGEST_LOG = 45  # the log2 of a mass spectrometer's intensity reaches about 40
SMALL_COUNT = 10


class Scale(NamedTuple):
    """`kind` is "log" for all values whose differences matter, z-scores too."""

    kind: Kind
    reason: str


def detect_scale(values: Any) -> Scale:
    """Judge the scale from about 100,000 cells, spread evenly over the matrix."""
    return judge_cells(spread_cells(values))


def judge_cells(cells: np.ndarray) -> Scale:
    filled = cells[cells != 0]
    if not filled.size:
        return Scale("linear", "no value is other than zero")
    lowest, low, middle, high, highest = np.quantile(filled, [0.001, 0.01, 0.5, 0.99, 0.999])
    negative = (filled < 0).mean()
    if _are_counts(cells, filled):
        return Scale("counts", "whole numbers, none negative, and some below 10")
    if negative > 0.25 and -low > high / 3:
        return Scale("log", "centred near zero, as log ratios and z-scores are")
    if highest > LARGEST_LOG:
        return Scale("linear", f"values above {LARGEST_LOG} are too large to be logs")
    if _are_ratios(cells, low, middle, high):
        return Scale("linear", "positive and skewed about 1, as ratios are")
    if lowest > -0.1 and highest < 1.1:
        return Scale("linear", "values from 0 to 1, as fractions are")
    return Scale("log", f"hardly any value is above {LARGEST_LOG}")


def scale_of(matrix: Matrix) -> Scale:
    """The scale that the user stated or that preparation gave, and otherwise the detected one."""
    if "scale" in matrix.source:
        return Scale(matrix.source["scale"], "as stated or prepared")
    return detect_scale(matrix.data)


def spread_cells(values: Any) -> np.ndarray:
    """Finite cells at an even stride, which shrinks if most of the matrix is missing."""
    size = math.prod(values.shape)
    stride = max(1, size // CELLS_JUDGED)
    while True:
        while math.gcd(stride, values.shape[-1]) > 1 and stride > 1:  # so as to meet every column
            stride -= 1
        if isinstance(values, np.ndarray):
            cells = values.flat[::stride]
        else:  # sparse
            cells = values[np.divmod(np.arange(0, size, stride), values.shape[1])]
        cells = cells[np.isfinite(cells)]
        if stride == 1 or cells.size > CELLS_JUDGED // 100:
            return cells.astype(np.float64)
        stride = max(1, stride // 30)


def _are_counts(cells: np.ndarray, filled: np.ndarray) -> bool:
    least = filled.min()
    if not 0 < least < SMALL_COUNT:  # rounded intensities stop at their background or a floor
        return False
    whole = (filled == np.rint(filled)).mean()
    if filled.size == cells.size:
        piled_on_floor = least > 1 and cells.size > 100 and (cells == least).mean() > 0.1
        return bool(whole == 1 and not piled_on_floor)
    # Programs that share out ambiguous reads leave most of their estimates whole.
    return bool(whole == 1 or (whole > 0.5 and filled.max() > LARGEST_LOG))


def _are_ratios(cells: np.ndarray, low: float, middle: float, high: float) -> bool:
    is_positive = (cells <= 0).mean() < 0.001
    return bool(
        is_positive and low < 1 and 0.5 < middle < 2 and high - middle > 1.2 * (middle - low)
    )
