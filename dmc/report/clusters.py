"""An ensemble's clusters and their subgroups, as findings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from dmc.enrichment.associations import associations
from dmc.enrichment.groups import marker_lists, score_batches
from dmc.ensemble.result import Ensemble
from dmc.report import tables
from dmc.report.annotation_tables import annotation_tables
from dmc.report.blocks import NONE, SHOWN_GENES
from dmc.report.context import Context
from dmc.report.findings import Finding
from dmc.report.gene_set_tables import GeneSetTables


def groups_of(result: Ensemble) -> dict[str, np.ndarray]:
    """Each cluster's objects by its name, followed by those of its subgroups."""
    flat = range(result.n_clusters)
    return result.nested or {str(at): np.flatnonzero(result.labels == at) for at in flat}


def group_levels(result: Ensemble) -> np.ndarray:
    """Groups of genes by samples: their mean, standardised over the samples."""
    levels = pd.DataFrame(np.vstack([block for _, block in score_batches(result)]).T)
    return ((levels - levels.mean()) / (levels.std(ddof=0) + 1e-12)).to_numpy().T


def cluster_findings(
    result: Ensemble, context: Context, linked: pd.DataFrame, levels: np.ndarray | None
) -> Iterator[Finding]:
    groups, markers = groups_of(result), marker_lists(result)
    annotations = annotation_tables(linked, context.annotations)
    terms = None if context.enrichment is None else GeneSetTables(context.enrichment)
    for place, (name, members) in enumerate(groups.items()):
        parent, own = parent_of(name), markers.get(name, NONE)
        members = members[np.argsort(-result.confidence[members], kind="stable")]
        sure = np.nan if parent else result.confidence[members].mean()
        finding = Finding(
            name,
            describe(result, name, groups),
            [
                tables.sortable(f"{len(members):,}", len(members)),
                tables.sortable("" if parent else f"{sure:.2f}", sure),
            ],
            {"Genes": members},
            {"Samples in which they are high": own},
            annotations[name],
            terms=partial(terms.of, place) if terms else None,
        )
        if levels is not None:
            finding.scores = levels[place]
        else:
            finding.samples = {"Its samples": members}
            finding.among = groups[parent] if parent else np.flatnonzero(result.labels >= 0)
            finding.genes = {"Markers: genes high in it": own}
            if not len(own) and not parent:
                raised = result.markers["position"][result.markers["cluster"] == int(name)]
                title = "Most raised genes, none strong enough to be a marker"
                finding.genes = {title: raised.to_numpy()[: SHOWN_GENES // 2]}
                finding.extra = {"weak": True}
        yield finding


def cluster_associations(result: Ensemble, context: Context) -> pd.DataFrame:
    """By each group's name. A split is tested as a clustering of its own, with its own FDR."""
    found = []
    for prefix, labels in splits(result).items():
        table = associations(replace(result, labels=labels), context.annotations, context.fdr)
        found.append(table.assign(cluster=prefix + table["cluster"].astype(str)))
    return pd.concat([table for table in found if len(table)] or found, ignore_index=True)


def splits(result: Ensemble) -> dict[str, np.ndarray]:
    """The labels of the clusters and of each set of subgroups, by how their names start."""
    parents = dict.fromkeys(filter(None, map(parent_of, result.nested)))
    return {"": result.labels} | {f"{name}.": result.subgroup_labels(name) for name in parents}


def parent_of(name: str) -> str:
    """For the subgroup "0.1" it is "0", and for a cluster it is empty."""
    return name.rpartition(".")[0]


def describe(result: Ensemble, name: str, groups: dict[str, np.ndarray]) -> str:
    parent, count = parent_of(name), len(groups[name])
    text = f"{count:,} of the {result.sizes.sum():,} {result.axis}."
    if parent:
        text = (
            f"{count:,} of the {len(groups[parent]):,} {result.axis} of cluster {parent}. They are"
            " compared with the rest of that cluster."
        )
        if (split := result.nested_structure.get(parent)) and not split.found:
            text += " The evidence for the split is weak: it may only cut a gradient."
    elif int(name) in result.structure.doubtful:
        text += " It does not stand apart from its neighbours, and may be an arbitrary cut."
    if children := [other for other in groups if parent_of(other) == name]:
        text += f" It splits into {', '.join(children)}."
    return text
