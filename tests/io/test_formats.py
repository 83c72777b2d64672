import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
import sys
import warnings
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import dmc
from dmc.io.convert import as_matrix
from dmc.io.describe import describe
from dmc.io.read import read
from dmc.io.samples import join_sheet
from tests.io.samples import GENES, SAMPLES, TEXTS, VALUES, assert_is_the_sample, written
from tests.shared import DATA, needs_shared

EXPECTED = DATA / "formats" / "expected.json"
ANSWERS = json.loads(EXPECTED.read_text()) if EXPECTED.exists() else {}
SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@needs_shared
@pytest.mark.parametrize("name", ANSWERS)
def test_real_files(name):
    answer, path = ANSWERS[name], DATA / "formats" / name
    if name.endswith(".h5ad"):
        pytest.importorskip("anndata")
    if "error" in answer:
        with pytest.raises(dmc.InputError, match=r"no table.*supplementary.*counts\.csv\.gz"):
            dmc.read_matrix(path)
        return
    frame = dmc.read_matrix(path)
    assert list(frame.shape) == answer["shape"]
    assert frame.isna().sum().sum() == answer.get("missing", 0)
    assert frame.loc[[answer["gene"]], answer["sample"]].iloc[0] == pytest.approx(answer["value"])


@needs_shared
def test_real_tables_equal_a_plain_split():
    for path in [*(DATA / "cancer").glob("[a-c]*"), *(DATA / "expression").iterdir()]:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        header, *rows = (line.split("\t") for line in content.decode().splitlines())
        matrix = read(path)
        assert list(matrix.samples) == header[1:]
        assert list(matrix.genes) == [row[0].strip('"') for row in rows]
        assert matrix.values.tolist() == [list(map(float, row[1:])) for row in rows]


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("kind", TEXTS)
def test_text_formats(tmp_path, kind, saved_as):
    content = SAVED_AS[saved_as](TEXTS[kind])
    matrix = read(written(tmp_path, content))
    assert_is_the_sample(matrix)
    assert matrix.source["file"] == "matrix.txt"
    assert matrix.source["sha256"] == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("kind", ["gct 1.2", "gct 1.3", "pcl", "cdt", "featurecounts"])
def test_formats_saved_again_as_csv(tmp_path, kind, separator):
    assert_is_the_sample(read(written(tmp_path, TEXTS[kind].replace("\t", separator))))


@pytest.mark.parametrize(
    ("kind", "gene_fields", "sample_fields"),
    [
        ("gct 1.3", ["symbol", "size"], {"dose": ["1", "2", "4"], "sex": ["f", "m", "f"]}),
        (
            "series matrix",
            [],
            {"title": ["a", "b", "c"], "sex": ["f", "", "m"], "age": ["5", "7", "9"]},
        ),
        (
            "soft",
            ["IDENTIFIER", "Gene ID"],
            {"title": ["first", "", ""], "stress": ["heat", "", "heat"]},
        ),
    ],
)
def test_annotations_are_kept(tmp_path, kind, gene_fields, sample_fields):
    path = written(tmp_path, TEXTS[kind])
    matrix = read(path)
    assert list([] if matrix.gene_info is None else matrix.gene_info) == gene_fields
    assert matrix.sample_info.to_dict("list") == sample_fields
    fewer = read(path, set_aside="GSM2").sample_info
    assert fewer.to_dict("list") == {name: cells[::2] for name, cells in sample_fields.items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXTS["gct 1.2"].replace("4\t3", "5\t3"), "states 5 genes, but 4 follow"),
        (TEXTS["gct 1.2"].replace("4\t3", "4\t2"), "states 2 samples"),
        (TEXTS["series matrix"].removesuffix("!series_matrix_table_end\n"), "cut short"),
        (TEXTS["soft"].removesuffix("!dataset_table_end\n"), "cut short"),
        ("^DATABASE = Geo\n^SERIES = GSE1\n", "series matrix file instead"),
        ("Total Times:\t2\nTotal Samples:\t2\n", "TriCluster"),
        (gzip.compress(TEXTS["tsv"].encode())[:-12], "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(20), "save it as xlsx"),
        ("<!DOCTYPE html>\n<p>1,2\n", "web page"),
        ("", "empty"),
    ],
)
def test_damaged_or_other_files(tmp_path, text, message):
    with pytest.raises(dmc.InputError, match=message):
        read(written(tmp_path, text))


