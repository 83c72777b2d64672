"""What to change when a search finds nothing, or too much."""

import logging

import numpy as np

from dmc.criteria import Criteria, compared_values, window
from dmc.errors import option
from dmc.io.scale import detect_scale
from dmc.matrix import Matrix
from dmc.mining.findings import Batch
from dmc.mining.request import Request
from dmc.mining.shifting import FLOAT_LOG_LIMIT, Shifting

log = logging.getLogger(__name__)

NOTABLE_ZEROS = 0.005  # share of cells
FLAT_WINDOWS = 3  # a gene whose values span fewer windows counts as flat
CELLS_JUDGED = 3000
SAMPLE = 200  # biclusters


def warn_of_unsuited_values(matrix: Matrix, criteria: Criteria) -> None:
    if criteria.pattern != "scaling":
        return
    # A sample will do, and a whole run can take less time than judging every cell.
    some = matrix.values[:: 1 + matrix.values.size // CELLS_JUDGED]
    if (matrix.source.get("scale") or detect_scale(some).kind) == "log":
        log.warning(
            "The values look like logs. If they are, use %s: this search is for ratios.",
            option("pattern", "shifting"),
        )


def about_huge_cells(shifting: Shifting) -> str:
    """Empty unless some cells are so large that allowing for their rounding blunts the search."""
    is_blunted = 0 < shifting.thresholds.window < shifting.margin
    if not is_blunted or shifting.largest <= FLOAT_LOG_LIMIT:
        return ""
    return (
        f"cells as large as {shifting.largest:.3g} are too coarse for this tolerance, and slow the"
        f" search: if they stand for gaps, declare them with {option('missing', ...)} when reading"
    )


def what_to_tighten(matrix: Matrix, criteria: Criteria, found: Batch, top: int | None) -> str:
    """For a run that a limit stopped."""
    tighten = f"lower {option('epsilon')}, or raise {option('min_rows')} or {option('min_cols')}"
    if top:
        return f"these are the best so far; for the exact ones, allow more time, {tighten}"
    if change := change_against_flat(matrix, criteria, found):
        return (
            "most of those found are flat, with genes that hardly change:"
            f" try {option('min_change', change)}, or {tighten}"
        )
    return (
        f"resume with a higher limit, {tighten}; or ask for only the largest,"
        f" as with {option('top', 20)} and a time limit"
    )


def change_against_flat(matrix: Matrix, criteria: Criteria, found: Batch) -> float | None:
    """If most of the biclusters are flat, a `min_change` that would remove those."""
    if not len(found):
        return None
    changes, scaling = [], criteria.pattern == "scaling"
    for index in np.linspace(0, len(found) - 1, min(len(found), SAMPLE)).astype(int):
        cells = matrix.values[np.ix_(found.rows.at(index), found.columns.at(index))]
        compared = compared_values(cells, criteria.pattern, criteria.zero_as)
        changes.append(np.median(np.ptp(compared, axis=1)))
    flat = FLAT_WINDOWS * window(criteria.epsilon, criteria.pattern)
    if np.median(changes) > flat:
        return None
    if scaling:
        change = max(float(np.expm1(min(flat, 700))), 1.0)  # at least twofold
    else:  # the same for log2, unless the data are on a smaller scale
        span = float(np.fmax.reduce(matrix.values, None) - np.fmin.reduce(matrix.values, None))
        change = max(flat, min(1.0, span / 10))
    change = float(f"{change:.2g}")
    return change if change > (criteria.min_change or 0) else None


def what_to_loosen(matrix: Matrix, request: Request) -> list[str]:
    """Hints, the likeliest first."""
    values = matrix.values
    sizes = (("min_rows", request.min_rows, "genes"), ("min_cols", request.min_cols, "samples"))
    hints = [
        f"Lower {option(name)}: it is {least:,}, and the matrix has {size:,} {what}."
        for (name, least, what), size in zip(sizes, values.shape, strict=True)
        if least > size
    ]
    if hints:
        return hints
    if request.pattern == "scaling" and request.zero_as is None:
        zeros = np.count_nonzero(values == 0) / values.size
        if zeros >= NOTABLE_ZEROS:
            hints.append(
                f"Zeros ({zeros:.1%} of the cells) match nothing without {option('zero_as')}."
            )
    if request.delta_row is not None or request.delta_col is not None:
        hints.append(f"Raise or drop {option('delta_row')} and {option('delta_col')}.")
    if request.min_change:
        hints.append(f"Lower {option('min_change')}.")
    if request.with_genes or request.with_samples:
        hints.append(f"Try without {option('with_genes')} and {option('with_samples')}.")
    if request.is_auto:
        return [*hints, f"Lower {option('min_rows')} or {option('min_cols')}."]
    return [
        *hints,
        f"Raise {option('epsilon')} in small steps, or lower {option('min_rows')}"
        f" or {option('min_cols')}. {option('epsilon', 'auto')} with {option('top', 20)}"
        " takes the steps for you.",
        "`dmc discover` needs no thresholds, and suggests some.",
    ]
