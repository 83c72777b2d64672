"""The largest distinct biclusters, in bounded memory.

The rule is to go through the answer in order, and keep what overlaps nothing kept before. A pass
of the search gathers only what comes before a *cutoff*, which moves up as good biclusters come in
or the pool fills. What the pass gathers is then an exact start of the answer. If that gives too
few, another pass goes on from there.
"""

import numpy as np

from dmc.biclusters.order import result_order
from dmc.biclusters.ragged import Ragged
from dmc.jit import kernel
from dmc.mining.findings import NOTHING, Batch, joined

MOST_TOP = 10_000
SPARES_PER_BEST = 4
POOL_ITEMS = 2**23  # rows and columns, in all


class TopFindings:
    """Has the methods of `AllFindings`, and keeps only what may be among the best."""

    fullness = 0.0  # `max_clusters` does not apply

    def __init__(self, top: int, shape: tuple[int, int]) -> None:
        self._top, self._shape = top, shape
        self._settled = NOTHING  # surely the start of the result
        self._best = NOTHING  # the result if the run stopped now
        self._spares = NOTHING  # good ones that may come back if a larger one displaces another
        self._start_pass()

    def _start_pass(self) -> None:
        self._pool: list[Batch] = []
        self._pool_items, self._cutoff = 0, NOTHING
        self._review(self._settled)

    @property
    def count(self) -> int:
        return len(self._best)

    @property
    def least_area(self) -> int:
        return int(self._cutoff.areas[0]) if len(self._cutoff) else 0

    @property
    def total_area(self) -> int:
        return int(self._best.areas.sum())

    @property
    def area_to_beat(self) -> int:
        """For guesses. They may fall short of the best, to serve as spares or to grow later."""
        return int(self._best.areas[-1]) // 2 if self.count == self._top else 0

    def select(self, batch: Batch) -> Batch:
        """Those of a batch that are worth adding."""
        if len(batch) and len(self._settled):
            both, size = joined([self._settled, batch]), len(self._settled)
            batch = both.take(
                _distinct(both.rows, both.columns, self._shape, size, len(both), False)[size:]
            )
        return self._up_to_cutoff(batch)

    def add(self, batch: Batch) -> None:
        if len(batch):
            self._pool.append(batch)
            self._pool_items += batch.items
            self._review(batch)
        if self._pool_items > POOL_ITEMS:
            pool = self._up_to_cutoff(joined(self._pool)).ordered()
            items = np.cumsum(pool.rows.sizes + pool.columns.sizes)
            room = int(np.searchsorted(items, POOL_ITEMS // 2)) + 1
            if room < len(pool):
                pool, self._cutoff = pool.take(np.arange(room)), pool.take([room - 1])
            self._pool, self._pool_items = [pool], pool.items

    def add_guesses(self, batch: Batch) -> bool:
        """Take in biclusters that the search will come to itself. False if nothing changes."""
        before = self._spares
        self._review(batch)
        return not before.equals(self._spares)

    def follow(self, route: str) -> None:
        """Another route finds the same biclusters again, and a repeat overlaps its original."""

    def excess(self) -> None:
        return None

    def end_pass(self) -> bool:
        """True if the result is now known."""
        pool = self._up_to_cutoff(joined(self._pool))
        self._settled = self._chosen(joined([self._settled, pool]).ordered(), self._top)
        if len(self._settled) == self._top or not len(self._cutoff):
            self._best = self._settled
            return True
        self._start_pass()
        return False

    def combine(self) -> Batch:
        return self._best

    def _review(self, batch: Batch) -> None:
        ranked = joined([self._settled, self._spares, batch]).ordered()
        self._spares = self._chosen(ranked, SPARES_PER_BEST * self._top)
        self._best = self._spares.take(np.arange(min(self._top, len(self._spares))))
        if self.count == self._top and len(last := self._up_to_cutoff(self._best.take([-1]))):
            self._cutoff = last

    def _chosen(self, ranked: Batch, most: int) -> Batch:
        return ranked.take(_distinct(ranked.rows, ranked.columns, self._shape, 0, most, True))

    def _up_to_cutoff(self, batch: Batch) -> Batch:
        if not len(self._cutoff) or not len(batch):
            return batch
        batch = batch.take(batch.areas >= self.least_area)
        order = result_order(*joined([batch, self._cutoff]))  # of equals, the cutoff comes last
        return batch.take(order[: order.argmax()])


@kernel
def _distinct(
    rows: Ragged, columns: Ragged, shape: tuple[int, int], given: int, most: int, grow: bool
) -> np.ndarray:
    """The biclusters, up to `most`, that share at most a quarter of the smaller with any kept.

    The first `given` are kept. The rest count as kept only with `grow`.
    """
    passed, count = np.empty(len(rows.starts) - 1, np.int64), 0
    # For each row, a linked list of the kept biclusters that hold it.
    heads, links = np.full(shape[0], -1), np.empty(len(rows.items), np.int64)
    owners, shared_rows = np.empty(len(rows.items), np.int64), np.zeros(len(passed), np.int64)
    touched, column_marks = np.empty(len(passed), np.int64), np.full(shape[1], -1)
    for index in range(len(passed)):
        first, stop, others = rows.starts[index], rows.starts[index + 1], 0
        for at in range(first, stop):
            link = heads[rows.items[at]]
            while link >= 0:
                if not shared_rows[owners[link]]:
                    touched[others], others = owners[link], others + 1
                shared_rows[owners[link]] += 1
                link = links[link]
        for at in range(columns.starts[index], columns.starts[index + 1]):
            column_marks[columns.items[at]] = index
        area, distinct = (stop - first) * (columns.starts[index + 1] - columns.starts[index]), True
        for place in range(others):
            other, shared = touched[place], 0
            start, end = columns.starts[other], columns.starts[other + 1]
            for at in range(start, end if distinct else start):
                shared += shared_rows[other] * (column_marks[columns.items[at]] == index)
            other_area = (rows.starts[other + 1] - rows.starts[other]) * (end - start)
            distinct &= 4 * shared <= min(area, other_area)
            shared_rows[other] = 0
        if distinct:
            passed[count], count = index, count + 1
            if count == most:
                break
            for at in range(first, stop if grow or index < given else first):
                links[at], owners[at], heads[rows.items[at]] = heads[rows.items[at]], index, at
    return passed[:count]
