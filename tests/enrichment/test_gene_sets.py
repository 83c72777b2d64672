import gzip
import logging

import pytest

import dmc
from dmc.enrichment.gene_sets import load_gene_sets
from dmc.enrichment.ontology import propagate
from tests.enrichment.cases import biclusters, gaf, go, obo
from tests.io.test_formats import workbook
from tests.shared import DATA, needs_shared

GMT = "one\tFirst, by far\tA\tB\ntwo\thttps://example.org/two\tB\tC\tC\n"


@pytest.fixture
def write(tmp_path):
    def written(content, name="sets"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return written


def contents(sets, key="term"):
    columns = zip(sets.terms[key], sets.members.T.toarray(), strict=True)
    return {
        term: {sets.genes[gene] for gene in column.nonzero()[0]}
        for term, column in columns
        if column.any()
    }


@pytest.mark.parametrize(
    "content",
    [
        GMT,
        gzip.compress(GMT.encode()),
        "\ufeff" + GMT.replace("\n", "\t\t\r\n\r\n"),
        "My sets\n# a comment\n" + GMT.replace("First, by far", '"First, by far"').rstrip(),
        GMT + GMT,
    ],
)
def test_gmt_as_people_save_it(write, content):
    sets = load_gene_sets(write(content))
    assert contents(sets, "name") == {"First, by far": {"A", "B"}, "two": {"B", "C"}}
    assert sets.members.max() == 1 and len(sets.terms) == 2


def test_different_sets_with_one_name_stay_apart(write):
    assert load_gene_sets(write("x\t\tA\tB\nx\t\tC\n")).members.sum(axis=0).tolist() == [2, 1]


def test_gaf_drops_negations_and_knows_ids_and_unshared_synonyms(write):
    lines = [("A", 1, "enables", "YA|old|B"), ("B", 1, "", "old"), ("C", 1, "NOT|enables")]
    sets = load_gene_sets(write(gaf([*lines, ("C", 2), ("A", 2, "NOT")])))
    assert contents(sets) == {go(1): {"A", "B"}, go(2): {"C"}}
    named = {name: sets.genes[gene] for name, gene in sets.lookup.items()}
    assert named == {"YA": "A"} | {prefix + x: x for x in "ABC" for prefix in ("", "ID")}


def test_slim_mapping_has_symbols_and_no_roots(write):
    rows = [
        ("YAL001C", "TFC3", "S1", "P", "transcription", "GO:0006351"),
        ("YAL002W", "", "S2", "P", "transcription", "GO:0006351"),
        ("YAL001C", "TFC3", "S1", "C", "other", ""),
        *((f"YAL00{n}", "", f"S{n}", "F", "molecular function", "GO:0003674") for n in "34"),
    ]
    path = write("".join("\t".join([*row, "ORF|Verified\n"]) for row in rows))
    result = biclusters(["YAL001C", "YAL002W", "YAL003", "YAL004"], [[0, 1, 2, 3]])
    table = dmc.enrich(result, path, fdr=1).to_frame()
    assert table[["name", "aspect", "genes", "symbols"]].to_numpy().tolist() == [
        ["transcription", "process", "YAL001C, YAL002W", "TFC3, YAL002W"]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no gene sets"),
        (gaf([("A", 1)]) + "DB\tIDB\tB\n", "line 3 lacks"),
        (gzip.compress(GMT.encode())[:-9], "cut short"),
    ],
)
def test_bad_files_are_refused(write, content, message):
    with pytest.raises(dmc.InputError, match=message):
        load_gene_sets(write(content))


def test_ontology_moves_old_ids_and_drops_obsolete_terms(write, caplog):
    terms = {
        1: [f"is_a: {go(2)}"],  # a cycle must not hang
        2: [f"relationship: part_of {go(1)}", f"alt_id: {go(20)}"],
        3: ["is_obsolete: true", f"replaced_by: {go(5)}"],
        4: ["is_obsolete: true", f"consider: {go(5)}"],
        5: [f"relationship: has_part {go(1)}"],
    }
    sets = load_gene_sets(write(gaf([("A", 20), ("B", 3), ("C", 4), ("D", 99)])))
    with caplog.at_level(logging.INFO, "dmc"):
        found = contents(propagate(sets, write(obo(terms), "go.obo")), "name")
    assert found == {"term 1": {"A"}, "term 2": {"A"}, "term 5": {"B"}, go(99): {"D"}}
    assert "1 replaced, 1 left out" in caplog.text and "lacks 1 of the 4 terms" in caplog.text


