import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.cli.main import main
from dmc.enrichment.annotations import Annotations
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.structure import Structure
from dmc.preprocess.api import preprocess
from dmc.report import ensemble_page
from dmc.report.api import REPORT, write_report
from dmc.report.context import Context
from tests.enrichment.cases import biclusters
from tests.report.names import GENES, SAMPLES
from tests.report.pages import data_of, remarks_of


def test_the_command_writes_one_file_that_names_no_other(result, tmp_path, capsys):
    source = {"file": "/home/someone/<b>.tsv"}
    replace(result, matrix=replace(result.matrix, source=source)).save(tmp_path)
    (tmp_path / "sheet.csv").write_text("sample,grade\ns5,low\ns6,low\ns7,high\n<u>ghost,low\n")
    command = ["report", str(tmp_path), "--samples", str(tmp_path / "sheet.csv")]
    assert main(command) == 0
    assert capsys.readouterr().out == f"{tmp_path / 'report.html'}\n"
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;.tsv" in page and "&lt;u&gt;ghost" in page and "someone" not in page
    assert page.count("<script") == page.count("</script") == 2
    assert set(re.findall(r"\w+://[\w./]+", page)) == {"http://www.w3.org/2000/svg"}
    assert main(command) == 0 and (tmp_path / "report.html").read_text("utf-8") == page


def test_only_a_report_is_replaced_unasked(result, tmp_path):
    result.save(tmp_path / "result")
    for path in (tmp_path / "notes.html", tmp_path / "result/report.html"):
        path.write_text("mine")
        assert main(["report", str(tmp_path / "result"), "-o", str(path)]) == 2
        assert path.read_text() == "mine"
        assert main(["report", str(tmp_path / "result"), "-o", str(path), "--overwrite"]) == 0
        assert main(["report", str(tmp_path / "result"), "-o", str(path)]) == 0


def test_genes_pick_biclusters_by_name_or_symbol(result, tmp_path):
    info = pd.DataFrame({"Gene Symbol": [f"SYM{n}" for n in range(40)]})
    result, path = replace(result, matrix=replace(result.matrix, gene_info=info)), tmp_path / "r"
    data = data_of(write_report(result, path, genes=["g20", "SYM31"]))
    assert [each["id"] for each in data["findings"]] == ["1", "2"]
    sheet = pd.DataFrame({"site": ["x" if n in (8, 9, 15) else "y" for n in range(20)]}, SAMPLES)
    linked = data_of(write_report(result, path, genes="G20", samples=sheet))["findings"]
    assert linked[0]["id"] == "1" and linked[0]["annotations"]["best"] == "site: x"
    assert data["genes"]["symbols"][31] == "SYM31"
    with pytest.raises(dmc.InputError, match="no gene 'absent'"):
        write_report(result, path, genes="absent")


def test_discoverys_scores_and_thresholds_are_shown(result, tmp_path):
    scores = {"p_value": [0, 2e-5, np.nan], "score": [812.4, 4.7, np.nan]}
    scores |= {"mine_epsilon": [0.5, 1, np.nan], "mine_min_rows": [9] * 3, "mine_min_cols": [7] * 3}
    found = replace(result.with_scores(**scores), method="discover")
    listed = data_of(write_report(found, tmp_path / "r"))["findings"]
    assert [each["cells"][-1] for each in listed] == [["<1e-812", -812.4], ["2.0e-5", -4.7], ""]
    assert "--epsilon 0.5 --min-rows 9 --min-cols 7" in listed[0]["command"]


def test_depth_that_goes_with_a_bicluster_is_a_warning(result, tmp_path):
    counts = np.random.default_rng(0).poisson(np.repeat([30, 3], [8, 12]), (40, 20)).astype(float)
    path = write_report(replace(result, matrix=replace(result.matrix, data=counts)), tmp_path / "r")
    assert re.search(r"Sequencing depth goes with (every|\d of 3 biclusters \(0)", remarks_of(path))


