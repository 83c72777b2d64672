"""The matrix in a result folder: its values, its labels and its hash."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from dmc.io.folder import LABELS, MATRIX, SPARSE_MATRIX, Folder, read_run, reading, write_json
from dmc.io.tables import to_cells
from dmc.limits import check_memory
from dmc.matrix import Matrix


def describe_input(matrix: Matrix) -> dict[str, Any]:
    """The `input` of run.json: where the matrix came from, and a hash of its values as mined."""
    digest = hashlib.sha256()
    if matrix.is_sparse:  # hashing every zero would take minutes
        for positions in (matrix.data.indptr, matrix.data.indices):
            for part in np.array_split(positions, 1 + len(positions) // 2**20):
                digest.update(part.astype("<i8").data)
    digest.update(np.ascontiguousarray(matrix.cells).data)
    return {**matrix.source, "shape": matrix.shape, "values_sha256": digest.hexdigest()}


def save_matrix(matrix: Matrix, folder: Folder) -> None:
    if matrix.is_sparse:
        from scipy import sparse

        sparse.save_npz(Path(folder, SPARSE_MATRIX), matrix.data, compressed=False)
    else:
        np.save(Path(folder, MATRIX), matrix.values, allow_pickle=False)
    labels = {
        "genes": _axis_to_json(matrix.genes, matrix.gene_info),
        "samples": _axis_to_json(matrix.samples, matrix.sample_info),
        "source": matrix.source,
    }
    write_json(labels, Path(folder, LABELS))


def load_matrix(folder: Folder) -> Matrix:
    with reading(folder, LABELS) as path:
        labels = orjson.loads(path.read_bytes())
        genes, gene_info = _axis_from_json(labels["genes"])
        samples, sample_info = _axis_from_json(labels["samples"])
        source = dict(labels["source"])
    name = SPARSE_MATRIX if SPARSE_MATRIX in read_run(folder)["files"] else MATRIX
    with reading(folder, name) as path:
        size = path.stat().st_size
    check_memory(size, f"the matrix in {folder}")
    with reading(folder, name) as path, path.open("rb") as file:
        if name == MATRIX:
            values = np.lib.format.read_array(file, allow_pickle=False)
        else:
            from scipy import sparse

            values = sparse.csc_array(sparse.load_npz(file))
            values.check_format(full_check=True)  # SciPy's own code trusts the positions
        if values.shape != (len(genes), len(samples)) or values.dtype not in ("f4", "f8"):
            raise ValueError(f"it is not {len(genes):,} x {len(samples):,} floats")
    return Matrix(values, genes, samples, gene_info, sample_info, source)


def _axis_to_json(names: pd.Index, info: pd.DataFrame | None) -> dict[str, Any]:
    axis: dict[str, Any] = {"title": names.name, "names": names.tolist(), "info": None}
    if info is not None:
        axis["info"] = [
            {
                "name": name,
                "categorical": isinstance(column.dtype, pd.CategoricalDtype),
                "values": to_cells(column),
            }
            for name, column in info.items()
        ]
    return axis


def _axis_from_json(axis: dict[str, Any]) -> tuple[pd.Index, pd.DataFrame | None]:
    names = pd.Index(axis["names"], name=axis["title"])
    if axis["info"] is None:
        return names, None
    columns = {
        position: pd.Series(field["values"], dtype="category" if field["categorical"] else None)
        for position, field in enumerate(axis["info"])
    }
    info = pd.DataFrame(columns, pd.RangeIndex(len(names)))
    return names, info.set_axis([field["name"] for field in axis["info"]], axis=1)
