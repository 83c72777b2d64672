"""Biclusters while they merge, called blocks, and the union that is being built from some of them.

A block is a sorted run of *lines*: its columns, then its rows, numbered on from the last column.
Blocks never change. A merge ends its parts and adds their union under the next number.
"""

from typing import NamedTuple

import numpy as np

from dmc.biclusters.order import compare_sets
from dmc.biclusters.ragged import Ragged
from dmc.jit import inner, kernel

COLUMNS, ROWS = 0, 1
MADE, ENDED = 0, 1


class Blocks(NamedTuple):
    n_columns: int
    n_given: int  # the first blocks are the given ones, in result order
    counts: np.ndarray  # of blocks MADE, which is the next union's number, and of those ENDED
    lines: np.ndarray
    starts: np.ndarray  # into lines; the entry after the last block is where free room begins
    sizes: np.ndarray  # by block and side
    alive: np.ndarray
    origins: np.ndarray  # the least origin among a block's parts
    marked: np.ndarray  # by line: whether it is in the union, or in the block under comparison
    union: np.ndarray  # the union's lines, as they joined


def make_blocks(rows: Ragged, columns: Ragged, order: np.ndarray, shape: tuple[int, ...]) -> Blocks:
    n, capacity = rows.n_sets, 2 * rows.n_sets + 1
    blocks = Blocks(
        n_columns=shape[1],
        n_given=n,
        counts=np.array([n, 0]),
        # Living blocks never hold more lines than were given, so half of this can be freed.
        lines=np.empty(2 * (len(rows.items) + len(columns.items)), np.int32),
        starts=np.zeros(capacity + 1, np.int64),
        sizes=np.zeros((capacity, 2), np.int32),
        alive=np.arange(capacity) < n,
        origins=np.resize(order, capacity),
        marked=np.zeros(sum(shape), np.uint8),
        union=np.empty(sum(shape), np.int32),
    )
    blocks.sizes[:n] = np.column_stack([columns.sizes, rows.sizes])[order]
    np.cumsum(blocks.sizes[:n].sum(axis=1), out=blocks.starts[1 : n + 1])
    _copy_in(blocks, rows, columns)
    return blocks


def side_of(blocks: Blocks, which: np.ndarray, side: int) -> Ragged:
    """The columns or the rows of these blocks."""
    firsts = blocks.starts[which] + side * blocks.sizes[which, COLUMNS]
    sets = Ragged.gather(blocks.lines, firsts, blocks.sizes[which, side])
    sets.items[:] -= side * blocks.n_columns
    return sets


@kernel
def _copy_in(blocks: Blocks, rows: Ragged, columns: Ragged) -> None:
    for block in range(blocks.n_given):
        given = blocks.origins[block]
        first, stop = span(blocks, block, COLUMNS)
        for at in range(first, stop):
            blocks.lines[at] = columns.items[columns.starts[given] + at - first]
        first, stop = span(blocks, block, ROWS)
        for at in range(first, stop):
            blocks.lines[at] = rows.items[rows.starts[given] + at - first] + blocks.n_columns


@inner
def span(blocks: Blocks, block: int, side: int) -> tuple[int, int]:
    first = blocks.starts[block] + side * blocks.sizes[block, COLUMNS]
    return first, first + blocks.sizes[block, side]


@inner
def count_marked(blocks: Blocks, block: int, side: int) -> int:
    first, stop = span(blocks, block, side)
    total = 0
    for at in range(first, stop):
        total += blocks.marked[blocks.lines[at]]
    return total


@inner
def precedes(blocks: Blocks, a: int, b: int) -> bool:
    """Whether block `a` comes before block `b` in result order."""
    sizes = blocks.sizes
    sign = sizes[b, COLUMNS] * sizes[b, ROWS] - sizes[a, COLUMNS] * sizes[a, ROWS]
    for side in range(2):
        if sign == 0:
            (i, i_stop), (j, j_stop) = span(blocks, a, side), span(blocks, b, side)
            sign = compare_sets(blocks.lines, i, i_stop, j, j_stop)
    return sign < 0


@inner
def absorb(blocks: Blocks, owner: int, block: int) -> None:
    """End a block whose lines `owner` has."""
    blocks.alive[block] = False
    blocks.counts[ENDED] += 1
    blocks.origins[owner] = min(blocks.origins[owner], blocks.origins[block])


@inner
def begin_union(blocks: Blocks, block: int) -> None:
    union = blocks.counts[MADE]
    blocks.sizes[union, COLUMNS] = blocks.sizes[union, ROWS] = 0
    blocks.origins[union] = blocks.origins[block]
    add_to_union(blocks, block)


@inner
def add_to_union(blocks: Blocks, block: int) -> None:
    union, sizes = blocks.counts[MADE], blocks.sizes
    for at in range(blocks.starts[block], blocks.starts[block + 1]):
        line = blocks.lines[at]
        if not blocks.marked[line]:
            blocks.marked[line] = 1
            blocks.union[sizes[union, COLUMNS] + sizes[union, ROWS]] = line
            sizes[union, int(line >= blocks.n_columns)] += 1
    absorb(blocks, union, block)


@inner
def set_marks(blocks: Blocks, block: int, mark: int) -> None:
    for at in range(blocks.starts[block], blocks.starts[block + 1]):
        blocks.marked[blocks.lines[at]] = mark


@inner
def end_union(blocks: Blocks) -> int:
    """Store the union as a block, and give its number."""
    block = blocks.counts[MADE]
    if blocks.starts[block] + blocks.sizes[block, 0] + blocks.sizes[block, 1] > len(blocks.lines):
        _reclaim(blocks)
    at = blocks.starts[block]
    for line in range(len(blocks.marked)):
        if blocks.marked[line]:
            blocks.marked[line] = 0
            blocks.lines[at] = line
            at += 1
    blocks.starts[block + 1] = at
    blocks.alive[block] = True
    blocks.counts[MADE] += 1
    return block


@inner
def _reclaim(blocks: Blocks) -> None:
    """Slide the living blocks' lines over those of the others."""
    free = 0
    for block in range(blocks.counts[MADE]):
        first, stop = blocks.starts[block], blocks.starts[block + 1]
        blocks.starts[block] = free
        if blocks.alive[block]:
            for at in range(first, stop):
                blocks.lines[free] = blocks.lines[at]
                free += 1
    blocks.starts[blocks.counts[MADE]] = free
