"""The result of `enrich`, and its place in a result folder."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
from numpy.typing import ArrayLike

from dmc.biclusters.display import SHOWN
from dmc.biclusters.ragged import Ragged
from dmc.enrichment.groups import Groups, gene_groups, open_result
from dmc.errors import InputError
from dmc.io.folder import Folder, read_arrays, reading
from dmc.io.labels import counted
from dmc.io.tables import write_table
from dmc.io.writing import derived_file

log = logging.getLogger(__name__)

TABLE, STORE = "enrichment.tsv", "enrichment.npz"
BATCH = 20_000  # rows whose gene names are text at any one time
HIT_COLUMNS = ("list", "term", "overlap", "list_size", "term_size", "p_value", "fdr")


@dataclass(frozen=True, eq=False, repr=False)
class Enrichment:
    """The terms that are enriched in each bicluster or cluster. `to_frame` gives the table.

    Attributes
    ----------
    summary : dict
        The options, the size of the background, and how many genes were matched.
    """

    hits: pd.DataFrame  # HIT_COLUMNS, by list and then best first
    shared: Ragged  # the genes of each hit
    terms: pd.DataFrame  # term, name and aspect
    genes: list[str]  # the background, by the user's names
    symbols: list[str]  # the same, by the gene sets' names
    of_row: np.ndarray  # each matrix row's place in the background, or -1
    noun: str
    labels: np.ndarray  # of the lists, as in `Groups`
    fingerprint: str
    summary: dict[str, Any]

    def __len__(self) -> int:
        return len(self.hits)

    def to_frame(self) -> pd.DataFrame:
        """A row for each enriched term of each bicluster or cluster, the best first."""
        return self.rows(np.arange(len(self)))

    def best(self, count: int, labels: ArrayLike) -> pd.DataFrame:
        """The table's first `count` rows for each of these biclusters or clusters."""
        first = self.hits.groupby("list").cumcount().to_numpy() < count
        wanted = np.isin(self.labels.astype(str), np.asarray(labels, str))[
            self.hits["list"].to_numpy()
        ]
        return self.rows(np.flatnonzero(first & wanted))

    def rows(self, which: np.ndarray) -> pd.DataFrame:
        hits = self.hits.iloc[which].reset_index(drop=True)
        table = self.terms.iloc[hits["term"].to_numpy()].reset_index(drop=True)
        table.insert(0, self.noun, self.labels[hits["list"].to_numpy()])
        table[["overlap", "list_size", "term_size"]] = hits[["overlap", "list_size", "term_size"]]
        table["background"] = len(self.genes)
        table["fold"] = hits["overlap"] / hits["list_size"] / hits["term_size"] * len(self.genes)
        table[["p_value", "fdr"]] = hits[["p_value", "fdr"]]
        shared, named = self.shared.take(which), {"genes": self.genes}
        if self.symbols != self.genes:
            named["symbols"] = self.symbols
        for column, names in named.items():
            table[column] = [", ".join(found) for found in shared.to_lists(np.array(names, object))]
        return table

    def batches(self) -> Iterator[pd.DataFrame]:
        for start in range(0, max(1, len(self)), BATCH):
            yield self.rows(np.arange(start, min(start + BATCH, len(self))))

    def belongs_to(self, groups: Groups) -> bool:
        return self.fingerprint == groups.fingerprint()

    def save(self, folder: Folder) -> None:
        """Store it beside its result, in place of any earlier enrichment, for `dmc report`."""
        if not self.belongs_to(gene_groups(open_result(folder))):
            raise InputError(f"this enrichment is not of the result in {folder}")
        self.store(folder)

    def store(self, folder: Folder) -> None:
        """`save`, for a caller who has just read the result from this folder."""
        text = {name: getattr(self, name) for name in ("genes", "symbols", "noun", "fingerprint")}
        text |= {"summary": self.summary, "terms": self.terms.to_dict("list")}
        arrays: dict[str, Any] = {name: self.hits[name].to_numpy() for name in HIT_COLUMNS}
        arrays |= {**self.shared._asdict(), "of_row": self.of_row, "labels": self.labels}
        with derived_file(folder, TABLE) as table, derived_file(folder, STORE) as store:
            write_table(self.batches(), table)
            np.savez(store, text=np.frombuffer(orjson.dumps(text), np.uint8), **arrays)

    @classmethod
    def load(cls, folder: Folder) -> Enrichment:
        """Read the enrichment of the result in a folder."""
        found = stored_enrichment(folder, gene_groups(open_result(folder)))
        if found is None:
            raise InputError(f"the result in {folder} has no enrichment: run dmc enrich on it")
        return found

    def headline(self) -> str:
        by_chance = int(self.summary["fdr"] * len(self.labels))
        caution = f", so up to about {by_chance:,} may pass by chance" * (by_chance > 1)
        return (
            f"{self.hits['list'].nunique():,} of {len(self.labels):,} {self.noun}s are enriched,"
            f" for {counted(self.hits['term'].nunique(), 'distinct term')}"
            f" (FDR {self.summary['fdr']:g} within each {self.noun}{caution})"
        )

    def preview(self) -> pd.DataFrame:
        """The best terms of the first few biclusters or clusters that have any."""
        first = self.labels[self.hits["list"].unique()[:SHOWN]]
        table = self.best(3, first)
        names = ["term", "name"] if (table["term"] != table["name"]).any() else ["term"]
        return table[[self.noun, *names, "overlap", "list_size", "term_size", "p_value", "fdr"]]

    def __repr__(self) -> str:
        return f"<Enrichment: {self.headline()}>"

    def _repr_html_(self) -> str:
        with pd.option_context("display.html.use_mathjax", False):
            table = self.preview().to_html(index=False, border=0, float_format="{:.2g}".format)
        return f"<div><p><b>{self.headline()}</b></p>{table if len(self) else ''}</div>"


def stored_enrichment(folder: Folder, groups: Groups) -> Enrichment | None:
    """The folder's enrichment, unless it has none or the result has changed since."""
    if not Path(folder, STORE).expanduser().exists():
        return None
    with reading(folder, STORE) as path:
        arrays = read_arrays(path)
        text = orjson.loads(arrays["text"].tobytes())
        found = Enrichment(
            hits=pd.DataFrame({name: arrays[name] for name in HIT_COLUMNS}),
            shared=Ragged(arrays["starts"], arrays["items"]),
            terms=pd.DataFrame(text.pop("terms")),
            of_row=arrays["of_row"],
            labels=arrays["labels"],
            **text,
        )
    if found.belongs_to(groups):
        return found
    log.warning("The enrichment in %s is of an earlier result: run dmc enrich again.", folder)
    return None
