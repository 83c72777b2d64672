"""Turn cells into correctly rounded numbers."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmc.errors import InputError, option

SPELLINGS = (
    *("", "NA", "N/A", "n.a.", "NaN", "-NaN", "<NA>", "null", "None", "missing"),
    *("-", "--", "---", ".", "?", "\N{EN DASH}", "\N{EM DASH}"),
    *("#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#NULL!"),
)
MISSING = frozenset(spelling.lower() for spelling in SPELLINGS)
NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.I | re.A)
# Anything that was meant as a number, so that its column is never taken for an annotation.
NUMBER_LIKE = re.compile(
    r"(?:[<>~≤≥$€(] ?)?[-+\u2212]?(?:[.,]?\d[\d.,'\s]*+(?:e[+-]?\d+)?[-%*)]?|inf|infinity)", re.I
)
GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[,'\s]\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:[.'\s]\d{3})+(?:,\d*)?"),
}


class BadCell(Exception):
    """Its one argument is the position of a cell that is neither a number nor missing."""


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def looks_numeric(cell: str) -> bool:
    return NUMBER_LIKE.fullmatch(cell) is not None


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers."""

    decimal: str = "."
    grouped: bool = False  # whether 1,234 (or 1.234 beside decimal commas) may mean 1234
    markers: tuple[str, ...] = ()  # the user's own for a missing cell

    @property
    def gaps(self) -> list[str]:
        """The usual spellings of a missing cell, for PyArrow, which minds letter case."""
        return [*{*SPELLINGS, *MISSING, *map(str.upper, SPELLINGS), *self.markers}]

    def parse(self, cell: str) -> float | None:
        """One cell's value, or None if it is neither a number nor missing."""
        if cell in self.markers or is_missing(cell):
            return math.nan
        cell = cell.replace("\N{MINUS SIGN}", "-")
        may_group = self.grouped or _other(self.decimal) not in cell  # spaces leave no doubt
        if may_group and GROUPED[self.decimal].fullmatch(cell):
            cell = re.sub(rf"[^-\d{self.decimal}]", "", cell)
        if self.decimal == ",":
            if "." in cell:
                return None
            cell = cell.replace(",", ".")
        return float(cell) if NUMBER.fullmatch(cell) else None

    def parse_all(self, cells: pa.StringArray) -> np.ndarray:
        """Like `parse`, but by PyArrow wherever the cells are plain numbers or gaps."""
        is_gap = pc.is_in(cells, pa.array(self.gaps))
        plain = pc.if_else(is_gap, None, cells) if is_gap.true_count else cells
        if self.decimal == ",":  # a point then groups thousands, and must make the cast fail
            plain = pc.replace_substring(pc.replace_substring(plain, ".", "?"), ",", ".")
        try:
            return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            coded = cells.dictionary_encode()
        parsed = [self.parse(cell.strip()) for cell in coded.dictionary.to_pylist()]
        if None in parsed:
            raise BadCell(coded.indices.index(parsed.index(None)).as_py())
        return np.array(parsed)[coded.indices.to_numpy()]


def find_decimal(cells: Iterable[tuple[int, str]], separator: str) -> Notation:
    """Judge the decimal mark by some of the samples' cells, each with its line number."""
    numbers = [(line, cell) for line, cell in cells if looks_numeric(cell)]
    marked = {mark: [item for item in numbers if mark in item[1]] for mark in ".,"}
    # A mark is decimal wherever it cannot be a thousands separator.
    proven = [
        mark
        for mark, other in (".,", ",.")
        if not all(GROUPED[other].fullmatch(cell) for _, cell in marked[mark])
    ]
    if proven:
        mark = max(proven, key=lambda mark: len(marked[mark]))
        return Notation(mark, grouped=any(mark in cell for _, cell in marked[_other(mark)]))
    doubtful = marked[","]
    if separator == ";" and len(marked["."]) < len(numbers):  # 1.234 beside 987
        doubtful = doubtful or marked["."]
    if doubtful:
        line, cell = doubtful[0]
        raise InputError(
            f"line {line}: {cell!r} could have a decimal mark or a thousands separator;"
            f" name the file's decimal mark with {decimal_options()}"
        )
    return Notation()


def decimal_options() -> str:
    return f"{option('decimal', 'point')} or {option('decimal', 'comma')}"


def _other(mark: str) -> str:
    return "," if mark == "." else "."
