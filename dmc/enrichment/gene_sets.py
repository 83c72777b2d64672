"""Gene sets, from a table such as a GMT, a GAF, SGD's slim mapping or a dictionary."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from dmc.enrichment.set_tables import NamedSet, named_sets
from dmc.enrichment.statistics import incidence
from dmc.errors import InputError
from dmc.io.files import binary_format, reading
from dmc.io.name_rules import unversioned
from dmc.io.parsing.fields import split
from dmc.io.sheets import read_rows
from dmc.io.text import open_text

log = logging.getLogger(__name__)

GO_ID = re.compile(r"GO:\d{7}")
TERM_ID = re.compile(r"[A-Za-z_]+:\w+")
COMMENTS = ("!", "#")
HEAD_LINES = 200
ASPECTS = {"P": "process", "F": "function", "C": "component"}
Line = tuple[int, list[str]]  # a line's number and its fields
Term = tuple[str, str, str]  # id, name and aspect


@dataclass(frozen=True)
class GeneSets:
    genes: list[str]  # symbols, where the file has them
    terms: pd.DataFrame  # term, name and aspect, as text
    members: sparse.csr_array  # genes by terms
    lookup: dict[str, int]  # every name that stands for one gene
    needs_ontology: bool = False  # holds only the most specific terms of each gene


@dataclass
class GeneSetsBuilder:
    """Gathers annotations as a reader meets them."""

    genes: dict[str, int] = field(default_factory=dict)
    terms: dict[object, int] = field(default_factory=dict)
    described: list[Term] = field(default_factory=list)
    pair_genes: list[int] = field(default_factory=list)
    pair_terms: list[int] = field(default_factory=list)
    ids: dict[str, int] = field(default_factory=dict)
    synonyms: set[tuple[str, int]] = field(default_factory=set)

    def gene(self, name: str) -> int:
        return self.genes.setdefault(unversioned(name), len(self.genes))

    def annotate(self, genes: list[int], term: Term, key: object) -> None:
        index = self.terms.setdefault(key, len(self.terms))
        if index == len(self.described):
            self.described.append(term)
        self.pair_genes += genes
        self.pair_terms += [index] * len(genes)

    def finish(self, needs_ontology: bool = False) -> GeneSets:
        genes, terms = (np.array(side, np.int32) for side in (self.pair_genes, self.pair_terms))
        uses = Counter(name for name, _ in self.synonyms)
        synonyms = {name: gene for name, gene in self.synonyms if uses[name] == 1}
        return GeneSets(
            list(self.genes),
            pd.DataFrame(self.described, columns=["term", "name", "aspect"]),
            incidence(genes, terms, (len(self.genes), len(self.terms))),
            synonyms | self.genes | self.ids,  # later ones win
            needs_ontology,
        )


def load_gene_sets(
    source: str | PathLike[str] | Mapping[str, Iterable[str]], measured: Collection[str] = ()
) -> GeneSets:
    """`measured` holds the matrix's genes in capitals, which show where a table has its genes."""
    if isinstance(source, Mapping):
        if any(isinstance(genes, str) or not np.iterable(genes) for genes in source.values()):
            raise InputError("each gene set must be a list of names, not one string or number")
        named = (NamedSet(str(term), "", list(map(str, genes))) for term, genes in source.items())
        sets, origin = from_lists(named), "the dictionary"
    else:
        sets, origin = read_file(source, measured), str(source)
    if not sets.members.nnz:
        raise InputError(
            f"{origin} holds no gene sets: expected GAF, SGD's slim mapping, or a table with a set"
            " in each row (GMT), in each column, or a term and a gene in each row"
        )
    return sets


