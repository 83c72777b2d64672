import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks import cohorts
from dmc.cli.main import main
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.result import Ensemble
from dmc.errors import InputError
from tests.ensemble.naive import same_partition
from tests.shared import DATA, needs_shared

TRUTH = pd.Series(np.arange(60) % 3).add_prefix("p")


def sources(seed):
    """Counts that show one subtype, and logs that show another."""
    rng = np.random.default_rng(seed)
    rna, protein = rng.normal(0, 0.5, (400, 60)), rng.normal(0, 0.5, (50, 60))
    rna[::10] += 2 * (TRUTH.to_numpy() == 0)
    protein[:10] += 2 * (TRUTH.to_numpy() == 1)
    counts = rng.poisson(2 ** (rna + np.linspace(5, 9, 400)[:, None]))
    tables = {"rna": counts, "protein": protein}
    return {name: pd.DataFrame(x, columns=TRUTH.index) for name, x in tables.items()}


def cluster(data, k=3, **options):
    return cluster_ensemble(data, k, n_jobs=1, **options)


def test_sources_show_together_what_neither_does_despite_noise():
    for seed in range(3):
        data, rng = sources(seed), np.random.default_rng(seed)
        data["protein"] = data["protein"].sample(frac=1, axis=1, random_state=rng)
        data["noise"] = pd.DataFrame(rng.normal(0, 50, (1000, 60)), columns=TRUTH.index)
        result = cluster(data, "auto")
        assert same_partition(result.labels, TRUTH)
        assert result.structure.found
        assert result.sources["weight"].tolist() == [0.5, 0.5, 0]
        assert (result.sources["agreement"] < [0.8, 0.8, 0.1]).all()
        assert (result.sources["markers"][:2] >= [36, 9]).all()  # of 40 and 10


def test_absent_samples_form_no_cluster():
    for seed in range(4):
        data = sources(seed)
        data = {"rna": data["rna"].iloc[:, 9:], "protein": data["protein"].iloc[:, :51]}
        result = cluster(data)
        labels = result.to_frame()["cluster"][TRUTH.index]
        place = np.arange(60)
        is_evident = ((place >= 9) | (TRUTH == 1)) & ((place < 51) | (TRUTH == 0))
        assert same_partition(labels[is_evident], TRUTH[is_evident])
        assert result.sources["samples"].tolist() == [51, 51]


