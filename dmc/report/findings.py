"""A bicluster or a cluster as the page lists and draws it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dmc.report.annotation_tables import exact_match
from dmc.report.blocks import MOST_SHARED, NONE, Values, drawn_sides, joined, value_blocks
from dmc.report.context import Context
from dmc.report.curves import survival_chart
from dmc.report.encoding import as_json, as_set
from dmc.report.names import all_fit
from dmc.report.tables import Table

ENTRY_ROOM = 3_000_000  # bytes for the findings' words and lists
EXTREMES = 5  # samples that are named at each end of a finding's score


@dataclass
class Finding:
    id: str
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
        sides.append(drawn_sides(finding.own, others))
    blocks = value_blocks([entry["rows"] for entry in entries], sides, values, width, sought)
    if not blocks.shared:
        entries = entries[: len(blocks.cells)]
        for entry, block, (own, _) in zip(entries, blocks.cells, sides, strict=False):
            entry["drawn"] = np.intersect1d(block["columns"], own)
    named = [entry[key] for entry in entries for key in ("highest", "lowest")]
    return Listing(
        entries,
        blocks.cells,
        genes=joined(entry["rows"] for entry in entries),
        drawn_genes=joined(block["rows"] for block in blocks.cells),
        samples=joined([*named, *(block["columns"] for block in blocks.cells)]),
    )


def as_entry(finding: Finding, others: np.ndarray, context: Context, whole: bool) -> dict[str, Any]:
    """Without room for all samples' names (`whole`), lists of samples are only counted."""
    rows, own, lists = finding.rows, finding.own, list(finding.genes.values())
    order = NONE
    if finding.scores is not None:
        order = np.argsort(-finding.scores, kind="stable")[: np.isfinite(finding.scores).sum()]
    extremes = min(EXTREMES, len(order) // 2)
    return {
        "id": finding.id,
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
