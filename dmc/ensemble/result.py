"""The result of the clustering ensemble."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble import annotation, store
from dmc.ensemble.data import EnsembleData
from dmc.ensemble.placement import place
from dmc.ensemble.sources import as_matrices
from dmc.errors import InputError
from dmc.io.labels import counted, printable
from dmc.io.symbols import own_symbols

SHOWN_MARKERS, SHOWN_CLUSTERS = 5, 30
TABLE_STYLE: dict[str, Any] = {"index": False, "float_format": "{:.3f}".format}


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(EnsembleData):
    """Sample subtypes or gene groups: a `Consensus`, with the matrix and what it shows.

    Attributes
    ----------
    matrix : Matrix
        The input, genes by samples.
    axis : {"samples", "genes"}
        What was clustered.
    structure : Structure
        Whether these clusters are real: `found`, `weak`, `too_few`, `z`, `gain`, the `doubtful`
        clusters, and the `verdict` in words.
    markers : DataFrame
        Every usable gene for every cluster, most raised first: `cluster`, `gene`, `position`,
        `difference`, `effect_size`, `auc` and `is_marker`. For gene groups the rows are samples,
        and the second column is `sample`.
    nested : dict
        With `nested=True`, the positions of each group's members by its name: "0", "0.1"...
    nested_structure : dict
        For each of those that was split, the `Structure` of the split.
    nested_markers : DataFrame or None
        The markers of each subgroup against its siblings, with its name as `group`.
    sources : DataFrame or None
        For each of several sources: its `samples`, `features`, `agreement`, `weight` and number of
        `markers`. They are stacked in `matrix`, and the tables of markers have a `source`.
    pca : ndarray
        Objects by the first two principal components.
    pca_variance : ndarray
        Their shares of the variance.
    classes : ndarray or None
        The known classes as text, "" where unknown.
    class_table, class_scores : DataFrame and dict, or None
        Clusters by known classes; and `ari` and `nmi` over the `compared` objects.
    k_reason : str
        How the number of clusters was chosen.
    eligible_genes : ndarray
        A mask of the genes that could have been markers, or members of a gene group.
    preprocessed : Preprocessed
        The corrected values.
    preparation, parameters : dict
        What was done to the values, and how the run was set.
    """

    @property
    def eligible_genes(self) -> np.ndarray:
        """A mask of the genes that could have been markers, or members of a gene group."""
        if self.axis == "genes":
            return self.labels >= 0
        return np.isin(np.arange(len(self.matrix.genes)), self.markers["position"])

    def cluster_genes(self, cluster: int) -> np.ndarray:
        """The positions of a subtype's marker genes, best first, or of a gene group's members."""
        if self.axis == "genes":
            return np.flatnonzero(self.labels == cluster)
        chosen = (self.markers["cluster"] == cluster) & self.markers["is_marker"]
        return self.markers["position"][chosen].to_numpy()

    def prepared(self, features: Any) -> np.ndarray:
        """Normalised, logged and filled values: the given `markers` positions by all objects."""
        if self.axis == "samples":
            return self.preprocessed.take(features, np.arange(len(self.names)))
        values = self.preprocessed.take(np.arange(len(self.names)), features)
        values[self.preprocessed.genes] -= self.preprocessed.values.mean(1, keepdims=True)
        return values.T

    def assign(
        self, matrix: Any, recentre: bool = False, *, layer: str | None = None
    ) -> pd.DataFrame:
        """Place the samples of another cohort in these clusters.

        Parameters
        ----------
        matrix : DataFrame, array, sparse matrix or AnnData
            Genes by samples. Genes are matched by name. For clusters of several sources, a dict
            with any of them.
        recentre : bool
            Move each gene's mean in the new cohort to its mean here. That bridges two platforms,
            but needs a cohort with a similar mix of subtypes.
        layer : str, optional
            A layer of an AnnData, or "raw".

        Returns
        -------
        DataFrame
            For each sample: `cluster` (-1 for a poor fit), the `nearest` cluster in any case, and
            the `fit` and `distance` to it; and the smallest nested `group` that it fits.
            `attrs["overlap"]` counts the genes in common.
        """
        if self.axis == "genes":
            raise InputError("only clusters of samples can take new samples; these are gene groups")
        return place(self, as_matrices(matrix, layer), recentre)

    def annotate(self, adata: Any, key: str = annotation.KEY, overwrite: bool = False) -> None:
        """Add the clusters to an AnnData, in place, matching by name.

        `obs[key]`, or `var[key]` for gene groups, holds the cluster; `key + "_confidence"` and
        `key + "_group"` the confidence and any nested group; `uns[key]` the markers, the verdict
        and the parameters.
        """
        annotation.annotate(self, adata, key, overwrite)

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the result folder that `dmc ensemble` writes."""
        store.save(self, folder, overwrite)

    @staticmethod
    def load(folder: str | PathLike[str]) -> "Ensemble":
        """Read a result folder."""
        return Ensemble(**store.load(folder))

    def summary(self) -> pd.DataFrame:
        """Each cluster's size, mean confidence and best markers, by symbol where known."""
        table = self.to_frame().query("cluster >= 0").groupby("cluster")["confidence"]
        frame = pd.DataFrame({"size": table.size(), "confidence": table.mean()})
        return self._with_best_markers(frame, self.markers)

    def _subgroups(self) -> pd.DataFrame:
        rows = {
            name: {"size": len(members), "z": self.nested_structure[name.rpartition(".")[0]].z}
            for name, members in self.nested.items()
            if "." in name
        }
        frame = pd.DataFrame.from_dict(rows, "index").rename_axis("group")
        return self._with_best_markers(frame, self.nested_markers)

    def _with_best_markers(self, frame: pd.DataFrame, markers: Any) -> pd.DataFrame:
        group = markers.columns[0]
        best = markers[markers["is_marker"]].groupby(group).head(SHOWN_MARKERS)
        names = own_symbols(self.matrix) if self.axis == "samples" else self.matrix.samples
        joined = pd.Series(names[best["position"]], best[group]).groupby(level=0).agg(" ".join)
        return frame.assign(markers=joined.reindex(frame.index, fill_value=""))

    def _sections(self) -> Iterator[tuple[str, pd.DataFrame]]:
        heading = f"{counted(self.n_clusters, 'cluster')} of {self.sizes.sum():,} {self.axis}."
        if self.nested and not self.nested_structure:
            heading += " None has subgroups."
        if self.n_clusters > SHOWN_CLUSTERS:
            heading += f" The largest {SHOWN_CLUSTERS} are shown."
        yield f"{heading} {self.structure.verdict}", self.summary()[:SHOWN_CLUSTERS]
        if self.nested_structure:
            yield "Subgroups, with markers against their siblings:", self._subgroups()
        if self.sources is not None:
            yield "Sources, with the agreement (ARI) of their own clusters:", self.sources
        if len(self.evidence) > 1:
            yield self.k_reason, self.evidence
        if (scores := self.class_scores) and (table := self.class_table) is not None:
            yield f"Known classes: ARI {scores['ari']:.3f}, NMI {scores['nmi']:.3f}", table

    def __str__(self) -> str:
        text = "\n\n".join(
            f"{fill(heading, 100)}\n{_flat(table).to_string(**TABLE_STYLE)}"
            for heading, table in self._sections()
        )
        return "\n".join(map(printable, text.split("\n")))

    def _repr_html_(self) -> str:
        sections = "".join(
            f"<p>{heading}</p>{_flat(table).to_html(**TABLE_STYLE)}"
            for heading, table in self._sections()
        )
        # The classes stop Jupyter from typesetting a name that has dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{sections}</div>'


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(allow_duplicates=True)
