"""One bicluster of a result."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dmc.biclusters import display
from dmc.biclusters.data import Batch, BiclusterData


@dataclass(frozen=True, eq=False, repr=False)
class Bicluster:
    """A set of genes that move together over a set of samples.

    Two are equal if they have the same rows and columns.
    """

    _result: BiclusterData
    _index: int

    @property
    def rows(self) -> np.ndarray:
        """The genes' positions in the matrix, from 0, ascending."""
        return self._result.rows.at(self._index).astype(np.intp)

    @property
    def columns(self) -> np.ndarray:
        """The samples' positions in the matrix, from 0, ascending."""
        return self._result.columns.at(self._index).astype(np.intp)

    @property
    def genes(self) -> list[str]:
        return self._result.gene_names[self.rows].tolist()

    @property
    def weights(self) -> np.ndarray | None:
        """Each gene's signed weight, in the order of `genes`. None if mined or merged."""
        (weights,) = self._batch().weight_lists()
        return None if weights is None else np.array(weights)

    @property
    def up_genes(self) -> list[str]:
        """The genes that rise with the pattern, strongest first. Without weights, all genes."""
        up, _ = self._batch().strongest_first().up_and_down()
        return self._result.gene_names[up.items].tolist()

    @property
    def down_genes(self) -> list[str]:
        """The genes that fall as the pattern rises, strongest first."""
        _, down = self._batch().strongest_first().up_and_down()
        return self._result.gene_names[down.items].tolist()

    @property
    def samples(self) -> list[str]:
        return self._result.sample_names[self.columns].tolist()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def area(self) -> int:
        return len(self.rows) * len(self.columns)

    @property
    def spread(self) -> float:
        """The least `epsilon` at which the usable cells are coherent."""
        return float(self._result.spreads[self._index])

    @property
    def merged(self) -> bool:
        """Whether merging made it, in which case it may break the thresholds."""
        return bool(self._result.merged[self._index])

    @property
    def scores(self) -> dict[str, float]:
        """Its share of the result's scores, such as `p_value`."""
        return {name: values[self._index].item() for name, values in self._result.scores.items()}

    @property
    def facts(self) -> dict[str, str]:
        """What is known of it in words, such as its `direction`."""
        return {name: words[self._index].item() for name, words in self._result.facts.items()}

    @property
    def values(self) -> np.ndarray:
        """A copy of its cells, as they are in the result's matrix."""
        return self._result.matrix.take(self.rows, self.columns)

    @property
    def profile(self) -> np.ndarray:
        """The pattern that its genes share, a number for each of its samples.

        Offsets with mean 0 under shifting; factors with geometric mean 1 under scaling.
        """
        return self._result.profile_of(self._index)

    def to_frame(self) -> pd.DataFrame:
        """Its cells, with gene and sample names."""
        matrix = self._result.matrix
        return pd.DataFrame(self.values, matrix.genes[self.rows], matrix.samples[self.columns])

    def _batch(self) -> Batch:
        return self._result.between(self._index, self._index + 1)

    def _key(self) -> tuple[bytes, bytes]:
        return self.rows.tobytes(), self.columns.tobytes()

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Bicluster) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<Bicluster: {display.describe_bicluster(self._result, self._index)}>"

    def _repr_html_(self) -> str:
        return display.bicluster_html(self._result, self._index, self.to_frame())
