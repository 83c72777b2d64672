"""Find the header among a table's first lines, and line its names up with the columns."""

import logging
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

from dmc.errors import InputError, option
from dmc.io.options import NONE, ReadOptions
from dmc.io.parsing import names as vocabulary
from dmc.io.parsing.fields import trimmed
from dmc.io.parsing.numbers import Notation, is_missing, looks_numeric

log = logging.getLogger(__name__)

Row = tuple[int, list[str]]  # a line's number and its fields
ROWS_JUDGED = 20
ID_HEADINGS = ("gene", "geneid", "genename", "genesymbol", "symbol", "id", "idref", "probeid")
MOST_LEVELS = 4  # of the columns of a pandas frame
SURELY_A_SERIES = 7  # measurements rise throughout by chance once in 5,040 rows


@dataclass(frozen=True)
class Header:
    names: list[str] | None  # None if the table starts with its numbers
    sample_fields: list[list[str]]  # rows of text between the names and the numbers
    body: list[Row]


class Shape:
    """The table as its later rows show it, well below any title."""

    def __init__(self, rows: list[Row], markers: tuple[str, ...]) -> None:
        filled = [fields for _, fields in rows if any(map(looks_numeric, fields[1:] or fields))]
        later = filled or [fields for _, fields in rows]
        self.rows = later[len(later) // 2 :][-ROWS_JUDGED:]
        self.width = sorted(map(len, self.rows))[len(self.rows) // 2]
        columns = list(zip_longest(*self.rows, fillvalue=""))
        self.start = next((i for i, cells in enumerate(columns) if any(cells)), 0)
        numeric = [i for i, cells in enumerate(columns) if _mostly_numbers(cells)]
        self.has_text_ids = self.start not in numeric
        self.numeric = [i for i in numeric if i != self.start] or numeric
        self.markers = markers

    def cells(self, fields: list[str]) -> list[str]:
        """A row's filled cells in the columns of numbers."""
        return [fields[i] for i in self.numeric if i < len(fields) and fields[i]]

    def has_words(self, fields: list[str]) -> bool:
        return any(map(self._is_word, self.cells(fields)))

    def has_mostly_words(self, fields: list[str]) -> bool:
        cells = self.cells(fields)
        return 2 * sum(map(self._is_word, cells)) > len(cells)

    def has_only_words(self, fields: list[str]) -> bool:
        cells = self.cells(fields)
        return sum(map(self._is_word, cells)) > 1 and not any(map(looks_numeric, cells))

    def describes_samples(self, fields: list[str]) -> bool:
        """A row of classes or of units, which are dashes where there are none."""
        name = fields[min(self.start, len(fields) - 1)]
        if vocabulary.names_sample_field(name) or vocabulary.plain(name) in ID_HEADINGS:
            return True
        return self.has_only_words(fields) or set(fields) - {""} == {"-"}

    def is_title(self, fields: list[str]) -> bool:
        if fields[0].endswith(":") and len(trimmed(fields)) == 2 < self.width:
            return True  # such as "Exported:" and a date
        if len(fields) >= self.width and self.cells(fields) and not self.has_words(fields):
            return False  # a row of numbers, however many are missing
        if sum(map(bool, fields)) == 1 and len(self.numeric) == 1:
            return len(fields) != self.width - 1 or " " in fields[0] or fields[0][:1] == "#"
        named = max(len(self.cells(fields)), len(self.cells(["", *fields])))
        return 2 * named <= len(self.numeric) and (bool(self.numeric) or len(fields) < self.width)

    def _is_word(self, cell: str) -> bool:
        return not (looks_numeric(cell) or is_missing(cell) or cell in self.markers)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    numbers = sum(map(looks_numeric, cells))
    return 2 * numbers > len(cells) or 2 * numbers > sum(not is_missing(cell) for cell in cells)


def find_header(rows: list[Row], options: ReadOptions) -> Header:
    """Split a table's first rows into the header and the rest."""
    shape = Shape(rows, options.missing)
    if options.header in (None, NONE):
        rows = rows[_count_titles(rows, shape) :]
    (line, names), *body = rows
    if options.header == NONE or (options.header is None and not _is_header(rows[0], shape)):
        return Header(None, [], rows)
    below = [fields for _, fields in body]
    levels = _count_levels(below, shape)
    fields = below[:levels] + list(takewhile(shape.describes_samples, below[levels:]))
    repeats = len(set(shape.cells(names))) < len(shape.cells(names))  # as classes do
    is_unnamed = bool(below) and not names[0] and not below[0][0] and shape.start == 0
    is_doubtful = is_unnamed or any(map(shape.has_words, fields))
    if repeats and is_doubtful and options.header is None and not levels:
        raise InputError(
            f"lines {line} and {body[0][0]} could both be the header; give the line that names"
            f" the samples with {option('header', ...)}"
        )
    body = body[len(fields) :]
    if not body:
        raise InputError(f"no rows of numbers below the header on line {line}")
    return Header(_aligned(line, names, [row for _, row in body], options), fields, body)


def _count_levels(below: list[list[str]], shape: Shape) -> int:
    """pandas writes a row for each level of the columns, then one for the index's name alone."""
    for count, fields in enumerate(below[:MOST_LEVELS], 1):
        is_heading = vocabulary.plain(fields[0]) in ID_HEADINGS
        if is_heading and len(fields) == shape.width and not any(fields[1:]):
            return count
    return 0


def _count_titles(rows: list[Row], shape: Shape) -> int:
    for count, ((_, fields), (_, following)) in enumerate(pairwise(rows)):
        if not shape.is_title(fields) and not _is_above(fields, following, shape):
            if count:
                log.info("Skipped the text above line %d", rows[count][0])
            return count
    return 0


def _is_above(fields: list[str], following: list[str], shape: Shape) -> bool:
    """Whether the following row shows this one to be no header, by being a likelier one."""
    is_narrow = len(fields) < shape.width - 1 <= len(following)
    if shape.has_mostly_words(following):
        if fields[0].startswith("#") or is_narrow:
            return True
        if len(fields) < shape.width and vocabulary.names_ids(following[0]):
            return True
    elif not vocabulary.names_ids(following[0]):
        return is_narrow and len(following) < shape.width
    has_gaps = len(shape.cells(fields)) < len(shape.numeric) and len(fields) != shape.width - 1
    return is_narrow or (has_gaps and len(shape.cells(following)) == len(shape.numeric))


def _is_header(row: Row, shape: Shape) -> bool:
    """Time points and doses are numbers too, so a header needs no words."""
    line, fields = row
    cells = shape.cells(fields)
    corner = fields[shape.start] if shape.start < len(fields) else ""
    labels = [cell for cell in fields if cell and not looks_numeric(cell)]
    if not cells or not corner or corner[0] == "#" or any(map(vocabulary.names_ids, labels)):
        return True
    if (
        shape.has_words(fields)
        or len(fields) < shape.width
        or vocabulary.names_sample_field(corner)
    ):
        return True
    # A heading such as "call" repeats beside each sample, perhaps numbered, and in no row below.
    headings = Counter(label.rstrip("0123456789._ ") for label in labels if not is_missing(label))
    for heading, count in headings.items():
        if count >= max(2, len(cells) - 1) and len(heading) > 2:
            rest = (cell for other in shape.rows if other is not fields for cell in other)
            if not any(cell.startswith(heading) for cell in rest):
                return True
    if not shape.has_text_ids and not looks_numeric(corner) and not is_missing(corner):
        return True
    values = [Notation().parse(cell.replace(",", ".")) or 0.0 for cell in cells]
    rises = len(values) > 1 and all(a < b for a, b in pairwise(values))
    is_whole = all(map(str.isdecimal, cells))
    below = [cell for other in shape.rows for cell in shape.cells(other) if looks_numeric(cell)]
    is_whole_below = 2 * sum(map(str.isdecimal, below)) > len(below)
    if rises and ((is_whole and not is_whole_below) or len(values) >= SURELY_A_SERIES):
        return True
    is_long = len(cells) == 1 < len(labels)  # a gene, a sample and a value
    if not rises and (is_long or not is_whole):
        log.warning("Line %d holds numbers, so the file is read as having no header", line)
        return False
    raise InputError(
        f"line {line} holds numbers, which could be sample names or a gene's values;"
        f" give {option('header', line)} or {option('header', NONE)}"
    )


def _aligned(line: int, names: list[str], body: list[list[str]], options: ReadOptions) -> list[str]:
    """R's write.table puts no name above the ids, which shifts the header by one."""
    width = sorted(map(len, body))[len(body) // 2]
    reaches = sorted(len(trimmed(fields)) for fields in body)
    named = len(trimmed(names))
    is_short = len(names) == width - 1
    start = next(i for i, name in enumerate(names) if name) if named else 0
    corner = names[start]
    # One long row is that row's fault, so it takes a share of them to show a shift.
    beyond = [fields[named] for fields in body if len(fields) > named and fields[named]]
    overhangs = len(beyond) > len(body) // 4 or (is_short and reaches[-1] == named + 1)
    starts_with_ids = start > 0 and any(any(fields[:start]) for fields in body)
    if starts_with_ids or (options.id_column == corner and not _has_row_numbers(body, start)):
        shifted = False
    elif vocabulary.names_ids(corner):
        shifted = overhangs and (
            _has_row_numbers(body, start) or _is_text(body, start + 1, is_short)
        )
    elif overhangs:
        shifted = is_short or any(map(looks_numeric, beyond)) or len(names) < width
    else:
        shifted = is_short and bool(names[-1]) and _is_sample(line, names, options)
    names = [""] * shifted + names
    return names + [""] * (width - len(names))


def _has_row_numbers(body: list[list[str]], start: int) -> bool:
    return all(fields[start].isdecimal() for fields in body if len(fields) > start)


def _is_text(body: list[list[str]], column: int, is_short: bool) -> bool:
    cells = tuple(fields[column] for fields in body if len(fields) > column)
    return is_short and any(cells) and not _mostly_numbers(cells)


def _is_sample(line: int, names: list[str], options: ReadOptions) -> bool:
    """Rows that end in a separator look like R's layout with an empty last sample."""
    first = names[0]
    if options.first_sample == first or vocabulary.stem(first) in map(vocabulary.stem, names[1:]):
        return True
    raise InputError(
        f"the header on line {line} is one field short, and the rows end in an empty one; give"
        f" {option('id_column', first)} if that names the ids,"
        f" or else {option('first_sample', first)}"
    )
