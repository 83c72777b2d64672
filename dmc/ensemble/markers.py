"""What sets each cluster apart: every feature, in the cluster against the rest."""

import numpy as np
import pandas as pd
from scipy import special

from dmc.ensemble.arrays import centred, indicators, rank_rows
from dmc.ensemble.cohort import Cohort
from dmc.ensemble.objects import by_object
from dmc.ensemble.replicates import independent, replicate_groups
from dmc.ensemble.search import Found
from dmc.ensemble.sources import SOURCE, gene_sources
from dmc.ensemble.structure import LEAST_CLUSTER, MOST_OBJECTS
from dmc.matrix import Matrix

MARKER_AUC, MARKER_EFFECT, MARKER_FDR = 0.75, 1.0, 0.05
LEAST_UNBACKED = 10  # clusters of pure noise can be fitted to nearly as many genes
LIKE_GENES = 500  # so many of a similar level tell what variance is usual
BLOCK_CELLS = 1 << 19


def find_markers(cohort: Cohort, found: Found, axis: str) -> pd.DataFrame:
    """A row for each cluster and feature, from the most raised to the most lowered.

    Objects that have the label -1, or are absent from the feature's source, are left out.
    """
    preprocessed, labels, structure = cohort.preprocessed, found.consensus.labels, found.structure
    values, objects, features = by_object(preprocessed, axis)
    labels, parts = labels[objects], []
    spent = 1 + len(preprocessed.samples) - preprocessed.freedom  # degrees of freedom
    if axis == "genes":  # so many objects make any difference significant
        figures = _all_contrasts(values, labels, labels >= 0)
        is_sure = np.full(figures.shape[1:], structure.found)
    else:
        counts = ~np.isin(objects, _repeats(found))
        for source in cohort.sources:
            part, used = values[:, source.rows], (labels >= 0) & source.present
            figures = _all_contrasts(part, labels, used)
            figures[3] *= counts[used].sum() / max(1, used.sum())
            sizes = np.bincount(labels[used & counts], minlength=labels.max() + 1)
            # In an outlier or two, the tails of the noise would pass for markers.
            is_large = np.minimum(sizes, sizes.sum() - sizes) >= min(
                LEAST_CLUSTER, sizes.sum() // 2
            )
            is_sure = _significant(figures, sizes, spent, part.mean(0)) & is_large[:, None]
            parts.append((figures, is_sure))
        figures, is_sure = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    is_marker = is_sure & (figures[1] >= MARKER_EFFECT) & (figures[2] >= MARKER_AUC)
    if not structure.found and is_marker.any(0).sum() < LEAST_UNBACKED:
        is_marker[:] = False
    order = np.argsort(-figures[1], axis=1, kind="stable")
    difference, effect, auc = np.take_along_axis(figures[:3], order[None], axis=2).reshape(3, -1)
    table = pd.DataFrame(
        {
            "cluster": np.repeat(np.arange(len(order)), len(features)),
            "position": features[order.ravel()],
            "difference": difference,
            "effect_size": effect,
            "auc": auc,
            "is_marker": np.take_along_axis(is_marker, order, axis=1).ravel(),
        }
    )
    return named_markers(table, cohort.matrix, axis)


def _repeats(found: Found) -> np.ndarray:
    """The positions of samples that are replicates of others, and so add no evidence."""
    values, positions = found.objects.values[:MOST_OBJECTS], found.objects.positions[:MOST_OBJECTS]
    return positions[~independent(replicate_groups(values), found.consensus.labels[positions])]


def named_markers(table: pd.DataFrame, matrix: Matrix, axis: str) -> pd.DataFrame:
    """With the name of the feature at each `position`, and its source if there are several."""
    where = table["position"].to_numpy()
    if axis == "genes":
        table.insert(1, "sample", matrix.samples[where])
        return table
    table.insert(1, "gene", matrix.genes[where])
    if (sources := gene_sources(matrix)) is not None:
        table[SOURCE] = sources[where]
    return table


def _all_contrasts(values: np.ndarray, labels: np.ndarray, used: np.ndarray) -> np.ndarray:
    members = indicators(labels[used], labels.max() + 1).astype(np.float64)
    if not used.any():
        return np.zeros((4, len(members), values.shape[1]))
    width = max(1, BLOCK_CELLS // len(values))
    blocks = (values[used, start : start + width] for start in range(0, values.shape[1], width))
    return np.dstack([contrasts(block, members) for block in blocks])


def contrasts(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The difference of means, Cohen's d, the AUC and the scatter within: clusters by features."""
    n, sizes = len(values), members.sum(1, keepdims=True)
    pairs = np.maximum(sizes * (n - sizes), 1)
    deviations = centred(values.astype(np.float64), 0)
    difference = (members @ deviations) * n / pairs
    squares = np.einsum("ij,ij->j", deviations, deviations)
    within = np.maximum(squares - difference**2 * pairs / n, 1e-6 * squares + 1e-300)
    auc = (members @ rank_rows(values.T).T - sizes * (sizes + 1) / 2) / pairs
    return np.array([difference, difference / np.sqrt(within / max(n - 2, 1)), auc, within])


def _significant(
    figures: np.ndarray, sizes: np.ndarray, spent: int, levels: np.ndarray
) -> np.ndarray:
    """Moderated t-tests that pass Benjamini and Hochberg's rule, as clusters by features.

    In few samples many genes vary little by chance. So a low variance is drawn up towards that of
    genes at a like level, the more so the less their variances differ beyond chance.
    """
    n = sizes.sum()
    if (freedom := n - spent) < 1:
        return np.zeros(figures.shape[1:], bool)
    variances, usual = figures[3] / freedom, np.empty(figures.shape[1:])
    for like in np.array_split(np.argsort(levels), 1 + len(levels) // LIKE_GENES):
        usual[:, like] = np.median(variances[:, like], axis=1, keepdims=True)
    spread = np.log((variances / usual).clip(1e-3)).var(1, keepdims=True)
    beyond_chance = spread - special.polygamma(1, freedom / 2)
    borrowed = np.minimum(1 + 2 / beyond_chance.clip(0.05), len(levels) - 1)
    usual *= freedom / special.chdtri(freedom, 0.5)  # from the median to the mean
    variances = np.maximum(
        variances, (borrowed * usual + freedom * variances) / (borrowed + freedom)
    )
    t = figures[0] * np.sqrt((sizes * (n - sizes) / n)[:, None] / variances)
    p = 2 * special.stdtr(freedom + borrowed, -np.abs(t))
    ranked = np.sort(p, axis=None)
    return p <= ranked[ranked <= MARKER_FDR * np.arange(1, p.size + 1) / p.size].max(initial=-1)
