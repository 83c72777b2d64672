"""Modules: the branches of the gene tree that are tight, and stand clear of their neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dmc.discovery.data import Data
from dmc.discovery.finding import LEAST_GENES, Finding
from dmc.discovery.splits import is_sharp, split_samples
from dmc.discovery.tasks import Tasks
from dmc.discovery.tree import Tree, build_tree
from dmc.execution.runner import Shared
from dmc.preprocess.gene_view import GeneView, gene_view_on, standardised, unit_rows

# Few samples cannot tell many genes apart, so the tree takes only those that vary most.
GENES_PER_SAMPLE, MOST_TREE_GENES = 150, 20_000
MOST_TREE_SAMPLES = 10_000
MOST_GENES = 400  # a larger branch is a trend, which the search for programmes describes better
LEAST_FIT = 0.5  # of the median gene's cosine with its branch: every gene ends up in some branch
DOUBT = 0.1  # of a gene's variance: no gene is taken to measure its module more exactly

Branch = tuple[np.ndarray, np.ndarray]  # genes, and their signs


class GeneTree(NamedTuple):
    genes: np.ndarray  # those in the view and the tree, ascending
    samples: np.ndarray  # those in the view
    view: GeneView
    tree: Tree

    def branches(self) -> Iterator[Branch]:
        """The genes of each branch that could be a module, and their signs; best first."""
        tree = self.tree
        nodes = np.flatnonzero((tree.sizes >= LEAST_GENES) & (tree.sizes <= MOST_GENES))
        sizes, means = tree.sizes[nodes], tree.means[nodes]
        within = (sizes * np.einsum("ij,ij->i", means, means) - 1) / (sizes - 1)  # the mean cosine
        worth = within * (within - tree.joins[nodes]) * np.log(sizes)
        for node in nodes[np.argsort(-worth, kind="stable")]:
            leaves = tree.genes(node)
            cosines = self.view.coordinates[leaves] @ tree.means[node]
            fits = np.sort(np.abs(cosines))
            kept = np.abs(cosines) >= min(LEAST_FIT * fits[len(fits) // 2], fits[-LEAST_GENES])
            yield self.genes[leaves[kept]], np.sign(cosines[kept])


def grow_gene_tree(values: Shared[np.ndarray], data: Data, tasks: Tasks, until: float) -> GeneTree:
    height, width = values.value.shape
    count = min(GENES_PER_SAMPLE * width, MOST_TREE_GENES)
    genes = np.sort(data.by_spread[:count])
    samples = np.sort(np.random.default_rng(0).permutation(width)[:MOST_TREE_SAMPLES])
    if (len(genes), len(samples)) != (height, width):
        values = tasks.runner.share(values.value[np.ix_(genes, samples)])
    view = gene_view_on(tasks.runner, values)
    return GeneTree(genes, samples, view, build_tree(view.coordinates, tasks, until))


def activity_of(rows: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The profile that some genes share. The more closely one follows it, the more it counts."""
    rows = standardised(rows)
    activity = unit_rows(signs @ rows)
    for _ in range(2):
        activity = unit_rows(reliability(rows @ activity) @ rows)
    return activity


def reliability(correlations: np.ndarray) -> np.ndarray:
    """The best weight of a standardised gene in a mean: its signal over its noise's variance."""
    return correlations / (1 + DOUBT - correlations**2)


def as_finding(values: np.ndarray, genes: np.ndarray, activity: np.ndarray) -> Finding | None:
    """Name the side, on or off, that has fewer samples. None if the activity does not vary.

    A module is on where most of its response is up. A weight is the gene's fitted change from off
    to on.
    """
    high = split_samples(activity)
    if high.all() or not high.any():
        return None
    rows = values[genes]
    slopes = (rows - rows.mean(axis=1, keepdims=True)) @ activity
    weights = slopes * (activity[high].mean() - activity[~high].mean())
    if weights.sum() < 0:
        weights, activity, high = -weights, -activity, ~high
    digits = 4 - int(np.floor(np.log10(np.abs(weights).max() + 1e-30)))
    weights = weights.astype(float).round(digits)
    is_on = 2 * np.count_nonzero(high) <= len(high)
    samples = np.flatnonzero(high == is_on)
    return Finding(
        "module",
        genes,
        samples,
        weights,
        activity,
        "on" if is_on else "off",
        is_sharp(activity, high),
    )
