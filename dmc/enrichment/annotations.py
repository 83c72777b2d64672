"""What is known of the samples: a sheet, the matrix file's own fields, and sequencing depth."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dmc.enrichment.follow_up import is_censored_time, read_events
from dmc.enrichment.survival import Survival
from dmc.errors import InputError, option
from dmc.io.labels import listed, shown, text_columns
from dmc.io.samples import Sheet, join_sheet, without_unknowns
from dmc.io.scale import scale_of
from dmc.matrix import Matrix
from dmc.preprocess.steps import sample_totals

log = logging.getLogger(__name__)

DEPTH = "sequencing depth"
# 45, 45 years or 24h, but not the strain 5xFAD
QUANTITY = r"^([-+]?\.?\d(?:[\d.,]| \d)*(?:[eE][-+]?\d+)?)(\s+[^\W\d]+|[^\W\d]{0,3}|\s*%)$"
MOST_CODES = 10  # up to so many whole numbers may be codes, as for batches


@dataclass
class Annotations:
    """Each has a value for every sample, or NaN. A grade of 1 to 4 is of both kinds."""

    categorical: dict[str, pd.Categorical] = field(default_factory=dict)
    numeric: dict[str, np.ndarray] = field(default_factory=dict)
    survival: dict[str, Survival] = field(default_factory=dict)  # by the name of the time
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return list(self.categorical | self.numeric)

    def add(self, name: str, cells: pd.Series) -> bool:
        """Keep a column of text if it tells samples apart and is no mere identifier."""
        while name in self.categorical or name in self.numeric:
            name += " (2)"
        cells = tidied(cells)
        if len(counts := cells.value_counts()) < 2:
            return False
        parsed = as_numbers(cells)
        for doubt in doubts(cells, parsed):
            self.note(f"The annotation {shown(name)} {doubt}.")
        numbers = parsed.to_numpy() if parsed.count() == counts.sum() else None
        shared = counts[counts > 1].sum() >= counts.sum() / 2
        if numbers is not None and (len(counts) > 2 or not shared):
            self.numeric[name] = numbers
        if shared and (numbers is None or are_codes(numbers, len(counts))):
            order = sorted(counts.index, key=natural_order)
            self.categorical[name] = pd.Categorical(cells, categories=order)
        return name in self.categorical or name in self.numeric

    def note(self, text: str) -> None:
        log.warning("%s", text)
        self.notes.append(text)


def tidied(cells: pd.Series) -> pd.Series:
    """With one spelling of accents, digits and spaces, and NaN where unknown."""
    cells = cells.str.normalize("NFKC").str.strip()
    return cells.mask(without_unknowns(cells) == "")


def are_codes(numbers: np.ndarray, distinct: int) -> bool:
    return distinct == 2 or (distinct <= MOST_CODES and not np.nansum(numbers % 1))


def natural_order(text: str) -> list[str]:
    """Sorts "day 2" before "day 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def as_numbers(cells: pd.Series) -> pd.Series:
    """The cells that are numbers in the column's usual unit; NaN for the rest."""
    parts = cells.dropna().str.extract(QUANTITY).dropna()
    if parts.empty:
        return pd.Series(np.nan, cells.index)
    units = parts[1].str.strip().str.removesuffix("s")  # 1 year, 2 years
    digits = parts[0][units == units.mode()[0]].str.replace(" ", "")
    marked = digits.str.contains(",")
    if digits[marked].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all():
        digits = digits.str.replace(",", "")
    else:  # decimal commas
        digits = digits.mask(marked, digits.str.replace(".", "").str.replace(",", "."))
    return pd.to_numeric(digits, errors="coerce").astype(float).reindex(cells.index)


