"""Combining partitions that were made elsewhere."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble.consensus import Consensus, find_consensus
from dmc.ensemble.partitions import ABSENT, Pool, encode
from dmc.ensemble.settings import (
    MAX_GENERATIONS,
    POPULATION_SIZE,
    check_settings,
    clusters_to_try,
)
from dmc.errors import InputError
from dmc.execution.runner import open_runner

MOST_TRIED = 100  # with "auto"


def combine_partitions(
    partitions: Any,
    n_clusters: int | Sequence[int] | str = "auto",
    *,
    evolution: str = "default",
    population_size: int = POPULATION_SIZE,
    max_generations: int = MAX_GENERATIONS,
    random_state: Any = 0,
    n_jobs: int | None = None,
    client: Any = None,
) -> Consensus:
    """Find the partition that agrees best with several others, such as one per data source.

    Parameters
    ----------
    partitions : list, dict or DataFrame
        A list or dict of partitions, or a DataFrame with one in each column. A partition is a
        Series or mapping from object to label, matched by name, or a sequence of labels, matched
        by position. Labels can be anything, and numbers of clusters may differ. An object is
        absent from a partition that does not list it, or gives it None, NaN, "" or -1
        (unless its only other label is 1).
    n_clusters : int, list of int or "auto"
        "auto" tries from the least to the most clusters that a partition has.
    evolution, population_size, max_generations, random_state, n_jobs, client
        As for `dmc.cluster_ensemble`.

    Returns
    -------
    Consensus

    Examples
    --------
    >>> rna = {"p1": "basal", "p2": "basal", "p3": "luminal", "p4": "luminal"}
    >>> protein = {"p2": 1, "p3": 2, "p4": 2, "p5": 2}
    >>> combine_partitions([rna, protein]).to_frame()["cluster"].to_dict()
    {'p1': 1, 'p2': 1, 'p3': 0, 'p4': 0, 'p5': 0}
    """
    settings = check_settings(n_clusters, random_state, population_size, max_generations, evolution)
    members, names, labels = _align(partitions)
    counts = labels.max(1, initial=ABSENT) + 1
    informative = (counts > 1) & (counts < (labels >= 0).sum(1))
    if not informative.any():
        raise InputError("no partition has both two clusters and two objects that share one")
    failures = {
        member: "it puts all its objects together, or all apart"
        for member, useful in zip(members, informative, strict=True)
        if not useful
    }
    members = [member for member in members if member not in failures]
    labels, counts = labels[informative], np.minimum(counts[informative], MOST_TRIED)
    objects = np.flatnonzero((labels >= 0).any(0))
    pool = Pool(labels.take(objects, axis=1), members, np.zeros(len(members), int), failures)
    pool.warn_of_failures()
    auto = range(counts.min(), counts.max() + 1)
    ks = clusters_to_try(settings.n_clusters, auto, len(objects), "object")
    with open_runner(n_jobs, client) as runner:
        return find_consensus(runner, pool, ks, settings, (names, objects))


def _align(partitions: Any) -> tuple[list[str], pd.Index, np.ndarray]:
    """The partitions' names, all objects' names, and the labels as partitions by objects."""
    if not isinstance(partitions, Iterable) or isinstance(partitions, str):
        raise InputError("partitions must be a list, a dict or a DataFrame of partitions")
    if isinstance(partitions, Mapping | pd.DataFrame):
        named = [(str(name), labels) for name, labels in partitions.items()]
    else:
        named = [(f"partition {number}", labels) for number, labels in enumerate(partitions)]
    if len(named) < 2:
        raise InputError(f"combining takes at least two partitions, not {len(named)}")
    series = [_as_series(name, labels) for name, labels in named]
    names = series[0].index
    if not all(one.index.equals(names) for one in series):
        if not all(isinstance(labels, Mapping | pd.Series) for _, labels in named):
            raise InputError(
                "partitions without object names must be equally long, and cannot be mixed with"
                " named ones: mark an absent object with None, or give Series or dicts"
            )
        if any(one.index.has_duplicates for one in series):
            raise InputError("a partition names an object twice, so it cannot be matched by name")
        names = names.append([one.index for one in series[1:]]).unique()
        series = [one.reindex(names) for one in series]
    return [name for name, _ in named], names, np.array([encode(one) for one in series])


def _as_series(name: str, labels: Any) -> pd.Series:
    if isinstance(labels, Mapping | pd.Series):
        return pd.Series(labels, dtype=object)
    if isinstance(labels, str) or np.ndim(np.array(labels, dtype=object)) != 1:
        raise InputError(f"{name} must be a sequence of labels, or a mapping from object to label")
    return pd.Series(list(labels), dtype=object)
