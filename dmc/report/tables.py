"""Results as tables of text, ready for the page."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from dmc.io.labels import preview
from dmc.report.style import LEAST_P, clipped

LONGEST_NAME = 120
MOST_SHOWN = 12  # gene sets, and annotations, for each finding
Table = dict[str, Any]  # "rows" of text, the "best" in a few words, and how many "more" there are


def columns(*header: str) -> dict[str, Any]:
    """A table's header. A title that starts with # is of numbers."""
    return {
        "header": [title.removeprefix("#") for title in header],
        "numeric": [title.startswith("#") for title in header],
    }


def name(text: object) -> str:
    return clipped(text, LONGEST_NAME)


def number(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"


def probability(p: float, score: float = math.nan) -> str:
    """`score`, which is -log10 of `p`, still tells a value too small for a float."""
    if math.isnan(p):
        return ""
    if p < LEAST_P:
        return f"<1e-{math.floor(score)}" if math.isfinite(score) else f"<{LEAST_P}"
    return f"{p:.2g}" if p >= 0.001 else f"{p:.1e}".replace("e-0", "e-")


def sortable(text: str, value: Any) -> str | list[Any]:
    """A cell that shows `text` and sorts by `value`."""
    return [text, value] if text else ""


def facts(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested settings as lines of a name and a value."""
    for key, value in content.items():
        if isinstance(value, Mapping) and len(value) <= 30:
            yield from facts(value, f"{prefix}{key}: ")
        elif isinstance(value, Mapping | list | tuple | np.ndarray):
            if any(item is not None for item in value):
                shown = [number(item) if isinstance(item, float) else name(item) for item in value]
                yield name(f"{prefix}{key}"), preview(shown, 8)
        elif value is not None:
            text = number(value) if isinstance(value, bool) else str(value)
            yield (
                name(f"{prefix}{key}"),
                f"{value:.6g}" if isinstance(value, float) else clipped(text, 400),
            )


def frame_table(frame: pd.DataFrame) -> dict[str, Any]:
    frame = frame.reset_index(allow_duplicates=True)
    numeric = [dtype.kind in "biuf" for dtype in frame.dtypes]
    rows = [list(map(cell_text, row)) for row in frame.itertuples(index=False)]
    return {"header": list(map(name, frame.columns)), "numeric": numeric, "rows": rows}


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return name(cell)
    return f"{cell:.3f}" if isinstance(cell, float) and abs(cell) < 100 else number(cell)
