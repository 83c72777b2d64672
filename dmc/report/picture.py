"""What `dmc.plot` shows of a bicluster. Matplotlib only paints it."""

from dataclasses import dataclass

import numpy as np

from dmc.biclusters.bicluster import Bicluster
from dmc.biclusters.data import BiclusterData
from dmc.biclusters.measures import profile
from dmc.criteria import compared_values
from dmc.report.style import evenly, shown_of

MOST_GENES, MOST_SAMPLES = 100, 200  # the latter on each side


@dataclass(frozen=True)
class Picture:
    rows: np.ndarray  # positions in the matrix, in the order drawn
    columns: np.ndarray  # the bicluster's samples, then the others
    inside: int  # how many of the columns are the bicluster's
    values: np.ndarray  # NaN if missing; minus infinity for a zero on a log scale
    mean: np.ndarray  # of each column
    limit: float  # the colours span minus this to this
    span: tuple[float, float]  # of the profile's axis
    unit: str
    gene_title: str
    sample_titles: tuple[str, str]

    @property
    def opacity(self) -> float:
        """Of one gene's line."""
        return min(0.7, 1.6 / len(self.rows) ** 0.5)


def picture(
    bicluster: Bicluster,
    most_genes: int = MOST_GENES,
    most_samples: int = MOST_SAMPLES,
    sort: bool = True,
) -> Picture:
    """Genes are shifted to one level over the bicluster's samples, so coherent ones coincide."""
    result, own = bicluster._result, bicluster.columns
    others = np.delete(np.arange(result.matrix.shape[1]), own)
    weights = bicluster.weights
    if weights is None:
        rows, signs = bicluster.rows[evenly(bicluster.shape[0], most_genes)], None
    else:
        strongest = np.argsort(-np.abs(weights), kind="stable")[:most_genes]
        rows, signs = bicluster.rows[strongest], np.where(weights[strongest] < 0, -1, 1)
    sides = [side[evenly(len(side), most_samples)] for side in (own, others)]
    columns, inside = np.concatenate(sides), len(sides[0])

    values, zeros, unit = log_values(result, rows, columns)
    if signs is not None:  # upside down for now, so that genes that go down do not cancel the rest
        values *= signs[:, None]
    effects = profile(values[:, :inside], "shifting", None)
    values -= known_mean(values[:, :inside] - effects, axis=1)[:, None]
    mean = known_mean(values, axis=0)
    centre = quantile(mean, 0.5)
    values, mean = values - centre, mean - centre

    limit = max(quantile(np.abs(values[:, :inside]), 0.98), quantile(np.abs(values), 0.9)) or 1.0
    low = min(quantile(values, 0.005), quantile(mean, 0), -limit / 2)
    high = max(quantile(values, 0.995), quantile(mean, 1), limit / 2)
    margin = 0.06 * (high - low)
    across = np.arange(len(columns))
    if sort:
        across = np.lexsort((-mean, across >= inside))
    if signs is None:
        # Genes that depart from the pattern alike go together: in the other samples, if any.
        contrast = np.arange(len(columns)) >= inside if len(others) else mean > 0
        down = np.argsort(-known_mean(values[:, contrast], axis=1), kind="stable")
    else:
        values *= signs[:, None]
        down = np.argsort(-signs, kind="stable")
        if (signs < 0).any():
            low, high = min(low, -high), max(high, -low)
    values[zeros] = -np.inf
    return Picture(
        rows[down],
        columns[across],
        inside,
        values[np.ix_(down, across)],
        mean[across],
        limit,
        (low - margin, high + margin),
        f"Relative {unit}",
        shown_of(len(rows), bicluster.shape[0], "genes"),
        (shown_of(inside, len(own), "samples"), shown_of(len(sides[1]), len(others), "others")),
    )


def log_values(
    result: BiclusterData, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, str]:
    """Cells as the method saw them, a mask of the zeros that have no logarithm, and the unit.

    Without the method's corrections, depth would make any genes seem to move together.
    """
    if result.preprocessed is not None:
        values = result.corrected(rows, columns).astype(float)
        logged = result.preprocessed.transform != "none"
        unit = "log2 value" if logged else "value"
        return values, np.zeros(values.shape, bool), unit
    cells = result.matrix.take(rows, columns)
    values, unit = compared_values(cells, result.pattern, result.zero_as), "value"
    if (offsets := result.format_1_offsets) is not None:
        values -= compared_values(offsets[columns], result.pattern)
    if result.pattern == "scaling":
        values /= np.log(2)
        unit = "log2 magnitude" if (cells < 0).any() else "log2 value"
    return values, (cells == 0) & np.isnan(values), unit


def known_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """As `np.nanmean`, which warns of a line with no values."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=axis, where=known) / known.sum(axis=axis)


def quantile(values: np.ndarray, share: float) -> float:
    """The nearest known value, or 0. `np.nanquantile` would take most of a report's time."""
    known = np.sort(values[~np.isnan(values)])
    return float(known[round(share * (len(known) - 1))]) if len(known) else 0.0