def test_a_batch_is_warned_of_or_cleared(result, tmp_path):
    def remarks(kind, **columns):
        sheet = pd.DataFrame(columns, SAMPLES)
        return remarks_of(write_report(result, tmp_path / "r", samples=sheet), kind)

    tied, even = [1] * 8 + [2] * 12, [1, 2, 2, 1] * 5
    warning = remarks("warning", SeqBatch=tied, tumour=even)
    assert "batch column 'SeqBatch' goes with" in warning and "--batch" in warning
    assert "also goes with 'tumour'" in remarks("warning", batch=tied, tumour=tied)
    assert not remarks("warning", plate=even, platelets=tied)
    assert "'plate' was tested, and goes with none of the 3" in remarks("assurance", plate=even)


def test_the_page_says_when_it_knows_no_batch_and_any_column_can_be_named(result, tmp_path, capsys):
    result.save(tmp_path)
    sheet = pd.DataFrame({"id": SAMPLES, "project": [1] * 8 + [2] * 12, "same": "x"})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    command, path = ["report", str(tmp_path)], tmp_path / REPORT
    for more in ([], ["--samples", f"{tmp_path}/sheet.csv"]):
        assert main(command := command + more) == 0
        assert "not checked against batches" in remarks_of(path, "unchecked")
        assert not remarks_of(path, "assurance") and not remarks_of(path)
    assert main([*command, "--batch", "project"]) == 0 and not remarks_of(path, "unchecked")
    assert "batch column 'project' goes with" in remarks_of(path)
    for column, cause in {"nowhere": "no column 'nowhere'", "same": "--batch needs"}.items():
        assert main([*command, "--batch", column]) == 2 and cause in capsys.readouterr().err


def test_many_numbered_batches_are_levels_and_a_partly_known_batch_is_not_cleared(tmp_path):
    names, batches = [f"s{n}" for n in range(60)], np.repeat(np.arange(15), 4)
    found = biclusters(GENES, [range(5)], [range(28, 32)], samples=names)
    path = write_report(found, tmp_path / "r", samples=pd.DataFrame({"batch": batches}, names))
    assert "'batch' goes with 1 of 1" in remarks_of(path)
    sheet = pd.DataFrame({"batch": np.where(batches == 7, np.nan, batches % 2)}, names)
    assert "unknown for 4 samples" in remarks_of(
        write_report(found, path, samples=sheet), "unchecked"
    )


def test_a_batch_that_was_removed_is_known_by_its_samples(result, tmp_path):
    donors = ["a", "b", "b", "a"] * 5
    found = replace(result, preprocessed=preprocess(result.matrix, batch=donors))
    path = write_report(found, tmp_path / "r")
    assert "'removed batch' were removed" in remarks_of(path, "assurance")
    sheet = pd.DataFrame({"donor": donors, "tumour": ["x", "y", "y", "z"] * 5}, SAMPLES)
    warning = remarks_of(write_report(found, path, samples=sheet))
    assert "'donor' were removed" in warning and "'tumour', so some of that was" in warning
    assert [track["name"] for track in data_of(path)["tracks"]] == ["donor", "tumour"]


def test_a_batch_that_goes_with_a_subgroup_or_with_all_clusters_together(ensemble, tmp_path):
    def warning(result, batches):
        sheet = pd.DataFrame({"batch": batches}, SAMPLES)
        return remarks_of(write_report(result, tmp_path / "r", samples=sheet, fdr=0.01))

    rest = np.arange(8, 20)
    nested = {"0": rest, "0.0": rest[:6], "0.1": rest[6:], "1": np.arange(8)}
    split = replace(ensemble, nested=nested)
    assert "2 of 4 clusters (0.0, 0.1)" in warning(split, [1, 2] * 4 + [1] * 6 + [2] * 6)
    assert "the clusters as a whole" in warning(ensemble, np.repeat(list("abcde"), 4))


