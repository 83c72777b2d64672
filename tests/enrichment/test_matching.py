import gzip
import logging

import numpy as np
import pandas as pd
import pytest

import dmc
from tests.enrichment.cases import biclusters

SYMBOLS = [f"GENE{n}" for n in range(30)]
SETS = {"first": SYMBOLS[:5], "rest": SYMBOLS[5:28]}
# Gene 0 has three probes, two of them in the bicluster; the last probe is a control.
PROBES = [f"{1000 + n}_at" for n in range(33)]
TARGETS = [*SYMBOLS, "GENE0", "GENE0", ""]
ROWS = [[0, 1, 2, 3, 30, 32]]
MAP = "".join(f"{probe}\t{gene}\n" for probe, gene in zip(PROBES, TARGETS, strict=True))
PLATFORM = "ID\tLength\tGene Title\tGene Symbol\n" + "".join(
    f'{probe}\t{n}\t5" end, {n}\t{f"MIR9 /// {gene} /// GENE20" if n < 5 else gene}\n'
    for n, (probe, gene) in enumerate(zip(PROBES, TARGETS, strict=True))
)
SOFT = f"^PLATFORM = GPL1\n!Platform_title = x\n!platform_table_begin\n{PLATFORM}"


def counts(found):
    return found.to_frame().loc[0, ["overlap", "list_size", "term_size", "background"]].tolist()


@pytest.mark.parametrize(
    "text",
    [
        MAP,
        "probe,gene\r\n" + MAP.replace("\t", ","),
        "".join(f"{gene}\t{probe}\n" for probe, gene in zip(PROBES, TARGETS, strict=True)),
        "1001_at\tMIR9\n" + MAP + "1001_at\tGENE20\n",
        "#ID = the probe\n#Gene Symbol = its gene\n" + PLATFORM,
        SOFT
        + "short\trow\n!platform_table_end\n^SAMPLE = GSM1\nID_REF\tVALUE\n1032_at\t1\t2\tGENE9\n",
    ],
)
def test_a_gene_with_several_probes_counts_once(tmp_path, text):
    (tmp_path / "map.gz").write_bytes(gzip.compress(text.encode()))
    found = dmc.enrich(biclusters(PROBES, ROWS), SETS, gene_map=tmp_path / "map.gz")
    assert counts(found) == [4, 4, 5, 30]
    assert (found.summary["unmatched"], found.summary["rows_without_gene"]) == (2, 1)


@pytest.mark.parametrize("form", [dict, pd.Series, lambda x: pd.DataFrame(x.items())])
def test_maps_from_python(form):
    gene_map = form(dict(zip(PROBES, TARGETS, strict=True)))
    assert counts(dmc.enrich(biclusters(PROBES, ROWS), SETS, gene_map=gene_map)) == [4, 4, 5, 30]


def test_entrez_ids_survive_a_column_of_floats():
    gene_map = pd.Series([*range(500, 530), 500, 500, np.nan], PROBES)
    found = dmc.enrich(biclusters(PROBES, ROWS), {"first": range(500, 505)}, gene_map=gene_map)
    assert counts(found) == [4, 4, 5, 30]


def test_the_files_own_symbols_are_found_and_can_be_overruled():
    info = pd.DataFrame({"title": "unknown", "symbol": TARGETS, "old": [*SYMBOLS[:9], *[""] * 24]})
    result = biclusters(PROBES, ROWS, gene_info=info)
    assert counts(dmc.enrich(result, SETS)) == [4, 4, 5, 30]
    assert counts(dmc.enrich(result, SETS, gene_column="old", fdr=1)) == [4, 4, 5, 9]
    with pytest.raises(dmc.InputError, match=r"no gene column 'x' .*'symbol'"):
        dmc.enrich(result, SETS, gene_column="x")


def test_repeated_names_count_once_and_dropped_rows_not_at_all():
    values = np.ones((32, 3))
    values[[4, 10, 11]] = np.nan
    values[12, :2] = np.nan
    found = dmc.enrich(biclusters(TARGETS[:32], [[0, 1, 2, 3, 30]], values=values), SETS)
    assert counts(found) == [4, 4, 4, 27]


def test_ensembl_versions_are_ignored_on_both_sides():
    ids = [f"ENSG{n:011}" for n in range(30)]
    result = biclusters([f"{name}.12" for name in ids] + [f"{ids[0]}.12_PAR_Y"], [[0, 1, 2, 3, 30]])
    assert counts(dmc.enrich(result, {"first": [f"{x}.3" for x in ids[:5]]})) == [4, 4, 5, 30]
    gene_map = dict(zip(ids, SYMBOLS, strict=True))
    assert counts(dmc.enrich(result, SETS, gene_map=gene_map)) == [4, 4, 5, 30]


