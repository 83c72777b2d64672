"""Choosing the genes of a large matrix of mostly zeros, before any of it is made dense."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from dmc.io.convert import row_blocks
from dmc.matrix import Matrix

LARGE = 50_000_000  # cells; a smaller matrix keeps all its genes
MOSTLY_ZEROS = 0.7
FEWEST_GENES, MOST_GENES, DENSE_CELLS = 1000, 2000, 200_000_000
LIKE_GENES = 1000  # a gene is compared with these; among fewer, the abundant ones are all markers


def needs_choice(matrix: Matrix) -> bool:
    """The answer depends on the values, and not on whether they are stored sparsely."""
    height, width = matrix.shape
    if height * width <= LARGE or height <= gene_budget(width):
        return False
    filled = sum(np.count_nonzero(block) for block in row_blocks(matrix.cells))
    return bool(filled < (1 - MOSTLY_ZEROS) * height * width)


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
    sums, dispersions, detected = np.zeros((3, height))
    for batch in range(codes.max() + 1):
        members = np.flatnonzero(codes == batch)
        own_sums, squares = np.zeros((2, height))
        for start in range(0, len(members), step):
            samples = members[start : start + step]
            block = csc_array(matrix.data[:, samples])
            cells = np.abs(np.nan_to_num(decode(block.data, block.indptr)), dtype=np.float64)
            totals[samples] = np.diff(np.append(0, cells.cumsum())[block.indptr])
            depths = totals[samples].repeat(np.diff(block.indptr)) + 1e-30 if are_amounts else 1
            own_sums += np.bincount(block.indices, cells, height)
            squares += np.bincount(block.indices, cells**2 / depths, height)
            detected += np.bincount(block.indices, cells != 0, height)
        # Pearson's chi-squared against a constant share of each sample. Zeros add nothing to it.
        exposure = totals[members].sum() if are_amounts else len(members)
        dispersions += squares * exposure / np.maximum(own_sums, 1e-30) - own_sums
        sums += own_sums
    usable = np.flatnonzero((detected >= max(2, width // 1000)) & (dispersions > 0))
    ordered = usable[np.argsort(sums[usable], kind="stable")]
    found = pd.Series(dispersions[ordered])
    usual = found.rolling(LIKE_GENES, center=True, min_periods=1).median()
    # A gene that is seldom detected needs a larger excess to be believed.
    excess = (found / usual - 1).to_numpy() * np.sqrt(detected[ordered])
    best = np.argsort(-excess, kind="stable")[: gene_budget(width)]
    return np.sort(ordered[best]), totals
