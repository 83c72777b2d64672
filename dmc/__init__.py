"""Exact biclustering and clustering ensembles for gene expression, on Dask."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "Bicluster": "dmc.biclusters.bicluster",
    "Biclusters": "dmc.biclusters.result",
    "Consensus": "dmc.ensemble.consensus",
    "DmcError": "dmc.errors",
    "Enrichment": "dmc.enrichment.result",
    "Ensemble": "dmc.ensemble.result",
    "HCE": "dmc.estimators.hce",
    "IncompleteRun": "dmc.errors",
    "InputError": "dmc.errors",
    "MicroCluster": "dmc.estimators.microcluster",
    "associate": "dmc.enrichment.associations",
    "cluster_ensemble": "dmc.ensemble.api",
    "combine_partitions": "dmc.ensemble.combine",
    "discover": "dmc.discovery.api",
    "enrich": "dmc.enrichment.api",
    "estimate": "dmc.mining.estimate",
    "mine": "dmc.mining.api",
    "prepare": "dmc.preprocess.preparing",
    "range_graph": "dmc.mining.range_graph",
    "read_matrix": "dmc.preprocess.preparing",
    "significance": "dmc.discovery.significance",
    "verify": "dmc.biclusters.verify",
    "write_report": "dmc.report.api",
}
_MODULES = ("datasets", "plot")

if TYPE_CHECKING:  # the same names, for type checkers and editors
    from dmc import datasets as datasets
    from dmc import plot as plot
    from dmc.biclusters.bicluster import Bicluster as Bicluster
    from dmc.biclusters.result import Biclusters as Biclusters
    from dmc.biclusters.verify import verify as verify
    from dmc.discovery.api import discover as discover
    from dmc.discovery.significance import significance as significance
    from dmc.enrichment.api import enrich as enrich
    from dmc.enrichment.associations import associate as associate
    from dmc.enrichment.result import Enrichment as Enrichment
    from dmc.ensemble.api import cluster_ensemble as cluster_ensemble
    from dmc.ensemble.combine import combine_partitions as combine_partitions
    from dmc.ensemble.consensus import Consensus as Consensus
    from dmc.ensemble.result import Ensemble as Ensemble
    from dmc.errors import DmcError as DmcError
    from dmc.errors import IncompleteRun as IncompleteRun
    from dmc.errors import InputError as InputError
    from dmc.estimators.hce import HCE as HCE
    from dmc.estimators.microcluster import MicroCluster as MicroCluster
    from dmc.mining.api import mine as mine
    from dmc.mining.estimate import estimate as estimate
    from dmc.mining.range_graph import range_graph as range_graph
    from dmc.preprocess.preparing import prepare as prepare
    from dmc.preprocess.preparing import read_matrix as read_matrix
    from dmc.report.api import write_report as write_report
else:  # hidden from type checkers, so that they report a misspelt name
    __all__ = sorted([*_HOMES, *_MODULES])

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return import_module(f"dmc.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'dmc' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
