"""The one way to match names of genes or samples between two sources.

Names match as written, or else by the first rule in `name_rules.py` that finds a candidate. A loose
match needs exactly one candidate, and is reported.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dmc.errors import InputError
from dmc.io.labels import as_texts, counted, listed, shown
from dmc.io.name_rules import BARCODE, GENE_RULES, NO_GENE, SAMPLE_RULES, Rule
from dmc.io.parsing.names import names_ids
from dmc.matrix import Matrix

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Matches:
    positions: np.ndarray  # each wanted name's first position among the known ones, or -1
    loose: dict[str, dict[str, str]]  # by what was ignored: wanted name -> known name
    ambiguous: dict[str, list[str]]  # wanted name -> the names that it could be, or be mixed with

    def notes(self, noun: str) -> list[str]:
        """A sentence for each kind of loose match, and one for the names left in doubt."""
        notes = []
        for ignored, pairs in self.loose.items():
            wanted, known = map(shown, next(iter(pairs.items())))
            notes.append(
                f"Matched {counted(len(pairs), noun)} despite {ignored}: {wanted} is {known}."
            )
        if self.ambiguous:
            notes.append(f"Not matched, since several names fit: {listed(list(self.ambiguous))}.")
        return notes


def match_genes(
    wanted: Iterable[str], known: Iterable[str], identities: Sequence[Hashable] | None = None
) -> Matches:
    """Find each wanted gene among the known ones. Several may find the same, as probes do.

    Known names with equal `identities` stand for one gene, so they leave no doubt.
    """
    return _match(list(wanted), list(known), GENE_RULES, identities, one_to_one=False)


def match_samples(wanted: Iterable[str], known: Iterable[str]) -> Matches:
    """Find each wanted sample among the known ones. Only a patient may have several samples."""
    return _match(list(wanted), list(known), SAMPLE_RULES, None, one_to_one=True)


def _match(
    wanted: list[str],
    known: list[str],
    rules: Sequence[Rule],
    identities: Sequence[Hashable] | None,
    one_to_one: bool,
) -> Matches:
    first = {name: at for at, name in reversed(list(enumerate(known))) if name}
    found = {name: first[name] for name in wanted if name in first}
    left = [name for name in dict.fromkeys(wanted) if name and name not in found]
    loose: dict[str, dict[str, str]] = {}
    ambiguous: dict[str, list[str]] = {}
    for rule in rules:
        # Where most names match whole, a longer one is another sample and no barcode.
        if not left or (rule is BARCODE and len(found) > len(left)):
            break
        taken = set(found.values()) if one_to_one else set()
        free = {name: at for name, at in first.items() if at not in taken}
        chosen = {}
        for name, places in _candidates(left, free, rule).items():
            if len({identities[at] for at in places} if identities else places) > 1:
                ambiguous[name] = [known[at] for at in sorted(places)]
            else:
                chosen[name] = min(places)
        claims = Counter(chosen.values())
        for name, at in chosen.items():
            is_patient = rule is BARCODE and len(known[at]) < len(name)
            if one_to_one and claims[at] > 1 and not is_patient:
                ambiguous[name] = [known[at]]
            else:
                found[name] = at
                loose.setdefault(rule.ignored, {})[name] = known[at]
        left = [name for name in left if name not in found and name not in ambiguous]
    return Matches(np.array([found.get(name, -1) for name in wanted], np.intp), loose, ambiguous)


def _candidates(wanted: list[str], known: dict[str, int], rule: Rule) -> dict[str, set[int]]:
    by_key: dict[str, list[int]] = defaultdict(list)
    by_variant: dict[str, list[int]] = defaultdict(list)
    for name, at in known.items():
        by_key[rule.key(name)].append(at)
        for variant in rule.variants(name):
            by_variant[variant].append(at)
    found = {}
    for name in wanted if known else ():
        key = rule.key(name)
        # Two candidates show the doubt as well as thousands would.
        groups = [by_key.get(key), by_variant.get(key), *map(by_key.get, rule.variants(name))]
        if key and (places := {at for group in groups if group for at in group[:8]}):
            found[name] = places
    return found


def gene_name_columns(matrix: Matrix | pd.Index) -> list[list[str]]:
    """The row names, then each annotation that could name genes, such as a column of symbols."""
    if isinstance(matrix, pd.Index):
        return [as_texts(matrix)]
    columns = [as_texts(matrix.genes)]
    for heading, column in () if matrix.gene_info is None else matrix.gene_info.items():
        cells = as_texts(column)
        filled = [cell for cell in cells if cell not in NO_GENE]
        has_words = 2 * sum(cell[0].isalpha() for cell in filled) > len(filled)
        if names_ids(str(heading)) or (has_words and 4 * len(set(filled)) > len(filled)):
            columns.append(["" if cell in NO_GENE else cell for cell in cells])
    return columns


def find_genes(names: Iterable[str], matrix: Matrix) -> list[np.ndarray]:
    """The rows of each gene, by row name or by symbol. An unknown name is an error."""
    return _find(list(map(str, names)), gene_name_columns(matrix), GENE_RULES, "gene")


def find_samples(names: Iterable[str], matrix: Matrix) -> list[np.ndarray]:
    """The columns of each sample: several if its name repeats. An unknown name is an error."""
    return _find(list(map(str, names)), [as_texts(matrix.samples)], SAMPLE_RULES, "sample")


def _find(
    names: list[str], columns: list[list[str]], rules: Sequence[Rule], noun: str
) -> list[np.ndarray]:
    known = [cell for column in columns for cell in column]
    rows = [at for column in columns for at in range(len(column))]
    matches = _match(names, known, rules, rows, one_to_one=False)
    found = []
    for name, at in zip(names, matches.positions, strict=True):
        if name in matches.ambiguous:
            raise InputError(f"the {noun} {shown(name)} could be {listed(matches.ambiguous[name])}")
        if at < 0:
            examples = listed([cell for column in columns for cell in column[:2] if cell], 6)
            raise InputError(f"the matrix has no {noun} {shown(name)}; its names are as {examples}")
        found.append(np.flatnonzero(np.array(columns[at // len(columns[0])], object) == known[at]))
    for note in matches.notes(noun):
        log.warning("%s", note)
    return found


def pair_genes(first: Matrix | pd.Index, second: Matrix | pd.Index) -> np.ndarray:
    """For each gene of one cohort, its row in another, or -1.

    The row names are used, unless annotations such as symbols pair more than twice as many. A
    repeated name could be either row, so it is skipped.
    """
    ours, theirs = gene_name_columns(first), gene_name_columns(second)
    if ours[0] == theirs[0]:
        return np.arange(len(ours[0]))
    best = _pair(ours[0], theirs[0])
    if 2 * _count(best) < min(len(ours[0]), len(theirs[0])):
        other = max((_pair(a, b) for a in ours for b in theirs), key=_count)
        if _count(other) > 2 * _count(best):
            log.warning("Matched the genes by an annotation column, since the row names differ.")
            best = other
    for note in best.notes("gene"):
        log.warning("%s", note)
    return best.positions


def _pair(wanted: list[str], known: list[str]) -> Matches:
    matches = _match(wanted, known, GENE_RULES, None, one_to_one=True)
    repeated = np.append(pd.Index(known).duplicated(keep=False), False)
    matches.positions[pd.Index(wanted).duplicated(keep=False) | repeated[matches.positions]] = -1
    return matches


def _count(matches: Matches) -> int:
    return int((matches.positions >= 0).sum())
