"""What an ensemble's result holds. Storing it needs no more than this."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble.classes import class_scores, class_table
from dmc.ensemble.classifier import Classifier
from dmc.ensemble.consensus import Consensus
from dmc.ensemble.structure import Structure
from dmc.matrix import Matrix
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
    classifier: Classifier | None
    preparation: dict[str, Any]
    parameters: dict[str, Any]
    stored_preprocessed: Preprocessed | None = None  # folders of release 0.1.0 have none
    k_reason: str = "The number of clusters with the highest score was chosen."
    nested: dict[str, np.ndarray] = field(default_factory=dict)
    nested_structure: dict[str, Structure] = field(default_factory=dict)
    nested_markers: pd.DataFrame | None = None
    sources: pd.DataFrame | None = None

    @property
    def notes(self) -> list[str]:
        """The preparation, in sentences."""
        return describe(self.preparation)

    @property
    def class_table(self) -> pd.DataFrame | None:
        """Clusters by known classes, with each cluster's `majority` last."""
        return None if self.classes is None else class_table(self.labels, self.classes)

    @property
    def class_scores(self) -> dict[str, float] | None:
        """`ari` and `nmi` with the known classes, over the `compared` objects."""
        return None if self.classes is None else class_scores(self.labels, self.classes)
