"""All the memory that one task's search uses. Kernels allocate nothing."""

from typing import Any, NamedTuple

import numpy as np

from dmc.jit import inner
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.vectors import LANES

RADIX_BITS = 11
BINS = 256  # of a strip
MIN_STRIP = 32  # genes; shorter strips cost more to sum than they gain
PARTNER_ROWS = 4096
MAX_COUNT = 2**15 - 1

# What a frame's children are: seed pairs; unconnected parts of a group; more columns and then
# slabs of genes; the genes that extend a clique.
SEEDS, PARTS, COLUMNS, CLIQUE = range(4)

# Rows of `Workspace.bitsets`. The last three hold a number for each word: see `find_bands`.
ALIVE, REACHED, PENDING, SPARE, BAND_STARTS, BAND_STOPS, FIRST_IN_REACH = range(7)


# The parts of a workspace whose need depends on the data.
GROWING = (
    "frames",
    "candidates",
    "pool",
    "table",
    "exact_table",
    "lane_values",
    "colours",
    "adjacency",
)


def _record(*fields: str) -> np.dtype:
    return np.dtype([(field, np.int64) for field in fields], align=True)


FRAME = _record(
    "kind",
    "count",  # of its children
    "next",  # the child being searched
    "stop",  # the first child that is not this task's
    "chosen",  # how many of `Workspace.chosen` are its columns
    "first",  # its candidates are `Workspace.candidates[first:last]`
    "last",
    "branches",  # how many of those are children
    "group",  # where its bitsets start in the pool
    "top",  # where they end
)
CANDIDATE = _record(
    "column",
    "group",  # where in the pool the genes are that remain if the column is added
    "size",
    "peeled",  # whether they are known to be a core
)
STATE = _record(
    "depth",  # of the top frame
    "effort",  # roughly, processor cycles
    "size",  # of the seed's group
    "words",  # in a bitset over the seed's group
    "reach",  # the most that the keys of two compatible genes differ
    "slab_length",
    "found",
    "least_area",  # smaller biclusters are of no interest
    "restored",  # how many frames have been rebuilt from the task's path
    "room",  # after OutOfRoom, the length of the buffer that was too short
    "wanted",
)


class OutOfRoom(Exception):
    """The task needs a larger workspace."""


class Order(NamedTuple):
    """The seed's group, by the pair's difference. Groups below it are bitsets of its positions."""

    genes: np.ndarray
    keys: np.ndarray


class Listing(NamedTuple):
    """The members of one group."""

    positions: np.ndarray
    genes: np.ndarray


class Strips(NamedTuple):
    """A group laid out for counting. The first three have an item for each gene."""

    positions: np.ndarray
    genes: np.ndarray
    base: np.ndarray  # its coarse value in the first column
    starts: np.ndarray
    counts: np.ndarray
    full: np.ndarray  # a bit for each count


class Found(NamedTuple):
    """The biclusters so far: their members back to back, and where each one starts."""

    genes: np.ndarray
    gene_starts: np.ndarray
    columns: np.ndarray
    column_starts: np.ndarray


class Workspace(NamedTuple):
    state: np.ndarray
    frames: np.ndarray
    chosen: np.ndarray
    candidates: np.ndarray
    pool: np.ndarray
    order: Order
    listing: Listing
    strips: Strips
    partners: np.ndarray  # a bitset of columns: see `pairs.py`
    partner_rows: np.ndarray
    partner_rows_about: np.ndarray  # for each, its column and how much has been tested
    # Scratch: nothing in these outlives the step that wrote it.
    numbers: np.ndarray
    degrees: np.ndarray
    lanes_uncoloured: np.ndarray
    lane_values: np.ndarray
    colours: np.ndarray
    bitsets: np.ndarray
    table: np.ndarray
    exact_table: np.ndarray
    # The slab whose cliques are being searched.
    slab_genes: np.ndarray
    adjacency: np.ndarray


def make_workspace(problem: Problem) -> Workspace:
    """The GROWING parts start at a size that is mostly enough. Untouched pages cost nothing."""
    columns, genes = problem.exact.shape
    padded = (max(genes, columns, 2**RADIX_BITS) // LANES + 2) * LANES
    words, strips = padded // LANES, genes // MIN_STRIP + 4
    kept_rows = min(columns, PARTNER_ROWS) if genes < columns else 1
    return Workspace(
        state=np.zeros(1, STATE),
        frames=np.zeros(64, FRAME),
        chosen=np.empty(columns + 1, np.uint32),
        candidates=np.empty(8 * columns, CANDIDATE),
        pool=np.empty((4 * columns + 256) * words, np.int64),
        order=Order(np.empty(padded, np.uint32), np.empty(padded, np.uint32)),
        listing=Listing(np.empty(padded, np.uint32), np.empty(padded, np.uint32)),
        strips=Strips(
            **{name: np.empty(padded, np.uint32) for name in Strips._fields[:4]},
            counts=_aligned(strips * BINS, np.int16),
            full=np.empty(strips * BINS // LANES, np.int64),
        ),
        partners=np.full(columns // LANES + 1, -1),
        partner_rows=np.empty((kept_rows, columns // LANES + 1), np.int64),
        partner_rows_about=np.full((kept_rows, 2), -1),
        numbers=np.empty(padded, np.int32),
        degrees=_aligned(padded, np.int16),
        lanes_uncoloured=np.empty(padded, np.int64),
        lane_values=_aligned(2**16, np.int16),
        colours=_aligned(2**16, np.int16),
        bitsets=np.empty((7, max(words, problem.positions // LANES + 1)), np.int64),
        table=_aligned(16 * padded, np.int16),
        exact_table=_aligned(2**16, np.float64),
        slab_genes=np.empty(padded, np.uint32),
        adjacency=np.empty(2**16, np.int64),
    )


def _aligned(length: int, dtype: Any) -> np.ndarray:
    """Vectors load twice as fast if none straddles two of the cache's 64-byte lines."""
    size = length * np.dtype(dtype).itemsize
    spare = np.empty(size + 64, np.uint8)
    start = -spare.__array_interface__["data"][0] % 64
    return spare[start : start + size].view(dtype)


def enlarged(work: Workspace) -> Workspace:
    """After OutOfRoom, the same workspace with room to take that step again."""
    room, wanted = work.state[["room", "wanted"]].item()
    for name in GROWING:
        if len(old := getattr(work, name)) == room:
            new: Any = _aligned(max(wanted, 2 * room), old.dtype)
            new[:room] = old
            work = work._replace(**{name: new})
    return work


def make_found(problem: Problem, items: int = 2**19) -> Found:
    columns, genes = problem.exact.shape
    found = Found(
        np.empty(items + genes, np.int32),
        np.empty(items // 2 + 2, np.int64),
        np.empty(items + columns, np.int32),
        np.empty(items // 2 + 2, np.int64),
    )
    found.gene_starts[0] = found.column_starts[0] = 0
    return found


@inner
def reserve(work: Workspace, buffer: np.ndarray, length: int) -> None:
    """Insist on a length for one of the GROWING parts."""
    if length > len(buffer):
        work.state[0].room, work.state[0].wanted = len(buffer), length
        raise OutOfRoom
