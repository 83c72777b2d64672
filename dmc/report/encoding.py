"""Numbers and sets in the compact forms that assets/data.js reads."""

import base64
from typing import Any

import matplotlib as mpl
import numpy as np
import orjson

from dmc.report import style

NO_VALUE, ZERO, STEPS = 255, 254, 253  # what a cell's byte means
LARGEST = 1e37  # the difference of two such numbers still fits a float32
MOST_IN_ORDER = 500  # members of a set; a larger one is sent as a mask, which has no order
SHADES = 65


def as_json(content: Any) -> bytes:
    """JSON that cannot end its script element, or open a comment in it."""
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(content, np.ndarray.tolist, options).replace(b"<", b"\\u003c")


def in_base_64(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()


def as_bits(mask: np.ndarray) -> str:
    return in_base_64(np.packbits(mask, bitorder="little"))


def as_set(positions: np.ndarray) -> list[int] | str:
    return (
        positions.tolist() if len(positions) <= MOST_IN_ORDER else as_bits(np.bincount(positions))
    )


def as_cells(values: np.ndarray, centres: np.ndarray | float = 0.0) -> dict[str, str]:
    """A byte a cell, over the range of its row: as fine as a screen shows.

    Minus infinity is a zero on a log scale. Cells are drawn as differences from their row's centre.
    """
    zeros, known = np.isneginf(values), np.isfinite(values)
    centres = np.broadcast_to(np.nan_to_num(centres), len(values)).clip(-LARGEST, LARGEST)
    values = values.clip(-LARGEST, LARGEST) - centres[:, None]
    low = values.min(axis=1, where=known, initial=0)
    step = (values.max(axis=1, where=known, initial=0) - low) / STEPS
    levels = (values - low[:, None]) / np.where(step > 0, step, 1)[:, None] + 0.5
    levels[~known], levels[zeros] = NO_VALUE, ZERO
    scales = np.column_stack([low, step, centres]).astype("<f4")
    return {"levels": in_base_64(levels.astype(np.uint8)), "scales": in_base_64(scales)}


def page_colours() -> dict[str, Any]:
    def shades(name: str) -> list[str]:
        return list(map(mpl.colors.to_hex, mpl.colormaps[name](np.linspace(0, 1, SHADES))))

    return {
        "diverging": shades(style.DIVERGING),
        "sequential": shades(style.SEQUENTIAL),
        "numbers": shades(style.NUMBERS),
        "categories": style.CATEGORIES,
        "missing": style.MISSING,
        "inside": style.INSIDE,
        "outside": style.OUTSIDE,
        "ink": style.INK,
    }
