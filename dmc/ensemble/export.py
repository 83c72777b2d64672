"""An ensemble as tables and gene sets for other tools."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from dmc.ensemble.data import EnsembleData
from dmc.ensemble.sources import SOURCE, gene_sources
from dmc.io.text import create_text


def groups(result: EnsembleData) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each cluster's and nested group's name, genes and samples: its members and its markers."""
    markers = result.marker_table().groupby("group")["position"]
    marked = {name: positions.to_numpy() for name, positions in markers}
    clusters = {str(at): np.flatnonzero(result.labels == at) for at in range(result.n_clusters)}
    for name, members in (result.nested or clusters).items():
        features = marked.get(name, members[:0])
        yield (name, features, members) if result.axis == "samples" else (name, members, features)


def long_tables(result: EnsembleData) -> Iterator[pd.DataFrame]:
    """A row for each gene and each sample of each group, in pieces."""
    sources = gene_sources(result.matrix)
    for name, genes, samples in groups(result):
        for kind, positions in (("gene", genes), ("sample", samples)):
            names = getattr(result.matrix, f"{kind}s")[positions]
            columns = {"cluster": name, "kind": kind, "position": positions, "name": names}
            if sources is not None:
                columns[SOURCE] = sources[positions] if kind == "gene" else ""
            yield pd.DataFrame(columns)


def gene_sets(result: EnsembleData) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """As `groups`, with one for each source, since a gene and its protein may share a name."""
    sources = gene_sources(result.matrix)
    for name, genes, samples in groups(result):
        if sources is None:
            yield f"cluster_{name}", genes, samples
        else:
            for source in dict.fromkeys(sources):
                yield f"cluster_{name}_{source}", genes[sources[genes] == source], samples


def write_gmt(result: EnsembleData, path: Path, gene_names: list[str]) -> None:
    with create_text(path) as file:
        for name, genes, samples in gene_sets(result):
            members = dict.fromkeys(_one_field(gene_names[at]) for at in genes)
            if distinct := list(filter(None, members)):
                size = f"{len(distinct)} genes x {len(samples)} samples"
                file.write("\t".join([_one_field(name), size, *distinct]) + "\n")


def _one_field(text: str) -> str:
    """GMT has no quoting, so a name cannot keep a tab or a line break."""
    return " ".join(text.split())
