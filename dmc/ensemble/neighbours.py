"""Of very many samples only some are clustered. The others follow their nearest neighbours."""

from dataclasses import replace

import numpy as np

from dmc.ensemble.arrays import by_size, centred, principal_components, unit_length
from dmc.ensemble.consensus import Consensus
from dmc.ensemble.objects import Objects
from dmc.ensemble.views import COMPONENTS
from dmc.preprocess.preprocessed import Preprocessed

VOTERS = 15
BLOCK = 1000


def components_of_all(
    objects: Objects, preprocessed: Preprocessed, count: int, by_shape: bool = False
) -> np.ndarray:
    """Scores of the clustered objects, and then of the others on the same principal components."""
    means = objects.values.mean(0)

    def view(values: np.ndarray) -> np.ndarray:
        return unit_length(centred(values - means, 1), 1) if by_shape else values

    points = view(objects.values)
    scores = [principal_components(points, count).T]
    if objects.others.size:
        centre, axes = points.mean(0), unit_length(points.T @ scores[0], 0)
        for start in range(0, len(objects.others), BLOCK):
            block = preprocessed.take(objects.features, objects.others[start : start + BLOCK])
            scores.append((view(block.T) - centre) @ axes)
    return np.vstack(scores)


def extend(consensus: Consensus, objects: Objects, preprocessed: Preprocessed) -> Consensus:
    """Give each other sample the figures of the nearest clustered one that its neighbours back."""
    if not objects.others.size:
        return consensus
    scores = components_of_all(objects, preprocessed, COMPONENTS, objects.kind != "plain")
    clustered, others = np.split(scores, [len(objects.positions)])
    labels, half_squares = consensus.labels[objects.positions], (clustered**2).sum(1) / 2
    source = np.arange(len(consensus.labels))
    for start in range(0, len(others), BLOCK):
        remoteness = half_squares - others[start : start + BLOCK] @ clustered.T
        near = np.argpartition(remoteness, VOTERS)[:, :VOTERS]
        near = np.take_along_axis(near, np.take_along_axis(remoteness, near, 1).argsort(1), 1)
        votes = (labels[near][:, :, None] == labels[near][:, None]).sum(2)
        chosen = near[np.arange(len(near)), votes.argmax(1)]
        source[objects.others[start : start + BLOCK]] = objects.positions[chosen]
    return replace(
        consensus,
        labels=_by_size(consensus.labels[source]),
        confidence=consensus.confidence[source],
        labels_by_k={k: _by_size(found[source]) for k, found in consensus.labels_by_k.items()},
        partitions=consensus.partitions[:, source],
    )


def _by_size(labels: np.ndarray) -> np.ndarray:
    labels[labels >= 0] = by_size(labels[labels >= 0])
    return labels
