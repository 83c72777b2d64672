"""Logs of linear values other than counts, such as array intensities or TPM. All act in place."""

import numpy as np

from dmc.io.convert import row_blocks
from dmc.io.scale import Scale, spread_cells


def need_logs(values: np.ndarray, scale: Scale) -> bool:
    """Logs would only distort values that are symmetric already, or fractions."""
    if scale.kind != "linear":
        return False
    low, middle, high = np.quantile(spread_cells(values), [0.01, 0.5, 0.99])
    return bool(high > 1.1 and high - middle > 1.5 * (middle - low))


def pseudocount_for(values: np.ndarray) -> float:
    """A tenth of the typical value: it damps the background whatever the units are."""
    cells = spread_cells(values)
    return float(np.median(cells[cells > 0])) / 10


def expressed_genes(values: np.ndarray) -> np.ndarray:
    """Those that rise above the background twice. In TPM, the rest only show the depth."""
    background = pseudocount_for(values)
    return np.concatenate([(block > background).sum(1) >= 2 for block in row_blocks(values)])


def log_intensities(values: np.ndarray, pseudocount: float) -> np.ndarray:
    """Old array software gave negative intensities, which mean "not detected"."""
    np.maximum(values, 0, out=values)
    values += pseudocount
    return np.log2(values, out=values)


def log_exactly(values: np.ndarray, magnitudes: bool) -> None:
    """With no pseudocount, so that factors become shifts. What has no log gets the least one."""
    if magnitudes:
        np.abs(values, out=values)
    least = values.min(initial=np.inf, where=values > 0)
    np.maximum(values, least if np.isfinite(least) else 1, out=values)
    np.log2(values, out=values)
