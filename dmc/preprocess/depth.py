"""What depth and dropouts leave in logs: a sample's level, its trend with abundance, its noise.

Each is measured within a sample, over many genes, so a programme of some genes survives even if
it goes with depth. Matrices are genes by samples, and are changed in place.
"""

import numpy as np

from dmc.io.convert import block_slices, row_blocks
from dmc.medians import row_medians

OFFSET_CELLS, LEAST_OFFSET_GENES = 10_000_000, 2000  # a larger matrix is sampled, to save time
MOST_KNOTS, GENES_PER_KNOT = 12, 60
USUAL_VARIANCE = 2  # times that of like genes; a gene above it is probably biology
TREND_ROUNDS = 3


def remove_offsets(values: np.ndarray) -> np.ndarray:
    """Subtract each sample's median departure from its genes' levels, unless all are chance."""
    # Evenly by level, so that the order of the rows has no say in which genes are taken.
    sums = np.concatenate([np.nansum(block, 1, np.float64) for block in row_blocks(values)])
    by_level = np.lexsort([np.fmax.reduce(values, 1), sums])
    most = max(LEAST_OFFSET_GENES, OFFSET_CELLS // values.shape[1])
    some = values[by_level[:: -(-len(values) // most)]]
    offsets = np.zeros(values.shape[1], np.float32)
    for _ in range(2):
        some -= _medians(some)[:, None]
        shift = _medians(some.T)
        some -= shift
        offsets += shift
    offsets -= np.median(offsets)
    # The standard error of a median is 1.25 deviations over the root of the count.
    error = 1.25 * 1.48 * _medians(np.abs(some).T) / np.sqrt((~np.isnan(some)).sum(0) + 1)
    is_all_there_is = np.nanmax(np.abs(some)) <= 1e-5 * np.abs(offsets).max()
    if is_all_there_is or not (np.abs(offsets) > 5 * error).any():
        return np.zeros_like(offsets)
    values -= offsets
    return offsets


def _medians(rows: np.ndarray) -> np.ndarray:
    return np.nan_to_num(row_medians(rows))


def remove_depth(values: np.ndarray, causes: np.ndarray) -> None:
    """Take out each sample's trend with abundance, then even out the noise. No cell is missing.

    Shallow samples lose weak genes, and samples with dropouts lose more of strong ones. Both are
    also noisier, so that the others would form a cluster around the mean. `causes` is samples by
    measures of that, such as the share of zeros: only the noise that they explain is evened out.
    """
    levels = values.mean(1, dtype=np.float64).astype(np.float32)
    values -= levels[:, None]
    curves = _abundance_curves(levels)
    for _ in range(TREND_ROUNDS):
        fit = _fit_to_usual_genes(curves, _variances(values))
        trends = fit @ values
        for part in block_slices(values):
            values[part] -= curves[part] @ trends
    _even_out_noise(values, curves, causes)
    values += levels[:, None]


def remove_new_trends(new: np.ndarray, first: np.ndarray) -> None:
    """Take each new sample's trend with abundance out, about the levels of a first cohort."""
    levels = first.mean(1)
    curves = _abundance_curves(levels)
    variances = np.concatenate([block.var(1) for block in row_blocks(first)])
    shared = ~np.isnan(new).all(1)
    fit = _fit_to_usual_genes(curves[shared], variances[shared])
    for samples in block_slices(new.T):
        departures = np.nan_to_num(new[shared, samples] - levels[shared, None])
        new[:, samples] -= curves @ (fit @ departures)


def _even_out_noise(values: np.ndarray, curves: np.ndarray, causes: np.ndarray) -> None:
    variances = _variances(values)
    weights = curves.T * _usualness(curves, variances)
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-30)
    noise = np.zeros((len(weights), values.shape[1]))
    for part in block_slices(values):
        noise += weights[:, part] @ values[part] ** 2
    design = np.column_stack([np.ones(len(causes)), causes])
    explained = (design @ np.linalg.lstsq(design, noise.T)[0]).T
    usual = noise.mean(1, keepdims=True) + 1e-20
    relative = np.maximum(explained / usual, 0.1).astype(np.float32)
    # A gene's variance beyond the usual is biology, which is the same at any depth.
    share = np.minimum(curves @ usual / (variances[:, None] + 1e-20), 1).astype(np.float32)
    for part in block_slices(values):
        precision = 1 / (1 + share[part] * (curves[part] @ relative - 1))
        block = values[part]
        # The plain mean errs with the noisy samples, and all others would share that error.
        block -= ((block * precision).sum(1) / precision.sum(1))[:, None]
        block *= np.sqrt(precision)


def _abundance_curves(levels: np.ndarray) -> np.ndarray:
    """Genes by knots: the weights that interpolate between knots at quantiles of the levels."""
    count = min(MOST_KNOTS, len(levels) // GENES_PER_KNOT + 1)
    knots = np.unique(np.quantile(levels, np.linspace(0, 1, count)))
    curves = [np.interp(levels, knots, unit) for unit in np.eye(len(knots))]
    return np.array(curves, np.float32).T


def _usualness(curves: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """1 for a gene that varies about as much as others of its abundance, and less if far more."""
    nearest = curves.argmax(1)
    medians = [np.median(variances[nearest == knot]) for knot in np.unique(nearest)]
    typical = np.interp(np.arange(curves.shape[1]), np.unique(nearest), medians)
    limit = USUAL_VARIANCE * curves @ typical + 1e-20
    return (np.minimum(limit / (variances + 1e-20), 1) ** 2).astype(np.float32)


def _fit_to_usual_genes(curves: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Knots by genes: the matrix that gives a sample's weighted least-squares curve."""
    weighted = curves.T.astype(np.float64) * _usualness(curves, variances)
    return (np.linalg.pinv(weighted @ curves) @ weighted).astype(np.float32)


def _variances(centred: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", centred, centred) / centred.shape[1]
