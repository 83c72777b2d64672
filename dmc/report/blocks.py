"""Which of the matrix's values the page holds, so that it can draw each finding."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from dmc.report.encoding import as_cells
from dmc.report.style import evenly

CELL_ROOM = 3_000_000  # values in all
SHOWN_GENES = 40  # in a figure, beside any that were searched for
LEAST_PER_SIDE, MOST_PER_SIDE = 40, 100  # samples, for a finding that has a block of its own
MOST_SHARED = 1000  # samples in a block that all findings share
NONE = np.empty(0, np.intp)
Sides = list[np.ndarray]  # a finding's own samples, and those that it is compared with


class Values(NamedTuple):
    """Where the figures' values come from."""

    take: Callable[[np.ndarray, np.ndarray], np.ndarray]  # by genes and samples
    unit: str


class Blocks(NamedTuple):
    cells: list[dict[str, Any]]  # each has `rows`, `columns` and their encoded values
    shared: bool  # one for all findings; else one each, for as many as there is room for


def drawn_sides(own: np.ndarray, others: np.ndarray) -> Sides:
    return [side[evenly(len(side), MOST_PER_SIDE)] for side in (own, others)]


def value_blocks(
    genes: list[np.ndarray], sides: list[Sides], values: Values, width: int, sought: np.ndarray
) -> Blocks:
    """For findings with these `genes`, strongest first. The `sought` genes are never cut."""
    used = joined(genes)
    if shared := width <= MOST_SHARED and len(used) * width <= CELL_ROOM:
        places = [(used, np.arange(width))] if genes else []
    else:
        places = separate_blocks(genes, sides, sought)
    drawn = joined(rows for rows, _ in places)
    centres = medians(values, drawn, width)
    cells = [
        {
            "rows": rows,
            "columns": columns,
            **as_cells(values.take(rows, columns), centres[np.searchsorted(drawn, rows)]),
        }
        for rows, columns in places
    ]
    return Blocks(cells, shared)


def separate_blocks(
    genes: list[np.ndarray], sides: list[Sides], sought: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each finding's genes and samples. Samples are cut first, then weak genes, then findings."""
    sizes = np.array([len(rows) for rows in genes], np.intp)
    side = int(np.clip(CELL_ROOM // max(1, 2 * sizes.sum()), LEAST_PER_SIDE, MOST_PER_SIDE))
    room, most = CELL_ROOM // (2 * side), sizes.max(initial=0)
    while most > SHOWN_GENES and np.minimum(sizes, most).sum() > room:
        most = max(SHOWN_GENES, most * 9 // 10)
    count = int((np.minimum(sizes, most).cumsum() <= room).sum())
    return [
        (
            np.union1d(rows[:most], np.intersect1d(rows, sought)),
            joined(members[evenly(len(members), side)] for members in pair),
        )
        for rows, pair in zip(genes[:count], sides, strict=False)
    ]


def medians(values: Values, genes: np.ndarray, width: int) -> np.ndarray:
    """Each gene's median, over evenly spaced samples if there are very many."""
    found, columns = np.empty(len(genes)), evenly(width, MOST_SHARED)
    for first in range(0, len(genes), 1000):
        block = np.ma.masked_invalid(values.take(genes[first : first + 1000], columns))
        found[first : first + 1000] = np.ma.median(block, axis=1).filled(0)
    return found


def joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.unique(np.concatenate([NONE, *parts]))