def test_ontology_finds_ids_within_set_names(write):
    sets = load_gene_sets({f"something ({go(2)})": ["A"]})
    path = write(obo({1: [], 2: [f"is_a: {go(1)}"]}))
    assert contents(propagate(sets, path)) == {go(1): {"A"}, go(2): {"A"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [("no tags here\n", "not an OBO"), ("", "not an OBO"), (obo({7: []}), "none of the gene sets")],
)
def test_bad_ontologies_are_refused(write, content, message):
    with pytest.raises(dmc.InputError, match=message):
        propagate(load_gene_sets({go(1): ["A"]}), write(content))


@needs_shared
def test_real_slim_mapping_and_its_gmt_give_the_same_tests():
    sets = load_gene_sets(DATA / "go/yeast_goslim.gmt")
    genes = dmc.read_matrix(DATA / "expression/elutriation.tsv").index
    result = biclusters(genes, [genes.isin(contents(sets)["GO:0006364"]).nonzero()[0][:12]])
    slim, gmt = (
        dmc.enrich(result, DATA / "go" / name, all_terms=True).to_frame().set_index("term")
        for name in ("go_slim_mapping.tab.gz", "yeast_goslim.gmt")
    )
    assert slim["fdr"].to_dict() == gmt["fdr"].to_dict()
    assert slim["name"]["GO:0006364"] == "rRNA processing"
    before, after = contents(sets), contents(propagate(sets, DATA / "go/goslim_yeast.obo"))
    assert after["GO:0005634"] >= before["GO:0005634"] | before["GO:0005730"]  # the nucleolus


def test_gmx_has_a_set_in_each_column(tmp_path):
    (path := tmp_path / "sets.gmx").write_text("one\ttwo\nna\tna\nA\tB\nB\tC\n\tD\n")
    sets = load_gene_sets(path)
    assert (sets.genes, sets.terms["term"].tolist()) == ([*"ABCD"], ["one", "two"])
    assert sets.members.toarray().T.tolist() == [[1, 1, 0, 0], [0, 1, 1, 1]]


def test_weights_are_no_part_of_a_name(write):
    assert load_gene_sets(write("one\t\tA,1.0\tB,0.25\n")).genes == ["A", "B"]


SETS = {"heat": {"A", "B", "C"}, "cold": {"D", "E", "B"}}


@pytest.mark.parametrize(
    "text",
    [
        "heat|A|B|C/cold|D|E|B",
        "heat|A|B|C/cold|shock|D|E|B",
        "heat,shock,A,B,C/cold,,D,E,B",
        "heat|A, B, C/cold|D, E, B",
        "heat|cold/A|D/B|E/C|B",
        "heat|cold/|/A|D/B|E/C|B",
        "heat|cold/na|na/A|D/B|E/C|B",
        "My sets;/heat;cold/A;D/B;E/C;B",
        ",heat,cold/1,A,D/2,B,E/3,C,B/4,NA,NA",
        "heat|A/heat|B/heat|C/cold|D/cold|E/cold|B",
        "gene,module/A,heat/B,heat/C,heat/D,cold/E,cold/B,cold",
        "heat A/heat B/heat C/cold D/cold E/cold B",
        "set|about|genes/heat|hot days|A, B, C/cold|cold days|D, E, B",
        "gene,heat,cold/A,1,0/B,1,1/C,1,0/D,0,1/E,0,1",
        "A|B|C|D|E/heat|TRUE|TRUE|TRUE|FALSE|FALSE/cold|FALSE|TRUE|FALSE|TRUE|TRUE",
        "A|heat/B|heat,cold/C|heat/D|cold/E|cold",
        "term|about|gene/heat|x|A/heat|x|B/heat|x|C/cold|x|D/cold|x|E/cold|x|B",
        ",kind,set,rank,symbol,entrez/1,H,heat,1,A,11/2,H,heat,2,B,12/3,H,heat,3,C,13"
        "/4,H,cold,1,D,14/5,H,cold,2,E,15/6,H,cold,3,B,12",
    ],
)
def test_layouts_of_the_same_sets(write, text):
    path = write(text.replace("/", "\n").replace("|", "\t") + "\n")
    table = dmc.enrich(biclusters([*"ABCDEF"], [range(5)]), path, fdr=1).to_frame()
    assert {row.term: set(row.genes.split(", ")) for row in table.itertuples()} == SETS
    assert not table["name"].isin([*"ABCDE"]).any()


def test_sets_and_descriptions_named_after_genes_stay_names(write):
    sets = load_gene_sets(write("A\tA\tB\tC\nB\tB\tC\tD\nC\t2\tD\tA\n"), {*"ABCD2"})
    assert contents(sets) == {"A": {*"BC"}, "B": {*"CD"}, "C": {*"DA"}}


def test_a_description_that_repeats_is_no_term(write):
    text = "".join(f"set {n}\tours\tA{n}\tB{n}\n" for n in range(6))
    for measured in (), {"A1", "B2"}:
        assert len(load_gene_sets(write(text), measured).terms) == 6


def test_terms_and_genes_where_most_terms_have_one_gene(write):
    text = "".join(
        f"term {term}\t{gene}\n" for term, gene in zip("1112345678", "ABCDEFGHIJ", strict=True)
    )
    assert contents(load_gene_sets(write(text), {*"ABCDE"}))["term 1"] == {*"ABC"}


def test_sets_in_the_columns_of_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", sets=[["heat", "cold"], [*"AD"], [*"BE"], [*"CB"]])
    assert contents(load_gene_sets(path, {*"ABCDE"})) == SETS


def test_a_gaf_of_another_ontology(write):
    text = gaf([("A", 1), ("B", 1)]).replace("GO:", "PO:").replace("\tP\t", "\tA\t")
    for content in text, text.partition("\n")[2]:
        assert contents(load_gene_sets(write(content))) == {"PO:9000001": {"A", "B"}}


def test_the_preview_shows_a_sets_own_name(write):
    found = dmc.enrich(biclusters([*"ABCD"], [[0, 1]]), write(GMT), fdr=1)
    assert found.preview().loc[0, ["term", "name"]].tolist() == ["one", "First, by far"]
