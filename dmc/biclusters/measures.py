"""Figures that describe biclusters: spread, profile, and the paper's four metrics."""

from typing import Any

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.criteria import compared_values
from dmc.jit import kernel
from dmc.limits import check_size

DECIMALS = 10  # finer than the slack, but coarser than the processors' differences in a logarithm
PROFILE_SWEEPS = 100
MOST_MEASURED_SINGLY = 1000  # biclusters; more are small ones, for which Python would be too slow


def spreads(
    values: Any, rows: Ragged, columns: Ragged, pattern: str, zero_as: float | None
) -> np.ndarray:
    """The least epsilon at which each bicluster's usable cells are coherent.

    `values` is an array or a sparse matrix.
    """
    if not isinstance(values, np.ndarray):
        used_rows, rows = _renumber(rows, values.shape[0])
        check_size(len(used_rows), values.shape[1], bytes_per_cell=values.dtype.itemsize)
        values = values[used_rows].toarray()

    def compared(genes: np.ndarray, samples: np.ndarray) -> np.ndarray:
        cells = compared_values(values[np.ix_(genes, samples)], pattern, zero_as)
        return np.ascontiguousarray(cells)

    if rows.n_sets <= MOST_MEASURED_SINGLY:
        blocks = (compared(rows.at(index), columns.at(index)) for index in range(rows.n_sets))
        widest = np.fromiter(map(_spread_of_block, blocks), float)
    else:
        used_rows, rows = _renumber(rows, values.shape[0])
        used_columns, columns = _renumber(columns, values.shape[1])
        unbounded = np.full(min(values.shape), np.inf)
        widest = _widest_gaps(compared(used_rows, used_columns), rows, columns, unbounded)
    with np.errstate(over="ignore"):
        return _rounded(np.expm1(widest) if pattern == "scaling" else widest)


def _spread_of_block(cells: np.ndarray) -> float:
    """Two lines differ by no more than their ranges about the mean line, which rules out pairs."""
    cells = cells.T if cells.shape[0] < cells.shape[1] else cells  # the lines are its columns
    usable = ~np.isnan(cells)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = cells.sum(axis=1, where=usable) / np.maximum(usable.sum(axis=1), 1)
        residuals = cells - mean[:, None]
        ranges = np.nan_to_num(np.fmax.reduce(residuals) - np.fmin.reduce(residuals), nan=np.inf)
    order = np.argsort(-ranges)
    rows, columns = (Ragged.from_sizes([len(at)], at) for at in (np.arange(len(cells)), order))
    return _widest_gaps(np.ascontiguousarray(cells), rows, columns, ranges[order])[0]


def _widest_gaps(
    compared: np.ndarray, rows: Ragged, columns: Ragged, ranges: np.ndarray
) -> np.ndarray:
    widest = np.zeros(rows.n_sets)
    block = np.empty((rows.sizes * columns.sizes).max(initial=0))
    _measure_spreads(compared, rows, columns, ranges, block, widest)
    return widest


def profile(
    block: np.ndarray, pattern: str, zero_as: float | None, weights: np.ndarray | None = None
) -> np.ndarray:
    """The sample effects of a least-squares fit of gene and sample effects to the usable cells.

    They are offsets with mean 0 under shifting, and factors with geometric mean 1 under scaling.
    Genes with a negative weight count upside down, or they would cancel the others.
    """
    compared = compared_values(block, pattern, zero_as)
    if weights is not None:
        compared[weights < 0] *= -1
    usable = ~np.isnan(compared)
    per_gene, per_sample = usable.sum(axis=1), usable.sum(axis=0)
    effects = np.zeros(block.shape[1])
    for _ in range(1 if usable.all() else PROFILE_SWEEPS):
        levels = np.sum(compared - effects, axis=1, where=usable) / np.maximum(per_gene, 1)
        totals = np.sum(compared - levels[:, None], axis=0, where=usable)
        effects = totals / np.maximum(per_sample, 1)
    effects -= effects.sum() / max(np.count_nonzero(per_sample), 1)
    effects = _rounded(np.exp(effects) if pattern == "scaling" else effects)
    return np.where(per_sample > 0, effects, np.nan)


