"""What is drawn of an ensemble, both by `dmc.plot` and on the page."""

import numpy as np
import pandas as pd

from dmc.enrichment.result import Enrichment
from dmc.ensemble.consensus import Consensus
from dmc.ensemble.result import Ensemble
from dmc.ensemble.sources import SOURCE
from dmc.report import style
from dmc.report.names import axis_labels, gene_symbols


def evidence_curves(table: pd.DataFrame) -> dict[str, str]:
    """The columns of an ensemble's evidence that are worth a line, with their titles."""
    curves = {"score": "Score", "fitness": "Agreement", "confidence": "Confidence"}
    if table["score"].equals(table["fitness"]):
        del curves["fitness"]
    if table["score"].max() > 1:  # it then counts clusters, and would flatten the other curves
        curves = {"least_margin": "Margin", **curves}
        del curves["score"]
    return curves


def shares_together(ensemble: Consensus, objects: np.ndarray) -> np.ndarray:
    """For each two objects, the share of the base clusterings that join them."""
    together, both = np.zeros((2, len(objects), len(objects)))
    for labels in ensemble.partitions[:, objects]:
        present = np.outer(labels >= 0, labels >= 0)
        together += present & (labels[:, None] == labels)
        both += present
    return together / np.where(both > 0, both, np.nan)


def most_raised(ensemble: Ensemble, top: int) -> pd.DataFrame:
    """The first rows of each cluster's markers, with no feature twice."""
    raised = ensemble.markers[ensemble.markers["effect_size"] >= 0]
    return raised.groupby("cluster").head(top).drop_duplicates("position")


def z_scores(ensemble: Ensemble, features: np.ndarray) -> np.ndarray:
    values = ensemble.prepared(features)
    known = pd.DataFrame(values[:, ensemble.labels >= 0].T)
    spreads = known.std(ddof=0).to_numpy() + 1e-12
    return (values - known.mean().to_numpy()[:, None]) / spreads[:, None]


def marker_labels(
    ensemble: Ensemble, features: np.ndarray, enrichment: Enrichment | None
) -> list[str]:
    matrix = ensemble.matrix
    if ensemble.axis == "genes":
        return axis_labels(matrix.samples, features)
    labels = axis_labels(matrix.genes, features, gene_symbols(matrix, enrichment))
    if (sources := feature_sources(ensemble)) is None:
        return labels
    return [f"{label} [{source}]" for label, source in zip(labels, sources[features], strict=True)]


def feature_sources(ensemble: Ensemble) -> np.ndarray | None:
    """If several kinds of data were clustered together, the short name of each row's kind."""
    if ensemble.sources is None or (info := ensemble.matrix.gene_info) is None:
        return None
    return info[SOURCE].map(lambda name: style.clipped(name, 16)).to_numpy(object)


def in_order(ensemble: Consensus, most: int) -> np.ndarray:
    """About `most` objects, by cluster and then the surest first. No cluster is left out."""
    order = np.lexsort((-ensemble.confidence, ensemble.labels))
    order = order[ensemble.labels[order] >= 0]
    share = min(1, most / len(order))
    clusters = np.split(order, np.cumsum(ensemble.sizes)[:-1])
    return np.concatenate(
        [c[style.evenly(len(c), max(1, round(share * len(c))))] for c in clusters]
    )
