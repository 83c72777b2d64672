"""What an ensemble's result holds. Storing it needs no more than this."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble.choice import explain
from dmc.ensemble.classes import class_scores, class_table
from dmc.ensemble.consensus import Consensus
from dmc.ensemble.structure import Structure
from dmc.matrix import Matrix
from dmc.preprocess.api import preprocess
from dmc.preprocess.preprocessed import Preprocessed, describe


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleData(Consensus):
    """The fields of `Ensemble`, which describes them."""

    matrix: Matrix
    axis: str
    structure: Structure
    markers: pd.DataFrame
    pca: np.ndarray
    pca_variance: np.ndarray
    classes: np.ndarray | None
    preparation: dict[str, Any]
    parameters: dict[str, Any]
    stored_preprocessed: Preprocessed | None = None  # folders of release 0.1.0 have none
    nested: dict[str, np.ndarray] = field(default_factory=dict)
    nested_structure: dict[str, Structure] = field(default_factory=dict)
    nested_markers: pd.DataFrame | None = None
    sources: pd.DataFrame | None = None

    @cached_property
    def preprocessed(self) -> Preprocessed:
        """The values that were clustered, with what was done to get them."""
        return self.stored_preprocessed or preprocess(self.matrix, impute=True)

    @property
    def notes(self) -> list[str]:
        """The preparation, in sentences."""
        if each := self.preparation.get("sources"):
            return [f"{name}: {note}" for name in each for note in describe(each[name])]
        return describe(self.preparation)

    @property
    def k_reason(self) -> str:
        """How the number of clusters was chosen, in words."""
        return explain(self.evidence, self.axis == "genes")

    def to_frame(self) -> pd.DataFrame:
        """Each object's cluster and confidence, and its smallest nested `group`, by name."""
        if not self.nested:
            return super().to_frame()
        groups = np.full(len(self.names), "", object)
        for name, members in self.nested.items():  # parents come before their subgroups
            groups[members] = name
        return super().to_frame().assign(group=groups)

    def subgroup_labels(self, parent: str) -> np.ndarray:
        """Each object's subgroup within a nested group, such as 1 for "0.1" in "0"; else -1."""
        labels = np.full(len(self.names), -1)
        for name, members in self.nested.items():
            start, _, last = name.rpartition(".")
            if start == parent:
                labels[members] = int(last)
        return labels

    def marker_table(self) -> pd.DataFrame:
        """Only the markers, of clusters and then of nested groups, by the `group`'s name."""
        top = self.markers.query("is_marker").astype({"cluster": str})
        tables = [top.rename(columns={"cluster": "group"}), self.nested_markers]
        return pd.concat(tables, ignore_index=True).drop(columns="is_marker")

    @property
    def class_table(self) -> pd.DataFrame | None:
        """Clusters by known classes, with each cluster's `majority` last."""
        return None if self.classes is None else class_table(self.labels, self.classes)

    @property
    def class_scores(self) -> dict[str, float] | None:
        """`ari` and `nmi` with the known classes, over the `compared` objects."""
        return None if self.classes is None else class_scores(self.labels, self.classes)
