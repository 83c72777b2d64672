import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dmc
from dmc.biclusters import data
from dmc.biclusters.scoring import sample_scores
from dmc.enrichment.annotations import DEPTH, gather_annotations
from dmc.enrichment.associations import associate
from dmc.io.read import read
from tests.enrichment.cases import biclusters
from tests.shared import DATA, needs_shared


def result_of(width, columns, values=None, **extra):
    samples = [f"s{n}" for n in range(width)]
    rows = [range(at, at + 3) for at in range(len(columns))]
    return biclusters(list("ABCDEFGH"), rows, columns, samples=samples, values=values, **extra)


def mann_whitney(values, inside):
    exact = len(values) <= 50 and len(set(values)) == len(values)
    method = "exact" if exact else "asymptotic"
    return stats.mannwhitneyu(values[inside], values[~inside], method=method).pvalue


def scipy_tests(result, sheet):
    sited, aged = sheet["site"].notna().to_numpy(), sheet["age"].notna().to_numpy()
    ages = sheet["age"].to_numpy()[aged]
    for index, scores in enumerate(sample_scores(result).to_numpy()):
        inside = np.isin(range(len(sheet)), result[index].columns)
        for level in "xyz":
            has = (sheet["site"] == level).to_numpy()[sited]
            fisher = stats.fisher_exact(pd.crosstab(inside[sited], has), alternative="greater")
            yield (index, "membership", level), pytest.approx(fisher.pvalue)
            yield (index, "score", level), pytest.approx(mann_whitney(scores[sited], has))
        yield (index, "membership", "age"), pytest.approx(mann_whitney(ages, inside[aged]))
        # SciPy approximates by Student's t, and dmc by the normal distribution.
        yield (
            (index, "score", "age"),
            pytest.approx(stats.spearmanr(scores[aged], ages)[1], abs=0.02),
        )


@pytest.mark.parametrize(("width", "decimals"), [(24, 9), (24, 1), (90, 1)])
def test_equals_scipy_one_test_at_a_time(width, decimals, monkeypatch):
    monkeypatch.setattr(data, "BATCH_ITEMS", 2 * width)
    rng = np.random.default_rng(width)
    result = result_of(width, [rng.choice(width, size, replace=False) for size in (5, 9, 14)])
    sheet = pd.DataFrame(
        {"site": np.resize(list("xyz"), width), "age": rng.normal(size=width).round(decimals)},
        result.matrix.samples,
    )
    sheet.iloc[[0, 1], 0], sheet.iloc[[2], 1] = None, np.nan
    expected = dict(scipy_tests(result, sheet))

    table = associate(result, sheet, fdr=1)

    found = dict.fromkeys(expected, 1.0)  # a level that a bicluster lacks is not listed
    for row in table.itertuples():
        found[row.bicluster, row.test, row.value if row.annotation == "site" else "age"] = (
            row.p_value
        )
    assert found == expected
    p_values = list(found.values())
    adjusted = dict(zip(p_values, stats.false_discovery_control(p_values), strict=True))
    np.testing.assert_allclose(table["fdr"], table["p_value"].map(adjusted))


