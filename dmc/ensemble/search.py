"""From a prepared cohort to judged clusters: which numbers of clusters to try, and trying them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dmc.ensemble.arrays import count_distinct
from dmc.ensemble.choice import Space
from dmc.ensemble.cohort import Cohort
from dmc.ensemble.consensus import Consensus, find_consensus
from dmc.ensemble.gene_structure import Chance
from dmc.ensemble.kmeans import wide_kmeans
from dmc.ensemble.neighbours import extend
from dmc.ensemble.objects import Objects, objects_of
from dmc.ensemble.pool import build_pool
from dmc.ensemble.settings import (
    MANY_CLUSTERS,
    MOST_AUTO_CLUSTERS,
    MOST_CLUSTERS,
    Settings,
    auto_clusters,
    clusters_to_build,
    clusters_to_try,
    many_gene_groups,
)
from dmc.ensemble.structure import LEAST_CLUSTER, Clouds, Structure, judge_samples
from dmc.ensemble.views import Profiles, overview
from dmc.execution.runner import Runner, Shared
from dmc.preprocess.gene_view import gene_view_on

GENE_FOUNDERS = 2
POOL_SHARE = 0.7  # of the progress bar

Judge = Callable[[np.ndarray], Structure]


class Found(NamedTuple):
    consensus: Consensus
    structure: Structure
    objects: Objects
    judge: Judge

    def with_clusters(self, k: int) -> "Found":
        """The labels and the verdict for another k that was tried. The rest stays as it is."""
        if k == self.consensus.n_clusters:
            return self
        labels = self.consensus.labels_by_k[k]
        structure = self.judge(labels[self.objects.positions])
        return self._replace(consensus=replace(self.consensus, labels=labels), structure=structure)


@dataclass(frozen=True)
class EnsembleSearch:
    runner: Runner
    cohort: Cohort
    axis: str
    pool: str | list[Any]
    settings: Settings
    report: Callable[[float], None] = lambda share: None

    def run(self, within: np.ndarray | None = None) -> Found:
        """Cluster all objects, or those at some positions."""
        cohort, of_genes = self.cohort, self.axis == "genes"
        objects = objects_of(cohort.sources, cohort.preprocessed, cohort.matrix, self.axis, within)
        profiles, points, judge = self._compare(objects)
        asked, n = self.settings.n_clusters, len(objects.positions)
        distinct = count_distinct(profiles.values, MOST_CLUSTERS + 1)
        noun = ("distinct " if distinct < n else "") + self.axis.removesuffix("s")
        ks = clusters_to_try(asked, auto_clusters(self.pool, n), distinct, noun)
        shared, space = self.runner.share(profiles), Space(points, of_genes)
        attempt = partial(self._attempt, objects, shared, space, distinct)
        # Large k cost the most, so "auto" tries them only where a cheaper look points to many.
        may_grow = asked is None and self.pool != "paper"
        if may_grow and of_genes and (more := [k for k in many_gene_groups(n) if k <= distinct]):
            rng = np.random.default_rng(self.settings.seed)
            ks += more if judge(wide_kmeans(points.T, more[-1], rng)).found else []
        found = attempt(ks)
        if may_grow and not of_genes:
            more = clusters_to_try(None, auto_clusters("", n, MOST_AUTO_CLUSTERS), distinct, noun)
            k = found.evidence[["score", "silhouette"]].idxmax().max()
            is_many = k >= MANY_CLUSTERS and more != ks
            if is_many and judge(found.labels_by_k[k][objects.positions]).found:
                found = attempt(more)
        found = extend(found, objects, cohort.preprocessed)
        return Found(found, judge(found.labels[objects.positions]), objects, judge)

    def _compare(self, objects: Objects) -> tuple[Profiles, np.ndarray, Judge]:
        """What the pool sees, the points that measure separation, and the judge of labels."""
        seed = self.settings.seed
        if self.axis == "genes":
            points = gene_view_on(self.runner, self.runner.share(objects.values)).coordinates
            judge = partial(Chance(objects.values, seed).judge, points)
            return Profiles(points, "genes"), points, judge
        profiles = objects.profiles()
        if profiles.sources:
            # Stand-ins clump around the samples that they come from, and would pass for structure.
            points, measured = profiles.values, objects.measured_parts(2 * LEAST_CLUSTER)
            parts = [
                (rows, Clouds([source.values for source in part.sources], part.values, seed))
                for rows, part in measured
            ]
        else:
            points = overview(Profiles(objects.values, objects.kind))
            parts = [(np.arange(len(points)), Clouds([objects.values], points, seed))]
        return profiles, points, partial(judge_samples, points, parts)

    def _attempt(
        self, objects: Objects, shared: Shared[Profiles], space: Space, distinct: int, ks: list[int]
    ) -> Consensus:
        base = build_pool(
            self.runner,
            shared,
            self.pool,
            clusters_to_build(self.pool, self.settings.n_clusters, ks, distinct),
            self.settings.seed,
            lambda share: self.report(POOL_SHARE * share),
        )
        settings = self.settings
        if space.of_genes:  # among so many objects, children seldom merge, and breeding is slow
            settings = settings._replace(
                population_size=min(settings.population_size, GENE_FOUNDERS)
            )
        return find_consensus(
            self.runner,
            base,
            ks,
            settings,
            (getattr(self.cohort.matrix, self.axis), objects.positions),
            lambda share: self.report(POOL_SHARE + (1 - POOL_SHARE) * share),
            space,
        )
