"""The page for an ensemble, in a real browser."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.io.convert import as_matrix
from dmc.report.api import write_report
from tests.report.names import AWKWARD, GENES, SAMPLES
from tests.report.pages import answer, column, names_in, saved_by, search, texts_of


def test_an_ensemble_has_every_part(visit, ensemble, extras, tmp_path):
    page = visit(write_report(ensemble, tmp_path / "r.html", **extras(ensemble)), width=400)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    _, svg = saved_by(page, page.locator("#evidence").get_by_text("Save as SVG").click)
    assert {"2", "3", "Number of clusters (2 reported)", "Confidence"} <= texts_of(svg)
    bars = [bar.get_attribute("d") for bar in page.locator("#confidence .bars path").all()]
    heights = [(200 - float(re.search(r"V([\d.]+)", bar)[1])) / 194 for bar in bars]
    assert sorted(heights) == pytest.approx(sorted(ensemble.confidence), abs=1e-3)
    _, svg = saved_by(page, page.locator("#markers").get_by_text("Save as SVG").click)
    assert {*AWKWARD, "Cluster", "Known class", "age"} <= texts_of(svg)
    assert page.locator("#consensus .heatmap").count() == 1
    assert sorted(column(page, table="objects")) == sorted(SAMPLES)
    assert page.locator("#evidence-table tbody tr").count() == 2
    assert f"1\t8\t0\t{SAMPLES[0]}" in page.inner_text("#classes-table")
    assert search(page, "g7") == (["1"], "g7 is a marker of 1 listed cluster.")
    markers = answer(page, "Markers: genes high in it").get_by_text("Save")
    expected = [GENES[row] for row in ensemble.cluster_genes(1)]
    assert saved_by(page, markers.click)[1].splitlines() == expected
    assert "9 of" in page.inner_text("#chosen") and "age\tlower" in page.inner_text("#chosen")
    page.fill("#objects input", "S19")
    assert column(page, table="objects") == ["s19"] and page.locator("i").count() == 0


def test_annotations_colour_the_principal_components(visit, ensemble, tmp_path):
    sheet = pd.DataFrame({"site": ["x", "y", "z", "x"] * 5}, SAMPLES)
    page = visit(write_report(ensemble, tmp_path / "r.html", samples=sheet))
    for name, levels in {"Cluster": ensemble.labels, "site": sheet["site"]}.items():
        page.select_option("#pca select", label=name)
        fills = [dot.get_attribute("fill") for dot in page.locator("#pca circle").all()]
        assert pd.factorize(np.array(fills))[0].tolist() == pd.factorize(levels)[0].tolist()


def test_subgroups_are_listed_and_compared_with_their_siblings(visit, ensemble, tmp_path):
    rest = np.flatnonzero(ensemble.labels == 0)
    nested = {"0": rest, "0.0": rest[:6], "0.1": rest[6:], "1": np.arange(8)}
    markers = pd.DataFrame({"group": ["0.1"], "position": [33]})
    split = replace(ensemble, nested=nested, nested_markers=markers)
    sheet = pd.DataFrame({"site": ["x"] * 14 + ["y"] * 6}, SAMPLES)
    page = visit(write_report(split, tmp_path / "r.html", samples=sheet))
    assert column(page) == list(nested) and "Subgroup" in page.inner_text("#markers")
    assert search(page, "G33")[0][-1:] == search(page, "0.1")[0] == ["0.1"]
    assert sorted(names_in(page, "Its samples").split(", ")) == SAMPLES[14:]
    assert set(page.locator("#chosen .column-name").all_text_contents()) == set(SAMPLES[8:])
    assert "site\ty\t100% of its samples, 0% of the others" in page.inner_text("#chosen")


def test_gene_groups_are_found_by_symbol(visit, values, tmp_path):
    matrix = as_matrix(pd.DataFrame(values, GENES, SAMPLES))
    info = pd.DataFrame({"symbol": [f"SYM{n}" for n in range(40)]})
    groups = dmc.cluster_ensemble(
        replace(matrix, gene_info=info), 2, axis="genes", pool="paper", n_jobs=1
    )
    page = visit(write_report(groups, tmp_path / "r.html"))
    assert search(page, "sym7")[0] == [str(groups.labels[7])]
    assert page.inner_text("#chosen mark") == "SYM7" and page.locator(".marked").count() == 1
    page.fill("#objects input", "sym17")
    assert column(page, table="objects") == ["G17"]


def test_survival_curves_are_lifelines(visit, ensemble, tmp_path):
    lifelines = pytest.importorskip("lifelines")
    days = np.where(ensemble.labels == 1, 10, 100) + 7 * np.arange(20)
    sheet = pd.DataFrame({"days": days, "died": np.arange(20) % 4 > 0}, SAMPLES)
    page = visit(
        write_report(ensemble, tmp_path / "r.html", samples=sheet, survival=("days", "died"))
    )
    p = lifelines.statistics.multivariate_logrank_test(days, ensemble.labels, sheet["died"]).p_value
    shown = re.search(r"Log-rank p = ([-\d.e]+)", page.inner_text("#survival"))
    assert float(shown[1]) == pytest.approx(p, rel=0.05)
    assert "days\tlonger survival" in page.inner_text("#chosen")
    for cluster, curve in enumerate(page.locator("#survival .curve").all()):
        own = sheet[ensemble.labels == cluster]
        fit = lifelines.KaplanMeierFitter().fit(own["days"], own["died"])
        heights = np.array(re.findall(r"V([\d.]+)", curve.get_attribute("d")), float)
        expected = fit.survival_function_.iloc[:, 0].unique()
        np.testing.assert_allclose((220 - heights) / 212, expected, atol=0.005)


def test_each_marker_names_its_source(visit, values, tmp_path):
    frame = pd.DataFrame(values, GENES, SAMPLES)
    both = dmc.cluster_ensemble({"rna": frame[::2], "protein": frame[1::2]}, 2, n_jobs=1)
    page = visit(write_report(both, tmp_path / "r.html"))
    assert column(page, table="sources-table") == ["rna", "protein"]
    search(page, "G6")
    for part in ("markers", "chosen"):
        names = page.locator(f"#{part} .row-name").all_text_contents()
        assert {"G6 [rna]", "G7 [protein]"} <= set(names)