def test_says_what_did_not_map_and_when_case_was_ignored(caplog):
    with caplog.at_level(logging.INFO, "dmc"):
        found = dmc.enrich(biclusters([x.title() for x in SYMBOLS], [range(4)]), SETS)
    assert counts(found) == [4, 4, 5, 30]
    assert "2 genes did not map to the gene sets (such as 'Gene28', 'Gene29')" in caplog.text
    assert "ignoring case (check the species): 28" in caplog.text


def test_genes_that_differ_only_in_case_stay_apart():
    found = dmc.enrich(biclusters(["dl", "Dl", "DL", "w"], [[0, 2]]), {"s": ["dl", "Dl"]}, fdr=1)
    assert counts(found) == [1, 2, 2, 4]


@pytest.mark.parametrize(
    ("genes", "members", "cause"),
    [
        (PROBES, SYMBOLS, "has probe ids .* have symbols .*gene_map"),
        ([f"ENSG{n:011}" for n in range(30)], SYMBOLS, "Ensembl gene ids .*gene_map"),
        ([f"YAL{n:03}W" for n in range(30)], SYMBOLS, "different species"),
        ([f"ABC{n}" for n in range(30)], SYMBOLS, "different species"),
        ([str(n) for n in range(30)], range(0, 90, 3), "row numbers .*gene_map"),
    ],
)
def test_names_the_likely_cause_when_almost_none_map(genes, members, cause):
    with pytest.raises(dmc.InputError, match=cause):
        dmc.enrich(biclusters(genes, [range(4)]), {"set": members})


def test_lengths_do_not_pass_for_entrez_ids():
    info = pd.DataFrame({"Length": [str(900 + n) for n in range(30)]})
    with pytest.raises(dmc.InputError, match="has symbols"):
        dmc.enrich(biclusters(SYMBOLS, [range(4)], gene_info=info), {"set": range(900, 920)})


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x_at\tGENE1\n", "another platform"), ("1000_at\n1001_at\n", "two columns"), ("^x\n", "two")],
)
def test_bad_maps_are_refused(tmp_path, text, cause):
    (tmp_path / "map").write_text(text)
    with pytest.raises(dmc.InputError, match=cause):
        dmc.enrich(biclusters(PROBES, ROWS), SETS, gene_map=tmp_path / "map")


@pytest.mark.parametrize(
    ("method", "parameters", "background"),
    [
        ("discover", {"pattern": "shifting"}, 3),
        ("mine", {"pattern": "scaling"}, 3),
        ("mine", {"pattern": "scaling", "zero_as": 0.5}, 4),
        ("mine", {"pattern": "shifting"}, 4),
    ],
)
def test_silent_genes_count_only_if_the_search_could_use_them(method, parameters, background):
    values = np.array([[1, 2, 3], [2, 4, 6], [0, 0, 5], [0, np.nan, 0]])
    result = biclusters([*"ABCD"], [[0, 1]], values=values)
    result.method, result.parameters = method, parameters
    found = dmc.enrich(result, {"set": ["A", "B"]}, fdr=1).to_frame()
    assert found["background"].tolist() == [background]
    assert found["p_value"][0] == pytest.approx(2 / (background * (background - 1)))


def test_dropped_rows_are_not_counted_among_those_with_several_genes():
    values = np.array([[1, 2, 3], [2, 4, 6], [np.nan] * 3])
    result = biclusters(["A /// X", "B", "C /// Y"], [[0, 1]], values=values)
    assert dmc.enrich(result, {"set": [*"ABC"]}).summary["rows_with_several_genes"] == 1


def test_other_types_of_sets_and_sheets_are_refused():
    result = biclusters([*"AB"], [[0, 1]])
    with pytest.raises(dmc.InputError, match="list of names"):
        dmc.enrich(result, {"set": 5})
    with pytest.raises(dmc.InputError, match="not dict"):
        dmc.associate(result, {"a": 1})


@pytest.mark.parametrize("form", ["{}.0", "S{0}|{0}", "S{0} ({0})"])
def test_ids_that_were_floats_or_stand_beside_a_symbol(form):
    result = biclusters([form.format(n) for n in range(500, 530)], [range(4)])
    found = dmc.enrich(result, {"first": range(500, 505)})
    assert counts(found) == [4, 4, 5, 30]
    assert list(found.summary["matched_despite"].values()) == [5]