@pytest.mark.parametrize("width", [30, 90])
def test_samples_in_which_no_gene_was_measured_are_left_out_of_its_score_test(width):
    values = np.random.default_rng(0).exponential(size=(8, width)) ** 3
    values[:3, : width // 3] = values[2:5, -4:] = values[5:] = np.nan
    result = result_of(width, [[11, 12]] * 6, values)
    sites = np.repeat(list("xyz"), width // 3)
    table = associate(result, pd.DataFrame({"site": sites}, result.matrix.samples), fdr=1)
    found = table.query("test == 'score'").set_index(["bicluster", "value"])["p_value"]
    assert found[0, "x"] == found[5, "y"] == 1
    for index, scores in enumerate(sample_scores(result).to_numpy()[:5]):
        known = ~np.isnan(scores)
        assert found[index, "z"] == pytest.approx(mann_whitney(scores[known], sites[known] == "z"))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_number_that_most_samples_share_is_tested_exactly(sign):
    """161,700 is the number of ways to place the three doses."""
    result = result_of(100, [[0], range(3, 100), range(6)])
    sheet = pd.DataFrame({"dose": sign * np.r_[1.5, 2, 1, [0] * 97]}, result.matrix.samples)
    found = associate(result, sheet, fdr=1).query("test == 'membership'")
    assert found["p_value"].tolist() == pytest.approx([2 * 3 / 100, 2 / 161_700, 2 * 20 / 161_700])
    assert found["value"].tolist()[:2] == ["higher", "lower"][::sign]


def test_finds_tumour_grade_in_a_shuffled_sheet_and_reports_strays(tmp_path, caplog):
    lines = [f"s{n};{'low' if n < 6 else 'high'};{n},5 years;P{n}" for n in range(13)]
    text = "\n".join(["sample;grade;age;patient", *lines[::-1], "ghost;low;1 years;P"])
    (tmp_path / "sheet.csv").write_text(text)
    table = associate(result_of(14, [range(6)]), tmp_path / "sheet.csv")
    found = table[table["test"] == "membership"][["annotation", "value", "inside", "outside"]]
    assert found.to_numpy().tolist() == [["grade", "low", 1, 0], ["age", "lower", 3, 9.5]]
    assert "not the matrix: 'ghost'" in caplog.text and "not the sample sheet: 's13'" in caplog.text
    assert "unique: 'patient'" in caplog.text


def test_kinds_of_column():
    columns = {
        "batch": [1, 2, 3] * 4,
        "treated": [0, 1] * 6,
        "dose": [0.5, 1, 2] * 4,
        "reads": [f"{n:,}" for n in range(994, 1006)],
        "time": ["1 h", "2 d", "NA"] * 4,
        "strain": ["5xFAD"] * 8 + ["3xFAD", "4xFAD", "BL6", "BL6"],
        "weight": ["1.234,5", "999,25", "#DIV/0!", *map(str, range(9))],
        "same": ["x"] * 12,
    }
    found = gather_annotations(result_of(12, [[0, 1]], sample_info=pd.DataFrame(columns)).matrix)
    assert list(found.categorical) == ["batch", "treated", "time", "strain"]
    assert list(found.numeric) == ["batch", "dose", "reads", "weight"]
    assert found.numeric["weight"][:2].tolist() == [1234.5, 999.25] and not found.notes
    assert found.numeric["reads"].tolist() == list(range(994, 1006))
    assert list(found.categorical["time"].categories) == ["1 h", "2 d"]


def test_a_sheet_that_the_result_already_holds_is_tested_once():
    sheet = pd.DataFrame({"site": list("xxyy")}, [f"s{n}" for n in range(4)])
    matrix = result_of(4, [[0, 1]], sample_info=sheet.reset_index(drop=True)).matrix
    assert gather_annotations(matrix, sheet).names == ["site"]
    assert len(gather_annotations(matrix, pd.concat([sheet, sheet], axis=1)).names) == 2


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["Aa", "aa", "aa", "Aa"], "'Aa', 'aa', taken as different values"),
        (["40", "51", "62", "about 70"], "not numbers, because of 'about 70'"),
        (["900", "950", "1.020", "1.100"], "thousands points"),
    ],
)
def test_likely_slips_are_named(cells, note):
    matrix = result_of(4, [[0, 1]], sample_info=pd.DataFrame({"field": cells})).matrix
    assert note in gather_annotations(matrix).notes[0]


def test_depth_is_tested_for_counts_even_once_they_are_prepared():
    counts = np.random.default_rng(0).poisson(np.repeat([30, 3], 10), (8, 20)).astype(float)
    prepared = {"values": np.log2(counts + 1), "source": {"depth": counts.sum(axis=0).tolist()}}
    for matrix in ({"values": counts}, prepared):
        table = associate(result_of(20, [range(10)], **matrix))
        assert set(zip(table["annotation"], table["value"], strict=True)) == {(DEPTH, "higher")}
    assert associate(result_of(20, [range(10)], prepared["values"])).empty


def test_unrelated_annotations_are_rarely_reported():
    rng, hits = np.random.default_rng(0), 0
    result = result_of(40, [rng.choice(40, 12, replace=False) for _ in range(5)])
    for _ in range(20):
        sheet = {"site": rng.choice(list("abc"), 40), "age": rng.normal(size=40)}
        hits += len(associate(result, pd.DataFrame(sheet, result.matrix.samples))) > 0
    assert hits <= 3


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["x", "y", "z"], "none of the samples"), (["s0", "s0", "s1"], "differing")],
)
def test_bad_sheets_are_refused(names, cause):
    with pytest.raises(dmc.InputError, match=cause):
        associate(result_of(4, [[0, 1]]), pd.DataFrame({"sample": names, "n": [1, 2, 3]}))


@needs_shared
def test_geo_fields_need_no_sheet():
    matrix = read(DATA / "formats/GSE285754_series_matrix.txt.gz")
    others = np.flatnonzero(matrix.sample_info["strain"] != "5xFAD")
    result = biclusters(matrix.genes, [range(5)], [others], samples=matrix.samples)
    result.matrix = matrix
    assert associate(result).loc[0, ["annotation", "inside"]].tolist() == ["strain", 1]
