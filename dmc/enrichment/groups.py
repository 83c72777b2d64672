"""Any kind of result as groups of genes and groups of samples, which is all that tests need."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import orjson
import pandas as pd
from scipy import sparse

from dmc.biclusters.ragged import Ragged
from dmc.biclusters.result import Biclusters
from dmc.biclusters.scoring import score_blocks
from dmc.errors import InputError
from dmc.io.folder import read_run

if TYPE_CHECKING:
    from dmc.ensemble.result import Ensemble

Result: TypeAlias = "Biclusters | Ensemble"
Source: TypeAlias = "Result | str | PathLike[str]"


@dataclass(frozen=True)
class Groups:
    noun: str  # "bicluster" or "cluster"
    labels: np.ndarray  # each group's number; with subgroups, its name, such as "0.1"
    members: sparse.csr_array  # groups by genes, or by samples
    names: pd.Index  # of the genes or samples
    eligible: np.ndarray  # those that could have been in a group

    def fingerprint(self) -> str:
        """Changes with anything in the result that an enrichment depends on."""
        digest = hashlib.sha256(orjson.dumps([self.noun, self.names.tolist()]))
        places = np.arange(len(self.labels))
        for part in (places, self.members.indptr, self.members.indices, self.eligible):
            digest.update(np.ascontiguousarray(part, "<i4").data)
        return digest.hexdigest()


def open_result(source: Source) -> Result:
    if isinstance(source, Biclusters):
        return source
    if isinstance(source, str | PathLike) and read_run(source)["method"] != "ensemble":
        return Biclusters.load(source)
    from dmc.ensemble.result import Ensemble

    if isinstance(source, str | PathLike):
        return Ensemble.load(source)
    if not isinstance(source, Ensemble):
        raise InputError(
            f"expected biclusters, an ensemble or a result folder, not {type(source).__name__}"
        )
    return source


def gene_groups(result: Result) -> Groups:
    """Biclusters' genes; an ensemble's groups of genes, or its clusters' and subgroups' markers."""
    genes = result.matrix.genes
    if isinstance(result, Biclusters):
        return as_groups("bicluster", result.rows, genes, measured_genes(result))
    if len(result.nested) > result.n_clusters:
        markers = marker_lists(result)
        sets = Ragged.from_lists(markers.get(name, []) for name in result.nested)
        groups = as_groups("cluster", sets, genes, result.eligible_genes)
        return replace(groups, labels=np.array(list(result.nested)))
    sets = Ragged.from_lists(map(result.cluster_genes, range(result.n_clusters)))
    return as_groups("cluster", sets, genes, result.eligible_genes)


def marker_lists(result: Ensemble) -> dict[str, np.ndarray]:
    """The positions of the markers, best first, of each cluster or subgroup that has any."""
    by_group = result.marker_table().groupby("group")["position"]
    return {str(name): positions.to_numpy(np.intp) for name, positions in by_group}


def measured_genes(result: Biclusters) -> np.ndarray:
    """Genes with a value that the search could use.

    Counts list thousands of genes that no sample expresses. In the background, they would make
    every term of the tissue seem enriched.
    """
    if result.preprocessed is not None:
        return np.isin(np.arange(len(result.gene_names)), result.preprocessed.genes)
    data = result.matrix.data
    if result.matrix.is_sparse:
        least, largest = (end.toarray().ravel() for end in (data.nanmin(1), data.nanmax(1)))
    else:
        least, largest = np.fmin.reduce(data, axis=1), np.fmax.reduce(data, axis=1)
    measured = ~np.isnan(largest)
    if result.method == "discover" or (result.pattern == "scaling" and not result.zero_as):
        measured &= (least != 0) | (largest != 0)
        measured[result.rows.items] = True
    return measured


def sample_groups(result: Result) -> Groups:
    """Biclusters' samples, or an ensemble's clusters. Groups of genes have no samples."""
    samples = result.matrix.samples
    if isinstance(result, Biclusters):
        return as_groups("bicluster", result.columns, samples, np.ones(len(samples), bool))
    labels = result.labels if result.axis == "samples" else np.full(len(samples), -1)
    sets = Ragged.from_lists(np.flatnonzero(labels == at) for at in range(result.n_clusters))
    return as_groups("cluster", sets, samples, labels >= 0)


def as_groups(noun: str, sets: Ragged, names: pd.Index, eligible: np.ndarray) -> Groups:
    members = sparse.csr_array(sets.to_sparse(len(names)), dtype=np.int32)
    return Groups(noun, np.arange(sets.n_sets), members, names, eligible)


def score_batches(result: Result) -> Iterator[tuple[int, np.ndarray]]:
    """For runs of biclusters or gene groups: the first's place, and their level in each sample."""
    width = len(result.matrix.samples)
    if isinstance(result, Biclusters):
        yield from ((part.start, scores) for part, scores in score_blocks(result) if len(scores))
    elif result.axis == "genes":
        values = result.prepared(np.arange(width))
        means = [values[:, result.labels == at].mean(axis=1) for at in range(result.n_clusters)]
        yield 0, np.array(means)
