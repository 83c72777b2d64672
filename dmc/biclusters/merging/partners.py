"""Each block's best partner, looked for only among blocks that have a row in common with it.

A pair belongs to the block with the higher number, so every pair is measured from one side only.
A block so tall that most others have one of its rows goes through all blocks instead.
"""

from typing import NamedTuple

import numpy as np

from dmc.biclusters.merging.blocks import (
    COLUMNS,
    ROWS,
    Blocks,
    absorb,
    count_marked,
    precedes,
    set_marks,
    span,
)
from dmc.jit import inner, kernel

NONE = -1
TALL = 16  # times the median height


class Partners(NamedTuple):
    limit: float
    tall: float  # from this height on, columns alone rule out most partners
    best: np.ndarray  # by block: its partner of the smallest share under the limit, or NONE
    shares: np.ndarray
    holders: np.ndarray  # for each row, the blocks that have it, ascending
    starts: np.ndarray  # into holders, by line
    stops: np.ndarray
    column_masks: np.ndarray  # by block: a bit for each of its columns, wrapped into 64
    common_rows: np.ndarray  # by block; zero between searches
    touched: np.ndarray
    entered: np.ndarray  # all blocks that are in holders, ascending
    n_entered: np.ndarray  # one number


def make_partners(blocks: Blocks, uses: np.ndarray, limit: float) -> Partners:
    """`uses` counts each line's holders, or more. A union never adds to that number."""
    capacity = len(blocks.alive)
    room = uses + uses // 4  # with some to spare, ended blocks seldom need clearing out
    starts = np.concatenate([[0], np.cumsum(room)])
    return Partners(
        limit=limit,
        tall=TALL * float(np.median(blocks.sizes[blocks.alive, ROWS])),
        best=np.full(capacity, NONE),
        shares=np.zeros(capacity),
        holders=np.empty(starts[-1], np.uint32),
        starts=starts,
        stops=starts[:-1].copy(),
        column_masks=np.zeros(capacity, np.uint64),
        common_rows=np.zeros(capacity, np.int32),
        touched=np.empty(capacity, np.uint32),
        entered=np.empty(capacity, np.uint32),
        n_entered=np.zeros(1, np.int64),
    )


@kernel
def find_partners(blocks: Blocks, partners: Partners, which: np.ndarray) -> None:
    """Search for these blocks. All living blocks with lower numbers have been searched for."""
    for block in which:
        if blocks.alive[block]:
            if not partners.column_masks[block]:
                _enter(blocks, partners, block)
            set_marks(blocks, block, 1)
            counted = blocks.sizes[block, ROWS] < partners.tall or (
                _count_holders(blocks, partners, block) < partners.n_entered[0]
            )
            if counted:
                others = partners.touched[: _count_common_rows(blocks, partners, block)]
            else:
                partners.n_entered[0] = _drop_ended(
                    blocks, partners.entered[: partners.n_entered[0]]
                )
                others = partners.entered[: partners.n_entered[0]]
            _choose(blocks, partners, block, others, counted)
            set_marks(blocks, block, 0)


@inner
def _enter(blocks: Blocks, partners: Partners, block: int) -> None:
    holders, starts, stops = partners.holders, partners.starts, partners.stops
    for line in blocks.lines[blocks.starts[block] : blocks.starts[block + 1]]:
        if line < blocks.n_columns:
            partners.column_masks[block] |= np.uint64(1) << np.uint64(line & 63)
            continue
        if stops[line] == starts[line + 1]:  # then the block is a union, and a part is in there
            stops[line] = starts[line] + _drop_ended(blocks, holders[starts[line] : stops[line]])
        holders[stops[line]] = block
        stops[line] += 1
    partners.entered[partners.n_entered[0]] = block
    partners.n_entered[0] += 1


@inner
def _drop_ended(blocks: Blocks, listed: np.ndarray) -> int:
    """Move the living blocks to the front of a list, and count them."""
    living = 0
    for block in listed:
        listed[np.uint64(living)] = block
        living += blocks.alive[block]
    return living


@inner
def _count_holders(blocks: Blocks, partners: Partners, block: int) -> int:
    first, stop = span(blocks, block, ROWS)
    total = 0
    for row in blocks.lines[first:stop]:
        total += partners.stops[row] - partners.starts[row]
    return total


@inner
def _count_common_rows(blocks: Blocks, partners: Partners, block: int) -> int:
    """Fill `common_rows` and `touched`, and give the number of blocks touched."""
    common_rows, touched, n_touched = partners.common_rows, partners.touched, 0
    first, stop = span(blocks, block, ROWS)
    for row in blocks.lines[first:stop]:
        for other in partners.holders[partners.starts[row] : partners.stops[row]]:
            if other >= block:
                break
            touched[np.uint64(n_touched)] = other  # an unsigned index needs no test for negatives
            n_touched += common_rows[other] == 0
            common_rows[other] += 1
    return n_touched


@inner
def _choose(
    blocks: Blocks, partners: Partners, block: int, others: np.ndarray, counted: bool
) -> None:
    """Set a block's best partner, and end the blocks that it holds."""
    sizes, column_masks, common_rows = blocks.sizes, partners.column_masks, partners.common_rows
    width, height, mask = sizes[block, COLUMNS], sizes[block, ROWS], column_masks[block]
    best, least = NONE, partners.limit
    for other in others:
        if other >= block:
            break
        rows, other_mask = height, column_masks[other]
        if counted:
            rows, common_rows[other] = common_rows[other], 0
            if not mask & other_mask:
                continue
        # The share only rises as less is in common, and a bit in one mask alone is a column in
        # one block alone. So these bounds settle most pairs without reading their lines.
        other_width, other_height = sizes[other, COLUMNS], sizes[other, ROWS]
        rows, outside = min(rows, other_height), _count_bits(other_mask & ~mask)
        most_cells = (height + other_height) * (width + other_width)
        if not counted and (height - rows) * outside > least * most_cells:
            continue
        columns = min(width - _count_bits(mask & ~other_mask), other_width - outside)
        share = _share(height, width, other_height, other_width, rows, columns)
        if share > least or not blocks.alive[other]:
            continue
        columns = count_marked(blocks, other, COLUMNS)
        if columns > 0 and not counted:
            rows = count_marked(blocks, other, ROWS)
        share = _share(height, width, other_height, other_width, rows, columns)
        if rows == other_height and columns == other_width:
            absorb(blocks, block, other)
        elif min(rows, columns) > 0 and (
            share < least or (share == least and best != NONE and precedes(blocks, other, best))
        ):
            best, least = other, share
    partners.best[block], partners.shares[block] = best, least


@inner
def _share(a_rows: int, a_cols: int, b_rows: int, b_cols: int, rows: int, cols: int) -> float:
    """The share of two blocks' bounding submatrix that is in neither, given what is in both."""
    neither = (a_rows - rows) * (b_cols - cols) + (b_rows - rows) * (a_cols - cols)
    return neither / ((a_rows + b_rows - rows) * (a_cols + b_cols - cols))


@inner
def _count_bits(word: np.uint64) -> np.int64:
    """Sum the bits in pairs, then fours, then bytes. LLVM turns this into one instruction."""
    fours = np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & fours) + ((word >> np.uint64(2)) & fours)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
