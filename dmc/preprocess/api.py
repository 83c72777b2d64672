"""The preprocessing stage, which discovery and the ensemble share."""

import logging
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dmc.errors import InputError, option
from dmc.io.convert import row_blocks
from dmc.io.labels import listed
from dmc.matrix import Matrix
from dmc.preprocess import counts, depth, intensities, single_cells
from dmc.preprocess.batches import correct_logs, find_batches
from dmc.preprocess.measurements import Reading, check_room, interpret, measurements
from dmc.preprocess.preprocessed import Preprocessed, Tally, Transform

log = logging.getLogger(__name__)

LEAST_GENES = 20  # depth and skew cannot be told from fewer, which may as well be coordinates
LEAST_KNOWN = 0.2  # of a gene's values
LEAST_FILLED = 0.05  # of the known values that the median sample has
MOST_FAILED = 0.25  # more flat samples than this are a group, and no accident
LEAST_DEPTH = 0.01  # of the median: a library below this has failed
LARGEST_VALUE = 1e15  # sums of squares must fit float32
LEAST_FLOOR = 0.005  # of the cells share the lowest value, if that is a floor


@dataclass
class _Kept:
    """The values so far, and the input positions of their rows and columns."""

    values: np.ndarray
    genes: np.ndarray
    samples: np.ndarray
    tally: dict[str, int] = field(default_factory=dict)

    def keep_genes(self, keep: np.ndarray, reason: str) -> None:
        self.tally[reason] = self.tally.get(reason, 0) + int((~keep).sum())
        if not keep.all():
            self.values, self.genes = self.values[keep], self.genes[keep]

    def keep_samples(self, keep: np.ndarray) -> None:
        if not keep.all():
            self.values, self.samples = self.values.compress(keep, axis=1), self.samples[keep]


def preprocess(
    matrix: Matrix, *, batch: Any = None, pattern: str | None = None, impute: bool = False
) -> Preprocessed:
    """Make the samples of a matrix comparable. The matrix itself is not changed.

    Parameters
    ----------
    matrix : Matrix
    batch : str, Series, mapping or sequence, optional
        A sample field's name, or each sample's batch.
    pattern : {"scaling", "shifting"}, optional
        "shifting" takes no logs, and "scaling" takes plain logs of all but counts. By default,
        counts and skewed intensities are logged.
    impute : bool
        Fill missing cells from the nearest genes, and not with the gene's mean.

    Returns
    -------
    Preprocessed
        It has no genes if none is measured and varies.
    """
    if batch is None:  # `prepare` corrects amounts by factors, which leave a trace in their logs
        batch = matrix.source.get("batches")
    all_batches = find_batches(matrix, batch)
    reading = interpret(matrix, seek_counts=pattern != "shifting")
    kept, totals = _usable_part(matrix, reading, all_batches and all_batches.codes)
    is_wide = len(kept.genes) >= LEAST_GENES
    are_counts = reading.gives_counts and pattern != "shifting" and (is_wide or bool(pattern))
    if are_counts:
        _keep_counted(kept, totals)
    needs_logs = not are_counts and pattern is None and is_wide
    needs_logs = needs_logs and intensities.need_logs(kept.values, reading.scale)
    if needs_logs and totals is None and np.fmin.reduce(kept.values, axis=None) == 0:
        kept.keep_genes(intensities.expressed_genes(kept.values), "barely_expressed_genes")
    kept.keep_genes(_varies(kept.values), "constant_genes")
    values = kept.values
    if not values.size:
        nothing = np.zeros(len(kept.samples), np.float32)
        return Preprocessed(
            values, kept.genes, kept.samples, reading.scale, "none", 0, nothing, Tally(**kept.tally)
        )
    if all_batches and len(kept.samples) < len(matrix.samples):
        all_batches = find_batches(matrix, all_batches.labels, kept.samples)
    codes, batch_names = all_batches or (None, ())

    missing = np.isnan(values) if np.isnan(values.sum()) else None
    lowest = float(np.fmin.reduce(values, axis=None))
    floor = _floor(values, lowest, reading, pattern)
    transform: Transform = "none"
    depths, pseudocount = None, 0.0
    if are_counts:
        transform, pseudocount = "counts", counts.PSEUDOCOUNT
        depths = counts.size_factors(values) if totals is None else _relative(totals[kept.samples])
        counts.log_counts(values, depths)
    elif pattern == "scaling":
        transform = "intensities"
        intensities.log_exactly(values, magnitudes=reading.scale.kind == "log")
    elif needs_logs:
        transform, pseudocount = "intensities", intensities.pseudocount_for(values)
        intensities.log_intensities(values, pseudocount)

    if codes is not None:  # first, so that a batch's profile is not taken for its samples' levels
        correct_logs(values, codes, spreads=False)
    offsets = np.zeros(len(kept.samples), np.float32)
    is_sequenced = are_counts or (lowest == 0 and floor is not None and pattern != "shifting")
    if is_wide and not are_counts:
        offsets = depth.remove_offsets(values)
    if missing is not None:
        _fill(values, impute)
    if depth_removed := bool(is_wide and is_sequenced):
        depth.remove_depth(values, _causes_of_noise(floor, depths))
    if codes is not None:
        correct_logs(values, codes)

    filled = 0 if missing is None else int(np.count_nonzero(missing))
    result = Preprocessed(
        *(values, kept.genes, kept.samples, reading.scale, transform, pseudocount, offsets),
        tally=Tally(**kept.tally, filled_cells=filled),
        missing=missing,
        floor=floor,
        depths=depths,
        batches=codes,
        batch_names=batch_names,
        depth_removed=depth_removed,
    )
    for note in result.notes():
        log.info("%s", note)
    if failed := matrix.samples.delete(kept.samples).tolist():
        log.warning("Samples left out for having next to no data: %s", listed(failed))
    return result


