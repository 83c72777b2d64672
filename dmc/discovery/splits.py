"""Where a module's activity divides the samples in two."""

import numpy as np

from dmc.preprocess.gene_view import standardised

LEAST_SIDE = 2  # one sample alone is an outlier, not a state
SIZE_PRICE = 0.5
BETWEEN = 0.15  # of the smaller side; for the halves of one normal curve it is 0.4


def split_samples(activities: np.ndarray, size_price: float = SIZE_PRICE) -> np.ndarray:
    """For each row, a mask of the samples above the cut that best gives two levels.

    With a `size_price` of 0, that is the cut with the least variance within its sides, which may
    halve the majority and miss a small group. With 1, it is the likeliest mixture of two
    normal curves, which tends to cut off an outlier where there is just one curve.
    """
    width = activities.shape[-1]
    ordered = np.sort(activities, axis=-1)
    centred = ordered - ordered.mean(axis=-1, keepdims=True, dtype=np.float64)
    least = min(LEAST_SIDE, width // 2)
    below = np.arange(least, width - least + 1)
    between = centred.cumsum(axis=-1)[..., below - 1] ** 2 * (width / (below * (width - below)))
    total = np.square(centred).sum(axis=-1, keepdims=True) + 1e-30
    fit = -0.5 * np.log(np.maximum(1 - between / total, 1e-9)) - size_price * entropy(below / width)
    fit[ordered[..., below - 1] == ordered[..., below]] = -np.inf  # ties stay together
    return activities > np.take_along_axis(ordered, below[fit.argmax(axis=-1)][..., None] - 1, -1)


def as_sides(inside: np.ndarray) -> np.ndarray:
    """A mask of samples, centred and of length 1, so that products with it are correlations."""
    return standardised(inside.astype(np.float32))


def entropy(share: np.ndarray) -> np.ndarray:
    return -share * np.log(share) - (1 - share) * np.log1p(-share)


def is_sharp(activity: np.ndarray, high: np.ndarray) -> bool:
    """Whether few samples lie in the middle third between the two sides' levels."""
    lower, upper = activity[~high].mean(), activity[high].mean()
    between = np.count_nonzero(np.abs(activity - (lower + upper) / 2) < (upper - lower) / 6)
    return bool(between <= BETWEEN * min(np.count_nonzero(high), np.count_nonzero(~high)))
