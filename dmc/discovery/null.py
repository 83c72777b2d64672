"""P-values that hold after any search, because they pay for every finding that there could be."""

import math

import numpy as np

from dmc.discovery.blocks.evidence import MOST_DRAWS, weigh_genes
from dmc.discovery.data import Data
from dmc.discovery.evidence import CORRELATIONS, as_levels, play_genes
from dmc.discovery.gene_choice import GeneChoice

NULL = (
    "each gene's values are put in a random order within each batch, independently of every"
    " other gene's"
)
TESTED_CELLS, TESTED_GENES = 20_000, 30  # a larger module is tested on its strongest genes
EITHER_TEST = math.log(2)


class Null:
    """Tests the findings in one matrix. Evidence is in nats, after all prices."""

    def __init__(self, data: Data) -> None:
        self._data, self._choice = data, GeneChoice(data.spreads)
        batches = data.preprocessed.batches
        self._batches = np.zeros(data.shape[1], np.int32) if batches is None else batches
        self._by_batch = np.argsort(self._batches, kind="stable")
        self._ends = np.bincount(self._batches).cumsum()

    def tested_part(self, genes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The genes that a module is tested on, in the order of play, and their signs."""
        most = max(TESTED_GENES, TESTED_CELLS // self._data.shape[1])
        kept = np.argsort(-np.abs(weights) / self._data.spreads[genes], kind="stable")[:most]
        # A free choice of their order would have to be paid for too.
        kept = kept[np.argsort(self._choice.ranks[genes[kept]])]
        return genes[kept], np.where(weights[kept] < 0, np.float32(-1), np.float32(1))

    def test_module(self, genes: np.ndarray, signs: np.ndarray, rows: np.ndarray) -> float:
        """`rows` holds the values of a `tested_part`, with NaN for cells to leave out."""
        evidence, floor = self.test_rows(genes, signs, rows), self._data.preprocessed.floor
        if floor is None or evidence < 0 or not floor[genes].any():
            return evidence
        # Correcting the samples puts the zeros of all genes in one order, which is no evidence.
        # With the zeros equal again, depth shows instead. So the weaker of the two counts.
        return min(evidence, self.test_rows(genes, signs, _tied(rows, floor[genes])))

    def test_rows(self, genes: np.ndarray, signs: np.ndarray, rows: np.ndarray) -> float:
        """As `test_module`, but the rows are taken just as they are."""
        if len(genes) < 2:
            return -math.inf
        standard = _z_scores(rows[:, self._by_batch] / self._data.noise[self._by_batch])
        standard *= signs[:, None]
        sums = np.nansum(standard, axis=0)[~np.isnan(standard).all(axis=0)]
        shared = (sums @ sums / max(len(sums), 1) / len(genes) - 1) / (len(genes) - 1)
        correlation = CORRELATIONS[np.abs(CORRELATIONS - shared).argmin()]
        payoff = play_genes(as_levels(standard), self._ends, correlation).sum()
        price = self._choice.price(genes) + len(genes) * math.log(2) + math.log(len(CORRELATIONS))
        return float(payoff - price - EITHER_TEST)

    def test_block(
        self, genes: np.ndarray, samples: np.ndarray, skipped: np.ndarray | None = None
    ) -> tuple[float, np.ndarray]:
        """The evidence, and which genes add to it. The mask `skipped` is genes by samples."""
        width, draws = self._data.shape[1], min(len(samples), MOST_DRAWS)
        if len(genes) < 2 or draws < 2:
            return -math.inf, np.zeros(len(genes), bool)
        drawn = np.arange(draws) * len(samples) // draws
        if skipped is None:
            skipped = np.zeros((len(genes), len(samples)), bool)
        order = np.concatenate([samples[drawn], np.delete(np.arange(width), samples[drawn])])
        urns = np.ascontiguousarray(self._data.exact_rows(genes)[:, order].T)
        batches = self._batches[order].astype(np.int32)
        payoffs, price = weigh_genes(urns, batches, skipped[:, drawn].T.copy(), self._data.spread)
        price += math.log(width) + math.log(math.comb(width, draws)) + EITHER_TEST
        helps = payoffs > 0
        return float(payoffs[helps].sum() - self._choice.price(genes[helps]) - price), helps


def _tied(rows: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """In each row, these cells get their mean."""
    cells = cells & ~np.isnan(rows)
    counts = np.maximum(cells.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    return np.where(cells, rows.sum(axis=1, keepdims=True, where=cells) / counts, rows)


def _z_scores(rows: np.ndarray) -> np.ndarray:
    known = ~np.isnan(rows)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1).astype(np.float32)
    rows = rows - rows.sum(axis=1, keepdims=True, where=known) / counts
    return rows / np.sqrt((rows**2).sum(axis=1, keepdims=True, where=known) / counts + 1e-30)
