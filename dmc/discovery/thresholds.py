"""A finding's exact core, and the thresholds at which `mine` finds it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dmc.criteria import compared_values
from dmc.matrix import Matrix

CORE_GENES, STRONGEST_GENES = 4, 12  # a module's core is so many, of so many
CORE_SAMPLES = 5  # from each end of its activity


class Core(NamedTuple):
    """Positions are in the matrix as read."""

    genes: np.ndarray
    samples: np.ndarray
    epsilon: float
    min_change: float


def module_core(
    matrix: Matrix, genes: np.ndarray, weights: np.ndarray, by_activity: np.ndarray, pattern: str
) -> Core | None:
    """A few strong genes that run parallel, where the module is most on and most off.

    Its own samples alone would not do: there it may be flat, and so are thousands of other genes.
    """
    sign = 1 if (weights > 0).sum() >= min(CORE_GENES, len(genes) / 2) else -1
    strongest = np.argsort(-sign * weights, kind="stable")[: np.count_nonzero(sign * weights > 0)]
    genes = genes[strongest[:STRONGEST_GENES]]
    compared = _minable(matrix.take(genes, by_activity), pattern)
    usable = np.flatnonzero(~np.isnan(compared[:2]).any(axis=0))
    ends = np.union1d(usable[:CORE_SAMPLES], usable[-CORE_SAMPLES:])
    whole = ~np.isnan(compared[:, ends]).any(axis=1)
    genes, cells = genes[whole], compared[whole][:, ends]
    if min(cells.shape) < 2:
        return None
    # How far each two genes are from parallel, beside how much they change.
    changes = np.ptp(cells, axis=1)
    misfits = _spreads(cells) / np.maximum(np.minimum.outer(changes, changes), 1e-12)
    nearest = np.argsort(misfits, axis=1, kind="stable")[:, :CORE_GENES]
    kept = np.sort(
        nearest[misfits[nearest[:, :, None], nearest[:, None]].max(axis=(1, 2)).argmin()]
    )
    return _core(genes[kept], by_activity[ends], cells[kept], pattern)


def block_core(matrix: Matrix, genes: np.ndarray, samples: np.ndarray, pattern: str) -> Core | None:
    """All of a block, or if it has cells that cannot be mined, a large part without them."""
    compared = _minable(matrix.take(genes, samples), pattern)
    bad = np.isnan(compared)
    # Drop the worst samples one by one, and keep the step at which whole genes cover most.
    order = np.argsort(bad.sum(axis=0), kind="stable")
    whole = ~np.logical_or.accumulate(bad[:, order], axis=1)
    heights = whole.sum(axis=0)
    areas = np.where(heights > 1, heights * np.arange(1, len(order) + 1), 0)
    last = 1 + int(areas[1:].argmax())
    if not areas[last]:
        return None
    rows, columns = whole[:, last], order[: last + 1]
    return _core(genes[rows], samples[columns], compared[rows][:, columns], pattern)


def as_scores(cores: list[Core | None]) -> dict[str, np.ndarray]:
    figures = [
        (core.epsilon, core.min_change, len(core.genes), len(core.samples))
        if core
        else (np.nan, np.nan, 0, 0)
        for core in cores
    ]
    epsilon, change, rows, columns = np.array(figures, float).reshape(-1, 4).T
    return {
        "mine_epsilon": epsilon,
        "mine_min_change": change,
        "mine_min_rows": rows.astype(np.int64),
        "mine_min_cols": columns.astype(np.int64),
    }


def mine_options(scores: Mapping[str, float], pattern: str) -> str:
    """One finding's thresholds, as `dmc mine` takes them."""
    return (
        f"--pattern {pattern} --epsilon {scores['mine_epsilon']:g}"
        f" --min-rows {scores['mine_min_rows']:.0f} --min-cols {scores['mine_min_cols']:.0f}"
    )


def _minable(cells: np.ndarray, pattern: str) -> np.ndarray:
    """Compared values, with NaN also for a sign that most of the sample's genes do not have."""
    compared = compared_values(cells, pattern)
    if pattern == "scaling":
        negative = cells < 0
        compared[negative != (negative.mean(axis=0) > 0.5)] = np.nan
    return compared


def _spreads(cells: np.ndarray) -> np.ndarray:
    """For each two rows, the range of their differences."""
    return np.array([np.ptp(cells - row, axis=1) for row in cells])


def _core(genes: np.ndarray, samples: np.ndarray, cells: np.ndarray, pattern: str) -> Core:
    spread = _spreads(min(cells, cells.T, key=len)).max()  # the same either way round
    change = np.ptp(cells, axis=1).min()
    if pattern == "scaling":
        spread, change = np.expm1(np.minimum([spread, change], 700))
    return Core(np.sort(genes), np.sort(samples), _rounded(spread, 1), _rounded(change, -1))


def _rounded(value: float, direction: int) -> float:
    """To three significant digits, up or down."""
    if value <= 0:
        return 0.0
    digits = 2 - math.floor(math.log10(value))
    nearest = round(float(value), digits)
    if (nearest - value) * direction >= 0:
        return nearest
    return round(nearest + direction * 10.0**-digits, digits)
