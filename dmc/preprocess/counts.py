"""Counts: finding them behind normalised values, and taking their logs at an equal depth.

Matrices are genes by samples, and may have missing cells.
"""

from typing import NamedTuple

import numpy as np

from dmc.io.convert import row_blocks
from dmc.io.scale import LARGEST_LOG
from dmc.medians import row_medians

PSEUDOCOUNT = 4.0
EXPRESSED_COUNT, EXPRESSED_SAMPLES = 10, 10
DEPTH_GENES = 5000
LOG_BASES = (2.0, np.e, 10.0)
LEAST_READ = 0.19  # as a share of the pseudocount, in logs of counts that were not normalised
LEAST_LOW_CELLS = 30  # so many cannot be whole multiples by chance


class Encoding(NamedTuple):
    """Values that are counts times a factor for each sample, perhaps logged with a pseudocount."""

    base: float | None  # of the logs

    def amounts(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole samples above their lowest value, unlogged; and what one read adds in each."""
        amounts = values.astype(np.float64)
        if self.base is not None:
            amounts = np.expm1((amounts - np.fmin.reduce(amounts, axis=0)) * np.log(self.base))
        return amounts, amounts.min(axis=0, initial=np.inf, where=amounts > 0)

    def decode(self, values: np.ndarray) -> np.ndarray:
        """The counts of whole samples."""
        return np.divide(*self.amounts(values))


def find_encoding(samples: np.ndarray) -> Encoding | None:
    """How some whole samples encode counts, if they do: low values must be multiples of one read.

    CPM and logs hide a sample's depth but keep its noise and its zeros, which still tell the deep
    samples from the shallow ones. Only with the counts can that be put right.
    """
    samples = samples[:, np.fmin.reduce(samples, 0) < np.fmax.reduce(samples, 0)]
    if not samples.size:
        return None
    may_be_logs = np.fmax.reduce(np.abs(samples), axis=None) <= LARGEST_LOG
    encodings = [Encoding(base) for base in (*LOG_BASES * bool(may_be_logs), None)]
    return next((each for each in encodings if _gives_counts(each, samples)), None)


def _gives_counts(encoding: Encoding, samples: np.ndarray) -> bool:
    amounts, reads = encoding.amounts(samples)
    # Rounded measurements are multiples too, but of one small step in all samples.
    is_one_step = np.isclose(reads, np.median(reads), rtol=1e-4).mean() > 0.5
    if is_one_step and (encoding.base is None or np.median(reads) < LEAST_READ):
        return False
    counts = amounts / reads
    whole, low = np.rint(counts), (counts > 1.01) & (counts < 8.5)
    zeros, ones, twos = ((whole == count).sum(0) for count in range(3))
    return bool(
        np.fmin.reduce(counts, axis=None) == 0
        and ((zeros > 1) & (twos > 0)).mean() > 0.8
        and 4 * zeros.sum() > max(ones.sum(), twos.sum())  # other values thin out at their low end
        and low.sum() >= LEAST_LOW_CELLS
        and (np.abs(counts - whole)[low] < 0.1).mean() > 0.98
    )


def column_sums(values: np.ndarray) -> np.ndarray:
    """Over the known cells."""
    sums = np.zeros(values.shape[1])
    for block in row_blocks(values):
        sums += np.nansum(block, axis=0, dtype=np.float64)
    return sums


def expressed_genes(counts: np.ndarray) -> np.ndarray:
    """Those with 10 counts in a tenth of the samples, or in 10. Shallow data need fewer counts."""
    totals = column_sums(counts)
    some = counts[:: 1 + counts.size // 10**6]
    level = min(EXPRESSED_COUNT, np.median(some[some > 0])) if (some > 0).any() else 1
    # A deep sample has to show more, or it alone would bring in genes that the others lack.
    needed = level * (np.maximum(totals / np.median(totals), 1) if level > 2 else 1)
    width = counts.shape[1]
    enough = min(width, max(2, min(width // 10, EXPRESSED_SAMPLES), width // 1000))
    return np.concatenate([(block >= needed).sum(1) >= enough for block in row_blocks(counts)])


def size_factors(amounts: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """Each sample's median ratio to a reference profile, over its stronger genes.

    Unlike the total, the median is not moved by a few huge genes. It needs most genes to be
    detected, so a sparse sample gets the ratio of its total instead. By default the reference is
    the mean profile, at the median depth.
    """
    blocks = row_blocks(amounts)
    totals = column_sums(amounts)
    profile = reference
    if profile is None:
        weights = 1 / np.where(totals > 0, totals, np.inf)
        profile = np.concatenate(
            [np.nansum(b * weights, 1) / np.maximum((~np.isnan(b)).sum(1), 1) for b in blocks]
        )
    strong = np.argsort(-profile, kind="stable")[: min(DEPTH_GENES, len(profile) // 2 + 1)]
    strong = strong[profile[strong] > 0]
    factors = []
    for samples in row_blocks(amounts.T):
        plain = np.nansum(samples, 1, np.float64) / np.maximum(~np.isnan(samples) @ profile, 1e-30)
        ratios = samples[:, strong] / profile[strong]
        detected = (ratios > 0).sum(1) > 0.9 * (~np.isnan(ratios)).sum(1)
        if detected.any():
            plain[detected] = row_medians(ratios[detected])
        factors.append(plain)
    found = np.concatenate(factors)
    if reference is None and found.any():
        found /= np.median(found[found > 0])
    return np.where(found > 0, found, 1).astype(np.float32)


def log_counts(counts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """log2 of the normalised counts, in place.

    The log of a noisy count is too low on average, the more so the shallower the sample, and
    thousands of genes add that up to a "subtype". Half a read, fading out at zero, cancels it.
    """
    for block in row_blocks(counts):
        block /= factors
        block += PSEUDOCOUNT + block / (block + PSEUDOCOUNT) / (2 * factors)
    return np.log2(counts, out=counts)
