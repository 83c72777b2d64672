"""Excel workbooks. A sheet is read as lines of text, so that the same rules apply to it."""

import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from dmc import limits
from dmc.errors import InputError, option
from dmc.io.files import import_extra, library_reading
from dmc.io.formats import text_format
from dmc.io.labels import listed, shown
from dmc.io.options import ReadOptions
from dmc.io.parsing.fields import trimmed
from dmc.io.parsing.lines import HEAD_LINES, Lines
from dmc.io.parsing.numbers import looks_numeric
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

NAME = "xlsx"
MAX_UNPACKED = 4_000_000_000  # bytes: about 100 million cells
FORMULA = re.compile(rb"</(?:\w+:)?f>")
NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
HELD_PER_BYTE = 10  # all but the sheets is held in memory, as objects


def read(path: Path, options: ReadOptions) -> Matrix:
    with open_lines(path, options.worksheet) as lines:
        options = replace(options, separator="\t")
        # A sheet does not store the empty cells at the end of a row.
        return text_format(lines).read(lines, options, ragged=True)


@contextmanager
def open_lines(
    path: Path, worksheet: str | None = None, any_table: bool = False
) -> Iterator[Lines]:
    """The lines of a worksheet. With `any_table`, those of the first, whatever it holds."""
    with library_reading(NAME), path.open("rb") as file:
        _check_archive(path)
        openpyxl = import_extra("openpyxl", "excel")
        load = partial(openpyxl.load_workbook, file, read_only=True)
        with closing(load(data_only=True)) as book:
            sheets = book.worksheets
            sheet = sheets[0] if any_table else _choose_sheet(sheets, worksheet)
            if _holds(path, "xl/worksheets/", FORMULA):
                with closing(load()) as typed:
                    is_stale = _holds(path, "xl/workbook.xml", NEVER_CALCULATED)
                    _check_formulas(sheet, typed[sheet.title], is_stale)
            texts = ("\t".join(map(_quoted, row)) for row in _rows(sheet))
            yield Lines(map("\n".join, iter(lambda: list(islice(texts, HEAD_LINES)), [])))


def _holds(path: Path, folder: str, pattern: re.Pattern[bytes]) -> bool:
    """Search the workbook's XML, which takes a small part of the time that parsing it does."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.startswith(folder):
                with archive.open(name) as member:
                    text = b""
                    while block := member.read(1 << 20):
                        if pattern.search(text := text[-50:] + block):
                            return True
    return False


def _check_formulas(sheet: Any, typed: Any, is_stale: bool) -> None:
    """Libraries write formulas with no value, or with 0 and a request to calculate on opening."""
    sheet.reset_dimensions()
    typed.reset_dimensions()
    for stored_row, typed_row in zip(sheet.iter_rows(), typed.iter_rows(), strict=True):
        for stored, cell in zip(stored_row, typed_row, strict=True):
            is_empty = stored.value is None and stored.data_type == "n"  # and no empty text
            if cell.data_type == "f" and (is_empty or (is_stale and stored.value == 0)):
                raise InputError(
                    f"cell {cell.coordinate} holds a formula with no stored value: open the"
                    " workbook in a spreadsheet program, let it calculate, and save it"
                )


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    if "xl/workbook.xml" not in sizes:
        raise InputError("this is a zip archive, but no xlsx workbook: give one table from it")
    if (size := sum(sizes.values())) > MAX_UNPACKED:
        raise InputError(
            f"the workbook unpacks to {size:,} bytes, past the size limit of {MAX_UNPACKED:,};"
            " save the sheet as text"
        )
    held = sum(size for name, size in sizes.items() if not name.startswith("xl/worksheets/"))
    limits.check_memory(held * HELD_PER_BYTE, "the workbook")


def _choose_sheet(sheets: list[Any], wanted: str | None) -> Any:
    """The one that was asked for, or else the first that holds a table of numbers."""
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        if wanted not in titles:
            raise InputError(f"no worksheet {wanted!r} among {listed(titles)}")
        return sheets[titles.index(wanted)]
    if len(sheets) == 1:
        return sheets[0]
    shown_sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    tables = [sheet for sheet in shown_sheets if _holds_numbers(sheet)] or shown_sheets[:1]
    if len(tables) > 1:
        raise InputError(
            f"several worksheets hold numbers: {listed([sheet.title for sheet in tables])};"
            f" choose one with {option('worksheet', ...)}"
        )
    log.info("Reading worksheet %s of %s", shown(tables[0].title), listed(titles))
    return tables[0]


def _holds_numbers(sheet: Any) -> bool:
    rows = islice(_rows(sheet), HEAD_LINES)
    return sum(sum(map(looks_numeric, row[1:])) > 1 for row in rows) > 1


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut the table
    for row in sheet.iter_rows(values_only=True):
        yield trimmed(list(map(_text, row)))


def _text(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return "" if cell is None else str(cell)


def _quoted(cell: str) -> str:
    if cell.isprintable() and '"' not in cell:
        return cell
    return '"' + " ".join(cell.splitlines()).replace('"', '""') + '"'
