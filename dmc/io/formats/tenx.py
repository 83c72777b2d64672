"""Cell Ranger's sparse matrices: an .h5 file, or Matrix Market beside its two files of names."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.convert import sparse_values
from dmc.io.files import decompressed, import_extra, library_reading
from dmc.io.labels import counted, info_table, listed
from dmc.io.options import ReadOptions
from dmc.io.parsing.fields import split
from dmc.io.parsing.layout import given_ids
from dmc.io.parsing.names import words
from dmc.io.text import open_text
from dmc.limits import check_memory, check_sides
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

NAME = "10x or Matrix Market"
FIELDS = ["gene_id", "symbol", "feature_type"]
EXPRESSION = "Gene Expression"
BYTES_PER_ENTRY = 32  # as read, and as held
Parts = tuple[Any, list[list[str]], list[str]]  # the values, the columns of FIELDS, the barcodes


def matrix_in_folder(path: str | PathLike[str]) -> str | PathLike[str]:
    """The Matrix Market file of a folder. Any other path stays as it is."""
    if not isinstance(path, str | PathLike) or not (folder := Path(path).expanduser()).is_dir():
        return path
    # Cell Ranger 2 puts the files in a folder for the genome.
    levels = (sorted(folder.glob(f"{above}[!.]*.mtx*")) for above in ("", "*/"))
    found = next(filter(None, levels), [])
    if len({str(file).partition(".mtx")[0] for file in found}) > 1:
        names = [str(file.relative_to(folder)) for file in found]
        raise InputError(f"{path} has several matrices, so give one: {listed(names)}")
    if not found:
        raise InputError(f"{path}: not a regular file, nor a folder with a matrix.mtx")
    return found[0]


def read(path: Path, options: ReadOptions) -> Matrix:
    with path.open("rb") as file:
        is_hdf5 = file.read(4) == b"\x89HDF"
    if options.layer is not None and not is_hdf5:
        raise InputError(f"{option('layer')} does not apply to this kind of file")
    values, columns, barcodes = (
        _read_hdf5(path, options.layer) if is_hdf5 else _read_matrix_market(path)
    )
    shape = len(columns[0]), len(barcodes)
    if values.shape != shape and values.shape[::-1] != shape:
        raise InputError(
            f"the matrix is {values.shape[0]:,} x {values.shape[1]:,}, but there are names for"
            f" {shape[0]:,} genes and {shape[1]:,} cells"
        )
    values = sparse_values(values if values.shape == shape else values.T, copy=False)
    if len(columns) > 2 and EXPRESSION in (kinds := set(columns[2])) and len(kinds) > 1:
        kept = np.flatnonzero(np.array(columns[2]) == EXPRESSION)
        others = listed(sorted(kinds - {EXPRESSION}))
        log.warning("Left out %s, not genes: %s", counted(shape[0] - len(kept), "row"), others)
        values, columns = values[kept], [[cells[at] for at in kept] for cells in columns]
    fields = dict(zip(FIELDS, columns, strict=False))
    ids: int | None = min(1, len(fields) - 1)  # symbols, where there are any
    if options.id_column is not None:
        ids = given_ids(list(fields), options.id_column)
    genes = _numbers(values.shape[0]) if ids is None else fields.pop(FIELDS[ids])
    return Matrix(values, pd.Index(genes), pd.Index(barcodes), info_table(fields.items()))


def _read_hdf5(path: Path, genome: str | None) -> Parts:
    from scipy.sparse import csc_array

    with library_reading("10x"), import_extra("h5py", "anndata").File(path, "r") as file:
        # Cell Ranger 3 and later write one group, "matrix". Before, each genome had its own.
        groups = ["matrix"] if "matrix" in file else list(file)
        if genome not in groups and (genome or len(groups) > 1):
            raise InputError(f"choose with {option('layer', ...)} among {listed(groups)}")
        group = file[genome or groups[0]]
        shape = tuple(map(int, group["shape"][:2]))
        check_sides(*shape)
        names = ["features/id", "features/name", "features/feature_type", "genes", "gene_names"]
        texts = [group[name] for name in (*names, "barcodes") if name in group]
        arrays = [group[name] for name in ("data", "indices", "indptr")]
        check_memory(2 * sum(item.nbytes for item in (*texts, *arrays)), "the sparse matrix")
        *columns, barcodes = (item.asstr("utf-8")[:].tolist() for item in texts)
        if not columns:
            raise InputError("the file names no genes")
        return csc_array(tuple(item[:] for item in arrays), shape), columns, barcodes


def _read_matrix_market(path: Path) -> Parts:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    def call(reader: Callable[[Any], Any]) -> Any:
        with library_reading("Matrix Market"), path.open("rb") as raw, decompressed(raw) as stream:
            # Given `seek`, SciPy rewinds when it is done, and a failure there ends the process.
            return reader(SimpleNamespace(read=stream.read))

    rows, columns, entries, *_ = call(mminfo)
    check_sides(rows, columns)
    check_memory(entries * BYTES_PER_ENTRY, "the sparse matrix")
    values = coo_array(call(mmread))
    genes, cells = _names_beside(path, "features", "genes"), _names_beside(path, "barcodes")
    return values, genes or [_numbers(rows)], cells[0] if cells else _numbers(columns)


def _names_beside(path: Path, *kinds: str) -> list[list[str]]:
    """The columns of the file that is named like the matrix, as GSM1_barcodes.tsv.gz is."""
    own, found = words(path.name.partition(".mtx")[0]), {}
    form = rf"(.*)(?:{'|'.join(kinds)})(.*)\.(tsv|txt|csv)(\.gz)?"
    for file in sorted(path.parent.iterdir()):
        if match := re.fullmatch(form, file.name, re.IGNORECASE):
            rest = words(f"{match[1]} {match[2]}")
            if Counter(rest) <= Counter(own):
                found[file] = len(rest)
    if not found:
        log.warning("No file of %s is beside the matrix, so numbers serve as names", kinds[0])
        return []
    file = max(found, key=found.__getitem__)
    with open_text(file) as lines:
        separator = "," if ".csv" in file.suffixes else "\t"
        rows = [split(line, separator) for line in lines if line.strip()]
    return list(map(list, zip(*rows, strict=False)))


def _numbers(count: int) -> list[str]:
    return list(map(str, range(count)))
