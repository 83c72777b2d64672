"""The page for the result of `mine` or `discover`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dmc.biclusters.display import headline_figures
from dmc.biclusters.result import Bicluster, Biclusters
from dmc.biclusters.scoring import score_blocks
from dmc.discovery.thresholds import mine_options
from dmc.enrichment.associations import associations
from dmc.enrichment.groups import measured_genes
from dmc.io.labels import counted, preview
from dmc.report import tables
from dmc.report.cautions import Remark, remarks
from dmc.report.context import Context
from dmc.report.encoding import as_bits
from dmc.report.findings import Finding, Values, listing
from dmc.report.meaning import Terms, annotation_tables
from dmc.report.names import named_genes
from dmc.report.overview import MOST_ROWS, overview, overview_samples
from dmc.report.page import input_facts, render, shared_data
from dmc.report.picture import log_values

MOST_LISTED = 3000
TITLES = {"n_genes": "Genes", "n_samples": "Samples", "p_value": "p"}
EXPLAINED = {
    "direction": "↑ marks genes and gene sets that are high in its samples, and ↓ low ones.",
    "stability": "Stability is the share of its genes that stay when the samples are resampled.",
    "spread": "Spread is the least epsilon at which its cells are coherent.",
    "p_value": "p is the chance of so strong a pattern in data that have none.",
    "merged": "A merged bicluster may break the thresholds.",
}
EDGES = {
    "sharp": " The edge between these and the other samples is sharp.",
    "graded": " It is graded: the samples differ by degree, with no sharp edge.",
}


def bicluster_page(result: Biclusters, context: Context, genes: Sequence[str]) -> str:
    """If there are `genes`, only of the biclusters that hold any of them."""
    sought = named_genes(result.matrix, context.symbols, genes)
    wanted = np.arange(len(result))
    if genes:
        wanted = np.unique(result.rows.owners()[np.isin(result.rows.items, sought)])
    numbers = wanted[:MOST_LISTED]  # testing what the page cannot list would cost time and power
    first = result[numbers]
    linked = associations(first, context.annotations, context.fdr)
    linked["bicluster"] = numbers[linked["bicluster"].to_numpy(int)]

    columns = overview_samples(len(first), result.matrix.shape[1])
    levels: list[np.ndarray] = []  # for the overview, kept as the scores go by

    def scored() -> Iterator[np.ndarray]:
        for _, block in score_blocks(first):
            levels.extend(block[: MOST_ROWS - len(levels)].take(columns, axis=1))
            yield from block

    figures = shown_figures(result)
    found = findings(result, numbers, scored(), figures, linked, context)
    listed = listing(found, drawn_values(result), context, sought)
    count, totals = len(listed.entries), (len(result), result.matrix.shape[1])
    together = overview(np.array(levels[:count]), columns, totals, "bicluster", context.sort)
    data = {
        **shared_data(context, listed, linked, [together], {}),
        "noun": "bicluster",
        "header": tables.columns(*("#" + title(key) for key in figures)),
        "unit": drawn_values(result).unit,
        "levelled": result.weights is None,
        "usable": as_bits(measured_genes(result)),
        "held": as_bits(np.bincount(result.rows.items)),
        "overview": together,
    }
    return render(
        "page.html",
        context,
        linked,
        data,
        title=counted(len(result), "bicluster"),
        summary=summary(result),
        remarks=[
            *map(Remark, omissions(result, genes, len(wanted), count)),
            *remarks(context, linked, len(first)),
        ],
        explained=[EXPLAINED[key] for key in EXPLAINED if key in figures | result.facts],
        facts=tables.facts(settings(result)),
    )


def drawn_values(result: Biclusters) -> Values:
    def take(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values, zeros, _ = log_values(result, rows, columns)
        return np.where(zeros, -np.inf, values)

    _, _, unit = log_values(result, np.arange(1), np.arange(1))
    return Values(take, "value" if unit == "value" else "log2 value")


def summary(result: Biclusters) -> str:
    text = "A bicluster is a set of genes that move together in some of the samples."
    if result.ranked:
        return f"{text} The best come first. dmc {result.method} may have missed others."
    given = ", ".join(map(" ".join, tables.facts(result.parameters)))
    return f"{text} The largest come first. dmc {result.method} found them with {given}."


def settings(result: Biclusters) -> dict[str, Any]:
    metrics = result.metrics
    return {
        **result.parameters,
        "cells in biclusters, with repeats (Element_Sum)": tables.number(metrics["element_sum"]),
        "distinct cells in biclusters (Coverage)": tables.number(metrics["coverage"]),
        "repeats for each such cell (Overlap)": tables.number(metrics["overlap"]),
        "pruning": {f"step {at}": step for at, step in enumerate(result.pruning, 1)},
        "before pruning": result.metrics_before_pruning,
        **result.notes,
        "preprocessing": result.preprocessed and ". ".join(result.preprocessed.notes()),
        "input": input_facts(result.matrix),
    }


def omissions(result: Biclusters, genes: Sequence[str], wanted: int, listed: int) -> Iterator[str]:
    if not result.complete:
        yield "Incomplete: a limit stopped the search, so biclusters are missing."
    if genes:
        names = preview([tables.name(gene) for gene in genes], 10)
        yield f"Only biclusters that hold any of these genes are shown ({wanted:,} do): {names}."
    if listed < wanted:
        yield (
            f"To stay small, this page lists only the first {listed:,} of {wanted:,} biclusters."
            " The result folder holds all. Use dmc report --gene NAME to see those of one gene,"
            " or dmc prune to drop near twins."
        )


def title(key: str) -> str:
    return TITLES.get(key, key.capitalize())


def shown_figures(result: Biclusters) -> dict[str, np.ndarray]:
    """The list's columns. The rest are told with each bicluster."""
    hidden = {"area", "direction", "edge", "kind"}
    if {"p_value", "stability"} & result.scores.keys():
        hidden |= {"score", "spread"}
    return {key: values for key, values in headline_figures(result).items() if key not in hidden}


