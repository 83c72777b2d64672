"""The gene sets that each finding is enriched for, as text."""

import re

import numpy as np

from dmc.enrichment.result import Enrichment
from dmc.report.encoding import as_bits
from dmc.report.style import clipped
from dmc.report.tables import MOST_SHOWN, Table, name, probability

TYPICAL = 0.2  # a gene set with less of a finding's genes is a poor title for it
ACCESSION = re.compile(r"[A-Za-z:_-]*\d{4,}")  # GO:0006412, R-HSA-72766, hsa03010


def set_title(term: str, description: str) -> str:
    """A gene set's own name, unless that is only an accession."""
    return description if ACCESSION.fullmatch(term) else term


class GeneSetTables:
    def __init__(self, enrichment: Enrichment) -> None:
        self.enrichment = enrichment
        self.hits = {column: cells.to_numpy() for column, cells in enrichment.hits.items()}
        self.terms = enrichment.terms[["term", "name", "aspect"]].to_numpy(object)

    def of(self, place: int, rows: np.ndarray) -> Table:
        """Of the enrichment's list at this place. `rows` are its genes, in the page's order."""
        enrichment, hits = self.enrichment, self.hits
        first, stop = np.searchsorted(hits["list"], [place, place + 1]).tolist()
        table: Table = {"rows": [], "more": max(0, stop - first - MOST_SHOWN)}
        genes = enrichment.of_row[rows]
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
                    as_bits(np.isin(genes, enrichment.shared.at(hit), kind="table")),
                    f"{shared:,} of {own:,}",
                    f"{size:,}",
                    f"{shared / own / size * len(enrichment.genes):,.1f}",
                    probability(hits["fdr"][hit]),
                ]
            )
        return table
