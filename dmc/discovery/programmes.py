"""Programmes: splits of the samples that many genes follow, such as a subtype or a treatment.

The gene tree plays these down, and it needs many samples. So they are found from the other side:
first the split, and then its genes.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from dmc.discovery.data import Data
from dmc.discovery.finding import LEAST_GENES, Finding
from dmc.discovery.modules import Branch, GeneTree, activity_of, as_finding, reliability
from dmc.discovery.splits import as_sides, entropy, is_sharp, split_samples
from dmc.discovery.tasks import Tasks, batches
from dmc.execution.journal import Record
from dmc.execution.runner import Shared
from dmc.preprocess.gene_view import standardised, unit_rows

CLUSTERED_SAMPLES, CLUSTERED_AXES, FORKS = 2000, 15, 24  # of the samples' own tree
SEEDS, SEEDS_PER_TASK = 300, 50  # so many branches, and as many single genes
MARKERS, ROUNDS = 30, 3  # a split is refitted so often, to so many genes
MOST_EMPTY = 10  # splits in a row without genes, after which the worse ones are not tried
SAME_SPLIT = 0.8  # a correlation
FEW_GENES = 10  # with fewer, other genes' noise has had a say in the split, so it is made again
CLEARLY_BETTER = 1.1  # times the variance that a split explains
# A member's fit and its change, as shares of the best genes'. The fit's edge is the widest gap.
LEAST_FIT, ENOUGH_FIT, LEAST_CHANGE = 1 / 3, 0.6, 1 / 6


def find_splits(
    values: Shared[np.ndarray], data: Data, tree: GeneTree, effort: int, tasks: Tasks
) -> Iterator[Record]:
    """Activities that split the samples: first from groups of samples, then from genes."""
    lengths = data.lengths
    yield from tasks.run(_from_groups, values, [(tree.samples, _sample_groups(tree), lengths)])
    branches = list(islice(tree.branches(), SEEDS * effort))
    # The markers of a small subgroup vary much, but may lie scattered in the tree.
    branches += [(gene, np.ones(1, np.float32)) for gene in data.by_spread[: SEEDS * effort, None]]
    parts = [(part, lengths) for part in batches(branches, SEEDS_PER_TASK)]
    yield from tasks.run(_from_branches, values, parts, 0.4)


def best_programmes(data: Data, records: Sequence[Record]) -> Iterator[Finding]:
    """The distinct splits that have genes enough: from branches and from groups in turn."""
    if not records:
        return
    tried: list[np.ndarray] = []

    def distinct(activities: Iterable[np.ndarray]) -> Iterator[Finding]:
        empty = 0
        for activity in activities:
            sides = as_sides(split_samples(activity))
            if all(abs(sides @ other) < SAME_SPLIT for other in tried):
                tried.append(sides)
                if programme := _as_programme(data, activity, sides):
                    empty = 0
                    yield programme
                elif (empty := empty + 1) == MOST_EMPTY:
                    return

    from_groups, *from_branches = records
    refitted = (zip(each["worth"], each["activities"], strict=True) for each in from_branches)
    best = (activity for _, activity in sorted(chain(*refitted), key=lambda pair: -pair[0]))
    for pair in zip_longest(distinct(best), distinct(from_groups["activities"])):
        yield from filter(None, pair)


def _as_programme(data: Data, activity: np.ndarray, sides: np.ndarray) -> Finding | None:
    """A split with its genes. Their own activity corrects it where they have two clear states.

    Otherwise it stays, as refitting would slide it into the strongest trend.
    """
    genes = _members(data, sides)
    if len(genes) < LEAST_GENES:
        return None
    rows = standardised(data.values[genes])
    own = activity_of(rows, np.sign(rows @ sides))
    high = split_samples(own)
    before, after = (np.square(rows @ each).sum() for each in (sides, as_sides(high)))
    if after > CLEARLY_BETTER * before and is_sharp(own, high):
        activity, genes = own, _members(data, as_sides(high))
    elif len(genes) < FEW_GENES:
        activity = own
    found = as_finding(data.values, genes, activity) if len(genes) >= LEAST_GENES else None
    return found and found._replace(kind="programme")


def _sample_groups(tree: GeneTree) -> np.ndarray:
    """The sides of the first forks of the samples' Ward tree, as weights for the samples.

    Weigh each gene by its sum under these. The weighted genes then give the group's outline in the
    leading principal components, also in samples that were not clustered.
    """
    from scipy.cluster.hierarchy import to_tree, ward

    axes, strengths = tree.view.axes[:, :CLUSTERED_AXES], tree.view.strengths[:CLUSTERED_AXES]
    some = axes[:: -(-len(axes) // CLUSTERED_SAMPLES)]
    nodes = to_tree(ward(unit_rows(some * np.sqrt(strengths))), rd=True)[1]
    forks = nodes[len(some) :][::-1][:FORKS]
    sums = [
        some[side.pre_order()].sum(axis=0) for fork in forks for side in (fork.left, fork.right)
    ]
    return (sums / (strengths + 1e-3 * strengths[0]) @ axes.T).astype(np.float32)


def _from_groups(values: np.ndarray, task: tuple[np.ndarray, np.ndarray, np.ndarray]) -> Record:
    samples, groups, lengths = task
    by_sample = np.zeros((len(groups), values.shape[1]), np.float32)
    by_sample[:, samples] = groups - groups.mean(axis=1, keepdims=True)
    return {"activities": standardised(by_sample @ values.T / lengths**2 @ values)}


def _from_branches(values: np.ndarray, task: tuple[Sequence[Branch], np.ndarray]) -> Record:
    branches, lengths = task
    activities = np.array([activity_of(values[genes], signs) for genes, signs in branches])
    for _ in range(ROUNDS):
        worth, activities = _refit(values, lengths, activities)
    return {"worth": worth, "activities": activities}


def _refit(
    values: np.ndarray, lengths: np.ndarray, activities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each activity's worth as a split, and the activity of the genes that mark that split best."""
    high, count = split_samples(activities, size_price=0), min(MARKERS, max(len(values) // 4, 2))
    sides = as_sides(high)
    correlations = sides @ values.T / lengths
    markers = np.sort(np.argpartition(-np.abs(correlations), count - 1)[:, :count])
    best = np.take_along_axis(correlations, markers, axis=1)
    weights = reliability(best) / lengths[markers]
    refitted = standardised(
        np.array([line @ values[rows] for line, rows in zip(weights, markers, strict=True)])
    )
    # Two clear states are worth more than a trend, and an even split more than a few outliers.
    explained = np.einsum("ij,ij->i", sides, refitted) ** 2
    evenness = entropy(high.mean(axis=1).clip(1e-9, 1 - 1e-9))
    gains = _gains(best, values.shape[1]).sum(axis=1)
    return gains * explained / (1.01 - explained) * np.sqrt(evenness), refitted


def _gains(correlations: np.ndarray, width: int) -> np.ndarray:
    """The log likelihood ratio of two levels against one."""
    return -width / 2 * np.log1p(-np.minimum(correlations**2, 0.9999))


def _members(data: Data, sides: np.ndarray) -> np.ndarray:
    """The genes that follow a split better than by chance, and not far worse than the best."""
    changes = data.values @ sides
    correlations = changes / data.lengths
    order = np.argsort(-np.abs(correlations), kind="stable")
    # The k best of n genes gain about log(n / k) by chance.
    chance = np.log(len(order) / np.arange(1, len(order) + 1))
    is_real = _gains(correlations[order], len(sides)) > 1 + chance
    genes = order[: np.flatnonzero(is_real).max(initial=-1) + 1]
    if len(genes) < LEAST_GENES:
        return genes
    fits = np.append(correlations[genes] ** 2, 0) / np.mean(correlations[genes[:LEAST_GENES]] ** 2)
    gaps = np.where(
        (fits[:-1] >= LEAST_FIT) & (fits[1:] < ENOUGH_FIT),
        -np.diff(fits.clip(LEAST_FIT, ENOUGH_FIT)),
        0,
    )
    genes = genes[: gaps.argmax() + 1]
    sizes = np.abs(changes[genes])
    return np.sort(genes[sizes >= LEAST_CHANGE * np.sort(sizes)[-LEAST_GENES:].mean()])
