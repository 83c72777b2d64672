"""Each layout must give the right matrix, or a message with an option that then gives it."""

import re

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.io.read import read
from tests.io.samples import TEXTS, assert_is_the_sample, written

# Lines are parted by "/" and fields by "|", which stands for a tab.
MATRIX = [[1.5, 2], [3, 4.5], [5, 6]]
LAYOUTS = {
    "no corner, as R writes it": "a|b/x|1.5|2/y|3|4.5/z|5|6",
    "R's layout, saved again from Excel": "a|b|/x|1.5|2/y|3|4.5/z|5|6",
    "R's row numbers": "gene|a|b/1|x|1.5|2/2|y|3|4.5/3|z|5|6",
    "row numbers under an empty corner": ",symbol,a,b/1,x,1.5,2/4,y,3,4.5/9,z,5,6",
    "only rows end in a separator": "gene|a|b/x|1.5|2|/y|3|4.5|/z|5|6|",
    "only the header ends in one": "gene|a|b|/x|1.5|2/y|3|4.5/z|5|6",
    "empty rows and columns": "||||/|gene|a||b/|x|1.5||2//|y|3||4.5/||||/|z|5||6",
    "a header that is a comment": "# made today/#gene|a|b/x|1.5|2/# note/y|3|4.5/z|5|6",
    "a comment as wide as the table": "# one, two, three/gene,a,b/x,1.5,2/y,3,4.5/z,5,6",
    "export details": "Made by:|me/Rows:|3//gene|a|b/x|1.5|2/y|3|4.5/z|5|6",
    "a padded title": "My study||/By|me|/gene|a|b/x|1.5|2/y|3|4.5/z|5|6",
    "groups above the names": "|treated|/gene|a|b/x|1.5|2/y|3|4.5/z|5|6",
    "classes below the names": "gene|a|b/class|ill|well/x|1.5|2/y|3|4.5/z|5|6",
    "doses below the names": "|a|b/Dose (mg)|1|10/x|1.5|2/y|3|4.5/z|5|6",
    "pandas' row for the index's name": ",a,b/gene,,/x,1.5,2/y,3,4.5/z,5,6",
    "a footnote": "gene|a|b/x|1.5|2/y|3|4.5/z|5|6/* two arrays||",
    "aligned with spaces": "gene   a   b/x    1.5   2/y      3 4.5/z      5   6",
    "spaces after commas": 'gene, "a", b/x, 1.5, 2/y, 3, 4.5/z, 5, 6',
    "quoted decimal commas": 'gene,a,b/x,"1,5",2/y,3,"4,5"/z,5,6',
    "Excel's separator line": "sep=;/gene;a;b/x;1,5;2/y;3;4,5/z;5;6",
    "a stray quote": 'gene|note|a|b/x|"5 prime|1.5|2/y|3" end|3|4.5/z|c|5|6',
    "a line break in a cell": 'gene,note,a,b/x,"one,/two",1.5,2/y,c,3,4.5/z,d,5,6',
    "named annotations": "gene|EntrezID|length|a|b|padj/x|7|90|1.5|2|1/y|8|80|3|4.5|1/z|9|7|5|6|1",
    "coordinates": "gene|start|end|a|b/x|1|9|1.5|2/y|2|9|3|4.5/z|3|9|5|6",
    "flags after each sample": "probe|a|call|b|call/x|1.5|P|2|A/y|3|P|4.5|P/z|5|M|6|A",
    "ids last": "a|b|gene/1.5|2|x/3|4.5|y/5|6|z",
    "totals": "gene|a|b|Total/x|1.5|2|3.5/y|3|4.5|7.5/z|5|6|11/Total|9.5|12.5|22",
    "a total on top": "gene|a|b/Total|9.5|12.5/x|1.5|2/y|3|4.5/z|5|6",
    "a total with no label": "gene|a|b/x|1.5|2/y|3|4.5/z|5|6/|9.5|12.5",
    "rows about the samples, last": "gene|a|b/x|1.5|2/y|3|4.5/z|5|6/lib.size|9|12/class|0|1",
    "counters sorted among the genes": "gene|a|b/x|1.5|2/__no_feature|9|9/y|3|4.5/z|5|6",
    "pandas' levels of columns": "dish,a,b/run,1,2/symbol,,/x,1.5,2/y,3,4.5/z,5,6",
    "row numbers saved twice": ",Unnamed: 0,gene,a,b/0,0,x,1.5,2/1,1,y,3,4.5/2,2,z,5,6",
    "BED": "#chr|start|end|gene_id|a|b/c1|1|9|x|1.5|2/c1|2|9|y|3|4.5/c2|3|9|z|5|6",
    "a mean and its SD": "gene|a|b|mean|SD/x|1.5|2|1|1/y|3|4.5|3|1/z|5|6|5|1",
    "HTSeq's counters": "gene|a|b/x|1.5|2/y|3|4.5/z|5|6/__no_feature|9|9/__ambiguous|9|9",
}


