"""The ways in which two sources spell one gene's or one sample's name, strictest first."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from unicodedata import normalize

from dmc.io.parsing.names import measure_and_sample, names_ids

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
