"""Describing a block, and telling it from what only looks like one in real data."""

import numpy as np

from dmc.discovery.data import Data
from dmc.discovery.finding import Finding

# The most misfit that a block may have, over that of its genes in the other samples. One that
# spans most samples is described better as a module, unless it is nearly exact.
NARROW_MISFIT, WIDE_MISFIT = 0.5, 0.05
MEASURED_GENES = 100  # enough for the noise of a block's genes


def as_block(values: np.ndarray, genes: np.ndarray, samples: np.ndarray) -> Finding:
    """It is on or off if its genes' mean lies to one side of their usual level in every sample."""
    rows = values[genes]
    inside, outside = rows[:, samples], np.delete(rows, samples, axis=1)
    profile = inside.mean(axis=0)
    block = Finding("block", genes, samples, np.ones(len(genes)), profile, "both", True)
    if not outside.size or profile.min() <= outside.mean() <= profile.max():
        return block
    changes = (inside.mean(axis=1) - outside.mean(axis=1)).astype(float).round(4)
    if changes.min() <= 0 <= changes.max():  # a sign would turn a parallel gene upside down
        return block
    if changes.mean() > 0:
        return block._replace(weights=changes, direction="on")
    return block._replace(weights=-changes, direction="off")


def is_tight(data: Data, genes: np.ndarray, samples: np.ndarray) -> bool:
    """Whether some genes agree far more closely in these samples than in the others."""
    as_read = data.matrix.take(data.preprocessed.genes[genes], data.preprocessed.samples[samples])
    if 2 * np.count_nonzero(as_read[:, 1:] == as_read[:, :-1]) > as_read.size:
        return False  # values that were filled in or clipped: their profile is just the offsets
    rows = data.exact_rows(genes)
    inside, outside = rows[:, samples], np.delete(rows, samples, axis=1)
    limit = NARROW_MISFIT if len(samples) <= outside.shape[1] else WIDE_MISFIT
    if outside.shape[1] < 2:
        return _misfit(inside) < limit * data.spread**2
    return _misfit(inside) < limit * _noise(outside)


def _misfit(cells: np.ndarray) -> float:
    """The variance that an offset for each gene and a level for each sample leave."""
    residuals, freedom = _residuals(cells)
    return float(np.sum(residuals**2) / freedom)


def _noise(cells: np.ndarray) -> float:
    """As `_misfit`, but without what groups of the genes share.

    Two modules run parallel wherever both are on or both are off. Elsewhere they differ, but only
    along one principal component, which the median component does not feel.
    """
    residuals, freedom = _residuals(cells[:: 1 + len(cells) // MEASURED_GENES])
    lines = min(residuals, residuals.T, key=len)
    components = np.linalg.eigvalsh(lines @ lines.T)[1:]  # centring has emptied one
    return float(np.median(components) * len(components) / freedom)


def _residuals(cells: np.ndarray) -> tuple[np.ndarray, int]:
    """Centred both ways, with 0 for a missing cell; and their degrees of freedom."""
    known = ~np.isnan(cells)
    for axis in (1, 0):
        counts = np.maximum(known.sum(axis, keepdims=True), 1)
        cells = cells - cells.sum(axis, keepdims=True, where=known) / counts
    return np.where(known, cells, 0), max(int(known.sum()) - sum(cells.shape) + 1, 1)
