"""Merges that add no cell, which are most of those among near copies, found by hashing.

Two blocks with a cell in common merge for free if they have the same columns or the same rows
(twins), or if one holds the other. The first block in result order that has such a partner takes
it, is larger for it, and so stays first until it has no partner left. A block that it holds changes
nothing, and can be taken at any time. None holds it: that one would have come earlier.
"""

from typing import NamedTuple

import numpy as np

from dmc.biclusters.merging.blocks import (
    COLUMNS,
    ENDED,
    MADE,
    ROWS,
    Blocks,
    absorb,
    add_to_union,
    begin_union,
    count_marked,
    end_union,
    precedes,
    set_marks,
    span,
)
from dmc.jit import inner, kernel

ANCHOR, END = 2, -1


class HashTables(NamedTuple):
    """Three hash tables of blocks: by columns, by rows, and by one of their cells, the anchor.

    A bucket is a chain of links: the unions first, then the given blocks in result order.
    """

    codes: np.ndarray  # a random number for each line; a set's hash is the sum of its codes
    uses: np.ndarray  # how many given blocks have each line
    hashes: np.ndarray  # by table and block
    links: np.ndarray  # by table: each block's successor, then each bucket's first block
    n_buckets: int


def make_tables(blocks: Blocks) -> HashTables:
    capacity, n_lines = len(blocks.alive), len(blocks.marked)
    n_buckets = 1 << capacity.bit_length()
    tables = HashTables(
        codes=np.random.default_rng(0).integers(2**32, size=n_lines),
        uses=np.zeros(n_lines, np.int64),
        hashes=np.empty((3, capacity), np.int64),
        links=np.full((3, capacity + n_buckets), END, np.int32),
        n_buckets=n_buckets,
    )
    _insert_given(blocks, tables)
    return tables


@kernel
def _insert_given(blocks: Blocks, tables: HashTables) -> None:
    for at in range(blocks.starts[blocks.n_given]):
        tables.uses[blocks.lines[at]] += 1
    for block in range(blocks.n_given - 1, -1, -1):
        _insert(blocks, tables, block)


@kernel
def merge_free(blocks: Blocks, tables: HashTables, first: int, stop: int) -> None:
    """Make every free merge of these given blocks. Those before them have none left."""
    for block in range(first, stop):
        if blocks.alive[block]:
            begin_union(blocks, block)
            ended = blocks.counts[ENDED]
            _absorb_twins(blocks, tables)
            _absorb_anchored(blocks, tables)
            if blocks.counts[ENDED] > ended:
                _insert(blocks, tables, end_union(blocks))
            else:
                blocks.alive[block] = True
                set_marks(blocks, block, 0)


@kernel
def merge_pair(blocks: Blocks, tables: HashTables, a: int, b: int) -> int:
    """Merge two blocks, and then the twins of their union. Gives the new block."""
    begin_union(blocks, a)
    add_to_union(blocks, b)
    _absorb_twins(blocks, tables)
    union = end_union(blocks)
    _insert(blocks, tables, union)
    return union


@inner
def _bucket(tables: HashTables, code: int) -> int:
    return tables.hashes.shape[1] + (code & (tables.n_buckets - 1))


@inner
def _insert(blocks: Blocks, tables: HashTables, block: int) -> None:
    tables.hashes[ANCHOR, block] = 0
    for side in range(2):
        first, stop = span(blocks, block, side)
        code, rarest = 0, blocks.lines[first]
        for line in blocks.lines[first:stop]:
            code += tables.codes[line]
            if tables.uses[line] < tables.uses[rarest]:
                rarest = line
        tables.hashes[side, block] = code
        # The rarest cell is seldom in a union that does not hold the whole block.
        tables.hashes[ANCHOR, block] += tables.codes[rarest]
    for table in range(3):
        bucket = _bucket(tables, tables.hashes[table, block])
        tables.links[table, block] = tables.links[table, bucket]
        tables.links[table, bucket] = block


@inner
def _next_alive(blocks: Blocks, tables: HashTables, table: int, link: int) -> int:
    """The living block after a block or bucket. Others are cut out of the chain on the way."""
    block = tables.links[table, link]
    while block != END and not blocks.alive[block]:
        block = tables.links[table, block]
    tables.links[table, link] = block
    return block


@inner
def _absorb_twins(blocks: Blocks, tables: HashTables) -> None:
    """Add the union's first twin to it until it has none."""
    sizes = blocks.sizes[blocks.counts[MADE]]
    column_code = row_code = hashed = 0
    while True:
        for line in blocks.union[hashed : sizes[COLUMNS] + sizes[ROWS]]:
            column_code += tables.codes[line] * (line < blocks.n_columns)
            row_code += tables.codes[line] * (line >= blocks.n_columns)
            hashed += 1
        twin = END
        for side in range(2):
            twin = _first_twin(blocks, tables, side, row_code if side else column_code, twin)
        if twin == END:
            return
        add_to_union(blocks, twin)


@inner
def _first_twin(blocks: Blocks, tables: HashTables, side: int, code: int, best: int) -> int:
    """The earliest of `best` and the twins on this side that would make the union grow."""
    union, sizes = blocks.counts[MADE], blocks.sizes
    block = _next_alive(blocks, tables, side, _bucket(tables, code))
    while block != END:
        if tables.hashes[side, block] == code and (
            sizes[block, side] == sizes[union, side] == count_marked(blocks, block, side)
        ):
            common = count_marked(blocks, block, 1 - side)
            if common == sizes[block, 1 - side]:
                absorb(blocks, union, block)
            elif common > 0:
                if best == END or precedes(blocks, block, best):
                    best = block
                if block < blocks.n_given:
                    break
        block = _next_alive(blocks, tables, side, block)
    return best


@inner
def _absorb_anchored(blocks: Blocks, tables: HashTables) -> None:
    """End the blocks that the union holds. Each has its anchor among the union's cells."""
    union = blocks.counts[MADE]
    lines = blocks.union[: blocks.sizes[union, COLUMNS] + blocks.sizes[union, ROWS]]
    for column in lines:
        if column < blocks.n_columns:
            for row in lines:
                if row >= blocks.n_columns:
                    _absorb_held(blocks, tables, tables.codes[column] + tables.codes[row])


@inner
def _absorb_held(blocks: Blocks, tables: HashTables, anchor: int) -> None:
    block = _next_alive(blocks, tables, ANCHOR, _bucket(tables, anchor))
    while block != END:
        if tables.hashes[ANCHOR, block] == anchor:
            at, stop = blocks.starts[block], blocks.starts[block + 1]
            while at < stop and blocks.marked[blocks.lines[at]]:
                at += 1
            if at == stop:
                absorb(blocks, blocks.counts[MADE], block)
        block = _next_alive(blocks, tables, ANCHOR, block)
