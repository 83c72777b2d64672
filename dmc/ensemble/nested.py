"""Subtypes within subtypes: each cluster is clustered again, for as long as there is structure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.markers import find_markers
from dmc.ensemble.search import EnsembleSearch, Found
from dmc.ensemble.sources import Cohort
from dmc.ensemble.structure import LEAST_CLUSTER, Structure
from dmc.errors import InputError

FIRM_MARGIN = 0.3


class Nesting(NamedTuple):
    """As the fields of `Ensemble`."""

    nested: dict[str, np.ndarray]
    nested_structure: dict[str, Structure]
    nested_markers: pd.DataFrame


def nest(search: EnsembleSearch, cohort: Cohort, top: Found, top_markers: pd.DataFrame) -> Nesting:
    """A search of fewer samples ranks the genes afresh, so each split has its own."""
    settings = search.settings._replace(n_clusters=None)
    search = replace(search, settings=settings, report=lambda share: None)
    groups, verdicts, tables = {}, {}, [top_markers[:0].astype({"cluster": str})]

    def descend(prefix: str, labels: np.ndarray) -> None:
        for cluster in range(labels.max() + 1):
            name = f"{prefix}{cluster}"
            groups[name] = members = np.flatnonzero(labels == cluster)
            if len(members) < 2 * LEAST_CLUSTER:
                continue
            try:
                found = search.run(members)
            except InputError:  # its members are too much alike to split
                continue
            markers = find_markers(cohort, found, "samples").query("is_marker")
            if is_worth_keeping(found, markers):
                verdicts[name] = found.structure
                tables.append(markers.assign(cluster=f"{name}." + markers["cluster"].astype(str)))
                descend(f"{name}.", found.consensus.labels)

    descend("", top.consensus.labels)
    markers = pd.concat(tables, ignore_index=True).rename(columns={"cluster": "group"})
    return Nesting(groups, verdicts, markers)


def is_worth_keeping(found: Found, markers: pd.DataFrame) -> bool:
    """Subtypes often overlap too much for the verdict, so a firm split with markers stays too."""
    evidence = found.consensus.evidence.loc[found.consensus.n_clusters]
    return found.structure.found or (len(markers) > 0 and evidence["least_margin"] >= FIRM_MARGIN)
