"""Many sets of positions in two flat arrays, so that a million cost no Python objects."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from dmc.jit import kernel


class Ragged(NamedTuple):
    """Set `i` is `items[starts[i] : starts[i + 1]]`, in ascending order unless said otherwise."""

    starts: np.ndarray  # int64, one more than there are sets, from 0
    items: np.ndarray  # int32

    @classmethod
    def from_sizes(cls, sizes: Sequence[int] | np.ndarray, items: np.ndarray) -> "Ragged":
        starts = np.zeros(len(sizes) + 1, np.int64)
        np.cumsum(sizes, out=starts[1:])
        return cls(starts, np.ascontiguousarray(items, np.int32))

    @classmethod
    def from_lists(cls, sets: Iterable[Iterable[int]]) -> "Ragged":
        lists = [sorted(members) for members in sets]
        items = np.fromiter(chain.from_iterable(lists), np.int32)
        return cls.from_sizes([len(members) for members in lists], items)

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        parts = [cls.from_lists([]), *parts]
        sizes = np.concatenate([part.sizes for part in parts])
        return cls.from_sizes(sizes, np.concatenate([part.items for part in parts]))

    @classmethod
    def gather(cls, items: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> "Ragged":
        """A copy of the runs of `items` that have these first positions and sizes."""
        sets = cls.from_sizes(sizes, np.empty(sizes.sum(), np.int32))
        _copy_sets(items, firsts, sets.starts, sets.items)
        return sets

    @property
    def n_sets(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def at(self, index: int) -> np.ndarray:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def between(self, first: int, stop: int) -> "Ragged":
        """Sets `first` to `stop - 1`, without copying their items."""
        starts = self.starts[first : stop + 1]
        return Ragged(starts - starts[0], self.items[starts[0] : starts[-1]])

    def take(self, order: np.ndarray | Sequence[int]) -> "Ragged":
        """The sets at these positions, or under this mask."""
        order = np.asarray(order) if len(order) else np.zeros(0, np.int64)
        return Ragged.gather(self.items, self.starts[:-1][order], self.sizes[order])

    def item_places(self, order: np.ndarray) -> np.ndarray:
        """Where in `items` those of `take(order)` are, to pick from an array that runs beside."""
        sizes = self.sizes[order]
        shifts = self.starts[:-1][order] - (np.cumsum(sizes) - sizes)
        return np.repeat(shifts, sizes) + np.arange(sizes.sum())

    def where(self, kept: np.ndarray) -> "Ragged":
        """The same sets, with only the items under this mask."""
        return Ragged(np.concatenate([[0], np.cumsum(kept)])[self.starts], self.items[kept])

    def owners(self) -> np.ndarray:
        """For each item, the set that it is in."""
        return np.repeat(np.arange(self.n_sets, dtype=np.int32), self.sizes)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """For each set, the total of its items' weights. No set may be empty."""
        return np.add.reduceat(weights[self.items], self.starts[:-1])

    def to_sparse(self, size: int) -> Any:
        """A boolean SciPy matrix, sets by positions."""
        from scipy.sparse import csr_matrix

        members = np.ones(len(self.items), bool)
        return csr_matrix((members, self.items, self.starts), (self.n_sets, size), copy=True)

    def to_lists(self, labels: np.ndarray | None = None) -> list[list[Any]]:
        """Each set as a list of its positions, or of their labels."""
        return list(self.each_list(labels))

    def each_list(self, labels: np.ndarray | None = None) -> Iterator[list[Any]]:
        """The same, one at a time: lists that are alive together set the garbage collector off."""
        flat = (self.items if labels is None else labels[self.items]).tolist()
        return (flat[start:stop] for start, stop in pairwise(self.starts.tolist()))


@kernel
def _copy_sets(items: np.ndarray, origins: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(origins)):
        for offset in range(starts[index + 1] - starts[index]):
            out[starts[index] + offset] = items[origins[index] + offset]
