"""What is known of the samples: a sheet, the matrix file's own fields, and sequencing depth."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dmc.biclusters.result import Biclusters
from dmc.enrichment.columns import are_codes, as_numbers, doubts, has_word, natural_order, tidied
from dmc.enrichment.follow_up import is_censored_time, read_survival
from dmc.enrichment.groups import Result
from dmc.enrichment.survival import Survival
from dmc.errors import InputError, option
from dmc.io.labels import listed, shown, text_columns
from dmc.io.samples import Sheet, join_sheet
from dmc.io.scale import scale_of
from dmc.matrix import Matrix
from dmc.preprocess.steps import sample_totals

log = logging.getLogger(__name__)

DEPTH, REMOVED_BATCH = "sequencing depth", "removed batch"
BATCH_WORD = re.compile(
    r"batch\w*|plate|lane|run|flowcell|chip|slide|sentrix|scan\w*|date|lab|operator|instrument"
)


@dataclass
class Annotations:
    """Each has a value for every sample, or NaN. A grade of 1 to 4 is of both kinds."""

    categorical: dict[str, pd.Categorical] = field(default_factory=dict)
    numeric: dict[str, np.ndarray] = field(default_factory=dict)
    survival: dict[str, Survival] = field(default_factory=dict)  # by the name of the time
    batches: list[str] = field(default_factory=list)  # the annotations that are technical
    # The batch that was taken out of the values; "" if its samples are not known.
    removed_batch: str | None = None
    notes: list[str] = field(default_factory=list)  # on what may be wrong
    untested: list[str] = field(default_factory=list)  # notes on columns that were passed over

    @property
    def names(self) -> list[str]:
        return list(self.categorical | self.numeric)

    def add(self, name: str, cells: pd.Series, is_batch: bool = False) -> bool:
        """Keep a column of text if it tells samples apart and is no mere identifier."""
        # Text is slow to parse, so each distinct cell is read once.
        places, distinct = pd.factorize(cells, use_na_sentinel=False)
        texts = tidied(pd.Series(distinct, dtype=object))
        cells = texts.iloc[places]
        if len(counts := cells.value_counts()) < 2:
            return False
        parsed = as_numbers(texts)
        for doubt in doubts(texts, parsed, np.bincount(places)):
            self.warn(f"The annotation {shown(name)} {doubt}.")
        numbers = parsed.to_numpy()[places] if parsed.count() == texts.count() else None
        repeats = counts[counts > 1].sum() >= counts.sum() / 2
        if numbers is not None and (len(counts) > 2 or not repeats):
            self.numeric[name] = numbers
        if repeats and (numbers is None or is_batch or are_codes(numbers, len(counts))):
            order = sorted(counts.index, key=natural_order)
            self.categorical[name] = pd.Categorical(cells, categories=order)
        if (kept := name in self.names) and is_batch:
            self.batches.append(name)
        return kept

    def warn(self, text: str) -> None:
        log.warning("%s", text)
        self.notes.append(text)

    def pass_over(self, text: str) -> None:
        log.warning("%s", text)
        self.untested.append(text)


def annotations_of(
    result: Result,
    sheet: Sheet | None = None,
    survival: Sequence[str] | None = None,
    batch: Sequence[str] = (),
) -> Annotations:
    """As `gather_annotations`, with any batch that was taken out before the search."""
    found = gather_annotations(result.matrix, sheet, survival, batch)
    done = result.preprocessed if isinstance(result, Biclusters) else result.stored_preprocessed
    if done is not None and done.batches is not None:
        codes = np.full(len(result.matrix.samples), -1)
        codes[done.samples] = done.batches
        removed = pd.Categorical.from_codes(codes, pd.Index(done.batch_names))
        known = found.categorical
        alike = [name for name in [*found.batches, *known] if group_alike(removed, known.get(name))]
        found.removed_batch = alike[0] if alike else REMOVED_BATCH
        known.setdefault(found.removed_batch, removed)
    elif field_name := result.matrix.source.get("preparation", {}).get("batch"):
        found.removed_batch = field_name if field_name in found.categorical else ""
    elif done is not None and done.batch_names:
        found.removed_batch = ""
    if found.removed_batch and found.removed_batch not in found.batches:
        found.batches.append(found.removed_batch)
    return found


def group_alike(first: pd.Categorical, second: pd.Categorical | None) -> bool:
    """Whether the samples that have a level in the first fall into the same groups in both."""
    if second is None:
        return False
    known = first.codes >= 0
    return np.array_equal(*(pd.factorize(each.codes[known])[0] for each in (first, second)))


def gather_annotations(
    matrix: Matrix,
    sheet: Sheet | None = None,
    survival: Sequence[str] | None = None,
    batch: Sequence[str] = (),
) -> Annotations:
    """The sheet's columns replace the matrix's fields of the same name.

    `survival` names a column of times and one of events. Neither is then tested otherwise.
    `batch` names columns of batches, beside those whose names say so.
    """
    found, from_sheet, own = Annotations(), {}, {}
    if sheet is not None:
        joined = join_sheet(sheet, matrix.samples)
        for note in joined.notes:
            found.warn(note)
        from_sheet = {str(name): cells for name, cells in joined.table.items()}
    if matrix.sample_info is not None:
        fields = text_columns(matrix.sample_info.reset_index(drop=True))
        own = {str(name): cells for name, cells in fields.items() if str(name) not in from_sheet}
    columns = from_sheet | own
    check_columns(batch, columns)
    if survival is not None:
        time, event = survival_columns(survival, columns)
        found.survival[time] = read_survival(time, columns[time], event, columns[event])
        if not found.survival[time].event.any():
            found.warn(f"No sample has an event in {shown(event)}, so survival cannot differ.")
        columns = {name: cells for name, cells in columns.items() if name not in survival}
    unused = [
        name
        for name, cells in columns.items()
        if not found.add(name, cells, name in batch or has_word(name, BATCH_WORD))
    ]
    if lacking := [name for name in batch if name not in found.categorical]:
        raise InputError(
            f"{option('batch')} needs a column that puts the samples into two or more groups,"
            f" but {shown(lacking[0])} is constant or mostly unique"
        )
    if unused := [name for name in unused if name in from_sheet]:
        found.pass_over(f"Not tested, being constant or mostly unique: {listed(unused)}.")
    set_aside_times(found)
    if not matrix.samples.is_unique and "sample name" not in columns:
        found.add("sample name", pd.Series(matrix.samples, dtype=object))  # often the class
    if (depth := sample_depths(matrix)) is not None:
        found.numeric[DEPTH] = depth
    return found


def check_columns(names: Sequence[str], columns: dict[str, pd.Series]) -> None:
    for name in names:
        if name not in columns:
            there = f"only {listed(list(columns), 20)}" if columns else "as no sheet was given"
            raise InputError(f"the samples have no column {shown(name)}, {there}")


def survival_columns(names: Sequence[str], columns: dict[str, pd.Series]) -> Sequence[str]:
    is_pair = isinstance(names, tuple | list) and len(names) == 2
    if not is_pair or not all(isinstance(name, str) for name in names) or names[0] == names[1]:
        raise InputError(f"{option('survival')} takes two column names: the time and the event")
    check_columns(names, columns)
    return names


def set_aside_times(found: Annotations) -> None:
    """A censored time is only a lower bound, so as a number it mostly tells who enrolled when."""
    numeric, categorical = found.numeric, found.categorical
    times = [
        name
        for name in numeric
        if name not in found.batches and is_censored_time(name, numeric[name], categorical)
    ]
    for name in times:
        del numeric[name]
        categorical.pop(name, None)
    if not times:
        return
    text = f"Not tested as numbers, being follow-up times: {listed(times)}."
    if found.survival:
        found.pass_over(text)
    else:
        found.warn(f"{text} For a log-rank test, give {option('survival')} a time and its event.")


def sample_depths(matrix: Matrix) -> np.ndarray | None:
    if "depth" in matrix.source:
        return np.array(matrix.source["depth"], float)
    if scale_of(matrix).kind != "counts":
        return None
    return sample_totals(matrix)
