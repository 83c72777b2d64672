"""Read a table's rows into a matrix, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dmc import limits
from dmc.errors import InputError, option
from dmc.io.labels import counted, info_table, shown
from dmc.io.options import ReadOptions
from dmc.io.parsing.evidence import Column
from dmc.io.parsing.fields import split, trimmed, unquoted_line
from dmc.io.parsing.layout import Layout, reference
from dmc.io.parsing.lines import Line, Lines
from dmc.io.parsing.numbers import BadCell, Notation, decimal_options, find_decimal, looks_numeric
from dmc.matrix import Matrix

GROWTH_CELLS = 10_000_000


def read_body(
    lines: Lines,
    separator: str,
    layout: Layout,
    options: ReadOptions,
    *,
    ragged: bool = False,
    end: str | None = None,
) -> Matrix:
    """Read the remaining lines, or those before the one that starts with `end`.

    With `ragged`, a row may leave off its last cells when they are empty.
    """
    notation = _notation(lines, separator, layout, options)
    width, count = len(layout.names), len(layout.samples)
    is_sample = np.isin(np.arange(width), layout.samples)
    texts: dict[int, list[str]] = {column: [] for column in layout.others}
    values, filled = np.empty((0, count)), 0
    for block in _blocks(lines, separator, end):
        start, filled = filled, filled + len(block)
        lines.check_table(filled, count)
        if filled > len(values):  # in place, where joining arrays would need the memory twice
            height = filled + min(filled // 8, GROWTH_CELLS // count)
            limits.check_memory((height - len(values)) * count * 8, "the rest of the matrix")
            values.resize((height, count), refcheck=False)
        cells = _cells(block, separator, layout, ragged)
        numbers = cells.filter(np.tile(is_sample, len(block)))
        try:
            values[start:filled] = notation.parse_all(numbers).reshape(-1, count)
        except BadCell as bad:
            row, sample = divmod(bad.args[0], count)
            cell = numbers[bad.args[0]].as_py()
            raise bad_cell(f"line {block[row][0]}", layout, layout.samples[sample], cell) from None
        others = pc.utf8_trim_whitespace(cells.filter(np.tile(~is_sample, len(block))))
        flat = others.to_numpy(zero_copy_only=False).tolist()
        for offset, column in enumerate(texts.values()):
            column += flat[offset :: len(texts)]
    if not filled:
        raise InputError("no rows of numbers below the header")
    values.resize((filled, count), refcheck=False)
    return labelled(values, layout, texts)


def _cells(block: list[Line], separator: str, layout: Layout, ragged: bool) -> pa.StringArray:
    """Every cell of the block, row after row. One long array parses faster than a wide table."""
    texts, width = [text for _, text in block], len(layout.names)
    if separator == " " or '"' in "".join(texts):
        texts, separator = [unquoted_line(text, separator) for text in texts], "\0"
    rows = pc.split_pattern(pa.array(texts, pa.string()), separator)
    uneven = np.flatnonzero(rows.value_lengths().to_numpy() != width)
    for at in uneven:
        fields = texts[at].split(separator)
        is_short = len(fields) <= layout.samples[-1] and not ragged
        if is_short or any(map(str.strip, fields[width:])):
            raise InputError(
                f"line {block[at][0]} has {counted(len(fields), 'field')}, but the table has"
                f" {len(trimmed(layout.names)) or width} columns"
                f" (the line starts with {shown(fields[0])})"
            )
        texts[at] = separator.join(fields[:width]) + separator * (width - len(fields))
    return (pc.split_pattern(pa.array(texts), separator) if len(uneven) else rows).flatten()


def bad_cell(row: str, layout: Layout, column: int, cell: str) -> InputError:
    cell = cell.strip()
    advice = (
        f"give {option('missing', ...)} if it marks a missing cell,"
        f" or {option('set_aside', ...)} if this is no sample"
    )
    if re.fullmatch(r"-?\d+(?:[.,]\d+)+", cell):
        advice = f"if the file writes numbers so, give {decimal_options()}"
    return InputError(f"{row}, {layout.label(column)}: {shown(cell)} is not a number; {advice}")


def _notation(lines: Lines, separator: str, layout: Layout, options: ReadOptions) -> Notation:
    if options.decimal is not None:
        return Notation(options.decimal, grouped=True, markers=options.missing)
    head = lines.head()
    sign_of_commas = '"' if separator == "," else ","
    if separator != ";" and not any(sign_of_commas in text for _, text in head):
        return Notation(markers=options.missing)
    rows = [(number, split(text, separator)) for number, text in head]
    cells = ((number, row[i]) for number, row in rows for i in layout.samples if i < len(row))
    return replace(find_decimal(cells, separator), markers=options.missing)


def _blocks(lines: Lines, separator: str, end: str | None) -> Iterator[list[Line]]:
    def is_comment(text: str) -> bool:  # and not a gene such as "#1"
        return separator not in (text.rstrip(separator) if text.startswith("# ") else text)

    for block in lines.blocks():
        ends = [at for at, line in enumerate(block) if end in line[1][:40]] if end else []
        rows = block[: ends[0]] if ends else block
        if rows := [line for line in rows if line[1][0] != "#" or not is_comment(line[1])]:
            yield rows
        if ends:
            return
    if end:
        raise InputError(f"the file is cut short: it ends before {end}")


def labelled(values: np.ndarray, layout: Layout, texts: dict[int, list[str]]) -> Matrix:
    """Name the values, given the cells of the other columns."""
    _check_set_aside(layout, texts)
    genes = [] if layout.ids is None else texts.pop(layout.ids)
    if not any(genes):
        genes = list(map(str, range(len(values))))
    kept = {column: cells for column, cells in texts.items() if layout.names[column] or any(cells)}
    info = info_table((layout.names[c] or f"column {c + 1}", cells) for c, cells in kept.items())
    samples = [layout.names[column] or str(i) for i, column in enumerate(layout.samples)]
    return Matrix(values, pd.Index(genes), pd.Index(samples), gene_info=info)


def _check_set_aside(layout: Layout, texts: dict[int, list[str]]) -> None:
    for position in layout.taken_for_text:
        column = Column(position, layout.names[position], texts[position])
        if column.numbers and not column.is_text:
            word = next((cell for cell in column.cells if cell), "")
            advice = f", or {option('missing', word)} if it is a sample" * (not looks_numeric(word))
            raise InputError(
                f"{layout.label(position)} has no numbers in its first rows, but many further"
                f" down; give {option('set_aside', reference(layout.names, position))} if it is"
                f" an annotation{advice}"
            )
