"""The preprocessed matrix, with the few figures that every part of discovery reads."""

from functools import cached_property

import numpy as np

from dmc.discovery.replicates import first_copies, replicate_sets
from dmc.io.convert import block_slices, row_blocks
from dmc.matrix import Matrix
from dmc.preprocess.depth import GENES_PER_KNOT, MOST_KNOTS, remove_offsets
from dmc.preprocess.preprocessed import Preprocessed

PRIOR_SAMPLES = 4  # the weight of the typical variance in a gene's own, as in a moderated t test
PRIOR_GENES = 10  # so that a few genes cannot make a sample seem noisy or quiet
FLOOR_TIES = 3  # genes that share a sample's least value; two may do so by rounding
RESOLUTION_CELLS = 1_000_000  # enough to see how finely values were rounded


class Data:
    """Positions are those of `preprocessed.values`."""

    def __init__(self, matrix: Matrix, preprocessed: Preprocessed) -> None:
        self.matrix, self.preprocessed = matrix, preprocessed
        self.values, self.shape = preprocessed.values, preprocessed.values.shape
        self.levels = self.values.mean(axis=1)
        self.spreads, uncorrected, self.noise = _variation(preprocessed)
        self.spread = float(np.median(self.spreads))
        self._step, self._put_in = _resolution(matrix), _put_in_by_rule(matrix, preprocessed)
        # Taking out the samples' offsets gives them, upside down, to a gene that was flat.
        self.usable = uncorrected > self.spreads / 2
        if self._put_in is not None:
            self.usable &= np.count_nonzero(self._put_in, axis=1) < self.shape[1] - 1
        self.originals = first_copies(self.values, self.levels)
        self.usable &= self.originals == np.arange(self.shape[0])  # copies rejoin at the end
        # With few samples, a quiet gene follows any split closely by chance. Correlations that are
        # taken with these lengths hold it back.
        lengths = np.sqrt(self.shape[1] * self.spreads**2 + PRIOR_SAMPLES * self.spread**2)
        self.lengths = np.where(self.usable, lengths, np.inf).astype(np.float32)

    @cached_property
    def by_spread(self) -> np.ndarray:
        """The usable genes, from the one that varies most."""
        order = np.argsort(-self.spreads, kind="stable")
        return order[self.usable[order]]

    @cached_property
    def replicates(self) -> np.ndarray | None:
        return replicate_sets(self.values, self.by_spread)

    def rows(self, genes: np.ndarray) -> np.ndarray:
        """Some genes about their means, with NaN for a cell that is no evidence."""
        return self._blanked(self.values[genes] - self.levels[genes, None], genes)

    def _blanked(self, rows: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """Missing cells are no evidence. Nor are values put in by a rule, which all genes share."""
        rows[~self.usable[genes]] = np.nan
        for mask in (self.preprocessed.missing, self._put_in):
            if mask is not None:
                rows[mask[genes]] = np.nan
        return rows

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
        if done.floor is not None:
            rows[done.floor[genes]] = np.nan
            bands, offsets = self._offsets_above_floor
            rows -= offsets[bands[genes]]
        return _centred(self._blanked(rows, genes))

    @cached_property
    def _offsets_above_floor(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's band of abundance, and each band's offset in each sample.

        Preprocessing levels the samples over all their cells. That leaves the measured cells too
        high in a sample with many dropouts, and any genes would seem to agree on that.
        """
        height, floor = self.shape[0], self.preprocessed.floor
        assert floor is not None
        count = min(MOST_KNOTS, height // GENES_PER_KNOT + 1)
        bands, offsets = np.empty(height, np.int64), []
        for band, genes in enumerate(np.array_split(np.argsort(self.levels, kind="stable"), count)):
            bands[genes] = band
            offsets.append(remove_offsets(np.where(floor[genes], np.nan, self.values[genes])))
        return bands, np.array(offsets)


def _variation(preprocessed: Preprocessed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The genes' standard deviations, without and with the offsets; the samples' relative noise."""
    width = preprocessed.values.shape[1]
    spreads, uncorrected, noise = [], [], np.zeros(width)
    for block in row_blocks(preprocessed.values):
        gaps = block - block.mean(axis=1, keepdims=True)
        spreads.append(np.maximum(np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / width), 1e-15))
        uncorrected.append((gaps + preprocessed.offsets).std(axis=1))
        noise += (1 / spreads[-1]) @ np.abs(gaps)
    noise += PRIOR_GENES
    noise /= np.sqrt(np.mean(noise**2))
    return np.concatenate(spreads), np.concatenate(uncorrected), noise.astype(np.float32)


def _centred(rows: np.ndarray) -> np.ndarray:
    means = rows.mean(axis=1)
    if (gaps := np.isnan(means)).any():
        some = rows[gaps]
        means[gaps] = np.nansum(some, axis=1) / np.maximum((~np.isnan(some)).sum(axis=1), 1)
    rows -= means[:, None]
    return rows


def _jitter(genes: np.ndarray, width: int) -> np.ndarray:
    """Uniform about 0, and the same for a cell whichever other genes are asked for."""
    cells = genes.astype(np.uint32)[:, None] * np.uint32(width) + np.arange(width, dtype=np.uint32)
    for _ in range(2):
        cells *= np.uint32(2654435761)
        cells ^= cells >> np.uint32(15)
    return cells.astype(np.float32) * np.float32(2**-32) - np.float32(0.5)


def _put_in_by_rule(matrix: Matrix, preprocessed: Preprocessed) -> np.ndarray | None:
    """A mask of the zeros, and of each sample's least value if several genes share it.

    None if there are none, or if there is one floor for all samples, which shuffling deals with.
    """
    floor = preprocessed.floor
    if matrix.is_sparse or (floor is not None and floor.any(axis=0).mean() > 0.5):
        return None
    values = matrix.values
    least, ties = np.fmin.reduce(values, axis=0), np.zeros(values.shape[1], np.int64)
    mask = np.empty(values.shape, bool)
    for part in block_slices(values):
        ties += np.equal(values[part], least, out=mask[part]).sum(axis=0)
    mask &= ties >= FLOOR_TIES
    for part in block_slices(values):
        mask[part] |= values[part] == 0
    return mask[preprocessed.genes][:, preprocessed.samples] if mask.any() else None


def _resolution(matrix: Matrix) -> float:
    """The least gap between two values as read, which shows how they were rounded."""
    stored = matrix.cells
    cells = stored[:: 1 + stored.size // RESOLUTION_CELLS].ravel()[:RESOLUTION_CELLS]
    gaps = np.diff(np.unique(cells[np.isfinite(cells)]))
    return float(gaps.min()) if len(gaps) > 1 else 0.0
