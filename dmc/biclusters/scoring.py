"""Sample scores: how high each bicluster's genes are in every sample."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dmc.biclusters.data import BiclusterData
from dmc.errors import InputError
from dmc.limits import check_memory
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

BLOCK_CELLS = 1_000_000  # standardised at once


def sample_scores(
    result: BiclusterData, other: Matrix | None = None, recentre: bool = False
) -> pd.DataFrame:
    """Biclusters by the result's own samples, or by those of another cohort."""
    samples = result.matrix.samples if other is None else other.samples
    shape = len(result), len(samples)
    check_memory(
        8 * shape[0] * shape[1], f"scoring {shape[0]:,} biclusters in {shape[1]:,} samples"
    )
    scores = np.empty(shape)
    for part, block in score_blocks(result, other, recentre):
        scores[part] = block
    return _table(scores, slice(0, len(result)), samples)


def score_tables(result: BiclusterData) -> Iterator[pd.DataFrame]:
    """The table of `sample_scores`, in pieces."""
    return (_table(block, part, result.matrix.samples) for part, block in score_blocks(result))


def _table(scores: np.ndarray, part: slice, samples: pd.Index) -> pd.DataFrame:
    index = pd.RangeIndex(part.start, part.stop, name="bicluster")
    return pd.DataFrame(scores, index, samples, copy=False)


def score_blocks(
    result: BiclusterData, other: Matrix | None = None, recentre: bool = False
) -> Iterator[tuple[slice, np.ndarray]]:
    """For runs of biclusters: their place, and the weighted mean z-score of their known genes."""
    from scipy.sparse import csr_array

    used = np.zeros(len(result.gene_names), bool)
    used[result.rows.items] = True
    places = np.cumsum(used) - 1
    if other is None:
        standard = _standardised(result, np.flatnonzero(used))
    else:
        standard = _standardised_elsewhere(result, np.flatnonzero(used), other, recentre)
    missing = np.isnan(standard)
    standard[missing] = 0
    known = (~missing if missing.any() else ~missing[:, :1]).astype(standard.dtype)
    for part, rows, _, weights in result.batches(cells_each=standard.shape[1]):
        weights = np.ones(len(rows.items)) if weights is None else np.nan_to_num(weights, nan=1)
        weights = weights.astype(standard.dtype)  # or each product would convert `standard`
        members = csr_array(
            (weights, places[rows.items], rows.starts), (rows.n_sets, len(standard))
        )
        with np.errstate(invalid="ignore"):
            scores = (members @ standard) / (abs(members) @ known)
        yield part, scores.astype(float, copy=False)


def _standardised(result: BiclusterData, genes: np.ndarray) -> np.ndarray:
    """These genes' z-scores over all samples."""
    width = len(result.sample_names)
    kind = np.dtype(float) if result.preprocessed is None else result.preprocessed.values.dtype
    needed = (2 * kind.itemsize + 2) * len(genes) * width
    check_memory(needed, f"scoring {len(genes):,} genes in {width:,} samples")
    standard, step = np.empty((len(genes), width), kind), 1 + BLOCK_CELLS // width
    for first in range(0, len(genes), step):
        levels = _levels(result, genes[first : first + step])
        standard[first : first + step] = _z_scores(levels, levels)
    return standard


def _standardised_elsewhere(
    result: BiclusterData, genes: np.ndarray, other: Matrix, recentre: bool
) -> np.ndarray:
    """These genes in another cohort, as z-scores of the first, so that one sample can be scored."""
    from dmc.preprocess.api import preprocess
    from dmc.preprocess.cohort import align

    first = result.preprocessed or preprocess(result.matrix, pattern=result.pattern)
    aligned = align(first, result.matrix, other, recentre)
    kept = np.isin(first.genes, genes)
    standard = np.full((len(genes), len(other.samples)), np.nan, np.float32)
    standard[np.isin(genes, first.genes)] = _z_scores(aligned[kept], first.values[kept])
    shared = np.count_nonzero(~np.isnan(standard).all(axis=1))
    if len(genes) and not shared:
        example = result.gene_names[genes[0]]
        raise InputError(f"the new matrix has none of the biclusters' genes, such as {example!r}")
    level = logging.WARNING if shared < len(genes) / 2 else logging.INFO
    log.log(level, "The new matrix has %d of the biclusters' %d genes", shared, len(genes))
    return standard


def _z_scores(levels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each row of `levels`, by the mean and deviation of that row of `reference`."""
    table = pd.DataFrame(reference.T)
    # A flat gene scores 0 everywhere. Its range says so exactly; its deviation may not be 0.
    deviations = table.std(ddof=0).where(table.max() > table.min(), np.inf)
    return (levels - table.mean().to_numpy()[:, None]) / deviations.to_numpy()[:, None]


def _levels(result: BiclusterData, genes: np.ndarray) -> np.ndarray:
    """These genes on a log-like scale, with any corrections that the method made."""
    if result.preprocessed is not None:
        return result.corrected(genes, np.arange(len(result.sample_names))).astype(float)
    levels, offsets = result.matrix.take(genes).astype(float), result.format_1_offsets
    levels[np.isinf(levels)] = np.nan
    if result.pattern == "shifting":
        return levels if offsets is None else levels - offsets
    if offsets is not None:
        levels /= offsets
    # Like a logarithm, but a zero or a negative value stays in, as the low value that it is.
    least = np.abs(levels).min(axis=1, where=np.abs(levels) > 0, initial=np.inf, keepdims=True)
    return np.arcsinh(2 * levels / least)
