"""Wild cells: a few values, such as an undeclared -999, that cannot be measurements."""

import logging
from typing import NamedTuple

import numpy as np

from dmc.errors import option
from dmc.io.convert import row_blocks
from dmc.io.labels import counted
from dmc.io.scale import LARGEST_LOG, SMALL_COUNT, judge_cells, spread_cells
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

LEAST_WILD, GAP = 99, 3  # among logs, a wild cell is this large, and this many times the others
MOST_WILD = 0.3  # of the cells, if they all have one value
MOST_SCATTERED = 0.01  # of the cells, if not
SMALL_MARKERS = (-1, -9)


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
    may_mark = least in SMALL_MARKERS or least <= -LEAST_WILD
    if may_mark and _marks_gaps_in_amounts(cells, sample, least):
        return Range(least=0)
    may_be_logs = matrix.source.get("scale", "log") == "log"
    if may_be_logs and max(-least, most) >= LEAST_WILD and _stands_apart_from_logs(matrix, sample):
        return Range(-LARGEST_LOG, LARGEST_LOG)
    return Range()


def find_wild(matrix: Matrix, blank: bool = False) -> np.ndarray:
    """The values of the wild cells. With `blank`, those cells become missing, in place."""
    plausible, found = plausible_range(matrix), [np.empty(0)]
    for block in row_blocks(matrix.cells) if plausible != Range() else ():
        found.append(block[wild := plausible.excludes(block)])
        if blank:
            block[wild] = np.nan
    return np.concatenate(found)


def about_wild(values: np.ndarray) -> str:
    """What was found and what to do, or nothing."""
    if not values.size:
        return ""
    numbers, counts = np.unique(values, return_counts=True)
    commonest = float(numbers[counts.argmax()])
    marker = option("missing", int(commonest) if commonest.is_integer() else commonest)
    return (
        f"{counted(values.size, 'cell')} far outside the other values, such as {commonest:g};"
        f" if that marks missing cells, read the file with {marker}"
    )


def warn_of_wild(values: np.ndarray) -> None:
    if values.size:
        log.warning("Taken as missing: %s", about_wild(values))


def _marks_gaps_in_amounts(cells: np.ndarray, sample: np.ndarray, marker: float) -> bool:
    """Whether it is the one negative value."""
    others = sample[sample >= 0]
    if len(others) < len(sample) / 2:
        return False
    # -1 may be the log of a pseudocount, or a call such as loss (-1), neutral (0) and gain (1).
    are_calls = np.isin(others, range(SMALL_COUNT)).all()
    if marker == -1 and (are_calls or judge_cells(others).kind == "log"):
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
