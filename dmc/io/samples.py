"""Join what a user knows of the samples, from a sheet, to a matrix."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from dmc.errors import InputError
from dmc.io.labels import info_table, listed, shown, text_columns
from dmc.io.matching import Matches, match_genes, match_samples
from dmc.io.parsing.names import names_counter, names_ids, words
from dmc.io.sheets import sheet_columns

Sheet: TypeAlias = str | PathLike[str] | pd.DataFrame | pd.Series
Columns = list[tuple[str, list[str]]]  # each heading, and the cells below it
MATCHERS: dict[str, Callable[[list[str], list[str]], Matches]] = {
    "sample": match_samples,
    "gene": match_genes,
}
MOST_FIELDS = 1_000  # rows of a sheet with samples in columns
UNKNOWN = re.compile(
    r"NA|na|(?i:n/a|n\.a\.|nan|<na>|\[(not .*|unknown|discrepancy)\])|'?--+|[?.]"  # [...] is TCGA's
    r"|#N/A|#[A-Z/0]+[!?]"  # Excel's errors
)


@dataclass(frozen=True)
class JoinedSheet:
    table: pd.DataFrame  # text, "" where unknown; a row for each sample, in the matrix's order
    notes: list[str]  # loose matches, strays and columns left out, for the caller to report
    conflicts: dict[str, str]  # columns left out, each with a sample whose rows differ in it
    after_names: str  # the heading of the column that follows the names

    def column(self, name: str) -> pd.Series:
        if name in self.conflicts:
            raise InputError(
                f"the sheet has differing rows for {shown(self.conflicts[name])} in {shown(name)}"
            )
        if name not in self.table:
            raise InputError(
                f"the sheet has no column {shown(name)}, only {listed(list(self.table), 20)}"
            )
        return self.table[name]


class Key(NamedTuple):
    """A column that may hold the samples' names."""

    heading: str
    cells: list[str]
    matches: Matches
    found: int  # how many of its distinct names are samples

    @property
    def counts_rows(self) -> bool:
        """Numbers under no heading, or under one such as "index", as R and pandas write them."""
        is_unnamed = names_counter(self.heading) or re.fullmatch(r"column \d+", self.heading)
        return bool(is_unnamed) and all(map(str.isdecimal, self.cells))


def join_sheet(sheet: Sheet, names: pd.Index, noun: str = "sample") -> JoinedSheet:
    """A sheet's other columns for each of `names`, which are samples or, by `noun`, genes.

    The names may stand in any column, or along a row. Of a sample with several rows, such as
    one for each lane, only the columns in which they agree are kept.
    """
    if not isinstance(sheet, str | PathLike | pd.DataFrame | pd.Series):
        raise InputError(f"a sample sheet is a file or a DataFrame, not {type(sheet).__name__}")
    if isinstance(sheet, str | PathLike):
        columns = sheet_columns(sheet)
    else:
        columns = [(str(name), cells.tolist()) for name, cells in text_columns(sheet).items()]
    notes: list[str] = []
    table, keys = _upright(columns, list(names), noun, notes)
    if not keys:
        raise InputError(
            f"the sheet names none of the {noun}s: the matrix has {listed(list(names), 2)};"
            f" the sheet has {listed(list(table.iloc[:, :1].to_numpy().ravel()), 2) or 'nothing'}"
        )
    key = _choose_key(keys, noun, notes)
    if key.counts_rows:
        _check_row_numbers(table, key, noun)
        notes.append("The sheet is joined through its row numbers.")
    notes += key.matches.notes(noun)
    # Each sample under the sheet's own spelling, or None.
    spelt = pd.Index(np.array([*key.cells, None], object)[key.matches.positions])
    headings = [*table, table.columns[0]]
    after_names = headings[headings.index(key.heading) + 1]
    counters = [other.heading for other in keys if other.counts_rows and other is not key]
    table = table.drop(columns=counters).set_index(key.heading)
    is_used = table.index.isin(spelt)
    for strays, text in [
        (table.index[~is_used].unique(), "In the sample sheet but not the matrix"),
        (names[key.matches.positions < 0], "In the matrix but not the sample sheet"),
    ]:
        if len(strays):
            notes.append(f"{text}: {listed(list(strays), 20)}.")
    table, conflicts = _one_row_each(table[is_used].apply(without_unknowns))
    if conflicts and not table.shape[1]:
        raise InputError(f"the sheet has differing rows for {listed([*{*conflicts.values()}])}")
    if conflicts:
        notes.append(
            f"Left out, since they differ between the rows of one {noun}, such as"
            f" {shown(next(iter(conflicts.values())))}: {listed(list(conflicts))}."
        )
    return JoinedSheet(
        table.reindex(spelt, fill_value="").reset_index(drop=True), notes, conflicts, after_names
    )


def without_unknowns(cells: pd.Series) -> pd.Series:
    """Blank the cells that say "unknown". "null" may be a genotype, and "-" a test's result."""
    levels = set(cells.unique())
    gaps = {level for level in levels if UNKNOWN.fullmatch(level)}
    if "+" not in levels:
        gaps.add("-")
    nulls = {level for level in levels if level.lower() == "null"}
    if all(re.match(r"[-+]?\.?\d", level) for level in levels - gaps - nulls - {""}):
        gaps |= nulls
    return cells.mask(cells.isin(gaps), "")


