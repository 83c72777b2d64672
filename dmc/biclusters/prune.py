"""Deleting and merging biclusters that overlap heavily."""

from typing import NamedTuple

import numpy as np

from dmc.biclusters.measures import new_cells
from dmc.biclusters.ragged import Ragged
from dmc.criteria import is_finite_number
from dmc.errors import InputError, option


class Survivors(NamedTuple):
    rows: Ragged
    columns: Ragged
    origins: np.ndarray  # the earliest of the given biclusters that went into each
    merged: np.ndarray


def check_pruning(delete: float | None, merge: float | None) -> None:
    for name, share in (("delete", delete), ("merge", merge)):
        if share is not None and not (is_finite_number(share) and 0 <= share <= 1):
            raise InputError(
                f"{option(name)} must be a share from 0 to 1, such as 0.1, not {share!r}"
            )


def prune(
    rows: Ragged, columns: Ragged, shape: tuple[int, ...], delete: float | None, merge: float | None
) -> Survivors:
    """Delete in the order given, then merge. Survivors come in the order of their origins."""
    kept = np.arange(rows.n_sets)
    if delete:
        kept = np.flatnonzero(new_cells(rows, columns, shape, least_share=delete))
        rows, columns = rows.take(kept), columns.take(kept)
    if not merge or len(kept) < 2:
        return Survivors(rows, columns, kept, np.zeros(len(kept), bool))

    from dmc.biclusters.merging.greedy import merge_overlapping

    rows, columns, origins, merged = merge_overlapping(rows, columns, shape, float(merge))
    return Survivors(rows, columns, kept[origins], merged)
