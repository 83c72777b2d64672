"""Delimited text, as R, spreadsheets and people save it."""

from dataclasses import replace

import pandas as pd

from dmc.errors import InputError
from dmc.io.formats.long_table import long_layout, starts_long, widened
from dmc.io.labels import info_table
from dmc.io.options import NONE, ReadOptions
from dmc.io.parsing.body import read_body
from dmc.io.parsing.columns import choose_columns
from dmc.io.parsing.fields import find_separator, split
from dmc.io.parsing.header import find_header
from dmc.io.parsing.layout import Layout
from dmc.io.parsing.lines import Lines
from dmc.io.parsing.summaries import without_summary_rows
from dmc.matrix import Matrix

NAME = "delimited text"


def recognises(lines: Lines) -> bool:
    return True


def read(lines: Lines, options: ReadOptions, known: int = 0, ragged: bool = False) -> Matrix:
    """Read a table whose first `known` columns, if any, are the ids and annotations."""
    _skip_preamble(lines, options)
    head = lines.head()
    separator = options.separator or find_separator(head)
    header = find_header([(number, split(text, separator)) for number, text in head], options)
    rows = [fields for _, fields in header.body]
    if header.names is None:
        options = replace(options, header=NONE)
    names = header.names or [""] * sorted(map(len, rows))[len(rows) // 2]
    is_long = not known and starts_long(names, rows, options)
    layout = (
        long_layout(names, rows, options)
        if is_long
        else choose_columns(names, rows, options, known)
    )
    lines.skip_to(header.body[0][0])
    matrix = read_body(lines, separator, layout, options, ragged=ragged)
    matrix = replace(matrix, sample_info=sample_fields(header.sample_fields, layout))
    matrix = without_summary_rows(matrix)
    return matrix if known else widened(matrix, layout, options, is_long)


def _skip_preamble(lines: Lines, options: ReadOptions) -> None:
    if options.header is not None and options.header != NONE:
        lines.skip_to(int(options.header))
        if [number for number, _ in lines.peek(1)] != [int(options.header)]:
            raise InputError(f"line {options.header} is empty, so it cannot be the header")
        return
    # The last comment stays, since it may be the header.
    while [text[0] for _, text in lines.peek(2)] == ["#", "#"]:
        lines.take("the header")


def sample_fields(rows: list[list[str]], layout: Layout) -> pd.DataFrame | None:
    """Rows that describe the samples, each named by its first filled cell before them."""
    padded = [row + [""] * (len(layout.names) - len(row)) for row in rows]
    return info_table(
        (
            next(filter(None, row[: layout.samples[0]]), "field"),
            [row[column] for column in layout.samples],
        )
        for row in padded
        if any(row[layout.samples[0] :])
    )
