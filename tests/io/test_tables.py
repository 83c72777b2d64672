import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from dmc.io.tables import write_table


def cells(path, delimiter="\t"):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "\t=a", " =a"])
def test_no_name_becomes_a_formula(tmp_path, name):
    frame = pd.DataFrame({name: [name], "kind": pd.Categorical([name]), "number": [-1.5]})
    write_table(frame.set_axis(pd.Index([name], name=name)), tmp_path / "t.tsv")
    text = f"'{name}"
    assert cells(tmp_path / "t.tsv") == [[text, text, "kind", "number"], [text] * 3 + ["-1.5"]]


@pytest.mark.parametrize(("name", "delimiter"), [("t.tsv", "\t"), ("t.csv", ",")])
def test_a_name_stays_in_its_cell(tmp_path, name, delimiter):
    frame = pd.DataFrame({"name": ["a\t=b", "a,=b", "a\n=b", "a\r=b", None], "x": np.nan})
    write_table([frame[:2], frame[2:]], tmp_path / name)
    expected = [[text, ""] for text in ("a\t=b", "a,=b", "a\n=b", "a =b", "")]
    assert cells(tmp_path / name, delimiter) == [["name", "x"], *expected]


@pytest.mark.parametrize(
    ("name", "text"), [("t.tsv.gz", b"a\tb\n1\t2\n"), ("t.csv.gz", b"a,b\n1,2\n")]
)
def test_a_name_that_ends_in_gz_is_gzipped(tmp_path, name, text):
    write_table(pd.DataFrame({"a": [1], "b": [2]}), tmp_path / name)
    assert gzip.decompress((tmp_path / name).read_bytes()) == text


@pytest.mark.parametrize(("name", "delimiter"), [("t.tsv", "\t"), ("t.csv", ",")])
def test_numbered_floats_come_back_exactly(tmp_path, name, delimiter):
    values = [[0.1 + 0.2, np.nan], [-1e-300, 3.0], [np.inf, 1e22]]
    frame = pd.DataFrame(values, pd.RangeIndex(3, name="n"), ["a,b", "=c"])
    write_table([frame[:1], frame[1:2], frame[2:]], tmp_path / name)
    header, *rows = cells(tmp_path / name, delimiter)
    assert header == ["n", "a,b", "'=c"]
    read = [[float(cell or "nan") for cell in row] for row in rows]
    np.testing.assert_array_equal(read, frame.reset_index())