def findings(
    result: Biclusters,
    numbers: np.ndarray,
    scores: Iterator[np.ndarray],
    figures: dict[str, np.ndarray],
    linked: pd.DataFrame,
    context: Context,
) -> Iterator[Finding]:
    """Of the biclusters with these `numbers`, each of which has a row of `scores`."""
    annotations = annotation_tables(linked)
    terms = None if context.enrichment is None else Terms(context.enrichment)
    for number, levels in zip(numbers.tolist(), scores, strict=True):
        bicluster, batch = result[number], result.between(number, number + 1).strongest_first()
        direction = bicluster.facts.get("direction", "")
        up, down = (side.items for side in batch.up_and_down())
        yield Finding(
            number,
            describe(bicluster, len(down), len(levels)),
            [figure_cell(key, values[number], bicluster) for key, values in figures.items()],
            dict(zip(gene_titles(direction), (up, down), strict=True)),
            own_samples(bicluster.columns, levels, direction),
            annotations[number],
            strongest=batch.rows.items,
            scores=levels,
            terms=partial(terms.of, number) if terms else None,
            extra={"direction": direction, "command": mine_command(bicluster, result.pattern)},
        )


def gene_titles(direction: str) -> tuple[str, str]:
    """For the genes that rise with the bicluster's score, and for those that fall."""
    high, low = "Genes high in its samples", "Genes low in its samples"
    titles = {"on": (high, low), "off": (low, high)}
    return titles.get(direction, ("Genes", "Genes that go the other way"))


def own_samples(columns: np.ndarray, scores: np.ndarray, direction: str) -> dict[str, np.ndarray]:
    """The most extreme first."""
    columns = columns[np.argsort(-scores[columns], kind="stable")]
    if direction in ("on", "off"):
        return {f"Its samples, where it is {direction}": columns[:: 1 if direction == "on" else -1]}
    low = scores[columns] < 0
    return {
        "Its samples, where it is high": columns[~low],
        "Its samples, where it is low": columns[low][::-1],
    }


def figure_cell(key: str, value: Any, bicluster: Bicluster) -> Any:
    if isinstance(value, str):
        return tables.name(value)
    if key == "p_value":
        # The score still ranks p-values that are too small for a float.
        rank = -bicluster.scores["score"] if "score" in bicluster.scores else value
        return tables.sortable(p_value(bicluster), rank)
    text = f"{value:.2f}" if key == "stability" and np.isfinite(value) else tables.number(value)
    if key == "n_samples" and (direction := bicluster.facts.get("direction")) in ("on", "off"):
        text += f" {direction}"
    return tables.sortable(text, value)


def p_value(bicluster: Bicluster) -> str:
    return tables.probability(*(bicluster.scores.get(key, np.nan) for key in ("p_value", "score")))


def describe(bicluster: Bicluster, falling: int, width: int) -> str:
    """`falling` counts the genes that fall as the bicluster's score rises."""
    (genes, samples), facts = bicluster.shape, bicluster.facts
    text = f"{genes:,} genes move together"
    if (direction := facts.get("direction")) in ("on", "off"):
        high = genes - falling if direction == "on" else falling
        (most, way), (rest, other) = sorted([(high, "high"), (genes - high, "low")], reverse=True)
        text = f"{counted(most, 'gene')} {'is' if most == 1 else 'are'} {way}"
        text += f", and {rest:,} {other}," * (rest > 0)
    text += f" in {samples:,} of {width:,} samples."
    return text + EDGES.get(facts.get("edge", ""), "") + " It was merged." * bicluster.merged


def mine_command(bicluster: Bicluster, pattern: str) -> str:
    if not np.isfinite(bicluster.scores.get("mine_epsilon", np.nan)):
        return ""
    options = mine_options(bicluster.scores, pattern, bicluster.facts)
    return f"dmc mine MATRIX -o DIR {options}"
