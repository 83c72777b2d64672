"""Find tight biclusters that hide in the background: they pile up in a pair's differences.

A *line* is a sample's values over the genes, or a gene's over the samples. Two lines of one
bicluster differ by nearly the same amount in all its cells, which makes a spike in their histogram.
"""

import math

import numpy as np

from dmc.discovery.blocks.cells import SPREAD, UNUSABLE
from dmc.jit import inner, kernel

BINS = 512  # differences wrap around this table
BINS_PER_SPREAD = 48
SCALES = 4  # windows of 2, 4, 8 and 16 bins: up to a third of a gene's spread
SPIKE = np.dtype(
    [("strength", np.float32), ("start", np.int32), ("width", np.int32)],
    align=True,
)


def find_spikes(lines: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair of lines, the window of differences that most exceeds its neighbours."""
    spikes = np.zeros(len(pairs), SPIKE)
    bins, counts = np.empty(lines.shape[1], np.uint16), np.empty(BINS + 8, np.int32)
    _scan(lines, pairs, bins, counts, spikes)
    return spikes


def in_spike(first: np.ndarray, second: np.ndarray, spike: np.void) -> np.ndarray:
    """The positions at which two lines differ by an amount in the spike's window."""
    bins = np.empty(len(first), np.uint16)
    _bin_differences(first, second, bins)
    return np.flatnonzero((bins < BINS) & ((bins - spike["start"]) % BINS < spike["width"]))


@kernel
def _scan(
    lines: np.ndarray,
    pairs: np.ndarray,
    bins: np.ndarray,
    counts: np.ndarray,
    spikes: np.ndarray,
) -> None:
    for index in range(len(pairs)):
        _bin_differences(lines[pairs[index, 0]], lines[pairs[index, 1]], bins)
        for at in range(len(counts)):
            counts[at] = 0
        for at in range(len(bins)):
            counts[bins[at]] += 1
        for level in range(SCALES):
            size = BINS >> level
            _fullest_window(counts, size, 1 << level, spikes[index])
            for at in range(size // 2):
                counts[at] = counts[2 * at] + counts[2 * at + 1]


@kernel
def _bin_differences(first: np.ndarray, second: np.ndarray, bins: np.ndarray) -> None:
    """A cell that is missing goes to an extra bin."""
    scale = np.float32(BINS_PER_SPREAD / SPREAD)
    reach = np.float32(1 << 16)  # whole turns of the table, so that truncating rounds down
    for at in range(len(bins)):
        position = (np.float32(second[at]) - np.float32(first[at])) * scale
        usable = min(first[at], second[at]) != UNUSABLE
        bins[at] = np.int32(position + reach) & (BINS - 1) if usable else BINS


@inner
def _fullest_window(counts: np.ndarray, size: int, bin_width: int, best: np.void) -> None:
    """Compare each two neighbouring bins with the two on either side, as Poisson counts."""
    for at in range(5):
        counts[size + at] = counts[at]
    # Positive floats sort as their bits do, and only a maximum of integers vectorises.
    most = 0
    for at in range(size):
        most = max(most, int(np.float32(_strength(counts, at)).view(np.int32)))
    strongest = np.int32(most).view(np.float32)
    if strongest > best["strength"]:
        at = 0
        while _strength(counts, at) < strongest:
            at += 1
        best["strength"], best["width"] = strongest, 2 * bin_width
        best["start"] = (at + 2) * bin_width % BINS


@inner
def _strength(counts: np.ndarray, at: int) -> np.float32:
    """Roughly a z-score: the root of a Poisson count has a deviation of a half."""
    inside = np.float32(counts[at + 2] + counts[at + 3])
    beside = np.float32(counts[at] + counts[at + 1] + counts[at + 4] + counts[at + 5])
    expected = np.float32(0.5) * beside + np.float32(0.5)
    return np.float32(1.63) * (math.sqrt(inside) - math.sqrt(expected))
