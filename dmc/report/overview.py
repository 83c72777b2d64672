"""One heatmap of all findings by all samples."""

from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from dmc.report.encoding import as_cells
from dmc.report.style import evenly, shown_of

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 500, 1000, 200_000


def overview_samples(findings: int, samples: int) -> np.ndarray:
    """All the samples, or as many evenly spaced ones as a browser draws quickly."""
    return evenly(samples, min(MOST_COLUMNS, MOST_CELLS // np.clip(findings, 1, MOST_ROWS)))


def overview(
    scores: np.ndarray, samples: np.ndarray, totals: tuple[int, int], noun: str, sort: bool
) -> dict[str, Any] | None:
    """`scores` is the first findings by these `samples`. Like rows, and like columns, adjoin."""
    if len(scores) < 2:
        return None
    filled = np.nan_to_num(scores)
    rows = like_together(filled / (filled.std(axis=1, keepdims=True) + 1e-12))
    columns = like_together(filled.T) if sort else np.arange(len(samples))
    return {
        "findings": rows,
        "samples": samples[columns],
        "row_title": shown_of(len(rows), totals[0], f"{noun}s"),
        "column_title": shown_of(len(samples), totals[1], "samples"),
        **as_cells(scores[np.ix_(rows, columns)]),
    }


def like_together(points: np.ndarray) -> np.ndarray:
    if len(points) < 3:
        return np.arange(len(points))
    return hierarchy.leaves_list(hierarchy.linkage(points, "ward"))