def _upright(
    columns: Columns, names: list[str], noun: str, notes: list[str]
) -> tuple[pd.DataFrame, list[Key]]:
    """The table with a header and a row for each name, and its columns that hold any."""
    table = _table(columns)
    keys = _keys(table, names, noun)
    best = max(keys, key=lambda key: key.found, default=None)
    most = best.found if best else 0
    if len(columns) - 1 > most and len(table) <= MOST_FIELDS:
        rows = zip(*([heading, *cells] for heading, cells in columns), strict=True)
        turned = _table([(heading, cells) for heading, *cells in rows])
        across = _keys(turned, names, noun)
        if any(key.found > max(most, 1) for key in across):
            notes.append(f"The sheet has a column for each {noun}, so its rows are the fields.")
            return turned, across
    if best:
        lacking = [name for name, at in zip(names, best.matches.positions, strict=True) if at < 0]
        if MATCHERS[noun]([best.heading], lacking).positions[0] >= 0:  # so there is no header
            table = _table([("", [heading, *cells]) for heading, cells in columns])
            return table, _keys(table, names, noun)
    return table, keys


def _table(columns: Columns) -> pd.DataFrame:
    table = info_table((name or f"column {at}", c) for at, (name, c) in enumerate(columns, 1))
    return pd.DataFrame() if table is None else table


def _keys(table: pd.DataFrame, names: list[str], noun: str) -> list[Key]:
    """Columns that could neither name the most nor rival the one that does are passed over."""
    columns = {str(heading): set(column) for heading, column in table.items()}
    exact = {heading: len(cells.intersection(names)) for heading, cells in columns.items()}
    most = max(exact.values(), default=0)
    is_settled = 2 * most > len(names) and not all(map(str.isdecimal, names))
    keys = {}
    for heading in sorted(columns, key=lambda heading: -len(columns[heading])):
        if 2 * len(columns[heading]) >= most and (exact[heading] or not is_settled):
            cells = table[heading].tolist()
            matches = MATCHERS[noun](names, cells)
            if found := len(set(matches.positions.tolist()) - {-1}):
                keys[heading], most = Key(heading, cells, matches, found), max(most, found)
    return [keys[heading] for heading in columns if heading in keys]


def _choose_key(keys: list[Key], noun: str, notes: list[str]) -> Key:
    """The column that names the most, unless another column of ids gives other rows."""
    keys = [key for key in keys if not any(_is_coarser(key, other) for other in keys)]
    best = max(keys, key=lambda key: (key.found, not key.matches.loose))

    def is_rival(key: Key) -> bool:
        ours, theirs = best.matches.positions, key.matches.positions
        differs = ((ours != theirs) & (ours >= 0) & (theirs >= 0)).any()
        is_as_loose = not key.matches.loose or bool(best.matches.loose) or best.counts_rows
        holds_ids = len(set(key.cells)) >= 0.9 * len(set(best.cells)) or names_ids(key.heading)
        return differs and is_as_loose and holds_ids and 2 * key.found >= best.found

    rivals = [best, *filter(is_rival, keys)]
    if len(rivals) == 1:
        return best
    headed = [key for key in rivals if noun in words(key.heading) and names_ids(key.heading)]
    others = [key for key in rivals if not key.counts_rows]
    for choice in headed, others:
        if len(choice) == 1 and (choice is headed or choice[0].found >= 0.75 * best.found):
            passed = ", ".join(
                "its row numbers" if key.counts_rows else shown(key.heading)
                for key in rivals
                if key is not choice[0]
            )
            notes.append(f"The sheet is joined through {shown(choice[0].heading)}, not {passed}.")
            return choice[0]
    raise InputError(
        f"the sheet's columns {listed([key.heading for key in rivals])} all name the {noun}s, in"
        f" different orders: give the right one the heading '{noun}', or remove the others"
    )


def _is_coarser(key: Key, other: Key) -> bool:
    """As a patient's barcode is beside the sample's. It would give a normal its tumour's row."""
    pairs = zip(key.cells, other.cells, strict=True)
    is_start = all(ours != theirs and theirs.startswith(ours) for ours, theirs in pairs)
    return is_start and bool(key.matches.loose) and 2 * other.found >= key.found


def _check_row_numbers(table: pd.DataFrame, key: Key, noun: str) -> None:
    """Row numbers match numbered samples by accident if another column has the sheet's real ids."""
    rows = pd.Series(key.cells).str.lstrip("0")
    if not (np.diff(list(map(int, key.cells))) == 1).all():
        return
    for heading, cells in table.drop(columns=key.heading).items():
        numbers = cells.str.extract(r"^\D+0*(\d+)$")[0]  # as in "mouse 7"
        holds_ids = names_ids(str(heading)) or numbers.isin(rows).mean() > 0.5
        if cells.is_unique and holds_ids and not (numbers == rows).all():
            raise InputError(
                f"only the sheet's row numbers match the {noun}s, and not its column"
                f" {shown(str(heading))} ({listed(list(cells), 2)}): spell those as the matrix does"
                f" or, if the numbers are the names, give them the heading '{noun}'"
            )


def _one_row_each(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    if table.index.is_unique:
        return table, {}
    groups = table.mask(table == "").groupby(level=0, sort=False)
    differs = groups.nunique() > 1
    conflicts = {str(name): str(rows.idxmax()) for name, rows in differs.items() if rows.any()}
    return groups.first().drop(columns=list(conflicts)).fillna(""), conflicts
