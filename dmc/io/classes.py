"""Known classes, from a sheet, GSEA's CLS format, or a plain list."""

import logging
import re
from os import PathLike

import pandas as pd

from dmc.errors import InputError, option
from dmc.io.files import binary_format, reading
from dmc.io.labels import shown
from dmc.io.parsing.lines import HEAD_LINES, open_lines
from dmc.io.samples import JoinedSheet, join_sheet, without_unknowns
from dmc.io.sheets import read_sheet
from dmc.io.text import STRAY_BYTES

log = logging.getLogger(__name__)


def read_classes(
    path: str | PathLike[str], column: str | None, names: pd.Index, noun: str = "sample"
) -> pd.Series:
    """The class of each of `names`, or "", from a sheet, GSEA's CLS, or one class a line."""
    classes = _read_cls(path)
    if classes is None and not (lines := read_sheet(path, header=False)).shape[1]:
        has_header = len(lines) == len(names) + 1 or column is not None
        if has_header and column not in (None, lines.index[0]):
            raise InputError(f"{path} has no column {shown(str(column))}, only one list")
        classes = list(lines.index[has_header:])
    if classes is not None:
        if len(classes) != len(names):
            raise InputError(f"{path} has {len(classes):,} classes for {len(names):,} {noun}s")
        return without_unknowns(pd.Series(classes, dtype=object))
    joined = join_sheet(path, names, noun)
    for note in joined.notes:
        log.warning("%s", note)
    return joined.column(column or _class_column(joined, path))


def _class_column(joined: JoinedSheet, path: str | PathLike[str]) -> str:
    """The column after the names, unless it is another id and a later one has groups."""
    headings = sorted(map(str, joined.table), key=lambda heading: heading != joined.after_names)
    if not headings:
        raise InputError(f"{path} has names, but no column of classes")
    known = {heading: cells[cells != ""] for heading, cells in joined.table.items()}
    heading = next((name for name in headings if not known[name].is_unique), headings[0])
    if len(headings) + len(joined.conflicts) > 1:
        log.warning(
            "Classes are from the column %s; %s picks another",
            shown(heading),
            option("class_column"),
        )
    return heading


def _read_cls(path: str | PathLike[str]) -> list[str] | None:
    """The classes in GSEA's CLS format, in the samples' order. None for any other file."""
    with reading(path) as file:
        if binary_format(file):
            return None
        with open_lines(file, None, STRAY_BYTES) as lines:
            rows = [re.findall(r'[^\s,;"]+', text) for _, text in lines.peek(HEAD_LINES)]
        if rows and rows[0] == ["#numeric"]:
            raise InputError("this CLS file holds a number for each sample, not a class")
        is_stated = bool(rows) and re.fullmatch(r"\d+ \d+ 1", " ".join(rows[0]))
        if not is_stated or len(rows) < 3 or rows[1][0][0] != "#":
            return None
        names = " ".join(rows[1]).removeprefix("#").split()
        labels = [label for row in rows[2:] for label in row]
        used = list(dict.fromkeys(labels))
        if len(labels) != int(rows[0][0]) or len(used) > len(names):
            raise InputError(
                f"line 1 states {rows[0][0]} samples and line 2 names {len(names)} classes,"
                f" but {len(labels)} labels of {len(used)} classes follow"
            )
    if set(used) <= set(names):
        return labels
    # Numbers from 0 are places in line 2. Other labels take its names in order of appearance.
    places = list(map(str, range(len(names))))
    name_of = dict(zip(places if set(used) <= set(places) else used, names, strict=False))
    if [name_of[label] for label in used] != names[: len(used)]:
        log.warning(
            "In %s, class 0 is taken for %s. GSEA itself gives that name to the first sample's"
            " class: write the names in line 3 to leave no doubt.",
            *(path, shown(names[0])),
        )
    return [name_of[label] for label in labels]
