"""`enrich`: which gene sets are over-represented in a result's gene lists."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.criteria import check_count
from dmc.enrichment import statistics
from dmc.enrichment.gene_map import GeneMap
from dmc.enrichment.gene_sets import load_gene_sets
from dmc.enrichment.groups import Source, gene_groups, open_result
from dmc.enrichment.matching import RowGenes, candidate_columns, genes_of_rows, spellings
from dmc.enrichment.ontology import is_informative, propagate
from dmc.enrichment.result import Enrichment
from dmc.errors import InputError, option
from dmc.io.labels import counted, listed
from dmc.io.name_rules import CASE

log = logging.getLogger(__name__)


def enrich(
    result: Source,
    gene_sets: str | PathLike[str] | Mapping[str, Iterable[str]],
    ontology: str | PathLike[str] | None = None,
    gene_map: GeneMap | None = None,
    *,
    gene_column: str | None = None,
    fdr: float = 0.05,
    min_size: int = 2,
    max_size: int | None = None,
    all_terms: bool = False,
) -> Enrichment:
    """Test each bicluster, or each cluster's markers or genes, against gene sets.

    The test is hypergeometric, against the genes that were measured. A gene with several
    probes counts once. Nested subgroups are tested too, by their markers against their siblings.

    Parameters
    ----------
    result : Biclusters, Ensemble, or the folder of one
    gene_sets : path or dict
        A GMT, GMX or GAF file, SGD's slim mapping, or a table of terms and genes, perhaps
        gzipped; or genes by set name.
    ontology : path, optional
        An OBO file. Annotations are carried up `is_a` and `part_of`, and obsolete terms are
        replaced or dropped.
    gene_map : path, dict, Series or DataFrame, optional
        The gene of each id in the matrix: two columns, or a GEO platform table.
    gene_column : str, optional
        The column of the gene map, or of the matrix file, that names the genes. By default,
        the one in which the gene sets know the most.
    fdr : float
        The false discovery rate (Benjamini and Hochberg) within each gene list.
    min_size, max_size : int
        Only terms with so many measured genes are tested.
    all_terms : bool
        Keep every term, not only the most significant of those that cover the same genes.

    Examples
    --------
    >>> dmc.enrich(result, "sgd.gaf.gz", "go-basic.obo").to_frame()  # doctest: +SKIP
    """
    statistics.check_fdr(fdr)
    min_size = check_count("min_size", min_size, least=1)
    max_size = None if max_size is None else check_count("max_size", max_size, least=min_size)
    opened = open_result(result)
    groups = gene_groups(opened)
    columns = candidate_columns(opened.matrix, gene_map, gene_column)
    ids = {heading: spellings(cells) for heading, cells in columns.items()}
    sets = load_gene_sets(gene_sets, set().union(*ids.values()))
    match = genes_of_rows(columns, ids, sets, mapped=gene_map is not None)
    if ontology is not None:
        sets = propagate(sets, ontology)
    elif sets.needs_ontology:
        log.warning(
            "Without %s, a GAF's terms have no names and no genes from below.", option("ontology")
        )

    rows = np.flatnonzero(groups.eligible & (match.of_row >= 0))
    background, genes = np.unique(match.of_row[rows], return_inverse=True)
    in_sets = match.in_sets[background]
    known = np.flatnonzero(in_sets >= 0)
    lists = groups.members @ statistics.incidence(rows, genes, (len(match.of_row), len(background)))
    lists = lists.sign().sorted_indices()
    members = statistics.incidence(known, in_sets[known], (len(background), len(sets.genes)))
    members = members @ sets.members
    sizes = members.sum(axis=0)
    tested = (sizes >= min_size) & (sizes <= (max_size or np.inf)) & is_informative(sets.terms)
    if not tested.any():
        wanted = f"{min_size} or more" if max_size is None else f"{min_size} to {max_size}"
        raise InputError(f"no gene set has {wanted} of the {len(background):,} measured genes")
    members = members[:, tested]

    summary = {
        "gene_sets": origin(gene_sets),
        "ontology": origin(ontology),
        "gene_map": origin(gene_map),
        "fdr": float(fdr),
        "min_size": min_size,
        "max_size": max_size,
        "all_terms": bool(all_terms),
        "terms_tested": int(tested.sum()),
        **mapping_counts(match, groups.eligible, background),
    }
    for line in describe_mapping(summary):
        log.info("%s", line)

    hits = statistics.enriched(lists, members, fdr)
    shared = statistics.shared_items(hits, lists, members)
    if not all_terms:
        kept = statistics.first_with_its_items(hits, shared)
        hits, shared = hits[kept].reset_index(drop=True), shared[kept]
    names = [match.names[gene] for gene in background]
    of_row = np.full(len(match.of_row), -1)
    of_row[rows] = genes
    return Enrichment(
        hits=hits,
        shared=Ragged.from_sizes(np.diff(shared.indptr), shared.indices),
        terms=sets.terms[tested].reset_index(drop=True),
        genes=names,
        symbols=[sets.genes[at] if at >= 0 else names[gene] for gene, at in enumerate(in_sets)],
        of_row=of_row,
        noun=groups.noun,
        labels=groups.labels,
        fingerprint=groups.fingerprint(),
        summary=summary,
    )


def origin(source: object) -> str | None:
    """A file's name alone: its folder is no business of those who get the report."""
    if source is None:
        return None
    return Path(source).name if isinstance(source, str | PathLike) else "given in Python"


def mapping_counts(match: RowGenes, measured: np.ndarray, background: np.ndarray) -> dict[str, Any]:
    unmatched = background[match.in_sets[background] < 0]
    return {
        "matched_by": match.column,
        "rows_measured": int(measured.sum()),
        "rows_without_gene": int((measured & (match.of_row < 0)).sum()),
        "rows_with_several_genes": int((measured & match.several).sum()),
        "background": len(background),
        "unmatched": len(unmatched),
        "unmatched_examples": [match.names[gene] for gene in unmatched[:3]],
        "matched_ignoring_case": match.loose.get(CASE.ignored, 0),
        "matched_despite": {k: n for k, n in match.loose.items() if n and k != CASE.ignored},
    }


def describe_mapping(summary: dict[str, Any]) -> list[str]:
    """What became of the genes, in sentences, for the terminal and the report."""
    examples = listed(summary["unmatched_examples"])
    lines = [
        f"Background: {summary['background']:,} measured genes in {summary['rows_measured']:,}"
        f" rows, matched by {summary['matched_by']}; {summary['terms_tested']:,} terms tested.",
        f"{counted(summary['unmatched'], 'gene')} did not map to the gene sets (such as"
        f" {examples}), kept in the background."
        if examples
        else "Every gene is known to the gene sets.",
    ]
    optional = {
        "rows_without_gene": "Rows that did not map to any gene, left out",
        "rows_with_several_genes": "Rows with several genes, counted as the first known one",
        "matched_ignoring_case": "Genes matched by ignoring case (check the species)",
    }
    for ignored, count in summary.get("matched_despite", {}).items():
        lines.append(f"Names matched despite {ignored}: {count:,}.")
    return lines + [f"{text}: {summary[key]:,}." for key, text in optional.items() if summary[key]]
