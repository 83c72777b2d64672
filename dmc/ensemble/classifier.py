"""A nearest-centroid classifier over the genes that separate the clusters."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.arrays import indicators
from dmc.medians import row_medians
from dmc.preprocess.api import LEAST_GENES

GENES_PER_CLUSTER = 100
TRAINING_OBJECTS = 2000
FIT_SHARE, DISTANCE_FACTOR = 0.5, 3.0  # of what is typical for the cluster's own members


class Classifier(NamedTuple):
    genes: np.ndarray  # positions in the training matrix
    centre: np.ndarray  # by gene
    weights: np.ndarray  # by gene; 0 outside the signature
    centroids: np.ndarray  # clusters by genes, as differences from the centre
    levelled: np.ndarray  # whether each sample's overall level is taken out
    least_fit: np.ndarray  # by cluster
    most_distance: np.ndarray  # by cluster


def train(values: np.ndarray, genes: np.ndarray, labels: np.ndarray) -> Classifier:
    """A sample's level is ignored, as another cohort's will differ, unless the clusters need it."""
    if len(labels) > TRAINING_OBJECTS:
        some = pd.Series(labels).groupby(labels).cumcount() < TRAINING_OBJECTS // 4
        values, labels = values[some.to_numpy()], labels[some.to_numpy()]
    model, recalled = _train(values, genes, labels, levelled=False)
    if len(genes) >= LEAST_GENES:
        level_free, also_recalled = _train(values, genes, labels, levelled=True)
        if also_recalled >= recalled - 0.02:
            return level_free
    return model


def _train(
    values: np.ndarray, genes: np.ndarray, labels: np.ndarray, levelled: bool
) -> tuple[Classifier, float]:
    k = labels.max() + 1
    members = indicators(labels, k)
    members /= members.sum(1, keepdims=True)
    centre = (members @ values).mean(0)  # of the clusters, so that a large one is not at the origin
    deviations = departures(values, centre, levelled)
    centroids = members @ deviations
    noise = np.sqrt(((deviations - centroids[labels]) ** 2).mean(0))
    # The added median keeps a gene that is flat by chance from outweighing all others.
    weights = 1 / (noise + np.median(noise) + 1e-6 * np.abs(centroids).max() + 1e-15)
    signature = np.zeros(len(genes), bool)
    signature[np.argsort(-np.abs(centroids) * weights, axis=1)[:, :GENES_PER_CLUSTER]] = True
    model = Classifier(
        genes, centre, weights * signature, centroids, np.array(levelled), np.zeros(k), np.zeros(k)
    )
    distances, fits = compare(model, deviations)
    own = np.arange(len(labels)), labels
    usual = np.median(distances[own])
    for cluster in range(k):
        inside = labels == cluster
        # Few members sit closer to their own centroid than a newcomer can.
        overfit = 1 - 1 / inside.sum()
        model.least_fit[cluster] = FIT_SHARE * overfit * np.median(fits[own][inside])
        typical = max(usual, np.median(distances[own][inside]), 0.01)
        model.most_distance[cluster] = DISTANCE_FACTOR * typical
    # A correlation says nothing over a few coordinates, or with a centroid that is the centre.
    if len(genes) < LEAST_GENES or k == 1:
        model.least_fit[:] = -np.inf
    return model, float((distances.argmin(1) == labels).mean())


def departures(logs: np.ndarray, centre: np.ndarray, levelled: bool) -> np.ndarray:
    deviations = logs - centre
    return deviations - row_medians(deviations)[:, None] if levelled else deviations


def compare(model: Classifier, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples by clusters: the root mean square distance and the cosine, over known cells."""
    used = model.weights > 0
    weights = model.weights[used].astype(np.float64)
    samples, centroids = deviations[:, used] * weights, model.centroids[:, used] * weights
    known = ~np.isnan(samples)
    samples[~known] = 0
    own, theirs = (samples**2).sum(1, keepdims=True), known @ (centroids**2).T
    products = samples @ centroids.T
    squared = np.maximum(own - 2 * products + theirs, 0) / np.maximum(known.sum(1)[:, None], 1)
    return np.sqrt(squared), products / np.maximum(np.sqrt(own * theirs), 1e-300)
