"""The one way to match names of genes or samples between two sources.

Names match as written, or else by the first of a few looser rules that finds a candidate. A loose
match needs exactly one candidate, and is reported.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from dmc.errors import InputError
from dmc.io.labels import as_texts, counted, listed, shown
from dmc.io.parsing.names import measure_and_sample, names_ids
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

NO_GENE = {"", "-", "--", "---", "?", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL"}
VERSIONED = re.compile(r"(ENS[A-Z]*\d+|[NX][MRP]_\d+)\.\d+(?:_PAR_Y)?|(\d+)\.0+")
# Elsewhere the suffix may be part of the name: AC004556.1 and AC004556.2 are two genes.
MAYBE_VERSIONED = re.compile(r"(.*\d{4})\.\d+")
BETWEEN_IDS = re.compile(r"//+|[|;]|,(?=\S)")
BRACKETED = re.compile(r"(\S+) \((\S+)\)")  # the space tells it from a fly's gene such as Su(H)
# A symbol and perhaps an Entrez id. A shorter number is a version, or counts a repeated name.
NUMBERED = re.compile(r"([A-Za-z][^\s_.|;]*)(?:[_. (]|\.\.)[1-9]\d{2,}[).]?")
ENSEMBL_ID = re.compile(r"[_:. -]?(?<![A-Z\d])(ENS[A-Z]*\d{6,})(?:\.\d+)?[_:. -]?")
FILE_ENDING = re.compile(
    r"(?:(?<=\w)[._]?(Aligned|ReadsPerGene)(\.\w+)?\.out)?"  # STAR's, right after the name
    r"(\.(bam|sam|cram|cel|idat|gpr|fastq|fq|sf|txt|tsv|csv|tab|h5|raw|mzml|results|counts?"
    r"|gz|bz2))+$",
    re.IGNORECASE,
)
WORD = re.compile(r"[^\W_]+")
MOST_WORDS = 24  # of a path; the number of runs of words grows with the square


class Rule(NamedTuple):
    """Two names match if their keys are equal, or if one's key is among the other's variants."""

    ignored: str
    key: Callable[[str], str]
    variants: Callable[[str], Iterable[str]]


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


def unversioned(name: str) -> str:
    """Without Ensembl's or RefSeq's version, or the ".0" of an id that was once a float."""
    match = VERSIONED.fullmatch(name) if "." in name else None
    return match[1] or match[2] if match else name


def gene_ids(name: str) -> list[str]:
    """The ids within a name such as "TP53|7157", "TP53 (7157)" or "ENSG00000141510_TP53"."""
    if name.endswith(")") and (pair := BRACKETED.fullmatch(name)):
        name = "|".join(pair.groups())
    elif (pair := NUMBERED.fullmatch(name)) and not names_ids(pair[1]):
        return [unversioned(name), pair[1]]  # the number alone is no evidence: ILMN_1343291
    parts = BETWEEN_IDS.split(ENSEMBL_ID.sub(r"|\1|", name) if "ENS" in name else name)
    return [unversioned(part) for part in map(str.strip, parts) if part not in NO_GENE]


def _without_suffix(name: str) -> list[str]:
    return [match[1]] if (match := MAYBE_VERSIONED.fullmatch(name)) else []


def _r_name(name: str) -> str:
    """As R's make.names, and so read.csv, spells it."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X" + name)


def _sample_key(name: str) -> str:
    """A sign at the end stays, since CD4+ and CD4- are two samples."""
    name = re.sub(r"^x(?=\d)", "", normalize("NFKC", name).strip().casefold())
    if number := re.fullmatch(r"0*(\d+)(\.0+)?", name):
        return number[1]
    return re.sub(r"(?<=[^\W_])[-_.\s](?=[^\W_])", ".", name)


def _file_key(name: str) -> str:
    return _sample_key(FILE_ENDING.sub("", re.split(r"[/\\]", name.rstrip("/\\"))[-1]))


def _names_within_path(name: str) -> list[str]:
    """Each run of words in a path, such as "wt_1" in "star/wt_1/Aligned.out.bam"."""
    if "/" not in name and "\\" not in name and not FILE_ENDING.search(name):
        return []
    words = WORD.findall(FILE_ENDING.sub("", name).casefold())[-MOST_WORDS:]
    runs = (words[start:stop] for stop in range(len(words) + 1) for start in range(stop))
    return [".".join(run) for run in runs if not "".join(run).isdecimal()]


def _without_measure(name: str) -> list[str]:
    measure, sample = measure_and_sample(name)
    return [_sample_key(sample)] if measure else []


def _barcode_starts(name: str) -> list[str]:
    """TCGA-A1-A0SB-01A starts with its sample, TCGA-A1-A0SB-01, and its patient, TCGA-A1-A0SB."""
    key = _sample_key(name)
    starts = [key[: end.start()] for end in re.finditer(r"\.|(?<=\d)[a-z](?=\.|$)", key[:100])]
    return [start for start in starts if "." in start and re.search(r"\d", start)]


CASE = Rule(
    "letter case", lambda name: unversioned(name).upper(), lambda name: gene_ids(name.upper())
)
VERSION = Rule("a version or a trailing .0", unversioned, _without_suffix)
SECOND_ID = Rule("a second id", lambda name: "|".join(sorted(gene_ids(name))), gene_ids)
GENE_RULES = (VERSION, SECOND_ID, Rule("R's renaming", str, lambda name: [_r_name(name)]), CASE)
BARCODE = Rule("the end of a barcode", _sample_key, _barcode_starts)
SAMPLE_RULES = (
    Rule("R's renaming, case or punctuation", _sample_key, lambda n: [_sample_key(_r_name(n))]),
    Rule("a path or file ending", _file_key, lambda name: []),
    Rule("the rest of a path", _file_key, _names_within_path),
    Rule("the name of a measure", _sample_key, _without_measure),
    BARCODE,
)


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
