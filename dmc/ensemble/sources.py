"""Several kinds of data on the same samples, stacked into one matrix."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from dmc.ensemble.arrays import centred, principal_components, unit_length
from dmc.errors import InputError
from dmc.io.convert import as_matrix, is_anndata
from dmc.io.labels import listed, shown
from dmc.io.matching import match_samples
from dmc.io.scale import Scale, spread_cells
from dmc.limits import check_size
from dmc.matrix import Matrix
from dmc.preprocess.api import LEAST_GENES, preprocess
from dmc.preprocess.preprocessed import Preprocessed, Tally
from dmc.preprocess.sample_fields import sample_labels

log = logging.getLogger(__name__)

SOURCE = "source"  # the column of `gene_info`, and of the markers
LEAST_SHARED = 3  # samples
STAND_INS = 5  # neighbours, whose mean stands in for an absent sample
BLOCK = 1000


class Source(NamedTuple):
    """A source's part of the preprocessed values. A lone matrix is one source, without a name."""

    name: str
    rows: slice
    present: np.ndarray  # a mask of the columns
    kind: str  # as in `Profiles`


class Cohort(NamedTuple):
    matrix: Matrix
    preprocessed: Preprocessed
    sources: list[Source]
    preparation: dict[str, Any]


def as_matrices(data: Any, layer: str | None) -> dict[str, Matrix]:
    """By source. A lone matrix has the name ""."""
    if not isinstance(data, Mapping):
        return {"": as_matrix(data, layer)}
    if not data:
        raise InputError("there are no sources")
    is_layered = any(map(is_anndata, data.values()))
    matrices = {
        str(name): as_matrix(one, layer if is_anndata(one) or not is_layered else None)
        for name, one in data.items()
    }
    if len(matrices) < len(data) or "" in matrices:
        raise InputError("each source needs a name of its own")
    has_no_names = any(isinstance(one, np.ndarray) or issparse(one) for one in data.values())
    if has_no_names and len({len(matrix.samples) for matrix in matrices.values()}) > 1:
        raise InputError(
            "the sources have different numbers of samples, and an array does not say which are"
            " absent: give DataFrames with the samples' names as columns"
        )
    return matrices


def all_samples(matrices: Mapping[str, Matrix]) -> tuple[pd.Index, dict[str, np.ndarray]]:
    """The samples of any source, and the place among them of each source's own."""
    (first, matrix), *rest = matrices.items()
    names, places = matrix.samples, {first: np.arange(len(matrix.samples))}
    for source, matrix in matrices.items() if rest else ():
        if matrix.samples.has_duplicates:
            twice = listed(list(matrix.samples[matrix.samples.duplicated()].unique()))
            raise InputError(f"samples are matched by name, but {shown(source)} repeats {twice}")
    for source, matrix in rest:
        matches = match_samples(names, matrix.samples)
        once = (matches.positions >= 0) & ~pd.Index(matches.positions).duplicated(keep=False)
        place = np.full(len(matrix.samples), -1)
        place[matches.positions[once]] = np.flatnonzero(once)
        for note in matches.notes("sample"):
            log.warning("%s", note)
        new = place < 0
        place[new] = len(names) + np.arange(new.sum())
        names, places[source] = names.append(matrix.samples[new]), place
    return names, places


def prepare_cohort(matrices: dict[str, Matrix], batch: Any) -> Cohort:
    """Preprocess each source on its own."""
    if len(matrices) == 1:
        (matrix,) = matrices.values()
        done = _usable(preprocess(matrix, batch=batch, impute=True))
        source = Source(
            "", slice(0, len(done.genes)), np.ones(len(done.samples), bool), _kind(done)
        )
        return Cohort(matrix, done, [source], done.to_json())
    names, places = all_samples(matrices)
    fields = _sample_fields(matrices, places, len(names))
    everyone = Matrix(np.empty((0, len(names))), pd.Index([]), names, sample_info=fields)
    batches = None if batch is None else sample_labels(everyone, batch, "batch")
    parts = {}
    for name, matrix in matrices.items():
        log.info("Preparing %s", shown(name))
        own_batches = None if batches is None else batches[places[name]]
        try:
            done = _usable(preprocess(matrix, batch=own_batches, impute=True))
        except InputError as error:
            raise InputError(f"{shown(name)}: {error}") from error
        if matrix.is_sparse:  # only the genes in use are made dense
            info = None if matrix.gene_info is None else matrix.gene_info.iloc[done.genes]
            rows = {"data": matrix.take(done.genes), "genes": matrix.genes[done.genes]}
            matrix = replace(matrix, **rows, gene_info=info)
            done = replace(done, genes=np.arange(len(done.genes)))
        parts[name] = matrix, replace(done, samples=places[name][done.samples])
    stacked = _stack_matrices({name: part[0] for name, part in parts.items()}, places, everyone)
    preprocessed, sources = _stack_preprocessed(parts)
    stand_in(preprocessed.values, sources)
    each = {name: done.to_json() for name, (_, done) in parts.items()}
    return Cohort(stacked, preprocessed, sources, preprocessed.to_json() | {"sources": each})


def _usable(done: Preprocessed) -> Preprocessed:
    if len(done.samples) == 1:
        raise InputError("there is nothing to cluster: only 1 sample has data")
    if not done.values.size:
        raise InputError("there is nothing to cluster: no gene is measured and varies")
    return done


def _kind(done: Preprocessed) -> str:
    if len(done.genes) < LEAST_GENES or not np.ptp(done.values, axis=0).any():
        return "plain"
    if done.transform != "none":
        return "intensities"
    is_high = np.quantile(spread_cells(done.values), 0.6) > 2
    return "intensities" if done.scale.kind == "log" and is_high else "ratios"


