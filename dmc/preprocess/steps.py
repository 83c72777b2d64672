"""The steps that a user asks for, as `prepare`, `read_matrix` and the commands offer them."""

import logging
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from dmc.criteria import check_count, check_tolerance, is_finite_number
from dmc.errors import InputError, option
from dmc.io.convert import row_blocks
from dmc.io.labels import counted, listed
from dmc.io.scale import KINDS, Kind, Scale, scale_of
from dmc.io.wild import find_wild, warn_of_wild
from dmc.matrix import Matrix
from dmc.preprocess.batches import correct_amounts, correct_logs, find_batches
from dmc.preprocess.counts import column_sums
from dmc.preprocess.pooling import pool

log = logging.getLogger(__name__)

MOST_FIELDS = 5


@dataclass(frozen=True)
class Preparation:
    """The keywords of `prepare`, in the order in which they apply."""

    scale: Kind | None = None
    pool_by: Any = None
    cpm: bool = False
    floor: float | None = None
    log2: bool = False
    pseudocount: float | None = None
    batch: Any = None
    top_genes: int | None = None
    standardize: bool = False

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            n: bool(getattr(self, n)) for n in ("cpm", "log2", "standardize")
        }
        if self.scale not in (None, *KINDS):
            raise InputError(f"scale must be counts, linear or log, not {self.scale!r}")
        if self.floor is not None:
            if not is_finite_number(self.floor):
                raise InputError(f"floor must be a finite number, not {self.floor!r}")
            checked["floor"] = float(self.floor)
        if self.pseudocount is not None:
            if not self.log2:
                raise InputError(f"a pseudocount is only used with {option('log2', True)}")
            checked["pseudocount"] = check_tolerance("pseudocount", self.pseudocount)
        if self.top_genes is not None:
            checked["top_genes"] = check_count("top_genes", self.top_genes, least=1)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def given(self) -> dict[str, Any]:
        """The steps that were asked for, as JSON."""
        steps = {k: v for k, v in vars(self).items() if v is not None and v is not False}
        for name in {"pool_by", "batch"} & steps.keys():
            labels = steps[name]  # the names of fields are recorded, and a label per sample is not
            is_fields = isinstance(labels, list | tuple) and len(labels) <= MOST_FIELDS
            if not isinstance(labels, str):
                steps[name] = " and ".join(map(str, labels)) if is_fields else True
        return steps


PREPARATION_OPTIONS = tuple(step.name for step in fields(Preparation))


def prepare_in_place(matrix: Matrix, steps: Preparation) -> Matrix:
    """Change the values, and give the matrix with the steps recorded in its source."""
    if not (given := steps.given()):
        return matrix
    # These steps mix cells, so a wild one would spoil others and no longer stand out.
    if steps.floor is None and given.keys() & {"pool_by", "batch", "top_genes", "standardize"}:
        stated = matrix if steps.scale is None else replace(matrix, source={"scale": steps.scale})
        warn_of_wild(find_wild(stated, blank=True))
    scale = scale_of(matrix) if steps.scale is None else Scale(steps.scale, "as stated")
    if scale.kind == "log" and (asked := [n for n in ("pool_by", "cpm", "log2") if n in given]):
        raise InputError(
            f"{option(asked[0])} is refused, since the values seem to be on a log scale already"
            f" ({scale.reason}); if they are not, give {option('scale', 'linear')}"
        )
    if steps.pool_by is not None:
        matrix = pool(matrix, steps.pool_by)
    batches, source = find_batches(matrix, steps.batch), dict(matrix.source)
    if scale.kind == "counts":  # the steps hide each sample's depth, and the report tests it
        source.setdefault("depth", sample_totals(matrix).tolist())
    if not _keeps_zeros(steps):
        matrix = replace(matrix, data=matrix.values)
    if steps.cpm:
        _per_million(matrix)
    if steps.floor is not None:
        _raise_to(matrix.values, steps.floor)
    if steps.log2:
        steps = replace(steps, pseudocount=_take_log2(matrix, steps.pseudocount, scale))
    if batches is not None and (steps.log2 or scale.kind == "log"):
        correct_logs(matrix.values, batches.codes)
    elif batches is not None:
        correct_amounts(matrix.values, batches.codes, scale.kind == "counts" and not steps.cpm)
        source["batches"] = batches.labels
    if steps.top_genes is not None:
        _keep_most_variable(matrix.values, steps.top_genes)
    if steps.standardize:
        _standardize(matrix.values)
    if earlier := source.get("preparation"):
        source["earlier_preparation"] = [*source.get("earlier_preparation", []), earlier]
    return replace(
        matrix, source=source | {"preparation": steps.given(), "scale": _scale_after(steps, scale)}
    )


