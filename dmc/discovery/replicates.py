"""Samples and genes that were measured more than once, and so are not independent evidence."""

import numpy as np

from dmc.preprocess.gene_view import standardised

REPLICATES = 0.7  # the least correlation of two replicates: they share half of a gene's variance
LEAST_SETS = 8  # fewer are just the groups of an experiment, which replicates are there to prove
LEAST_REPEATED = 0.25  # of the samples: a few close pairs turn up in any cohort
LEAST_GENES, MOST_GENES, MOST_SAMPLES = 200, 2000, 2000  # to compare the samples on


def replicate_sets(values: np.ndarray, genes: np.ndarray) -> np.ndarray | None:
    """Each sample's set of replicates, numbered from 0; None if few samples have any.

    Replicates agree in most of these genes, and not only in those of some programme.
    """
    from scipy.cluster.hierarchy import complete, fcluster

    width = values.shape[1]
    if len(genes) < LEAST_GENES or not LEAST_SETS < width <= MOST_SAMPLES:
        return None
    samples = standardised(standardised(values[genes[:: 1 + len(genes) // MOST_GENES]]).T)
    distances = (1 - samples @ samples.T)[np.triu_indices(width, 1)].clip(0)
    sets = fcluster(complete(distances), 1 - REPLICATES, "distance") - 1
    return sets if LEAST_SETS <= sets.max() + 1 <= (1 - LEAST_REPEATED) * width else None


def counted_once(rows: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Each set's mean in its first sample, and NaN in the others."""
    order = np.argsort(sets, kind="stable")
    starts = np.unique(sets[order], return_index=True)[1]
    sums = np.add.reduceat(np.nan_to_num(rows[:, order]), starts, axis=1)
    counts = np.add.reduceat(~np.isnan(rows[:, order]), starts, axis=1, dtype=np.int32)
    means = np.full_like(rows, np.nan)
    means[:, order[starts]] = sums / np.where(counts, counts, np.nan)
    return means


def first_copies(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For each row, the first row with the same values, as when a probe is listed for two genes."""
    firsts, seen = np.arange(len(values)), dict[bytes, int]()
    _, inverse, counts = np.unique(means, return_inverse=True, return_counts=True)
    for row in np.flatnonzero(counts[inverse] > 1).tolist():
        firsts[row] = seen.setdefault(values[row].tobytes(), row)
    return firsts
