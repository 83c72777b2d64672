"""What a column's cells say about its role, and when they leave too much doubt to go on."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, takewhile

import numpy as np

from dmc.errors import InputError, option
from dmc.io.labels import shown
from dmc.io.parsing.layout import reference
from dmc.io.parsing.names import stem
from dmc.io.parsing.numbers import NUMBER_LIKE, Notation, is_missing

FRACTION = re.compile(r"-?\d+[.,]\d+")
FEW_ROWS, ROWS_FOR_CORRELATION = 10, 50
EDGE_COLUMNS = 12


class Column:
    """Some cells of a column."""

    def __init__(self, position: int, name: str, cells: Sequence[str], markers: Sequence[str] = ()):
        self.position, self.name, self.cells = position, name, cells
        self.is_blank = not name and not any(cells)
        self.numbers = list(filter(NUMBER_LIKE.fullmatch, cells))
        others = set(cells).difference(self.numbers, markers)
        self.words = sum(not is_missing(cell) for cell in others)  # distinct ones

    @cached_property
    def is_text(self) -> bool:
        """A few words among numbers are bad cells, even if one of them repeats."""
        if self.words <= len(self.numbers):
            return False
        # Ids and chromosomes may be whole numbers, but measurements have fractions.
        return self.position == 0 or self.words > 10 * self.fractions

    @cached_property
    def fractions(self) -> int:
        return sum(FRACTION.fullmatch(cell) is not None for cell in self.numbers)

    @cached_property
    def is_whole(self) -> bool:
        return bool(self.numbers) and not self.is_text and all(map(str.isdecimal, self.numbers))

    @property
    def is_fractional(self) -> bool:
        return 2 * self.fractions > len(self.cells)

    @property
    def is_distinct(self) -> bool:
        return len(set(self.numbers)) == len(self.numbers)

    @cached_property
    def values(self) -> np.ndarray:
        """Roughly, with 0 for whatever is no number."""
        parsed = [Notation().parse(cell.replace(",", ".")) for cell in self.cells]
        return np.nan_to_num(np.array(parsed, float), posinf=0, neginf=0).clip(-1e100, 1e100)

    @property
    def label(self) -> str:
        return f"column {self.position + 1} ({shown(self.name)})"


def refuse_doubtful(samples: list[Column], columns: list[Column], names: list[str]) -> None:
    """Stop at a column of numbers that stands apart from the samples by name, and by more."""
    samples = [column for column in samples if column.numbers]
    if len(samples) < 2:
        return
    first = samples[0]
    texts = {column.position for column in columns if column.is_text}
    order = sorted({column.position for column in samples} | texts)
    runs = [len(list(run)) for is_text, run in groupby(order, texts.__contains__) if not is_text]
    # Equal runs are samples, each with its flags.
    if len(set(runs)) > 1 and not _in_series(first, samples[runs[0] :]):
        if runs[0] > sum(runs[1:]):
            raise doubt(samples[runs[0]], "comes after a column of text", None, first, names)
        raise doubt(first, "comes before a column of text", samples[runs[0]], first, names)
    core = samples[len(samples) // 2 :][:3] if len(samples) < 7 else samples[-5:-2]

    def is_odd(column: Column) -> bool:
        others = [other for other in core if other is not column]
        return bool(others) and not _in_series(column, samples) and differs(column, others)

    if odd := list(takewhile(is_odd, samples[: min(EDGE_COLUMNS, len(samples) - 1)])):
        raise doubt(first, "holds numbers unlike the samples'", samples[len(odd)], first, names)
    if len(samples) > 2 and is_odd(samples[-1]):
        raise doubt(samples[-1], "holds numbers unlike the samples'", None, first, names)


def doubt(
    column: Column, reason: str, next_sample: Column | None, first: Column, names: list[str]
) -> InputError:
    way_out = option("set_aside", reference(names, column.position))
    if next_sample is not None:
        way_out = option("first_sample", reference(names, next_sample.position))
    return InputError(
        f"{column.label} {reason}, so it may be an annotation; give {way_out} if it is,"
        f" or {option('first_sample', reference(names, first.position))} if it is a sample"
    )


def _in_series(column: Column, samples: list[Column]) -> bool:
    own = stem(column.name)
    return any(other is not column and stem(other.name) == own for other in samples)


def differs(column: Column, samples: list[Column]) -> bool:
    """As ids, lengths and GC contents differ from measurements."""
    least = min(map(float, column.numbers)) if column.is_whole else 0
    if len(column.numbers) < FEW_ROWS:  # these show nothing, unless they are far apart
        largest = max(abs(s.values).max() for s in samples)
        return len(column.numbers) > 2 and least > max(200, 20 * largest)
    if least >= 20 and all(not s.is_whole or (s.values < 10).mean() > 0.3 for s in samples):
        return True
    if len(samples) < 2:
        return False
    if column.is_whole and np.ptp(column.values) and all(s.is_fractional for s in samples):
        return True
    is_share = column.is_fractional and 0 <= column.values.min() < column.values.max() <= 1
    if is_share and all(np.median(s.values) > 2 for s in samples):
        return True
    if all(s.is_whole for s in samples) and (column.values % 1 > 0).mean() > 0.8:
        return True
    # Most of the variation in counts and intensities is between genes, so samples agree on it.
    if len(column.numbers) < ROWS_FOR_CORRELATION or any(s.values.min() < 0 for s in samples):
        return False
    between = [_rank_correlation(samples[0], other) for other in samples[1:]]
    return min(between) > 0.85 and max(_rank_correlation(column, s) for s in samples) < 0.4


def _rank_correlation(a: Column, b: Column) -> float:
    x, y = (np.searchsorted(np.sort(column.values), column.values) for column in (a, b))
    return float(np.corrcoef(x, y)[0, 1]) if x.any() and y.any() else 0.0
