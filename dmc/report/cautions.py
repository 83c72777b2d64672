"""What a reader must know before trusting the findings: batches, depth, and too few samples."""

import math
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from dmc.enrichment.annotations import DEPTH, Annotations
from dmc.io.labels import counted, listed, preview, shown
from dmc.report.context import Context

CONFOUNDED = 0.5  # Cramér's V, from which a batch tells much of another annotation
RELATED = 0.01  # the largest chi-squared p-value for two ways to group the samples
MOST_LEVELS = 50  # with more, a table of two annotations is mostly empty


class Remark(NamedTuple):
    text: str
    kind: Literal["warning", "assurance", "unchecked"] = "warning"  # its class on the page


def remarks(
    context: Context,
    associations: pd.DataFrame,
    count: int,
    partitions: Mapping[str, np.ndarray] = MappingProxyType({}),
) -> Iterator[Remark]:
    """`count` findings were tested. `partitions` are the `splits` of clusters of samples."""
    annotations = context.annotations
    yield from (Remark(note[:2000]) for note in annotations.notes)
    if not count:
        return
    if annotations.names and associations.empty and (reason := too_small(annotations, context.fdr)):
        yield Remark(reason)
    else:
        if DEPTH in annotations.numeric:
            yield depth_remark(associations, count)
        for column in annotations.batches:
            yield batch_remark(column, annotations, associations, count, partitions)
    if annotations.removed_batch == "":
        yield Remark("Differences between batches were removed before the search.", "unchecked")
    if not annotations.batches:
        yield Remark(
            "The findings were not checked against batches, as no column of batches is known."
            " If your sample sheet has one, name it with dmc report --batch.",
            "unchecked",
        )


def findings_with(column: str, associations: pd.DataFrame, count: int) -> str:
    """Those that go with an annotation, in words. Empty if none does."""
    noun = associations.columns[0]
    names = list(map(str, associations[noun][associations["annotation"] == column].unique()))
    if len(names) == count > 1:
        return f"every {noun}"
    return f"{len(names):,} of {counted(count, noun)} ({preview(names, 10)})" if names else ""


def none_of(associations: pd.DataFrame, count: int) -> str:
    noun = associations.columns[0]
    return f"none of the {count:,} {noun}s" if count > 1 else f"no {noun}"


def depth_remark(associations: pd.DataFrame, count: int) -> Remark:
    if which := findings_with(DEPTH, associations, count):
        return Remark(
            f"Sequencing depth goes with {which}, which may be technical. It may also be real:"
            " cell types differ in how much RNA they hold."
        )
    text = f"Sequencing depth was tested, and goes with {none_of(associations, count)}."
    return Remark(text, "assurance")


def batch_remark(
    column: str,
    annotations: Annotations,
    associations: pd.DataFrame,
    count: int,
    partitions: Mapping[str, np.ndarray],
) -> Remark:
    title, tied = f"The batch column {shown(column)}", tied_to(column, annotations)
    levels = annotations.categorical.get(column)
    which = findings_with(column, associations, count) or partitions_with(levels, partitions)
    if column == annotations.removed_batch:
        text = f"Differences between the batches of {shown(column)} were removed before the search."
        if which:
            text += f" They still go with {which}, which may be technical."
        if tied:
            text += f" They go with {listed(tied, 4)}, so some of that was removed with them."
        if which or tied:
            return Remark(text)
        return Remark(f"{text} They now go with {none_of(associations, count)}.", "assurance")
    if which:
        advice = "To remove the batches, run the search again with --samples and --batch."
        if tied:
            advice = (
                f"It also goes with {listed(tied, 4)}, so these data cannot tell the two apart,"
                " and removing the batches would remove biology too."
            )
        return Remark(f"{title} goes with {which}, which may be technical. {advice}")
    if through := [name for name in tied if (associations["annotation"] == name).any()]:
        return Remark(
            f"{title} goes with no {associations.columns[0]} itself, but it goes with"
            f" {listed(through, 4)}. So what goes with the latter may be partly technical."
        )
    text = f"{title} was tested, and goes with {none_of(associations, count)}."
    if unknown := int(pd.isna(annotations.numeric[column] if levels is None else levels).sum()):
        return Remark(f"{text} But it is unknown for {counted(unknown, 'sample')}.", "unchecked")
    return Remark(text, "assurance")


def partitions_with(batches: pd.Categorical | None, partitions: Mapping[str, np.ndarray]) -> str:
    """Many small batches can follow the clusters together, though none passes a test alone."""
    names = [
        f"the split of cluster {start.rstrip('.')}" if start else "the clusters as a whole"
        for start, labels in partitions.items()
        if batches is not None and relatedness(batches.codes, labels) > 0
    ]
    return preview(names, 4)


def tied_to(column: str, annotations: Annotations) -> list[str]:
    """The other annotations that a batch is confounded with."""
    if (batches := annotations.categorical.get(column)) is None:
        return []
    return [
        name
        for name, levels in annotations.categorical.items()
        if name not in annotations.batches
        and relatedness(batches.codes, levels.codes) >= CONFOUNDED
    ]


def relatedness(first: np.ndarray, second: np.ndarray) -> float:
    """Cramér's V of two sets of codes, in which -1 is unknown; 0 if it may be chance."""
    known = (first >= 0) & (second >= 0)
    (rows, down), (columns, across) = (pd.factorize(codes[known]) for codes in (first, second))
    shape = len(down), len(across)
    if min(shape) < 2 or max(shape) > MOST_LEVELS:
        return 0.0
    table = np.bincount(rows * shape[1] + columns, minlength=math.prod(shape)).reshape(shape)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    statistic = ((table - expected) ** 2 / expected).sum()
    if special.chdtrc((shape[0] - 1) * (shape[1] - 1), statistic) > RELATED:
        return 0.0
    return math.sqrt(statistic / len(rows) / (min(shape) - 1))


def too_small(annotations: Annotations, fdr: float) -> str:
    """A sentence, if a perfect match for every finding would be lost among its other tests."""
    counts = [levels.value_counts().to_numpy() for levels in annotations.categorical.values()]
    known = [int(np.isfinite(values).sum()) for values in annotations.numeric.values()]
    splits = [(int(sizes.sum()), int(size)) for sizes in counts for size in sizes if size > 1]
    splits += [(total, total // 2) for total in known]
    ways = max((math.comb(total, min(size, total - size, 20)) for total, size in splits), default=1)
    if ways >= len(splits) / fdr:
        return ""
    return (
        f"Too few samples to test the annotations: even a perfect match has p = {1 / ways:.2g},"
        f" which cannot pass FDR {fdr:g} among the tests of {listed(annotations.names, 6)}."
        " Read the strips above the heatmaps instead."
    )
