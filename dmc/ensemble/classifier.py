"""A nearest-centroid classifier that compares shapes, so that no log base or centring matters."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dmc.ensemble.arrays import indicators, principal_components, unit_length
from dmc.preprocess.api import LEAST_GENES

GENES_PER_CLUSTER = 150
OTHER_GENES = 0.1  # their weight in the fit of the grounds, beside those of the signature
FIT_SHARE, DISTANCE_FACTOR = 0.5, 3.0  # of what is typical for the cluster's own members
FAMILIAR_SHARE, SPARE_AXES = 0.2, 8


class Classifier(NamedTuple):
    signature: np.ndarray  # the columns of the genes that tell the clusters apart
    weights: np.ndarray  # by gene
    centre: np.ndarray  # by gene: what is subtracted
    grounds: np.ndarray  # profiles by genes: what is fitted, as it says nothing of the cluster
    members: np.ndarray  # the training samples by genes
    labels: np.ndarray


class Comparison(NamedTuple):
    """Samples by clusters."""

    distance: np.ndarray
    fit: np.ndarray
    is_typical: np.ndarray


def train(values: np.ndarray, labels: np.ndarray, means: list[np.ndarray]) -> Classifier:
    """`values` is samples by genes: the whole cohort, or a group within it.

    `means` holds the mean profile of the cohort, and that of the group.
    """
    members = indicators(labels, labels.max() + 1)
    centroids = members @ values / members.sum(1, keepdims=True).clip(1)
    noise = np.sqrt(((values - centroids[labels]) ** 2).mean(0))
    departures = np.abs(centroids - centroids.mean(0))
    # The added median keeps a gene that is flat by chance from outweighing all others.
    weights = 1 / (noise + np.median(noise) + 1e-6 * departures.max() + 1e-15)
    signature = np.unique(np.argsort(-departures * weights, axis=1)[:, :GENES_PER_CLUSTER])
    cohort, group = means
    # Where genes have no levels of their own, as in log ratios, a fit would take the signal too.
    has_levels = cohort.var() > values.var(0).mean()
    grounds = np.array([np.ones(len(cohort)), cohort * has_levels, group - cohort])
    return Classifier(signature, weights, group, grounds, values, labels)


def compare(model: Classifier, values: np.ndarray) -> Comparison:
    """`values` is samples by genes, with NaN where one was not measured."""
    shared, labels = ~np.isnan(values).all(0), model.labels
    old, new = (_shapes(model, x[:, shared], shared) for x in (model.members, values))
    members = indicators(labels, labels.max() + 1)
    members /= members.sum(1, keepdims=True).clip(1)
    own, fit = (np.arange(len(old)), labels), _cosines(new, members @ old)
    # A correlation says nothing over a few coordinates, or with a centroid that is the centre.
    if len(model.signature) < LEAST_GENES or len(members) == 1:
        distance, usual = cdist(new, members @ old), cdist(old, members @ old)[own]
        limits = np.maximum(members @ usual, max(np.median(usual), 0.01)) * DISTANCE_FACTOR
        return Comparison(distance, fit, distance <= limits)
    # Another platform adds noise in all directions, and leaves the main axes much as they are.
    axes = unit_length(principal_components(old, len(members) + SPARE_AXES) @ old, 1)
    old_scores, scores = old @ axes.T, new @ axes.T
    distance = cdist(unit_length(scores, 1), members @ unit_length(old_scores, 1))
    # Samples between two clusters fit neither, but unlike junk or a new subtype they vary along
    # those axes.
    chance = len(axes) / (old.shape[1] + len(axes))
    usual, share = ((x**2).sum(1, keepdims=True) - chance for x in (old_scores, scores))
    is_familiar = share > FAMILIAR_SHARE * np.quantile(usual, 0.25)
    least_fit = FIT_SHARE * (members @ _cosines(old, members @ old)[own])
    return Comparison(distance, fit, is_familiar | (fit > least_fit))


def _shapes(model: Classifier, values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """What is left of each sample after fitting a constant and the mean profiles, at length 1.

    Centred values lack the mean profile, others have it, and a log base stretches it: the fit
    takes out whatever is there. It is over all genes, since those of the signature may well all
    rise together. A few coordinates are compared as they are.
    """
    telling = np.isin(np.flatnonzero(genes), model.signature)
    weights, known = model.weights[genes].astype(np.float64), ~np.isnan(values)
    grounds = model.grounds[:, genes] * weights
    values = np.where(known, (values - model.centre[genes]) * weights, 0)
    if len(model.signature) < LEAST_GENES:
        return values / max(len(weights), 1) ** 0.5
    emphasis = np.where(telling, 1, OTHER_GENES)
    products = ((known * emphasis) @ (grounds[:, None] * grounds).reshape(9, -1).T).reshape(
        -1, 3, 3
    )
    amounts = (
        np.linalg.pinv(products, 1e-9, hermitian=True)
        @ ((values * emphasis) @ grounds.T)[:, :, None]
    )
    return unit_length(((values - amounts[:, :, 0] @ grounds) * known)[:, telling], 1)


def _cosines(shapes: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return unit_length(shapes, 1) @ unit_length(centroids, 1).T
