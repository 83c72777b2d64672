"""Gene sets in a table: a set in each row or column, or a term and a gene in each row.

One question tells the layouts apart: which cells hold genes that were measured?
"""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from itertools import dropwhile, zip_longest
from typing import NamedTuple

import pandas as pd

from dmc.io.labels import counted, shown
from dmc.io.name_rules import NO_GENE, gene_ids
from dmc.io.parsing.fields import trimmed
from dmc.io.parsing.names import names_counter, names_ids, words
from dmc.io.parsing.numbers import looks_numeric

log = logging.getLogger(__name__)

WEIGHT = re.compile(r",\d\.\d+$")  # Enrichr's older libraries have "TP53,1.0"
LIST_IN_A_CELL = re.compile(r"[^\s,;]+(?:[,;] ?[^\s,;]+)*")
TERM_HEADINGS = {"term", "set", "geneset", "pathway", "signature", "module", "cluster", "go", "tf"}
TICKS = {"1": True, "TRUE": True, "0": False, "FALSE": False}
Rows = list[list[str]]
CountGenes = Callable[[Sequence[str]], int]


class NamedSet(NamedTuple):
    term: str
    description: str
    genes: list[str]


def named_sets(rows: Rows, measured: Collection[str], file_name: str) -> list[NamedSet]:
    def count_genes(cells: Sequence[str]) -> int:
        return sum(any(name in measured for name in gene_ids(cell.upper())) for cell in set(cells))

    rows = list(map(trimmed, rows))
    if max(map(len, rows), default=0) == 1:  # one list, perhaps under its name
        genes = [row[0] for row in rows if row]
        has_name = not count_genes(genes[:1])
        return [NamedSet(genes[0] if has_name else file_name, "", genes[has_name:])]
    rows = _without_row_numbers(list(dropwhile(lambda row: len(row) < 2, rows)))
    if not (filled := [row for row in rows if row]):
        return []
    if sets := _from_ticks(filled, count_genes) or _from_pairs(filled, count_genes):
        return sets
    if _has_sets_in_columns(filled, count_genes, file_name):
        log.info("The gene sets are in columns.")
        rows = [list(column) for column in zip_longest(*rows, fillvalue="")]
        rows = [[cell if cell != "NA" else "" for cell in row] for row in rows]  # R's padding
    return _from_rows([row for row in rows if len(row) > 1], count_genes)


def _without_row_numbers(rows: Rows) -> Rows:
    """R and pandas write them under an empty corner."""
    if rows and not rows[0][0] and all(row[0].isdecimal() for row in rows[1:] if row):
        return [row[1:] for row in rows]
    return rows


def _has_sets_in_columns(rows: Rows, count_genes: CountGenes, file_name: str) -> bool:
    if len(rows[0]) < max(map(len, rows)):
        return False
    down, across = [row[0] for row in rows[1:] if row[0]], rows[0][1:]
    down_share, across_share = (count_genes(cells) / max(1, len(cells)) for cells in (down, across))
    if max(down_share, across_share) > 2 * min(down_share, across_share):
        return down_share > across_share and len(rows) > 2
    # Both or neither hold genes, as when sets are named after regulators. Short columns leave gaps.
    return ".gmx" in file_name.lower() or any(not row[0] for row in rows)


def _from_rows(rows: Rows, count_genes: CountGenes) -> list[NamedSet]:
    """A name, a description unless that is a gene, and then genes."""
    rows = [[WEIGHT.sub("", cell) if "," in cell else cell for cell in row] for row in rows]
    members = {cell for row in rows for cell in row[2:]}

    def is_gene(cell: str) -> bool:
        return cell not in NO_GENE | {"na"} and (cell in members or bool(count_genes([cell])))

    # A description may repeat the regulator in the set's name, or give the set's size.
    seconds = [
        is_gene(row[1]) and row[1].lower() not in words(row[0]) and row[1] != str(len(row) - 2)
        for row in rows
    ]
    measured_thirds = sum(count_genes(row[2:3]) for row in rows)
    none_described = 2 * sum(seconds) > (measured_thirds or len(rows))
    sets = []
    for (term, second, *genes), is_known in zip(rows, seconds, strict=True):
        if (is_known and not second.isdecimal()) or (none_described and " " not in second):
            second, genes = "", [second, *genes]
        sets.append(NamedSet(term, second, genes))
    if count := sum(row[1] != found.description for row, found in zip(rows, sets, strict=True)):
        log.warning("In %s, a gene stands in place of the description.", counted(count, "gene set"))
    return sets


