"""The first half of the stage: which cells are measurements, and on what scale."""

from typing import NamedTuple

import numpy as np

from dmc.errors import option
from dmc.io.convert import block_slices
from dmc.io.scale import Scale, judge_cells, scale_of, spread_cells
from dmc.io.wild import Range, plausible_range, warn_of_wild
from dmc.limits import check_memory
from dmc.matrix import Matrix
from dmc.preprocess.counts import Encoding, find_encoding

SAMPLES_JUDGED = 24
ZERO_GAP = 3  # interquartile ranges of the logs
WORKING_COPIES = 4  # of the dense values, between this stage and a method


class Reading(NamedTuple):
    """How the numbers of a matrix are to be understood."""

    scale: Scale
    plausible: Range
    encoding: Encoding | None  # if counts lie behind the values

    @property
    def gives_counts(self) -> bool:
        return self.scale.kind == "counts" or self.encoding is not None

    def decode_stored(self, cells: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Measurements from the cells that a sparse matrix stores, sample after sample."""
        cells = np.where(self.plausible.excludes(cells), np.nan, cells)
        if self.encoding is None or not cells.size:
            return cells
        if self.encoding.base is not None:
            cells = np.expm1(cells * np.log(self.encoding.base))
        lengths = np.diff(starts)
        units = np.fmin.reduceat(np.where(cells > 0, cells, np.inf), starts[:-1][lengths > 0])
        return cells / units.repeat(lengths[lengths > 0])


def interpret(matrix: Matrix, seek_counts: bool = True) -> Reading:
    plausible = plausible_range(matrix)
    if "scale" in matrix.source:
        scale = scale_of(matrix)
    else:
        cells = spread_cells(matrix.data)
        scale = judge_cells(cells[~plausible.excludes(cells)])
    encoding = _encoding(matrix, plausible) if seek_counts and scale.kind != "counts" else None
    if scale.kind != "counts" and not encoding and _zeros_mark_gaps(matrix, scale):
        plausible = plausible._replace(least=float(np.finfo(np.float32).tiny))
    return Reading(scale, plausible, encoding)


def _encoding(matrix: Matrix, plausible: Range) -> Encoding | None:
    height, width = matrix.shape
    chosen = np.unique(np.linspace(0, width - 1, SAMPLES_JUDGED).astype(int))
    samples = matrix.take(np.arange(height), chosen)
    samples[plausible.excludes(samples)] = np.nan
    # Whole numbers that were not taken for counts are rounded measurements, or stated to be so.
    is_whole = np.array_equal(samples, np.rint(samples), equal_nan=True)
    lacks_zeros = matrix.is_sparse and np.fmin.reduce(samples, None) != 0  # decoding counts on them
    return None if is_whole or lacks_zeros else find_encoding(samples)


def _zeros_mark_gaps(matrix: Matrix, scale: Scale) -> bool:
    """Whether zeros lie far below all other values, as where a protein was not detected."""
    if matrix.is_sparse:
        return False
    cells = spread_cells(matrix.data)
    others = cells[cells != 0]
    # In single cells, most values are zeros, and real ones.
    if not len(cells) / 2 < len(others) < len(cells) or others.min() < 0:
        return False
    logs = others if scale.kind == "log" else np.log2(others)
    least, low, high = np.quantile(logs, [0, 0.25, 0.75])
    return bool(least > ZERO_GAP * (high - low) > 0)


def check_room(genes: int, samples: int) -> None:
    check_memory(
        genes * samples * 4 * WORKING_COPIES,
        f"working on {genes:,} genes x {samples:,} samples",
        f"sum cells with {option('pool_by', ...)}, or keep fewer samples",
    )


def measurements(matrix: Matrix, reading: Reading, genes: np.ndarray) -> tuple[np.ndarray, int]:
    """These genes in float32, as counts if there are any, with wild cells missing; their number."""
    values = np.empty((len(genes), matrix.shape[1]), np.float32)
    wild: list[np.ndarray] = []
    with np.errstate(over="ignore"):  # past the range of float32
        if matrix.is_sparse:
            for samples in block_slices(values.T):
                block = matrix.data[:, samples]
                wild.append(block.data[reading.plausible.excludes(block.data)])
                block.data = reading.decode_stored(block.data, block.indptr)
                values[:, samples] = block[genes].toarray()
        elif reading.encoding:  # decoding needs whole samples
            for samples in block_slices(matrix.values.T):
                block = _without_wild(matrix.values[:, samples], reading.plausible, wild)
                values[:, samples] = reading.encoding.decode(block)[genes]
        else:
            takes_all = np.array_equal(genes, np.arange(matrix.shape[0]))  # then no copy is needed
            for rows in block_slices(values):
                block = matrix.values[rows] if takes_all else matrix.take(genes[rows])
                values[rows] = _without_wild(block, reading.plausible, wild)
    if reading.encoding:
        np.rint(values, out=values)
    warn_of_wild(found := np.concatenate([[], *wild]))
    return values, found.size


def _without_wild(block: np.ndarray, plausible: Range, found: list[np.ndarray]) -> np.ndarray:
    if plausible == Range():
        return block
    wild = plausible.excludes(block)
    found.append(block[wild])
    return np.where(wild, np.nan, block)