def test_pcl_rows_may_end_early(tmp_path):
    matrix = read(written(tmp_path, TEXTS["pcl"].replace("\t8.5\t9", "")))
    np.testing.assert_array_equal(matrix.values[2], [7, np.nan, np.nan])


def workbook(path, **sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


CELLS = [[g, *(None if v != v else v for v in row)] for g, row in zip(GENES, VALUES, strict=True)]


def test_xlsx_below_a_title_and_after_a_sheet_of_notes(tmp_path):
    table = [["Table S1"], [], *([None, *row] for row in [["gene", *SAMPLES], *CELLS])]
    assert_is_the_sample(read(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=table)))


def test_xlsx_with_several_tables_needs_a_choice(tmp_path):
    table = [["gene", *SAMPLES], *CELLS]
    path = workbook(tmp_path / "a.xlsx", raw=table[:3], final=table)
    with pytest.raises(dmc.InputError, match=r"'raw', 'final'.*worksheet="):
        read(path)
    assert_is_the_sample(read(path, worksheet="final"))


def test_xlsx_dates_empty_ends_and_bad_cells(tmp_path):
    rows = [["gene", "a", "b"], [datetime(2020, 3, 1), 1.5], ["x", 0.1, 2], ["y", 3, 4]]
    matrix = read(workbook(tmp_path / "a.xlsx", data=rows))
    np.testing.assert_array_equal(matrix.values, [[1.5, np.nan], [0.1, 2], [3, 4]])
    assert "2020-03-01" in describe(matrix)["Excel dates"]
    with pytest.raises(dmc.InputError, match=r"line 5, column 3 \('b'\): '2020-09-02'"):
        read(workbook(tmp_path / "b.xlsx", data=[*rows, ["z", 1, datetime(2020, 9, 2)]]))


@pytest.mark.parametrize("ids_as", ["index", "column"])
def test_parquet(tmp_path, ids_as):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(VALUES, GENES, SAMPLES).assign(Length=[100, 200, 300, 400])
    (frame if ids_as == "index" else frame.reset_index()).to_parquet(tmp_path / "a")
    matrix = read(tmp_path / "a")
    assert_is_the_sample(matrix)
    assert list(matrix.gene_info) == ["Length"]


@pytest.mark.parametrize("genes", [[0, 1, 2], [7157, 672, 1956]])
def test_parquet_counts_lose_no_sample_to_the_ids(tmp_path, genes):
    pytest.importorskip("pyarrow")
    pd.DataFrame({"ctrl": [1, 5, 9], "drug": [2, 0, 4]}, genes).to_parquet(tmp_path / "a")
    matrix = read(tmp_path / "a")
    assert list(matrix.genes) == list(map(str, genes))
    assert matrix.values.tolist() == [[1, 2], [5, 0], [9, 4]]


def test_npy(tmp_path):
    np.save(path := tmp_path / "a.npy", np.asfortranarray(VALUES, ">f4"))
    matrix = read(path, missing=-2)
    assert matrix.values.dtype == np.float32 and matrix.values.flags.c_contiguous
    np.testing.assert_array_equal(matrix.values, np.where(VALUES == -2, np.nan, VALUES).astype("f"))
    with pytest.raises(dmc.InputError, match="id_column does not apply"):
        read(path, id_column=1)
    np.save(path, VALUES.astype(object))
    with pytest.raises(dmc.InputError, match="not a readable npy"):
        read(path)


