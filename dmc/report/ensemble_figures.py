"""What the page draws of an ensemble as a whole."""

from typing import Any

import numpy as np
import pandas as pd

from dmc.enrichment.groups import marker_lists
from dmc.ensemble.result import Ensemble
from dmc.report import ensemble_values as shared
from dmc.report.clusters import groups_of
from dmc.report.context import Context
from dmc.report.encoding import as_cells
from dmc.report.names import axis_labels
from dmc.report.style import evenly, shown_of
from dmc.report.tracks import Column, track

MOST_POINTS, MOST_COLUMNS, MOST_JOINED = 3000, 400, 250
MARKER_ROWS = 40


def groupings(result: Ensemble) -> dict[str, Column]:
    """The clusters, the finest subgroups and the known classes, where there are such."""
    names = [str(at) for at in range(result.n_clusters)]
    found: dict[str, Column] = {
        "Cluster": pd.Categorical.from_codes(result.labels, pd.Index(names))
    }
    if len(result.nested) > result.n_clusters:
        codes = np.full(len(result.labels), -1)
        for at, members in enumerate(result.nested.values()):  # children follow their parent
            codes[members] = at
        finest = pd.Categorical.from_codes(codes, pd.Index(result.nested))
        found["Subgroup"] = finest.remove_unused_categories()
    if result.classes is not None:
        found["Known class"] = pd.Categorical([text or None for text in result.classes])
    return found


def columns_of(result: Ensemble, context: Context, objects: np.ndarray) -> dict[str, Any]:
    """The page knows samples by their positions. Genes bring their own names and tracks."""
    title = {"column_title": shown_of(len(objects), result.sizes.sum(), result.axis)}
    if result.axis == "samples":
        return {**title, "samples": objects}
    return {
        **title,
        "names": axis_labels(result.names, objects, context.symbols),
        "tracks": [track(name, column, objects) for name, column in groupings(result).items()],
    }


def by_subgroup(result: Ensemble, most: int) -> np.ndarray:
    objects = shared.in_order(result, most)
    if isinstance(finest := groupings(result).get("Subgroup"), pd.Categorical):
        return objects[np.argsort(finest.codes[objects], kind="stable")]
    return objects


def components(result: Ensemble, context: Context) -> dict[str, Any]:
    objects = np.sort(shared.in_order(result, MOST_POINTS))
    first, second = result.pca_variance[:2]
    return {
        **columns_of(result, context, objects),
        "points": np.nan_to_num(result.pca[objects, :2]).astype(np.float32),
        "axes": [f"PC1 ({first:.0%} of variance)", f"PC2 ({second:.0%})"],
    }


def consensus(result: Ensemble, context: Context) -> dict[str, Any]:
    objects = by_subgroup(result, MOST_JOINED)
    objects = objects[evenly(len(objects), MOST_JOINED + 50)]  # there may be more clusters
    shares = shared.shares_together(result, objects)
    return {**columns_of(result, context, objects), **as_cells(shares)}


def confidence(result: Ensemble, context: Context) -> dict[str, Any]:
    objects = shared.in_order(result, MOST_COLUMNS)
    return {**columns_of(result, context, objects), "heights": result.confidence[objects].round(3)}


def evidence(result: Ensemble) -> dict[str, Any] | None:
    """None if only one number of clusters was tried."""
    if len(table := result.evidence) < 2:
        return None
    curves = shared.evidence_curves(table).items()
    return {
        "tried": table.index.tolist(),
        "reported": result.n_clusters,
        "lines": [{"name": title, "values": table[key].tolist()} for key, title in curves],
    }


def markers(result: Ensemble, context: Context) -> dict[str, Any] | None:
    """The best markers of each group, or its most raised genes if it has none."""
    groups, lists = groups_of(result), marker_lists(result)
    top = max(2, MARKER_ROWS // len(groups))
    owners: dict[int, int] = {}
    for cluster, best in shared.most_raised(result, top).groupby("cluster")["position"]:
        lists.setdefault(str(cluster), best.to_numpy())
    for at, name in enumerate(groups):
        fresh = [
            row for row in lists.get(name, np.empty(0))[: 2 * top].tolist() if row not in owners
        ]
        owners |= dict.fromkeys(fresh[:top], at)
    if not owners:
        return None
    rows, objects = np.array(list(owners)), by_subgroup(result, MOST_COLUMNS)
    return {
        **columns_of(result, context, objects),
        "findings": list(owners.values()),
        "row_names": shared.marker_labels(result, rows, context.enrichment),
        **as_cells(shared.z_scores(result, rows)[:, objects]),
    }