def _usable_part(
    matrix: Matrix, reading: Reading, batches: np.ndarray | None
) -> tuple[_Kept, np.ndarray | None]:
    """The dense measurements; and if genes had to be chosen, the samples' totals over all."""
    height, width = matrix.shape
    genes, totals = np.arange(height), None
    is_large = single_cells.needs_choice(matrix)
    check_room(single_cells.gene_budget(width) if is_large else height, width)
    if is_large:
        are_amounts = reading.gives_counts or reading.scale.kind == "linear"
        genes, totals = single_cells.choose_genes(
            matrix, reading.decode_stored, are_amounts, batches
        )
    values, wild = measurements(matrix, reading, genes)
    if max(abs(end.reduce(values, None, initial=0)) for end in (np.fmin, np.fmax)) > LARGEST_VALUE:
        raise InputError(f"values beyond {LARGEST_VALUE:g} cannot be compared: rescale them")
    kept = _Kept(values, genes, np.arange(width))
    if np.isnan(values.sum()):
        known = ~np.isnan(values)
        by_gene, used = known.sum(1), known.any(0).sum()
        kept.keep_genes((by_gene > 0) & (by_gene >= LEAST_KNOWN * used), "sparse_genes")
        kept.tally["sparse_genes"] -= int((by_gene == 0).sum())  # a filter has dropped those
    if kept.values.size:
        kept.keep_samples(_has_profile(kept.values))
    kept.tally |= {"wild_cells": wild, "unchosen_genes": height - len(genes)}
    return kept, totals


def _has_profile(values: np.ndarray) -> np.ndarray:
    """A failed sample, nearly empty or all one value, would stand out on no evidence."""
    known = (~np.isnan(values)).sum(0)
    if len(values) < LEAST_GENES:  # coordinates may well be all alike
        return known > 0
    lowest, highest = np.fmin.reduce(values, 0), np.fmax.reduce(values, 0)
    # Among log ratios, a sample of zeros is the reference that the others were divided by.
    is_reference = (lowest == 0) & ((lowest < 0).sum() > len(lowest) / 2)
    flat = (lowest == highest) & ~is_reference
    return ~(flat & (flat.mean() < MOST_FAILED)) & (known > LEAST_FILLED * np.median(known))


def _keep_counted(kept: _Kept, totals: np.ndarray | None) -> None:
    """Leave out failed libraries, and genes with too few reads to say anything."""
    if not kept.values.size:
        return
    if np.fmin.reduce(kept.values, axis=None) < 0:
        raise InputError(
            "counts cannot be negative; if a value marks missing cells, read the file with"
            f" {option('missing', ...)}"
        )
    sums = counts.column_sums(kept.values) if totals is None else totals[kept.samples]
    kept.keep_samples(sums > LEAST_DEPTH * np.median(sums))
    if kept.values.size and totals is None:
        kept.keep_genes(counts.expressed_genes(kept.values), "barely_expressed_genes")


def _varies(values: np.ndarray) -> np.ndarray:
    lowest = np.fmin.reduce(values, 1, initial=np.inf)
    return lowest < np.fmax.reduce(values, 1, initial=-np.inf)


def _relative(totals: np.ndarray) -> np.ndarray:
    return (totals / np.median(totals)).astype(np.float32)


def _floor(
    values: np.ndarray, lowest: float, reading: Reading, pattern: str | None
) -> np.ndarray | None:
    """The cells that are too low to measure: amounts of 0 or less, or a much shared least value."""
    are_amounts = reading.gives_counts or (reading.scale.kind == "linear" and pattern != "shifting")
    if lowest <= 0 and are_amounts:
        return values <= 0
    floor = values == lowest
    return floor if np.count_nonzero(floor) > max(3, LEAST_FLOOR * values.size) else None


def _fill(values: np.ndarray, impute: bool) -> None:
    if impute:
        from dmc.preprocess.impute import fill_missing

        fill_missing(values.T)
        return
    for block in row_blocks(values):
        np.copyto(block, np.nanmean(block, axis=1, keepdims=True), where=np.isnan(block))


def _causes_of_noise(floor: np.ndarray | None, depths: np.ndarray | None) -> np.ndarray:
    """Samples by the measures of depth and of dropouts that there are."""
    causes = [] if depths is None else [1 / depths, np.log(depths)]
    if floor is not None:
        zeros = floor.mean(0)
        causes += [zeros, zeros**2]
    return np.column_stack(causes)