def _sample_fields(
    matrices: dict[str, Matrix], places: dict[str, np.ndarray], count: int
) -> pd.DataFrame | None:
    """Each sample's fields, from the first source that knows them."""
    tables = [
        matrix.sample_info.astype(object).set_axis(places[name]).replace("", None)
        for name, matrix in matrices.items()
        if matrix.sample_info is not None
    ]
    if not tables:
        return None
    return pd.concat(tables).groupby(level=0).first().reindex(range(count)).fillna("")


def _stack_matrices(
    matrices: dict[str, Matrix], places: dict[str, np.ndarray], everyone: Matrix
) -> Matrix:
    shape = sum(len(matrix.genes) for matrix in matrices.values()), len(everyone.samples)
    dtype = np.result_type(*(matrix.data for matrix in matrices.values()))
    check_size(*shape, bytes_per_cell=dtype.itemsize + 5)  # with the preprocessed values
    values, infos, start = np.full(shape, np.nan, dtype), [], 0
    for name, matrix in matrices.items():
        values[start : start + len(matrix.genes), places[name]] = matrix.values
        start += len(matrix.genes)
        info = pd.DataFrame(matrix.gene_info).reset_index(drop=True).astype(object)
        infos.append(info.reindex(range(len(matrix.genes))).assign(**{SOURCE: name}))
    return replace(
        everyone,
        data=values,
        genes=pd.Index(np.concatenate([matrix.genes for matrix in matrices.values()])),
        gene_info=pd.concat(infos, ignore_index=True).fillna(""),
        source={"sources": {name: matrix.source for name, matrix in matrices.items()}},
    )


def _stack_preprocessed(
    parts: dict[str, tuple[Matrix, Preprocessed]],
) -> tuple[Preprocessed, list[Source]]:
    samples = np.unique(np.concatenate([done.samples for _, done in parts.values()]))
    shape = sum(len(done.genes) for _, done in parts.values()), len(samples)
    values, missing = np.zeros(shape, np.float32), np.ones(shape, bool)
    genes: list[np.ndarray] = []
    sources, first_gene = [], 0
    for name, (matrix, done) in parts.items():
        start, columns = sum(map(len, genes)), np.searchsorted(samples, done.samples)
        rows = slice(start, start + len(done.genes))
        values[rows, columns] = done.values
        missing[rows, columns] = False if done.missing is None else done.missing
        sources.append(Source(name, rows, np.isin(samples, done.samples), _kind(done)))
        genes.append(first_gene + done.genes)
        first_gene += len(matrix.genes)
    scale, offsets = Scale("log", "each source was prepared on its own"), np.zeros(shape[1], "f4")
    stacked = Preprocessed(
        values, np.concatenate(genes), samples, scale, "none", 0.0, offsets, Tally(), missing
    )
    done = max((done for _, done in parts.values()), key=lambda done: len(done.batch_names))
    return replace(stacked, batch_names=done.batch_names), sources


def stand_in(values: np.ndarray, sources: list[Source]) -> None:
    """Give a sample that a source lacks the mean of those most like it in the other sources.

    With the plain mean, such samples would form a cluster of their own.
    """
    shapes = []
    for source in sources:
        scores = principal_components(values[source.rows, source.present].T, 10).T
        shapes.append(np.zeros((len(source.present), scores.shape[1]), np.float32))
        shapes[-1][source.present] = scores / np.linalg.norm(scores) * len(scores) ** 0.5
    for at, source in enumerate(sources):
        others = unit_length(np.hstack(shapes[:at] + shapes[at + 1 :]), 1)
        in_others = np.any([one.present for one in sources if one is not source], axis=0)
        donors, absent = np.flatnonzero(source.present & in_others), np.flatnonzero(~source.present)
        if len(donors) < LEAST_SHARED:
            raise InputError(
                f"{shown(source.name)} shares only {len(donors)} samples with the other sources:"
                " samples are matched by name. Join cohorts of different samples into one matrix,"
                " and name the cohorts as batches"
            )
        table, count = values[source.rows], min(STAND_INS, len(donors) // 2)
        for block in np.array_split(absent, 1 + len(absent) // BLOCK):
            near = np.argpartition(-others[block] @ others[donors].T, count)[:, :count]
            table[:, block] = sum(table[:, donors[column]] for column in near.T) / count


def is_noise(values: np.ndarray, seed: int) -> bool:
    """Whether features, in columns, go together hardly more than when each is shuffled."""
    shapes = unit_length(centred(values, 0), 0)
    shuffled = np.random.default_rng(seed).permuted(shapes, axis=0)
    real, chance = (np.linalg.norm(principal_components(x, 1)) for x in (shapes, shuffled))
    return bool(real < 1.1 * chance)


def own_part(
    matrix: Matrix, preprocessed: Preprocessed, name: str, record: Mapping[str, Any]
) -> tuple[Matrix, Preprocessed]:
    """One source's genes, out of stacked ones. `record` is what was done to it."""
    assert matrix.gene_info is not None
    rows = np.flatnonzero(matrix.gene_info[SOURCE] == name)
    kept = np.isin(preprocessed.genes, rows)
    arrays = preprocessed.to_arrays() | {
        "values": preprocessed.values[kept],
        "genes": preprocessed.genes[kept] - rows[0],
    }
    arrays.pop("missing")
    info = matrix.gene_info.iloc[rows].drop(columns=SOURCE)
    own = Matrix(matrix.data[rows[0] : rows[-1] + 1], matrix.genes[rows], matrix.samples, info)
    return own, Preprocessed.from_stored(record, arrays)
