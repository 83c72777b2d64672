"""A bicluster or a cluster as the page lists and draws it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dmc.report.context import Context
from dmc.report.curves import survival_chart
from dmc.report.encoding import as_cells, as_json, as_set
from dmc.report.meaning import Table, exact_match
from dmc.report.names import all_fit
from dmc.report.style import evenly

# These keep a page under about 10 MB.
ENTRY_ROOM = 3_000_000  # bytes for the findings' words and lists
CELL_ROOM = 3_000_000  # values that can be drawn
SHOWN_GENES = 40  # in a figure, beside any that were searched for
SIDE = 40, 100  # the least and the most samples drawn on each side, unless all fit
MOST_SHARED = 1000  # samples in a block of values that all findings share
EXTREMES = 5
NONE = np.empty(0, np.intp)


class Values(NamedTuple):
    """Where the figures' values come from."""

    take: Callable[[np.ndarray, np.ndarray], np.ndarray]  # by genes and samples
    unit: str


@dataclass
class Finding:
    id: int | str
    description: str
    cells: list[Any]  # its figures in the list
    genes: dict[str, np.ndarray]  # by title, strongest first; any second list goes the other way
    samples: dict[str, np.ndarray]  # by title; together, its own
    annotations: Table
    strongest: np.ndarray | None = None  # the genes of both lists in one order
    scores: np.ndarray | None = None  # its level in each sample
    among: np.ndarray | None = None  # the samples that it is compared within; by default, all
    terms: Callable[[np.ndarray], Table] | None = None  # given the genes in the page's order
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate([*self.genes.values()]) if self.strongest is None else self.strongest

    @property
    def own(self) -> np.ndarray:
        return np.concatenate([NONE, *self.samples.values()])

    def others(self, width: int) -> np.ndarray:
        among = np.arange(width) if self.among is None else self.among
        return among[~np.isin(among, self.own, kind="table")]


class Listing(NamedTuple):
    entries: list[dict[str, Any]]
    blocks: list[dict[str, Any]]  # one for all entries, or one for each
    genes: np.ndarray  # that the entries name
    drawn_genes: np.ndarray
    samples: np.ndarray  # that must have a name and annotations


def listing(
    findings: Iterable[Finding], values: Values, context: Context, sought: np.ndarray = NONE
) -> Listing:
    """As many findings as there is room for, with the values to draw. `sought` genes have some."""
    width = context.matrix.shape[1]
    whole = width <= MOST_SHARED or all_fit(context.matrix.samples)
    entries: list[dict[str, Any]] = []
    sides, room = [], ENTRY_ROOM
    for finding in findings:
        others = finding.others(width)
        entry = as_entry(finding, others, context, whole)
        if (room := room - len(as_json(entry))) < 0 and entries:
            break
        entries.append(entry)
        sides.append([side[evenly(len(side), SIDE[1])] for side in (finding.own, others)])
    genes = joined(entry["rows"] for entry in entries)
    if width <= MOST_SHARED and len(genes) * width <= CELL_ROOM:
        places = [(genes, np.arange(width))] if entries else []
    else:
        places = separate_blocks([entry["rows"] for entry in entries], sides, sought)
        entries = entries[: len(places)]
        genes = joined(entry["rows"] for entry in entries)
        for entry, (_, columns), (own, _) in zip(entries, places, sides, strict=False):
            entry["drawn"] = np.intersect1d(columns, own)
    drawn = joined(rows for rows, _ in places)
    centres = medians(values, drawn, width)
    blocks = [
        {
            "rows": rows,
            "columns": columns,
            **as_cells(values.take(rows, columns), centres[np.searchsorted(drawn, rows)]),
        }
        for rows, columns in places
    ]
    named = [entry[key] for entry in entries for key in ("highest", "lowest")]
    return Listing(entries, blocks, genes, drawn, joined([*named, *(c for _, c in places)]))


def as_entry(finding: Finding, others: np.ndarray, context: Context, whole: bool) -> dict[str, Any]:
    """Without room for all samples' names (`whole`), lists of samples are only counted."""
    rows, own, lists = finding.rows, finding.own, list(finding.genes.values())
    order = NONE
    if finding.scores is not None:
        order = np.argsort(-finding.scores, kind="stable")[: np.isfinite(finding.scores).sum()]
    extremes = min(EXTREMES, len(order) // 2)
    return {
        "id": str(finding.id),
        "description": finding.description,
        "cells": finding.cells,
        "rows": rows,
        "down": as_set(np.flatnonzero(np.isin(rows, lists[1]))) if len(lists) > 1 else [],
        "gene_titles": list(finding.genes),
        "samples": [
            {"title": title, "count": len(members), "members": as_set(members) if whole else None}
            for title, members in finding.samples.items()
            if len(members)
        ],
        "others": len(others),
        "among": as_set(finding.among) if finding.among is not None and whole else None,
        "highest": order[:extremes],
        "lowest": order[::-1][:extremes],
        "terms": finding.terms and finding.terms(rows),
        "annotations": finding.annotations,
        "exactly": exact_match(own, context.annotations),
        "survival": survival_chart(context.annotations, {"its samples": own, "the others": others}),
        **finding.extra,
    }


def separate_blocks(
    genes: list[np.ndarray], sides: list[list[np.ndarray]], sought: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each finding's genes and samples. Samples are cut first, then weak genes, then findings."""
    sizes = np.array([len(rows) for rows in genes], np.intp)
    side = int(np.clip(CELL_ROOM // max(1, 2 * sizes.sum()), *SIDE))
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
