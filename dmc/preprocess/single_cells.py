"""Choosing the genes of a large matrix of mostly zeros, before any of it is made dense."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from dmc.io.convert import row_blocks
from dmc.matrix import Matrix

LARGE = 50_000_000  # cells; a smaller matrix keeps all its genes
MOSTLY_ZEROS = 0.7
FEWEST_GENES, MOST_GENES, DENSE_CELLS = 1000, 2000, 200_000_000
GENES_PER_BIN = 200


def needs_choice(matrix: Matrix) -> bool:
    """The answer depends on the values, and not on whether they are stored sparsely."""
    height, width = matrix.shape
    if height * width <= LARGE or height <= gene_budget(width):
        return False
    filled = sum(np.count_nonzero(block) for block in row_blocks(matrix.cells))
    return filled < (1 - MOSTLY_ZEROS) * height * width


def gene_budget(width: int) -> int:
    return min(max(DENSE_CELLS // width, FEWEST_GENES), MOST_GENES)


def choose_genes(
    matrix: Matrix,
    decode: Callable[[np.ndarray, np.ndarray], np.ndarray],
    are_amounts: bool,
    batches: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The genes that vary most for their abundance, within batches; and each sample's total.

    `decode` takes the stored cells of some samples, and where each sample's cells start.
    """
    from scipy.sparse import csc_array

    height, width = matrix.shape
    codes = np.zeros(width, int) if batches is None else batches
    totals, step = np.zeros(width), max(1, 20_000_000 // height)
    means, variances, detected = np.zeros((3, height))
    for batch in range(codes.max() + 1):
        members = np.flatnonzero(codes == batch)
        sums, squares = np.zeros((2, height))
        for start in range(0, len(members), step):
            samples = members[start : start + step]
            block = csc_array(matrix.data[:, samples])
            cells = np.nan_to_num(decode(block.data, block.indptr))
            lengths = np.diff(block.indptr)
            totals[samples] = np.diff(np.append(0, cells.cumsum(dtype=np.float64))[block.indptr])
            if are_amounts:
                per_total = 1e4 / np.maximum(totals[samples], 1e-30)
                cells = np.log1p(np.maximum(cells, 0) * per_total.repeat(lengths))
            sums += np.bincount(block.indices, cells, height)
            squares += np.bincount(block.indices, cells**2, height)
            detected += np.bincount(block.indices, cells != 0, height)
        means += sums / width
        variances += (squares - sums**2 / len(members)) / width
    usable = np.flatnonzero((detected >= max(2, width // 1000)) & (variances > 0))
    ordered = usable[np.argsort(means[usable], kind="stable")]
    ratios = pd.Series(variances[ordered] / np.abs(means[ordered]).clip(1e-30))
    excess = ratios / ratios.rolling(GENES_PER_BIN, center=True, min_periods=1).median()
    best = np.argsort(-excess.to_numpy(), kind="stable")[: gene_budget(width)]
    return np.sort(ordered[best]), totals
