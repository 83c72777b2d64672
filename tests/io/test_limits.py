import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import dmc
from dmc import limits
from dmc.io.convert import as_matrix
from dmc.io.parsing import body
from dmc.io.read import read
from tests.io.samples import written
from tests.io.test_formats import annotated, workbook

HEADER = ("gene" + "".join(f"\ts{i}" for i in range(1_000)) + "\n").encode()
ZEROS = ("g" + "\t0" * 1_000 + "\n").encode()


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def refuses(job, message):
    with pytest.raises(dmc.InputError, match=message):
        job()


def test_the_limit_is_above_what_users_bring():
    limits.check_size(60_000, 20_000, bytes_per_cell=0)
    assert limits.free_memory() > 0


def test_a_gzip_that_outgrows_memory_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 100_000_000)
    blocks, split = [], body._regular_rows
    monkeypatch.setattr(body, "_regular_rows", lambda *args: blocks.append(1) or split(*args))
    path = written(tmp_path, gzip.compress(HEADER) + gzip.compress(ZEROS * 1_000) * 1_000)
    refuses(lambda: read(path), r"needs .* GB of memory, but 0.1 GB is free")
    assert len(blocks) < 10


def test_a_file_whose_start_compresses_best_is_not_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_FITS", 0)
    monkeypatch.setattr(limits, "free_memory", lambda: 50_000_000)
    noise = np.random.default_rng(0).integers(10**6, size=(200, 1_000))
    rows = "".join("g\t" + "\t".join(map(str, row)) + "\n" for row in noise).encode()
    matrix = read(written(tmp_path, gzip.compress(HEADER + ZEROS * 3_000 + rows)))
    assert np.array_equal(matrix.values[3_000:], noise)


def test_rows_far_shorter_than_the_first_ones_are_all_kept(tmp_path):
    rows = [f"g\t{i}.{'0' * 300 * (i < 200)}\t1\n" for i in range(9_000)]
    assert read(written(tmp_path, "gene\ta\tb\n" + "".join(rows))).values[:, 0].tolist() == [
        *range(9_000)
    ]


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_CELLS", HEADER + ZEROS * 20),
        ("MAX_LINE", b"1\t" * 10_000),
        ("MAX_SIDE", b"\n" * 20_000),
        ("MAX_SIDE", b"1\t" * 20_000),
        ("MAX_OTHER_TEXT", b"# a comment\n" * 2_000),
    ],
    ids=["cells", "long line", "empty lines", "fields", "comments"],
)
def test_text_past_a_limit(tmp_path, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 10_000)
    refuses(lambda: read(written(tmp_path, gzip.compress(content))), "past the size limit")


def test_stated_shapes_are_refused_unread(tmp_path):
    huge = sparse.csr_matrix((100_000, 100_000))
    held = as_matrix(huge)
    jobs = [
        lambda: as_matrix(sparse.csr_matrix((100, 10**7))),
        lambda: held.values,
        lambda: as_matrix(np.broadcast_to(0.0, huge.shape)),
        lambda: read(written(tmp_path, "#1.2\n100000\t100000\n")),
    ]
    for job in jobs:
        assert peak_bytes(lambda job=job: refuses(job, "past the size limit")) < 10_000_000


def test_a_sparse_file_that_expands_hugely(tmp_path):
    annotated(sparse.csr_matrix).write_h5ad(path := tmp_path / "a.h5ad")
    with pytest.importorskip("h5py").File(path, "r+") as file:
        file["X"].attrs["shape"] = (10**7, 10**6)
    refuses(lambda: read(path), "past the size limit")


def test_parquet_and_xlsx_are_measured_first(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    pd.DataFrame(np.ones((30, 2)), columns=["a", "b"]).to_parquet(tmp_path / "a")
    workbook(tmp_path / "b", data=[["gene", "a"], ["x", 1]])
    monkeypatch.setattr(limits, "ALWAYS_FITS", 0)
    monkeypatch.setattr(limits, "free_memory", lambda: 100)
    for name in "ab":
        refuses(lambda name=name: read(tmp_path / name), "GB of memory")
