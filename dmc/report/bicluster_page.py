"""The page for the result of `mine` or `discover`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dmc.biclusters.display import headline_figures
from dmc.biclusters.result import Bicluster, Biclusters
from dmc.discovery.thresholds import mine_options
from dmc.io.labels import counted, preview
from dmc.report import style, tables
from dmc.report.encoding import Strips, encoded_picture, page_colours
from dmc.report.page import ROOM, Context, as_json, input_facts, render
from dmc.report.symbols import gene_labels

MOST_LISTED = 3000
TITLES = {"n_genes": "Genes", "n_samples": "Samples", "area": "Cells", "p_value": "p"}
METRICS = {
    "clusters": "Cluster#",
    "element_sum": "Element_Sum (cells, with repeats)",
    "coverage": "Coverage (distinct cells)",
    "overlap": "Overlap (repeats per cell)",
}
CAPTION = (
    "Genes are shifted to one level over the bicluster's samples, and the black line is their"
    " mean. On each side, samples are {}. Grey cells are missing."
)
WEIGHTED_CAPTION = (
    "The strongest genes come first, and those that go up before those that go down. The black"
    " line is their mean, with the latter turned over. On each side, samples are {}. Grey cells"
    " are missing."
)
TRACK_CAPTION = "In the annotation strips, dark marks the value named, or a higher number."


def bicluster_page(
    result: Biclusters, context: Context, genes: Sequence[str], wanted: np.ndarray
) -> str:
    """`wanted` are the biclusters that hold `genes`."""
    symbols = gene_labels(result.matrix, context.enrichment)
    data = {
        "table": tables.columns(*table_header(result, context)),
        "terms": context.term_columns(),
        "associations": context.association_columns(),
        "colours": page_colours(),
        "most_labels": style.MOST_LABELS,
        "caption": (CAPTION if result.weights is None else WEIGHTED_CAPTION).format(
            "ordered by their mean" if context.sort else "in the file's order"
        ),
        "track_caption": TRACK_CAPTION,
        **listing(result, entries(result, context, wanted[:MOST_LISTED]), symbols),
    }
    listed = len(data["biclusters"])
    settings = {
        **result.parameters,
        "pruning": {f"step {at}": step for at, step in enumerate(result.pruning, 1)},
        "before pruning": result.metrics_before_pruning,
        **result.notes,
        "preprocessing": result.preprocessed and ". ".join(result.preprocessed.notes()),
        "input": input_facts(result.matrix),
    }
    promise = "It lists distinct patterns, best first, and does not promise to find all."
    if result.method == "mine":
        given = {key: value for key, value in result.parameters.items() if key != "pattern"}
        promise = "Thresholds: " + ", ".join(map(" ".join, tables.facts(given))) + "."
    return render(
        "biclusters.html",
        ["figure.js", "biclusters.js"],
        result.matrix,
        context,
        data,
        title=counted(len(result), f"{result.pattern} bicluster"),
        subtitle=f"Found by dmc {result.method}. {promise}",
        tiles=[(title, tables.number(result.metrics[key])) for key, title in METRICS.items()],
        warnings=list(omissions(result, genes, len(wanted), listed)),
        facts=tables.facts(settings),
        listed=listed,
    )


def omissions(result: Biclusters, genes: Sequence[str], wanted: int, listed: int) -> Iterator[str]:
    if not result.complete:
        yield "Incomplete: a limit stopped the search, so biclusters are missing."
    if genes:
        names = preview([tables.name(gene) for gene in genes], 10)
        yield f"Only biclusters that hold any of these genes are shown ({wanted:,} do): {names}."
    if listed < wanted:
        yield (
            f"To stay small, this page lists, draws and searches only the first {listed:,} of"
            f" {wanted:,} biclusters, and leaves out the other {wanted - listed:,}. The metrics"
            " count all, and the result folder holds all. Use dmc report --gene NAME to see those"
            " of one gene, or dmc prune to drop near twins."
        )


def listing(
    result: Biclusters, found: Iterator[dict[str, Any]], symbols: np.ndarray
) -> dict[str, Any]:
    """As many entries as there is room for, and the names that they use."""
    listed: list[dict[str, Any]] = []
    genes: dict[int, list[str]] = {}
    samples: dict[int, str] = {}
    room = ROOM
    for entry in found:
        new_genes = {
            row: list(map(tables.name, dict.fromkeys([result.gene_names[row], symbols[row]])))
            for row in entry["rows"]
            if row not in genes
        }
        columns = {*entry["columns"], *entry["picture"]["columns"]} - samples.keys()
        new_samples = {at: tables.name(result.sample_names[at]) for at in sorted(columns)}
        room -= len(as_json([entry, new_genes, new_samples]))
        if room < 0:
            break
        listed.append(entry)
        genes |= new_genes
        samples |= new_samples
    return {"biclusters": listed, "genes": genes, "samples": samples}


def table_header(result: Biclusters, context: Context) -> list[str]:
    header = ["#No."]
    for key in shown_figures(result):
        header.append("#" * (key not in result.facts) + TITLES.get(key, key.capitalize()))
    header += ["Top term"] * (context.enrichment is not None)
    return header + ["Top annotation"] * bool(len(context.associations))


def shown_figures(result: Biclusters) -> dict[str, np.ndarray]:
    """The table's numbers and words. The rest are told with each bicluster."""
    hidden = {"area", "score"} if {"p_value", "stability"} & result.scores.keys() else set()
    return {key: values for key, values in headline_figures(result).items() if key not in hidden}


