"""What a finding may mean: the gene sets, and the sample annotations, that go with it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dmc.enrichment.annotations import Annotations
from dmc.enrichment.result import Enrichment
from dmc.report.encoding import as_bits
from dmc.report.style import clipped
from dmc.report.tables import name, number, probability

MOST_SHOWN = 12  # gene sets, and annotations, for each finding
TYPICAL = 0.2  # a gene set with less of a finding's genes is a poor title for it
ACCESSION = re.compile(r"[A-Za-z:_-]*\d{4,}")  # GO:0006412, R-HSA-72766, hsa03010
Table = dict[str, Any]  # "rows" of text, the "best" in a few words, and how many "more" there are


def set_title(term: str, description: str) -> str:
    """A gene set's own name, unless that is only an accession."""
    return description if ACCESSION.fullmatch(term) else term


class Terms:
    """The enriched gene sets of some findings."""

    def __init__(self, enrichment: Enrichment) -> None:
        self.enrichment = enrichment
        self.hits = {column: cells.to_numpy() for column, cells in enrichment.hits.items()}
        self.terms = enrichment.terms[["term", "name", "aspect"]].to_numpy(object)

    def of(self, label: int, rows: np.ndarray) -> Table:
        """`rows` are the finding's genes, in the order in which the page has them."""
        enrichment, hits = self.enrichment, self.hits
        place = np.searchsorted(enrichment.labels, label)
        first, stop = np.searchsorted(hits["list"], [place, place + 1]).tolist()
        table: Table = {"rows": [], "more": max(0, stop - first - MOST_SHOWN)}
        for hit in range(first, stop)[:MOST_SHOWN]:
            term, description, aspect = self.terms[hits["term"][hit]]
            title = set_title(term, description)
            rest = [text for text in (term, description, aspect) if text and text != title]
            shared, own, size = (
                int(hits[key][hit]) for key in ("overlap", "list_size", "term_size")
            )
            table.setdefault("best", clipped(title, 60))
            table.setdefault("few", f" (only {shared:,} of its genes)" * (shared < TYPICAL * own))
            table["rows"].append(
                [
                    name(title),
                    name(", ".join(rest)),
                    as_bits(np.isin(enrichment.of_row[rows], enrichment.shared.at(hit))),
                    f"{shared:,} of {own:,}",
                    f"{size:,}",
                    f"{shared / own / size * len(enrichment.genes):,.1f}",
                    probability(hits["fdr"][hit]),
                ]
            )
        return table


def annotation_tables(associations: pd.DataFrame) -> dict[int, Table]:
    """By finding. Of an annotation's two tests, the one of its samples is the plainer to read."""
    noun = associations.columns[0]
    tables: dict[int, Table] = defaultdict(lambda: {"rows": [], "more": 0})
    plainest = associations.iloc[np.argsort(associations["test"] == "score", kind="stable")]
    distinct = plainest.drop_duplicates([noun, "annotation", "value"])
    for hit in distinct.to_dict("records"):
        table = tables[hit[noun]]
        if len(table["rows"]) == MOST_SHOWN:
            table["more"] += 1
            continue
        value = hit["value"] + " survival" * (hit["kind"] == "survival")
        if not (hit["kind"] == "categorical" and hit["correlation"] < 0):  # else it would mislead
            best = f"{clipped(hit['annotation'], 30)}: {clipped(value, 30)}"
            table.setdefault("best", best + " (where its score is high)" * (hit["test"] == "score"))
        row = [name(hit["annotation"]), name(value), evidence(hit), probability(hit["fdr"])]
        table["rows"].append(row)
    return tables


def evidence(hit: Mapping[Any, Any]) -> str:
    inside, outside, correlation = hit["inside"], hit["outside"], hit["correlation"]
    if hit["kind"] == "survival":
        return f"{inside:.2f} times the expected events in its samples, {outside:.2f} in the others"
    if hit["test"] == "score":
        side = "low" if hit["kind"] == "categorical" and correlation < 0 else "high"
        return f"where its score is {side} (rank correlation {correlation:.2f})"
    if hit["kind"] == "numeric":
        return f"median {number(inside)} in its samples, {number(outside)} in the others"
    return f"{inside:.0%} of its samples, {outside:.0%} of the others"


def exact_match(samples: np.ndarray, annotations: Annotations) -> str:
    """The level that just these samples have, if any. It shows even where no test can pass."""
    for column, levels in annotations.categorical.items():
        if len(samples) > 1 and (code := levels.codes[samples[0]]) >= 0:
            having = levels.codes == code
            if having.sum() == len(samples) and having[samples].all():
                return f"{clipped(column, 30)}: {clipped(levels.categories[code], 30)}"
    return ""
