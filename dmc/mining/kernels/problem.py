"""The matrix and thresholds as the kernels read them.

Kernels say "column" for the side that they branch on and "gene" for the other, whichever those
are in the user's matrix. A *window* is a tolerance in the units of the compared values. A *seed*
is a column pair that starts a search, and its *home* is the block of columns that it lies in.
"""

from typing import NamedTuple

import numpy as np

# Coarse values count in 250ths of the window, and wrap around in an int16. A difference of
# differences then errs by at most 4 units, and wrapping can only bring values closer.
UNITS_PER_WINDOW = 250
COARSE_WINDOW = 255
MISSING = -32768


class Problem(NamedTuple):
    exact: np.ndarray  # float64, columns x genes; NaN marks an unusable cell
    coarse: np.ndarray  # the same in int16, its rows padded to whole vectors
    by_gene: np.ndarray  # the transpose of `coarse`, padded likewise
    lows: np.ndarray  # each column's least value
    highs: np.ndarray
    centres: np.ndarray  # each column's mean, in coarse units
    gene_positions: np.ndarray  # in the user's matrix
    column_positions: np.ndarray
    positions: int  # one more than the highest of those

    window: float
    gene_window: float
    column_window: float
    coarse_column_window: float
    min_genes: int
    min_columns: int
    gene_change: float  # the least that each gene's values span; 0 if there is no such rule
    column_change: float
    required_genes: np.ndarray
    required_columns: int  # the first so many

    rounding_floor: float  # a cell may be off by this, plus this share of its size
    rounding_share: float
    margin: float  # more than the slack of any four cells: filters add it to their windows
    sign_step: float  # what was added to the logs of negative cells

    # The seeds: see `seeds.py`. Columns past the end of `half` are never chosen.
    half: np.ndarray  # each column's half of a block; the block is `half >> 1`
    seed_firsts: np.ndarray  # the seeds' first columns
    seed_starts: np.ndarray  # for each of those, the number of its first seed
    seed_step: int  # from one second column to the next: the number of halves
    from_tails: bool  # see `change.py`

    halted: np.ndarray  # one flag: see `halting.py`
