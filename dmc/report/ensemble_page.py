"""The page for an ensemble."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dmc.enrichment.groups import gene_groups
from dmc.ensemble.result import Ensemble
from dmc.io.labels import counted, preview
from dmc.report import ensemble_figures as figures
from dmc.report import tables
from dmc.report.blocks import Values
from dmc.report.cautions import Remark, remarks
from dmc.report.clusters import (
    cluster_associations,
    cluster_findings,
    group_levels,
    groups_of,
    splits,
)
from dmc.report.context import Context
from dmc.report.curves import survival_chart
from dmc.report.encoding import as_bits, as_json
from dmc.report.ensemble_values import feature_sources
from dmc.report.findings import listing
from dmc.report.overview import overview
from dmc.report.page import input_facts, render, shared_data

MOST_CLASSES = 30
TABLE_ROOM = 1_500_000  # bytes
EVIDENCE = {
    "score": ("Score", "ranks the numbers that were tried."),
    "least_margin": (
        "Margin",
        "is how much more often the weakest cluster's members are joined with each other than with"
        " another cluster.",
    ),
    "fitness": ("Agreement", "is the mean ARI with the base clusterings: 1 if all are the same."),
    "separation": (
        "Separation",
        "is the gap between the nearest clusters, in standard deviations.",
    ),
    "clear_clusters": ("Clear", "counts the clusters that lie clearly apart."),
    "smallest_cluster": ("Smallest", "is the size of the smallest cluster."),
}


def ensemble_page(result: Ensemble, context: Context) -> str:
    of_samples, values = result.axis == "samples", drawn_values(result)
    linked = cluster_associations(result, context)
    levels = None if of_samples else group_levels(result)
    listed = listing(cluster_findings(result, context, linked, levels), values, context)
    scores = [] if levels is None else list(levels[: len(listed.entries)])
    drawn = {
        "pca": figures.components(result, context),
        "consensus": figures.consensus(result, context),
        "confidence": figures.confidence(result, context),
        "evidence": figures.evidence(result),
        "markers": figures.markers(result, context) if of_samples else None,
        "overview": overview(scores, result.n_clusters, "cluster", context.sort),
    }
    groups = gene_groups(result)
    groupings = figures.groupings(result) if of_samples else {}
    measures = {key: words for key, words in EVIDENCE.items() if key in result.evidence}
    evidence = result.evidence[list(measures)].rename(columns=lambda key: measures[key][0])
    data = {
        **shared_data(context, listed, linked, list(drawn.values()), groupings),
        **drawn,
        "noun": "cluster",
        "axis": result.axis,
        "header": tables.columns(f"#{result.axis.title()}", "#Confidence"),
        "unit": values.unit,
        "usable": as_bits(groups.eligible),
        "held": as_bits(groups.members.sum(axis=0) > 0),
        "survival": cluster_survival(result, context) if of_samples else None,
        "tables": {
            "evidence": tables.frame_table(evidence),
            "classes": class_table(result),
            "sources": None if result.sources is None else tables.frame_table(result.sources),
        },
        "objects": object_table(result, context, TABLE_ROOM),
    }
    if (sources := feature_sources(result)) is not None:
        kept = data["genes"]["at"]
        data["genes"]["sources"] = (sources if kept is None else sources[kept]).tolist()
    settings = {
        **result.parameters,
        "base clusterings": len(result.partitions),
        "converged": result.converged,
        "preparation": " ".join(f"{note}." for note in result.notes),
        "input": input_facts(result.matrix.source),
    }
    omitted = warnings(result, len(data["objects"]["rows"]), len(listed.entries))
    partitions = splits(result) if of_samples else {}
    return render(
        "ensemble.html",
        context,
        linked,
        data,
        title=f"{counted(result.n_clusters, 'cluster')} of {result.axis}",
        summary=" ".join(summary(result)),
        remarks=[
            *map(Remark, omitted),
            *remarks(context, linked, len(groups_of(result)), partitions),
        ],
        explained=[
            f"Confidence, from 0 to 1, is how often the base clusterings join its {result.axis}."
        ],
        facts=tables.facts(settings),
        k_reason=result.k_reason,
        measures=[" ".join(words) for words in measures.values()],
        class_scores=result.class_scores,
    )


def drawn_values(result: Ensemble) -> Values:
    prepared = result.preprocessed
    return Values(prepared.take_measured, "value" if prepared.transform == "none" else "log2 value")


def is_firm(result: Ensemble) -> bool:
    return result.structure.found and not result.structure.doubtful


def summary(result: Ensemble) -> Iterator[str]:
    if is_firm(result):
        yield result.structure.verdict
    yield result.k_reason
    if count := len(splits(result)) - 1:
        subgroups = len(result.nested) - result.n_clusters
        yield f"{count:,} of the groups split again, into {counted(subgroups, 'subgroup')}."


def warnings(result: Ensemble, objects: int, findings: int) -> Iterator[str]:
    """`objects` and `findings` count those that the page lists."""
    if not is_firm(result):
        yield result.structure.verdict
    if result.failures:
        names = preview([tables.name(member) for member in result.failures], 8)
        yield f"These base clusterings failed, and were left out: {names}."
    if absent := int((result.labels < 0).sum()):
        yield f"In no cluster, for lack of usable values: {counted(absent, result.axis[:-1])}."
    if objects < (count := result.sizes.sum()):
        yield (
            f"To stay small, the table lists only the {objects:,} least certain of {count:,}"
            f" {result.axis}; labels.tsv has all."
        )
    if findings < (count := max(result.n_clusters, len(result.nested))):
        yield f"To stay small, this page lists only the first {findings:,} of {count:,} clusters."


def cluster_survival(result: Ensemble, context: Context) -> Any:
    members = {f"cluster {at}": result.labels == at for at in range(result.n_clusters)}
    return survival_chart(context.annotations, members)


def class_table(result: Ensemble) -> dict[str, Any] | None:
    if (table := result.class_table) is None:
        return None
    counts, majority = table.iloc[:, :-1], table.iloc[:, -1]
    common = np.sort(np.argsort(-counts.sum().to_numpy(), kind="stable")[:MOST_CLASSES])
    parts: list[Any] = [counts.iloc[:, common], majority]
    if rare := counts.shape[1] - len(common):
        parts.insert(1, (counts.sum(axis=1) - parts[0].sum(axis=1)).rename(f"{rare:,} others"))
    return tables.frame_table(pd.concat(parts, axis=1))


def object_table(result: Ensemble, context: Context, room: int) -> dict[str, Any]:
    """The clustered objects, the least certain first, as far as there is room."""
    columns: dict[str, Any] = {result.axis[:-1].title(): result.names}
    if result.axis == "genes" and (context.symbols != result.names).any():
        columns["Symbol"] = context.symbols
    columns |= {name: levels.astype(object) for name, levels in figures.groupings(result).items()}
    header, rows = [*columns, "#Confidence"], []
    cells = pd.DataFrame(columns).fillna("").to_numpy()
    for at in np.argsort(result.confidence, kind="stable")[: result.sizes.sum()].tolist():
        row = [*map(tables.name, cells[at]), f"{result.confidence[at]:.3f}"]
        if (room := room - len(as_json(row)) - 1) < 0:
            break
        rows.append(row)
    return {**tables.columns(*header), "rows": rows}
