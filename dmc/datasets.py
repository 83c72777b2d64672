"""Matrices with known biclusters: the MicroCluster paper's example, and its generator."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dmc.biclusters.order import result_order
from dmc.biclusters.ragged import Ragged
from dmc.biclusters.result import Biclusters
from dmc.criteria import Criteria, check_count, check_pattern, check_tolerance
from dmc.errors import InputError, option
from dmc.limits import check_size
from dmc.matrix import Matrix

Size = int | tuple[int, int]
DECIMALS = 4


def paper_example() -> pd.DataFrame:
    """Figure 1 of Zhao and Zaki (2005): 10 genes by 7 samples, its blank cells missing.

    With `epsilon=0.01`, `min_rows=3` and `min_cols=3` it has three biclusters.
    """
    _ = np.nan
    values = [
        [_, 1.0, 1.0, _, 1.0, 1.0, 1.0],
        [3.0, 2.5, _, _, 2.0, _, 1.0],
        [_, 5.0, _, _, 5.0, _, 5.0],
        [6.6, 5.5, _, _, _, _, 2.0],
        [9.0, 7.5, _, _, 6.0, _, 3.0],
        [6.6, _, _, _, 4.4, _, 2.0],
        [_, 3.0, _, _, 3.0, _, 3.0],
        [_, 8.0, 8.0, _, 8.0, 8.0, _],
        [6.0, 5.0, _, _, 4.0, _, 2.0],
        [_, 4.0, 4.0, _, 4.0, 4.0, 4.0],
    ]
    return _labelled(np.array(values)).to_frame()


class Simulation(NamedTuple):
    """A matrix, and the biclusters that were planted in it.

    `dmc.mine(matrix, **truth.parameters)` finds each of them, perhaps with rows or columns that
    fit by chance.
    """

    matrix: pd.DataFrame
    truth: Biclusters


def simulate(
    n_genes: int = 5000,
    n_samples: int = 40,
    *,
    n_clusters: int = 10,
    cluster_rows: Size = 200,
    cluster_cols: Size = 8,
    overlap: float = 0.2,
    noise: float = 0.03,
    pattern: str = "scaling",
    seed: int = 0,
) -> Simulation:
    """Plant biclusters in a random matrix. The defaults are those of Zhao and Zaki (2005).

    Parameters
    ----------
    n_genes, n_samples : int
        The matrix's shape.
    n_clusters : int
        How many biclusters to plant.
    cluster_rows, cluster_cols : int or (int, int)
        Each bicluster's size, or the least and the most that it is drawn from.
    overlap : float
        The share of biclusters that have half their rows and columns in the one planted before.
        The others have no cell in an earlier one.
    noise : float
        The most that a planted cell is raised: a share of its value under scaling, an amount
        under shifting.
    pattern : {"scaling", "shifting"}
        The background is log-normal under scaling and normal under shifting. Planted cells have
        the same distribution, so that nothing but their pattern gives them away.
    seed : int
    """
    shape = check_count("n_genes", n_genes, 2), check_count("n_samples", n_samples, 2)
    check_size(*shape, bytes_per_cell=17)
    heights = _size_range("cluster_rows", cluster_rows, shape[0])
    widths = _size_range("cluster_cols", cluster_cols, shape[1])
    count, noise = check_count("n_clusters", n_clusters, 0), check_tolerance("noise", noise)
    if check_tolerance("overlap", overlap) > 1:
        raise InputError(f"{option('overlap')} must be a share from 0 to 1, not {overlap!r}")
    rng = np.random.default_rng(check_count("seed", seed, 0))
    planter = _Planter(shape, check_pattern(pattern), noise, rng)

    followers = max(count - 1, 0)  # the first has nothing to overlap
    overlapping = 1 + rng.choice(followers, min(round(overlap * count), followers), replace=False)
    planted: list[_Planted] = []
    for index in range(count):
        height, width = (int(rng.integers(*size, endpoint=True)) for size in (heights, widths))
        planted.append(planter.plant(height, width, planted[-1] if index in overlapping else None))

    # Two cells of a 2 x 2 submatrix can be raised in full while the other two are not.
    epsilon = noise * (2 + noise) if pattern == "scaling" else 2 * noise
    criteria = Criteria(round(epsilon, 12), heights[0], widths[0], pattern)
    settings = {"n_genes": shape[0], "n_samples": shape[1], "n_clusters": count, "seed": seed}
    notes = {"cluster_rows": heights, "cluster_cols": widths, "overlap": overlap, "noise": noise}
    truth = _truth(_labelled(planter.values), planted, criteria, settings | notes)
    return Simulation(truth.matrix.to_frame().copy(), truth)


class _Planted(NamedTuple):
    """The effect of each row and each column, by position. A cell combines the two."""

    rows: dict[int, float]
    columns: dict[int, float]


class _Planter:
    def __init__(
        self, shape: tuple[int, int], pattern: str, noise: float, rng: np.random.Generator
    ) -> None:
        self.scaling, self.noise, self.rng = pattern == "scaling", noise, rng
        background = rng.lognormal(5, 1, shape) if self.scaling else rng.normal(8, 2, shape)
        self.values = background.round(DECIMALS)
        self.taken = np.zeros(shape, bool)
        self.uses = np.zeros(shape[0])

    def plant(self, height: int, width: int, neighbour: _Planted | None) -> _Planted:
        columns = self._pick_columns(width, neighbour)
        rows = self._pick_rows(height, list(columns), neighbour)
        combine = np.multiply if self.scaling else np.add
        clean = combine.outer(list(rows.values()), list(columns.values()))
        # Effects have half the decimals and noise is rounded down, so rounding adds no spread.
        noise = self.noise * self.rng.random(clean.shape) * (clean if self.scaling else 1)
        cells = np.ix_(list(rows), list(columns))
        self.values[cells] = (clean + np.floor(noise * 10**DECIMALS) / 10**DECIMALS).round(DECIMALS)
        self.taken[cells] = True
        self.uses[list(rows)] += 1
        return _Planted(rows, columns)

    def _pick_columns(self, width: int, neighbour: _Planted | None) -> dict[int, float]:
        old = neighbour.columns if neighbour else {}
        others = [int(at) for at in self.rng.permutation(self.taken.shape[1]) if at not in old]
        shared = dict(list(old.items())[: max(width // 2, width - len(others))])
        return self._with_effects(others[: width - len(shared)]) | shared

    def _pick_rows(
        self, height: int, columns: list[int], neighbour: _Planted | None
    ) -> dict[int, float]:
        shared = {}
        if neighbour:
            busy = self.taken[:, [at for at in columns if at not in neighbour.columns]]
            lent = [row for row in neighbour.rows if not busy[row].any()][: height // 2]
            shared = {row: neighbour.rows[row] for row in lent}
        free = np.flatnonzero(~self.taken[:, columns].any(axis=1))
        if len(free) < height - len(shared):
            raise InputError("the biclusters do not fit: plant fewer or smaller ones, or add genes")
        least_used = free[np.argsort(self.uses[free] + self.rng.random(len(free)))]
        return self._with_effects(least_used[: height - len(shared)].tolist()) | shared

    def _with_effects(self, positions: list[int]) -> dict[int, float]:
        """Two of these effects combine to the background's distribution."""
        draws = self.rng.normal(0, 0.5**0.5, len(positions))
        effects = np.exp(2.5 + draws) if self.scaling else 4 + 2 * draws
        return dict(zip(positions, effects.round(DECIMALS // 2).tolist(), strict=True))


def _size_range(name: str, size: Size, most: int) -> tuple[int, int]:
    bounds = list(size) if isinstance(size, tuple | list) else [size]
    bounds = [check_count(name, bound, 2) for bound in bounds]
    if len(bounds) not in (1, 2) or not bounds[0] <= bounds[-1] <= most:
        raise InputError(
            f"{option(name)} must be a size, or a least and a most, up to {most}, not {size}"
        )
    return bounds[0], bounds[-1]


def _truth(
    matrix: Matrix, planted: list[_Planted], criteria: Criteria, settings: dict[str, Any]
) -> Biclusters:
    rows = Ragged.from_lists(bicluster.rows for bicluster in planted)
    columns = Ragged.from_lists(bicluster.columns for bicluster in planted)
    order = result_order(rows, columns)
    rows, columns, notes = rows.take(order), columns.take(order), {"simulation": settings}
    return Biclusters(
        matrix, rows, columns, method="planted", parameters=criteria.thresholds(), notes=notes
    )


def _labelled(values: np.ndarray) -> Matrix:
    genes = pd.Index([f"g{row}" for row in range(values.shape[0])], name="gene")
    return Matrix(values, genes, pd.Index([f"s{column}" for column in range(values.shape[1])]))
