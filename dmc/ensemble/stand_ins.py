"""Values for the samples that a source lacks."""

import numpy as np

from dmc.ensemble.arrays import principal_components, unit_length
from dmc.ensemble.sources import Source
from dmc.errors import InputError
from dmc.io.labels import shown

LEAST_SHARED = 3  # samples
STAND_INS = 5  # neighbours, whose mean stands in for an absent sample
BLOCK = 1000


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
