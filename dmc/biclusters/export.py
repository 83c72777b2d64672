"""Biclusters as tables and gene sets. Genes with weights come strongest first."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dmc.biclusters.data import Batch, BiclusterData
from dmc.errors import InputError
from dmc.io.labels import as_texts, listed, preview
from dmc.io.text import create_text
from dmc.matrix import Matrix

SUMMARY_NAMES = 10  # a spreadsheet's cell cannot hold thousands


def _batches(result: BiclusterData) -> Iterator[Batch]:
    return (batch.strongest_first() for batch in result.batches())


def to_frame(result: BiclusterData) -> pd.DataFrame:
    whole = result.between(0, len(result)).strongest_first()
    lists: dict[str, list[Any]] = {
        "genes": whole.rows.to_lists(result.gene_names),
        "samples": whole.columns.to_lists(result.sample_names),
        # Picking from one array of Python integers shares them between the lists.
        "rows": whole.rows.to_lists(np.arange(len(result.gene_names)).astype(object)),
        "columns": whole.columns.to_lists(np.arange(len(result.sample_names)).astype(object)),
    }
    if result.weights is not None:
        lists["weights"] = list(whole.weight_lists())
    index = pd.RangeIndex(len(result), name="bicluster")
    return pd.DataFrame({**result.figures(), **result.facts, **lists}, index)


def summaries(result: BiclusterData) -> Iterator[pd.DataFrame]:
    """A row for each bicluster, with its first few names, in pieces."""
    figures = {"bicluster": np.arange(len(result)), **result.figures(), **result.facts}
    for batch in _batches(result):
        lists = {
            "genes": batch.rows.each_list(result.gene_names),
            "samples": batch.columns.each_list(result.sample_names),
        }
        if result.weights is not None:
            for title, sets in zip(("up_genes", "down_genes"), batch.up_and_down(), strict=True):
                lists[title] = sets.each_list(result.gene_names)
        table: dict[str, Any] = {name: values[batch.part] for name, values in figures.items()}
        for title, each in lists.items():
            table[title] = pd.Series(
                [preview(names, SUMMARY_NAMES) for names in each], dtype=object
            )
        yield pd.DataFrame(table)


def long_tables(result: BiclusterData) -> Iterator[pd.DataFrame]:
    """A row for each gene and each sample of each bicluster, in pieces."""
    for part, rows, columns, weights in _batches(result):
        sides = ("gene", rows, result.gene_names), ("sample", columns, result.sample_names)
        genes, samples = (
            pd.DataFrame(
                {
                    "bicluster": sets.owners() + np.int64(part.start),
                    "kind": kind,
                    "position": sets.items,
                    "name": names[sets.items],
                }
            )
            for kind, sets, names in sides
        )
        if weights is not None:
            genes["weight"], samples["weight"] = weights, np.nan
        yield pd.concat([genes, samples]).sort_values("bicluster", kind="stable")


def write_gmt(result: BiclusterData, path: Path, names: str | None) -> None:
    """A bicluster with genes that go down gives two sets: in one, they would cancel the others."""
    # GMT has no quoting, so a name cannot keep a tab or a line break.
    genes = np.array([" ".join(name.split()) for name in gene_names(result.matrix, names)], object)
    widths = result.columns.sizes
    with create_text(path) as file:
        for batch in _batches(result):
            pairs = zip(*(side.each_list(genes) for side in batch.up_and_down()), strict=True)
            for index, (up, down) in enumerate(pairs, batch.part.start):
                for ending, members in ({"_up": up, "_down": down} if down else {"": up}).items():
                    if members:
                        size = f"{len(members)} genes x {widths[index]} samples"
                        distinct = filter(None, dict.fromkeys(members))
                        file.write(
                            "\t".join([f"bicluster_{index}{ending}", size, *distinct]) + "\n"
                        )


def gene_names(matrix: Matrix, column: str | None) -> list[str]:
    info = matrix.gene_info
    if column is None:
        return matrix.genes.tolist()
    if info is None or column not in info:
        known = "none" if info is None else listed(list(info.columns), 20)
        raise InputError(f"the matrix had no gene column {column!r} (it had {known})")
    return as_texts(info[column])