def table(folder, text):
    return written(folder, text.replace("/", "\n").replace("|", "\t") + "\n")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    matrix = read(table(tmp_path, LAYOUTS[layout]))
    assert (list(matrix.genes), list(matrix.samples)) == (["x", "y", "z"], ["a", "b"])
    assert matrix.values.tolist() == MATRIX


@pytest.mark.parametrize(
    ("text", "genes", "samples"),
    [
        ("gene|0|30/x|1|2/y|3|4", "x y", "0 30"),
        ("|0|0.5/7|1|2/9|3|4", "7 9", "0 0.5"),
        ("0|30/x|1|2/y|3|4", "x y", "0 30"),
        ("x|1.5|0.2/y|3|4", "x y", "0 1"),
        ("1.5 0.2/3.5 4", "0 1", "0 1"),
        ("s1,s2/1,2/3,4", "0 1", "s1 s2"),
        ("ID|A|A/007|1|2/1e5|3|4", "007 1e5", "A A"),
        ("gene|start|middle|end/x|1|2|3/y|4|5|6", "x y", "start middle end"),
        ("gene|Polysome|Total/x|1|7/y|4|5", "x y", "Polysome Total"),
        ("gene|s1|note|s2|s3/x|1|u|2|3/y|4|v|5|6", "x y", "s1 s2 s3"),
        ("gene|a|b/x|NA|1/y|NA|2", "x y", "a b"),
        ("gene|a/x|1/y|2", "x y", "a"),
        ("a/x|1/y|2", "x y", "a"),
        ("gene|a|b/x|1|2", "x", "a b"),
        ("s1|s2|s3/x|1|2|/y|3|4|", "x y", "s1 s2 s3"),
        ("Description|Ref|B/x|1|2/y|3|4", "x y", "Ref B"),
        ("Ref|B/7|1.5|2/9|3.5|4", "7 9", "Ref B"),
        ("gene|t|B|F/x|1|2|3/y|4|5|6", "x y", "t B F"),
        ("gene|a_logFC|b_logFC/x|1|2/y|3|4", "x y", "a_logFC b_logFC"),
        ("UID|GWEIGHT|SD|YPD/x|1|1|2/y|1|3|4", "x y", "SD YPD"),
        ("PAR1|1.5|0.2/AID|3|4", "PAR1 AID", "0 1"),
    ],
)
def test_names(tmp_path, text, genes, samples):
    matrix = read(table(tmp_path, text))
    assert (list(matrix.genes), list(matrix.samples)) == (genes.split(), samples.split())


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("gene|a|b/x|1,234|7/y|2|3", {"decimal": "point"}, [[1234, 7], [2, 3]]),
        ("gene|a|b/x|1,234|7/y|2|3", {"decimal": "comma"}, [[1.234, 7], [2, 3]]),
        ("gene;a;b/x;1.234;7/y;2;3", {"decimal": "comma"}, [[1234, 7], [2, 3]]),
        ("x|5|2/y|3|4", {"header": "none"}, [[5, 2], [3, 4]]),
        ("x|5|2/y|3|4", {"header": 1}, [[3, 4]]),
        ("|ill|ill/|a|b/x|1|2/y|3|4", {"header": 2}, [[1, 2], [3, 4]]),
        ("ctrl|drug/5|2/3|4", {"id_column": "none"}, [[5, 2], [3, 4]]),
        ("ctrl|drug/5|2/3|4", {"id_column": 1}, [[2], [4]]),
        ("gene|copies|kind|a|b/x|1|u|2|3/y|4|v|5|6", {"first_sample": "a"}, [[2, 3], [5, 6]]),
        ("gene|nt|a/x|900|0.5/y|700|1.5/z|800|2", {"first_sample": "a"}, [[0.5], [1.5], [2]]),
        (
            "gene|nt|a/x|900|0.5/y|700|1/z|800|2",
            {"first_sample": 2},
            [[900, 0.5], [700, 1], [800, 2]],
        ),
        (",a,a/,1,2/x,3,4/y,5,6", {"header": 2}, [[3, 4], [5, 6]]),
        ("gene|HFD|SD/x|1|2/y|3|4", {"first_sample": "HFD"}, [[1, 2], [3, 4]]),
        ("gene|a|b|SD/x|1|2|9/y|3|4|9", {"set_aside": "SD"}, [[1, 2], [3, 4]]),
        ("gene|a|b|kind|copies/x|1|2|u|9/y|3|4|v|9", {"set_aside": "copies"}, [[1, 2], [3, 4]]),
        ("gene|a_count|a_fpkm|b_count|b_fpkm/x|1|7|2|8", {"set_aside": "*_fpkm"}, [[1, 2]]),
        ("|counts.a1|counts.a2|length.a1|length.a2/x|1|2|7|8", {"set_aside": "length.*"}, [[1, 2]]),
        ("gene|a|b|mean of a and b/x|1|2|1.5", {"set_aside": "mean*"}, [[1, 2]]),
        ("Name|Length|TPM|NumReads/x|900|1.5|7", {"set_aside": "TPM"}, [[7]]),
        ("gene|a||b/x|1|7|2/y|3|8|4", {"set_aside": 3}, [[1, 2], [3, 4]]),
        ("gene|a|b/x|1|2|9/y|3|4|9", {"set_aside": 4}, [[1, 2], [3, 4]]),
        (
            "ctrl|drug|heat/x|1|2|/y|3|4|",
            {"first_sample": "ctrl"},
            [[1, 2, np.nan], [3, 4, np.nan]],
        ),
        ("thing|drug|heat/x|1|2|/y|3|4|", {"id_column": "thing"}, [[1, 2], [3, 4]]),
        ("gene|a|b/x|1|bdl/y|3|bdl/z|5|6", {"missing": "bdl"}, [[1, np.nan], [3, np.nan], [5, 6]]),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(tmp_path, text, options, values):
    path = table(tmp_path, text)
    (option,) = options
    with pytest.raises(dmc.InputError, match=option + "="):
        read(path)
    np.testing.assert_array_equal(read(path, **options).values, values)


