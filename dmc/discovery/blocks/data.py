"""The matrix in the form that the search for blocks reads."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from dmc.discovery.blocks.cells import SPREAD, encode
from dmc.discovery.blocks.levels import LEVELS, count_levels
from dmc.discovery.data import Data
from dmc.discovery.tasks import batches

CELLS_AT_ONCE = 1 << 19
MEASURED_GENES, MEASURED_SAMPLES = 2000, 1000  # enough for the typical spread, and for a gene's


class BlockData(NamedTuple):
    """Each gene about its centre, in the units and the encoding of `cells`."""

    by_gene: np.ndarray
    by_sample: np.ndarray  # the transpose
    gene_base: np.ndarray  # log(spread): the part of a cell's surprise that its value leaves alone
    gene_precision: np.ndarray  # 1 / spread**2
    sample_spread: np.ndarray  # relative; by chance a cell strays by its gene's spread times this
    usual_levels: np.ndarray  # of all genes, as from `count_levels`


def block_data(data: Data, threads: int = 1) -> BlockData:
    height, width = data.shape
    some = data.exact_rows(np.arange(height)[:: 1 + height // MEASURED_GENES])
    spreads = _centres_and_spreads(some)[1]
    scale = SPREAD / float(np.median(spreads[spreads > 1e-12])) if (spreads > 1e-12).any() else 1.0
    by_gene, by_sample = np.empty(data.shape, np.int16), np.empty((width, height), np.int16)
    spreads = np.empty(height, np.float32)

    def place(genes: np.ndarray) -> None:
        rows, part = data.exact_rows(genes) * scale, slice(genes[0], genes[-1] + 1)
        centres, spreads[part] = _centres_and_spreads(rows)
        by_gene[part] = encode(rows - centres[:, None])
        by_sample[:, part] = by_gene[part].T

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(place, batches(np.arange(height), CELLS_AT_ONCE // width)))
    spreads[spreads < 1] = SPREAD
    usual = np.empty((width, LEVELS + 1), np.int32)
    count_levels(by_gene, np.arange(height, dtype=np.int32), usual)
    return BlockData(by_gene, by_sample, np.log(spreads), spreads**-2, data.noise, usual)


def _centres_and_spreads(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over each row's usable cells, little moved by a heavy tail."""
    ordered = np.sort(rows[:, :: 1 + rows.shape[1] // MEASURED_SAMPLES])
    absent = np.isnan(ordered)
    counts = np.maximum(ordered.shape[1] - absent.sum(axis=1), 1)
    ends = np.column_stack([counts // 5, counts - 1 - counts // 5])
    low, high = np.nan_to_num(np.take_along_axis(ordered, ends, axis=1)).T
    clipped = np.clip(ordered, low[:, None], high[:, None])
    clipped[absent] = 0
    centres = (clipped.sum(axis=1) / counts).astype(np.float32)
    ordered -= centres[:, None]
    ordered[absent] = 0
    deviations = np.sqrt(np.square(ordered, out=ordered).sum(axis=1) / np.maximum(counts - 1, 1))
    # The middle three fifths of a normal distribution span 1.7 deviations, so this seldom binds.
    return centres, np.clip(0.9 * (high - low), deviations / 8, deviations)
