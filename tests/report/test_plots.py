import io
import shutil
import subprocess
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import dmc
from dmc import plot
from dmc.report.names import LONGEST_LABEL, axis_labels
from dmc.report.picture import picture
from tests.enrichment.cases import biclusters
from tests.report.names import AWKWARD, GENES


def new_axes():
    return Figure().subplots()


def as_svg(ax):
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()


def test_plots_use_the_axes_given_and_never_typeset_names(result, ensemble, extras):
    enrichment = dmc.enrich(result, {AWKWARD[1]: GENES[:9]})
    for draw, *shown in [
        (plot.heatmap, result[0]),
        (plot.profile, result[0]),
        (plot.terms, enrichment, 0),
        (plot.consensus, ensemble),
        (plot.markers, ensemble),
    ]:
        ax = new_axes()
        assert draw(*shown, ax=ax) is ax
        assert r">$\frac{a$ &amp; $$<" in as_svg(ax), draw


def test_without_axes_a_figure_is_made(result):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    ax = plot.heatmap(result[0])
    assert pyplot.gcf() is ax.figure
    pyplot.close(ax.figure)


def test_coherent_genes_coincide_inside_and_keep_their_differences_outside(result, values):
    seen = picture(result[0])
    assert seen.columns[: seen.inside].tolist() == list(range(8))[::-1]
    assert sorted(seen.columns) == list(range(20)) and sorted(seen.rows) == list(range(10))
    np.testing.assert_allclose(np.ptp(seen.values[:, :8], axis=0), 0, atol=1e-9)
    shifts = seen.values - values[np.ix_(seen.rows, seen.columns)]
    np.testing.assert_allclose(np.nanstd(shifts, axis=1), 0, atol=1e-9)
    assert picture(result[0], sort=False).columns.tolist() == list(range(20))


def test_scaling_is_drawn_in_log2_less_the_corrected_depth():
    depths, values = [1, 10, 1], np.array([[1.0, 40, 0], [3, 120, np.nan]])
    result = biclusters(["a", "b"], [[0, 1]], values=values)
    notes = {"artefacts": {"sample_offsets": depths}}
    seen = picture(replace(result, parameters={"pattern": "scaling"}, notes=notes)[0], sort=False)
    np.testing.assert_allclose(seen.values[:, 1] - seen.values[:, 0], 2)
    np.testing.assert_equal(seen.values[:, 2], [-np.inf, np.nan])


def test_a_thinned_heatmap_says_so(result):
    ax = plot.heatmap(result[0], new_axes(), max_genes=4, max_samples=10)
    assert ax.images[0].get_array().shape == (4, 18)
    assert (ax.get_ylabel(), ax.get_xlabel()) == (
        "4 of 10 genes",
        "8 samples, then 10 of 12 others",
    )


def test_ensemble_plots_show_the_ensembles_numbers(ensemble):
    order = np.lexsort((-ensemble.confidence, ensemble.labels))
    base = ensemble.partitions[:, order]
    shares = plot.consensus(ensemble, new_axes()).images[0].get_array()
    np.testing.assert_allclose(shares, (base[:, :, None] == base[:, None]).mean(axis=0))
    bars = plot.confidence(ensemble, new_axes()).patches
    assert [bar.get_height() for bar in bars] == ensemble.confidence[order].tolist()
    points = plot.pca(ensemble, new_axes()).collections[1].get_offsets()
    np.testing.assert_array_equal(points, ensemble.pca[ensemble.labels == 1])
    scores = plot.markers(ensemble, new_axes(), top=3).images[0].get_array()
    assert scores[-3:, 12:].min() > 0 > scores[-3:, :12].max()
    thinned = plot.consensus(ensemble, new_axes(), max_objects=5)
    assert thinned.get_xlabel() == "5 of 20 samples, by cluster"


@pytest.mark.parametrize(
    ("scores", "title", "column"),
    [([0.8, 0.3], "Score", "score"), ([2.8, 0.3], "Margin", "least_margin")],
)
def test_a_score_that_counts_clusters_gives_way_to_the_margin(ensemble, scores, title, column):
    scored = replace(ensemble, evidence=ensemble.evidence.assign(score=scores))
    curves = {line.get_label(): line for line in plot.evidence(scored, new_axes()).lines}
    assert curves.keys() & {"Score", "Margin"} == {title}
    np.testing.assert_array_equal(curves[title].get_ydata(), scored.evidence[column])


def test_the_wrong_thing_to_plot_is_named(result, extras):
    with pytest.raises(dmc.InputError, match=r"result\[0\]"):
        plot.heatmap(result)
    with pytest.raises(dmc.InputError, match="no bicluster 7"):
        plot.terms(extras(result)["enrichment"], 7)


def test_labels_are_short_and_distinct():
    long = [f"/data/project/alignments/{n}_of_the_study/Aligned.sorted.bam" for n in (7, 8, 71)]
    labels = axis_labels(pd.Index([*long, "ALL", "AML", "ALL"]), range(6))
    assert len(set(labels)) == 6 and max(map(len, labels)) <= LONGEST_LABEL
    assert "71_of" in labels[2] and labels[3:] == ["ALL #4", "AML", "ALL #6"]
    symbols = np.array(["MYC", "MYC", "TP53"], object)
    assert axis_labels(pd.Index(["a", "b", "c"]), [1, 2], symbols) == ["MYC (b)", "TP53"]


@pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="librsvg is not on PATH")
def test_librsvg_does_not_smear_a_heatmap():
    board = biclusters(["a", "b"], [[0, 1]], values=np.array([[1.0, -1, 1], [-1, 1, -1]]))
    ax = plot.heatmap(board[0], new_axes(), colorbar=False)
    drawn = subprocess.run(["rsvg-convert"], input=as_svg(ax).encode(), capture_output=True)
    pixels = np.array(Image.open(io.BytesIO(drawn.stdout)).convert("RGB"))
    assert len(np.unique(pixels[len(pixels) // 3], axis=0)) < 20