@pytest.mark.parametrize(
    "cell", ["abc", "1.2.3", "<5", "12%", "1_000", "0x10", "TRUE", "1e", "1 2"]
)
@pytest.mark.parametrize("row", [0, 700])
def test_a_bad_cell_is_named(tmp_path, cell, row):
    rows = [f"g{i}|{i}.5|{cell if i == row else i}" for i in range(800)]
    message = rf"line {row + 4}, column 3 \('b'\): '{re.escape(cell)}' is not a number"
    with pytest.raises(dmc.InputError, match=message):
        read(table(tmp_path, "/".join(["Title", "", "gene|a|b", *rows])))


@pytest.mark.parametrize("place", [0, 6])
@pytest.mark.parametrize("kind", ["length", "fraction", "small count"])
def test_numbers_unlike_the_samples_are_not_taken_for_one(tmp_path, kind, place):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(3, 2, (300, 1)), (300, 6)), columns=[*"abcdef"])
    frame = counts.copy()
    odd = {"length": rng.integers(200, 9000, 300), "fraction": rng.random(300)}
    frame.insert(place, "odd", odd.get(kind, rng.integers(12, size=300)))
    frame.rename(index="g{}".format).to_csv(path := tmp_path / "a.csv")
    with pytest.raises(dmc.InputError, match=r"\('odd'\) holds numbers unlike"):
        read(path)
    assert np.array_equal(read(path, set_aside="odd").values, counts)
    assert read(path, first_sample=2).values.shape == (300, 7)


@pytest.mark.parametrize(
    "statistics",
    [
        "logFC|AveExpr|t|P.Value|adj.P.Val|B",  # limma
        "adj.P.Val|P.Value|t|B|logFC",  # GEO2R
        "logFC|logCPM|LR|PValue|FDR",  # edgeR
        "logFC|logCPM|F|PValue|FDR",
        "baseMean|log2FoldChange|lfcSE|stat|pvalue|padj",  # DESeq2
        "p-value (a vs b)|padj_1v2|Detection|a.BEAD_STDERR|a.Avg_NBEADS|gene_chr",
    ],
)
def test_statistics_are_not_samples(tmp_path, statistics):
    ones = "|1" * len(names := statistics.split("|"))
    matrix = read(table(tmp_path, f"gene|a|b|{statistics}/x|1.5|2{ones}/y|3|4.5{ones}/z|5|6{ones}"))
    assert (matrix.values.tolist(), list(matrix.gene_info)) == (MATRIX, names)


