"""The objects to cluster, samples or genes, taken from the preprocessed matrix."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from dmc.ensemble.sources import Source
from dmc.ensemble.views import Profiles, join_sources
from dmc.io.convert import BLOCK_CELLS, row_blocks
from dmc.matrix import Matrix
from dmc.preprocess.preprocessed import Preprocessed

MOST_FEATURES = 5000
ENOUGH_SAMPLES, MOST_CELLS = 5000, 10_000_000  # past both, the other samples are not clustered


class Objects(NamedTuple):
    """`values` is objects by features; `positions` and `features` count as the input does."""

    values: np.ndarray
    positions: np.ndarray
    features: np.ndarray
    kind: str  # as in `Profiles`
    offsets: np.ndarray | None  # what preprocessing took from each sample as a whole
    others: np.ndarray  # the positions of samples that are left to follow their neighbours
    # If there are several: each one's columns, its kind, and a mask of the samples that it has.
    sources: tuple[tuple[slice, str, np.ndarray], ...] = ()

    def profiles(self) -> Profiles:
        """The values with the samples' offsets back in, unless these outweigh a gene's variation.

        Among selected genes a modest level often goes with the subtype, so the views that are not
        correlations may see it. It never counts as structure.
        """
        if self.sources:
            # Stand-ins add no information, so a source weighs as its share of the samples.
            return join_sources(
                [
                    Profiles(self.values[:, at], kind, weight=float(present.mean()))
                    for at, kind, present in self.sources
                ]
            )
        if self.offsets is None or np.median(self.values.var(0)) < self.offsets.var():
            return Profiles(self.values, self.kind)
        return Profiles(self.values + self.offsets[:, None], self.kind)

    def measured_parts(self, least: int) -> Iterator[tuple[np.ndarray, Profiles]]:
        """Sets of at least so many rows, each with the sources that need no stand-in for them.

        They are each source's samples, and those that all have.
        """
        masks = [present for _, _, present in self.sources]
        masks.append(np.all(masks, axis=0))
        for mask in {mask.tobytes(): mask for mask in masks if mask.sum() >= least}.values():
            whole = [
                Profiles(self.values[mask, at], kind)
                for at, kind, present in self.sources
                if present[mask].all()
            ]
            yield np.flatnonzero(mask), join_sources(whole)


def objects_of(
    sources: list[Source],
    preprocessed: Preprocessed,
    matrix: Matrix,
    axis: str,
    within: np.ndarray | None = None,
) -> Objects:
    """Of very many features, the most variable are kept. `within` picks objects by position."""
    table, positions, features = by_object(preprocessed, axis)
    if within is not None:
        chosen = np.isin(positions, within)
        table, positions = table[chosen], positions[chosen]
    if axis == "genes":
        order, core = _content_order([table]), most_variable(table)
        values = np.ascontiguousarray(table[np.ix_(order, core)])
        return Objects(values, positions[order], features[core], "genes", None, positions[:0])
    # As read, since corrections sum over the samples, and so round by their order.
    groups = np.array_split(positions, min(len(positions), 1 + table.size // BLOCK_CELLS))
    order = _content_order(matrix.take(features, group).T for group in groups)
    cores = [source.rows.start + most_variable(table[:, source.rows]) for source in sources]
    core, ends = np.concatenate(cores), np.cumsum([0, *map(len, cores)])
    most = max(ENOUGH_SAMPLES, MOST_CELLS // len(core))
    order, others = order[:most], positions[np.sort(order[most:])]
    values, kinds = np.ascontiguousarray(table[np.ix_(order, core)]), [s.kind for s in sources]
    columns = np.searchsorted(preprocessed.samples, positions[order])
    offsets = preprocessed.offsets[columns]
    present, spans = (source.present[columns] for source in sources), map(slice, ends, ends[1:])
    parts = tuple(zip(spans, kinds, present, strict=True)) if len(kinds) > 1 else ()
    levels = offsets if offsets.any() else None
    return Objects(values, positions[order], features[core], kinds[0], levels, others, parts)


def most_variable(table: np.ndarray) -> np.ndarray:
    """The columns to keep, ascending."""
    if table.shape[1] <= MOST_FEATURES:
        return np.arange(table.shape[1])
    variances = np.concatenate([block.var(1) for block in row_blocks(table.T)])
    return np.sort(np.argsort(-variances, kind="stable")[:MOST_FEATURES])


def by_object(preprocessed: Preprocessed, axis: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Objects by all features, and the positions of both. Genes as objects are centred."""
    values, genes, samples = preprocessed.values, preprocessed.genes, preprocessed.samples
    if axis == "samples":
        return values.T, samples, genes
    return values - values.mean(1, keepdims=True), genes, samples


def _content_order(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """An order of the blocks' rows that looks random and depends on the values alone.

    Files are often sorted by class. With this, no tie or sample can profit from that.
    """
    rows = (row for block in blocks for row in np.ascontiguousarray(block, np.float32))
    return np.argsort([zlib.crc32(row.tobytes()) for row in rows], kind="stable")
