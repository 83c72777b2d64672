"""The one object that the preprocessing stage gives, and that results store."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from dmc.io.labels import counted
from dmc.io.scale import Scale

Transform = Literal["none", "counts", "intensities"]
ARRAYS = ("values", "genes", "samples", "offsets", "missing", "floor", "depths", "batches")


class Tally(NamedTuple):
    """How many genes were left out, for each reason, and how many cells were changed."""

    sparse_genes: int = 0  # missing in most samples
    barely_expressed_genes: int = 0
    constant_genes: int = 0
    unchosen_genes: int = 0  # beyond the most variable ones of large single-cell data
    wild_cells: int = 0
    filled_cells: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Preprocessed:
    """Values that can be compared across samples, with what was done to get them.

    Attributes
    ----------
    values : ndarray
        Kept genes by kept samples, in float32, with no gaps. Counts and intensities are in log2.
    genes, samples : ndarray
        The positions of its rows and columns in the input, ascending.
    missing, floor : ndarray or None
        Masks of the cells that were filled in, and of those that were too low to measure.
    scale : Scale
        The input's.
    transform : {"none", "counts", "intensities"}
        How logs were taken. It is "counts" also where counts were found behind CPM or logs.
    pseudocount : float
        What was added before that.
    depths : ndarray or None
        For counts, each sample's depth relative to the median.
    offsets : ndarray
        What was subtracted from each sample as a whole.
    batches : ndarray or None
        Each sample's place in `batch_names`.
    depth_removed : bool
        Whether the trends and noise that depth and dropouts leave were taken out.
    tally : Tally
    """

    values: np.ndarray
    genes: np.ndarray
    samples: np.ndarray
    scale: Scale
    transform: Transform
    pseudocount: float
    offsets: np.ndarray
    tally: Tally
    missing: np.ndarray | None = None
    floor: np.ndarray | None = None
    depths: np.ndarray | None = None
    batches: np.ndarray | None = None
    batch_names: tuple[str, ...] = ()
    depth_removed: bool = False

    @property
    def freedom(self) -> int:
        """A gene's degrees of freedom about its level, which is set once for each batch."""
        return len(self.samples) - max(1, len(self.batch_names))

    def take(self, genes: Any, samples: Any = None) -> np.ndarray:
        """Values by positions in the input, NaN where left out. By default, of the kept samples."""
        rows = pd.Index(self.genes).get_indexer(pd.Index(genes))
        wanted = self.samples if samples is None else samples
        columns = pd.Index(self.samples).get_indexer(pd.Index(wanted))
        values = np.full((len(rows), len(columns)), np.nan, np.float32)
        known = np.ix_(rows[rows >= 0], columns[columns >= 0])
        values[np.ix_(rows >= 0, columns >= 0)] = self.values[known]
        return values

    def take_measured(self, genes: Any, samples: Any = None) -> np.ndarray:
        """As `take`, with NaN too for the cells that were filled in."""
        values = self.take(genes, samples)
        if self.missing is not None:
            values[replace(self, values=self.missing).take(genes, samples) == 1] = np.nan
        return values

    def notes(self) -> list[str]:
        """What was done to the values, in sentences."""
        return describe(self.to_json())

    def to_json(self) -> dict[str, Any]:
        return {
            "scale": self.scale.kind,
            "scale_reason": self.scale.reason,
            "transform": self.transform,
            "offset": self.pseudocount,
            "offsets_corrected": bool(self.offsets.any()),
            "depth_removed": self.depth_removed,
            "batches": list(self.batch_names),
            **self.tally._asdict(),
        }

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name in ARRAYS if (array := getattr(self, name)) is not None}

    @classmethod
    def from_stored(cls, json: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Preprocessed":
        """The inverse of `to_json` and `to_arrays`."""
        if arrays["values"].shape != (len(arrays["genes"]), len(arrays["samples"])):
            raise ValueError("the preprocessed values do not fit their genes and samples")
        return cls(
            **{name: arrays[name] for name in ARRAYS if name in arrays},
            scale=Scale(json["scale"], json["scale_reason"]),
            transform=json["transform"],
            pseudocount=json["offset"],
            batch_names=tuple(json["batches"]),
            depth_removed=json.get("depth_removed", False),
            tally=Tally(*(json[name] for name in Tally._fields)),
        )

    def __repr__(self) -> str:
        size = f"{counted(len(self.genes), 'gene')} x {counted(len(self.samples), 'sample')}"
        return ". ".join([f"Preprocessed: {size}", *self.notes()])


def describe(record: Mapping[str, Any]) -> list[str]:
    """`Preprocessed.to_json` in sentences. Records from release 0.1.0 have fewer entries."""
    if record["transform"] == "counts":
        found = "are counts" if record["scale"] == "counts" else "were made from counts"
        dropped = counted(record["barely_expressed_genes"], "barely expressed gene")
        notes = [f"The values {found}: normalised for depth and logged, with {dropped} dropped"]
    elif record["transform"] == "intensities":
        notes = [f"The values are linear intensities: took log2(value + {record['offset']:.3g})"]
    else:
        notes = ["The values are used on the scale that they came in"]
    if record.get("offsets_corrected"):
        notes.append("Removed the differences in the samples' overall levels")
    if record.get("depth_removed") and record["transform"] != "counts":
        notes.append("Removed the trends that depth and zeros leave in each sample")
    if record.get("barely_expressed_genes") and record["transform"] != "counts":
        notes.append(
            f"Dropped {counted(record['barely_expressed_genes'], 'barely expressed gene')}"
        )
    if record.get("batches"):
        notes.append(f"Removed the differences between {len(record['batches']):,} batches")
    for name, noun, sentence in (
        ("unchosen_genes", "less variable gene", "Set aside {}, as the matrix is large and sparse"),
        ("sparse_genes", "gene", "Dropped {} missing in over 80% of samples"),
        ("constant_genes", "constant gene", "Dropped {}"),
        ("wild_cells", "wild cell", "Took {} as missing"),
        ("filled_cells", "missing value", "Filled {}"),
    ):
        if record.get(name):
            notes.append(sentence.format(counted(record[name], noun)))
    return notes
