"""The page for biclusters, in a real browser."""

import io
import re
import shutil
import subprocess
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

import dmc
from dmc.biclusters.ragged import Ragged
from dmc.matrix import Matrix
from dmc.report import style
from dmc.report.api import write_report
from tests.enrichment.cases import biclusters
from tests.report.names import GENES, SAMPLES
from tests.report.pages import (
    answer,
    column,
    names_in,
    point_at,
    saved_by,
    search,
    texts_of,
)


@pytest.fixture(scope="module")
def report(weighted, extras, tmp_path_factory):
    return write_report(weighted, tmp_path_factory.mktemp("page") / "r.html", **extras(weighted))


@pytest.fixture(scope="module")
def many(result, tmp_path_factory):
    """100,000 mined biclusters. Only the last has G45, and none has G49."""
    count, rng = 100_000, np.random.default_rng(0)
    names = [
        pd.Index([f"{letter}{n}" for n in range(most)]) for letter, most in (("G", 50), ("s", 200))
    ]
    matrix = Matrix(rng.normal(size=(50, 200)), *names)
    rows = Ragged.from_sizes([25] * count, (rng.integers(15, size=(count, 1)) + range(25)).ravel())
    rows.items[-1] = 45
    columns = Ragged.from_sizes([2] * count, np.tile([0, 1], count))
    large = replace(result, matrix=matrix, rows=rows, columns=columns, merged=None)
    return write_report(large, tmp_path_factory.mktemp("many") / "r.html")


def labels(page, kind):
    return page.locator(f"#chosen .{kind}-name").all_text_contents()


def test_a_finding_is_told_in_words(visit, report):
    page = visit(report)
    assert "Element_Sum" not in page.inner_text("body") and page.locator("i").count() == 0
    lead = page.locator("#leading li").first.inner_text()
    assert f"{GENES[0]}. 8 genes are high, and 2 low, in 8 of 20 samples." in lead
    assert "Strongest: MYCN↑, G8↑, G7↑, G6↓." in lead
    assert answer(page, "What its genes do").inner_text() == f"{GENES[0]} (9 of 10 genes)"
    assert answer(page, "Goes with").inner_text().startswith(f"{GENES[0]}: {GENES[1]} (exactly")
    assert names_in(page, "Genes high in its samples") == ", ".join(
        ["MYCN", "G8", "G7", *GENES[4::-1]]
    )
    assert names_in(page, "Genes low in its samples") == "G6, G5"
    assert names_in(page, "Its samples, where it is on") == ", ".join(SAMPLES[7::-1])
    terms, annotations = (table.inner_text() for table in page.locator("#chosen tbody").all())
    assert "9 of 10\t9\t4.0\t" in terms
    assert "age\tlower\tmedian 3.5 in its samples, 13.5 in the others" in annotations
    assert page.locator("#chosen .track").count() == 2 * 2
    page.locator("#chosen summary").click()
    assert page.inner_text("#chosen details .names") == ", ".join(GENES[8::-1])
    page.locator("#leading a").nth(1).click()
    page.locator("#chosen h2", has_text="Bicluster 1").wait_for()
    assert names_in(page, "Genes low in its samples").startswith("G8, MYCN")
    assert "by degree" in page.inner_text("#chosen") and column(page, 4) == ["8 on", "3 off", "20"]


def test_a_gene_set_says_which_way_its_genes_go(visit, weighted, tmp_path):
    found = dmc.enrich(weighted, {"falling": GENES[5:7], "rising": GENES[:5]}, fdr=0.2)
    page = visit(write_report(weighted, tmp_path / "r.html", enrichment=found))
    expected = "rising↑ (5 of 10 genes); falling↓ (2 of 10 genes)"
    assert answer(page, "What its genes do").inner_text() == expected


def test_the_search_finds_whole_names_terms_numbers_and_samples(visit, report):
    page = visit(report)
    searches = {
        "mycn": "01",
        "G9, G20": "1",
        "G3*": "2",
        "myc*": "01",
        GENES[2]: "02",
        "2": "2",
        "ddr1": "2",
        "NM_0042": "2",
        "NM_0042.1": "2",
        "bicluster 1": "1",
        "7": "",
        "s15": "12",
        "<i>x": "0",
        "age": "0",
    }
    for query, expected in searches.items():
        assert search(page, query)[0] == list(expected), query
    assert search(page, "MYC") == ([], "MYC was measured, and is in no bicluster.")
    found, said = search(page, "MY")
    assert not found and said.startswith("No gene called MY was measured")
    page.get_by_role("button", name="2 gene names starting MY").click()
    assert column(page) == ["0", "1"] and page.inner_text("#chosen mark") == "MYCN"


