"""An ensemble's clusters and their subgroups, as findings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from dmc.enrichment.associations import associations
from dmc.enrichment.groups import score_batches
from dmc.ensemble.result import Ensemble
from dmc.report import tables
from dmc.report.context import Context
from dmc.report.findings import NONE, SHOWN_GENES, Finding
from dmc.report.meaning import Table, Terms, annotation_tables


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
    annotations = subgroup_tables(result, context)
    annotations |= {str(at): table for at, table in annotation_tables(linked).items()}
    terms = None if context.enrichment is None else Terms(context.enrichment)
    for name, members in groups.items():
        parent, own = name.rpartition(".")[0], markers.get(name, NONE)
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
            annotations.get(name, {"rows": [], "more": 0}),
            terms=partial(terms.of, int(name)) if terms and not parent else None,
        )
        if levels is not None:
            finding.scores = None if parent else levels[int(name)]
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


def marker_lists(result: Ensemble) -> dict[str, np.ndarray]:
    tables = [(result.markers[result.markers["is_marker"]], "cluster")]
    if result.nested_markers is not None:
        tables.append((result.nested_markers, "group"))
    return {
        str(name): positions.to_numpy(np.intp)
        for table, key in tables
        for name, positions in table.groupby(key)["position"]
    }


def subgroup_tables(result: Ensemble, context: Context) -> dict[str, Table]:
    """Each split is tested as a clustering of its own, so subgroups against their siblings."""
    found: dict[str, Table] = {}
    for parent in result.nested if context.tested else ():
        if children_of(parent, result.nested):
            split = replace(result, labels=result.subgroup_labels(parent))
            linked = associations(split, context.annotations, context.fdr)
            found |= {f"{parent}.{at}": table for at, table in annotation_tables(linked).items()}
    return found


def children_of(parent: str, groups: dict[str, np.ndarray]) -> list[str]:
    return [name for name in groups if name.rpartition(".")[0] == parent]


def describe(result: Ensemble, name: str, groups: dict[str, np.ndarray]) -> str:
    parent, count = name.rpartition(".")[0], len(groups[name])
    text = f"{count:,} of the {result.sizes.sum():,} {result.axis}."
    if parent:
        text = (
            f"{count:,} of the {len(groups[parent]):,} {result.axis} of cluster {parent}, compared"
            " with the rest of that cluster."
        )
        if (split := result.nested_structure.get(parent)) and not split.found:
            text += " The split is firm, but may only cut a continuum."
    elif int(name) in result.structure.doubtful:
        text += " It does not stand apart from its neighbours, and may be an arbitrary cut."
    if children := children_of(name, groups):
        text += f" It splits into {', '.join(children)}."
    return text
