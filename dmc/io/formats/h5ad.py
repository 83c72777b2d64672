"""AnnData's format, which stores samples in rows."""

from pathlib import Path
from typing import Any

from dmc.errors import InputError
from dmc.io.convert import from_anndata
from dmc.io.files import import_extra, library_reading
from dmc.io.options import ReadOptions
from dmc.limits import check_memory, check_sides, check_size
from dmc.matrix import Matrix

NAME = "h5ad"


def read(path: Path, options: ReadOptions) -> Matrix:
    with library_reading(NAME):
        with import_extra("h5py", "anndata").File(path, "r") as file:
            _check_contents(file)
        data = import_extra("anndata", "anndata").read_h5ad(path)
        return from_anndata(data, options.layer, copy=False)


def _check_contents(file: Any) -> None:
    if "obs" not in file or "var" not in file:
        raise InputError("this HDF5 file is not AnnData: convert it to h5ad")
    if "X" in file:
        stored = file["X"]  # an array if dense, and a group of three if sparse
        shape = stored.attrs.get("shape", stored.attrs.get("h5sparse_shape"))
        samples, genes = map(int, stored.shape if shape is None else shape)
        check_sides(genes, samples)
        if shape is None:
            check_size(genes, samples, bytes_per_cell=4)
    sizes: list[int] = []
    file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    check_memory(sum(sizes), "the file's content")
