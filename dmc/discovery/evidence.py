"""Evidence that genes move together, against the null that each is in a random order.

Think of a gene's values as an urn, drawn without replacement, one for each sample. Before each
draw we bet on the values left, favouring those near what the earlier genes predict for that
sample. Every bet is fair under the null, so the product of the payoffs has mean 1, whatever the
gene's distribution, ties included. The first gene has nothing to go by, and wins nothing.
"""

import math

import numpy as np

from dmc.jit import inner, kernel

LEVELS = 32  # values are rounded to these, so that a bet costs the same in any number of samples
REACH = 4.0  # the levels span this many deviations either way; further values are drawn in
MIDDLE, MISSING = (LEVELS - 1) / 2, -1
STAKE = 1 << 30  # on each level, over all samples. Whole numbers sum exactly in any order.
CORRELATIONS = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9])  # that a bet may assume


def as_levels(standard: np.ndarray) -> np.ndarray:
    """The level of each z-score. It keeps their order, and is MISSING for NaN."""
    drawn_in = standard / np.sqrt(REACH**2 + standard**2)
    levels = np.minimum((drawn_in + 1) * (LEVELS / 2), LEVELS - 1)
    return np.where(np.isnan(levels), MISSING, levels).astype(np.int8)


@kernel
def play_genes(levels: np.ndarray, ends: np.ndarray, correlation: float) -> np.ndarray:
    """Each gene's log payoff, if any two have this correlation.

    The samples are sorted by batch, `ends` says where each batch ends, and each has its own urn.
    """
    height, width = levels.shape
    payoffs, urn = np.zeros(height), np.zeros(LEVELS, np.int32)
    totals, counts = np.zeros(width), np.zeros(width)
    densities = np.empty((width, LEVELS), np.float32)
    scales = np.empty(LEVELS, np.float32)
    for gene in range(height):
        line, start = levels[gene], 0
        for end in ends:
            if gene:
                part = slice(start, end)
                _predict(totals[part], counts[part], correlation, densities[part], scales)
                payoffs[gene] += _draw_all(line[part], densities[part], scales, urn)
            start = end
        for sample in range(width):
            if line[sample] != MISSING:
                totals[sample] += line[sample] - MIDDLE
                counts[sample] += 1
    return payoffs


@inner
def _predict(
    totals: np.ndarray,
    counts: np.ndarray,
    correlation: float,
    densities: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Each level's density in each sample, and the factors that share its stake out among them."""
    one = np.float32(1)
    for level in range(LEVELS):
        scales[level] = 0
    for sample in range(len(totals)):
        weight = correlation / (1 + (counts[sample] - 1) * correlation)
        variance = (1 - counts[sample] * weight * correlation) * (LEVELS / 2 / REACH) ** 2
        guess, sharpness = (
            np.float32(MIDDLE + weight * totals[sample]),
            np.float32(1 / (6 * variance)),
        )
        for level in range(len(scales)):
            # Student's t with 7 degrees of freedom: it needs no exponential.
            gap = np.float32(level) - guess
            closeness = one / (one + gap * gap * sharpness)
            closeness *= closeness
            densities[sample, level] = closeness * closeness
            scales[level] += closeness * closeness
    for level in range(LEVELS):
        scales[level] = STAKE / scales[level]


@inner
def _draw_all(
    line: np.ndarray, densities: np.ndarray, scales: np.ndarray, urn: np.ndarray
) -> float:
    """The log payoff of emptying one urn."""
    payoff, product, left = 0.0, 1.0, 0
    for drawn in line:
        if drawn != MISSING:
            urn[drawn] += 1
            left += 1
    for sample in range(len(line)):
        drawn, total = line[sample], 0
        if drawn != MISSING:
            for level in range(len(urn)):
                total += urn[level] * np.int32(densities[sample, level] * scales[level])
            stake = np.int32(densities[sample, drawn] * scales[drawn])
            product *= left * (stake + 1) / (total + left)
            urn[drawn] -= 1
            left -= 1
            if not 1e-200 < product < 1e200:
                payoff, product = payoff + math.log(product), 1.0
    return payoff + math.log(product)
