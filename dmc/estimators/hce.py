"""The clustering ensemble as a scikit-learn clusterer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.settings import MAX_GENERATIONS, POPULATION_SIZE
from dmc.estimators.base import DaskEstimator
from dmc.io.convert import as_matrix, is_anndata
from dmc.io.labels import as_texts
from dmc.io.origin import with_origin
from dmc.matrix import Matrix

ACCEPTED = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


class HCE(ClusterMixin, DaskEstimator):
    """Heterogeneous clustering ensemble: many clusterings, combined by a genetic algorithm.

    Objects are rows, as everywhere in scikit-learn, so pass samples by genes to find subtypes.
    Counts, intensities and logs need no preparation, and missing values are filled.

    Parameters
    ----------
    n_clusters : int, list of int or "auto"
        The number of clusters, or those to choose from. "auto" tries 2 to 10, and up to 20
        if those point to many.
    pool : "default", "paper" or list of scikit-learn clusterers
        The base clusterings.
    random_state : int, Generator, RandomState or None
        One seed gives the same labels wherever the tasks run.
    n_jobs : int, optional
        Threads in this process.
    client : distributed.Client or str, optional
        A Dask cluster. With neither, the active client is used, or else all cores.
    population_size, max_generations : int
        See `dmc.cluster_ensemble`.
    batch : str, Series or sequence, optional
        Batches or donors, whose differences are removed first. `fit` takes them too.
    layer : str, optional
        The layer of an AnnData to use, or "raw".
    nested : bool
        Also find subgroups, which are in `result_.nested`.
    evolution : {"default", "paper"}
        "paper" is the genetic algorithm as published.

    Attributes
    ----------
    labels_ : ndarray
        Each object's cluster, numbered from 0 by descending size.
    n_clusters_ : int
    confidence_ : ndarray
        Each object's mean co-association with the others of its cluster.
    has_structure_ : bool
        False if the clusters are no tighter than cuts through one Gaussian cloud.
    result_ : Ensemble
        Everything else: the evidence for each k, markers, `save` and `assign`.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(90, n_features=50, centers=3, random_state=0)
    >>> HCE().fit(X).n_clusters_
    3
    """

    def __init__(
        self,
        n_clusters: int | Sequence[int] | str = "auto",
        pool: str | Sequence[Any] = "default",
        random_state: Any = 0,
        n_jobs: int | None = None,
        client: Any = None,
        population_size: int = POPULATION_SIZE,
        max_generations: int = MAX_GENERATIONS,
        batch: Any = None,
        layer: str | None = None,
        nested: bool = False,
        evolution: str = "default",
    ) -> None:
        self.n_clusters = n_clusters
        self.pool = pool
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.client = client
        self.population_size = population_size
        self.max_generations = max_generations
        self.batch = batch
        self.layer = layer
        self.nested = nested
        self.evolution = evolution

    def fit(self, X: Any, y: Any = None, batch: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored, and `batch` overrides the parameter."""
        if is_anndata(X) or self.layer is not None:
            matrix = as_matrix(X, self.layer)
            self.n_features_in_ = len(matrix.genes)
            self.feature_names_in_ = matrix.genes.to_numpy(object)
        else:
            matrix = _genes_by_samples(X, validate_data(self, X, **ACCEPTED))
        # scikit-learn keeps only names that are text, but Entrez ids are numbers.
        self._has_names = is_anndata(X) or isinstance(X, pd.DataFrame)
        self._is_numbered = _is_numbered(X)
        options = self.get_params(deep=False) | {"layer": None}
        options["batch"] = self.batch if batch is None else batch
        self.result_ = cluster_ensemble(matrix, **options)
        self.labels_ = self.result_.labels
        self.n_clusters_ = self.result_.n_clusters
        self.confidence_ = self.result_.confidence
        self.has_structure_ = self.result_.structure.found
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The nearest cluster of each row. `result_.assign` also tells which are poor fits.

        Columns are matched by name if both `X` and the fitted data have names, so they may be in
        another order, and some may be missing or new.
        """
        check_is_fitted(self)
        if is_anndata(X) and self._has_names and not self._is_numbered:
            matrix = as_matrix(X, self.layer)
        elif is_anndata(X):
            return self.predict(as_matrix(X).data.T)
        elif isinstance(X, pd.DataFrame) and self._matches_by_name(X):
            matrix = _genes_by_samples(X, check_array(X, **ACCEPTED))
        else:
            matrix = _genes_by_samples(X, validate_data(self, X, reset=False, **ACCEPTED))
            matrix = replace(matrix, genes=self.result_.matrix.genes)
        return self.result_.assign(matrix)["nearest"].to_numpy()

    def _matches_by_name(self, X: pd.DataFrame) -> bool:
        if self._has_names and (self._is_numbered or _is_numbered(X)):
            # Numbers from 0 are names after all if the other side has them too.
            return set(as_texts(X.columns)) <= set(self.result_.matrix.genes)
        return self._has_names

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _is_numbered(data: Any) -> bool:
    """Columns that just count from 0 are pandas' default, and name nothing."""
    return isinstance(data, pd.DataFrame) and data.columns.equals(pd.RangeIndex(data.shape[1]))


def _genes_by_samples(data: Any, checked: Any) -> Matrix:
    matrix = as_matrix(checked.T)
    if isinstance(data, pd.DataFrame):
        samples, genes = (pd.Index(as_texts(names)) for names in data.axes)
        return with_origin(replace(matrix, genes=genes, samples=samples), data)
    return matrix