def metrics(rows: Ragged, columns: Ragged, shape: tuple[int, ...]) -> dict[str, Any]:
    """The paper's Cluster#, Element_Sum, Coverage and Overlap."""
    element_sum = int(rows.sizes @ columns.sizes)
    coverage = int(new_cells(rows, columns, shape).sum())
    return {
        "clusters": rows.n_sets,
        "element_sum": element_sum,
        "coverage": coverage,
        "overlap": (element_sum - coverage) / coverage if coverage else 0.0,
    }


def new_cells(
    rows: Ragged, columns: Ragged, shape: tuple[int, ...], least_share: float = 0.0
) -> np.ndarray:
    """How many cells each bicluster adds to those kept before it.

    One that would add less than `least_share` of its own cells is not kept, and adds none.
    """
    if len(rows.items) < shape[0] * shape[1]:  # a mask of a large sparse matrix would not fit
        used_rows, rows = _renumber(rows, shape[0])
        shape = len(used_rows), shape[1]
    added = np.zeros(rows.n_sets, np.int64)
    _cover(rows, columns, np.zeros(shape, np.uint8), float(least_share), added)
    return added


def _renumber(sets: Ragged, size: int) -> tuple[np.ndarray, Ragged]:
    """The positions in use, and the sets counted in those: most of a large matrix is in none."""
    used = np.zeros(size, bool)
    used[sets.items] = True
    ranks = np.cumsum(used, dtype=np.int32) - 1
    return np.flatnonzero(used), Ragged(sets.starts, ranks[sets.items])


def _rounded(numbers: np.ndarray) -> np.ndarray:
    numbers = np.nan_to_num(numbers)  # JSON has no infinity
    small = np.abs(numbers) < 1e5  # larger ones have no such decimals to lose
    numbers[small] = numbers[small].round(DECIMALS) + 0.0  # adding 0 turns -0 into 0
    return numbers


@kernel
def _measure_spreads(
    compared: np.ndarray,
    rows: Ragged,
    columns: Ragged,
    ranges: np.ndarray,
    block: np.ndarray,
    widest: np.ndarray,
) -> None:
    """The gaps between lines `a` and `b` span at most `ranges[a] + ranges[b]`, which descend."""
    for index in range(len(widest)):
        genes = rows.items[rows.starts[index] : rows.starts[index + 1]]
        samples = columns.items[columns.starts[index] : columns.starts[index + 1]]
        # The spread of the transpose is the same, so pair up whichever side is shorter.
        lines, length = min(len(genes), len(samples)), max(len(genes), len(samples))
        gene_step, sample_step = (1, length) if len(genes) == length else (length, 1)
        for i in range(len(genes)):
            for j in range(len(samples)):
                block[i * gene_step + j * sample_step] = compared[genes[i], samples[j]]
        for a in range(lines):
            for b in range(a):
                if ranges[a] + ranges[b] <= widest[index]:
                    break
                low, high = np.inf, -np.inf
                for at in range(length):
                    gap = block[a * length + at] - block[b * length + at]
                    low = gap if gap < low else low  # false for NaN, an unusable cell
                    high = gap if gap > high else high
                if high - low > widest[index]:
                    widest[index] = high - low


@kernel
def _cover(
    rows: Ragged, columns: Ragged, covered: np.ndarray, least_share: float, added: np.ndarray
) -> None:
    for index in range(len(added)):
        genes = rows.items[rows.starts[index] : rows.starts[index + 1]]
        samples = columns.items[columns.starts[index] : columns.starts[index + 1]]
        area = fresh = len(genes) * len(samples)
        for gene in genes:
            for sample in samples:
                fresh -= covered[gene, sample]
        if fresh > 0 and fresh / area >= least_share:
            added[index] = fresh
            for gene in genes:
                for sample in samples:
                    covered[gene, sample] = 1