def annotated(container):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"kind": pd.Categorical.from_codes([0, -1, 0], pd.Index(["x"], object))})
    with warnings.catch_warnings(action="ignore"):  # about the repeated gene
        return anndata.AnnData(
            container(VALUES.T),
            obs=obs.set_axis(pd.Index(SAMPLES, object)),
            var=pd.DataFrame(index=pd.Index(GENES, object)),
            layers={"double": container(2 * VALUES.T)},
        )


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_in_memory_and_in_a_file(tmp_path, container):
    data = annotated(container)
    data.write_h5ad(path := tmp_path / "a.h5ad")
    with warnings.catch_warnings(action="ignore"):
        backed = sys.modules["anndata"].read_h5ad(path, backed="r")
    for matrix in as_matrix(data), as_matrix(backed), read(path):
        assert_is_the_sample(matrix)
        assert matrix.sample_info["kind"].tolist() == ["x", "", "x"]
    backed.file.close()
    np.testing.assert_array_equal(read(path, layer="double").values, 2 * VALUES)
    with pytest.raises(dmc.InputError, match=r"no 'counts'.*'double'"):
        read(path, layer="counts")


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(dmc.InputError, match=r'pip install "dask-microcluster\[anndata\]"'):
        read(written(tmp_path, b"\x89HDF\r\n\x1a\n"))


def test_a_full_data_set_has_an_annotation_block(tmp_path):
    block = "^Annotation\n!Annotation_platform = GPL1\n^DATASET = GDS1\n#GSM1"
    text = TEXTS["soft"].replace("^DATASET = GDS1\n#GSM1", block)
    assert_is_the_sample(read(written(tmp_path, text)))


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v>0</v>", b"<v>3</v>"])
def test_a_formula_needs_a_stored_value(tmp_path, stored):
    rows = [["gene", "a", "b"], ["x", 1.5, "=2*B2"], ["y", 3, 4], ["z", 5, 6]]
    with (
        zipfile.ZipFile(workbook(tmp_path / "a.xlsx", data=rows)) as source,
        zipfile.ZipFile(path := tmp_path / "b.xlsx", "w") as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, re.sub(rb"(?<=</f>)<v(></v| ?/)>", stored, source.read(name)))
    if b"3" in stored:
        assert read(path).values[0].tolist() == [1.5, 3]
    else:
        with pytest.raises(dmc.InputError, match="cell C2 holds a formula with no stored value"):
            read(path)


def test_maxquant(tmp_path):
    text = (
        "Protein IDs|Majority protein IDs|Score|Intensity|Intensity a|Intensity b|LFQ intensity a"
        "|LFQ intensity b|Reverse|Potential contaminant|id"
        "/P1;P2|P1|9.5|30|10|20|11|0|||0/REV__P3|P3|1|3|1|2|1|2|+||1/P4|P4|7|70|30|40|33|44|||2"
    )
    path = written(tmp_path, text.replace("|", "\t").replace("/", "\n"))
    matrix = read(path)
    assert list(matrix.genes) == ["P1;P2", "P4"]
    np.testing.assert_array_equal(matrix.values, [[11, np.nan], [33, 44]])
    assert read(path, set_aside="LFQ*").values.tolist() == [[10, 20], [30, 40]]
    sheet = pd.DataFrame({"sample": ["b", "a"], "diet": ["fat", "lean"]})
    assert join_sheet(sheet, matrix.samples).column("diet").tolist() == ["lean", "fat"]


@pytest.mark.parametrize(
    ("others", "samples"),
    [
        ("corrected 1|corrected 2|1 A|count 1 A", "corrected 1 A|corrected 2 A|corrected 1 B"),
        ("1|2|count 1|Intensity A", "corrected 1|corrected 2"),
        ("1|2|count 1 A|Intensity A", "1 A|2 A"),
        ("Intensity L|Intensity H|Intensity a", "Intensity L a|Intensity H a"),
        ("Intensity", "Intensity H 1|Intensity control 1"),
    ],
)
def test_maxquant_totals_over_experiments_are_no_samples(tmp_path, others, samples):
    others, samples = (
        [name if name[0] == "I" else f"Reporter intensity {name}" for name in names.split("|")]
        for names in (others, samples)
    )
    frame = pd.DataFrame({"Majority protein IDs": ["P1", "P2"], "Number of proteins": 1})
    frame.assign(**dict.fromkeys(others + samples, 5)).to_csv(path := tmp_path / "a.csv")
    assert (list(read(path).genes), list(read(path).samples)) == (["P1", "P2"], samples)


COUNTS = sparse.csc_array([[1, 0], [0, 7], [9, 9]])
FEATURES = [["E1", "E2", "AB"], ["A", "B", "CD3"], ["Gene Expression"] * 2 + ["Antibody Capture"]]


