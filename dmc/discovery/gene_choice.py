"""What it costs to have picked some genes out of all, in nats of evidence."""

import math

import numpy as np

from dmc.jit import kernel

STRATA = 1, 4, 16, 64, 256  # ways to split the genes by spread; each divides the last


class GeneChoice:
    """A prior over all sets of genes. Evidence less a set's price holds however it was picked.

    Shuffling leaves a gene's spread alone, so the prior may depend on that. With few samples this
    matters: the genes that respond are among those that vary most, and cost little to name.
    """

    def __init__(self, spreads: np.ndarray) -> None:
        self.ranks = np.empty(len(spreads), np.int64)  # 0 for the gene that varies most
        self.ranks[np.argsort(-spreads, kind="stable")] = np.arange(len(spreads))
        self._strata = self.ranks * STRATA[-1] // max(len(spreads), 1)
        self._sizes = np.bincount(self._strata, minlength=STRATA[-1])

    def price(self, genes: np.ndarray) -> float:
        """Minus the log of the set's prior probability."""
        return _price(np.bincount(self._strata[genes], minlength=STRATA[-1]), self._sizes)


@kernel
def _price(picked: np.ndarray, sizes: np.ndarray) -> float:
    """Name the count, a way to split the genes, the count in each part, and then the genes."""
    count, least = picked.sum(), math.inf
    for parts in STRATA:
        run, price = len(sizes) // parts, _log_choose(count + parts - 1, count)
        for start in range(0, len(sizes), run):
            part = slice(start, start + run)
            price += _log_choose(sizes[part].sum(), picked[part].sum())
        least = min(least, price)
    return least + math.log(len(STRATA) * (count + 1) * (count + 2))


@kernel
def _log_choose(size: int, count: int) -> float:
    return math.lgamma(size + 1.0) - math.lgamma(count + 1.0) - math.lgamma(size - count + 1.0)