def _from_ticks(rows: Rows, count_genes: CountGenes) -> list[NamedSet]:
    """Empty unless the table is genes by sets, or sets by genes, with 1 for a member."""
    header, *body = rows
    if not body or len(body[0]) < 3 or any(len(row) != len(body[0]) for row in body):
        return []
    if not all(cell.upper() in TICKS for row in body for cell in row[1:]):
        return []
    ticks = pd.DataFrame(
        [[TICKS[cell.upper()] for cell in row[1:]] for row in body], [row[0] for row in body]
    )
    if len(header) < ticks.shape[1]:
        return []
    ticks.columns = pd.Index(header[-ticks.shape[1] :])
    if count_genes(list(ticks.columns)) > count_genes(list(ticks.index)):
        ticks = ticks.T
    return [NamedSet(str(term), "", list(ticks.index[cells])) for term, cells in ticks.items()]


def _from_pairs(rows: Rows, count_genes: CountGenes) -> list[NamedSet]:
    """Empty unless each row pairs a term with a gene, in which case some column repeats."""
    if len(rows[0]) == max(map(len, rows)) <= 3:
        rows = _one_name_a_cell(rows)
    width = len(rows[0])
    if len(rows) < 4 or width < max(map(len, rows)) or width > 40:
        return []
    table = pd.DataFrame(rows).fillna("").drop_duplicates()
    headings, levels = rows[0], table.iloc[1:].replace(list(NO_GENE), None)
    distinct, filled = levels.nunique(), levels.count()
    hits = [count_genes(table[at].tolist()) for at in table]
    # Three columns are too few for a GMT, so there a few repeats among other names will do.
    most = [0.9 if width <= 3 and any(hits) and not own else 2 / 3 for own in hits]
    repeated = [
        at
        for at in table
        if 0 < distinct[at] <= most[at] * filled[at] and 2 * filled[at] >= len(table)
    ]
    # In a GMT only descriptions repeat, and most other columns hold genes.
    is_gmt = 0 not in repeated and width > 3 and not 0 < 2 * sum(map(bool, hits)) < width
    if not repeated or len(table) < 4 or is_gmt:
        return []
    gene = max(table, key=lambda at: (hits[at], names_ids(headings[at]), distinct[at]))
    if 0 not in repeated and gene != 0 and not names_ids(headings[gene]):
        return []

    def as_terms(at: int) -> tuple[bool, bool, int]:
        is_headed = not TERM_HEADINGS.isdisjoint(words(headings[at]))
        return is_headed, not looks_numeric(table[at].iloc[-1]), distinct[at]

    # A gene's other ids repeat too, if it is in several sets.
    terms = [
        at
        for at in repeated
        if at != gene
        and not names_counter(headings[at])
        and not (2 * distinct[at] > distinct[gene] > 2 and _follows(table, at, gene) and width > 2)
    ]
    if not terms:
        return []
    term = max(terms, key=as_terms)
    twins = [at for at in terms if at != term and distinct[at] == distinct[term]]
    about = next((at for at in twins if _follows(table, at, term)), term)
    if (table[term] == headings[term]).sum() == 1 and not count_genes([headings[gene]]):
        table = table.iloc[1:]
    log.warning(
        "Read as one term and gene a line: terms such as %s in column %d, genes in column %d.",
        shown(table[term].iloc[0]),
        term + 1,
        gene + 1,
    )
    return [
        NamedSet(str(name), part[about].iloc[0], part[gene].tolist())
        for name, part in table.groupby(term, sort=False)
        if name not in NO_GENE
    ]


def _one_name_a_cell(rows: Rows) -> Rows:
    """The last column may list a term's genes, or a gene's terms."""
    last = len(rows[0]) - 1
    lists = [cell for row in rows[1:] for cell in row[last:]]
    if not all(map(LIST_IN_A_CELL.fullmatch, lists)) or any(map(WEIGHT.search, lists)):
        return rows
    return [[*row[:last], name] for row in rows for name in re.split("[,;] ?", "".join(row[last:]))]


def _follows(table: pd.DataFrame, column: int, key: int) -> bool:
    """Whether rows with one value in `key` agree in `column`."""
    return len(table[[key, column]].drop_duplicates()) == table[key].nunique()
