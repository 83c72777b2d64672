"""The whole ensemble, from a matrix to an `Ensemble`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dmc.ensemble.arrays import unit_length
from dmc.ensemble.classes import match_classes
from dmc.ensemble.cohort import prepare_cohort
from dmc.ensemble.contributions import describe_sources, measured_samples, without_noise
from dmc.ensemble.markers import find_markers
from dmc.ensemble.neighbours import components_of_all
from dmc.ensemble.nested import nest
from dmc.ensemble.objects import Objects
from dmc.ensemble.result import Ensemble
from dmc.ensemble.search import EnsembleSearch
from dmc.ensemble.settings import (
    AXES,
    MAX_GENERATIONS,
    POPULATION_SIZE,
    check_pool,
    check_settings,
    describe_settings,
)
from dmc.ensemble.sources import as_matrices
from dmc.errors import InputError, option
from dmc.execution.progress import show_progress
from dmc.execution.runner import open_runner
from dmc.preprocess.preprocessed import Preprocessed


def cluster_ensemble(
    matrix: Any,
    n_clusters: int | Sequence[int] | str = "auto",
    *,
    axis: str = "samples",
    nested: bool = False,
    pool: str | Sequence[Any] = "default",
    evolution: str = "default",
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
    matrix : DataFrame, array, sparse matrix, AnnData, or a dict of them
        Genes by samples: counts, intensities or logs, with NaN for missing values. A dict holds
        several kinds of data, whose samples are matched by name.
    n_clusters : int, list of int or "auto"
        The number of clusters, or those to choose from. "auto" tries 2 to 10, and if those
        point to many, up to 20 of samples or 300 of genes.
    axis : {"samples", "genes"}
        What to cluster.
    nested : bool
        Split each cluster again, for as long as there is structure.
    pool : "default", "paper" or list of scikit-learn clusterers
        The base clusterings. A clusterer is run for each number of clusters, if it takes one.
    evolution : {"default", "paper"}
        How they are combined. "paper" is the genetic algorithm as published.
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
    settings = check_settings(n_clusters, random_state, population_size, max_generations, evolution)
    pool, matrices = check_pool(pool), as_matrices(matrix, layer)
    if axis not in AXES:
        raise InputError(f"axis must be 'samples' or 'genes', not {axis!r}")
    if axis == "genes" and (nested or len(matrices) > 1):
        what = option("nested") if nested else "clustering several sources"
        raise InputError(f"{what} is for samples, and not for {option('axis', 'genes')}")
    with open_runner(n_jobs, client) as runner, show_progress("Clustering", progress) as bar:
        cohort = prepare_cohort(matrices, batch)
        names = getattr(cohort.matrix, axis)
        classes = None if classes is None else match_classes(classes, names)
        search = without_noise(EnsembleSearch(runner, cohort, axis, pool, settings, bar.update))
        found = search.run(measured_samples(search))
        markers, sources = find_markers(cohort, found, axis), None
        if len(matrices) > 1:
            sources = describe_sources(search, cohort.sources, found.consensus.labels, markers)
        pca, pca_variance = _overview(found.objects, cohort.preprocessed, len(names))
        result = Ensemble(
            **vars(found.consensus),
            **(nest(search, cohort, found, markers)._asdict() if nested else {}),
            matrix=cohort.matrix,
            axis=axis,
            structure=found.structure,
            markers=markers,
            sources=sources,
            pca=pca,
            pca_variance=pca_variance,
            classes=classes,
            preparation=cohort.preparation,
            stored_preprocessed=cohort.preprocessed,
            parameters=describe_settings(settings, pool) | {"nested": bool(nested)},
        )
        bar.update(1.0)
    return result


def _overview(
    objects: Objects, preprocessed: Preprocessed, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The first two principal components, and their shares of the variance."""
    if objects.kind == "genes":  # they are grouped by shape, at any amplitude
        objects = objects._replace(values=unit_length(objects.values, 1))
    scores, pca = components_of_all(objects, preprocessed, 2), np.full((n, 2), np.nan)
    placed = np.append(objects.positions, objects.others)
    pca[placed] = 0
    pca[placed, : scores.shape[1]] = scores
    total = max(objects.values.var(0).sum(dtype=float), 1e-300)
    return pca, pca[objects.positions].var(0) / total
