"""The chance of an overlap between two random sets, for many pairs of sets at once.

Of `total` items, one set has `drawn` and the other `marked`. SciPy's own functions are slow at
this, and `scipy.stats` takes longer to import than most reports take to write.
"""

import numpy as np
from scipy import special

Counts = np.ndarray | int
NEGLIGIBLE = 1e-17  # a term that is this share of a sum no longer changes it


def log_chance(overlap: Counts, drawn: Counts, marked: Counts, total: Counts) -> np.ndarray:
    """The logarithm of the chance of just this overlap, which must be possible."""
    log_factorial = special.gammaln(np.arange(1, np.max(total, initial=0) + 2))

    def log_choose(n: Counts, k: Counts) -> np.ndarray:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    ways = log_choose(marked, overlap) + log_choose(total - marked, drawn - overlap)
    return ways - log_choose(total, drawn)


def upper_tail(overlap: Counts, drawn: Counts, marked: Counts, total: Counts) -> np.ndarray:
    """The chance of this overlap or more. The counts broadcast to one dimension."""
    overlap, drawn, marked, total = np.array(
        np.broadcast_arrays(overlap, drawn, marked, total), np.int64
    )
    # Terms shrink away from the mean, so below it the other tail is summed: that of the
    # drawn items which are not marked.
    low = overlap * total <= drawn * marked
    overlap = np.where(low, drawn - overlap + 1, overlap)
    marked = np.where(low, total - marked, marked)

    tails = np.zeros(len(overlap))
    cases = np.flatnonzero(overlap <= np.minimum(drawn, marked))
    overlap, drawn, marked, total = (count[cases] for count in (overlap, drawn, marked, total))
    term = np.exp(log_chance(overlap, drawn, marked, total))
    while len(cases):
        tails[cases] += term
        term *= (marked - overlap) * (drawn - overlap)
        overlap += 1
        term /= overlap * (total - marked - drawn + overlap)
        going = term > NEGLIGIBLE * tails[cases]
        cases, term, overlap, drawn, marked, total = (
            part[going] for part in (cases, term, overlap, drawn, marked, total)
        )
    return np.where(low, 1 - tails, tails).clip(0, 1)
