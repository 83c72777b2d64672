import numpy as np
import pytest
from scipy import sparse, stats

import dmc
from dmc.enrichment import statistics
from dmc.enrichment.hypergeometric import upper_tail
from tests.enrichment import cases

# (list, term): overlap, term size, p and FDR, from GOATOOLS 1.6.9 with relationships={"part_of"},
# alternative="greater" and methods=["fdr_bh"]. It also lists (1, 5), which has no overlap.
GOATOOLS = {
    (0, 1): (11, 37, 0.00271399132509, 0.00628329475444),
    (0, 2): (10, 20, 2.10298702862e-05, 0.000147209092004),
    (0, 3): (9, 26, 0.0035904541454, 0.00628329475444),
    (0, 4): (8, 14, 8.98883116429e-05, 0.00031460909075),
    (0, 5): (3, 5, 0.0283501475207, 0.039690206529),
    (0, 6): (2, 10, 0.511783371455, 0.597080600031),
    (0, 7): (1, 12, 0.900459810424, 0.900459810424),
    (1, 1): (13, 37, 1.13045290115e-05, 3.95658515403e-05),
    (1, 2): (2, 20, 0.894794596226, 1),
    (1, 3): (7, 26, 0.0731788206572, 0.12806293615),
    (1, 4): (1, 14, 0.935110982652, 1),
    (1, 6): (9, 10, 2.92688921519e-08, 2.04882245063e-07),
    (1, 7): (6, 12, 0.00313450306844, 0.00731384049303),
}
# (list, set): p, from GSEApy 1.3.1's `enrich` with the measured genes as background.
GSEAPY = {
    (0, 2): 0.317851522408,
    (0, 4): 0.00462502969142,
    (0, 5): 0.0283501475207,
    (0, 6): 0.511783371455,
    (0, 7): 0.900459810424,
    (1, 2): 0.726243045177,
    (1, 4): 0.815620315816,
    (1, 6): 2.92688921519e-08,
    (1, 7): 0.00313450306844,
}


def test_agrees_with_goatools(tmp_path):
    (tmp_path / "a.gaf").write_text(cases.ANNOTATIONS)
    (tmp_path / "go.obo").write_text(cases.ONTOLOGY)
    result = cases.biclusters(cases.GENES, cases.LISTS)
    found = dmc.enrich(result, tmp_path / "a.gaf", tmp_path / "go.obo", fdr=1, all_terms=True)
    ours = {
        (row.bicluster, int(row.term[-2:])): (row.overlap, row.term_size, row.p_value, row.fdr)
        for row in found.to_frame().itertuples()
    }
    assert ours == {key: pytest.approx(figures, rel=1e-10) for key, figures in GOATOOLS.items()}


def test_agrees_with_gseapy():
    found = dmc.enrich(
        cases.biclusters(cases.GENES, cases.LISTS), cases.SETS, fdr=1, all_terms=True
    )
    ours = {(row.bicluster, int(row.term)): row.p_value for row in found.to_frame().itertuples()}
    assert ours == pytest.approx(GSEAPY, rel=1e-10)


@pytest.mark.parametrize("total", [1, 7, 300, 60_000])
def test_tails_equal_scipys(total):
    rng = np.random.default_rng(total)
    drawn, marked = np.round(total * rng.random((2, 200)) ** 3).astype(int)
    near = rng.hypergeometric(marked, total - marked, drawn)
    overlap = np.minimum(near * rng.choice([1, 1, 2, 9], 200), np.minimum(drawn, marked))
    expected = stats.hypergeom.sf(overlap - 1, total, marked, drawn)
    found = upper_tail(overlap, drawn, marked, total)
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-300)


def slowly(lists, members, fdr):
    """Every test, one at a time; and whether each is the first to cover its genes."""
    for index, inside in enumerate(lists):
        shared, sizes = members.T & inside, members.sum(axis=0)
        p = stats.hypergeom.sf(shared.sum(axis=1) - 1, len(inside), sizes, inside.sum())
        adjusted, seen = stats.false_discovery_control(p), []
        for term in np.lexsort((sizes, p)):
            if adjusted[term] <= fdr and (genes := np.flatnonzero(shared[term]).tolist()):
                yield index, term, genes, genes not in seen, adjusted[term]
                seen.append(genes)


@pytest.mark.parametrize("seed", range(8))
def test_pruned_batches_equal_every_test_done_slowly(seed, monkeypatch):
    monkeypatch.setattr(statistics, "BATCH", 60)
    rng, fdr = np.random.default_rng(seed), [0.01, 0.05, 0.4, 1][seed % 4]
    members = rng.random((70, 30)) < rng.random(30) ** 2
    members[:, 20:] = members[:, :10] | (rng.random((70, 10)) < 0.05)
    lists = members.T[rng.integers(30, size=15)] & (rng.random((15, 70)) < 0.7)
    lists |= rng.random(lists.shape) < 0.03
    sides = sparse.csr_array(lists, dtype=np.int32), sparse.csr_array(members, dtype=np.int32)

    hits = statistics.enriched(*sides, fdr)
    shared = statistics.shared_items(hits, *sides)
    first = statistics.first_with_its_items(hits, shared)

    expected = list(slowly(lists, members, fdr))
    genes = [np.flatnonzero(row).tolist() for row in shared.toarray()]
    assert list(zip(hits["list"], hits["term"], genes, first, strict=True)) == [
        each[:4] for each in expected
    ]
    np.testing.assert_allclose(hits["fdr"], [each[4] for each in expected], rtol=1e-12)
    assert first.any() and not first.all()


def test_only_the_most_significant_of_terms_with_the_same_genes_is_kept():
    result = cases.biclusters(cases.GENES, [range(6)])
    sets = {"broad": cases.GENES[:4] + cases.GENES[20:23], "narrow": cases.GENES[:4]}
    sets["other"] = cases.GENES[1:6]
    assert list(dmc.enrich(result, sets).to_frame()["term"]) == ["other", "narrow"]
    assert len(dmc.enrich(result, sets, all_terms=True)) == 3


def test_size_limits_count_measured_genes():
    result = cases.biclusters(cases.GENES, [range(6)])
    sets = {"three": ["G0", "G1", "G2", "absent"], "five": cases.GENES[:5]}
    assert list(dmc.enrich(result, sets, min_size=4).to_frame()["term"]) == ["five"]
    assert list(dmc.enrich(result, sets, max_size=3).to_frame()["term"]) == ["three"]
    with pytest.raises(dmc.InputError, match="no gene set has 6 or more"):
        dmc.enrich(result, sets, min_size=6)


@pytest.mark.parametrize("option", [{"fdr": 0}, {"fdr": np.nan}, {"min_size": 0}, {"max_size": 1}])
def test_bad_options_are_refused(option):
    with pytest.raises(dmc.InputError, match=next(iter(option))):
        dmc.enrich(cases.biclusters(cases.GENES, cases.LISTS), cases.SETS, **option)
