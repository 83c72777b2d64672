"""What makes a submatrix a bicluster: the thresholds, and the values that they apply to."""

import math
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from dmc.errors import InputError, option

PATTERNS = ("scaling", "shifting")


@dataclass(frozen=True)
class Criteria:
    """The thresholds of exact mining, checked and held as plain Python numbers."""

    epsilon: float
    min_rows: int
    min_cols: int
    pattern: str = "scaling"
    delta_row: float | None = None
    delta_col: float | None = None
    zero_as: float | None = None
    min_change: float | None = None
    with_rows: tuple[int, ...] = ()  # positions that every bicluster must hold
    with_columns: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        check_pattern(self.pattern)
        checked: dict[str, float] = {"epsilon": check_tolerance("epsilon", self.epsilon)}
        for name in ("min_rows", "min_cols"):
            checked[name] = check_count(name, getattr(self, name), least=2)
        for name in ("delta_row", "delta_col", "min_change"):
            if getattr(self, name) is not None:
                checked[name] = check_tolerance(name, getattr(self, name))
        if self.zero_as is not None:
            if self.pattern == "shifting":
                raise InputError(
                    f"{option('zero_as')} is for scaling: under shifting, zero is a value"
                )
            if not is_finite_number(self.zero_as) or self.zero_as == 0:
                raise InputError(
                    f"{option('zero_as')} must be a number other than 0, not {self.zero_as!r}"
                )
            checked["zero_as"] = float(self.zero_as)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def thresholds(self) -> dict[str, Any]:
        """Those that `dmc.mine` takes under the same names."""
        return {name: value for name, value in asdict(self).items() if not name.startswith("with_")}


def is_finite_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_pattern(pattern: str) -> str:
    if pattern not in PATTERNS:
        raise InputError(
            f"{option('pattern')} must be 'scaling' or 'shifting', not {pattern!r}"
            f" (for constant biclusters, set {option('delta_row')} and {option('delta_col')})"
        )
    return pattern


def check_tolerance(name: str, value: float) -> float:
    if not is_finite_number(value) or value < 0:
        raise InputError(f"{option(name)} must be a finite number, 0 or more, not {value!r}")
    return float(value)


def check_count(name: str, value: int, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{option(name)} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def compared_values(values: np.ndarray, pattern: str, zero_as: float | None = None) -> np.ndarray:
    """The values that tolerances apply to, as a new float64 array; NaN marks an unusable cell."""
    compared = values.astype(np.float64)
    if pattern == "scaling":
        if zero_as is not None:
            compared[compared == 0] = zero_as
        with np.errstate(divide="ignore"):
            np.log(np.abs(compared, out=compared), out=compared)
    compared[np.isinf(compared)] = np.nan
    return compared


def rounding(dtype: np.dtype, pattern: str) -> tuple[float, float]:
    """How far a compared value may be off: a fixed amount, and a share of its own size.

    That is the rounding of the input's type, and of our arithmetic in float64.
    """
    stored, arithmetic = float(np.finfo(dtype).eps), 7 * float(np.finfo(np.float64).eps)
    return (stored, arithmetic) if pattern == "scaling" else (0.0, stored + arithmetic)


def window(tolerance: float | None, pattern: str) -> float:
    """A tolerance in the units of the compared values."""
    if tolerance is None:
        return math.inf
    return math.log1p(tolerance) if pattern == "scaling" else tolerance
