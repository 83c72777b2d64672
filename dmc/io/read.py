"""Read an expression matrix from a file in any supported format."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dmc.errors import InputError, option
from dmc.io.convert import drop_infinite, row_blocks
from dmc.io.describe import what_was_read
from dmc.io.files import binary_format, hashing, reading
from dmc.io.formats import format_module, text_format
from dmc.io.formats.tenx import matrix_in_folder
from dmc.io.options import ReadOptions
from dmc.io.parsing.lines import open_lines
from dmc.io.parsing.numbers import Notation
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

COLUMN_OPTIONS = {"decimal", "id_column", "first_sample", "set_aside"}
# What each kind of file takes besides `missing` and `transpose`; None stands for text.
APPLICABLE = {
    None: {*COLUMN_OPTIONS, "header", "separator", "encoding"},
    "excel": {*COLUMN_OPTIONS, "header", "worksheet"},
    "parquet": COLUMN_OPTIONS,
    "npy": set(),
    "h5ad": {"layer"},
    "tenx": {"id_column", "layer"},
}


def read(path: str | PathLike[str], **options: Any) -> Matrix:
    """Read a file with the reading options of `dmc.read_matrix`, and prepare nothing."""
    checked = ReadOptions.checked(**options)
    with reading(matrix_in_folder(path)) as file:
        with hashing(file) as finish_hash:
            name, matrix = _parse(file, checked)
            sha256 = finish_hash()
        matrix = _with_missing(matrix, checked.missing)
        if not matrix.is_sparse and all(np.isnan(b).all() for b in row_blocks(matrix.values)):
            raise InputError("every cell is missing")
        if checked.transpose:
            matrix = matrix.transposed()
    # A name that is not valid UTF-8 could not be stored as JSON.
    file_name = file.name.encode(errors="surrogateescape").decode(errors="replace")
    source = {"file": file_name, "sha256": sha256, "format": name, "options": checked.given()}
    matrix = replace(matrix, source=source | {"preparation": {}})
    if log.isEnabledFor(logging.INFO):
        log.info("%s", what_was_read(matrix))
    return matrix


def _parse(path: Path, options: ReadOptions) -> tuple[str, Matrix]:
    kind = binary_format(path)
    for name in options.given().keys() - APPLICABLE[kind] - {"missing", "transpose"}:
        raise InputError(f"{option(name)} does not apply to this kind of file")
    if kind is not None:
        module = format_module(kind)
        return module.NAME, module.read(path, options)
    with open_lines(path, options.encoding) as lines:
        module = text_format(lines)
        return module.NAME, module.read(lines, options)


def _with_missing(matrix: Matrix, markers: tuple[str, ...]) -> Matrix:
    """A marker that is a number matches by value, so -1 also marks -1.00."""
    for marker in markers:
        if (number := Notation().parse(marker.replace(",", "."))) is not None:
            if number == 0:  # sparse data do not store their zeros
                matrix = replace(matrix, data=matrix.values)
            for block in row_blocks(matrix.cells):
                with np.errstate(over="ignore"):  # past the range of float32
                    block[block == number] = np.nan
    drop_infinite(matrix.cells)
    return matrix
