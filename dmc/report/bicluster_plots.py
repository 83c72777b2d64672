"""A bicluster's heatmap and profile, and enriched terms, in Matplotlib."""

import numpy as np
from matplotlib.axes import Axes

from dmc.biclusters.bicluster import Bicluster
from dmc.criteria import check_count
from dmc.enrichment.result import Enrichment
from dmc.errors import InputError
from dmc.report import style
from dmc.report.axes import name_ticks, open_frame, paint_cells, use_axes
from dmc.report.gene_set_tables import set_title
from dmc.report.names import axis_labels, gene_symbols
from dmc.report.picture import MOST_GENES, MOST_SAMPLES, Picture, picture


def heatmap(
    bicluster: Bicluster,
    ax: Axes | None = None,
    *,
    max_genes: int = MOST_GENES,
    max_samples: int = MOST_SAMPLES,
    sort: bool = True,
    colorbar: bool = True,
    enrichment: Enrichment | None = None,
) -> Axes:
    """Draw a bicluster's genes over its samples, beside the same genes over the other samples.

    Parameters
    ----------
    bicluster : Bicluster
        Such as `result[0]`.
    ax : Axes, optional
        By default, a new figure's.
    max_genes, max_samples : int
        Beyond these, the strongest genes (without weights, evenly spaced ones) and evenly spaced
        samples of each side are drawn; the labels say so.
    sort : bool
        Order each side's samples by their mean. False keeps the matrix's order, as for a time
        course.
    colorbar : bool
    enrichment : Enrichment, optional
        Label the genes by the symbols that it found.
    """
    seen = checked_picture(bicluster, max_genes, max_samples, sort)
    ax = use_axes(ax, (8, 5.5))
    label = seen.unit if colorbar else None
    paint_cells(ax, seen.values, style.DIVERGING, (-seen.limit, seen.limit), label)
    if seen.inside < len(seen.columns):
        ax.axvline(seen.inside - 0.5, color=style.INK, linewidth=1.2)
    matrix = bicluster._result.matrix
    name_ticks(ax.yaxis, axis_labels(matrix.genes, seen.rows, gene_symbols(matrix, enrichment)))
    ax.set_ylabel(seen.gene_title)
    label_samples(ax, bicluster, seen)
    return ax


def profile(
    bicluster: Bicluster,
    ax: Axes | None = None,
    *,
    max_genes: int = MOST_GENES,
    max_samples: int = MOST_SAMPLES,
    sort: bool = True,
) -> Axes:
    """Draw a line for each gene, and their mean: in blue over the bicluster's samples.

    The parameters, and the order of the samples, are those of `heatmap`.
    """
    seen = checked_picture(bicluster, max_genes, max_samples, sort)
    ax = use_axes(ax, (8, 3.5))
    across = np.arange(len(seen.columns))
    sides = [(across[: seen.inside], style.INSIDE), (across[seen.inside :], style.OUTSIDE)]
    for side, colour in sides:
        if len(side):
            dot = "." if len(side) == 1 else ""
            lines = seen.values[:, side].T
            ax.plot(side, lines, color=colour, alpha=seen.opacity, linewidth=0.7, marker=dot)
            ax.plot(side, seen.mean[side], color=style.INK, linewidth=1.2, marker=dot)
    ax.set(xlim=(-0.5, len(across) - 0.5), ylim=seen.span, ylabel=seen.unit)
    open_frame(ax)
    label_samples(ax, bicluster, seen)
    return ax


def terms(
    enrichment: Enrichment, which: int | str, ax: Axes | None = None, *, top: int = 10
) -> Axes:
    """Draw the most significant terms of one bicluster or cluster, with their gene counts.

    Parameters
    ----------
    enrichment : Enrichment
    which : int or str
        The bicluster's or the cluster's number, or a subgroup's name, such as "0.1".
    ax : Axes, optional
    top : int
    """
    if str(which) not in enrichment.labels.astype(str):
        raise InputError(f"the enrichment has no {enrichment.noun} {which!r}")
    table = enrichment.best(check_count("top", top, least=1), [which])
    ax = use_axes(ax, (7, 1 + 0.3 * max(len(table), 2)))
    strength = -np.log10(np.maximum(table["fdr"].to_numpy(), style.LEAST_P))
    bars = ax.barh(range(len(table)), strength, height=0.68, color=style.INSIDE)
    counts = [f"{row.overlap} of {row.list_size}" for row in table.itertuples()]
    ax.bar_label(bars, counts, padding=3, fontsize="small")
    if table.empty:
        ax.text(0.5, 0.5, "No enriched term", ha="center", transform=ax.transAxes)
        ax.set_xlim(0, 1)
    name_ticks(ax.yaxis, list(map(set_title, table["term"], table["name"])), most=top, length=56)
    ax.set(xlabel="\N{MINUS SIGN}log10 FDR", ylim=(max(len(table), 1) - 0.4, -0.6))
    ax.margins(x=0.15)
    open_frame(ax)
    return ax


def checked_picture(bicluster: Bicluster, genes: int, samples: int, sort: bool) -> Picture:
    if not isinstance(bicluster, Bicluster):
        raise InputError(
            f"expected one bicluster, such as result[0], not {type(bicluster).__name__}"
        )
    limits = check_count("max_genes", genes, least=1), check_count("max_samples", samples, least=1)
    return picture(bicluster, *limits, sort)


def label_samples(ax: Axes, bicluster: Bicluster, seen: Picture) -> None:
    name_ticks(ax.xaxis, axis_labels(bicluster._result.matrix.samples, seen.columns))
    own, others = seen.sample_titles
    ax.set_xlabel(f"{own}, then {others}" if seen.inside < len(seen.columns) else own)
