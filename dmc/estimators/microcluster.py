"""MicroCluster as a scikit-learn biclusterer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BiclusterMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from dmc.biclusters.ragged import Ragged
from dmc.estimators.base import DaskEstimator
from dmc.io.convert import as_matrix
from dmc.mining.api import mine
from dmc.mining.findings import MAX_CLUSTERS, MAX_GB

ACCEPTED: dict[str, Any] = {"accept_sparse": "csr", "ensure_all_finite": False}


class MicroCluster(BiclusterMixin, DaskEstimator):
    """Find every maximal scaling or shifting bicluster. The rows of `X` are genes.

    The parameters are those of `dmc.mine`. The default thresholds are those of the paper's
    ten-gene example, so set all three for real data.

    Attributes
    ----------
    result_ : Biclusters
        The biclusters with their names and spreads, ready to prune or save.
    rows_ : ndarray of bool, biclusters by rows
    columns_ : ndarray of bool, biclusters by columns
        Both masks are built when first read. `get_indices`, `get_shape` and `get_submatrix`
        do without them.
    n_features_in_ : int
    feature_names_in_ : ndarray of str

    Examples
    --------
    >>> from dmc.datasets import paper_example
    >>> MicroCluster().fit(paper_example()).get_shape(0)
    (3, 4)
    """

    def __init__(
        self,
        *,
        epsilon: float | str = 0.01,
        min_rows: int = 3,
        min_cols: int = 3,
        pattern: str = "scaling",
        delta_row: float | None = None,
        delta_col: float | None = None,
        zero_as: float | None = None,
        min_change: float | None = None,
        with_genes: str | list[str] | None = None,
        with_samples: str | list[str] | None = None,
        top: int | None = None,
        layer: str | None = None,
        delete: float | None = None,
        merge: float | None = None,
        max_clusters: int | None = MAX_CLUSTERS,
        max_gb: float | None = MAX_GB,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        client: Any = None,
    ) -> None:
        self.epsilon = epsilon
        self.min_rows = min_rows
        self.min_cols = min_cols
        self.pattern = pattern
        self.delta_row = delta_row
        self.delta_col = delta_col
        self.zero_as = zero_as
        self.min_change = min_change
        self.with_genes = with_genes
        self.with_samples = with_samples
        self.top = top
        self.layer = layer
        self.delete = delete
        self.merge = merge
        self.max_clusters = max_clusters
        self.max_gb = max_gb
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.client = client

    def fit(self, X: Any, y: None = None) -> Self:
        """Mine `X`: an array, a sparse matrix or a DataFrame, with NaN for missing cells."""
        checked = validate_data(
            self, _genes_in_rows(X, self.layer), dtype=[np.float64, np.float32], **ACCEPTED
        )
        is_labelled = hasattr(X, "columns") or hasattr(X, "var_names")
        self.result_ = mine(X if is_labelled else checked, **self.get_params())
        self._masks: dict[int, np.ndarray] = {}
        return self

    @property
    def rows_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._mask(self.result_.rows, axis=0)

    @property
    def columns_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._mask(self.result_.columns, axis=1)

    def _mask(self, sets: Ragged, axis: int) -> np.ndarray:
        if axis not in self._masks:
            self._masks[axis] = sets.to_sparse(self.result_.matrix.shape[axis]).toarray()
        return self._masks[axis]

    def get_indices(self, i: int) -> tuple[np.ndarray, np.ndarray]:
        """The row and column positions of bicluster `i`."""
        check_is_fitted(self)
        return self.result_[i].rows, self.result_[i].columns

    def get_submatrix(self, i: int, data: Any) -> Any:
        """The cells of `data` that are in bicluster `i`. Missing values are allowed."""
        return check_array(_genes_in_rows(data, self.layer), **ACCEPTED)[
            np.ix_(*self.get_indices(i))
        ]

    def __dir__(self) -> list[str]:
        # Scikit-learn's own `dir`, and its notebook display, read every attribute that is listed.
        lazy = ("rows_", "columns_", "biclusters_")
        return [name for name in object.__dir__(self) if name not in lazy]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _genes_in_rows(data: Any, layer: str | None) -> Any:
    """AnnData keeps genes in columns."""
    return as_matrix(data, layer=layer).to_frame() if hasattr(data, "var_names") else data