def test_pointing_gives_the_value(visit, report, values):
    page = visit(report)
    for side, row, place, shape in [(0, 0, 0, (10, 8)), (1, 9, 5, (10, 12))]:
        tip = point_at(page, page.locator("#chosen .heatmap").nth(side), row, place, shape)
        gene, sample = [9, 5][side], SAMPLES.index(labels(page, "column")[8 * side + place])
        assert f" in {SAMPLES[sample]}\n" in tip and f"age: {sample}" in tip and GENES[gene] in tip
        shown, median = map(float, re.search(r"value (\S+) .* is (\S+)\)", tip).groups())
        assert [shown, median] == pytest.approx(
            [values[gene, sample], np.median(values[gene])], abs=0.07
        )


def test_the_overview_has_every_bicluster_and_leads_to_it(visit, report, weighted):
    page = visit(report)
    rows, names = (
        page.locator(f"#overview .{kind}-name").all_text_contents() for kind in ("row", "column")
    )
    numbers = [int(row.split()[-1]) for row in rows]
    assert sorted(numbers) == [0, 1, 2] and sorted(names) == sorted(SAMPLES)
    tip = point_at(page, page.locator("#overview .heatmap"), numbers.index(1), 4, (3, 20))
    score = float(re.search(r"Score: (\S+)", tip)[1].replace("\N{MINUS SIGN}", "-"))
    assert score == pytest.approx(weighted.sample_scores().loc[1, names[4]], abs=0.06)
    page.mouse.down()
    page.mouse.up()
    page.locator("#chosen h2", has_text="Bicluster 1").wait_for()


@pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="librsvg is not on PATH")
def test_librsvg_draws_each_cell_of_a_saved_figure_sharply(visit, report, values):
    page = visit(report)
    _, svg = saved_by(page, page.locator("#chosen").get_by_text("Save as SVG").click)
    assert {*GENES[:9], "MYCN", *SAMPLES} <= texts_of(svg) and "<image" not in svg
    drawn = subprocess.run(["rsvg-convert"], input=svg.encode(), capture_output=True, check=True)
    pixels = np.array(Image.open(io.BytesIO(drawn.stdout)).convert("RGB"), float)

    rows = [9 if name == "MYCN" else GENES.index(name) for name in labels(page, "row")]
    columns = np.split([SAMPLES.index(name) for name in labels(page, "column")], [8])
    limit = float(page.locator("#chosen .legend text").nth(2).text_content())
    shades = mpl.colormaps[style.DIVERGING].with_extremes(bad=style.MISSING)
    centred = values - np.nanmedian(values, axis=1, keepdims=True)
    for side, samples in zip(page.locator("#chosen .heatmap").all(), columns, strict=True):
        x, y, width, height = map(float, re.findall(r"[\d.]+", side.get_attribute("transform")))
        expected = shades((centred[np.ix_(rows, samples)] / limit + 1) / 2)[..., :3] * 255
        for within in (
            0.15,
            0.85,
        ):  # near two corners, where a smeared cell has its neighbour's colour
            down = (y + height * (np.arange(10) + within)).astype(int)
            across = (x + width * (np.arange(len(samples)) + within)).astype(int)
            np.testing.assert_allclose(pixels[np.ix_(down, across)], expected, atol=12)


def test_tabbing_to_save_keeps_the_chosen_bicluster(visit, report):
    page = visit(report)
    page.locator("#list input").focus()
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "Save as SVG":
            break
    assert saved_by(page, lambda: page.keyboard.press("Enter"))[0] == "bicluster_0.svg"
    page.locator("#list tbody tr").first.press("ArrowDown")
    assert page.inner_text("#chosen h2").startswith("Bicluster 1")


def test_a_list_is_saved_and_copied_whole(visit, report):
    page = visit(report, "#bicluster=1")
    page.evaluate(
        "() => { navigator.clipboard.writeText = async (text) => (window.copied = text) }"
    )
    genes = answer(page, "Genes low in its samples")
    assert "G29" not in genes.inner_text()
    assert saved_by(page, genes.get_by_text("Save").click)[1].splitlines() == GENES[8:30]
    genes.locator("select").select_option("symbol")
    genes.get_by_text("Copy").click()
    assert page.evaluate("copied").splitlines() == ["G8", "MYCN", *GENES[10:30]]
    genes.get_by_text("Show all 22").click()
    assert "MYCN (G9)" in genes.inner_text() and "G29" in genes.inner_text()


