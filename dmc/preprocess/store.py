"""A `Preprocessed` in a result folder of any kind."""

from pathlib import Path
from typing import Any

import numpy as np
import orjson

from dmc.io import folder as folders
from dmc.limits import check_memory
from dmc.matrix import Matrix
from dmc.preprocess.preprocessed import Preprocessed


def save_preprocessed(preprocessed: Preprocessed | None, staging: Path) -> None:
    if preprocessed is not None:
        folders.write_json(preprocessed.to_json(), staging / folders.PREPROCESSED_STEPS)
        arrays: dict[str, Any] = preprocessed.to_arrays()
        np.savez(staging / folders.PREPROCESSED, **arrays)


def load_preprocessed(folder: folders.Folder, matrix: Matrix) -> Preprocessed | None:
    """None if the result has none: it was mined, or stored in format 1."""
    if folders.PREPROCESSED not in folders.read_run(folder)["files"]:
        return None
    with folders.reading(folder, folders.PREPROCESSED_STEPS) as path:
        steps = orjson.loads(path.read_bytes())
    with folders.reading(folder, folders.PREPROCESSED) as path:
        size = path.stat().st_size
    check_memory(size, f"the preprocessed values in {folder}")
    with folders.reading(folder, folders.PREPROCESSED) as path:
        found = Preprocessed.from_stored(steps, folders.read_arrays(path))
        for positions, count in zip((found.genes, found.samples), matrix.shape, strict=True):
            if (np.diff([-1, *positions, count]) <= 0).any():
                raise ValueError("it does not fit the matrix")
    return found
