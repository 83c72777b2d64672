"""A finding's exact core, and the thresholds at which `mine` finds it."""

import math
import shlex
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dmc.criteria import compared_values
from dmc.matrix import Matrix

CORE_GENES, STRONGEST_GENES = 4, 16  # a module's core is up to so many, of so many
SECONDS = 10
MOST_MISFIT = 0.5  # of their change: any looser, and flat genes fit as well
MOST_UNUSABLE = 0.02  # of a core gene's values


class Core(NamedTuple):
    """Positions are in the matrix as read."""

    genes: np.ndarray
    samples: np.ndarray
    epsilon: float
    min_change: float


def module_core(
    matrix: Matrix, genes: np.ndarray, weights: np.ndarray, pattern: str
) -> Core | None:
    """A few of its strongest genes that run parallel through all samples, on and off.

    In its own samples alone it may be flat, as thousands of other genes are. And asking for fewer
    samples than all makes very many biclusters of the same genes.
    """
    genes = genes[np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]]
    genes = genes[: 4 * STRONGEST_GENES]
    compared = _minable(matrix.take(genes), pattern)
    kept = np.flatnonzero(np.isnan(compared).mean(axis=1) <= MOST_UNUSABLE)[:STRONGEST_GENES]
    if len(kept) < 2:
        return None
    # How far each two genes are from parallel, beside how much they change.
    changes = _ranges(compared[kept])
    misfits = _spreads(compared[kept]) / np.maximum(np.minimum.outer(changes, changes), 1e-12)
    for size in range(CORE_GENES, 1, -1):
        sets = np.argsort(misfits, axis=1, kind="stable")[:, :size]
        worst = misfits[sets[:, :, None], sets[:, None]].max(axis=(1, 2))
        if worst.min() <= MOST_MISFIT or size == 2:
            kept = kept[sets[worst.argmin()]]
            samples = np.flatnonzero(~np.isnan(compared[kept]).any(axis=0))
            return _core(genes[kept], samples, compared[kept][:, samples], pattern)
    return None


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
    nothing = Core(np.zeros(0), np.zeros(0), np.nan, np.nan)
    filled = [core or nothing for core in cores]
    return {
        "mine_epsilon": np.array([core.epsilon for core in filled], float),
        "mine_min_change": np.array([core.min_change for core in filled], float),
        "mine_min_rows": np.array([len(core.genes) for core in filled], np.int64),
        "mine_min_cols": np.array([len(core.samples) for core in filled], np.int64),
    }


def as_facts(cores: list[Core | None], matrix: Matrix) -> dict[str, np.ndarray]:
    names = [str(matrix.genes[core.genes[0]]) if core else "" for core in cores]
    return {"mine_with_gene": np.array(names, str)}


def mine_options(
    scores: Mapping[str, float], pattern: str, facts: Mapping[str, str] | None = None
) -> str:
    """One finding's thresholds, as `dmc mine` takes them. Old results have only the first three."""
    words = [
        f"--pattern {pattern} --epsilon {scores['mine_epsilon']:g}",
        f"--min-rows {scores['mine_min_rows']:.0f} --min-cols {scores['mine_min_cols']:.0f}",
    ]
    if change := scores.get("mine_min_change"):
        words.append(f"--min-change {change:g}")
    if gene := (facts or {}).get("mine_with_gene"):
        # Hundreds of genes may run nearly parallel, and make a flood of overlapping answers.
        words.append(f"--with-gene={shlex.quote(gene)} --top 1 --time-limit {SECONDS}")
    return " ".join(words)


def _minable(cells: np.ndarray, pattern: str) -> np.ndarray:
    """Compared values, with NaN also for a sign that most of the sample's genes do not have."""
    compared = compared_values(cells, pattern)
    if pattern == "scaling":
        negative = cells < 0
        compared[negative != (negative.mean(axis=0) > 0.5)] = np.nan
    return compared


def _spreads(cells: np.ndarray) -> np.ndarray:
    """For each two rows, the range of their differences."""
    return np.array([_ranges(cells - row) for row in cells])


def _ranges(cells: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(cells, axis=1) - np.fmin.reduce(cells, axis=1)


def _core(genes: np.ndarray, samples: np.ndarray, cells: np.ndarray, pattern: str) -> Core:
    spread = _spreads(min(cells, cells.T, key=len)).max()  # the same either way round
    change = _ranges(cells).max() - 1.01 * spread  # of any gene that can join, after rounding
    if pattern == "scaling":
        spread, change = np.expm1(np.minimum([spread, change], 700))
    return Core(genes, samples, _rounded(spread, 1), _rounded(change, -1))


def _rounded(value: float, direction: int) -> float:
    """To three significant digits, up or down."""
    if value <= 0:
        return 0.0
    digits = 2 - math.floor(math.log10(value))
    nearest = round(float(value), digits)
    if (nearest - value) * direction >= 0:
        return nearest
    return round(nearest + direction * 10.0**-digits, digits)