def test_the_address_keeps_the_choice_the_search_and_the_order(visit, report):
    page = visit(report)
    page.get_by_role("button", name="Genes", exact=True).click()
    assert column(page, 3) == ["3", "10", "22"]
    page.get_by_role("button", name="Genes", exact=True).click()
    assert search(page, "g9")[0] == ["1", "0"]
    page.locator("#list tbody tr").first.click()
    again = visit(report, page.evaluate("location.hash"))
    assert column(again) == ["1", "0"] and again.input_value("#list input") == "g9"
    assert again.inner_text("#chosen h2").startswith("Bicluster 1")
    assert column(visit(report, "#bicluster=99&sort=<i>")) == ["0", "1", "2"]


def test_a_hundred_thousand_biclusters_stay_small_and_say_what_is_left_out(visit, many):
    page = visit(many, "#bicluster=350")
    assert many.stat().st_size < 3e6 and "first 3,000 of 100,000" in page.inner_text(".warning")
    assert len(column(page)) == 400 and page.inner_text("#list [aria-current] td") == "350"
    scrolled = "document.querySelector('#list .scroll').scrollTop"
    assert page.evaluate(scrolled) > 0
    page.get_by_role("button", name="Genes", exact=True).click()
    assert page.evaluate(scrolled) == 0 and page.inner_text("#chosen h2") == "Bicluster 350"
    assert 20 < len(labels(page, "column")) < 202
    page.locator("#chosen").get_by_label("Show every name").check()
    assert len(set(labels(page, "column"))) == 200
    assert "is in a bicluster that is not listed" in search(page, "G45")[1]
    assert "was measured, and is in no bicluster" in search(page, "G49")[1]


def test_single_cells_stay_sparse_and_a_weak_gene_is_drawn_when_sought(
    visit, tmp_path, monkeypatch
):
    rng = np.random.default_rng(0)
    counts = sparse.csc_array(rng.poisson(0.1, (300, 3000)).astype(np.float32))
    genes, cells = (
        [f"{letter}{n}" for n in range(most)] for letter, most in (("g", 300), ("c", 3000))
    )
    found = biclusters(
        genes, [range(100), range(5)], [range(0, 3000, 3), [7, 8]], samples=cells, values=counts
    )
    found = replace(found, weights=-np.sort(-rng.random(105)))
    monkeypatch.delattr(Matrix, "values")
    page = visit(write_report(found, tmp_path / "r.html"))
    assert labels(page, "row") == genes[:40] and "100 of 1,000 samples" in page.inner_text(
        "#chosen"
    )
    search(page, "g99")
    assert labels(page, "row")[-1] == "g99" and page.locator("#chosen .marked").count() == 1
    sides = [
        answer(page, f"Its samples, where it is {side}").get_by_text("Save")
        for side in ("high", "low")
    ]
    assert sorted("".join(saved_by(page, side.click)[1] for side in sides).split()) == sorted(
        cells[::3]
    )
    search(page, "1")
    assert set(labels(page, "column")[:2]) == {"c7", "c8"}


def test_nothing_is_wider_than_a_phone(visit, report):
    page = visit(report, width=400)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert (
        page.locator("#chosen svg").bounding_box()["width"] < 400 and len(labels(page, "row")) == 10
    )


@pytest.mark.parametrize("fill", [np.nan, 0.0, 5.0, -1e300])
def test_flat_empty_or_extreme_cells_still_draw(visit, result, tmp_path, fill):
    matrix = replace(result.matrix, data=np.full((40, 20), fill))
    odd = replace(result, matrix=matrix, parameters={"pattern": "scaling"})
    page = visit(write_report(odd, tmp_path / "r.html"))
    page.locator("#list tbody tr").last.click()
    assert page.locator("#chosen .heatmap").count() == 1 and "NaN" not in page.inner_html("main")


def test_an_empty_result_says_so(visit, result, extras, tmp_path):
    empty = replace(result[:0], complete=False)
    page = visit(write_report(empty, tmp_path / "r.html", **extras(empty)))
    assert "no bicluster" in page.inner_text("main") and "Incomplete" in page.inner_text("header")


def test_a_sample_named_like_a_bicluster_can_be_found(visit, result, tmp_path):
    matrix = replace(result.matrix, samples=pd.Index([str(n) for n in range(20)]))
    page = visit(write_report(replace(result, matrix=matrix), tmp_path / "r.html"))
    assert search(page, "1")[0] == ["1"]
    page.get_by_role("button", name="sample 1").click()
    assert column(page) == ["0", "2"] and page.inner_text("#chosen mark") == "1"
