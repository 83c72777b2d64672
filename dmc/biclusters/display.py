"""Results as short text and HTML, for terminals and notebooks."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from dmc.biclusters.data import BiclusterData
from dmc.io.labels import counted, preview, printable
from dmc.io.symbols import own_symbols

SHOWN = 10
METRIC_NAMES = ("Cluster#", "Element_Sum", "Coverage", "Overlap")
LEFT_ALIGNED = ("", "genes", "up genes", "down genes", "samples")
Table = list[list[str]]  # the header, then the rows


def headline_figures(result: BiclusterData) -> dict[str, np.ndarray]:
    """The numbers and words that help to choose among biclusters. Exports have the rest."""
    hidden = set() if result.merged.any() else {"merged"}
    if "stability" in result.scores:
        hidden |= {"spread", "p_value", "score"}
    figures = {**result.figures(), **result.facts}.items()
    return {key: v for key, v in figures if key not in hidden and not key.startswith("mine_")}


def describe_bicluster(result: BiclusterData, index: int) -> str:
    figures = {name: values[index].item() for name, values in headline_figures(result).items()}
    del figures["area"]
    parts = [f"{figures.pop('n_genes'):,} genes x {figures.pop('n_samples'):,} samples"]
    merged = figures.pop("merged", False)
    parts += [f"{name} {_cell(value)}" for name, value in figures.items() if value != ""]
    return ", ".join(parts + ["merged"] * merged)


def bicluster_html(result: BiclusterData, index: int, cells: pd.DataFrame) -> str:
    (weights,) = result.between(index, index + 1).weight_lists()
    symbols = own_symbols(result.matrix)[result.rows.at(index)]
    if (symbols != cells.index).any():
        cells.insert(0, "symbol", symbols, allow_duplicates=True)
    if weights is not None:
        cells.insert(0, "weight", weights, allow_duplicates=True)
        cells = cells.iloc[np.argsort(-np.abs(weights), kind="stable")]
    with pd.option_context("display.html.use_mathjax", False):
        table = cells.to_html(max_rows=20, max_cols=20, border=0, escape=True)
    return f"<div><p><b>Bicluster</b>: {escape(describe_bicluster(result, index))}</p>{table}</div>"


def result_text(result: BiclusterData) -> str:
    tables = [_as_text(table) for table in _tables(result)]
    return "\n\n".join([_headline(result), *tables, *_footnote(result)])


def result_html(result: BiclusterData) -> str:
    tables = "".join(_as_html(table) for table in _tables(result))
    footnote = "".join(f"<p>{line}</p>" for line in _footnote(result))
    headline = f"<p><b>{escape(_headline(result))}</b></p>"
    # The classes stop Jupyter from typesetting a name that has dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{headline}{tables}{footnote}</div>'


def _headline(result: BiclusterData) -> str:
    genes, samples = result.matrix.shape
    found = counted(len(result), "finding" if result.ranked else f"{result.pattern} bicluster")
    line = f"{found} in {genes:,} genes x {samples:,} samples"
    return line if result.complete else f"{line} (incomplete: the search was stopped)"


def _footnote(result: BiclusterData) -> list[str]:
    return [f"... and {len(result) - SHOWN:,} more"] if len(result) > SHOWN else []


def _tables(result: BiclusterData) -> list[Table]:
    if not len(result):
        return []
    if result.ranked and not result.pruning:  # the metrics are for comparing searches and prunings
        return [_first_biclusters(result)]
    return [_metrics_table(result), _first_biclusters(result)]


def _metrics_table(result: BiclusterData) -> Table:
    stages = {"": result.metrics}
    if result.metrics_before_pruning:
        stages = {"before pruning": result.metrics_before_pruning, "after": result.metrics}
    keys = ("clusters", "element_sum", "coverage", "overlap")
    rows = [[stage, *(_cell(metrics[key]) for key in keys)] for stage, metrics in stages.items()]
    return [["", *METRIC_NAMES], *rows]


def _first_biclusters(result: BiclusterData) -> Table:
    first = result.between(0, min(SHOWN, len(result))).strongest_first()
    columns = {
        name: [_cell(value) for value in values[first.part].tolist()]
        for name, values in headline_figures(result).items()
        if name != "area"
    }
    up, down = first.up_and_down()
    genes = {"up genes": up, "down genes": down} if len(down.items) else {"genes": up}
    symbols = own_symbols(result.matrix)
    lists = {title: sets.each_list(symbols) for title, sets in genes.items()}
    lists["samples"] = first.columns.each_list(result.sample_names)
    for title, each in lists.items():
        columns[title] = [printable(preview(names, 2)) for names in each]
    rows = enumerate(zip(*columns.values(), strict=True))
    return [["", *columns], *([str(index), *cells] for index, cells in rows)]


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def _as_text(table: Table) -> str:
    columns = []
    for column in zip(*table, strict=True):
        align = str.ljust if column[0] in LEFT_ALIGNED else str.rjust
        if width := max(map(len, column)):
            columns.append([align(cell, width) for cell in column])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _as_html(table: Table) -> str:
    def line(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(cells, "td") for cells in table[1:])
    return f"<table><thead>{line(table[0], 'th')}</thead><tbody>{body}</tbody></table>"
