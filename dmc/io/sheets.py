"""Small tables of text, such as sample sheets and gene maps."""

from collections import Counter
from itertools import chain, pairwise, zip_longest
from os import PathLike
from pathlib import Path

import pandas as pd

from dmc.errors import InputError
from dmc.io.files import binary_format, reading
from dmc.io.formats import excel
from dmc.io.labels import info_table
from dmc.io.parsing.fields import split, trimmed
from dmc.io.parsing.lines import HEAD_LINES, open_lines
from dmc.io.parsing.names import names_ids
from dmc.io.parsing.numbers import looks_numeric
from dmc.io.text import STRAY_BYTES
from dmc.limits import check_size

BYTES_PER_CELL = 80  # a short string, and the references to it


def read_sheet(path: str | PathLike[str], header: bool = True) -> pd.DataFrame:
    """Read delimited text or xlsx, with every cell as text and "" for an empty one.

    The first column is the index, repeats included. Without a `header`, the columns are named
    "0", "1" and so on.
    """
    (index_name, index), *others = sheet_columns(path, header)
    table = info_table((name or f"column {i}", c) for i, (name, c) in enumerate(others, 2))
    table = pd.DataFrame(index=range(len(index))) if table is None else table
    return table.set_axis(pd.Index(index, name=index_name or None))


def sheet_columns(path: str | PathLike[str], header: bool = True) -> list[tuple[str, list[str]]]:
    """Each column's heading as written, and its cells."""
    with reading(path) as file:
        rows = _below_title(read_rows(file))
        width = max(map(len, rows))
        check_size(len(rows), width, bytes_per_cell=BYTES_PER_CELL)
        names = rows.pop(0) if header else list(map(str, range(width)))
        if header and _is_short(names, rows):
            names = ["", *names]
        if not rows:
            raise InputError("no rows below the header")
    return [
        (name or "", list(column or [""] * len(rows)))
        for name, column in zip_longest(names, zip_longest(*rows, fillvalue=""))
        if any(column or ()) or (header and name)
    ]


def read_rows(path: Path) -> list[list[str]]:
    """The fields of each row that has any."""
    kind = binary_format(path)
    if kind not in (None, "excel"):
        raise InputError("expected delimited text or xlsx")
    opened = excel.open_lines(path, any_table=True) if kind else open_lines(path, None, STRAY_BYTES)
    rows: list[list[str]] = []
    with opened as lines:
        separator = "\t" if kind else _separator([text for _, text in lines.head()])
        for _, text in chain.from_iterable(block.lines() for block in lines.blocks()):
            if any(fields := split(text, separator)):
                rows.append(fields)
                if len(rows) % 10_000 == 0:
                    check_size(len(rows), len(fields), bytes_per_cell=BYTES_PER_CELL)
    if not rows:
        raise InputError("the file is empty")
    return rows


def _separator(texts: list[str]) -> str:
    """The one that most lines hold equally often. A plain list has none, and gets the tab."""

    def evenness(separator: str) -> float:
        widths = Counter(len(split(text, separator)) for text in texts)
        if separator == "\t":  # it is hardly ever part of a cell
            return 2 * (len(texts) - widths[1])
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max("\t;,|", key=evenness)
    if 2 * evenness(best) > len(texts):
        return best
    # Spaces part the fields only if they leave each line an id of its own.
    ids = [split(text, " ")[0] for text in texts]
    is_spaced = len(set(ids)) == len(ids) or texts[-1].startswith('"')
    return " " if is_spaced and evenness(" ") >= max(2, len(texts) - 1) else "\t"


def _below_title(rows: list[list[str]]) -> list[list[str]]:
    """Skip what is above the table: comments, or lone cells above rows of several."""
    head = list(map(trimmed, rows[:HEAD_LINES]))
    usual = sorted(map(len, head))[len(head) // 2]
    marked: list[int] = []  # lines that start with "#" and are as wide as the table
    for start, (fields, following) in enumerate(pairwise([*head, [""]])):
        is_lone = sum(map(bool, fields)) == 1 and len(fields) < usual
        # R names no ids, so its header above two columns is a lone cell too.
        is_name = usual == 2 and " " not in fields[0] and len(following) == 2
        if fields[0].startswith("#"):
            marked += [start] * (len(fields) >= usual)
        elif _names_groups(fields, following, usual):
            continue
        elif not is_lone or (is_name and not names_ids(following[0])):
            break
    else:
        return rows
    # cBioPortal puts comments above its header, while QIIME's header itself starts with "#".
    if not marked or any(map(names_ids, head[start])):
        return rows[start:]
    named = [at for at in marked if any(map(names_ids, head[at]))]
    unspaced = [at for at in marked if not head[at][0].startswith("# ")]
    if header := named[:1] or (unspaced if len(unspaced) == 1 else []):
        return [rows[header[0]], *rows[start:]]
    return rows[start:]


def _names_groups(fields: list[str], following: list[str], usual: int) -> bool:
    """Whether this row has a few headings, each for several columns of the header below it."""
    filled = sum(map(bool, fields))
    if filled >= usual - 1 or sum(map(bool, following)) < usual or any(map(names_ids, fields)):
        return False
    return any(map(names_ids, following)) or not any(map(looks_numeric, following))


def _is_short(names: list[str], rows: list[list[str]]) -> bool:
    """Whether the header lacks a name for the first column, as R's write.table leaves it."""
    named, head = len(trimmed(names)), rows[:HEAD_LINES]
    if not names[0] or (len(names) > named and names_ids(names[0])):
        return False
    widths = [len(trimmed(fields)) for fields in head]
    return max(widths, default=0) == named + 1 and 2 * widths.count(named + 1) > len(head)
