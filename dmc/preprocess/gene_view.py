"""The genes as points, placed so that a few strong trends do not drown out all the others."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from dmc.execution.runner import Runner, Shared, open_runner

KEPT_SHARE, MOST_AXES = 0.6, 256  # the weakest principal components are nearly all noise
DAMPING = 0.3  # of the mean eigenvalue: components below this are not blown up to full size
EXACT_SAMPLES = 1000  # beyond this, the leading components are found by random projection
TASK_CELLS = 4_000_000
TASK_GENES = 8 * MOST_AXES  # at least, as each task also returns a samples-by-axes matrix

Operands = tuple[np.ndarray, Any]  # the values, and what to multiply them by, if anything
Product = Callable[[Operands, slice], np.ndarray]


class GeneView(NamedTuple):
    coordinates: np.ndarray  # genes by axes; each row has length 1, so products are cosines
    axes: np.ndarray  # samples by axes: the principal components, strongest first
    strengths: np.ndarray  # their eigenvalues


def gene_view(values: np.ndarray) -> GeneView:
    """Standardise each gene, and give its principal components nearly equal weight.

    By plain correlation, most genes follow growth, stress or tissue. In this view, genes are close
    if they also share the small features of their profiles, as those with one regulator do.
    `values` is genes by samples, with no missing cell.
    """
    with open_runner(n_jobs=1) as runner:
        return gene_view_on(runner, runner.share(values))


def gene_view_on(runner: Runner, shared: Shared[np.ndarray]) -> GeneView:
    """As `gene_view`, with the passes over the matrix as tasks."""
    height, width = shared.value.shape
    step = max(TASK_GENES, TASK_CELLS // width)

    def over_genes(product: Product, factor: np.ndarray | None) -> Iterable[np.ndarray]:
        parts = (slice(start, start + step) for start in range(0, height, step))
        return runner.map(product, runner.share_beside(shared, factor), parts)

    count = min(max(round(KEPT_SHARE * width), 2), MOST_AXES, height)
    basis = None
    if width > EXACT_SAMPLES:
        basis = np.random.default_rng(0).standard_normal((width, count), np.float32)
        for _ in range(2):
            basis = _orthonormal(sum(over_genes(_through_genes, basis), np.zeros_like(basis)))
    strengths, axes = np.linalg.eigh(sum(over_genes(_scatter, basis), np.zeros(1)))
    strengths, axes = strengths[::-1][:count].clip(0), axes[:, ::-1][:, :count].astype(np.float32)
    axes = axes if basis is None else basis @ axes
    weights = (strengths + DAMPING * height / width) ** -0.5
    coordinates = np.vstack(list(over_genes(_project, axes * weights.astype(np.float32))))
    return GeneView(unit_rows(coordinates), axes, strengths)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row over its length. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return rows / np.maximum(lengths, 1e-30)


def standardised(rows: np.ndarray) -> np.ndarray:
    """Each row centred and of length 1, so that products are correlations."""
    return unit_rows(rows - rows.mean(axis=-1, keepdims=True))


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    return np.linalg.qr(columns)[0]


def _project(operands: Operands, part: slice) -> np.ndarray:
    values, factor = operands
    rows = standardised(values[part])
    return rows if factor is None else rows @ factor


def _scatter(operands: Operands, part: slice) -> np.ndarray:
    projected = _project(operands, part)
    return projected.T @ projected


def _through_genes(operands: Operands, part: slice) -> np.ndarray:
    values, factor = operands
    rows = standardised(values[part])
    return rows.T @ (rows @ factor)
