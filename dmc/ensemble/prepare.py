"""From a matrix as it was read to complete profiles that distances make sense on."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from dmc.ensemble import scaling
from dmc.ensemble.arrays import centred
from dmc.ensemble.views import LEAST_GENES
from dmc.errors import InputError
from dmc.io.labels import counted
from dmc.io.scale import scale_of
from dmc.matrix import Matrix
from dmc.preprocess.impute import fill_missing

MOST_FEATURES = 5000
LEAST_KNOWN = 0.2  # of a gene's values
LEAST_FILLED = 0.05  # of the known values that the median sample has
MOST_FAILED = 0.25  # more flat samples than this are a group, and no accident
LEAST_DEPTH = 0.01  # of the median: a library below this has failed
LARGEST_VALUE = 1e15  # sums of squares must fit float32


class Prepared(NamedTuple):
    """`values` is objects by features; `objects` and `features` give their input positions."""

    values: np.ndarray
    objects: np.ndarray
    features: np.ndarray
    kind: str
    steps: dict[str, Any]
    depths: np.ndarray | None = None  # of samples of counts, relative to the median

    def core(self) -> np.ndarray:
        """The columns that are clustered: the most variable, if there are very many."""
        if len(self.features) <= MOST_FEATURES:
            return np.arange(len(self.features))
        return np.sort(np.argsort(-self.values.var(0), kind="stable")[:MOST_FEATURES])

    def columns(self, core: np.ndarray) -> np.ndarray:
        return self.values if len(core) == len(self.features) else self.values.take(core, axis=1)

    def comparable(self, core: np.ndarray) -> np.ndarray:
        """Those columns, with no trace of depth left."""
        values = self.columns(core)
        return values if self.depths is None else scaling.remove_depth(values, self.depths)


def prepare(matrix: Matrix, axis: str) -> Prepared:
    values, samples, genes, steps = _known_part(matrix, axis)
    scale = scale_of(matrix)
    steps |= {"scale": scale.kind, "scale_reason": scale.reason, "transform": "none"}
    # Depth and skew cannot be told from a handful of genes, which may as well be coordinates.
    plain = axis == "samples" and len(genes) < LEAST_GENES
    depths = None
    if scale.kind == "counts" and not plain:
        values, samples, genes, depths = _normalise_counts(values, samples, genes, steps)
    elif scale.kind == "linear" and not plain and _is_skewed(cells := _some_cells(values)):
        steps |= {"transform": "intensities", "offset": scaling.intensity_offset(cells)}
        scaling.log_intensities(values, steps["offset"])
    steps["filled_cells"] = int(np.isnan(values).sum())
    if steps["filled_cells"]:
        values, genes = _columns(values, genes, ~np.isnan(values).all(0))
        fill_missing(values)
    if len(samples) < 2:
        raise InputError("there is nothing to cluster: only 1 sample has data")
    varies = values.min(0) < values.max(0)
    if not varies.any():
        raise InputError("there is nothing to cluster: every gene is the same in all samples")
    steps["constant_genes"] = int((~varies).sum())
    values, genes = _columns(values, genes, varies)
    if axis == "genes":
        order = _content_order(values.T)
        return Prepared(centred(values.T[order], 1), genes[order], samples, "plain", steps)
    kind = "plain" if len(genes) < LEAST_GENES else _kind_of_logs(values, steps)
    return Prepared(values, samples, genes, kind, steps, depths)


def _known_part(
    matrix: Matrix, axis: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
    """Samples by genes, without the empty samples and the genes that are mostly missing."""
    extremes = np.fmin.reduce(matrix.values, None), np.fmax.reduce(matrix.values, None)
    if max(map(abs, extremes)) > LARGEST_VALUE:
        raise InputError(f"values beyond {LARGEST_VALUE:g} cannot be clustered: rescale them")
    known = ~np.isnan(matrix.values)
    used, counts = known.any(0), known.sum(1)
    genes = np.flatnonzero((counts > 0) & (counts >= LEAST_KNOWN * used.sum()))
    if not genes.size:
        raise InputError("there is nothing to cluster: every gene is missing in most samples")
    values = matrix.values if len(genes) == len(counts) else matrix.values[genes]
    values = np.array(values.T, np.float32, order="C")
    samples = _content_order(values)
    samples = samples[_has_profile(values, axis)[samples]]
    steps = {"sparse_genes": int(np.count_nonzero(counts)) - len(genes)}
    return values[samples], samples, genes, steps


def _has_profile(samples: np.ndarray, axis: str) -> np.ndarray:
    """A failed sample, nearly empty or all one value, would get a cluster on no evidence."""
    known = (~np.isnan(samples)).sum(1)
    # Coordinates may well be all alike, and so is the reference time of a course of log ratios.
    if samples.shape[1] < LEAST_GENES or axis == "genes":
        return known > 0
    flat = np.fmin.reduce(samples, 1) == np.fmax.reduce(samples, 1)
    failed = flat & (flat.mean() < MOST_FAILED)
    return ~failed & (known > LEAST_FILLED * np.median(known))


def _content_order(rows: np.ndarray) -> np.ndarray:
    """An order that looks random and depends on the values alone.

    Files are often sorted by class. With this, no tie or sample can profit from that.
    """
    return np.argsort([zlib.crc32(row.tobytes()) for row in rows], kind="stable")


def _columns(
    values: np.ndarray, genes: np.ndarray, keep: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return (values, genes) if keep.all() else (values.compress(keep, axis=1), genes[keep])


def _normalise_counts(
    counts: np.ndarray, samples: np.ndarray, genes: np.ndarray, steps: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    if np.nanmin(counts) < 0:
        raise InputError(
            "counts cannot be negative; if a value marks missing cells, give --missing"
        )
    depths = np.nanmean(counts, axis=1)
    if not (read := depths > LEAST_DEPTH * np.median(depths)).all():
        counts, samples = counts[read], samples[read]
    if not samples.size:
        raise InputError("there is nothing to cluster: every count is zero")
    keep = scaling.expressed_genes(counts)
    steps |= {"transform": "counts", "offset": scaling.COUNT_OFFSET}
    steps["barely_expressed_genes"] = int((~keep).sum())
    counts, genes = _columns(counts, genes, keep)
    totals = np.maximum(np.nansum(counts, axis=1, keepdims=True), 1)
    factors = scaling.size_factors(counts, np.nanmean(counts / totals, axis=0))
    factors /= np.median(factors)
    return scaling.log_counts(counts, factors), samples, genes, factors


def _some_cells(values: np.ndarray) -> np.ndarray:
    cells = values[: max(20, 200_000 // values.shape[1])]
    return cells[~np.isnan(cells)]


def _is_skewed(cells: np.ndarray) -> bool:
    """Logs would only distort values that are symmetric already, or fractions."""
    low, middle, high = np.quantile(cells, [0.01, 0.5, 0.99])
    return bool(high > 1.1 and high - middle > 1.5 * (middle - low))


def _kind_of_logs(values: np.ndarray, steps: dict[str, Any]) -> str:
    if steps["transform"] != "none":
        return "intensities"
    is_log_amount = steps["scale"] == "log" and np.quantile(_some_cells(values), 0.6) > 2
    return "intensities" if is_log_amount else "ratios"


def describe(steps: dict[str, Any]) -> list[str]:
    """What was done to the values, in sentences."""
    notes = []
    if steps["transform"] == "counts":
        dropped = counted(steps["barely_expressed_genes"], "barely expressed gene")
        notes.append(
            f"The values are counts: normalised for depth and logged, with {dropped} dropped"
        )
    elif steps["transform"] == "intensities":
        notes.append(f"The values are linear intensities: took log2(value + {steps['offset']:.3g})")
    else:
        notes.append("The values are used on the scale that they came in")
    if steps["sparse_genes"]:
        notes.append(
            f"Dropped {counted(steps['sparse_genes'], 'gene')} missing in over 80% of samples"
        )
    if steps["constant_genes"]:
        notes.append(f"Dropped {counted(steps['constant_genes'], 'constant gene')}")
    if steps["filled_cells"]:
        filled = counted(steps["filled_cells"], "missing value")
        notes.append(f"Filled {filled} by k nearest neighbours")
    return notes