def one_cloud(seed):
    """Two sources that follow the same Gaussian factors."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(5, 90)) * np.linspace(0.5, 0.2, 5)[:, None]
    values = rng.normal(size=(160, 5)) @ factors + rng.normal(size=(160, 90))
    table = pd.DataFrame(values).add_prefix("p")
    return table[:100], table[100:]


@pytest.mark.parametrize(("first", "second"), [(90, 10), (55, 50)])
def test_stand_ins_are_no_structure(first, second):
    found = 0
    for seed in range(6):
        a, b = one_cloud(seed)
        found += cluster({"a": a.iloc[:, :first], "b": b.iloc[:, -second:]}).structure.found
    assert found <= 1


def test_a_strong_gradient_in_several_sources_is_no_structure():
    found = 0
    for seed in range(8):
        table = pd.DataFrame(cohorts.cloud(seed, 60, 300, 1 + seed % 3)).add_prefix("p")
        found += cluster({"a": table[::2], "b": table[1::2]}).structure.found
    assert found <= 1


def test_structure_is_found_though_a_source_has_few_samples():
    for seed in range(3):
        data = sources(seed)
        assert cluster(data | {"protein": data["protein"].iloc[:, :30]}).structure.found


def test_the_reported_weights_follow_the_numbers_of_samples():
    data = sources(0)
    result = cluster(data | {"protein": data["protein"].iloc[:, :20]})
    assert result.sources["weight"].tolist() == [0.75, 0.25]


def test_noise_has_no_say_in_absent_or_new_samples(tmp_path):
    data, new, rng = sources(0), sources(1), np.random.default_rng(0)
    data = {"rna": data["rna"].iloc[:, :54], "protein": data["protein"].iloc[:, 9:54]}
    noise = pd.DataFrame(rng.normal(size=(500, 60)), columns=TRUTH.index)
    plain, result = cluster(data), cluster(data | {"noise": noise}, nested=True)
    assert result.labels.tolist() == [*plain.labels, *[-1] * 6]
    assert result.sources["samples"].tolist() == [54, 45, 60]
    placed = result.assign(new | {"noise": noise.assign(other=noise["p0"])})
    pd.testing.assert_frame_equal(placed[:60], result.assign(new))
    assert placed.loc["other", "cluster"] == -1
    assert placed.loc["other", ["fit", "distance"]].isna().all()
    with pytest.raises(InputError, match="'noise' looked like noise"):
        result.assign({"noise": noise})
    result.save(tmp_path / "out")
    assert main(["report", str(tmp_path / "out")]) == 0


def test_new_samples_are_not_compared_with_stand_ins(caplog):
    """Protein was never measured in one subtype, so it cannot speak for that."""
    data, new = sources(0), sources(1)
    result = cluster({"rna": data["rna"], "protein": data["protein"].loc[:, TRUTH != 0]})
    assert same_partition(result.labels, TRUTH)
    placed = result.assign({"protein": new["protein"]})["nearest"]
    assert placed[TRUTH != 0].tolist() == result.labels[TRUTH != 0].tolist()
    assert result.labels[0] not in placed.tolist()
    assert f"may be placed in others: {result.labels[0]}" in caplog.text
    caplog.clear()
    assert result.assign(new)["nearest"][TRUTH != 0].equals(placed[TRUTH != 0])
    assert "may be placed in others" not in caplog.text
    with pytest.raises(InputError, match="'protein': the new matrix has only"):
        result.assign(new | {"protein": new["protein"][:3]})


def test_no_source_is_called_noise_in_a_tiny_cohort():
    for seed in range(6):
        a, b = one_cloud(seed)
        assert cluster({"a": a.iloc[:, :4], "b": b.iloc[:, :4]}, 2).sources["weight"].all()


def test_a_source_without_clustered_samples_has_no_agreement():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 60)), columns=TRUTH.index)
    data = {"rna": sources(0)["rna"].iloc[:, :40], "a": noise[:300], "b": noise.iloc[300:, 40:]}
    assert cluster(data, 2).sources["agreement"].isna().tolist() == [False, False, True]


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, table in sources(0).items():
        table.add_prefix("g", axis=0).to_csv(f"{name}.csv")
        sources(1)[name].add_prefix("g", axis=0).to_csv(f"new_{name}.csv")
    pd.DataFrame({"type": TRUTH, "lab": np.arange(60) // 30}).to_csv("sheet.csv")
    options = "--samples sheet.csv --batch lab --classes sheet.csv --nested -k 3 -j 1"
    assert main(f"ensemble rna.csv protein.csv -o out {options}".split()) == 0
    assert "ARI 1.000" in capsys.readouterr().out
    result = Ensemble.load("out")
    assert list(result.sources.index) == pd.read_table("out/sources.tsv")["source"].tolist()
    assert result.notes[0].startswith("rna: The values are counts")
    best = result.markers.query("is_marker and source == 'protein'")["gene"][:10]
    assert set(best) == {f"g{at}" for at in range(10)}
    assign = "assign out new_protein.csv new_rna.csv -o placed.tsv"
    assert main(assign.split()) == 2
    assert "come from 'rna', 'protein'" in capsys.readouterr().err
    assert main(f"{assign} --source protein --source rna".split()) == 0
    assert pd.read_table("placed.tsv")["cluster"].tolist() == result.labels.tolist()
    assert main(["report", "out"]) == 0
    assert result.preprocessed.batches.tolist() == [0] * 30 + [1] * 30
    markers = result.marker_table()
    assert main(["export", "out", "-o", "long.csv", "--format", "long"]) == 0
    rows = pd.read_csv("long.csv").query("kind == 'gene'")
    assert rows["source"].tolist() == markers["source"].tolist()
    assert main(["export", "out", "-o", "sets.gmt"]) == 0
    lines = [line.split("\t") for line in (tmp_path / "sets.gmt").read_text().splitlines()]
    expected = markers.groupby("cluster_" + markers["group"] + "_" + markers["source"])["gene"]
    assert {line[0]: line[2:] for line in lines} == expected.agg(list).to_dict()


def test_a_sparse_source_equals_a_dense_one():
    rna, protein = (table.to_numpy() for table in sources(0).values())
    assert same_partition(cluster({"a": sparse.csr_array(rna), "b": protein}).labels, TRUTH)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.add_prefix("other "), {}, "shares only 0 samples"),
        (lambda table: table.rename(columns={"p1": "p0"}), {}, "repeats 'p0'"),
        (lambda table: table.to_numpy()[:, 5:], {}, "does not say which are absent"),
        (lambda table: table * 0, {}, "'protein': there is nothing"),
        (lambda table: table, {"axis": "genes"}, "is for samples"),
    ],
)
def test_sources_that_do_not_fit_are_refused(change, options, message):
    data = sources(0)
    with pytest.raises(InputError, match=message):
        cluster(data | {"protein": change(data["protein"])}, **options)


def tcga(name):
    return pd.read_table(next(DATA.glob(f"cohorts/tcga_{name}.*")), index_col=0)


@needs_shared
def test_three_kinds_of_tcga_data_beat_the_best_one():
    data = {name: tcga(name) for name in ("mrna", "mirna", "protein")}
    assert cluster(data, classes=tcga("samples")["subtype"]).class_scores["ari"] > 0.8


@needs_shared
def test_a_source_with_a_handful_of_samples_does_not_set_the_clusters():
    rna, protein = tcga("mrna"), tcga("protein")
    alone = cluster({"rna": rna})
    for seed in range(3):
        joint = cluster({"rna": rna, "protein": protein.sample(5, axis=1, random_state=seed)})
        assert adjusted_rand_score(alone.labels, joint.labels) > 0.9
