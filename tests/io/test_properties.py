"""Seeded tests of the readers. DMC_FUZZ_ROUNDS=100 makes each run 100 times as long."""

import csv
import io
import os
import random
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import dmc
from dmc.io.describe import describe
from dmc.io.parsing import body, lines
from dmc.io.parsing.layout import Layout
from dmc.io.parsing.numbers import SPELLINGS, BadCell, Notation
from dmc.io.read import read
from dmc.io.samples import join_sheet
from dmc.io.sheets import read_sheet
from tests.io.samples import GENES, SAMPLES, TEXTS, written

ROUNDS = int(os.environ.get("DMC_FUZZ_ROUNDS", "1"))
AWKWARD_IDS = ["NA", "007", "1e5", "null", "TP53", "TP53", "a b", "x,y", "p;q", '5" UTR', "é", "#1"]


def random_table(rng):
    """Gene names, sample names, and cells as text."""
    height, width = rng.choice([3, 5, 30, 260]), rng.choice([2, 3, 8])
    genes = rng.choice(
        [
            [rng.choice(AWKWARD_IDS) if i % 3 == 1 else f"G{i}" for i in range(height)],
            [str(7 * i + 3) for i in range(height)],
        ]
    )
    samples = rng.choice(
        [
            [f"s{i}" for i in range(width)],
            [str(30 * i) for i in range(width)],
            [rng.choice(["ALL", "AML", "T cell"]) for _ in range(width)],
        ]
    )
    number = rng.choice(
        [
            lambda: str(rng.randrange(500)),
            lambda: f"{rng.gauss(0, 2):.2f}",
            lambda: repr(rng.lognormvariate(0, 9)),
        ]
    )
    gap, share = rng.choice(SPELLINGS), rng.choice([0, 0.1])
    cells = [
        [gap if i > 1 and rng.random() < share else number() for _ in samples]
        for i in range(height)
    ]
    return genes, samples, cells


def as_saved(rng, genes, samples, cells):
    """The table as one of many programs might write it."""
    separator = rng.choice("\t,;|")
    if rng.random() < 0.3:
        cells = [[c if c in SPELLINGS else c.replace(".", ",") for c in row] for row in cells]
    rows = [[rng.choice(["gene", "ID_REF", ""]), *samples]]
    rows += [[gene, *row] for gene, row in zip(genes, cells, strict=True)]
    if rng.random() < 0.3:
        place = rng.choice([1, len(rows[0])])
        for i, row in enumerate(rows):
            row.insert(place, f"kinase {i}, putative; 2" if i else "Description")
    if rng.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    elif not rows[0][0] and rng.random() < 0.5:
        del rows[0][0]
    padding = [""] * (len(rows[-1]) - 1) * rng.randrange(2)
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows) + 1), ["", *padding])
    if rng.random() < 0.3:
        rows.insert(0, ["Table 1: expression, 2020", *padding])
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"]))


def test_however_a_table_is_saved_it_reads_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 5_000)
    for seed in range(300 * ROUNDS):
        rng = random.Random(seed)
        genes, samples, cells = random_table(rng)
        content = as_saved(rng, genes, samples, cells)
        matrix = read(written(tmp_path, content))
        assert (list(matrix.genes), list(matrix.samples)) == (genes, samples), seed
        values = [[np.nan if cell in SPELLINGS else float(cell) for cell in row] for row in cells]
        np.testing.assert_array_equal(matrix.values, values, err_msg=f"seed {seed}")


def hard_numbers(rng, count):
    """Long, tiny, huge, and as near as 19 digits come to halfway between two floats."""
    for _ in range(count):
        value = rng.choice([-1, 1]) * rng.lognormvariate(0, rng.choice([1, 12]))
        halfway = (Decimal(value) + Decimal(np.nextafter(value, np.inf))) / 2
        yield from (repr(value), f"{value:.15g}", f"{value:.18e}", f"{halfway:.18E}")
        yield f"{rng.random() / 1000:.20f}"


def test_numbers_are_correctly_rounded(tmp_path):
    cells = list(hard_numbers(random.Random(0), 4_000 * ROUNDS))
    cells += ["9007199254740993", "1e23", "5e-324", "1.7976931348623157e308", "1" * 30, "-0"]
    matrix = read(written(tmp_path, "gene\ta\ng\t" + "\ng\t".join(cells)))
    for values in matrix.values, Notation().parse_all(pa.array(cells)):
        assert values.tobytes() == np.array(list(map(float, cells))).tobytes()


@pytest.mark.parametrize("decimal", ".,")
def test_many_cells_at_once_parse_as_each_alone(decimal):
    rng, notation = random.Random(1), Notation(decimal)
    pieces = [*"0123456789..,,eE+- ", "NA", "inf", "d", "x", "True", "é"]
    for _ in range(500 * ROUNDS):
        cell = "".join(rng.choices(pieces, k=rng.randrange(5)))
        try:
            value = float(notation.parse_all(pa.array(["1", cell]))[1])
        except BadCell:
            value = None
        assert repr(value) == repr(notation.parse(cell.strip())), cell


@pytest.mark.parametrize(("separator", "decimal"), ["\t.", ",.", " .", ";,"])
def test_pyarrows_reader_agrees_with_a_split_or_declines(separator, decimal):
    rng, layout, accepted = random.Random(2), Layout(["", "a", "b"], 0, [1, 2]), 0
    odd = ["a", '"b"', f'"c{separator}d"', '"e""f"', '5"', '"5" x', '"\n', "", " 2", "NA", "# x"]
    odd += ['"3"', "1.5", "1,5", "0x1", "1e", "+4", "-inf"]
    for _ in range(1_000 * ROUNDS):
        rows = [[rng.choice(odd) if rng.random() < 0.3 else "1" for _ in "abc"] for _ in "ab"]
        block = lines.Block(1, "\n".join(map(separator.join, rows)))
        if quick := body._regular_rows(block.text, separator, layout, Notation(decimal)):
            plain = body._any_rows(block.lines(), separator, layout, Notation(decimal), False)
            np.testing.assert_equal(quick, plain, block.text)
            accepted += 1
    assert accepted > 200


def damaged(rng, text):
    pieces = re.split(r"([\t\n,; ])", text)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(pieces) + 1)
        stop = start + rng.choice([0, 1, 1, 2, 9, 999])
        new = rng.choice([*'\t\n,; "#!^\0-', "", "NA", "9" * 30, "1,5", "²", *pieces])
        pieces[start:stop] = [new] * rng.choice([1, 1, 3])
    return "".join(pieces)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_damaged_file_gives_a_sound_matrix_or_one_line(tmp_path, kind):
    settings = [{"header": "none"}, {"header": 2}, {"id_column": 2}, {"transpose": True}, *[{}] * 8]
    for seed in range(60 * ROUNDS):
        rng = random.Random(f"{kind} {seed}")
        path = written(tmp_path, damaged(rng, TEXTS[kind]))
        try:
            matrix = read(path, **rng.choice(settings))
        except dmc.InputError as error:
            assert "\n" not in str(error)
        else:
            assert matrix.values.shape == (len(matrix.genes), len(matrix.samples))
            assert matrix.gene_info is None or len(matrix.gene_info) == len(matrix.genes)
            assert matrix.sample_info is None or len(matrix.sample_info) == len(matrix.samples)
            assert describe(matrix)["Range"]
        try:
            assert len(read_sheet(path, header=seed % 2 == 0))
            assert len(join_sheet(path, pd.Index(SAMPLES if seed % 2 else GENES)).table) > 2
        except dmc.InputError as error:
            assert "\n" not in str(error)
