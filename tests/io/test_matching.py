import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.io.matching import find_genes, find_samples, match_genes, match_samples, pair_genes
from dmc.matrix import Matrix

TP53 = "ENSG00000141510"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{TP53}.17", TP53),
        (f"{TP53}.17", f"{TP53}.9"),
        ("NM_000546.6", "NM_000546.5"),
        ("Solyc01g005000.2", "Solyc01g005000"),
        ("7157.0", "7157"),
        ("TP53|7157", "TP53"),
        ("TP53 (7157)", "7157"),
        ("TP53 (7157)", "TP53|7157"),
        (f"{TP53}.17_TP53", "TP53"),
        (f"TP53-{TP53}", f"{TP53}.3"),
        ("TP53_7157", "TP53"),
        ("TP53..7157.", "TP53"),
        ("HLA.DRA", "HLA-DRA"),
        ("Tp53", "TP53"),
    ],
)
def test_spellings_of_one_gene(one, other):
    for wanted, known in (one, other), (other, one):
        matches = match_genes([wanted, "EGFR"], ["EGFR", "MYC", known])
        assert matches.positions.tolist() == [2, 0]
        assert repr(known) in matches.notes("gene")[0]


@pytest.mark.parametrize(
    ("wanted", "known"),
    [
        ("AC004556.1", ["AC004556.2"]),
        ("NKX2.1", ["NKX2"]),
        ("?|100", ["?|200"]),
        ("1007_s_at", ["1007"]),
        ("ILMN_7157", ["7157", "ILMN_7158"]),
        ("DL", ["dl", "Dl"]),
        (TP53, [f"{TP53}.1", f"{TP53}.2"]),
    ],
)
def test_other_genes_do_not_match(wanted, known):
    assert match_genes([wanted], known).positions.tolist() == [-1]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("X{}.k", "{}-k"),
        ("CD4..{}", "CD4+ {}"),
        ("Zoe\u0308 {}", "Zo\u00eb {}"),
        ("WT_{}", "wt-{}"),
        ("wt_{}Aligned.sortedByCoord.out.bam", "wt_{}"),
        ("00{}", "{}.0"),
        ("/data/wt_{0}/wt_{0}.bam", "wt_{}"),
        ("C:\\runs\\{}.CEL.gz", "{}"),
        ("star/wt_{}/Aligned.out.bam", "wt_{}"),
        ("X.data.wt_{}_Aligned.sortedByCoord.out.bam", "wt_{}"),
        ("GSM{}_liver.CEL.gz", "GSM{}"),
        ("wt{}.bam", "wt{}.fastq.gz"),
        ("TCGA.AB.000{}.01A.11R", "TCGA-AB-000{}"),
        ("TCGA-AB-000{}-01A", "TCGA-AB-000{}-01"),
        ("GTEX-111{}F-0226-SM-5GZZ7", "GTEX-111{}F"),
    ],
)
def test_spellings_of_one_sample(one, other):
    for wanted, known in (one, other), (other, one):
        matches = match_samples(map(wanted.format, [1, 11, 2]), map(known.format, [11, 2, 1]))
        assert matches.positions.tolist() == [2, 0, 1]
        assert "Matched 3 samples despite" in matches.notes("sample")[0]


@pytest.mark.parametrize(
    ("wanted", "known", "positions"),
    [
        (["CD4+"], ["CD4-"], [-1]),
        (["CD4."], ["CD4-", "CD4+"], [-1]),
        (["a-1", "a.1"], ["a-1"], [0, -1]),
        (["a/s.bam", "b/s.bam"], ["s"], [-1, -1]),
        (["ctrl_1", "ctrl_2"], ["ctrl", "1", "2"], [-1, -1]),
        (["day_1", "day_2", "day_3.5"], ["day_1", "day_2", "day_3"], [0, 1, -1]),
        (["TCGA-AB-0001"], ["TCGA-AB-0001-01", "TCGA-AB-0001-11"], [-1]),
        (["TCGA-AB-0001-01", "TCGA-AB-0001-11"], ["TCGA-AB-0001"], [0, 0]),
    ],
)
def test_a_loose_match_leaves_no_doubt(wanted, known, positions):
    assert match_samples(wanted, known).positions.tolist() == positions


def matrix_of(genes, **info):
    values = np.zeros((len(genes), 3))
    return Matrix(values, pd.Index(genes), pd.Index(["a.bam", "b", "b"]), pd.DataFrame(info))


def test_finding_by_name_or_symbol(caplog):
    matrix = matrix_of(["p1", "p2", "p3"], symbol=["TP53", "MYC", "TP53"], Length=["5", "6", "7"])
    assert [list(rows) for rows in find_genes(["p2", "TP53", "myc"], matrix)] == [[1], [0, 2], [1]]
    assert "'myc' is 'MYC'" in caplog.text
    assert [list(columns) for columns in find_samples(["b", "a"], matrix)] == [[1, 2], [0]]
    with pytest.raises(dmc.InputError, match="no gene '5'"):
        find_genes(["5"], matrix)
    with pytest.raises(dmc.InputError, match="could be 'dl', 'Dl'"):
        find_genes(["DL"], matrix_of(["dl", "Dl"]))


def test_pairing_two_cohorts():
    first = pd.Index([f"{TP53}.1", "MYC", "A", "A", "B"])
    assert pair_genes(first, pd.Index(["A", "MYC", TP53, "B", "B"])).tolist() == [2, 1, -1, -1, -1]
    second = matrix_of(["p1", "p2"], symbol=["B", "MYC"])
    assert pair_genes(first, second).tolist() == [-1, 1, -1, -1, 0]
