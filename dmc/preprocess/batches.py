"""Batches: each gene gets the same level, and a like spread, in all of them.

Matrices are genes by samples, may have missing cells, and are changed in place.
"""

import logging
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.convert import block_slices, row_blocks
from dmc.io.labels import counted, listed
from dmc.matrix import Matrix
from dmc.preprocess.counts import size_factors
from dmc.preprocess.sample_fields import sample_labels

log = logging.getLogger(__name__)

SURELY_SEEN = 100  # reads, or least amounts: so many do not turn into none by chance
LEAST_FOR_SPREAD = 5  # samples; in fewer, as in a donor's pair, the spread is the effect sought
PRIOR_SAMPLES = 20  # a batch of this size gets half of each gene's own correction of spread


class Batches(NamedTuple):
    codes: np.ndarray  # for each sample, from 0
    names: tuple[str, ...]

    @property
    def labels(self) -> list[str]:
        return [self.names[code] for code in self.codes]


def find_batches(matrix: Matrix, batch: Any, samples: np.ndarray | None = None) -> Batches | None:
    """The batches of all samples, or of those at some positions. One batch needs no correction."""
    if batch is None:
        return None
    labels = sample_labels(matrix, batch, "batch")
    codes, names = pd.factorize(labels if samples is None else labels[samples], sort=True)
    if len(names) == 1:
        return None
    if alone := names[np.bincount(codes) == 1].tolist():
        raise InputError(
            f"a batch of one sample cannot be corrected, as nothing of the sample would be left:"
            f" {option('batch')} has only one usable sample in {listed(alone)}; drop such samples,"
            " or put them into another batch"
        )
    return Batches(codes, tuple(names))


def correct_logs(values: np.ndarray, codes: np.ndarray, spreads: bool = True) -> None:
    """Move each batch's mean to the gene's, and with `spreads` rescale the departures from it."""
    levels = np.empty((len(values), 1))
    squares, freedoms = np.empty((2, len(values), codes.max() + 1))
    for rows in block_slices(values):
        sums, counts = _sums(values[rows], codes)
        levels[rows, 0] = sums.sum(1) / np.maximum(counts.sum(1), 1)
        values[rows] -= (sums / np.maximum(counts, 1))[:, codes]
        squares[rows], freedoms[rows] = _sums(values[rows] ** 2, codes)[0], (counts - 1).clip(0)
    sizes = np.bincount(codes)
    if spreads and (sizes >= LEAST_FOR_SPREAD).sum() > 1:
        factors = _spread_factors(squares, freedoms, sizes)
        for rows in block_slices(values):
            values[rows] *= factors[rows][:, codes]
    values += levels


def _spread_factors(squares: np.ndarray, freedoms: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Genes by batches. A gene's own estimate is noisy, so it leans on its batch's typical one."""
    large = sizes >= LEAST_FOR_SPREAD
    squares, freedoms = squares[:, large], freedoms[:, large]
    variances = squares / np.maximum(freedoms, 1)
    factors = np.ones((len(squares), len(sizes)))
    if not (varies := (variances > 1e-12).all(1)).any():
        return factors
    # Logs to another base, or a noisier platform, stretch all genes of a batch alike.
    shares = variances[varies] / np.average(variances[varies], 1, freedoms[varies])[:, None]
    typical = shares.mean(0)
    pooled = (squares / typical).sum(1, keepdims=True) / np.maximum(freedoms.sum(1)[:, None], 1)
    expected = (squares + PRIOR_SAMPLES * typical * pooled) / (freedoms + PRIOR_SAMPLES)
    factors[:, large] = np.sqrt((pooled + 1e-30) / (expected + 1e-30))
    return factors


def correct_amounts(values: np.ndarray, codes: np.ndarray, are_counts: bool) -> None:
    """Multiply, so that zeros stay zeros and nothing turns negative. Samples keep their depths."""
    if (least := np.fmin.reduce(values, axis=None)) < 0:
        raise InputError(
            f"{option('batch')} needs linear values of 0 or more, but the least is {least:g};"
            f" give {option('floor')}, or {option('scale', 'log')} to correct by subtraction"
        )
    depths, absent = size_factors(values), 0
    unit = 1 if are_counts else values.min(initial=np.inf, where=values > 0)
    for block in row_blocks(values):
        totals, _ = _sums(block, codes)
        exposures, _ = _sums(np.where(np.isnan(block), np.nan, depths), codes)
        level = totals.sum(1, keepdims=True) / np.maximum(exposures.sum(1, keepdims=True), 1e-30)
        absent += int(((totals == 0) & (level * exposures > SURELY_SEEN * unit)).any(1).sum())
        block *= (level * exposures / np.where(totals > 0, totals, np.inf))[:, codes]
        if are_counts:  # rounding the running total loses no reads, as rounding each cell would
            running = np.rint(np.nancumsum(block, axis=1, dtype=np.float64))
            np.copyto(block, np.diff(running, axis=1, prepend=0), where=~np.isnan(block))
    if absent:
        log.warning(
            "No factor can correct %s with only zeros in some batch; to do that, give %s too",
            counted(absent, "gene"),
            option("log2", True),
        )


def _sums(block: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Genes by batches: the sums and the numbers of known cells."""
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(codes.max() + 1))
    block = block.take(order, axis=1)
    known = ~np.isnan(block)
    block[~known] = 0
    return np.add.reduceat(block, starts, 1, np.float64), np.add.reduceat(known, starts, 1, int)
