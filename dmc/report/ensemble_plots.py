"""An ensemble's plots, in Matplotlib. All put the objects in one order and one set of colours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from dmc.criteria import check_count
from dmc.enrichment.result import Enrichment
from dmc.ensemble.consensus import Consensus
from dmc.ensemble.result import Ensemble
from dmc.report import style
from dmc.report.axes import name_ticks, open_frame, paint_cells, use_axes
from dmc.report.ensemble_values import (
    evidence_curves,
    in_order,
    marker_labels,
    most_raised,
    shares_together,
    z_scores,
)
from dmc.report.names import axis_labels

MOST_DRAWN = 500  # objects along a heatmap's side
MOST_NAMED = 20  # clusters in a legend, or along an axis
MANY_POINTS = 2000  # more are drawn as an image, to keep vector files small


def consensus(
    ensemble: Consensus,
    ax: Axes | None = None,
    *,
    max_objects: int = MOST_DRAWN,
    colorbar: bool = True,
) -> Axes:
    """Draw how often the base clusterings put each two objects together.

    Parameters
    ----------
    ensemble : Ensemble or Consensus
    ax : Axes, optional
        By default, a new figure's.
    max_objects : int
        Beyond this, about so many are drawn, evenly from each cluster; the label says so.
    colorbar : bool
    """
    objects = in_order(ensemble, check_count("max_objects", max_objects, least=1))
    ax = use_axes(ax, (6, 5))
    label = "Share of base clusterings" if colorbar else None
    paint_cells(ax, shares_together(ensemble, objects), style.SEQUENTIAL, (0, 1), label)
    name_ticks(ax.yaxis, axis_labels(ensemble.names, objects), most=30)
    mark_clusters(ax, ensemble, objects)
    ax.set_box_aspect(1)
    return ax


def evidence(ensemble: Consensus, ax: Axes | None = None) -> Axes:
    """Draw the evidence for each number of clusters."""
    ax, table = use_axes(ax, (6, 4)), ensemble.evidence
    ax.axvline(ensemble.n_clusters, color="#e9edf1", linewidth=18, zorder=0)
    for index, (column, label) in enumerate(evidence_curves(table).items()):
        look: dict[str, Any] = {
            "color": style.cluster_colour(index),
            "marker": style.MARKERS[index],
        }
        ax.plot(table.index, table[column], label=label, linewidth=1.2 if index else 2.4, **look)
    ax.set_xlabel(f"Number of clusters ({ensemble.n_clusters} reported)")
    ax.set_xlim(table.index.min() - 0.5, table.index.max() + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize="small")
    open_frame(ax)
    return ax


def pca(ensemble: Ensemble, ax: Axes | None = None) -> Axes:
    """Draw the objects on the first two principal components, by cluster."""
    ax, count = use_axes(ax, (6, 4.5)), ensemble.sizes.sum()
    size = float(np.clip(4000 / count, 3, 36))
    for cluster in range(ensemble.n_clusters):
        ax.scatter(
            ensemble.pca[ensemble.labels == cluster, 0],
            ensemble.pca[ensemble.labels == cluster, 1],
            s=size,
            color=style.cluster_colour(cluster),
            marker=style.MARKERS[cluster % len(style.MARKERS)],
            edgecolors="white",
            linewidths=0.4 if size > 10 else 0,
            label=f"{cluster} ({ensemble.sizes[cluster]:,})",
            rasterized=count > MANY_POINTS,
        )
    shares = ensemble.pca_variance
    ax.set(xlabel=f"PC1 ({shares[0]:.0%} of variance)", ylabel=f"PC2 ({shares[1]:.0%})")
    if ensemble.n_clusters <= MOST_NAMED:
        ax.legend(
            title="Cluster (size)",
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize="small",
            markerscale=(36 / size) ** 0.5,
        )
    open_frame(ax)
    return ax


def markers(
    ensemble: Ensemble,
    ax: Axes | None = None,
    *,
    top: int | None = None,
    max_objects: int = MOST_DRAWN,
    enrichment: Enrichment | None = None,
) -> Axes:
    """Draw each cluster's most raised genes (for gene groups, samples), standardised.

    Parameters
    ----------
    ensemble : Ensemble
    ax : Axes, optional
    top : int, optional
        How many for each cluster. By default, about 40 in all.
    max_objects : int
        As for `consensus`.
    enrichment : Enrichment, optional
        Label the genes by the symbols that it found.
    """
    top = max(1, 40 // ensemble.n_clusters) if top is None else check_count("top", top, least=1)
    best = most_raised(ensemble, top)
    objects = in_order(ensemble, check_count("max_objects", max_objects, least=1))
    values = z_scores(ensemble, best["position"].to_numpy())[:, objects]
    ax = use_axes(ax, (8, 6))
    paint_cells(ax, values, style.DIVERGING, (-2.5, 2.5), "z-score")
    name_ticks(ax.yaxis, marker_labels(ensemble, best["position"].to_numpy(), enrichment))
    for edge in np.flatnonzero(np.diff(best["cluster"])):
        ax.axhline(edge + 0.5, color="white", linewidth=1.5)
    for edge in np.flatnonzero(np.diff(ensemble.labels[objects])):
        ax.axvline(edge + 0.5, color="white", linewidth=1.5)
    mark_clusters(ax, ensemble, objects)
    return ax


def confidence(ensemble: Consensus, ax: Axes | None = None) -> Axes:
    """Draw each object's confidence: its mean co-association with its own cluster."""
    ax, objects = use_axes(ax, (8, 3)), in_order(ensemble, MANY_POINTS)
    labels, heights = ensemble.labels[objects], ensemble.confidence[objects]
    for cluster in range(ensemble.n_clusters):
        places, colour = np.flatnonzero(labels == cluster), style.cluster_colour(cluster)
        if len(objects) <= 150:
            ax.bar(places, heights[places], width=0.85, color=colour)
        else:
            edges = np.append(places, places[-1] + 1) - 0.5
            ax.stairs(heights[places], edges, fill=True, color=colour)
    ax.set(xlim=(-0.5, len(objects) - 0.5), ylim=(0, 1), ylabel="Confidence")
    mark_clusters(ax, ensemble, objects, strip=False)
    open_frame(ax)
    return ax


def mark_clusters(ax: Axes, ensemble: Consensus, objects: np.ndarray, strip: bool = True) -> None:
    """Number the clusters along the x axis, under a strip of their colours."""
    labels = ensemble.labels[objects]
    sizes = np.bincount(labels)
    wide = np.flatnonzero(sizes >= len(labels) / (MOST_NAMED + 5))
    ax.set_xticks((np.cumsum(sizes) - sizes / 2 - 0.5)[wide], map(str, wide))
    ax.tick_params(axis="x", length=0, pad=14 if strip else 4)
    noun = ensemble.axis if isinstance(ensemble, Ensemble) else "objects"
    ax.set_xlabel(f"{style.shown_of(len(objects), ensemble.sizes.sum(), noun)}, by cluster")
    if strip:
        below = ax.get_xaxis_transform() + ScaledTranslation(0, -6 / 72, ax.figure.dpi_scale_trans)
        ends, colours = np.cumsum(sizes) - 0.5, list(map(style.cluster_colour, range(len(sizes))))
        ax.set_autoscale_on(False)
        ax.hlines(
            ends * 0, ends - sizes, ends, colours, linewidth=6, transform=below, clip_on=False
        )
