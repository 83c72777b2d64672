"""The labelled matrix that every method works on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dmc.limits import check_size

BY_SAMPLE = "depth", "batches"  # the entries of a `source` that have a value for each sample


@dataclass(frozen=True, eq=False)
class Matrix:
    """Genes by samples, with NaN for a missing cell. Names are text, and may repeat.

    A gene that a filter drops keeps its row, with every cell missing, so positions always
    count genes and samples as they were read.
    """

    data: Any  # an array, or a `scipy.sparse.csc_array` in which absent cells are 0
    genes: pd.Index
    samples: pd.Index
    gene_info: pd.DataFrame | None = None  # columns set aside, such as symbols; a row per gene
    sample_info: pd.DataFrame | None = None  # such as GEO's sample fields; a row per sample
    source: dict[str, Any] = field(default_factory=dict)  # file, hash and preparation, as JSON

    @property
    def shape(self) -> tuple[int, int]:
        return self.data.shape

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    @cached_property
    def values(self) -> np.ndarray:
        """All cells as an array. Sparse data are expanded on first use, if they fit in memory."""
        if not self.is_sparse:
            return self.data
        check_size(*self.shape, bytes_per_cell=self.data.dtype.itemsize)
        return self.data.toarray(order="C")

    @property
    def cells(self) -> np.ndarray:
        """A 2-D view of the numbers that are stored: for sparse data, one column of them."""
        return self.data.data[:, None] if self.is_sparse else self.data

    def take(self, rows: Any, columns: Any = None) -> np.ndarray:
        """A dense copy of the genes and samples at these positions, by default of all samples."""
        if not self.is_sparse:
            return self.data.take(rows, 0) if columns is None else self.data[np.ix_(rows, columns)]
        part = self.data if columns is None else self.data[:, columns]
        check_size(len(rows), part.shape[1], bytes_per_cell=part.dtype.itemsize)
        return part[rows].toarray(order="C")

    def transposed(self) -> "Matrix":
        if self.is_sparse:
            data = self.data.T.tocsc()
        else:
            check_size(*self.shape, bytes_per_cell=self.data.itemsize)
            data = np.ascontiguousarray(self.data.T)
        return Matrix(data, self.samples, self.genes, self.sample_info, self.gene_info)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, index=self.genes, columns=self.samples, copy=False)
