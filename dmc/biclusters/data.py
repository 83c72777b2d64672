"""What a bicluster result holds. Storing, exports and displays need no more than this."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dmc.biclusters import measures
from dmc.biclusters.ragged import Ragged
from dmc.errors import InputError
from dmc.matrix import Matrix
from dmc.preprocess.preprocessed import Preprocessed

BATCH_ITEMS = 200_000  # positions that are Python objects at any one time
# Tables and stored records have these fields, beside one for each score and fact.
RESERVED_NAMES = frozenset(
    {"rows", "columns", "genes", "samples", "spread", "merged", "profile", "weights"}
    | {"bicluster", "n_genes", "n_samples", "area", "up_genes", "down_genes"}
)


class Batch(NamedTuple):
    """Consecutive biclusters of a result."""

    part: slice  # their place in it
    rows: Ragged
    columns: Ragged
    weights: np.ndarray | None  # one for each of `rows.items`

    def strongest_first(self) -> "Batch":
        """With each bicluster's genes by the size of their weights, if they have any."""
        if self.weights is None:
            return self
        order = np.lexsort((-np.abs(self.weights), self.rows.owners()))
        rows = Ragged(self.rows.starts, self.rows.items[order])
        return self._replace(rows=rows, weights=self.weights[order])

    def up_and_down(self) -> tuple[Ragged, Ragged]:
        """The genes without a negative weight, and those with one."""
        down = np.zeros(len(self.rows.items), bool) if self.weights is None else self.weights < 0
        return self.rows.where(~down), self.rows.where(down)

    def weight_lists(self) -> Iterator[list[float] | None]:
        """Each bicluster's weights, or None if it has none."""
        for start, stop in pairwise(self.rows.starts.tolist()):
            if self.weights is None or np.isnan(self.weights[start]):
                yield None
            else:
                yield self.weights[start:stop].tolist()


@dataclass(eq=False, repr=False)
class BiclusterData:
    """The fields of `Biclusters`, which describes them, and the figures that follow from them."""

    matrix: Matrix
    rows: Ragged
    columns: Ragged
    _: KW_ONLY
    method: str
    parameters: dict[str, Any]
    preprocessed: Preprocessed | None = None
    complete: bool = True
    ranked: bool = False
    merged: np.ndarray = None  # type: ignore[assignment]  # None stands for all False
    weights: np.ndarray | None = None
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    facts: dict[str, np.ndarray] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    pruning: list[dict[str, float | None]] = field(default_factory=list)
    metrics_before_pruning: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        # JSON has no tuples, and a stored result must come back equal.
        given = self.parameters.items()
        self.parameters = {k: list(v) if isinstance(v, tuple) else v for k, v in given}
        self.merged = np.asarray(np.zeros(len(self)) if self.merged is None else self.merged, bool)
        self.scores = {name: np.asarray(values) for name, values in self.scores.items()}
        self.facts = {name: np.asarray(words, str) for name, words in self.facts.items()}
        if taken := (self.scores.keys() | RESERVED_NAMES) & self.facts.keys():
            raise InputError(f"a fact cannot be called {min(taken)!r}: that name is taken")
        for name, words in self.facts.items():
            if words.shape != (len(self),):
                raise InputError(f"fact {name!r} must hold {len(self)} texts, one a bicluster")
        for name, values in self.scores.items():
            if name in RESERVED_NAMES:
                raise InputError(f"a score cannot be called {name!r}: that name is taken")
            if values.shape != (len(self),) or values.dtype.kind not in "biuf":
                raise InputError(f"score {name!r} must hold {len(self)} numbers, one a bicluster")
        if self.weights is not None:
            self.weights = np.asarray(self.weights, float)
            if self.weights.shape != self.rows.items.shape:
                raise InputError("weights must hold a number for each gene of each bicluster")

    def __len__(self) -> int:
        return self.rows.n_sets

    @property
    def pattern(self) -> str:
        return self.parameters["pattern"]

    @property
    def zero_as(self) -> float | None:
        return self.parameters.get("zero_as")

    @cached_property
    def gene_names(self) -> np.ndarray:
        """The matrix's gene names, as an array, which is quicker to pick from than an index."""
        return self.matrix.genes.to_numpy(object)

    @cached_property
    def sample_names(self) -> np.ndarray:
        return self.matrix.samples.to_numpy(object)

    @cached_property
    def spreads(self) -> np.ndarray:
        """Each bicluster's real spread, in the units of `epsilon`."""
        return measures.spreads(
            self.matrix.data, self.rows, self.columns, self.pattern, self.zero_as
        )

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The paper's four metrics: `clusters`, `element_sum`, `coverage` and `overlap`."""
        return measures.metrics(self.rows, self.columns, self.matrix.shape)

    def figures(self) -> Mapping[str, np.ndarray]:
        """The numbers that every table of biclusters shows, by column name."""
        heights, widths = self.rows.sizes, self.columns.sizes
        sizes = {"n_genes": heights, "n_samples": widths, "area": heights * widths}
        return {**sizes, "spread": self.spreads, "merged": self.merged, **self.scores}

    @cached_property
    def format_1_offsets(self) -> np.ndarray | None:
        """What format 1 has in place of `preprocessed`: a factor or an offset for each sample."""
        offsets = self.notes.get("artefacts", {}).get("sample_offsets")
        return np.array(offsets, float) if offsets else None

    def corrected(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """These cells of `preprocessed`, with NaN for those that were left out or filled in."""
        assert self.preprocessed is not None
        return self.preprocessed.take_measured(rows, columns)

    def profile_of(self, index: int) -> np.ndarray:
        _, rows, columns, weights = self.between(index, index + 1)
        if self.preprocessed is None:
            cells = self.matrix.take(rows.items, columns.items)
            return measures.profile(cells, self.pattern, self.zero_as, weights)
        cells = self.corrected(rows.items, columns.items).astype(float)
        cells = np.exp2(cells) if self.pattern == "scaling" else cells
        return measures.profile(cells, self.pattern, None, weights)

    def between(self, first: int, stop: int) -> Batch:
        items = slice(self.rows.starts[first], self.rows.starts[stop])
        weights = None if self.weights is None else self.weights[items]
        rows, columns = self.rows.between(first, stop), self.columns.between(first, stop)
        return Batch(slice(first, stop), rows, columns, weights)

    def batches(self, cells_each: int = 0) -> Iterator[Batch]:
        """Runs of biclusters that are small enough to turn into Python lists. At least one.

        `cells_each` counts what the caller makes of a bicluster, besides its positions.
        """
        filled = (self.rows.starts + self.columns.starts)[:-1] + cells_each * np.arange(len(self))
        cuts = np.flatnonzero(np.diff(filled // BATCH_ITEMS)) + 1
        return (self.between(*ends) for ends in pairwise([0, *cuts.tolist(), len(self)]))
