"""Set aside huge cells that no bicluster can hold.

The search's filters allow for the rounding of the largest cell, so one stray 1e12 would blunt
them everywhere. Leaving out a cell that is in no bicluster changes no result.
"""

import numpy as np

HARMLESS_WINDOWS = 2**10  # cells up to so many windows blunt nothing
UNUSUAL = 64  # times the size of nearly all cells
SAMPLE = 4096


def largest_usable_size(
    values: np.ndarray, largest: float, window: float, min_rows: int, min_cols: int
) -> float:
    """A size beyond which no cell can be in a shifting bicluster."""
    if largest <= HARMLESS_WINDOWS * window:
        return largest
    # Multiples of irrational numbers spread evenly over the matrix, with no random generator.
    places = np.outer(np.sqrt([2, 3]), np.arange(SAMPLE)) % 1 * np.array(values.shape)[:, None]
    sample = np.nan_to_num(np.abs(values[tuple(places.astype(int))]))
    ordinary = max(HARMLESS_WINDOWS * window, UNUSUAL * float(np.quantile(sample, 0.9)))
    if largest <= ordinary or not ordinary:
        return largest
    notable = np.float64(ordinary / 8)  # a plain float would be rounded to the type of the values
    rows, columns = np.nonzero((values > notable) | (values < -notable))
    cells = values[rows, columns].astype(float)
    while largest > ordinary:
        large = (np.abs(cells) > largest / 8) & (np.abs(cells) <= largest)
        if _any_has_support(rows[large], columns[large], cells[large], largest, min_rows, min_cols):
            break
        largest = float(np.abs(cells).max(initial=notable, where=np.abs(cells) < largest / 2))
    return largest


def _any_has_support(
    rows: np.ndarray,
    columns: np.ndarray,
    cells: np.ndarray,
    largest: float,
    min_rows: int,
    min_cols: int,
) -> bool:
    """Whether any cell of half the largest size or more has enough large cells around it.

    In a bicluster, take a row without a large cell of its sign in its column, and a column
    without one in its row. Where they cross there must be a large cell of the other sign.
    """
    for own in (cells > 0, cells < 0):
        in_column = np.bincount(columns[own])[columns[own]]
        in_row = np.bincount(rows[own])[rows[own]]
        crossings = np.maximum(min_rows - in_column, 0) * np.maximum(min_cols - in_row, 0)
        if np.any((crossings <= np.count_nonzero(~own)) & (np.abs(cells[own]) >= largest / 2)):
            return True
    return False
