"""The preprocessed matrix, with the few figures that every part of discovery reads."""

import numpy as np

from dmc.io.convert import row_blocks
from dmc.matrix import Matrix
from dmc.preprocess.preprocessed import Preprocessed

PRIOR_SAMPLES = 4  # the weight of the typical variance in a gene's own, as in a moderated t test
FLOOR_TIES = 3
RESOLUTION_CELLS = 1_000_000  # enough to see how finely values were rounded


class Data:
    """Positions are those of `preprocessed.values`."""

    def __init__(self, matrix: Matrix, preprocessed: Preprocessed) -> None:
        self.matrix, self.preprocessed = matrix, preprocessed
        self.values, self.shape = preprocessed.values, preprocessed.values.shape
        self.levels = self.values.mean(axis=1)
        spreads, before, strays = [], [], np.zeros(self.shape[1])
        for block in row_blocks(self.values):
            gaps = block - block.mean(axis=1, keepdims=True)
            spreads.append(
                np.maximum(np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / len(strays)), 1e-15)
            )
            strays += (1 / spreads[-1]) @ np.abs(gaps)
            before.append((gaps + preprocessed.offsets).std(axis=1))
        self.spreads = np.concatenate(spreads)  # each gene's standard deviation
        self.spread = float(np.median(self.spreads))
        strays += 10  # so that a few genes cannot make a sample seem noisy or quiet
        self.noise = (strays / np.sqrt(np.mean(strays**2))).astype(np.float32)  # of each sample
        self._step, self._floors = _resolution(matrix), _sample_floors(matrix, preprocessed)
        # Taking out the samples' offsets gives them, upside down, to a gene that was flat.
        self.usable = np.concatenate(before) > self.spreads / 2
        if self._floors is not None:
            low = [(block == self._floors).sum(axis=1) for block in row_blocks(matrix.values)]
            self.usable &= np.concatenate(low)[preprocessed.genes] < self.shape[1] - 1
        # With few samples, a quiet gene follows any split closely by chance. Correlations that are
        # taken with these lengths hold it back.
        lengths = np.sqrt(self.shape[1] * self.spreads**2 + PRIOR_SAMPLES * self.spread**2)
        self.lengths = np.where(self.usable, lengths, np.inf).astype(np.float32)

    def rows(self, genes: np.ndarray) -> np.ndarray:
        """Some genes about their means, with NaN for a cell that is no evidence."""
        rows = self.values[genes] - self.levels[genes, None]
        rows[self._unusable(genes)] = np.nan
        return rows

    def _unusable(self, genes: np.ndarray) -> np.ndarray:
        """Missing cells, and values that were put in by a rule, which all genes would share."""
        done = self.preprocessed
        unusable = np.repeat(~self.usable[genes, None], self.shape[1], axis=1)
        if done.missing is not None:
            unusable |= done.missing[genes]
        if self._floors is not None:
            as_read = self.matrix.take(done.genes[genes], done.samples)
            unusable |= (as_read == self._floors[done.samples]) | (as_read == 0)
        return unusable

    def exact_rows(self, genes: np.ndarray) -> np.ndarray:
        """As `rows`, for tight blocks, which the smallest distortion can make or break.

        Cells on the floor agree for no reason, so they count as missing. Each other value is spread
        over the interval that rounds to it, so that ties do not look exact. And a pseudocount
        would bend a constant ratio, so it is taken out where it was the only change.
        """
        done = self.preprocessed
        rows, width = self.values[genes], self._step
        if done.transform != "none":
            amounts = np.exp2(rows + done.offsets)
            if done.depths is not None:
                width = 1 / done.depths
            elif done.pseudocount and done.batches is None:
                amounts = np.maximum(amounts - done.pseudocount, 1e-4 * done.pseudocount)
                rows = np.log2(amounts) - done.offsets
            width = np.minimum(width / np.log(2) / amounts, 1)
        if np.max(width) > 1e-4 * self.spread:
            rows += (_jitter(genes, self.shape[1]) * width).astype(np.float32)
        rows[self._unusable(genes)] = np.nan
        if done.floor is not None:
            rows[done.floor[genes]] = np.nan
        known = ~np.isnan(rows)
        rows -= (rows.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1))[:, None]
        return rows


def _jitter(genes: np.ndarray, width: int) -> np.ndarray:
    """Uniform about 0, and the same for a cell whichever other genes are asked for."""
    cells = genes.astype(np.uint32)[:, None] * np.uint32(width) + np.arange(width, dtype=np.uint32)
    for _ in range(2):
        cells *= np.uint32(2654435761)
        cells ^= cells >> np.uint32(15)
    return cells.astype(np.float32) * np.float32(2**-32) - np.float32(0.5)


def _sample_floors(matrix: Matrix, preprocessed: Preprocessed) -> np.ndarray | None:
    """Each sample's least value if several genes share it, and else NaN.

    None if there is one floor for all samples, which shuffling deals with.
    """
    if matrix.is_sparse:
        return None
    least = np.fmin.reduce(matrix.values, axis=0)
    if preprocessed.floor is not None and preprocessed.floor.any(axis=0).mean() > 0.5:
        return None
    ties = sum((block == least).sum(axis=0) for block in row_blocks(matrix.values))
    return np.where(ties >= FLOOR_TIES, least, np.nan)


def _resolution(matrix: Matrix) -> float:
    stored = matrix.cells
    cells = stored[:: 1 + stored.size // RESOLUTION_CELLS].ravel()[:RESOLUTION_CELLS]
    gaps = np.diff(np.unique(cells[np.isfinite(cells)]))
    return float(gaps.min()) if len(gaps) > 1 else 0.0
