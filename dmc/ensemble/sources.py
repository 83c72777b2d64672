"""Sources, which are kinds of data on the same samples, and how their samples are matched."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from dmc.errors import InputError
from dmc.io.convert import as_matrix, is_anndata
from dmc.io.labels import listed, shown
from dmc.io.matching import match_samples
from dmc.io.scale import spread_cells
from dmc.matrix import Matrix
from dmc.preprocess.api import LEAST_GENES
from dmc.preprocess.preprocessed import Preprocessed

log = logging.getLogger(__name__)

SOURCE = "source"  # the column of `gene_info`, and of the markers


class Source(NamedTuple):
    """A source's part of the preprocessed values. A lone matrix is one source, without a name."""

    name: str
    rows: slice
    present: np.ndarray  # a mask of the columns
    kind: str  # as in `Profiles`


def as_matrices(data: Any, layer: str | None) -> dict[str, Matrix]:
    """By source. A lone matrix has the name ""."""
    if not isinstance(data, Mapping):
        return {"": as_matrix(data, layer)}
    if not data:
        raise InputError("there are no sources")
    is_layered = any(map(is_anndata, data.values()))
    matrices = {
        str(name): as_matrix(one, layer if is_anndata(one) or not is_layered else None)
        for name, one in data.items()
    }
    if len(matrices) < len(data) or "" in matrices:
        raise InputError("each source needs a name of its own")
    has_no_names = any(isinstance(one, np.ndarray) or issparse(one) for one in data.values())
    if has_no_names and len({len(matrix.samples) for matrix in matrices.values()}) > 1:
        raise InputError(
            "the sources have different numbers of samples, and an array does not say which are"
            " absent: give DataFrames with the samples' names as columns"
        )
    return matrices


def all_samples(matrices: Mapping[str, Matrix]) -> tuple[pd.Index, dict[str, np.ndarray]]:
    """The samples of any source, and the place among them of each source's own."""
    (first, matrix), *rest = matrices.items()
    names, places = matrix.samples, {first: np.arange(len(matrix.samples))}
    for source, matrix in matrices.items() if rest else ():
        if matrix.samples.has_duplicates:
            twice = listed(list(matrix.samples[matrix.samples.duplicated()].unique()))
            raise InputError(f"samples are matched by name, but {shown(source)} repeats {twice}")
    for source, matrix in rest:
        matches = match_samples(names, matrix.samples)
        once = (matches.positions >= 0) & ~pd.Index(matches.positions).duplicated(keep=False)
        place = np.full(len(matrix.samples), -1)
        place[matches.positions[once]] = np.flatnonzero(once)
        for note in matches.notes("sample"):
            log.warning("%s", note)
        new = place < 0
        place[new] = len(names) + np.arange(new.sum())
        names, places[source] = names.append(matrix.samples[new]), place
    return names, places


def gene_sources(matrix: Matrix) -> np.ndarray | None:
    """Each row's source, if the matrix is a stack of several."""
    if "sources" not in matrix.source or matrix.gene_info is None:
        return None
    return matrix.gene_info[SOURCE].to_numpy(str)


def kind_of(done: Preprocessed) -> str:
    if len(done.genes) < LEAST_GENES or not np.ptp(done.values, axis=0).any():
        return "plain"
    if done.transform != "none":
        return "intensities"
    is_high = np.quantile(spread_cells(done.values), 0.6) > 2
    return "intensities" if done.scale.kind == "log" and is_high else "ratios"
