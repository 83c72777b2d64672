"""Let a DataFrame carry what its file held besides the numbers, back into a `Matrix`."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dmc.matrix import Matrix

KEY = "dmc_origin"
CELLS_CHECKED, LEAST_UNCHANGED = 2000, 0.75


class Origin(str):
    """The file's name, with its annotations attached, for `DataFrame.attrs`.

    pandas deep-copies, compares and serialises attrs in the course of ordinary work. As a string
    that is its own copy, this costs those steps nothing and cannot break them.
    """

    labels: Matrix  # with no values
    checksum: int
    numbers: np.ndarray | None  # the distinct values in order, if their scale is on record

    def __deepcopy__(self, memo: dict[int, Any]) -> "Origin":
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def frame_with_origin(matrix: Matrix) -> pd.DataFrame:
    origin = Origin(matrix.source.get("file", ""))
    origin.labels = replace(matrix, data=np.empty((0, 0)))
    origin.checksum = _checksum(matrix.values)
    origin.numbers = np.unique(_rounded(matrix.values)) if "scale" in matrix.source else None
    frame = matrix.to_frame()
    frame.attrs[KEY] = origin
    return frame


def with_origin(matrix: Matrix, frame: pd.DataFrame) -> Matrix:
    """Restore what is still true of `frame`, which the user may have changed in any way.

    Annotations follow the names. The record of the source holds only while nothing has changed,
    but a stated scale holds for any selection of the cells.
    """
    origin = frame.attrs.get(KEY)
    if not isinstance(origin, Origin):
        return matrix
    old = origin.labels
    same_names = matrix.genes.equals(old.genes) and matrix.samples.equals(old.samples)
    unchanged = same_names and _checksum(matrix.values) == origin.checksum
    return replace(
        matrix,
        gene_info=old.gene_info if unchanged else _follow(old.gene_info, old.genes, matrix.genes),
        sample_info=(
            old.sample_info if unchanged else _follow(old.sample_info, old.samples, matrix.samples)
        ),
        source=dict(old.source) if unchanged else _lasting_source(origin, matrix.values),
    )


def _lasting_source(origin: Origin, values: np.ndarray) -> dict[str, Any]:
    """The scale, if most numbers are still the original's: after logs, hardly any are."""
    if (known := origin.numbers) is None:
        return {}
    cells = values.flat[:: 1 + values.size // CELLS_CHECKED]
    cells = np.unique(_rounded(cells[np.isfinite(cells)]))  # so that zeros count only once
    nearest = known[np.searchsorted(known, cells).clip(max=len(known) - 1)]
    if cells.size and (nearest == cells).mean() < LEAST_UNCHANGED:
        return {}
    return {"scale": origin.labels.source["scale"]}


def _rounded(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _checksum(values: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(values).data)


def _follow(
    info: pd.DataFrame | None, old: "pd.Index[Any]", new: "pd.Index[Any]"
) -> pd.DataFrame | None:
    """Rows of `info` for the new names: empty for a name that is unknown, or was repeated."""
    if info is None or (old.is_unique and new.equals(old)):
        return info
    single = ~old.duplicated(keep=False)
    if not new.isin(old[single]).any():
        return None
    return info[single].set_axis(old[single]).reindex(new, fill_value="").reset_index(drop=True)
