"""Tables that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from dmc.io.text import create_text

FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(frame: pd.DataFrame | Iterable[pd.DataFrame], path: str | PathLike[str]) -> None:
    """Write a frame, or a long one in pieces, as TSV, or as CSV if named `.csv` or `.csv.gz`.

    An index is written if it has a name. Text that a spreadsheet would run as a formula gets a
    leading apostrophe.
    """
    delimiter = "," if str(path).lower().endswith((".csv", ".csv.gz")) else "\t"
    with create_text(Path(path)) as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        for number, piece in enumerate([frame] if isinstance(frame, pd.DataFrame) else frame):
            if _is_numbered_floats(piece):
                if number == 0:
                    writer.writerow(map(as_text, [piece.index.name, *piece.columns]))
                file.writelines(_float_lines(piece, delimiter))
                continue
            if any(name is not None for name in piece.index.names):
                piece = piece.reset_index(allow_duplicates=True)
            if number == 0:
                writer.writerow(map(as_text, piece.columns))
            writer.writerows(zip(*(_cells(column) for _, column in piece.items()), strict=True))


def _is_numbered_floats(frame: pd.DataFrame) -> bool:
    numbered = isinstance(frame.index, pd.RangeIndex) and frame.index.name is not None
    return (
        numbered and set(frame.dtypes) == {np.dtype(float)} and not np.isinf(frame).any(axis=None)
    )


def _float_lines(frame: pd.DataFrame, delimiter: str) -> Iterator[str]:
    """orjson prints floats as exactly as Python does, and many times faster."""
    for label, row in zip(frame.index, np.ascontiguousarray(frame), strict=True):
        cells = orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY).decode()[1:-1]
        yield f"{label},{cells}\n".replace("null", "").replace(",", delimiter)


def as_text(cell: Any) -> Any:
    """Keep a name from being read as a formula. Numbers pass as they are."""
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r", " ")  # csv leaves it unquoted, and it would start a new row
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell


def to_cells(column: pd.Series) -> list[Any]:
    """A column as plain Python values, with None for a missing one."""
    return (
        column.astype(object).where(column.notna(), None) if column.hasnans else column
    ).tolist()


def _cells(column: pd.Series) -> list[Any]:
    cells = to_cells(column)
    return cells if column.dtype.kind in "biuf" else [as_text(cell) for cell in cells]
