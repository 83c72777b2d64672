"""What a reader must know before trusting the findings: batches, depth, and too few samples."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import contingency

from dmc.enrichment.annotations import DEPTH, Annotations
from dmc.io.labels import counted, listed, preview, shown
from dmc.report.context import Context

BATCH_WORD = re.compile(
    r"batch\w*|plate|lane|run|flowcell|chip|slide|sentrix|scan\w*|date|lab|operator|instrument"
)
CONFOUNDED = 0.5  # Cramér's V, from which a batch tells much of another annotation
MOST_LEVELS = 50  # with more, a table of two annotations is mostly empty


class Remark(NamedTuple):
    text: str
    warns: bool = True


def is_batch(column: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower())
    return any(map(BATCH_WORD.fullmatch, words))


def remarks(context: Context, associations: pd.DataFrame, count: int) -> Iterator[Remark]:
    """`count` findings were tested."""
    annotations, noun = context.annotations, associations.columns[0]
    yield from (Remark(note[:2000]) for note in annotations.notes)
    if not count or not annotations.names:
        return
    if associations.empty and (reason := too_small(annotations, context.fdr)):
        yield Remark(reason)
        return
    cleared = []
    for column in annotations.names:
        if column != DEPTH and not is_batch(column):
            continue
        title = "sequencing depth" if column == DEPTH else f"the batch column {shown(column)}"
        labels = [str(x) for x in associations[noun][associations["annotation"] == column].unique()]
        start, tied = f"{title[0].upper()}{title[1:]} goes with", tied_to(column, annotations)
        if labels:
            which = f"{len(labels):,} of {counted(count, noun)} ({preview(labels, 10)})"
            which = f"every {noun}" if len(labels) == count > 1 else which
            yield Remark(f"{start} {which}, which may be technical. {advice(column, tied)}")
        elif through := [name for name in tied if (associations["annotation"] == name).any()]:
            yield Remark(
                f"{start} no {noun} itself, but it goes with {listed(through, 4)}. So what goes"
                " with the latter may be partly technical."
            )
        else:
            cleared.append(title)
    if cleared:
        yield Remark(f"Tested, and going with no {noun}: {preview(cleared, 8)}.", warns=False)


def advice(column: str, tied: list[str]) -> str:
    if column == DEPTH:
        return "It may also be real: cell types differ in how much RNA they hold."
    if tied:
        return (
            f"It also goes with {listed(tied, 4)}, so these data cannot tell the two apart, and"
            " removing the batches would remove biology too."
        )
    return "To remove the batches, run the search again with --samples and --batch."


def tied_to(column: str, annotations: Annotations) -> list[str]:
    """The other annotations that a batch is confounded with."""
    if (batches := annotations.categorical.get(column)) is None:
        return []
    others = annotations.categorical.items()
    return [name for name, levels in others if not is_batch(name) and confounded(batches, levels)]


def confounded(first: pd.Categorical, second: pd.Categorical) -> bool:
    if max(len(first.categories), len(second.categories)) > MOST_LEVELS:
        return False
    known = (first.codes >= 0) & (second.codes >= 0)
    table = contingency.crosstab(first.codes[known], second.codes[known]).count
    if min(table.shape) < 2 or contingency.chi2_contingency(table).pvalue > 0.01:
        return False
    return bool(contingency.association(table) >= CONFOUNDED)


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
