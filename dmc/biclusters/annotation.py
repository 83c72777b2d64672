"""Biclusters as annotations of an AnnData, in memory or in an .h5ad file."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dmc.biclusters.data import BATCH_ITEMS, BiclusterData
from dmc.biclusters.ragged import Ragged
from dmc.biclusters.scoring import sample_scores, score_blocks
from dmc.errors import InputError, option
from dmc.io.files import import_extra
from dmc.matrix import Matrix

KEY = "biclusters"


def to_anndata(result: BiclusterData) -> Any:
    adata, key = bare_anndata(result.matrix, copy=True)
    annotate(result, adata, key, overwrite=False)
    return adata


def annotate(result: BiclusterData, adata: Any, key: str, overwrite: bool) -> None:
    genes, samples = _match(result, adata, key, overwrite)
    adata.obsm[f"{key}_scores"] = _by_sample(sample_scores(result).to_numpy(), samples)
    _add_members(result, adata, key, genes, samples, copy=True)


def write_h5ad(result: BiclusterData, path: Path, adata: Any, overwrite: bool) -> None:
    """Write `adata`, or else the result's matrix, annotated.

    The sample scores may not fit in memory, so they go to the file in pieces.
    """
    anndata, h5py = import_extra("anndata", "anndata"), import_extra("h5py", "anndata")
    adata, key = bare_anndata(result.matrix, copy=False) if adata is None else (adata, KEY)
    genes, samples = _match(result, adata, key, overwrite)
    _add_members(result, adata, key, genes, samples, copy=False)
    adata.obsm.pop(f"{key}_scores", None)
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(path)
    with h5py.File(path, "r+") as file:
        shape = adata.n_obs, len(result)
        # Chunks of whole columns keep each piece in one stretch of the file.
        chunks = (shape[0], min(shape[1], 1 + 8192 // shape[0])) if len(result) else None
        scores = file["obsm"].create_dataset(f"{key}_scores", shape, float, chunks=chunks)
        scores.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for part, block in score_blocks(result):
            scores[:, part] = _by_sample(block, samples)


def bare_anndata(matrix: Matrix, copy: bool) -> tuple[Any, str]:
    """The matrix as an AnnData, and a key that it does not use."""
    from scipy.sparse import csr_matrix

    def labels(names: pd.Index, info: pd.DataFrame | None) -> pd.DataFrame:
        table = pd.DataFrame(index=range(len(names))) if info is None else info
        return table.set_axis(pd.Index(names.to_numpy(object), dtype=object))

    obs, var = labels(matrix.samples, matrix.sample_info), labels(matrix.genes, matrix.gene_info)
    cells = csr_matrix(matrix.data.T, copy=copy) if matrix.is_sparse else matrix.values.T.copy()
    adata = import_extra("anndata", "anndata").AnnData(cells, obs, var)
    key = KEY
    while key in obs or key in var:  # the matrix came from an annotated file
        key += "_new"
    return adata, key


def _match(
    result: BiclusterData, adata: Any, key: str, overwrite: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Where the AnnData's genes and samples are in the result. Refuses a key that is in use."""
    slots = adata.obs, adata.var, adata.obsm, adata.varm, adata.uns
    taken = any(key in slot for slot in slots)
    if not overwrite and (taken or f"{key}_scores" in adata.obsm or f"{key}_weights" in adata.varm):
        raise InputError(
            f"the AnnData has {key!r} already: replace it with {option('overwrite', True)}"
        )
    genes = name_positions(result.matrix.genes, adata.var_names, "gene")
    return genes, name_positions(result.matrix.samples, adata.obs_names, "sample")


def name_positions(ours: pd.Index, theirs: pd.Index, kind: str) -> np.ndarray:
    """Where each of their names is among ours, or -1."""
    if ours.tolist() == theirs.tolist():
        return np.arange(len(ours))
    if not ours.is_unique:
        raise InputError(
            f"{kind} names repeat, so the AnnData must have the same {kind}s in the same order"
        )
    positions = ours.get_indexer(theirs)
    if (positions < 0).all():
        raise InputError(f"the AnnData has none of the result's {kind}s, such as {ours[0]!r}")
    return positions


def _by_sample(scores: np.ndarray, samples: np.ndarray) -> np.ndarray:
    picked = scores.T[samples]
    picked[samples < 0] = np.nan
    return picked


def _add_members(
    result: BiclusterData, adata: Any, key: str, genes: np.ndarray, samples: np.ndarray, copy: bool
) -> None:
    """Without `copy`, the AnnData may share the result's arrays, and must not be changed."""
    sides = (
        (adata.varm, adata.var, result.rows, len(result.gene_names), genes),
        (adata.obsm, adata.obs, result.columns, len(result.sample_names), samples),
    )
    for arrays, table, sets, size, positions in sides:
        arrays[key] = _as_sparse(sets, np.ones(len(sets.items), bool), size, positions, copy)
        table[key] = _first_bicluster(arrays[key])
    adata.varm.pop(f"{key}_weights", None)
    if result.weights is not None:
        size = len(result.gene_names)
        adata.varm[f"{key}_weights"] = _as_sparse(result.rows, result.weights, size, genes, copy)
    adata.uns[key] = {
        "method": result.method,
        "complete": result.complete,
        "parameters": {k: v for k, v in result.parameters.items() if v is not None},
        "summary": pd.DataFrame({**result.figures(), **result.facts}),
    }


def _as_sparse(
    sets: Ragged, cells: np.ndarray, size: int, positions: np.ndarray, copy: bool
) -> Any:
    """A sparse matrix of these positions by biclusters, with a cell for each member."""
    from scipy.sparse import csc_matrix

    parts = cells, sets.items, sets.starts
    if np.array_equal(positions, np.arange(size)):
        return csc_matrix(parts, (size, sets.n_sets), copy=copy)
    members = csc_matrix(parts, (size + 1, sets.n_sets))[positions]  # -1 picks the spare row
    members.sort_indices()
    return members


def _first_bicluster(members: Any) -> pd.Categorical:
    """For each row, the first column that has a cell in it."""
    none = members.nnz
    firsts = np.full(members.shape[0], none)
    for start in range(0, members.nnz, BATCH_ITEMS):
        rows = members.indices[start : start + BATCH_ITEMS]
        np.minimum.at(firsts, rows, np.arange(start, start + len(rows)))
    columns = np.searchsorted(members.indptr, firsts, side="right") - 1
    used = np.unique(columns[firsts < none])
    codes = np.where(firsts < none, np.searchsorted(used, columns), -1)
    return pd.Categorical.from_codes(codes, pd.Index([f"bicluster_{at}" for at in used], object))