@pytest.mark.parametrize("prefix", ["", "GSM1_"])
@pytest.mark.parametrize("ending", ["", ".gz"])
def test_a_10x_folder(tmp_path, prefix, ending):
    (tmp_path := tmp_path / "genome").mkdir()
    mmwrite(matrix_market := io.BytesIO(), COUNTS)
    features = "".join("\t".join(row) + "\n" for row in zip(*FEATURES, strict=True))
    for name, content in {
        "matrix.mtx": matrix_market.getvalue(),
        "features.tsv": features.encode(),
        "barcodes.tsv": b"c-1\nd-1\n",
    }.items():
        written(tmp_path, gzip.compress(content) if ending else content, prefix + name + ending)
    for path in tmp_path.parent, tmp_path, tmp_path / f"{prefix}matrix.mtx{ending}":
        matrix = read(path)
        assert matrix.is_sparse and list(matrix.gene_info["gene_id"]) == ["E1", "E2"]
        assert matrix.to_frame().to_dict() == {"c-1": {"A": 1, "B": 0}, "d-1": {"A": 0, "B": 7}}
    assert list(read(tmp_path, id_column=1).genes) == ["E1", "E2"]
    written(tmp_path, b"c-1\n", f"{prefix}barcodes.tsv{ending}")
    with pytest.raises(dmc.InputError, match="3 x 2, but there are names for 3 genes and 1 cells"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("group", "fields"),
    [
        ("matrix", ["features/id", "features/name", "features/feature_type"]),
        ("GRCh38", ["genes", "gene_names"]),
    ],
)
def test_10x_hdf5(tmp_path, group, fields):
    with pytest.importorskip("h5py").File(path := tmp_path / "a.h5", "w") as file:
        for name in "data", "indices", "indptr", "shape":
            file[f"{group}/{name}"] = getattr(COUNTS, name)
        for name, cells in [*zip(fields, FEATURES, strict=False), ("barcodes", ["c", "d"])]:
            file[f"{group}/{name}"] = np.array(cells, "S")
    matrix = read(path)
    assert matrix.is_sparse and matrix.to_frame()["d"][:2].to_dict() == {"A": 0, "B": 7}
    np.testing.assert_array_equal(read(path, missing=0).values[0], [1, np.nan])
    if group != "matrix":
        with pytest.importorskip("h5py").File(path, "a") as file:
            file.copy(group, "mm10")
        with pytest.raises(dmc.InputError, match=r"layer=\.\.\. among 'GRCh38', 'mm10'"):
            read(path)
        assert read(path, layer="mm10").shape == (3, 2)


@pytest.mark.parametrize(
    "names",
    [
        "cells_x_genes.mtx cells_x_genes.genes.txt cells_x_genes.barcodes.txt",
        "GSE1_counts.mtx GSE1_genes.csv GSE1_barcodes.csv",
        "matrix_a.mtx features_a.tsv barcodes_a.tsv",
    ],
)
def test_names_beside_a_matrix_with_cells_in_rows(tmp_path, names):
    matrix, genes, barcodes = names.split()
    mmwrite(tmp_path / matrix, COUNTS.T)
    for name, text in (genes, "A\nB\nC\n"), (barcodes, "c\nd\n"), ("other_barcodes.tsv", "x\ny\n"):
        written(tmp_path, text, name)
    assert read(tmp_path / matrix).to_frame()["d"].to_dict() == {"A": 0, "B": 7, "C": 9}


@pytest.mark.parametrize("saved_as", ["plain", "gzip"])
def test_matrix_market_alone_whole_and_cut_short(tmp_path, saved_as):
    counts = np.random.default_rng(0).poisson(1, (300, 40))
    mmwrite(stream := io.BytesIO(), sparse.coo_array(counts))
    content = SAVED_AS[saved_as](stream.getvalue().decode())
    assert np.array_equal(read(written(tmp_path, content)).values, counts)
    with pytest.raises(dmc.InputError, match=r"not a readable Matrix Market|cut short"):
        read(written(tmp_path, content[: len(content) // 2]))
