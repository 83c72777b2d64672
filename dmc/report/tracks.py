"""Annotations as strips of colour above the heatmaps."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dmc.enrichment.annotations import Annotations
from dmc.report import tables
from dmc.report.encoding import LARGEST

MOST_TRACKS, MOST_VALUES = 30, 250_000  # the latter in all tracks together
Column: TypeAlias = pd.Categorical | np.ndarray


def track(name: str, column: Column, positions: np.ndarray) -> dict[str, Any]:
    """A value for each position: a number, or a place among `levels`. Unknown is null or -1."""
    if isinstance(column, np.ndarray):
        values = column[positions].clip(-LARGEST, LARGEST).astype(np.float32)
        return {"name": tables.name(name), "values": values}
    levels = list(map(tables.name, column.categories))
    return {"name": tables.name(name), "levels": levels, "values": column.codes[positions]}


def annotation_tracks(
    annotations: Annotations, associations: pd.DataFrame, samples: np.ndarray
) -> Iterator[dict[str, Any]]:
    """Batches come first, and then those that go with the most findings."""
    columns: dict[str, Column] = {**annotations.numeric, **annotations.categorical}
    linked = associations.groupby("annotation")[associations.columns[0]].nunique()
    names = sorted(
        annotations.names, key=lambda name: (name not in annotations.batches, -linked.get(name, 0))
    )
    for name in names[: np.clip(MOST_VALUES // max(1, len(samples)), 1, MOST_TRACKS)]:
        yield track(name, columns[name], samples)
