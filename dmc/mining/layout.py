"""Copy a matrix into the forms that the kernels read."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from dmc.jit import kernel
from dmc.mining.kernels.problem import MISSING, UNITS_PER_WINDOW
from dmc.mining.kernels.vectors import LANES
from dmc.mining.shifting import Shifting

TILE_CELLS = 2**15
TILES_PER_THREAD = 8  # at least, or starting it is not worth while


class Layout(NamedTuple):
    """The first fields of a `Problem`."""

    exact: np.ndarray
    coarse: np.ndarray
    by_gene: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    centres: np.ndarray


def coarse_unit(shifting: Shifting) -> float:
    """The lower bound keeps float64's own rounding far below one unit."""
    window = shifting.thresholds.window + shifting.margin
    return max(window / UNITS_PER_WINDOW, shifting.largest * 2.0**-46)


def lay_out(values: np.ndarray, shifting: Shifting, threads: int) -> Layout:
    """Work through genes x columns in tiles that stay in the processor's cache."""
    (genes, columns), scale = values.shape, 1 / coarse_unit(shifting)
    exact = np.empty((columns, genes))
    coarse = np.empty((columns, math.ceil(genes / LANES) * LANES), np.int16)
    by_gene = np.empty((genes, math.ceil(columns / LANES) * LANES), np.int16)
    height = max(LANES, TILE_CELLS // columns)

    def place(starts: np.ndarray) -> None:
        for start in starts:
            tile = np.ascontiguousarray(shifting.convert(values[start : start + height]))
            _place_tile(tile, start, scale, exact, coarse, by_gene)

    starts = np.arange(0, genes, height)
    shares = np.array_split(starts, min(threads, len(starts) // TILES_PER_THREAD + 1))
    with ThreadPoolExecutor(len(shares)) as pool:
        list((pool.map if len(shares) > 1 else map)(place, shares))
    lows, highs = (np.nan_to_num(bound.reduce(exact, axis=1)) for bound in (np.fmin, np.fmax))
    centres = np.zeros(columns, np.int64)
    if genes < columns:  # only `pairs.py` uses them
        means = np.nansum(exact, axis=1) / np.maximum(np.isfinite(exact).sum(axis=1), 1)
        centres = np.rint(means * scale).astype(np.int64)
    return Layout(exact, coarse, by_gene, lows, highs, centres)


@kernel
def _place_tile(
    tile: np.ndarray,
    start: int,
    scale: float,
    exact: np.ndarray,
    coarse: np.ndarray,
    by_gene: np.ndarray,
) -> None:
    genes, columns = tile.shape
    rows = by_gene[start : start + genes]
    for gene in range(genes):
        for column in range(columns):
            value = tile[gene, column]
            usable = value == value
            units = np.int16(np.int64(np.rint(value * scale if usable else 0.0)))
            rows[gene, column] = max(units, MISSING + 1) if usable else MISSING
    for column in range(columns):
        exact_part, coarse_part = exact[column, start:], coarse[column, start:]
        for gene in range(genes):
            exact_part[gene], coarse_part[gene] = tile[gene, column], rows[gene, column]