def read_file(path: str | PathLike[str], measured: Collection[str]) -> GeneSets:
    name = Path(path).name if isinstance(path, str | PathLike) else ""
    with reading(path) as file:
        if binary_format(file):
            return from_lists(named_sets(read_rows(file), measured, name))
    with open_text(path) as text:
        head = list(islice(text, HEAD_LINES))
        separator = find_separator(head)
        lines = split_lines(chain(head, text), separator)
        first = list(islice(lines, 20))
        lines = chain(first, lines)
        is_declared = any(line.startswith("!gaf-version") for line in head)
        if is_declared or any(is_gaf(fields) for _, fields in first):
            return read_gaf(line for line in lines if any(line[1]))
        if any(is_slim(fields) for _, fields in first):
            return read_slim(lines)
        return from_lists(named_sets([fields for _, fields in lines], measured, name))


def find_separator(head: list[str]) -> str:
    """Sets differ in size, so rows need not be even. Tabs win, as descriptions hold commas."""
    lines = [line for line in head if line.strip() and not line.startswith(COMMENTS)]
    held = {mark: sum(mark in line for line in lines) for mark in "\t;,"}
    if not any(held.values()) and all(" " in line.strip() for line in lines):
        return " "
    return "\t" if held["\t"] else max(held, key=held.__getitem__)


def split_lines(file: Iterable[str], separator: str) -> Iterator[Line]:
    """Empty lines stay, since one may be a GMX's row of descriptions."""
    for number, line in enumerate(file, 1):
        if not line.startswith(COMMENTS):
            yield number, split(line.rstrip("\n"), separator)


def is_gaf(fields: list[str]) -> bool:
    """A term's id in column 5, and then an aspect of the Gene Ontology or a taxon."""
    if len(fields) < 9 or not TERM_ID.fullmatch(fields[4]):
        return False
    has_taxon = any(cell.lower().startswith(("taxon:", "ncbitaxon:")) for cell in fields[12:13])
    return has_taxon or (fields[8] in ASPECTS and fields[4].startswith("GO:"))


def is_slim(fields: list[str]) -> bool:
    return len(fields) > 5 and fields[3] in ASPECTS and bool(GO_ID.fullmatch(fields[5]))


def from_lists(sets: Iterable[NamedSet]) -> GeneSets:
    found = GeneSetsBuilder()
    gene = cache(found.gene)  # a large collection names each gene hundreds of times
    for term, description, names in sets:
        if genes := list(map(gene, filter(None, names))):
            if description.lower() in ("", "na") or "://" in description:  # MSigDB's addresses
                description = term
            # Two different sets that share a name stay two sets.
            found.annotate(genes, (term, description, ""), key=(term, *sorted(set(genes))))
    return found.finish()


def read_gaf(lines: Iterable[Line]) -> GeneSets:
    found, negated = GeneSetsBuilder(), 0
    for number, fields in lines:
        if len(fields) < 9 or not TERM_ID.fullmatch(fields[4]):
            raise InputError(f"line {number} lacks GAF's term id (column 5) or aspect (column 9)")
        _, identifier, symbol, qualifier, term = fields[:5]
        # By symbol, since a database may hold several entries for one gene's proteins.
        gene = found.gene(symbol or identifier)
        if identifier not in found.ids:
            found.ids[identifier] = gene
            synonyms = fields[10].split("|") if len(fields) > 10 else []
            found.synonyms.update((name, gene) for name in synonyms if name)
        if "NOT" in qualifier.upper().split("|"):
            negated += 1
        else:
            aspect = ASPECTS.get(fields[8], "") if term.startswith("GO:") else ""
            found.annotate([gene], (term, term, aspect), key=term)
    if negated:
        log.info("Left out %s annotations qualified by NOT.", f"{negated:,}")
    return found.finish(needs_ontology=True)


def read_slim(lines: Iterable[Line]) -> GeneSets:
    found = GeneSetsBuilder()
    for _, fields in lines:
        if is_slim(fields):  # "other" and the like have no GO id
            feature, symbol, identifier, aspect, name, term = fields[:6]
            gene = found.ids.get(feature)
            if gene is None:
                gene = found.gene(symbol if symbol and symbol not in found.genes else feature)
                found.ids[feature] = found.ids[identifier] = gene
            found.annotate([gene], (term, name, ASPECTS[aspect]), key=term)
    return found.finish()
