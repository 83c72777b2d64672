"""Names and annotations as text, in a `Matrix` and in messages."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

LONGEST_SHOWN, MOST_LISTED = 40, 8


def shown(name: str) -> str:
    """A user's text within a message: quoted, short, on one line, with no control codes."""
    return repr(name if len(name) <= LONGEST_SHOWN else name[: LONGEST_SHOWN - 3] + "...")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def preview(names: Sequence[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def listed(names: Sequence[str], most: int = MOST_LISTED) -> str:
    """`preview` for a message, where each name is `shown`."""
    return preview(list(map(shown, names)), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_texts(column: "pd.Series[Any] | pd.Index[Any]") -> list[str]:
    """Cells of any type as text, empty where missing."""
    if isinstance(column, pd.MultiIndex):
        return ["_".join(map(str, levels)) for levels in column]
    # Through NumPy, a float32 prints with its own digits and not a float64's.
    cells = column.to_numpy() if column.dtype == "float32" else column.tolist()
    gaps = column.isna().tolist()
    return ["" if gap else str(cell) for cell, gap in zip(cells, gaps, strict=True)]


def info_table(columns: Iterable[tuple[str, Sequence[str]]]) -> pd.DataFrame | None:
    """Annotations for `Matrix.gene_info` or `sample_info`. A repeated heading gets a number."""
    table: dict[str, Sequence[str]] = {}
    repeats: dict[str, int] = {}
    for name, cells in columns:
        heading = name
        while heading in table:
            repeats[name] = repeats.get(name, 1) + 1
            heading = f"{name} ({repeats[name]})"
        table[heading] = cells
    return pd.DataFrame(table) if table else None


def frame_info(frame: pd.DataFrame) -> pd.DataFrame | None:
    return info_table((str(name), as_texts(column)) for name, column in frame.items())


def text_columns(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A user's table as text, with its index as the first column unless that only counts rows."""
    counts_rows = isinstance(table.index, pd.RangeIndex)
    table = pd.DataFrame(table).reset_index(drop=counts_rows, allow_duplicates=True)
    cells = frame_info(table.convert_dtypes())  # so that an id among gaps is 7157, not 7157.0
    return pd.DataFrame() if cells is None else cells