def doubts(cells: pd.Series, numbers: pd.Series) -> Iterator[str]:
    """Signs of a slip in a column. It is still taken as typed: AA and Aa may be genotypes."""
    odd = cells[numbers.isna()].dropna()
    if 0 < len(odd) < numbers.count() / 2:
        yield f"is taken as text, not numbers, because of {listed(list(odd.unique()), 3)}"
    pointed = cells.str.fullmatch(r"[1-9]\d{0,2}\.\d{3}", na=False)
    if 0 < numbers[pointed].max() < numbers[~pointed].min() > 99:
        yield f"has {shown(cells[pointed].iloc[0])}, read as a decimal: remove thousands points"
    levels = cells.dropna().drop_duplicates()
    if alike := list(levels[levels.str.lower().str.rstrip(".").duplicated(keep=False)]):
        yield f"has {listed(alike)}, taken as different values"


def gather_annotations(
    matrix: Matrix, sheet: Sheet | None = None, survival: Sequence[str] | None = None
) -> Annotations:
    """`survival` names a column of times and one of events. Neither is then tested otherwise."""
    found, from_sheet, own = Annotations(), [], []
    if sheet is not None:
        joined = join_sheet(sheet, matrix.samples)
        for note in joined.notes:
            found.note(note)
        from_sheet = [(str(name), cells) for name, cells in joined.table.items()]
    if matrix.sample_info is not None:
        fields = text_columns(matrix.sample_info.reset_index(drop=True))
        own = [(str(name), cells) for name, cells in fields.items()]
    if survival is not None:
        outcome = read_survival(survival, dict(own + from_sheet))
        found.survival[survival[0]] = outcome
        from_sheet, own = ([c for c in part if c[0] not in survival] for part in (from_sheet, own))
    if idle := [name for name, cells in from_sheet if not found.add(name, cells)]:
        found.note(f"Not tested, being constant or mostly unique: {listed(idle)}.")
    for name, cells in own:
        found.add(name, cells)
    _set_aside_times(found)
    if not matrix.samples.is_unique:  # files often name each sample by its class
        found.add("sample name", pd.Series(matrix.samples, dtype=object))
    if (depth := sample_depths(matrix)) is not None:
        found.numeric[DEPTH] = depth
    return found


def read_survival(names: Sequence[str], columns: dict[str, pd.Series]) -> Survival:
    is_pair = isinstance(names, tuple | list) and len(names) == 2
    if not is_pair or not all(isinstance(name, str) for name in names):
        raise InputError(f"{option('survival')} takes two column names: the time and the event")
    for name in names:
        if name not in columns:
            there = f"only {listed(list(columns), 20)}" if columns else "as no sheet was given"
            raise InputError(f"the samples have no column {shown(name)}, {there}")
    cells, events = tidied(columns[names[0]]), read_events(names[1], tidied(columns[names[1]]))
    times = as_numbers(cells)
    if odd := list(cells[cells.notna() & ~(times >= 0)].unique()):
        raise InputError(
            f"the time column {shown(names[0])} has {listed(odd, 3)}: times are numbers from 0 up"
        )
    times = times.where(events.notna())
    if times.isna().all():
        raise InputError(f"no sample has both {shown(names[0])} and {shown(names[1])}")
    return Survival(times.to_numpy(float), (events == 1).to_numpy())


def _set_aside_times(found: Annotations) -> None:
    """A censored time is only a lower bound, so as a number it mostly tells who enrolled when."""
    numeric, categorical = found.numeric, found.categorical
    times = [name for name in numeric if is_censored_time(name, numeric[name], categorical)]
    for name in times:
        del numeric[name]
        categorical.pop(name, None)
    if times:
        found.note(
            f"Not tested as numbers, being follow-up times: {listed(times)}. For a log-rank test,"
            f" name a time and its event with {option('survival', ...)}."
        )


def sample_depths(matrix: Matrix) -> np.ndarray | None:
    if "depth" in matrix.source:
        return np.array(matrix.source["depth"], float)
    if scale_of(matrix).kind != "counts":
        return None
    return sample_totals(matrix)
