"""Parquet, with the ids as a column or as a pandas index."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from dmc.errors import InputError
from dmc.io.files import library_reading
from dmc.io.formats.long_table import long_layout, starts_long, widened
from dmc.io.labels import as_texts
from dmc.io.options import NONE, ReadOptions
from dmc.io.parsing.body import bad_cell, labelled
from dmc.io.parsing.columns import choose_columns
from dmc.io.parsing.layout import Layout
from dmc.io.parsing.names import names_ids
from dmc.io.parsing.numbers import BadCell, Notation
from dmc.io.parsing.summaries import without_summary_rows
from dmc.limits import check_memory, check_size
from dmc.matrix import Matrix

NAME = "Parquet"
ROWS_JUDGED = 50


def read(path: Path, options: ReadOptions) -> Matrix:
    frame = _load(path)
    if frame.empty:
        raise InputError("the table is empty")
    levels = []
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame.index.name is not None:
        levels = [pd.Series(frame.index.get_level_values(i)) for i in range(frame.index.nlevels)]
    columns = [*levels, *(column for _, column in frame.items())]
    names = [str(level.name or "") for level in levels] + as_texts(frame.columns)
    only_numbers = all(column.dtype.kind in "iuf" for column in columns)
    if only_numbers and not levels and not names_ids(names[0]) and options.id_column is None:
        options = replace(options, id_column=NONE)
    head = zip(*(as_texts(column.iloc[:ROWS_JUDGED]) for column in columns), strict=True)
    rows = list(map(list, head))
    is_long = starts_long(names, rows, options)
    layout = long_layout(names, rows, options) if is_long else choose_columns(names, rows, options)
    single = all(columns[i].dtype == np.float32 for i in layout.samples)
    values = np.empty((len(frame), len(layout.samples)), np.float32 if single else np.float64)
    for sample, position in enumerate(layout.samples):
        values[:, sample] = _numbers(columns[position], position, layout, options)
    texts = {position: as_texts(columns[position]) for position in layout.others}
    return widened(without_summary_rows(labelled(values, layout, texts)), layout, options, is_long)


def _load(path: Path) -> pd.DataFrame:
    with library_reading(NAME), parquet.ParquetFile(path) as file:
        stated = file.metadata
        check_size(stated.num_rows, stated.num_columns, bytes_per_cell=24)  # Arrow, pandas, ours
        groups = map(stated.row_group, range(stated.num_row_groups))
        check_memory(sum(group.total_byte_size for group in groups), "the table")
        return file.read().to_pandas()


def _numbers(
    column: "pd.Series[Any]", position: int, layout: Layout, options: ReadOptions
) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    notation = Notation(options.decimal or ".", options.decimal is not None, options.missing)
    cells = as_texts(column)
    try:
        return notation.parse_all(pa.array(cells))
    except BadCell as bad:
        raise bad_cell(f"row {bad.args[0] + 1}", layout, position, cells[bad.args[0]]) from None
