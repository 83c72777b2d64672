"""What the search hands to the selection, and its form in the journal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dmc.execution.journal import Record


class Candidate(NamedTuple):
    genes: np.ndarray  # ascending positions
    samples: np.ndarray
    gain: float

    def key(self) -> tuple[bytes, bytes]:
        return self.genes.tobytes(), self.samples.tobytes()


def pack(candidates: Sequence[Candidate]) -> Record:
    nothing = np.zeros(0, np.int32)
    return {
        "heights": np.array([len(each.genes) for each in candidates], np.int64),
        "widths": np.array([len(each.samples) for each in candidates], np.int64),
        "genes": np.concatenate([nothing, *(each.genes for each in candidates)]),
        "samples": np.concatenate([nothing, *(each.samples for each in candidates)]),
        "gains": np.array([each.gain for each in candidates], float),
    }


def unpack(record: Record) -> Iterator[Candidate]:
    rows, columns = record["heights"].cumsum(), record["widths"].cumsum()
    genes, samples = np.split(record["genes"], rows), np.split(record["samples"], columns)
    return map(Candidate, genes, samples, record["gains"].tolist())
