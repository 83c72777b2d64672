"""What a column's or a row's name says about its role."""

import re
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID_WORDS = _words(
    "id ids gid uid uniqid identifier name names gene genes geneid genename genesymbol symbol"
    " symbols orf yorf probe probes probeid probeset probesetid set feature features transcript"
    " protein clone spot reporter locus tag accession ref entrez entrezid entrezgene ensembl"
    " ensemblid hugo hgnc tracking target systematic row rownames sample samples"
)
GENES_LIKE_HEADINGS = _words("IDS Ids")
COUNTERS = _words("no nr num number n index idx row rank x x1 v1 unnamed0 1")
# Whole names, lower case and without punctuation, of columns that are not samples.
ANNOTATIONS = _words(
    "chrom chromosomename seqnames seqname width position txstart txend chromstart chromend"
    " genestart geneend startposition endposition genestartbp geneendbp genelength genesize"
    " efflength lengthbp gccontent entrez entrezid entrezgene entrezgeneid geneid taxid locuslink"
    " name gene symbol description note notes comment comments annotation biotype genebiotype"
    " genetype gweight gorder mean average avg median sum variance basemean basemeana basemeanb"
    " aveexpr logcpm logfc log2fc log2foldchange foldchange lfcse detection"
)
LAST_WORDS = _words("id ids length chr chromosome strand")
# These mark a statistic wherever they stand in a name, as in "p-value (a vs b)".
STATISTIC = re.compile(r"\b(?:[pq] ?val(?:ue)?s?|p ?adj|fdr|stdev|stderr|nbeads|gc content)\b")
# Test statistics whose names say so only after the column that limma, edgeR or GEO2R put first.
FOLLOWERS = {
    "t": _words("aveexpr pvalue"),
    "f": _words("aveexpr pvalue logcpm"),
    "b": _words("adjpval t"),
    "lr": _words("logcpm"),
}
# Annotations, or samples: a standard diet, a positive control, a leukaemia's blast phase.
DOUBTFUL_LAST_WORDS = _words("size bp")
DOUBTFUL = _words("sd pos stat cluster module rank")
# Also the names of time points, so these count only beside another annotation.
COORDINATES = _words("start end stop")
# Rows under the header that are not genes, or such columns in a transposed file.
SAMPLE_FIELDS = _words(
    "age batch class cluster condition diagnosis dose gender genotype grade group label phenotype"
    " replicate response sex stage status subtype time timepoint tissue treatment"
)
HTSEQ_ROWS = _words("no_feature ambiguous too_low_aQual not_aligned alignment_not_unique")
STAR_ROWS = _words("N_unmapped N_multimapping N_noFeature N_ambiguous")
SUMMARY_ROWS = STAR_ROWS | {start + name for name in HTSEQ_ROWS for start in ("", "__", "X__")}
TOTAL_ROW = re.compile(
    r"(grand )?totals?(.?(counts?|reads))?:?|sum:?|mean|average|lib(rary)?.?size", re.IGNORECASE
)
# What a column's name may say that it holds. One matrix holds one of these.
UNITS = {
    "counts": r"(?:read)?counts?|num reads",
    "FPKM": r"[fr]pkm",
    "TPM": r"tpm|abundance",
    "CPM": r"cpm",
}
DERIVED = {
    "lengths": r"length",
    "fold changes": r"log2? ?fc|fold ?change|^fc$",
    "means": r"mean|average|avg",
}
MEASURES = {kind: re.compile(rf"\b(?:{form})\b") for kind, form in (UNITS | DERIVED).items()}
# These may also be part of a sample's name, as in "high intensity" or "norm" for normal.
MEASURE_WORD = re.compile(
    rf"\b(?:{'|'.join(UNITS.values())}|(?:max )?lfq|i ?baq|intensity|signal|area|ratio|raw|reads"
    r"|norm|normali[sz]ed|scaled|corrected|log2?|vst|rlog|tmm|z ?score|peptides|spectral"
    r"|height|detection|background|expr(?:ession)?|deseq2?|sem?)\b"
)
# Dyes, strands, methods and errors. These count only where they part all columns into two halves.
HALF_LABEL = re.compile(
    r"cy[35]|ch[12]|f(?:532|635)|(?:un)?spliced|exons?|introns?|(?:un)?meth(?:ylated)?|fwd|rev"
    r"|(?:anti)?sense|unique|total|imputed|combat|(?:gc)?rma|mas5|salmon|kallisto|rsem|htseq"
    r"|quantity|value|sd|err(?:or)?"
)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


@lru_cache(1 << 16)  # each of a wide table's names is judged several times
def words(name: str) -> tuple[str, ...]:
    """Split at punctuation, and at the changes of case in camelCase and NCBIid."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=id$)", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


def names_ids(name: str) -> bool:
    """Whether a column with this name holds ids. "gene1" and "geneA" are ids themselves."""
    parts = () if name in GENES_LIKE_HEADINGS else words(name)
    if parts[1:] and parts[-1] in ("number", "no"):  # as in "accession number"
        parts = parts[:-1]
    return bool(parts) and (ID_WORDS.issuperset(parts) or parts[-1] in ("id", "ids"))


def names_sample_field(name: str) -> bool:
    """Such as "Dose", "Time (h)" or "tumour size"."""
    name = name.partition("(")[0].strip().lower()
    return name in SAMPLE_FIELDS or name.endswith((" size", "_size", ".size"))


def names_counter(name: str) -> bool:
    return plain(name) in COUNTERS or name == "#"


def names_annotation(name: str, previous: str = "") -> bool:
    """Whether a column with this name, after the annotation `previous`, is surely no sample."""
    name = re.sub(r"\.\d+$", "", name)  # as R and pandas number a repeated name
    parts = words(name)
    if STATISTIC.search(" ".join(parts)) or plain(previous) in FOLLOWERS.get(plain(name), ()):
        return True
    if name[-1:].isdigit() or name in GENES_LIKE_HEADINGS:  # most samples end in a digit
        return False
    return plain(name) in ANNOTATIONS or not LAST_WORDS.isdisjoint(parts[-1:])


def may_name_annotation(name: str) -> bool:
    return plain(name) in DOUBTFUL or not DOUBTFUL_LAST_WORDS.isdisjoint(words(name)[-1:])


def measure(name: str) -> str | None:
    """The key of `MEASURES` that the name mentions, as "liver_FPKM" does."""
    spaced = " ".join(words(name))
    return next((kind for kind, form in MEASURES.items() if form.search(spaced)), None)


def is_measure_word(word: str) -> bool:
    return bool(MEASURE_WORD.fullmatch(word) or HALF_LABEL.fullmatch(word))


def measure_and_sample(name: str) -> tuple[str, str]:
    """The two parts of a name such as "LFQ intensity liver 1", in lower case."""
    spaced = " ".join(words(name))
    return " ".join(MEASURE_WORD.findall(spaced)), " ".join(MEASURE_WORD.sub("", spaced).split())


def stem(name: str) -> str:
    """What the names of one series share: rep1 and rep12 have the same stem."""
    return re.sub(r"\d+", "0", name)