@pytest.mark.parametrize("groups", [["up", "down"], [1, 2]])
@pytest.mark.parametrize("place", [0, 4])
def test_a_column_of_groups_is_neither_the_ids_nor_a_sample(tmp_path, groups, place):
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=[*"abc"])
    frame = values.rename(index="g{}".format).reset_index(names="gene")
    frame.insert(place, "cluster", groups * 10)
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    matrix = read(path)
    assert (matrix.genes[1], list(matrix.gene_info)) == ("g1", ["cluster"])
    assert np.array_equal(matrix.values, values)


def test_a_sample_that_starts_with_words_is_not_set_aside(tmp_path):
    rows = [f"g{i}|{i}|{'ND' if i < 250 else i}" for i in range(300)]
    path = table(tmp_path, "/".join(["gene|a|b", *rows]))
    with pytest.raises(dmc.InputError, match=r"column 3.*missing='ND'"):
        read(path)
    assert read(path, missing="ND").values.shape == (300, 2)


def test_a_bad_cell_does_not_make_its_row_the_header(tmp_path):
    with pytest.raises(dmc.InputError, match="line 2, column 3"):
        read(table(tmp_path, "#gene|a|b/x|1|oops/y|3|4/z|5|6"))


def test_a_sample_of_mostly_bad_cells_is_not_set_aside(tmp_path):
    with pytest.raises(dmc.InputError, match="line 2, column 3"):
        read(table(tmp_path, "gene|a|b/x|1|2.5 ng/y|3|4.5 ng/z|5|6.5"))


@pytest.mark.parametrize("rows", ["y|3/z|5|6", "y|3|4|5/z|5|6", "y|3/z|4|5|6"])
def test_a_ragged_row_is_named(tmp_path, rows):
    with pytest.raises(dmc.InputError, match=r"line 3 has \d fields, but the table has 3"):
        read(table(tmp_path, f"gene|a|b/x|1|2/{rows}" + "/w|7|8" * 9))


def test_missing_markers_match_by_value_and_spare_the_ids(tmp_path):
    matrix = read(table(tmp_path, "gene|a|b/-1|-1.00|2/x|-Inf|-10/y|1|9"), missing=[-1, "9"])
    assert list(matrix.genes) == ["-1", "x", "y"]
    np.testing.assert_array_equal(matrix.values, [[np.nan, 2], [np.nan, -10], [1, np.nan]])


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_an_option(tmp_path, encoding):
    path = written(tmp_path, TEXTS["tsv"].replace("gene", "gène").encode(encoding))
    with pytest.raises(dmc.InputError, match=f"encoding=.*{encoding}"):
        read(path)
    assert_is_the_sample(read(path, encoding=encoding))


def test_transposing_turns_annotations_into_sample_fields(tmp_path):
    matrix = read(
        table(tmp_path, "sample|age|tumour size|CPM|sd/a|50|2|1|2/b|61|3|3|4"), transpose=True
    )
    assert matrix.to_frame().to_dict("index") == {"CPM": {"a": 1, "b": 3}, "sd": {"a": 2, "b": 4}}
    assert matrix.sample_info["age"].tolist() == ["50", "61"]


@pytest.mark.parametrize(
    "options",
    [{"sep": ","}, {"separator": "ab"}, {"header": -1}, {"id_column": 0}, {"encoding": "x"}],
)
def test_bad_options(tmp_path, options):
    with pytest.raises(dmc.InputError, match=re.escape(repr(str(*options.values())) + "") + "|sep"):
        read(written(tmp_path, TEXTS["tsv"]), **options)


def test_what_is_not_a_file(tmp_path):
    for path, message in (tmp_path / "absent", "no such file"), (tmp_path, "not a regular file"):
        with pytest.raises(dmc.InputError, match=message):
            read(path)


def counts_frame(columns, seed=0):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(5, 1, (60, 1)) * rng.lognormal(0, 0.3, (60, len(columns)))
    return pd.DataFrame(rng.poisson(means), [f"g{i}" for i in range(60)], columns)


def saved(folder, frame, **options):
    frame.to_csv(path := folder / "a.csv", **options)
    return path


