"""What a user asks of the miner, checked, and its names turned into positions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dmc.criteria import Criteria, check_count
from dmc.errors import InputError, option
from dmc.io.matching import find_genes, find_samples
from dmc.matrix import Matrix
from dmc.mining.top import MOST_TOP


@dataclass(frozen=True)
class Request:
    """The parameters of `dmc.mine` that decide its result."""

    epsilon: float | str
    min_rows: int
    min_cols: int
    pattern: str = "scaling"
    delta_row: float | None = None
    delta_col: float | None = None
    zero_as: float | None = None
    min_change: float | None = None
    with_genes: str | Iterable[str] | None = None
    with_samples: str | Iterable[str] | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        self._thresholds()
        if self.top is not None:
            object.__setattr__(self, "top", check_count("top", self.top, least=1))
        if (self.top or 0) > MOST_TOP:
            raise InputError(f"{option('top')} can be at most {MOST_TOP:,}, not {self.top:,}")
        if self.is_auto and self.top is None:
            raise InputError(
                f"{option('epsilon', 'auto')} needs {option('top')}: how many biclusters to find"
            )

    @property
    def is_auto(self) -> bool:
        return isinstance(self.epsilon, str) and self.epsilon == "auto"

    def _thresholds(self) -> Criteria:
        epsilon: Any = 0.0 if self.is_auto else self.epsilon
        return Criteria(
            epsilon,
            self.min_rows,
            self.min_cols,
            self.pattern,
            self.delta_row,
            self.delta_col,
            self.zero_as,
            self.min_change,
        )

    def criteria_for(self, matrix: Matrix) -> Criteria:
        """An automatic epsilon is 0 here."""
        return replace(
            self._thresholds(),
            with_rows=_positions(self.with_genes, find_genes, matrix, matrix.genes),
            with_columns=_positions(self.with_samples, find_samples, matrix, matrix.samples),
        )

    def parameters(self, matrix: Matrix, criteria: Criteria) -> dict[str, Any]:
        """As a result stores them, with the matrix's own names."""
        return criteria.thresholds() | {
            "epsilon": "auto" if self.is_auto else criteria.epsilon,
            "with_genes": [matrix.genes[row] for row in criteria.with_rows] or None,
            "with_samples": [matrix.samples[at] for at in criteria.with_columns] or None,
            "top": self.top,
        }


def _positions(
    wanted: Any, find: Callable[..., list[np.ndarray]], matrix: Matrix, names: pd.Index
) -> tuple[int, ...]:
    if wanted is None:
        return ()
    wanted = [wanted] if np.isscalar(wanted) else list(wanted)
    found = find(wanted, matrix)
    for name, positions in zip(wanted, found, strict=True):
        if len(positions) > 1:
            own = names[positions].unique().tolist()
            fix = (
                f"name one of {', '.join(own[:10])}" if len(own) > 1 else "make the names distinct"
            )
            raise InputError(f"{name!r} is in the matrix {len(positions)} times: {fix}")
    return tuple(sorted({int(positions[0]) for positions in found}))
