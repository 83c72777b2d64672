"""The evidence for each number of clusters, and the choice among them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.agreement import associations, complete, make_reference, rand_indices
from dmc.ensemble.arrays import by_size
from dmc.ensemble.crossover import LEAST_SIZE, mutate
from dmc.ensemble.partitions import Pool
from dmc.ensemble.separation import evened, separations, silhouette

CLEAR_SEPARATION = 4.5  # standard deviations
MANY_AXES, WIDE_SEPARATION = 50, 4.0
DETAIL_PENALTY = 0.1  # in doubt, fewer clusters claim less
UNCLEAR_COST = 0.5  # of a clear cluster: else many fragments might be the price of one more


class Space(NamedTuple):
    """The objects as points in rows."""

    points: np.ndarray
    of_genes: bool


class Solution(NamedTuple):
    labels: np.ndarray
    confidence: np.ndarray
    evidence: dict[str, float]


def finish(pool: Pool, task: tuple[int, np.ndarray, np.ndarray]) -> Solution:
    """Extend a partition of the sampled objects to all, and weigh it up."""
    k, objects, found = task
    reference = make_reference(pool.labels[pool.members_for(k)])
    labels = np.full(pool.labels.shape[1], -1, np.int16)
    labels[objects] = found
    if len(objects) < len(labels):
        labels = by_size(mutate(reference, complete(reference, labels, k), k)[0])
    pulls, rows = associations(reference, labels, k), np.arange(len(labels))
    confidence = pulls[rows, labels]
    pulls[rows, labels] = 0
    sizes = np.bincount(labels)
    margins = np.bincount(labels, confidence - pulls.max(1)) / sizes
    evidence = {
        "fitness": rand_indices(reference, labels[None], k).mean(),
        "confidence": confidence.mean(),
        "least_margin": margins.min(),
        "smallest_cluster": sizes.min(),
    }
    return Solution(labels, confidence, evidence)


def measure(space: Space, labels: np.ndarray) -> dict[str, float]:
    gaps = separations(space.points if space.of_genes else evened(space.points, labels), labels)
    # Among hundreds of gene groups, a loose one often comes fairly near many others. A lower bar
    # allows for that, but is safe only on many axes, where cuts of one cloud lie closer together.
    is_wide = space.of_genes and space.points.shape[1] >= MANY_AXES
    least_gap = WIDE_SEPARATION if is_wide else CLEAR_SEPARATION
    is_large = np.bincount(labels) >= LEAST_SIZE  # the spread of one or two objects is mere luck
    return {
        "separation": gaps.min(),
        "clear_clusters": int((is_large & (gaps >= least_gap)).sum()),
        "silhouette": silhouette(space.points, labels),
    }


def score(
    evidence: pd.DataFrame,
    of_genes: bool = False,
    one_reference: bool = False,
    penalty: float = DETAIL_PENALTY,
) -> np.ndarray:
    """The k with the most clusters that lie clearly apart wins, and else the best supported.

    Support is the fitness if all k share their base partitions. Otherwise it is the margin of the
    weakest cluster, since members agree on many small clusters merely by keeping neighbours
    together. Clear clusters of samples count only if they are the majority, or a few outliers would
    decide, and not below the best supported k. Of genes all count, as many are in no module.
    """
    if "overlap" in evidence:  # the published algorithm's own measure
        return evidence["overlap"].to_numpy()
    ks = evidence.index.to_numpy()
    support = evidence["fitness" if one_reference else "least_margin"].to_numpy()
    scores = support - penalty * np.log(ks / ks[0])
    if "clear_clusters" not in evidence:
        return scores
    clear = evidence["clear_clusters"].to_numpy()
    if of_genes:
        return clear + scores.clip(0)
    is_counted = (2 * clear > ks) & (ks >= ks[scores.argmax()])
    # Where all clusters lie apart, those that are too small to count cost nothing.
    unclear = (ks - clear) * (evidence["separation"].to_numpy() < CLEAR_SEPARATION)
    return np.where(is_counted, clear - UNCLEAR_COST * unclear + scores.clip(0), scores)


def explain(evidence: pd.DataFrame, of_genes: bool) -> str:
    k, tried = evidence["score"].idxmax(), evidence.index
    if len(tried) == 1:
        return f"Only k = {k} was tried."
    row, start = evidence.loc[k], f"Of those tried, from {tried[0]} to {tried[-1]}, k = {k}"
    if "overlap" in evidence:
        return f"{start} is that of the pair of partitions that overlap most."
    if "clear_clusters" not in evidence:
        return f"{start} has the highest score."
    clear = int(row["clear_clusters"])
    if of_genes and clear:
        return f"{start} gives the most groups that lie clearly apart: {clear}."
    if row["score"] > 1:
        return f"{start} does best by the clusters that lie clearly apart: {clear} of the {k}."
    return (
        f"{start} has the most support among the base clusterings. At no larger k do most clusters"
        " lie clearly apart."
    )


def one_cluster(n: int) -> Solution:
    evidence = {"fitness": 1.0, "confidence": 1.0, "least_margin": 1.0, "smallest_cluster": n}
    return Solution(np.zeros(n, np.int16), np.ones(n), evidence)