def test_subgroups_get_gene_sets(ensemble, tmp_path):
    rest = np.arange(8, 20)
    nested = {"0": rest, "0.0": rest[:6], "0.1": rest[6:], "1": np.arange(8)}
    markers = ensemble.markers[:5].rename(columns={"cluster": "group"})
    markers = markers.assign(group="0.1", position=range(30, 35))
    replace(ensemble, nested=nested, nested_markers=markers).save(tmp_path)
    dmc.enrich(tmp_path, {"raised": GENES[:9], "late": GENES[30:36]}).save(tmp_path)
    table = dmc.Enrichment.load(tmp_path).to_frame()
    assert table[["cluster", "term"]].to_numpy().tolist() == [["0.1", "late"], ["1", "raised"]]
    listed = data_of(write_report(tmp_path))["findings"]
    assert [each["terms"].get("best") for each in listed] == [None, None, "late", "raised"]


def test_a_score_does_not_seem_to_contradict_the_samples(result, tmp_path):
    """The bicluster's samples are those in which its genes are low."""
    low = biclusters(
        GENES, [range(10)], [range(8, 20)], samples=SAMPLES, values=result.matrix.values
    )
    sheet = pd.DataFrame({"age": range(20), "drug": ["yes"] * 8 + ["no"] * 12}, SAMPLES)
    rows = data_of(write_report(low, tmp_path / "r", samples=sheet))["findings"][0]["annotations"]
    assert sorted(row[:2] for row in rows["rows"]) == [["age", "higher"], ["drug", "no"]]


def test_a_batch_is_not_cleared_if_it_follows_what_a_finding_goes_with(tmp_path):
    """Each kind has batches of its own, but they are too small to pass a test."""
    names = [f"s{n}" for n in range(40)]
    found = biclusters(GENES, [range(5)], [range(20)], samples=names)
    columns = {"kind": np.repeat(["a", "b"], 20), "batch": np.repeat(list("cdefghijkl"), 4)}
    path = write_report(found, tmp_path / "r", samples=pd.DataFrame(columns, names), fdr=0.01)
    assert "no bicluster itself, but it goes with 'kind'" in remarks_of(path)
    assert not remarks_of(path, "assurance")


@pytest.mark.parametrize(("each", "too_few"), [(3, True), (6, False)])
def test_a_design_too_small_to_test_is_not_cleared(tmp_path, each, too_few):
    names = [f"s{n}" for n in range(2 * each)]
    found = biclusters(GENES, [range(5)], [range(each)], samples=names)
    sheet = pd.DataFrame({"drug": np.repeat(["yes", "no"], each), "batch": [1, 2] * each}, names)
    path = write_report(found, tmp_path / "r", samples=sheet)
    assert ("even a perfect match has p = 0.05" in remarks_of(path)) == too_few
    assert bool(remarks_of(path, "assurance")) != too_few
    assert data_of(path)["findings"][0]["exactly"] == "drug: yes"


def test_the_command_takes_survival_and_never_tests_its_times_as_numbers(result, tmp_path):
    result.save(tmp_path)
    sheet = pd.DataFrame({"sample": SAMPLES, "os_days": range(20), "os_event": [1, 1, 1, 0] * 5})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    command, path = (
        ["report", str(tmp_path), "--samples", f"{tmp_path}/sheet.csv"],
        tmp_path / REPORT,
    )
    assert main(command) == 0 and "--survival" in remarks_of(path)
    assert not data_of(path)["findings"][0]["annotations"]["rows"]
    assert main([*command, "--survival", "os_days", "os_event"]) == 0
    first = data_of(path)["findings"][0]
    assert first["annotations"]["best"] == "os_days: shorter survival"
    assert [curve["events"] for curve in first["survival"]["curves"]] == [6, 9]


def test_a_gene_set_is_called_by_its_name_unless_that_is_an_accession(result, tmp_path):
    for name, title in {"lacI": "lacI", "GO:0006412": "regulon"}.items():
        (tmp_path / "a.gmt").write_text("\t".join([name, "regulon", *GENES[5:10]]) + "\n")
        found = dmc.enrich(result, tmp_path / "a.gmt")
        terms = data_of(write_report(result, tmp_path / "r", enrichment=found))["findings"][0][
            "terms"
        ]
        assert terms["best"] == title and {name, "regulon"} == set(terms["rows"][0][:2])


