"""Subtypes within subtypes: each cluster is clustered again, for as long as there is structure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.cohort import Cohort
from dmc.ensemble.markers import find_markers
from dmc.ensemble.search import EnsembleSearch, Found
from dmc.ensemble.settings import PAPER_KS
from dmc.ensemble.structure import LEAST_CLUSTER, Structure
from dmc.errors import InputError


class Split(NamedTuple):
    labels: np.ndarray
    structure: Structure
    markers: pd.DataFrame


class Nesting(NamedTuple):
    """As the fields of `Ensemble`."""

    nested: dict[str, np.ndarray]
    nested_structure: dict[str, Structure]
    nested_markers: pd.DataFrame


def nest(search: EnsembleSearch, cohort: Cohort, top: Found, top_markers: pd.DataFrame) -> Nesting:
    """A search of fewer samples ranks the genes afresh, so each split has its own."""
    ks = [2, *PAPER_KS] if search.pool == "paper" else None  # alone, it would never halve a group
    settings = search.settings._replace(n_clusters=ks)
    search = replace(search, settings=settings, report=lambda share: None)
    groups, verdicts, tables = {}, {}, [top_markers[:0].astype({"cluster": str})]

    def descend(prefix: str, labels: np.ndarray) -> None:
        for cluster in range(labels.max() + 1):
            name = f"{prefix}{cluster}"
            groups[name] = members = np.flatnonzero(labels == cluster)
            if split := best_split(search, cohort, members):
                verdicts[name], markers = split.structure, split.markers
                tables.append(markers.assign(cluster=f"{name}." + markers["cluster"].astype(str)))
                descend(f"{name}.", split.labels)

    descend("", top.consensus.labels)
    markers = pd.concat(tables, ignore_index=True).rename(columns={"cluster": "group"})
    return Nesting(groups, verdicts, markers)


def best_split(search: EnsembleSearch, cohort: Cohort, members: np.ndarray) -> Split | None:
    """The best supported partition that has markers, and at least weak evidence of structure."""
    if len(members) < 2 * LEAST_CLUSTER:
        return None
    try:
        tried = search.run(members)
    except InputError:  # the members are too much alike to split
        return None
    evidence = tried.consensus.evidence.sort_values("score", ascending=False, kind="stable")
    for k in evidence.index[evidence["smallest_cluster"] >= LEAST_CLUSTER]:
        found = tried.with_clusters(k)
        if found.structure.found or found.structure.weak:
            markers = find_markers(cohort, found, "samples").query("is_marker")
            if len(markers):
                return Split(found.consensus.labels, found.structure, markers)
    return None
