import base64
import io
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dmc.biclusters.ragged import Ragged
from dmc.report import style
from dmc.report.api import write_report
from dmc.report.picture import picture
from tests.report.names import AWKWARD, GENES, SAMPLES


def column(page, number=1):
    return page.locator(f"#list tbody td:nth-child({number})").all_inner_texts()


def content_of(address):
    return base64.b64decode(address.partition(",")[2])


def texts_of(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_table_sorts_searches_and_selects(visit, result, tmp_path):
    page = visit(write_report(result, tmp_path / "r.html"))
    assert column(page) == ["0", "1", "2"]
    page.get_by_role("button", name="Genes").click()
    assert column(page, 2) == ["3", "10", "22"]
    page.get_by_role("button", name="Genes").click()
    assert column(page) == ["1", "0", "2"]
    searches = {"g9": ["1", "0"], "G9, G20": ["1"], "G3": ["2"], "<!--": ["0", "2"], "none": []}
    for query, expected in searches.items():
        page.fill("#list input", query)
        assert column(page) == expected, query
    page.fill("#list input", "G9")
    page.locator("#list tbody tr").first.press("ArrowDown")
    assert page.inner_text("#chosen h2") == "Bicluster 0"
    assert page.inner_text("#genes mark") == "G9"


def test_a_bicluster_has_its_plots_terms_and_annotations(visit, result, extras, tmp_path):
    page = visit(write_report(result, tmp_path / "r.html", **extras(result)))
    assert page.inner_text("#genes") == ", ".join(GENES[:10])
    terms, annotations = (table.inner_text() for table in page.locator("#chosen tbody").all())
    assert terms.startswith(f"{GENES[0]}\t9 of 9\t")
    assert f"{GENES[0]}\t{GENES[1]}\t100% of its samples, 0% of the others" in annotations
    assert "age\tlower\tmedian 3.5 in its samples, 13.5 in the others" in annotations
    assert page.locator(".track").count() == 2 and page.locator("i").count() == 0
    assert page.locator(".profile path[opacity]").count() == 2 * 10
    with page.expect_download() as saved:
        page.get_by_text("Save as SVG").click()
    assert {*GENES[:10], *SAMPLES} <= texts_of(saved.value.path().read_bytes())


def test_the_heatmap_has_the_colours_of_its_values(visit, result, tmp_path):
    page, seen = visit(write_report(result, tmp_path / "r.html")), picture(result[0])
    sides = [content_of(side.get_attribute("href")) for side in page.locator(".heatmap").all()]
    pixels = np.hstack([np.array(Image.open(io.BytesIO(side))) for side in sides])
    colours = mpl.colormaps[style.DIVERGING].with_extremes(bad=style.MISSING)
    expected = colours((seen.values / seen.limit + 1) / 2) * 255
    np.testing.assert_allclose(pixels, expected, atol=8)


def test_an_ensemble_has_every_part(visit, ensemble, extras, tmp_path):
    page = visit(write_report(ensemble, tmp_path / "r.html", **extras(ensemble)))
    widths = page.evaluate("[...document.images].map((image) => [image.id, image.naturalWidth])")
    drawn = {name for name, width in widths if width}
    assert drawn == {"consensus", "pca", "markers", "evidence", "confidence"}
    assert set(AWKWARD) <= texts_of(content_of(page.get_attribute("#markers", "src")))
    assert sorted(column(page)) == sorted(SAMPLES)
    assert page.locator("#evidence-table tbody tr").count() == 2
    assert f"1\t8\t0\t{SAMPLES[0]}" in page.inner_text("#classes")
    card = page.locator("#clusters section").nth(1).inner_text()
    assert f"{GENES[0]}\t9 of 9" in card and "age\tlower" in card
    page.fill("#list input", "S19")
    assert column(page) == ["s19"] and page.locator("i").count() == 0


def test_a_hundred_thousand_biclusters_stay_small_and_say_what_is_left_out(visit, result, tmp_path):
    count, rng = 100_000, np.random.default_rng(0)
    names = pd.Index([f"s{n}" for n in range(200)])
    matrix = replace(result.matrix, data=rng.normal(size=(40, 200)), samples=names)
    rows = Ragged.from_sizes([25] * count, (rng.integers(15, size=(count, 1)) + range(25)).ravel())
    columns = Ragged.from_sizes([2] * count, np.tile([0, 1], count))
    large = replace(result, matrix=matrix, rows=rows, columns=columns, merged=None)
    path = write_report(large, tmp_path / "r.html")
    page = visit(path)
    listed = page.evaluate("data.biclusters.length")
    assert 5e6 < path.stat().st_size < 10e6
    assert f"first {listed:,} of 100,000" in page.inner_text(".warning")
    page.get_by_role("button", name="Show more").click()
    assert len(column(page)) == 400


@pytest.mark.parametrize("fill", [np.nan, 0.0, 5.0, -1e300])
def test_flat_empty_or_extreme_cells_still_draw(visit, result, tmp_path, fill):
    matrix = replace(result.matrix, data=np.full((40, 20), fill))
    odd = replace(result, matrix=matrix, parameters={"pattern": "scaling"})
    page = visit(write_report(odd, tmp_path / "r.html"))
    page.locator("#list tbody tr").last.click()
    assert page.locator(".heatmap").count() == 1 and "NaN" not in page.inner_html("#chosen")


def test_an_empty_result_says_so(visit, result, extras, tmp_path):
    empty = replace(result[:0], complete=False)
    page = visit(write_report(empty, tmp_path / "r.html", **extras(empty)))
    assert "no bicluster" in page.inner_text("main") and "Incomplete" in page.inner_text("header")
