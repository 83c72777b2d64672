"""Wild cells: a few values, such as an undeclared -999, that cannot be measurements."""

from typing import NamedTuple

import numpy as np

from dmc.io.convert import row_blocks
from dmc.io.scale import LARGEST_LOG, judge_cells, spread_cells
from dmc.matrix import Matrix

LEAST_WILD, GAP = 99, 3  # among logs, a wild cell is this large, and this many times the others
MOST_WILD = 0.3  # of the cells, if they all have one value
MOST_SCATTERED = 0.01  # of the cells, if not
MARKERS = (-1, -9, -99, -999, -9999, -99999)


class Range(NamedTuple):
    """The values that count as measurements."""

    least: float = -np.inf
    most: float = np.inf

    def excludes(self, values: np.ndarray) -> np.ndarray:
        return (values < self.least) | (values > self.most)


def plausible_range(matrix: Matrix) -> Range:
    cells = matrix.cells
    least, most = (float(end.reduce(cells, None, initial=0)) for end in (np.fmin, np.fmax))
    sample = spread_cells(matrix.data)
    if not sample.size:
        return Range()
    if least in MARKERS and _marks_gaps_in_amounts(cells, sample, least):
        return Range(least=0)
    if max(-least, most) >= LEAST_WILD and _stands_apart_from_logs(matrix, sample):
        return Range(-LARGEST_LOG, LARGEST_LOG)
    return Range()


def _marks_gaps_in_amounts(cells: np.ndarray, sample: np.ndarray, marker: float) -> bool:
    """Whether it is the one negative value. Among logs, -1 may be the log of a pseudocount."""
    others = sample[sample >= 0]
    if len(others) < len(sample) / 2 or (marker == -1 and judge_cells(others).kind == "log"):
        return False
    return not any(((block < 0) & (block > marker)).any() for block in row_blocks(cells))


def _stands_apart_from_logs(matrix: Matrix, sample: np.ndarray) -> bool:
    others = sample[np.abs(sample) <= LARGEST_LOG]
    if len(others) < (1 - MOST_WILD) * len(sample) or judge_cells(others).kind == "counts":
        return False
    found, largest_other = [], 0.0
    for block in row_blocks(matrix.cells):
        sizes = np.abs(block)
        found.append(block[sizes > LARGEST_LOG])
        largest_other = max(largest_other, sizes.max(initial=0, where=sizes <= LARGEST_LOG))
        if (np.abs(found[-1]) < max(LEAST_WILD, GAP * largest_other)).any():
            return False
    wild = np.concatenate(found)
    if len(np.unique(wild)) == 1 and (wild[0] < 0 or set(f"{wild[0]:.0f}") == {"9"}):
        return True
    if matrix.is_sparse or len(wild) > max(1, MOST_SCATTERED * matrix.cells.size):
        return False
    # A solid block of huge values may be a finding.
    rows, columns = np.nonzero(np.abs(matrix.values) > LARGEST_LOG)
    height, width = len(np.unique(rows)), len(np.unique(columns))
    return min(height, width) < 3 or 4 * len(wild) < height * width or len(wild) < 2 * height