def entries(result: Biclusters, context: Context, which: np.ndarray) -> Iterator[dict[str, Any]]:
    figures = shown_figures(result)
    linked = tables.association_findings(context.associations)
    strips = Strips(context.associations, context.annotations)
    terms = None if context.enrichment is None else tables.term_findings(context.enrichment, which)
    for index in which.tolist():
        bicluster = result[index]
        up, down = result.between(index, index + 1).strongest_first().up_and_down()
        cells = [
            [str(index), index],
            *(figure_cell(key, figures[key][index], bicluster) for key in figures),
        ]
        if terms is not None:
            cells.append(terms[index].get("best", ""))
        if len(context.associations):
            cells.append(linked[index].get("best", ""))
        yield {
            "id": index,
            "cells": cells,
            "description": describe(bicluster),
            "rows": [*up.items.tolist(), *down.items.tolist()],
            "n_up": len(up.items),
            "columns": bicluster.columns.tolist(),
            "picture": encoded_picture(bicluster, strips.of(index), context.sort),
            "terms": None if terms is None else terms[index],
            "associations": linked[index],
            "explore": mine_command(bicluster, result.pattern),
        }


def figure_cell(key: str, value: Any, bicluster: Bicluster) -> Any:
    if isinstance(value, str):
        return tables.name(value)
    if key != "p_value":
        return tables.sortable(tables.number(value), value)
    # The score still ranks p-values that are too small for a float.
    rank = -bicluster.scores["score"] if "score" in bicluster.scores else value
    return tables.sortable(p_value(bicluster), rank)


def p_value(bicluster: Bicluster) -> str:
    return tables.probability(*(bicluster.scores.get(key, np.nan) for key in ("p_value", "score")))


def describe(bicluster: Bicluster) -> str:
    text = "{:,} genes \N{MULTIPLICATION SIGN} {:,} samples".format(*bicluster.shape)
    text += f", spread {tables.number(bicluster.spread)}"
    if p := p_value(bicluster):
        text += f", p {p}"
    return text + ", merged" * bicluster.merged


def mine_command(bicluster: Bicluster, pattern: str) -> str:
    if not np.isfinite(bicluster.scores.get("mine_epsilon", np.nan)):
        return ""
    return f"dmc mine MATRIX -o DIR {mine_options(bicluster.scores, pattern)}"
