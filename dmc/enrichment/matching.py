"""Which gene each row of the matrix measures, in the gene sets' own names."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dmc.enrichment.gene_map import GeneMap, map_columns
from dmc.enrichment.gene_sets import GeneSets
from dmc.errors import InputError, option
from dmc.io.labels import as_texts, listed, shown
from dmc.io.matching import match_genes
from dmc.io.name_rules import NO_GENE, SECOND_ID, VERSION, gene_ids
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

ROW_NAMES = "the row names"
TOO_FEW, FEW = 0.05, 0.25  # shares of the shorter of the two gene lists
NUMBERED_GENES = re.compile(r"entrez|gene.?id|^gene$|locus", re.IGNORECASE)
ID_KINDS = {
    "probe ids": r".+_(at|st)|ILMN_\d+|A_\d+_P\d+|cg\d{8}|TC\w+\.\w+\.\d",
    "Ensembl transcript ids": r"ENS[A-Z]*T\d+.*",
    "Ensembl gene ids": r"ENS[A-Z]*G\d+.*",
    "RefSeq ids": r"[NX][MRP]_\d+.*",
    "numbers": r"[\d.]+",
    "yeast ORF names": r"Y[A-P][LR]\d{3}[WC](-[A-Z])?",
    "symbols": r"[A-Za-z][A-Za-z\d.-]{1,9}",
}


@dataclass(frozen=True)
class RowGenes:
    column: str
    of_row: np.ndarray  # each row's gene; -1 where it has none, as a control probe
    names: list[str]  # each gene's name in the user's data
    in_sets: np.ndarray  # each gene's place in the gene sets; -1 where they lack it
    several: np.ndarray  # marks the rows that named more than one gene
    loose: dict[str, int]  # how many names matched only despite a difference, by its kind

    @property
    def known(self) -> int:
        return int((self.in_sets >= 0).sum())


def spellings(cells: Sequence[str]) -> set[str]:
    """Every id in these cells, in capitals, for a quick count of the genes that two lists share."""
    return {name for cell in set(cells) for name in gene_ids(cell.upper())}


def genes_of_rows(
    columns: dict[str, Sequence[str]], ids: dict[str, set[str]], sets: GeneSets, mapped: bool
) -> RowGenes:
    """Match by the column in which the gene sets know the most genes, given its `spellings`."""
    known = spellings(list(sets.lookup))

    def count(column: str) -> int:
        shared = len(ids[column] & known)
        return 0 if is_row_count(ids[column], shared, sets) else shared

    heading = max(columns, key=count)
    best = match_column(heading, columns[heading], sets)
    share = best.known / max(1, min(len(best.names), len(sets.genes)))
    if share < TOO_FEW or is_row_count(best.names, best.known, sets):
        if kind_of(best.names) == "names":  # a description would explain nothing
            best = match_column(*next(iter(columns.items())), sets)
        raise InputError(likely_cause(best, sets, mapped))
    if share < FEW:
        log.warning("Warning: %s", likely_cause(best, sets, mapped))
    return best


def candidate_columns(
    matrix: Matrix, gene_map: GeneMap | None, gene_column: str | None
) -> dict[str, Sequence[str]]:
    table = pd.DataFrame() if matrix.gene_info is None else matrix.gene_info
    if gene_map is not None:
        table = map_columns(gene_map, matrix.genes)
    columns = {str(name): as_texts(cells) for name, cells in table.items()}
    if gene_column is not None:
        if gene_column not in columns:
            choices = listed(list(columns), 20) or "none"
            raise InputError(f"there is no gene column {gene_column!r} (there are: {choices})")
        return {gene_column: columns[gene_column]}
    # Lengths and positions would pass for Entrez ids.
    names = {
        name: cells
        for name, cells in columns.items()
        if NUMBERED_GENES.search(name) or kind_of(cells) != "numbers"
    }
    if gene_map is not None:
        return dict(columns if len(columns) == 1 or not names else names)
    return {ROW_NAMES: matrix.genes.tolist(), **names}


def match_column(column: str, cells: Sequence[str], sets: GeneSets) -> RowGenes:
    """A row's gene is the first of its cell's names that the sets know, or else its first."""
    listed_names = {cell: [cell] if cell in sets.lookup else gene_ids(cell) for cell in cells}
    wanted = list(dict.fromkeys(name for names in listed_names.values() for name in names))
    identities = list(sets.lookup.values())
    matches = match_genes(wanted, sets.lookup, identities)
    place = dict(zip(wanted, np.array([*identities, -1])[matches.positions].tolist(), strict=True))
    # Where a synonym makes the doubt, a symbol settles it.
    settled = match_genes(matches.ambiguous, sets.genes)
    place.update(zip(matches.ambiguous, settled.positions.tolist(), strict=True))

    genes: dict[int | str, int] = {}
    names: list[str] = []
    in_sets, of_row = [], np.full(len(cells), -1)
    for row, cell in enumerate(cells):
        if options := listed_names[cell]:
            name = next((name for name in options if place[name] >= 0), options[0])
            of_row[row] = genes.setdefault(place[name] if place[name] >= 0 else name, len(genes))
            if of_row[row] == len(names):
                names.append(name)
                in_sets.append(place[name])
    several = np.array(["///" in cell for cell in cells])
    loose: Counter[str] = Counter()
    for ignored, pairs in [*matches.loose.items(), *settled.loose.items()]:
        loose[ignored] += len(pairs.keys() & names)
    # These differences were gone before the names were compared.
    for cell, options in listed_names.items():
        if options != [cell] and "///" not in cell and any(place[name] >= 0 for name in options):
            loose[(SECOND_ID if len(options) > 1 else VERSION).ignored] += 1
    return RowGenes(column, of_row, names, np.array(in_sets, np.int64), several, dict(loose))


def is_row_count(names: Collection[str], known: int, sets: GeneSets) -> bool:
    """Rows numbered 1, 2, 3... meet Entrez ids by accident, unless the sets are numbered too."""
    if not names or not all(name.isdecimal() for name in names):
        return False
    return max(map(int, names)) <= 2 * len(names) and known < 0.9 * len(sets.genes)


def kind_of(names: Sequence[str]) -> str:
    """What most of the names look like."""
    names = [name for name in names if name not in NO_GENE]
    kinds = Counter(
        next((kind for kind, form in ID_KINDS.items() if re.fullmatch(form, name)), "names")
        for name in names[:: max(1, len(names) // 200)]
    )
    return kinds.most_common(1)[0][0] if kinds else "blanks"


def likely_cause(match: RowGenes, sets: GeneSets, mapped: bool) -> str:
    ours, theirs = kind_of(match.names), kind_of(sets.genes)
    count = f"only {match.known:,} of {len(match.names):,} genes are in the gene sets"
    advice = f"give a gene map ({option('gene_map')}) between the two"
    if is_row_count(match.names, match.known, sets):
        count, ours = "the genes cannot be matched", "row numbers"
    elif ours == theirs or "yeast ORF names" in (ours, theirs):
        advice = f"they may be for different species; if not, {advice}"
    elif mapped:
        advice = f"map to {theirs} instead"
    return (
        f"{count}: {'the gene map gives' if mapped else 'the matrix has'} {ours}"
        f"{example(match.names)} and the sets have {theirs}{example(sets.genes)}; {advice}"
    )


def example(names: Sequence[str]) -> str:
    return f" ({shown(names[len(names) // 2])})" if names else ""
