"""The whole ensemble, from a matrix to an `Ensemble`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble.arrays import unit_length
from dmc.ensemble.classes import match_classes
from dmc.ensemble.classifier import train
from dmc.ensemble.markers import contrasts, feature_blocks, marker_table
from dmc.ensemble.neighbours import components_of_all, extend
from dmc.ensemble.objects import Objects, by_object, objects_of
from dmc.ensemble.result import Ensemble
from dmc.ensemble.search import Problem, find_clusters
from dmc.ensemble.settings import (
    AXES,
    MAX_GENERATIONS,
    POPULATION_SIZE,
    check_pool,
    check_settings,
    describe_settings,
)
from dmc.ensemble.structure import judge_structure
from dmc.ensemble.views import Profiles
from dmc.errors import InputError
from dmc.execution.progress import show_progress
from dmc.execution.runner import open_runner
from dmc.io.convert import as_matrix
from dmc.preprocess.api import preprocess
from dmc.preprocess.preprocessed import Preprocessed


def cluster_ensemble(
    matrix: Any,
    n_clusters: int | Sequence[int] | str = "auto",
    *,
    axis: str = "samples",
    pool: str | Sequence[Any] = "default",
    classes: Any = None,
    batch: Any = None,
    layer: str | None = None,
    population_size: int = POPULATION_SIZE,
    max_generations: int = MAX_GENERATIONS,
    random_state: Any = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Ensemble:
    """Find sample subtypes or gene groups by combining many different clusterings.

    Parameters
    ----------
    matrix : DataFrame, array, sparse matrix or AnnData
        Genes by samples: counts, intensities or logs, with NaN for missing values.
    n_clusters : int, list of int or "auto"
        The number of clusters, or those to choose from. "auto" tries 2 to 10, and up to 20
        if those point to many.
    axis : {"samples", "genes"}
        What to cluster.
    pool : "default", "paper" or list of scikit-learn clusterers
        The base clusterings. A clusterer is run for each number of clusters, if it takes one.
    classes : Series, mapping or sequence, optional
        Known classes, by name or in order. They are only compared with the result.
    batch : str, Series or sequence, optional
        Batches or donors, whose differences are removed first: the name of a sample field, a
        Series by sample name, or a label for each sample.
    layer : str, optional
        A layer of an AnnData, or "raw".
    population_size : int
        How many base partitions start the evolution for each number of clusters.
    max_generations : int
        The most generations. The evolution usually runs out of pairs to try well before.
    random_state : int, Generator, RandomState or None
        One seed gives the same labels wherever the tasks run.
    n_jobs : int, optional
        Threads in this process.
    client : distributed.Client or str, optional
        A Dask cluster. With neither, the active client is used, or else all cores.
    progress : bool, optional
        By default, progress is shown in a terminal or a notebook.

    Returns
    -------
    Ensemble

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(200, 30))
    >>> values[:40, :10] += 3
    >>> cluster_ensemble(values).sizes.tolist()
    [20, 10]
    """
    settings = check_settings(n_clusters, random_state, population_size, max_generations)
    pool, matrix = check_pool(pool), as_matrix(matrix, layer)
    if axis not in AXES:
        raise InputError(f"axis must be 'samples' or 'genes', not {axis!r}")
    names, features = (matrix.samples, matrix.genes)[:: 1 if axis == "samples" else -1]
    classes = None if classes is None else match_classes(classes, names)
    with open_runner(n_jobs, client) as runner, show_progress("Clustering", progress) as bar:
        preprocessed = preprocess(matrix, batch=batch, impute=True)
        objects = objects_of(preprocessed, matrix, axis)
        structure = judge_structure(objects.values, settings.seed, by_shape=axis == "genes")
        if axis == "genes":  # they are grouped by the shape of their profiles, at any amplitude
            objects = objects._replace(values=unit_length(objects.values, 1))
        profiles = Profiles(objects.with_levels(), objects.kind)
        problem = Problem(profiles, structure.found, names, objects.positions, axis)
        consensus = find_clusters(runner, problem, pool, settings, bar.update)
        consensus = extend(consensus, objects, preprocessed)
        labels = consensus.labels[objects.positions]
        pca, pca_variance = _overview(objects, preprocessed, len(names))
        result = Ensemble(
            **vars(consensus),
            matrix=matrix,
            axis=axis,
            structure=structure,
            markers=_markers(preprocessed, consensus.labels, features, axis),
            pca=pca,
            pca_variance=pca_variance,
            classes=classes,
            classifier=(
                train(objects.values, objects.features, labels) if axis == "samples" else None
            ),
            preparation=preprocessed.to_json(),
            stored_preprocessed=preprocessed,
            parameters=describe_settings(settings, pool),
        )
        bar.update(1.0)
    return result


def _markers(
    preprocessed: Preprocessed, labels: np.ndarray, names: pd.Index, axis: str
) -> pd.DataFrame:
    values, objects, features = by_object(preprocessed, axis)
    blocks = feature_blocks(values.shape)
    figures = np.dstack([contrasts(values[:, block], labels[objects]) for block in blocks])
    return marker_table(figures, features, names, "gene" if axis == "samples" else "sample")


def _overview(
    objects: Objects, preprocessed: Preprocessed, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The first two principal components, and their shares of the variance."""
    scores, pca = components_of_all(objects, preprocessed, 2), np.full((n, 2), np.nan)
    placed = np.append(objects.positions, objects.others)
    pca[placed] = 0
    pca[placed, : scores.shape[1]] = scores
    total = max(objects.values.var(0).sum(dtype=float), 1e-300)
    return pca, pca[objects.positions].var(0) / total