def test_a_page_without_room_for_all_names_or_values_keeps_those_it_shows(
    result, tmp_path, monkeypatch
):
    limits = {"names.NAME_ROOM": 50, "findings.MOST_SHARED": 10, "blocks.MOST_SHARED": 10}
    for name, value in limits.items():
        monkeypatch.setattr(f"dmc.report.{name}", value)
    monkeypatch.setattr("dmc.report.blocks.CELL_ROOM", 80 * 11)
    path = write_report(result, tmp_path / "r")
    data = data_of(path)
    assert "first 1 of 3" in remarks_of(path) and data["genes"]["ids"] == GENES[:10]
    assert data["findings"][0]["samples"][0]["members"] is None
    assert data["findings"][0]["drawn"] == list(range(8))


def test_a_given_number_of_clusters_is_not_said_to_be_chosen(values, tmp_path):
    given = cluster_ensemble(values, 5, pool="paper", n_jobs=1)
    page = write_report(given, tmp_path / "r").read_text("utf-8")
    assert given.k_reason in page and "highest score" not in page


def test_doubtful_clusters_and_splits_are_marked(ensemble, tmp_path):
    rest, structure = np.flatnonzero(ensemble.labels == 0), Structure(True, 9, 0.5, doubtful=(1,))
    nested = {"0": rest, "0.0": rest[:6], "0.1": rest[6:], "1": np.arange(8)}
    splits = {"0": Structure(False, 1, 0)}
    unsure = replace(ensemble, structure=structure, nested=nested, nested_structure=splits)
    path = write_report(unsure, tmp_path / "r")
    assert remarks_of(path) == structure.verdict
    marked = [" may " in finding["description"] for finding in data_of(path)["findings"]]
    assert marked == [False, True, True, True]


def test_gene_groups_are_enriched_tested_and_reported(values, extras, tmp_path):
    frame = pd.DataFrame(values.copy(), GENES, SAMPLES)
    frame.iloc[39] = np.nan
    groups = cluster_ensemble(frame, 2, axis="genes", pool="paper", n_jobs=1)
    raised, given = groups.labels[0], extras(groups)
    best = given["enrichment"].best(1, [raised]).iloc[0]
    assert (best["term"], best["overlap"], best["background"]) == (GENES[0], 9, 39)
    linked = dmc.associate(groups, given["samples"]).query(f"cluster == {raised}")
    assert GENES[1] in linked["value"].tolist() and set(linked["test"]) == {"score"}
    groups.save(tmp_path)
    given["enrichment"].save(tmp_path)
    data = data_of(write_report(tmp_path))
    assert "usable values: 1 gene." in (tmp_path / "report.html").read_text("utf-8")
    assert len(data["objects"]["rows"]) == 39 and data["findings"][raised]["terms"]["rows"]


def test_a_long_list_of_samples_is_cut_to_the_least_certain(ensemble):
    context = Context(ensemble.matrix, None, Annotations(), 0.05, True)
    rows = ensemble_page.object_table(ensemble, context, room=200)["rows"]
    assert 0 < len(rows) < 20
    least = np.sort(ensemble.confidence)[: len(rows)]
    assert [float(row[-1]) for row in rows] == pytest.approx(least, abs=1e-3)
    assert "only the 4 least certain of 20" in " ".join(ensemble_page.warnings(ensemble, 4, 2))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    result = dmc.mine(dmc.datasets.paper_example(), epsilon=0.01, min_rows=3, min_cols=3)
    result.save("~/out")
    result.to_gmt("~/sets.gmt")
    dmc.enrich("~/out", "~/sets.gmt").save("~/out")
    assert dmc.verify("~/out")
    assert "sets.gmt" in dmc.write_report("~/out").read_text("utf-8")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_depth_that_goes_with_nothing_is_cleared(result, tmp_path):
    counts = np.random.default_rng(0).poisson(8, (40, 20)).astype(float)
    counts[-1] += np.arange(20) % 2 * 500  # of a gene in no bicluster
    path = write_report(replace(result, matrix=replace(result.matrix, data=counts)), tmp_path / "r")
    assert "Sequencing depth was tested, and goes with no" in remarks_of(path, "assurance")
