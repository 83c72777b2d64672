"""The objects to cluster, samples or genes, taken from the preprocessed matrix."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dmc.errors import InputError
from dmc.io.convert import BLOCK_CELLS, row_blocks
from dmc.io.scale import spread_cells
from dmc.matrix import Matrix
from dmc.preprocess.api import LEAST_GENES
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

    def with_levels(self) -> np.ndarray:
        """The values with the samples' offsets back in, unless these outweigh a gene's variation.

        Among selected genes a modest level often goes with the subtype, so the views that are not
        correlations may see it. It never counts as structure.
        """
        if self.offsets is None or np.median(self.values.var(0)) < self.offsets.var():
            return self.values
        return self.values + self.offsets[:, None]


def objects_of(preprocessed: Preprocessed, matrix: Matrix, axis: str) -> Objects:
    """Of very many features, the most variable are kept."""
    if len(preprocessed.samples) == 1:
        raise InputError("there is nothing to cluster: only 1 sample has data")
    if not preprocessed.values.size:
        raise InputError("there is nothing to cluster: no gene is measured and varies")
    table, positions, features = by_object(preprocessed, axis)
    if axis == "genes":
        order, kind = _content_order([table]), "plain"
    else:
        # As read, since corrections sum over the samples, and so round by their order.
        groups = np.array_split(positions, min(len(positions), 1 + table.size // BLOCK_CELLS))
        order = _content_order(matrix.take(features, group).T for group in groups)
        kind = _kind_of_logs(preprocessed)
    core = np.arange(len(features))
    if len(features) > MOST_FEATURES:
        variances = np.concatenate([block.var(1) for block in row_blocks(table.T)])
        core = np.sort(np.argsort(-variances, kind="stable")[:MOST_FEATURES])
    most = len(order) if axis == "genes" else max(ENOUGH_SAMPLES, MOST_CELLS // len(core))
    order, others = order[:most], positions[np.sort(order[most:])]
    values = np.ascontiguousarray(table[np.ix_(order, core)])
    has_offsets = axis == "samples" and preprocessed.offsets.any()
    offsets = preprocessed.offsets[order] if has_offsets else None
    return Objects(values, positions[order], features[core], kind, offsets, others)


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


def _kind_of_logs(preprocessed: Preprocessed) -> str:
    if len(preprocessed.genes) < LEAST_GENES or not np.ptp(preprocessed.values, axis=0).any():
        return "plain"
    if preprocessed.transform != "none":
        return "intensities"
    is_high = np.quantile(spread_cells(preprocessed.values), 0.6) > 2
    return "intensities" if preprocessed.scale.kind == "log" and is_high else "ratios"
