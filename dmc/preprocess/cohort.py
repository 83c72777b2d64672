"""A second cohort, brought to the genes and the scale of a first one."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.errors import InputError
from dmc.io.matching import pair_genes
from dmc.matrix import Matrix
from dmc.medians import row_medians
from dmc.preprocess import counts, depth, intensities
from dmc.preprocess.api import LEAST_GENES
from dmc.preprocess.measurements import check_room, interpret, measurements
from dmc.preprocess.preprocessed import Preprocessed

log = logging.getLogger(__name__)

LEAST_RECENTRED = 3  # samples
UNLIKE, ALIKE = 0.3, 0.7  # correlations of two cohorts' mean profiles
OTHER_BASE = 1.3  # the nearest two bases, e and 2, are a factor of 1.44 apart


class Reference(NamedTuple):
    """What must be known of the first cohort. The first three are as in `Preprocessed`."""

    scale: str
    transform: str
    pseudocount: float
    means: np.ndarray  # by gene
    spread: float  # of the differences between its samples that matter
    levelled: bool  # whether a sample's overall level is to be taken out

    @property
    def has_levels(self) -> bool:
        """Whether genes differ far more than samples do, so any sample shows the mean profile."""
        return bool(self.means.std() > 2 * self.spread)


def align(
    first: Preprocessed, genes: Matrix | pd.Index, new: Matrix, recentre: bool = False
) -> np.ndarray:
    """The new samples on the scale of `first.values`, with its rows; NaN for an absent gene.

    `genes` is the first matrix, or its gene names. `recentre` moves each gene's mean to the first
    cohort's, which bridges two platforms but needs a similar mix of samples.
    """
    means = first.values.mean(1)
    some = first.values[:, :: 1 + len(first.samples) // 200]
    spread = float(np.median(some.std(1))) if means.size else 0.0
    levelled = len(means) >= LEAST_GENES
    reference = Reference(
        first.scale.kind, first.transform, first.pseudocount, means, spread, levelled
    )
    values, scale = measured(new, pair_genes(genes, new)[first.genes], first.transform)
    logs = on_first_scale(reference, values, scale, recentre)
    # A panel of a few genes has no others to show what depth did to it.
    if first.depth_removed and 2 * np.count_nonzero(np.isnan(logs).all(1)) < len(logs):
        depth.remove_new_trends(logs, first.values)
    return logs


def measured(new: Matrix, rows: np.ndarray, transform: str) -> tuple[np.ndarray, str]:
    """These rows, NaN for -1, and their scale. Counts are recovered if the first cohort's were."""
    check_room(len(rows), len(new.samples))
    reading = interpret(new, seek_counts=transform == "counts")
    values = np.full((len(rows), len(new.samples)), np.nan, np.float32)
    if (rows >= 0).any():
        values[rows >= 0] = measurements(new, reading, rows[rows >= 0])[0]
    return values, "counts" if reading.gives_counts else reading.scale.kind


def on_first_scale(first: Reference, values: np.ndarray, scale: str, recentre: bool) -> np.ndarray:
    """`values` has the first cohort's genes as rows. Unless recentred, samples are independent."""
    if recentre and values.shape[1] < LEAST_RECENTRED:
        raise InputError(f"recentring needs a mixed cohort, of at least {LEAST_RECENTRED} samples")
    if not (shared := ~np.isnan(values).all(1)).any():
        return values
    logs = _as_logs(first, values, scale)
    if recentre:
        logs[shared] += (first.means[shared] - np.nanmean(logs[shared], axis=1))[:, None]
    # Counts are at one depth by now, and their median is mostly that of zeros.
    return _levelled(first, logs) if first.levelled and first.transform != "counts" else logs


def is_signed(values: np.ndarray) -> bool:
    return bool(np.nanquantile(values, 0.25) < 0 < np.nanquantile(values, 0.75))


def _levelled(first: Reference, logs: np.ndarray) -> np.ndarray:
    return logs - row_medians(logs.T - first.means)


def _as_logs(first: Reference, values: np.ndarray, scale: str) -> np.ndarray:
    logs = _transformed(first, values, first.transform)
    if (first.transform == "none" and first.scale != "log") or len(values) < LEAST_GENES:
        return logs
    may_be_centred = scale == "log" and first.has_levels and is_signed(values)
    if may_be_centred and _against_first(first, values)[0] < UNLIKE:
        log.info("The new values are read as centred, unlike the first cohort's")
        return values + first.means[:, None].astype(np.float32)
    seen = {"counts": "counts", "linear": "intensities", "log": "none"}[scale]
    if seen == first.transform:
        return _in_first_base(first, logs) if seen == "none" else logs
    # A few samples' scale is easy to misjudge: of two readings, take the one that fits better.
    other = _in_first_base(first, _transformed(first, values, seen))
    misfit = [np.nanmean(np.abs(_levelled(first, x).T - first.means)) for x in (logs, other)]
    if misfit[1] > 0.8 * misfit[0]:
        return logs
    log.info("The new values are read as %s, unlike the first cohort's", scale)
    return _levelled(first, other)


def _against_first(first: Reference, logs: np.ndarray) -> tuple[float, float]:
    """The correlation of the two cohorts' mean profiles, and the ratio of their spreads."""
    logs = logs[:, np.fmin.reduce(logs, 0) < np.fmax.reduce(logs, 0)]  # a failed sample has none
    shared = ~np.isnan(logs).all(1)
    if shared.sum() < LEAST_GENES:
        return np.nan, np.nan
    old, new = first.means[shared], np.nanmean(logs[shared], axis=1)
    if not old.std() * new.std():
        return np.nan, np.nan
    return np.corrcoef(old, new)[0, 1], old.std() / new.std()


def _in_first_base(first: Reference, logs: np.ndarray) -> np.ndarray:
    """Logs to another base show the same mean profile, stretched."""
    correlation, factor = _against_first(first, logs)
    is_stretched = correlation > ALIKE and max(factor, 1 / factor) > OTHER_BASE
    return logs * np.float32(factor) if is_stretched and first.has_levels else logs


def _transformed(first: Reference, values: np.ndarray, transform: str) -> np.ndarray:
    values = values.copy()
    if transform == "none":
        return values
    if transform == first.transform and not first.pseudocount:
        intensities.log_exactly(values, magnitudes=first.scale == "log")
        return values
    amounts = np.exp2(np.minimum(first.means, 60))
    pseudocount = first.pseudocount or intensities.pseudocount_for(amounts[:, None])
    profile = np.maximum(amounts - first.pseudocount, pseudocount / 1000)
    np.maximum(values, 0, out=values)
    if transform == first.transform == "counts":
        return counts.log_counts(values, counts.size_factors(values, profile))
    if first.levelled or transform != first.transform:
        values /= counts.size_factors(values, profile)
    return intensities.log_intensities(values, pseudocount)
