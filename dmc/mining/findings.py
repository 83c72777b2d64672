"""The last stage: the tasks' findings, combined in result order and held within the limits."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dmc.biclusters.order import result_order
from dmc.biclusters.ragged import Ragged
from dmc.biclusters.store import stored_bytes
from dmc.criteria import check_count, is_finite_number
from dmc.errors import InputError, option
from dmc.matrix import Matrix

MAX_CLUSTERS = 1_000_000
MAX_GB = 1.8


@dataclass(frozen=True)
class Batch:
    """Some biclusters."""

    rows: Ragged
    columns: Ragged

    def __len__(self) -> int:
        return self.rows.n_sets

    def __iter__(self) -> Iterator[Ragged]:
        return iter((self.rows, self.columns))

    @property
    def areas(self) -> np.ndarray:
        return self.rows.sizes * self.columns.sizes

    @property
    def items(self) -> int:
        return len(self.rows.items) + len(self.columns.items)

    def take(self, which: np.ndarray | list[int]) -> "Batch":
        return Batch(self.rows.take(which), self.columns.take(which))

    def equals(self, other: "Batch") -> bool:
        mine, theirs = (*self.rows, *self.columns), (*other.rows, *other.columns)
        return all(map(np.array_equal, mine, theirs))

    def ordered(self) -> "Batch":
        return self.take(result_order(self.rows, self.columns))


NOTHING = Batch(Ragged.from_lists([]), Ragged.from_lists([]))


def joined(batches: Iterable[Batch]) -> Batch:
    rows, columns = zip(NOTHING, *batches, strict=True)
    return Batch(Ragged.concatenate(rows), Ragged.concatenate(columns))


@dataclass(frozen=True)
class Limits:
    max_clusters: int | None = MAX_CLUSTERS
    max_gb: float | None = MAX_GB

    def __post_init__(self) -> None:
        if self.max_clusters is not None:
            check_count("max_clusters", self.max_clusters, least=1)
        if self.max_gb is not None and not (is_finite_number(self.max_gb) and self.max_gb > 0):
            raise InputError(f"{option('max_gb')} must be a number above 0, not {self.max_gb!r}")


class AllFindings:
    """Each bicluster was tested against the whole matrix and has one owner, so none is dropped."""

    least_area = 0

    def __init__(self, matrix: Matrix, limits: Limits) -> None:
        self._matrix, self._limits = matrix, limits
        longest = max(max(map(len, names.tolist())) for names in (matrix.genes, matrix.samples))
        self._most_bytes_per_item = 12 * longest + 100
        self._by_route: dict[str, list[Batch]] = {}
        self.follow("")

    def follow(self, route: str) -> None:
        """Each route finds all the biclusters, so their findings are kept apart."""
        self._batches = self._by_route.setdefault(route, [])
        self.count = sum(map(len, self._batches))
        self._unweighed_items = sum(batch.items for batch in self._batches)
        self._bytes: list[np.ndarray] = []  # of each bicluster in the batches weighed so far
        self._weighed = self._total_bytes = 0

    @property
    def fullness(self) -> float:
        """The share of `max_clusters` that has been found."""
        return self.count / (self._limits.max_clusters or math.inf)

    def select(self, batch: Batch) -> Batch:
        return batch

    def add(self, batch: Batch) -> None:
        if len(batch):
            self._batches.append(batch)
            self.count += len(batch)
            self._unweighed_items += batch.items

    def end_pass(self) -> bool:
        return True

    def excess(self) -> str | None:
        """Which limit has been passed, if any."""
        max_clusters, max_gb = self._limits.max_clusters, self._limits.max_gb
        if max_gb is not None:
            if self._total_bytes + self._unweighed_items * self._most_bytes_per_item > max_gb * 1e9:
                self._weigh()
            if self._total_bytes > max_gb * 1e9:
                return f"the biclusters would take more than {max_gb:g} GB ({option('max_gb')})"
        if max_clusters is not None and self.count > max_clusters:
            return f"there are more than {max_clusters:,} biclusters ({option('max_clusters')})"
        return None

    def combine(self) -> Batch:
        """All the findings in result order, or the first found that fit the limits."""
        if not self.excess():  # if time ran out, a route that was left may have found more
            self.follow(max(self._by_route, key=lambda name: sum(map(len, self._by_route[name]))))
        kept = min(self.count, self._limits.max_clusters or self.count)
        if self._bytes and self._limits.max_gb is not None:
            over = np.cumsum(np.concatenate(self._bytes)) > self._limits.max_gb * 1e9
            kept = min(kept, int(over.argmax())) if over.any() else kept
        found = Batch(*(sets.between(0, kept) for sets in joined(self._batches)))
        self._by_route.clear()
        self._batches.clear()
        return found.ordered()

    def _weigh(self) -> None:
        rows, columns = joined(self._batches[self._weighed :])
        in_checkpoint = 4 * (rows.sizes + columns.sizes) + 16
        self._bytes.append(stored_bytes(self._matrix, rows, columns) + in_checkpoint)
        self._total_bytes += int(self._bytes[-1].sum())
        self._weighed, self._unweighed_items = len(self._batches), 0
