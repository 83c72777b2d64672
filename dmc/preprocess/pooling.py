"""Pseudobulk: the cells of each group, summed into one sample."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.labels import counted
from dmc.limits import check_size
from dmc.matrix import Matrix
from dmc.preprocess.sample_fields import sample_labels

log = logging.getLogger(__name__)


def pool(matrix: Matrix, by: Any) -> Matrix:
    """A sum with a missing cell in it is missing. Fields that hold for whole groups are kept."""
    from scipy.sparse import csc_array

    is_fields = isinstance(by, list | tuple) and 0 < len(by) < len(matrix.samples)
    is_fields = is_fields and all(isinstance(name, str) for name in by)
    labels = [sample_labels(matrix, each, "pool_by") for each in (by if is_fields else [by])]
    codes, groups = pd.MultiIndex.from_arrays(labels).factorize()
    if len(groups) < 2:
        raise InputError(f"{option('pool_by')} would put all cells into one sample")
    check_size(len(matrix.genes), len(groups), bytes_per_cell=20)
    cells = np.arange(len(codes), dtype=np.int32)
    ones = np.ones(len(codes), matrix.data.dtype)
    sums = matrix.data @ csc_array((ones, (cells, codes.astype(np.int32))))
    sums = np.ascontiguousarray(sums.toarray() if matrix.is_sparse else sums, np.float64)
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
        source={key: value for key, value in matrix.source.items() if key != "depth"},
    )
