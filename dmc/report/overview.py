"""One heatmap of all findings by all samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from dmc.report.encoding import as_cells
from dmc.report.style import evenly, shown_of

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 500, 1000, 200_000  # that a browser draws quickly


def overview(
    levels: Sequence[np.ndarray], count: int, noun: str, sort: bool
) -> dict[str, Any] | None:
    """`levels` has a score in each sample for the first of `count` findings.

    Rows that are alike are put together, and so are columns if they may be sorted.
    """
    levels = levels[:MOST_ROWS]
    if len(levels) < 2:
        return None
    width = len(levels[0])
    samples = evenly(width, min(MOST_COLUMNS, MOST_CELLS // len(levels)))
    scores = np.array([row[samples] for row in levels])
    filled = np.nan_to_num(scores)
    rows = like_together(filled / (filled.std(axis=1, keepdims=True) + 1e-12))
    columns = like_together(filled.T) if sort else np.arange(len(samples))
    return {
        "findings": rows,
        "samples": samples[columns],
        "row_title": shown_of(len(rows), count, f"{noun}s"),
        "column_title": shown_of(len(samples), width, "samples"),
        **as_cells(scores[np.ix_(rows, columns)]),
    }


def like_together(points: np.ndarray) -> np.ndarray:
    if len(points) < 3:
        return np.arange(len(points))
    return hierarchy.leaves_list(hierarchy.linkage(points, "ward"))