def test_a_number_that_is_both_a_name_and_a_position(tmp_path):
    path = table(tmp_path, "probe|symbol|1|2|3/p|x|1|2|3/q|y|4|5|6")
    for ids in 2, "2":
        assert list(read(path, id_column=ids).genes) == ["x", "y"]
    for first, samples in (3, "123"), ("column:3", "123"), ("name:3", "3"):
        assert list(read(path, first_sample=first).samples) == [*samples]
    assert list(read(path, set_aside=3).samples) == ["2", "3"]
    with pytest.raises(dmc.InputError, match="name:3 or column:3"):
        read(path, set_aside="3")


def test_numbered_samples_between_calls(tmp_path):
    text = "About|Accession number|3|call|1|call/an x|x|15|P|2|A/a y|y|3|P|45|P/a z|z|5|M|6|A"
    for corner in "About|Accession number", "About|Spot label":
        frame = read(table(tmp_path, text.replace("About|Accession number", corner))).to_frame()
        assert (list(frame), frame.to_numpy().tolist()) == (["3", "1"], [[15, 2], [3, 45], [5, 6]])


@pytest.mark.parametrize(
    ("first", "second", "convert"),
    [
        ("Intensity {}", "LFQ intensity {}", lambda frame: frame + frame.to_numpy()[::-1]),
        ("{}_raw", "{}_norm", lambda frame: frame + 7),
        ("{}", "{}.TPM", lambda frame: frame + 7),
        ("{}_x", "{}_y", lambda frame: frame.div(np.arange(1, 61), axis=0) / frame.sum()),
        ("{} u", "{} v", lambda frame: frame * 0 + np.random.default_rng(0).random((60, 3))),
        ("{}_Cy3", "{}_Cy5", lambda frame: frame + frame.to_numpy()[::-1]),
        ("{} spliced", "{} unspliced", lambda frame: frame + frame.to_numpy()[::-1]),
        ("{}", "{}_err", lambda frame: frame + frame.to_numpy()[::-1]),
        ("before {}", "after {}", np.log2),
    ],
)
def test_two_measures_stop_with_an_option_that_works(tmp_path, first, second, convert):
    counts = counts_frame(["a", "b", "c"])
    both = counts.rename(columns=first.format).join(convert(counts).rename(columns=second.format))
    with pytest.raises(dmc.InputError, match="different measures") as error:
        read(saved(tmp_path, both))
    pattern = re.search(r"set_aside=\['(.*?)'\]", str(error.value))[1]
    assert np.array_equal(read(saved(tmp_path, both), set_aside=pattern).values, counts)


@pytest.mark.parametrize(
    "names",
    [
        ["Tcm_1", "Tem_1", "Tpm_1", "Tcm_2", "Tem_2", "Tpm_2"],
        ["Cy1", "Cy2", "Cy3", "Cy4", "Cy5", "Cy6"],
        ["salmon_1", "salmon_2", "trout_1", "trout_2"],
        ["p1_norm", "p1_tum", "p2_norm", "p2_tum"],
        ["rest 1", "rest 2", "high intensity 1", "high intensity 2"],
    ],
)
def test_samples_that_are_named_like_a_measure(tmp_path, names):
    assert list(read(saved(tmp_path, counts_frame(names))).samples) == names


def test_two_lanes_of_each_sample_are_no_two_measures(tmp_path):
    counts = counts_frame(["a", "b", "c"])
    for seed in range(10):
        lane = counts - np.random.default_rng(seed).binomial(counts, 0.5)
        both = lane.add_suffix("_L1").join((counts - lane).add_suffix("_L2"))
        assert read(saved(tmp_path, both)).shape == (60, 6)


@pytest.mark.parametrize("genes", [["A1", "B1", "IDS"], ["IDS", "A1"], ["A1", "AVG", "B1"]])
def test_genes_that_are_named_like_an_annotation(tmp_path, genes):
    assert list(read(saved(tmp_path, counts_frame(genes)), transpose=True).genes) == genes


