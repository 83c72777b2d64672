"""The cheap screen for a candidate column: count before comparing.

A group is cut into strips at least half a window wide in the seed's order, and each strip is
counted into quarter-window bins of the new column's difference. A bicluster lies within three
neighbouring strips and five neighbouring bins, so a gene in no such box of `min_genes` is in no
bicluster. The bins wrap around, which only adds to the counts.
"""

from typing import Any

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.bitsets import fill, list_members
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.vectors import (
    LANES,
    at_most,
    greater,
    load,
    plus,
    shifted,
    store,
    zeros_for,
)
from dmc.mining.kernels.workspace import BINS, MAX_COUNT, MIN_STRIP, Strips, Workspace

BIN_SHIFT = 6  # bins of 64 coarse units
WORDS = BINS // LANES


@inner
def cut_strips(problem: Problem, work: Workspace, group: np.ndarray) -> int:
    """Lay a group out for `screen`, and give the number of strips."""
    strips, order, reach = work.strips, work.order, work.state[0].reach
    first_column, size = problem.coarse[work.chosen[0]], list_members(group, strips.positions)
    count, start, start_key, previous_key = 0, -MIN_STRIP, -reach, -1
    for index in range(size):
        gene, key = order.genes[strips.positions[index]], order.keys[strips.positions[index]]
        if index >= start + MIN_STRIP and 2 * (key - start_key) >= reach and key > previous_key:
            strips.starts[count], start, start_key = index, index, key
            count += 1
        strips.genes[index], strips.base[index] = gene, first_column[gene]
        previous_key = key
    strips.starts[count] = size
    work.state[0].effort += 6 * size
    return count


@inner
def screen(strips: Strips, count: int, values: np.ndarray, min_genes: int, kept: np.ndarray) -> int:
    """Write to `kept` the genes that lie in a full enough box, and give the effort."""
    counts, genes, base, starts = strips.counts, strips.genes, strips.base, strips.starts
    for strip in range(count + 2):
        bins = counts[BINS * strip :]
        for word in range(WORDS):
            store(bins, LANES * word, zeros_for(bins))
        for index in range(starts[min(strip, count)], starts[min(strip + 1, count)]):
            bins[_bin(values[genes[index]], base[index])] += 1

    full = strips.full[: WORDS * (count + 2)]
    fill(full, 0)
    for strip in range(max(count - 2, 1)):
        inside = strips.starts[min(strip + 3, count)] - strips.starts[strip]
        if inside > MAX_COUNT:  # the counts may have overflowed
            fill(full[WORDS * strip : WORDS * (strip + 3)], 3 * BINS)
        elif inside >= min_genes and _has_tall_bin(counts, strip, min_genes):
            _mark_boxes(counts, strip, min_genes, full)

    fill(kept, 0)
    for strip in range(count):
        at = np.uint64(WORDS * strip)
        if full[at] | full[at + np.uint64(1)] | full[at + np.uint64(2)] | full[at + np.uint64(3)]:
            for index in range(strips.starts[strip], strips.starts[strip + 1]):
                cell = BINS * np.uint32(strip) + _bin(values[genes[index]], base[index])
                position = strips.positions[index]
                kept[position >> 6] |= ((full[cell >> 6] >> (cell & 63)) & 1) << (position & 63)
    return 2 * starts[count] + 60 * count + 100


@inlined
def _bin(value: int, base: int) -> int:
    return ((value - base) >> BIN_SHIFT) & (BINS - 1)


@inlined
def _has_tall_bin(counts: np.ndarray, strip: int, least: int) -> bool:
    tallest = zeros_for(counts)
    for word in range(WORDS):
        tallest = greater(tallest, _three_strips(counts, WORDS * strip + word))
    return at_most((least + 4) // 5, tallest) != 0


@inlined
def _mark_boxes(counts: np.ndarray, strip: int, least: int, full: np.ndarray) -> None:
    """Mark the cells of the full boxes that start in a strip."""
    first = following = _three_strips(counts, WORDS * strip)
    for word in range(WORDS):
        lanes = following
        following = _three_strips(counts, WORDS * strip + word + 1) if word < WORDS - 1 else first
        starts = at_most(least, sliding_sums(lanes, following, 5))
        if starts:
            spilled = (starts >> 60) & 15
            covered = starts | starts << 1 | starts << 2 | starts << 3 | starts << 4
            for row in range(WORDS * strip, WORDS * (strip + 3), WORDS):
                full[row + word] |= covered
                full[row + (word + 1) % WORDS] |= (
                    spilled | spilled >> 1 | spilled >> 2 | spilled >> 3
                )


@inlined
def _three_strips(counts: np.ndarray, word: int) -> Any:
    at = LANES * word
    return plus(plus(load(counts, at), load(counts, at + BINS)), load(counts, at + 2 * BINS))


@inlined
def sliding_sums(lanes: Any, following: Any, bins: int) -> Any:
    """For each of 64 bins, the total of so many bins from it on."""
    total = lanes
    for _ in range(bins - 1):
        lanes, following = shifted(lanes, following), shifted(following, following)
        total = plus(total, lanes)
    return total
