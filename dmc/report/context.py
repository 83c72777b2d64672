"""What is shown beside a result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dmc.enrichment.annotations import Annotations
from dmc.enrichment.result import Enrichment
from dmc.matrix import Matrix
from dmc.report.names import gene_symbols


@dataclass(frozen=True)
class Context:
    matrix: Matrix
    enrichment: Enrichment | None
    annotations: Annotations
    fdr: float  # for the annotations
    sort: bool  # samples by their mean, in a finding's figure

    @cached_property
    def symbols(self) -> np.ndarray:
        return gene_symbols(self.matrix, self.enrichment)

    @property
    def tested(self) -> list[str]:
        """The annotations' names."""
        return [*self.annotations.names, *self.annotations.survival]