@pytest.mark.parametrize("by_sample", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        ["gene", "sample", "value"],
        ["sample", "gene", "value", "age", "symbol"],
        ["gene", "mouse", "value"],
        ["mouse", "gene", "value"],
        ["patient_id", "gene", "value"],
        ["mouse", "marker", "value"],
        ["gene", "age", "value"],
        ["gene", "diet", "replicate", "value"],
    ],
)
def test_a_long_table_becomes_a_matrix(tmp_path, columns, by_sample):
    wide = np.random.default_rng(0).normal(8, size=(250, 4))
    rows, samples = np.divmod(np.arange(1000), 4)
    long = pd.DataFrame({"gene": [f"g{i}" for i in rows], "sample": [f"s{i}" for i in samples]})
    long = long.assign(value=wide.ravel(), age=samples + 20, symbol="S" + long["gene"])
    long = long.assign(
        mouse=long["sample"], diet=np.array([*"aabb"])[samples], replicate=samples % 2
    )
    long = long.assign(patient_id=long["sample"], marker=long["gene"])
    long = long.sort_values("sample", kind="stable") if by_sample else long
    matrix = read(saved(tmp_path, long[columns], index=False))
    assert np.array_equal(matrix.values, wide) and matrix.genes[1] == "g1"
    if "symbol" in columns:
        assert matrix.gene_info["symbol"][1] == "Sg1"
        assert matrix.sample_info.to_dict("list") == {"age": ["20", "21", "22", "23"]}


def test_a_long_table_with_two_values_or_a_gap(tmp_path):
    path = table(
        tmp_path, "gene|sample|n|score/x|a|1|5/x|b|2|6/y|a|3|7/y|b|4|8/z|b|5|9/x|c|0|1/Total||15|36"
    )
    with pytest.raises(dmc.InputError, match=r"each gene and sample.*set_aside=\['score'\]"):
        read(path)
    values = read(path, set_aside="score").values
    np.testing.assert_array_equal(values, [[1, 2, 0], [3, 4, np.nan], [np.nan, 5, np.nan]])


def test_genes_that_repeat_beside_several_samples_are_no_long_table(tmp_path):
    path = table(tmp_path, "gene|site|a|b/x|N|1|5/x|C|2|6/y|N|3|7/y|C|4|8")
    assert list(read(path).genes) == [*"xxyy"]


@pytest.mark.parametrize("order", [["gene", "mouse"], ["mouse", "gene"]])
@pytest.mark.parametrize("header", [False, ["", "", "0"]])
@pytest.mark.parametrize("mice", [["m1", "m2", "m3"], [1, 2, 3]])
@pytest.mark.parametrize("shift", [0, 0.5])
def test_a_long_table_with_no_headings(tmp_path, order, header, mice, shift):
    wide = counts_frame(mice).rename_axis(index="gene", columns="mouse") + shift
    long = wide.stack().reset_index().sort_values(order, kind="stable")
    # Whole numbers on line 1 could be the samples' names, so there the user has to say.
    options = {"header": "none"} if mice[0] == 1 else {}
    path = saved(tmp_path, long, header=not options and header, index=False)
    frame = read(path, **options).to_frame()
    assert np.array_equal(frame.loc[wide.index, list(map(str, mice))], wide)


@pytest.mark.parametrize("rows", [[*range(180), 0], [*range(0, 180, 3), *range(1, 180, 3)]])
def test_a_long_table_that_is_no_matrix_is_not_one_sample(tmp_path, rows):
    long = counts_frame([*"abc"]).stack().rename_axis(["gene", "cell"]).reset_index(name="n")
    long = long.iloc[rows]
    if len(rows) < 180:  # most pairs are absent
        long = long.assign(cell=long["cell"] + long["gene"].str[-1])
    path = saved(tmp_path, long, index=False)
    with pytest.raises(dmc.InputError, match="one row for each gene and sample"):
        read(path)
    assert read(path, first_sample="n").shape == (len(rows), 1)


def test_like_pairs_under_unknown_labels_are_pointed_out(tmp_path, caplog):
    counts = counts_frame([*"abcd"])
    again = pd.DataFrame(np.random.default_rng(1).poisson(counts), counts.index, counts.columns)
    read(saved(tmp_path, counts.add_suffix("_u").join(counts_frame([*"abcd"], 1).add_suffix("_v"))))
    assert "pairs" not in caplog.text
    read(saved(tmp_path, counts.add_suffix("_u").join(again.add_suffix("_v"))))
    assert "set_aside=['*_v']" in caplog.text


def test_a_bad_first_value_does_not_head_a_long_table(tmp_path):
    with pytest.raises(dmc.InputError, match="first line to be one of them"):
        read(table(tmp_path, "x|a|ca. 1/x|b|2.5/x|c|1.5/y|a|3.5/y|b|4.5/y|c|0.5"))
