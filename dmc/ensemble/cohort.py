"""The prepared input of a run: one matrix, or several sources."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.sources import Source, all_samples, kind_of
from dmc.ensemble.stacking import sample_fields, stack_matrices, stack_preprocessed
from dmc.ensemble.stand_ins import stand_in
from dmc.errors import InputError
from dmc.io.labels import shown
from dmc.matrix import Matrix
from dmc.preprocess.api import preprocess
from dmc.preprocess.preprocessed import Preprocessed
from dmc.preprocess.sample_fields import sample_labels

log = logging.getLogger(__name__)


class Cohort(NamedTuple):
    matrix: Matrix
    preprocessed: Preprocessed
    sources: list[Source]
    preparation: dict[str, Any]


def prepare_cohort(matrices: dict[str, Matrix], batch: Any) -> Cohort:
    """Preprocess each source on its own."""
    if len(matrices) == 1:
        (matrix,) = matrices.values()
        done = _usable(preprocess(matrix, batch=batch, impute=True))
        source = Source(
            "", slice(0, len(done.genes)), np.ones(len(done.samples), bool), kind_of(done)
        )
        return Cohort(matrix, done, [source], done.to_json())
    names, places = all_samples(matrices)
    fields = sample_fields(matrices, places, len(names))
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
    stacked = stack_matrices({name: part[0] for name, part in parts.items()}, places, everyone)
    preprocessed, sources = stack_preprocessed(parts)
    stand_in(preprocessed.values, sources)
    each = {name: done.to_json() for name, (_, done) in parts.items()}
    return Cohort(stacked, preprocessed, sources, preprocessed.to_json() | {"sources": each})


def _usable(done: Preprocessed) -> Preprocessed:
    if len(done.samples) == 1:
        raise InputError("there is nothing to cluster: only 1 sample has data")
    if not done.values.size:
        raise InputError("there is nothing to cluster: no gene is measured and varies")
    return done
