"""A label for each sample, such as its batch or donor, from wherever the user keeps it."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.labels import as_texts, counted, listed, shown
from dmc.io.matching import match_samples
from dmc.io.samples import join_sheet, without_unknowns
from dmc.matrix import Matrix

log = logging.getLogger(__name__)


def with_sheet(matrix: Matrix, path: str | PathLike[str]) -> Matrix:
    """Add a sample sheet's columns to the sample fields. They replace fields of the same name."""
    joined = join_sheet(path, matrix.samples)
    for note in joined.notes:
        log.warning("%s", note)
    fields = {} if matrix.sample_info is None else dict(matrix.sample_info.items())
    fields |= dict(joined.table.items())
    return replace(matrix, sample_info=pd.DataFrame(fields) if fields else None)


def sample_labels(matrix: Matrix, given: Any, parameter: str) -> np.ndarray:
    """Labels as text, from a field's name, a Series or mapping by name, or a sequence in order."""
    name = option(parameter)
    if isinstance(given, str):
        labels = np.array(as_texts(_field(matrix, given, parameter)), object)
    elif isinstance(given, pd.DataFrame) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a sample field's name, a Series, or a label per sample")
    else:
        series = pd.Series(given if isinstance(given, pd.Series | Mapping) else list(given))
        labels = np.array(as_texts(series.convert_dtypes()), object)
        names = pd.Index(as_texts(series.index))
        if isinstance(given, Mapping) or (isinstance(given, pd.Series) and _by_name(given, matrix)):
            rows = _rows_by_name(labels, names, matrix.samples, name)
            labels = np.append(labels, "")[rows]
        elif len(labels) != len(matrix.samples):
            raise InputError(
                f"{name} has {counted(len(labels), 'label')} for {len(matrix.samples):,} samples"
            )
    if (unknown := (without_unknowns(pd.Series(labels)) == "").to_numpy()).any():
        raise InputError(
            f"{name} has no label for {counted(unknown.sum(), 'sample')}:"
            f" {listed(matrix.samples[unknown].tolist())}"
        )
    return labels


def _by_name(labels: pd.Series, matrix: Matrix) -> bool:
    """Labels go by position only if they, or the samples, have no names."""
    names, samples = as_texts(labels.index), matrix.samples
    is_array = samples.tolist() == list(map(str, range(len(samples))))
    has_names = not isinstance(labels.index, pd.RangeIndex)
    return bool(samples.isin(names).all()) or (has_names and not is_array)


def _field(matrix: Matrix, name: str, parameter: str) -> pd.Series:
    info = matrix.sample_info
    if info is not None and name in info:
        return info[name]
    if info is not None:
        advice = f"the sample fields are {listed(info.columns.tolist(), 20)}"
    elif option("samples") != "samples":  # only the commands take a sheet
        advice = f"the matrix has no sample fields, so give a sheet with {option('samples')}"
    else:
        advice = "the matrix has no sample fields, so give a Series or a label per sample"
    raise InputError(f"{option(parameter)} names no sample field: {shown(name)}; {advice}")


def _rows_by_name(labels: np.ndarray, names: pd.Index, samples: pd.Index, what: str) -> np.ndarray:
    """Each sample's place among the labels, or -1."""
    if names.equals(samples):
        return np.arange(len(samples))
    distinct = np.flatnonzero(~pd.DataFrame({"name": names, "label": labels}).duplicated())
    names = names[distinct]
    matches = match_samples(samples, names)
    for note in matches.notes("sample"):
        log.warning("%s", note)
    rows = matches.positions[matches.positions >= 0]
    if not rows.size:
        raise InputError(
            f"{what} names none of the samples: it has {listed(names.tolist(), 3)},"
            f" and the matrix {listed(samples.tolist(), 3)}"
        )
    if (twice := names.duplicated(keep=False)[rows]).any():
        raise InputError(f"{what} has different labels for {shown(names[rows[twice][0]])}")
    return np.append(distinct, -1)[matches.positions]
