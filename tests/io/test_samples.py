import pandas as pd
import pytest

import dmc
from dmc.io.classes import read_classes
from dmc.io.samples import join_sheet
from tests.io.samples import written

NUMBERED, NAMED = pd.Index([*"1234"]), pd.Index(["m1", "m2", "m3", "m4"])
DIETS = ["fat", "fat", "lean", "lean"]
ROWS = "m3,lean/m1,fat/m4,lean/m2,fat"


def sheet(folder, text):
    return written(folder, text.replace("/", "\n") + "\n")


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (NUMBERED, ",mouse,diet/1,3,lean/2,1,fat/3,4,lean/4,2,fat"),
        (NUMBERED, "mouse,diet/1,3,lean/2,1,fat/3,4,lean/4,2,fat"),
        (NUMBERED, ",mouse,diet/0,03,lean/1,01,fat/2,04,lean/3,02,fat/4,09,fat"),
        (NUMBERED, "ID,Sample ID,diet/1,3,lean/2,1,fat/3,4,lean/4,2,fat"),
        (NUMBERED, ",diet,cage/1,fat,2/2,fat,1/3,lean,2/4,lean,1"),
        (NAMED, "#Mouse,Food/#STRING,STRING/#1,1/SAMPLE_ID,diet/" + ROWS),
        (NAMED, "#Mouse,Food/#STRING,STRING/#1,1/mouse,diet/" + ROWS),
        (NAMED, "#SampleID,diet/#q2:types,categorical/" + ROWS),
        (NAMED, "#mouse,diet/" + ROWS),
        (NAMED, "# weighed, then fed/mouse,diet/" + ROWS),
        (NAMED, ",m3,m1,m4,m2/diet,lean,fat,lean,fat"),
        (NAMED, "title,c,a,d,b/accession,m3,m1,m4,m2/diet,lean,fat,lean,fat"),
        (NAMED, "sample,lane,diet/m1,1,fat/m1,2,/m2,1,fat/m3,1,lean/m3,2,lean/m4,1,lean"),
        (NAMED, "Animal,,Care,/mouse,diet,cage,room/" + ROWS.replace("/", ",a,b/") + ",a,b"),
        (NAMED, "diet,lean,fat,lean,fat/name,m3,m1,m4,m2"),
        (NAMED + ".bam", "sample,diet/" + ROWS),
    ],
)
def test_forms_of_one_sheet(tmp_path, names, text):
    path = sheet(tmp_path, text)
    assert join_sheet(path, names).column("diet").tolist() == DIETS
    assert read_classes(path, "diet", names).tolist() == DIETS


def test_two_columns_that_name_the_samples_in_other_orders(tmp_path):
    text = "order,mouse,diet/1,3,lean/2,1,fat/3,4,lean/4,2,fat"
    with pytest.raises(dmc.InputError, match=r"'order', 'mouse'.*heading 'sample'"):
        join_sheet(sheet(tmp_path, text), NUMBERED)
    joined = join_sheet(sheet(tmp_path, text.replace("mouse", "sample")), NUMBERED)
    assert joined.column("diet").tolist() == DIETS


@pytest.mark.parametrize(
    "text",
    [",mouse,diet/1,M3,a/2,M1,b/3,M4,a/4,M2,b", ",ID,diet/1,51,a/2,52,b/3,53,a/4,54,b"],
)
def test_row_numbers_do_not_stand_in_for_ids_that_fail_to_match(tmp_path, text):
    with pytest.raises(dmc.InputError, match="only the sheet's row numbers match"):
        join_sheet(sheet(tmp_path, text), NUMBERED)
    assert join_sheet(sheet(tmp_path, "sample" + text), NUMBERED).table["diet"].tolist() == [
        *"abab"
    ]


def test_a_column_that_differs_within_a_sample_is_named(tmp_path):
    joined = join_sheet(sheet(tmp_path, "sample,lane,diet/m1,1,fat/m1,2,fat/m2,1,lean"), NAMED)
    assert list(joined.table) == ["diet"] and "'m1': 'lane'" in joined.notes[-1]
    with pytest.raises(dmc.InputError, match="differing rows for 'm1' in 'lane'"):
        joined.column("lane")


def test_what_is_unknown_depends_on_the_column(tmp_path):
    text = "id,gene,age,ER,salt/m1,null,null,+,Na/m2,wt,[Not Available],-,-/m3,NA,7,?,K"
    assert join_sheet(sheet(tmp_path, text), NAMED[:3]).table.to_dict("list") == {
        "gene": ["null", "wt", ""],
        "age": ["", "", "7"],
        "ER": ["+", "-", ""],
        "salt": ["Na", "", "K"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "4 2 1/# fat lean/fat fat lean lean",
        "4 2 1/#lean fat/1 1 0 0",
        "4\t2\t1\t/#\tfat\tlean/F\tF\tL\tL",
        "fat/fat/lean/lean",
        "diet/fat/fat/lean/lean",
        ROWS,
        "cage,name,diet/1,m3,lean/1,m1,fat/2,m4,lean/2,m2,fat",
        ",name,diet/1,m3,lean/2,m1,fat/3,m4,lean/4,m2,fat",
    ],
)
def test_forms_of_classes(tmp_path, text):
    assert read_classes(sheet(tmp_path, text), None, NAMED).tolist() == DIETS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5 2 1/# a b/a a b b", "states 5 samples"),
        ("3 2 1/# a b/a a b", "3 classes for 4 samples"),
        ("#numeric/#time/0 1 2 3", "a number for each sample"),
    ],
)
def test_bad_class_files(tmp_path, text, cause):
    with pytest.raises(dmc.InputError, match=cause):
        read_classes(sheet(tmp_path, text), None, NAMED)


def test_numbered_classes_that_gsea_would_name_otherwise(tmp_path, caplog):
    read_classes(sheet(tmp_path, "4 2 1/#fat lean/0 0 1 1"), None, NAMED)
    assert "GSEA" not in caplog.text
    read_classes(sheet(tmp_path, "4 2 1/#lean fat/1 1 0 0"), None, NAMED)
    assert "class 0 is taken for 'lean'" in caplog.text


@pytest.mark.parametrize("spell", [lambda name: name.replace("-", "."), "{}A-11R".format])
def test_a_samples_barcode_comes_before_its_patients(spell):
    barcodes = ["TCGA-A1-01-01", "TCGA-A1-01-06", "TCGA-A1-02-01", "TCGA-A1-03-01", "TCGA-A1-04-01"]
    table = pd.DataFrame({"patient": [code[:-3] for code in barcodes], "specimen": barcodes})
    table["site"] = ["skin", "node", "skin", "skin", "skin"]
    names = pd.Index([*barcodes[1:4], "TCGA-A1-04-11"]).map(spell)
    assert join_sheet(table, names).column("site").tolist() == ["node", "skin", "skin", ""]


def test_classes_that_differ_in_a_stray_byte_stay_apart(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("Zoë\nZoë\nZoé\nZoé\n".encode("cp1252"))
    assert read_classes(path, None, NAMED).factorize()[0].tolist() == [0, 0, 1, 1]
