"""Arrays, DataFrames, AnnData and sparse matrices as a `Matrix`."""

import logging
import sys
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.labels import as_texts, counted, frame_info, listed, shown
from dmc.io.origin import with_origin
from dmc.limits import check_memory, check_sides, check_size
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

NUMERIC_KINDS = "biuf"
BLOCK_CELLS = 1 << 20


def as_matrix(data: Any, layer: str | None = None) -> Matrix:
    """Copy the user's data into a `Matrix`.

    Parameters
    ----------
    data : array, nested lists, DataFrame, SciPy sparse matrix, AnnData or Matrix
        Genes in rows, except for AnnData, whose variables are the genes.
    layer : str, optional
        A layer of an AnnData, or "raw".

    Returns
    -------
    Matrix
        float32 if the data are, and otherwise float64. Infinite cells become missing. Without
        labels, the names are "0", "1" and so on. Sparse data stay sparse. A Matrix is returned as
        it is.
    """
    if is_anndata(data):
        return from_anndata(data, layer)
    if layer is not None:
        raise InputError(f"{option('layer')} applies only to an AnnData")
    if isinstance(data, Matrix):
        return data
    if isinstance(data, str | PathLike):
        raise InputError("expected a matrix, not a path: read the file with dmc.read_matrix")
    if isinstance(data, pd.DataFrame):
        values = drop_infinite(_frame_values(data))
        return with_origin(Matrix(values, _names(data.index), _names(data.columns)), data)
    values = _own_values(data)
    genes, samples = (pd.Index(list(map(str, range(count)))) for count in values.shape)
    return Matrix(values, genes, samples)


def is_anndata(data: Any) -> bool:
    """Whether this is an AnnData or its `raw`. Whoever holds one has imported the module."""
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(data, anndata.AnnData | anndata.Raw)


def from_anndata(data: Any, layer: str | None = None, copy: bool = True) -> Matrix:
    """Take `X`, a layer, or "raw", with the variables as genes."""
    layers = [name for name in getattr(data, "layers", ()) if name is not None]
    raw = getattr(data, "raw", None)
    holder: Any = raw if layer == "raw" and layer not in layers else data
    if holder is None or layer not in (None, "X", "raw", *layers):
        stored = None
    else:
        stored = data.layers[layer] if layer in layers else holder.X
    if stored is None:
        choices = listed(layers + ["raw"] * (raw is not None))
        advice = f"; choose with {option('layer', ...)} among {choices}" if choices else ""
        raise InputError(f"the AnnData has no {'X' if layer is None else shown(layer)}{advice}")
    if hasattr(stored, "to_memory"):  # sparse, and backed by a file
        stored, copy = stored.to_memory(), False
    values = _own_values(stored, copy, transpose=True)
    genes, samples = _names(holder.var_names), _names(data.obs_names)
    sample_info = frame_info(data.obs) if hasattr(data, "obs") else None  # `raw` has none
    return Matrix(values, genes, samples, frame_info(holder.var), sample_info)


def sparse_values(data: Any, copy: bool = True) -> Any:
    """Any SciPy sparse matrix in the form that a `Matrix` holds."""
    from scipy.sparse import csc_array

    dtype = _checked_type(data.shape, single=data.dtype == np.float32, is_sparse=True)
    check_memory(copy * data.nnz * (dtype.itemsize + 4), "a copy of the sparse matrix")
    try:
        if hasattr(data, "check_format"):  # SciPy trusts the indices, which may be a file's
            data.check_format(full_check=True)
    except ValueError as error:
        raise InputError(f"the sparse matrix is damaged: {error}") from None
    values = csc_array(_refuse_other_kinds(data), dtype=dtype, copy=copy)
    values.sum_duplicates()
    drop_infinite(values.data[:, None])
    return values


