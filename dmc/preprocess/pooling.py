"""Pseudobulk: the cells of each group, summed into one sample."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.labels import counted
from dmc.limits import check_size
from dmc.matrix import BY_SAMPLE, Matrix
from dmc.preprocess.sample_fields import sample_labels

log = logging.getLogger(__name__)

CELLS_AT_ONCE = 4096  # are copied to float64, as large sums of counts do not fit float32


def pool(matrix: Matrix, by: Any) -> Matrix:
    """A sum with a missing cell in it is missing. Fields that hold for whole groups are kept."""
    from scipy.sparse import csr_array

    is_fields = isinstance(by, list | tuple) and 0 < len(by) < len(matrix.samples)
    is_fields = is_fields and all(isinstance(name, str) for name in by)
    labels = [sample_labels(matrix, each, "pool_by") for each in (by if is_fields else [by])]
    codes, groups = pd.MultiIndex.from_arrays(labels).factorize()
    if len(groups) < 2:
        raise InputError(f"{option('pool_by')} would put all cells into one sample")
    check_size(len(matrix.genes), len(groups), bytes_per_cell=20)
    members = csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    sums = np.zeros((len(matrix.genes), len(groups)))
    for start in range(0, len(codes), CELLS_AT_ONCE):
        cells = slice(start, start + CELLS_AT_ONCE)
        part = matrix.data[:, cells] @ members[cells]
        sums += part.toarray() if matrix.is_sparse else part
    sizes, fields = np.bincount(codes), {}
    if matrix.sample_info is not None:
        grouped = matrix.sample_info.groupby(codes)
        fields = dict(grouped.first().loc[:, grouped.nunique().max() <= 1].items())
    log.info(
        "Pooled %s into %s, of %d to %d cells each",
        *(counted(len(codes), "cell"), counted(len(groups), "sample"), sizes.min(), sizes.max()),
    )
    return replace(
        matrix,
        data=sums,
        samples=pd.Index(["_".join(group) for group in groups]),
        sample_info=pd.DataFrame(fields | {"pooled_cells": sizes.astype(str)}),
        source={key: value for key, value in matrix.source.items() if key not in BY_SAMPLE},
    )
