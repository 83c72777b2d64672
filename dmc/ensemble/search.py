"""From prepared profiles to a consensus: which numbers of clusters to try, and trying them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.arrays import centred, count_distinct, unit_length
from dmc.ensemble.choice import Space
from dmc.ensemble.consensus import Consensus, find_consensus
from dmc.ensemble.pool import build_pool
from dmc.ensemble.settings import (
    MANY_CLUSTERS,
    MOST_AUTO_CLUSTERS,
    MOST_CLUSTERS,
    Settings,
    auto_clusters,
    clusters_to_build,
    clusters_to_try,
)
from dmc.ensemble.views import Profiles
from dmc.execution.runner import Runner

POOL_SHARE = 0.7  # of the progress bar


class Problem(NamedTuple):
    """What is to be clustered."""

    profiles: Profiles
    is_clustered: bool
    names: pd.Index  # of all objects, those without data too
    objects: np.ndarray  # each profile's position among the names
    axis: str


def find_clusters(
    runner: Runner,
    problem: Problem,
    pool: str | list[Any],
    settings: Settings,
    report: Callable[[float], None],
) -> Consensus:
    """Large k cost the most, so "auto" tries them only if the first range points to many."""
    asked, n = settings.n_clusters, len(problem.objects)
    distinct = count_distinct(problem.profiles.values, MOST_CLUSTERS + 1)
    noun = ("distinct " if distinct < n else "") + problem.axis.removesuffix("s")
    ks = clusters_to_try(asked, auto_clusters(pool, n), distinct, noun)
    more_ks = clusters_to_try(asked, auto_clusters(pool, n, MOST_AUTO_CLUSTERS), distinct, noun)
    # Many genes belong to no module, and cutting those up raises the silhouette without end.
    space = Space(_points(problem.profiles), problem.is_clustered and problem.axis == "samples")
    shared = runner.share(problem.profiles)

    def attempt(ks: list[int]) -> Consensus:
        base = build_pool(
            runner,
            shared,
            pool,
            clusters_to_build(pool, asked, ks, distinct),
            settings.seed,
            lambda share: report(POOL_SHARE * share),
        )
        return find_consensus(
            runner,
            base,
            ks,
            settings,
            (problem.names, problem.objects),
            lambda share: report(POOL_SHARE + (1 - POOL_SHARE) * share),
            space,
        )

    found = attempt(ks)
    guides = ["score", "silhouette"] if space.is_guide else ["score"]
    suggested = found.evidence[guides].idxmax().max()
    if problem.is_clustered and suggested >= MANY_CLUSTERS and more_ks != ks:
        return attempt(more_ks)
    return found


def _points(profiles: Profiles) -> np.ndarray:
    """Coordinates are compared as they are, and samples by the correlation of centred genes."""
    points = centred(profiles.values, 0)
    return points if profiles.kind == "plain" else unit_length(centred(points, 1), 1)
