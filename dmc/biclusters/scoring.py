"""Sample scores: how high each bicluster's genes are in every sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dmc.biclusters.data import BiclusterData
from dmc.io.limits import check_memory

BLOCK_CELLS = 1_000_000  # standardised at once


def sample_scores(result: BiclusterData) -> pd.DataFrame:
    shape = len(result), len(result.sample_names)
    check_memory(
        8 * shape[0] * shape[1], f"scoring {shape[0]:,} biclusters in {shape[1]:,} samples"
    )
    scores = np.empty(shape)
    for part, block in score_blocks(result):
        scores[part] = block
    return _table(result, slice(0, len(result)), scores)


def score_tables(result: BiclusterData) -> Iterator[pd.DataFrame]:
    """The table of `sample_scores`, in pieces."""
    return (_table(result, part, block) for part, block in score_blocks(result))


def _table(result: BiclusterData, part: slice, scores: np.ndarray) -> pd.DataFrame:
    index = pd.RangeIndex(part.start, part.stop, name="bicluster")
    return pd.DataFrame(scores, index, result.matrix.samples, copy=False)


def score_blocks(result: BiclusterData) -> Iterator[tuple[slice, np.ndarray]]:
    """For runs of biclusters: their place, and the weighted mean z-score of their known genes."""
    from scipy.sparse import csr_array

    used = np.zeros(len(result.gene_names), bool)
    used[result.rows.items] = True
    places = np.cumsum(used) - 1
    standard = _standardised(result, np.flatnonzero(used))
    missing = np.isnan(standard)
    standard[missing] = 0
    known = (~missing).astype(float) if missing.any() else np.ones((len(standard), 1))
    for part, rows, _, weights in result.batches(cells_each=standard.shape[1]):
        weights = np.ones(len(rows.items)) if weights is None else np.nan_to_num(weights, nan=1)
        members = csr_array(
            (weights, places[rows.items], rows.starts), (rows.n_sets, len(standard))
        )
        with np.errstate(invalid="ignore"):
            scores = (members @ standard) / (abs(members) @ known)
        yield part, scores


def _standardised(result: BiclusterData, genes: np.ndarray) -> np.ndarray:
    """These genes' z-scores over all samples."""
    width = len(result.sample_names)
    check_memory(18 * len(genes) * width, f"scoring {len(genes):,} genes in {width:,} samples")
    standard, step = np.empty((len(genes), width)), 1 + BLOCK_CELLS // width
    for first in range(0, len(genes), step):
        table = pd.DataFrame(_levels(result, genes[first : first + step]).T)
        # A flat gene scores 0 everywhere. Its range says so exactly; its deviation may not be 0.
        deviations = table.std(ddof=0).where(table.max() > table.min(), np.inf)
        standard[first : first + step] = ((table - table.mean()) / deviations).to_numpy().T
    return standard


def _levels(result: BiclusterData, genes: np.ndarray) -> np.ndarray:
    """These genes on a log-like scale, less any sample offsets that were corrected."""
    levels = result.matrix.values[genes].astype(float)
    levels[np.isinf(levels)] = np.nan
    offsets = result.notes.get("artefacts", {}).get("sample_offsets")
    if result.pattern == "scaling":
        levels /= offsets or 1
        # Like a logarithm, but a zero or a negative value stays in, as the low value that it is.
        least = np.abs(levels).min(axis=1, where=np.abs(levels) > 0, initial=np.inf, keepdims=True)
        levels = np.arcsinh(2 * levels / least)
    else:
        levels -= offsets or 0
    return levels