def block_slices(values: np.ndarray) -> list[slice]:
    """Runs of rows that cover the matrix, so that work on it needs no temporary of its size."""
    step = max(1, BLOCK_CELLS // max(1, values.shape[1]))
    return [slice(start, start + step) for start in range(0, len(values), step)]


def row_blocks(values: np.ndarray) -> list[np.ndarray]:
    """Views of those runs."""
    return [values[rows] for rows in block_slices(values)]


def drop_infinite(values: np.ndarray) -> np.ndarray:
    """Make infinite cells missing, in place. No method can use them."""
    count = 0
    for block in row_blocks(values):
        if (infinite := np.isinf(block)).any():
            count += int(infinite.sum())
            block[infinite] = np.nan
    if count:
        log.warning("%s taken as missing", counted(count, "infinite cell"))
    return values


def _names(index: "pd.Index[Any]") -> "pd.Index[Any]":
    if index.inferred_type == "string" and not index.hasnans:
        return index.rename(None)
    return pd.Index(as_texts(index))


def _checked_type(shape: tuple[int, ...], single: bool, is_sparse: bool = False) -> np.dtype[Any]:
    if len(shape) != 2:
        raise InputError(f"expected a 2-D matrix of genes by samples, not one of shape {shape}")
    if 0 in shape:
        raise InputError(f"the matrix is empty: its shape is {shape}")
    dtype = np.dtype(np.float32 if single else np.float64)
    if is_sparse:
        check_sides(*shape)
    else:
        check_size(*shape, bytes_per_cell=dtype.itemsize)
    return dtype


def _own_values(data: Any, copy: bool = True, transpose: bool = False) -> Any:
    if hasattr(data, "compute") and hasattr(data, "blocks"):  # Dask, with dense or sparse blocks
        if not hasattr(data[:0].compute(), "nnz"):
            _checked_type(data.shape, single=data.dtype == np.float32)
        data, copy = data.compute(), True  # a single block may be the user's own array
    if hasattr(data, "nnz") and hasattr(data, "tocsc"):
        if transpose and data.format in ("csr", "csc"):  # AnnData's views cannot be transposed
            from scipy.sparse import csc_array, csr_array

            flipped = csc_array if data.format == "csr" else csr_array
            data = flipped((data.data, data.indices, data.indptr), shape=data.shape[::-1])
        elif transpose:
            data = data.T
        return sparse_values(data, copy)
    return drop_infinite(_dense_copy(data, transpose))


def _dense_copy(data: Any, transpose: bool) -> np.ndarray:
    if len(getattr(data, "shape", ())) == 2:  # it may still be in a file
        check_size(*data.shape, bytes_per_cell=0)
    try:
        array = np.asarray(data).T if transpose else np.asarray(data)
    except (TypeError, ValueError):
        raise InputError("expected a matrix of numbers, with rows of equal length") from None
    dtype = _checked_type(array.shape, single=array.dtype.str[1:] == "f4")
    if array.dtype.kind in NUMERIC_KINDS:
        values = np.array(array, dtype, order="C")
    else:
        values = _frame_values(pd.DataFrame(_refuse_other_kinds(array)))
    if isinstance(data, np.ma.MaskedArray):
        (values.T if transpose else values)[np.ma.getmaskarray(data)] = np.nan
    return values


def _refuse_other_kinds(data: Any) -> Any:
    if data.dtype.kind not in NUMERIC_KINDS + "OUT":
        raise InputError(f"the matrix must hold real numbers, not {data.dtype}")
    return data


def _frame_values(frame: pd.DataFrame) -> np.ndarray:
    dtypes = set(frame.dtypes)
    dtype = _checked_type(frame.shape, single=all(str(t).lower() == "float32" for t in dtypes))
    if all(isinstance(t, np.dtype) and t.kind in NUMERIC_KINDS for t in dtypes):
        return np.array(frame.to_numpy(), dtype, order="C")
    values = np.empty(frame.shape, dtype)
    for position, (name, column) in enumerate(frame.items()):
        try:
            values[:, position] = _refuse_other_kinds(column).to_numpy(dtype, na_value=np.nan)
        except InputError as error:
            raise InputError(f"column {shown(str(name))}: {error}") from None
        except (TypeError, ValueError, OverflowError):
            values[:, position] = [_number(cell, row, name) for row, cell in column.items()]
    return values


def _number(cell: Any, row: Any, column: Any) -> float:
    try:
        return np.nan if cell is None or cell is pd.NA else float(cell)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"row {shown(str(row))}, column {shown(str(column))}: {shown(str(cell))} is not a"
            " number; make the gene ids the index, and drop other columns of text"
        ) from None
