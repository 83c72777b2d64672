"""Several sources stacked into one matrix, and one source taken out of it again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble.sources import SOURCE, Source, kind_of
from dmc.io.scale import Scale
from dmc.limits import check_size
from dmc.matrix import Matrix
from dmc.preprocess.preprocessed import Preprocessed, Tally


def sample_fields(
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


def stack_matrices(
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


def stack_preprocessed(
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
        sources.append(Source(name, rows, np.isin(samples, done.samples), kind_of(done)))
        genes.append(first_gene + done.genes)
        first_gene += len(matrix.genes)
    scale, offsets = Scale("log", "each source was prepared on its own"), np.zeros(shape[1], "f4")
    stacked = Preprocessed(
        values, np.concatenate(genes), samples, scale, "none", 0.0, offsets, Tally(), missing
    )
    return _with_batches(stacked, [done for _, done in parts.values()]), sources


def _with_batches(stacked: Preprocessed, parts: list[Preprocessed]) -> Preprocessed:
    """Each sample's batch, unless one is only in sources that had nothing to correct."""
    known = np.full(len(stacked.samples), None, object)
    for done in parts:
        if done.batches is not None:
            names = np.array(done.batch_names, object)[done.batches]
            known[np.searchsorted(stacked.samples, done.samples)] = names
    codes, names = pd.factorize(known, sort=True)
    return replace(stacked, batches=codes if codes.min() >= 0 else None, batch_names=tuple(names))


def own_part(
    matrix: Matrix, preprocessed: Preprocessed, name: str, record: Mapping[str, Any]
) -> tuple[Matrix, Preprocessed]:
    """One source's genes and samples, without stand-ins. `record` is what was done to it."""
    assert matrix.gene_info is not None
    assert preprocessed.missing is not None
    rows = np.flatnonzero(matrix.gene_info[SOURCE] == name)
    kept = np.isin(preprocessed.genes, rows)
    present = ~preprocessed.missing[kept].all(0)
    arrays = {
        "values": preprocessed.values[np.ix_(kept, present)],
        "genes": preprocessed.genes[kept] - rows[0],
        "samples": preprocessed.samples[present],
        "offsets": preprocessed.offsets[present],
    }
    info = matrix.gene_info.iloc[rows].drop(columns=SOURCE)
    own = Matrix(matrix.data[rows[0] : rows[-1] + 1], matrix.genes[rows], matrix.samples, info)
    return own, Preprocessed.from_stored(record, arrays)
