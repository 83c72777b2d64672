"""Read a table's rows into a matrix, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from dmc import limits
from dmc.errors import InputError, option
from dmc.io.labels import counted, info_table, shown
from dmc.io.options import ReadOptions
from dmc.io.parsing.evidence import Column
from dmc.io.parsing.fields import split, trimmed
from dmc.io.parsing.layout import Layout, reference
from dmc.io.parsing.lines import Block, Line, Lines
from dmc.io.parsing.numbers import BadCell, Notation, decimal_options, find_decimal, looks_numeric
from dmc.matrix import Matrix

GROWTH_CELLS = 10_000_000
Rows = tuple[np.ndarray, list[list[str]]]  # the samples' values, and the cells of each other column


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
    count = len(layout.samples)
    texts: dict[int, list[str]] = {column: [] for column in layout.others}
    values, filled = np.empty((0, count)), 0
    for block in _blocks(lines, end):
        numbers, others = _regular_rows(block.text, separator, layout, notation) or _any_rows(
            block.lines(), separator, layout, notation, ragged
        )
        start, filled = filled, filled + len(numbers)
        lines.check_table(filled, count)
        if filled > len(values):  # in place, where joining arrays would need the memory twice
            height = filled + min(filled // 8, GROWTH_CELLS // count)
            limits.check_memory((height - len(values)) * count * 8, "the rest of the matrix")
            values.resize((height, count), refcheck=False)
        values[start:filled] = numbers
        for column, more in zip(texts.values(), others, strict=True):
            column += more
    if not filled:
        raise InputError("no rows of numbers below the header")
    values.resize((filled, count), refcheck=False)
    return labelled(values, layout, texts)


def _regular_rows(text: str, separator: str, layout: Layout, notation: Notation) -> Rows | None:
    """By PyArrow's CSV reader. None if that fails, or could disagree with `_any_rows`."""
    content = (text + "\n").encode()
    has_comment = "#" in text and (text.startswith("# ") or "\n# " in text)
    if has_comment or not _has_plain_quotes(content, separator):
        return None
    names = list(map(str, range(len(layout.names))))
    types = dict.fromkeys(names, pa.float64()) | {names[at]: pa.string() for at in layout.others}
    gaps = [gap for gap in notation.gaps if gap or separator != " "]  # a run of spaces is one
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(
                column_types=types, null_values=gaps, decimal_point=notation.decimal
            ),
        )
        (batch,) = table.select(layout.samples).to_batches()
    except ValueError:
        return None
    numbers = np.asarray(batch.to_tensor(null_to_nan=True, row_major=False))
    others = [list(map(str.strip, table[at].to_numpy())) for at in layout.others]
    if separator == " " and not all(map(all, others)):
        return None
    # A row of separators alone is no gene.
    gapped = np.flatnonzero(np.isnan(numbers[:, 0]) & np.isnan(numbers[:, -1]))
    if any(not any(cells[at] for cells in others) for at in gapped):
        return None
    return numbers, others


def _has_plain_quotes(content: bytes, separator: str) -> bool:
    """Whether quotes only enclose whole cells, each within one line."""
    if b'"' not in content:
        return True
    codes = np.frombuffer(content, np.uint8)
    quotes, breaks = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n"))
    beside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    is_at_edges = ((beside == ord(separator)) | (beside == ord("\n"))).all()
    return bool(is_at_edges and not (np.searchsorted(quotes, breaks) % 2).any())


def _any_rows(
    lines: list[Line], separator: str, layout: Layout, notation: Notation, ragged: bool
) -> Rows:
    """Row by row: slower, but it takes comments and short rows, and says where a fault is."""
    width, count = len(layout.names), len(layout.samples)
    lines = [line for line in lines if not _is_comment(line[1], separator)]
    cells: list[str] = []
    for number, text in lines:
        fields = split(text, separator)
        if (len(fields) <= layout.samples[-1] and not ragged) or any(fields[width:]):
            raise InputError(
                f"line {number} has {counted(len(fields), 'field')}, but the table has"
                f" {len(trimmed(layout.names)) or width} columns"
                f" (the line starts with {shown(fields[0])})"
            )
        cells += fields[:width] + [""] * (width - len(fields))
    is_sample = np.tile(np.isin(np.arange(width), layout.samples), len(lines))
    try:
        numbers = notation.parse_all(pa.array(cells, pa.string()).filter(pa.array(is_sample)))
    except BadCell as bad:
        row, column = bad.args[0] // count, layout.samples[bad.args[0] % count]
        cell = cells[row * width + column]
        raise bad_cell(f"line {lines[row][0]}", layout, column, cell) from None
    return numbers.reshape(-1, count), [cells[at::width] for at in layout.others]


def _is_comment(text: str, separator: str) -> bool:
    """A gene may be called "#1"."""
    return text[0] == "#" and separator not in (
        text.rstrip(separator) if text[1:2] == " " else text
    )


def bad_cell(row: str, layout: Layout, column: int, cell: str) -> InputError:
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


def _blocks(lines: Lines, end: str | None) -> Iterator[Block]:
    for block in lines.blocks():
        if end and end in block.text:
            yield block._replace(text=block.text.partition(end)[0].removesuffix('"'))
            return
        yield block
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
