"""The sample annotations that go with each finding, as text."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dmc.enrichment.annotations import Annotations
from dmc.report.style import clipped
from dmc.report.tables import MOST_SHOWN, Table, name, number, probability


def annotation_tables(associations: pd.DataFrame, annotations: Annotations) -> dict[str, Table]:
    """By each finding's name."""
    noun = associations.columns[0]
    tables: dict[str, Table] = defaultdict(lambda: {"rows": [], "more": 0})
    for hit in without_repeats(associations, annotations).to_dict("records"):
        table = tables[str(hit[noun])]
        if len(table["rows"]) == MOST_SHOWN:
            table["more"] += 1
            continue
        value = hit["value"] + " survival" * (hit["kind"] == "survival")
        if not (hit["kind"] == "categorical" and hit["correlation"] < 0):  # else it would mislead
            best = f"{clipped(hit['annotation'], 30)}: {clipped(value, 30)}"
            table.setdefault("best", best + " (where its score is high)" * (hit["test"] == "score"))
        row = [name(hit["annotation"]), name(value), evidence(hit), probability(hit["fdr"])]
        table["rows"].append(row)
    return tables


def without_repeats(associations: pd.DataFrame, annotations: Annotations) -> pd.DataFrame:
    """Where a finding's samples and its score tell the same, the samples are the plainer to read.

    For a number, or two levels, the score would often seem to say the opposite: samples in which
    a finding is off have lower depth, and so its score goes with higher depth.
    """
    table = associations.iloc[np.argsort(associations["test"] == "score", kind="stable")]
    many = [key for key, levels in annotations.categorical.items() if len(levels.categories) > 2]
    by_level = (table["kind"] == "categorical") & table["annotation"].isin(many)
    keys = table[[table.columns[0], "annotation"]].assign(level=table["value"].where(by_level))
    return table[~keys.duplicated()]


def evidence(hit: Mapping[Any, Any]) -> str:
    inside, outside, correlation = hit["inside"], hit["outside"], hit["correlation"]
    if hit["kind"] == "survival":
        return f"{inside:.2f} times the expected events in its samples, {outside:.2f} in the others"
    if hit["test"] == "score":
        side = "low" if hit["kind"] == "categorical" and correlation < 0 else "high"
        return f"where its score is {side} (rank correlation {correlation:.2f})"
    if hit["kind"] == "numeric":
        return f"median {number(inside)} in its samples, {number(outside)} in the others"
    return f"{inside:.0%} of its samples, {outside:.0%} of the others"


def exact_match(samples: np.ndarray, annotations: Annotations) -> str:
    """The level that just these samples have, if any. It shows even where no test can pass."""
    for column, levels in annotations.categorical.items():
        if len(samples) > 1 and (code := levels.codes[samples[0]]) >= 0:
            having = levels.codes == code
            if having.sum() == len(samples) and having[samples].all():
                return f"{clipped(column, 30)}: {clipped(levels.categories[code], 30)}"
    return ""
