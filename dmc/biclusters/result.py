"""The result of `mine` and `discover`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, overload

import numpy as np
import pandas as pd

from dmc.biclusters import annotation, display, export, scoring, store
from dmc.biclusters.bicluster import Bicluster
from dmc.biclusters.data import BiclusterData
from dmc.biclusters.order import result_order
from dmc.biclusters.prune import check_pruning, prune
from dmc.io.convert import as_matrix
from dmc.io.writing import claim_file, whole_file

__all__ = ["Bicluster", "Biclusters"]


class Biclusters(BiclusterData, Sequence[Bicluster]):
    """A sequence of biclusters, with the matrix and the parameters that gave them.

    An integer picks one `Bicluster`; a slice, a list of positions or a mask picks another
    `Biclusters`. No method changes a result: each gives a new one.

    Attributes
    ----------
    matrix : Matrix
        The matrix as mined.
    rows, columns : Ragged
        Every bicluster's positions, in flat arrays.
    method : str
        What made it, such as "mine" or "discover".
    parameters : dict
    preprocessed : Preprocessed or None
        The corrected values that the method searched, which plots and sample scores then use.
    complete : bool
        False if a limit stopped the search.
    ranked : bool
        True if the best come first; False if the largest do.
    merged : ndarray of bool
    weights : ndarray or None
        A signed weight for each of `rows.items`. Those of a merged bicluster are NaN.
    scores : dict of ndarray
        A number for each bicluster, by name, such as `p_value`.
    facts : dict of ndarray
        A word for each bicluster, by name, such as `direction`.
    notes : dict
        What else the method recorded.
    pruning : list of dict
        The `delete` and `merge` of each pruning so far.
    metrics_before_pruning : dict or None
    """

    def __iter__(self) -> Iterator[Bicluster]:
        return (Bicluster(self, index) for index in range(len(self)))

    @overload
    def __getitem__(self, which: int) -> Bicluster: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | np.ndarray) -> Biclusters: ...
    def __getitem__(self, which: Any) -> Bicluster | Biclusters:
        if isinstance(which, int | np.integer):
            if not -len(self) <= which < len(self):
                raise IndexError(f"no bicluster {which}: there are {len(self)}")
            return Bicluster(self, int(which) % len(self))
        picked = np.arange(len(self))[which]
        return replace(
            self,
            rows=self.rows.take(picked),
            columns=self.columns.take(picked),
            merged=self.merged[picked],
            weights=None if self.weights is None else self.weights[self.rows.item_places(picked)],
            scores={name: values[picked] for name, values in self.scores.items()},
            facts={name: words[picked] for name, words in self.facts.items()},
            notes={"selected_from": len(self), **self.notes},
        )

    def prune(self, *, delete: float | None = None, merge: float | None = None) -> Biclusters:
        """Delete, then merge, biclusters that overlap heavily.

        Parameters
        ----------
        delete : float, optional
            Going through the result in order, drop a bicluster if less than this share of its
            cells lies outside those already kept.
        merge : float, optional
            While two biclusters share a cell, and less than this share of their bounding
            submatrix is in neither, merge the two with the smallest share. A merged bicluster
            may break the thresholds, and has no scores, facts or weights.
        """
        check_pruning(delete, merge)
        if delete is None and merge is None:
            return self
        left = prune(self.rows, self.columns, self.matrix.shape, delete, merge)
        order = np.arange(len(left.origins))
        if not self.ranked and left.merged.any():
            order = result_order(left.rows, left.columns)
        origins, grown = left.origins[order], left.merged[order]
        scores = {name: values[origins] for name, values in self.scores.items()}
        if grown.any():
            scores = {name: np.where(grown, np.nan, values) for name, values in scores.items()}
        rows, weights = left.rows.take(order), None
        if self.weights is not None:
            weights = np.full(len(rows.items), np.nan)
            unchanged = np.repeat(~grown, rows.sizes)
            weights[unchanged] = self.weights[self.rows.item_places(origins[~grown])]
        step = {"delete": delete, "merge": merge}
        return replace(
            self,
            rows=rows,
            columns=left.columns.take(order),
            merged=self.merged[origins] | grown,
            weights=weights,
            scores=scores,
            facts={name: np.where(grown, "", words[origins]) for name, words in self.facts.items()},
            pruning=[*self.pruning, {k: v if v is None else float(v) for k, v in step.items()}],
            metrics_before_pruning=self.metrics_before_pruning or self.metrics,
        )

    def with_scores(self, **scores: np.ndarray) -> Biclusters:
        """The same biclusters with more scores: by name, a number for each bicluster."""
        return replace(self, scores={**self.scores, **scores})

    def to_frame(self) -> pd.DataFrame:
        """A row for each bicluster: sizes, scores, and lists of names and positions.

        Genes with weights come strongest first.
        """
        return export.to_frame(self)

    def to_long(self) -> pd.DataFrame:
        """A row for each gene and each sample of each bicluster."""
        return pd.concat(export.long_tables(self), ignore_index=True)

    def to_gmt(
        self, path: str | PathLike[str], *, names: str | None = None, overwrite: bool = False
    ) -> None:
        """Write each bicluster's genes as a gene set, or as two if some go up and some down.

        `names` picks a column of `matrix.gene_info`, such as symbols, in place of the ids.
        """
        claim_file(path, overwrite)
        with whole_file(path) as draft:
            export.write_gmt(self, draft, names)

    def sample_scores(
        self, matrix: Any = None, *, recentre: bool = False, layer: str | None = None
    ) -> pd.DataFrame:
        """Biclusters by all samples: the mean standardised expression of a bicluster's genes.

        Genes count by their weights, if they have any.

        Parameters
        ----------
        matrix : DataFrame, array, sparse matrix or AnnData, optional
            Score the samples of this other cohort, on the first one's scale. Genes are matched
            by name, and those that it lacks are left out.
        recentre : bool
            Move each gene's mean in the other cohort to its mean here. That bridges two
            platforms, but needs a similar mix of samples.
        layer : str, optional
            The other cohort's layer, if it is an AnnData.
        """
        other = None if matrix is None else as_matrix(matrix, layer=layer)
        return scoring.sample_scores(self, other, recentre)

    def to_anndata(self) -> Any:
        """The matrix as an AnnData, samples in rows, with `annotate` applied."""
        return annotation.to_anndata(self)

    def annotate(self, adata: Any, key: str = "biclusters", overwrite: bool = False) -> None:
        """Add the biclusters to an AnnData, in place, matching genes and samples by name.

        `varm[key]` and `obsm[key]` hold membership, with a column for each bicluster;
        `varm[key + "_weights"]` any gene weights; `obsm[key + "_scores"]` the sample scores;
        `var[key]` and `obs[key]` the first bicluster that each is in; `uns[key]` the summary
        table and the parameters.
        """
        annotation.annotate(self, adata, key, overwrite)

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write a result folder. One that is there already is replaced only with `overwrite`."""
        store.save(self, folder, overwrite)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Biclusters:
        """Read a result folder."""
        fields, spreads = store.load(folder)
        result = cls(**fields)
        result.spreads = spreads
        return result

    def __repr__(self) -> str:
        return display.result_text(self)

    def _repr_html_(self) -> str:
        return display.result_html(self)