def _scale_after(steps: Preparation, before: Scale) -> Kind:
    if steps.log2 or steps.standardize:
        return "log"
    return "linear" if steps.cpm else before.kind


def _keeps_zeros(steps: Preparation) -> bool:
    """Whether sparse data can stay sparse."""
    asked = steps.given().keys() - {"scale", "pool_by", "cpm", "log2", "pseudocount"}
    return not asked and steps.pseudocount in (None, 1)


def sample_totals(matrix: Matrix) -> np.ndarray:
    """Each sample's sum over its known cells."""
    if matrix.is_sparse:
        columns = np.split(matrix.data.data, matrix.data.indptr[1:-1])
        return np.array([np.nansum(column, dtype=np.float64) for column in columns])
    return column_sums(matrix.values)


def _least(matrix: Matrix) -> float:
    has_absent_zeros = matrix.cells.size < matrix.shape[0] * matrix.shape[1]
    return float(np.fmin.reduce(matrix.cells, None, initial=0 if has_absent_zeros else np.nan))


def _per_million(matrix: Matrix) -> None:
    values, totals = matrix.cells, sample_totals(matrix)
    if (least := _least(matrix)) < 0:
        raise InputError(
            f"{option('cpm')} needs values of 0 or more, but the least is {least:g};"
            f" if that marks a missing cell, read the file with {option('missing', ...)}"
        )
    if not totals.all():
        empty = listed(matrix.samples[totals == 0].tolist())
        raise InputError(
            f"{option('cpm')} would lose the samples with no counts, {empty};"
            f" read the file with {option('set_aside', ...)}"
        )
    if matrix.is_sparse:
        values *= (1e6 / totals).astype(values.dtype).repeat(np.diff(matrix.data.indptr))[:, None]
    else:
        values *= 1e6 / totals


def _raise_to(values: np.ndarray, floor: float) -> None:
    if floor >= (largest := np.fmax.reduce(values, axis=None)):
        raise InputError(
            f"a floor of {floor:g} would flatten every cell: the largest is {largest:g}"
        )
    np.maximum(values, floor, out=values)


def _take_log2(matrix: Matrix, pseudocount: float | None, scale: Scale) -> float:
    values, least = matrix.cells, _least(matrix)
    if pseudocount is None:
        pseudocount = float(scale.kind == "counts" or least <= 0)
    if least + pseudocount <= 0:
        lost = sum(int((block <= -pseudocount).sum()) for block in row_blocks(values))
        raise InputError(
            f"logs with a pseudocount of {pseudocount:g} would lose {counted(lost, 'cell')}, down"
            f" to {least:g}; give {option('floor')} or a larger {option('pseudocount')}, or read"
            f" the file with {option('missing', ...)} for a marker"
        )
    values += pseudocount
    np.log2(values, out=values)
    return pseudocount


def _centred(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene less its mean, and its sample variance, which is -1 if it has no values."""
    counts = (~np.isnan(block)).sum(axis=1)
    # Less one of its own values first, so that a constant gene comes to exactly 0.
    centred = block - np.fmin.reduce(block, axis=1, keepdims=True).astype(np.float64)
    centred -= (np.nansum(centred, axis=1) / np.maximum(counts, 1))[:, None]
    variances = np.nansum(centred**2, axis=1) / np.maximum(counts - 1, 1)
    return centred, np.where(counts > 0, variances, -1)


def _keep_most_variable(values: np.ndarray, count: int) -> None:
    variances = np.concatenate([_centred(block)[1] for block in row_blocks(values)])
    values[np.argsort(-variances, kind="stable")[count:]] = np.nan


def _standardize(values: np.ndarray) -> None:
    constant = 0
    for block in row_blocks(values):
        centred, variances = _centred(block)
        block[:] = centred / np.sqrt(np.where(variances > 0, variances, 1))[:, None]
        constant += int((variances == 0).sum())
    if constant:
        log.warning("%s standardised to all zeros", counted(constant, "constant gene"))
