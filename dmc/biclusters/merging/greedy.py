"""The order of merges: the free ones, then always the pair with the smallest share."""

import logging
from functools import lru_cache, partial
from heapq import heappop, heappush

import numpy as np

from dmc.biclusters.merging.blocks import COLUMNS, ROWS, Blocks, make_blocks, side_of
from dmc.biclusters.merging.free import HashTables, make_tables, merge_free, merge_pair
from dmc.biclusters.merging.partners import NONE, find_partners, make_partners
from dmc.biclusters.order import result_order
from dmc.biclusters.ragged import Ragged

BATCH = 256  # blocks in one compiled call, which Ctrl-C cannot interrupt
MANY = 200_000  # blocks left after the free merges; more are worth a warning

log = logging.getLogger(__name__)


def merge_overlapping(
    rows: Ragged, columns: Ragged, shape: tuple[int, ...], limit: float
) -> tuple[Ragged, Ragged, np.ndarray, np.ndarray]:
    """Merge while a pair's share is below `limit`.

    Gives the rows and columns of what is left, the earliest given position that went into each
    (in that order), and whether each is a union.
    """
    blocks = make_blocks(rows, columns, result_order(rows, columns), shape)
    tables = make_tables(blocks)
    for first in range(0, blocks.n_given, BATCH):
        merge_free(blocks, tables, first, min(first + BATCH, blocks.n_given))
    _merge_cheapest_first(blocks, tables, limit)
    left = np.flatnonzero(blocks.alive)
    left = left[np.argsort(blocks.origins[left])]
    rows, columns = side_of(blocks, left, ROWS), side_of(blocks, left, COLUMNS)
    return rows, columns, blocks.origins[left], left >= blocks.n_given


def _merge_cheapest_first(blocks: Blocks, tables: HashTables, limit: float) -> None:
    """The queue has each block's best pair.

    If the partner has since merged, the entry is still a lower bound for the block's other pairs,
    so the search is repeated only once that entry comes up.
    """
    partners = make_partners(blocks, tables.uses, limit)
    queue: list[tuple[float, bytes, bytes, int, int]] = []
    key = lru_cache(4096)(partial(_order_key, blocks))  # many entries share a large partner's

    def search(which: np.ndarray) -> None:
        find_partners(blocks, partners, which)
        for block in which[partners.best[which] != NONE].tolist():
            partner = int(partners.best[block])
            first, second = sorted([key(block), key(partner)])
            heappush(queue, (float(partners.shares[block]), first, second, block, partner))

    living = np.flatnonzero(blocks.alive)
    if len(living) > MANY:
        log.warning(
            "Merging %s unlike biclusters may take many minutes. Deleting first is far quicker.",
            f"{len(living):,}",
        )
    for first in range(0, len(living), BATCH):
        search(living[first : first + BATCH])
    while queue:
        *_, block, partner = heappop(queue)
        if blocks.alive[block]:
            if blocks.alive[partner]:
                block = merge_pair(blocks, tables, block, partner)
            search(np.array([block]))


def _order_key(blocks: Blocks, block: int) -> bytes:
    """Bytes that sort in result order."""
    width, height = blocks.sizes[block].tolist()
    lines = (blocks.lines[blocks.starts[block] : blocks.starts[block + 1]] + 1).astype(">u4")
    size = (2**63 - width * height).to_bytes(8)
    return size + lines[:width].tobytes() + bytes(4) + lines[width:].tobytes()
