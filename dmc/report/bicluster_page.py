"""The page for the result of `mine` or `discover`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dmc.biclusters.display import headline_figures
from dmc.biclusters.result import Bicluster, Biclusters
from dmc.discovery.thresholds import mine_options
from dmc.enrichment.associations import associations
from dmc.enrichment.groups import measured_genes, score_batches
from dmc.io.labels import counted, preview
from dmc.report import tables
from dmc.report.annotation_tables import annotation_tables
from dmc.report.blocks import Values
from dmc.report.cautions import Remark, remarks
from dmc.report.context import Context
from dmc.report.encoding import as_bits
from dmc.report.findings import Finding, listing
from dmc.report.gene_set_tables import GeneSetTables
from dmc.report.names import named_genes
from dmc.report.overview import overview
from dmc.report.page import input_facts, render, shared_data
from dmc.report.picture import log_values

MOST_LISTED = 3000
MOST_SCORES = 60_000_000  # biclusters times samples, which are held in memory
TITLES = {"n_genes": "Genes", "n_samples": "Samples", "p_value": "p"}
EXPLAINED = {
    "direction": "↑ marks genes and gene sets that are high in its samples, and ↓ low ones. It is"
    " on in samples where its score is high, and off where that is low.",
    "stability": "Stability is the share of its genes that stay when the samples are resampled.",
    "spread": "Spread is how far its genes are from parallel: the least epsilon that admits it.",
    "p_value": "p is the chance of so strong a pattern in data that have none.",
    "merged": "A merged bicluster may break the thresholds.",
}
KINDS = {
    "programme": " It is a programme: a split of the samples, with the genes that follow it.",
    "module": " It is a module: its genes follow each other more closely than any broad trend.",
    "block": " It is a block: its genes run parallel there, and are unrelated elsewhere.",
}
EDGES = {
    "sharp": " The edge between these and the other samples is sharp.",
    "graded": " The samples differ by degree, with no sharp edge.",
}


def bicluster_page(result: Biclusters, context: Context, genes: Sequence[str]) -> str:
    """If there are `genes`, only of the biclusters that hold any of them."""
    sought = named_genes(result.matrix, context.symbols, genes)
    wanted = np.arange(len(result))
    if genes:
        wanted = np.unique(result.rows.owners()[np.isin(result.rows.items, sought)])
    width = result.matrix.shape[1]
    # Testing what the page cannot list would cost time and power.
    numbers = wanted[: min(MOST_LISTED, MOST_SCORES // width)]
    first = result[numbers]
    scored = list(score_batches(first))
    scores = [row for _, batch in scored for row in batch]
    linked = associations(first, context.annotations, context.fdr, scored)
    linked["bicluster"] = numbers[linked["bicluster"].to_numpy(int)]

    figures, values = shown_figures(result), drawn_values(result)
    found = findings(result, numbers, scores, figures, linked, context)
    listed = listing(found, values, context, sought)
    count = len(listed.entries)
    together = overview(scores[:count], len(result), "bicluster", context.sort)
    data = {
        **shared_data(context, listed, linked, [together], {}),
        "noun": "bicluster",
        "header": tables.columns(*("#" + title(key) for key in figures)),
        "unit": values.unit,
        "mined": result.weights is None,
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
        "input": input_facts(result.matrix.source),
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
    if "p_value" in result.scores:
        hidden |= {"score", "spread"}
    return {key: values for key, values in headline_figures(result).items() if key not in hidden}


def findings(
    result: Biclusters,
    numbers: np.ndarray,
    scores: list[np.ndarray],
    figures: dict[str, np.ndarray],
    linked: pd.DataFrame,
    context: Context,
) -> Iterator[Finding]:
    """Of the biclusters with these `numbers`, each of which has a row of `scores`."""
    annotations = annotation_tables(linked, context.annotations)
    terms = None if context.enrichment is None else GeneSetTables(context.enrichment)
    for number, levels in zip(numbers.tolist(), scores, strict=True):
        bicluster, batch = result[number], result.between(number, number + 1).strongest_first()
        direction = bicluster.facts.get("direction", "")
        up, down = (side.items for side in batch.up_and_down())
        yield Finding(
            str(number),
            describe(bicluster, len(down), len(levels)),
            [figure_cell(key, values[number], bicluster) for key, values in figures.items()],
            dict(zip(gene_titles(direction), (up, down), strict=True)),
            own_samples(bicluster.columns, levels, direction),
            annotations[str(number)],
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
    text += EDGES.get(facts.get("edge", ""), "") + KINDS.get(facts.get("kind", ""), "")
    return text + " It was merged." * bicluster.merged


def mine_command(bicluster: Bicluster, pattern: str) -> str:
    if not np.isfinite(bicluster.scores.get("mine_epsilon", np.nan)):
        return ""
    options = mine_options(bicluster.scores, pattern, bicluster.facts)
    return f"dmc mine MATRIX -o DIR {options}"
