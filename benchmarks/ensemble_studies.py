"""The parts of `benchmarks.ensemble` that ask what a study would: is it real, and what is in it."""

from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from benchmarks import cohorts
from benchmarks.common import print_table, shared_script
from benchmarks.ensemble_quality import SEEDS, ari, held_out
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.search import EnsembleSearch
from dmc.preprocess.gene_view import gene_view

cluster = partial(cluster_ensemble, n_jobs=1)
WEAK_Z = "dmc.ensemble.structure.WEAK_Z"


def nulls():
    """Of 20 seeds of data without biology: how many get structure, and how many any marker."""

    def row(name, make):
        counts = []
        for axis in ("samples", "genes"):
            results = (cluster(make(seed), axis=axis) for seed in range(20))
            counts += np.sum(
                [(r.structure.found, r.markers["is_marker"].any()) for r in results], 0
            ).tolist()
        return name, *counts

    header = ("Data", "Samples: structure", "markers", "Genes: structure", "markers")
    print_table(header, (row(*case) for case in shared_script("simulated").NULLS.items()))


def small_cohorts():
    """400 of 8,000 genes differ. Means over 10 seeds."""

    def row(size):
        results = (cluster(shared_script("simulated").small_cohort(s, size)) for s in range(10))
        marked = pd.concat(result.markers.query("is_marker")["position"] for result in results)
        return f"{size} against {size}", (marked < 400).sum() / 10, (marked >= 400).sum() / 10

    print_table(("Samples", "True markers", "False markers"), map(row, (2, 3, 5, 10, 30)))


def nesting():
    """`class_match` of the groups, by the least `z` that counts as weak evidence."""
    findings, limits = shared_script("findings"), (0.5, 1, 1.5, 2, np.inf)
    sets = list(findings.cancer_sets())
    scores, counts = np.zeros((2, len(limits), len(sets), len(SEEDS)))
    search, searched = EnsembleSearch.run, {}

    def search_once(self, within=None):
        """The limit changes which split is kept, and not how a group is clustered."""
        if (key := None if within is None else within.tobytes()) not in searched:
            found = search(self, within)
            judge = cache(lambda labels: found.judge(np.array(labels)))
            searched[key] = found._replace(judge=lambda labels: judge(tuple(labels)))
        return searched[key]

    for at, seed in np.ndindex(len(sets), len(SEEDS)):
        matrix, classes = sets[at]
        searched.clear()
        for row, z in enumerate(limits):
            with patch.object(EnsembleSearch, "run", search_once), patch(WEAK_Z, z):
                groups = cluster(matrix, nested=True, random_state=seed).nested.values()
            scores[row, at, seed] = findings.class_match([([], x) for x in groups], classes)
            counts[row, at, seed] = len(groups)
    rows = [
        (z, f"{score.mean():.3f}", f"{count.mean():.1f}", int(count.max()))
        for z, score, count in zip(limits, scores, counts, strict=True)
    ]
    allowed = scores[counts.max((1, 2)) <= 30].mean(2)
    rows.append(("picked on the other 17 sets", f"{held_out(allowed):.3f}", "", ""))
    print_table(("Least z", "Class match", "Groups a set", "Most"), rows)


def false_splits():
    """How often nesting splits one cluster that has no subtypes, of 20 to 100 samples."""
    without_biology = list(shared_script("simulated").NULLS.values())
    cases = {
        "no biology": lambda seed, _: without_biology[seed % 10](seed),
        "noise alone": lambda seed, n: cohorts.subtypes(seed, n, 1, factors=0)[0],
        "two weak gradients": lambda seed, n: cohorts.subtypes(seed, n, 1)[0],
        "one strong gradient": lambda seed, n: cohorts.cloud(seed, n, 300, 1),
        "five strong gradients": lambda seed, n: cohorts.cloud(seed, n, 300, 5),
    }

    def row(name, make):
        results = (cluster(make(s, (20, 40, 100)[s % 3]), 1, nested=True) for s in range(300, 330))
        splits = [r.nested_structure["0"].found for r in results if r.nested_structure]
        return name, len(splits), sum(splits)

    header = ("Cluster", "Split, of 30 seeds", "With more than weak evidence")
    print_table(header, (row(*case) for case in cases.items()))


def other_cohorts():
    """ARI outside the 18 sets, to the classes that have four samples."""
    findings = shared_script("findings")

    def known():
        sheet = findings.table("cohorts/leukemia_samples.tsv")
        yield "leukemia", sheet["fusion"].where(sheet["lineage"] == "B", "T")
        yield "bladder", findings.table("cohorts/bladder_samples.tsv")["outcome"]
        for name in ("breast_vdx", "breast_nki", "breast_expo"):
            yield name, findings.table(f"cohorts/{name}_samples.tsv")["pam50_computed"]
        for name in ("tcga_mrna", "tcga_mirna", "tcga_protein"):
            yield name, findings.table("cohorts/tcga_samples.tsv")["subtype"]

    def figures(matrix, classes):
        classes = pd.Series(np.asarray(classes))
        kept = (classes.map(classes.value_counts()) >= 4).to_numpy()
        values, classes = matrix.to_numpy()[:, kept], pd.factorize(classes[kept])[0]
        return [ari(cluster(values, k).labels, classes) for k in (int(classes.max()) + 1, "auto")]

    scores = {name: figures(findings.table(f"cohorts/{name}.tsv.gz"), y) for name, y in known()}
    scores["pbmc"] = figures(*findings.blood_cells())
    scores["mean"] = np.mean(list(scores.values()), 0)
    rows = ((name, *(f"{x:.3f}" for x in pair)) for name, pair in scores.items())
    print_table(("Cohort", "True k", "Chosen k"), rows)


def sources():
    """ARI to the subtypes of 150 TCGA tumours, with k = 3, for each of 5 seeds."""
    table = shared_script("findings").table
    data = {name: table(f"cohorts/tcga_{name}.tsv.gz") for name in ("mrna", "mirna", "protein")}
    subtypes = table("cohorts/tcga_samples.tsv")["subtype"]

    def noise(rng):
        return pd.DataFrame(rng.normal(size=(2000, len(subtypes))), columns=subtypes.index)

    inputs = {name: lambda rng, name=name: data[name] for name in data} | {
        "all three": lambda rng: data,
        "and 2,000 features of noise": lambda rng: data | {"noise": noise(rng)},
        "each without a fifth of the samples": lambda rng: {
            name: matrix.sample(frac=0.8, axis=1, random_state=rng) for name, matrix in data.items()
        },
    }

    def score(make, seed):
        result = cluster(make(np.random.default_rng(seed)), 3, classes=subtypes, random_state=seed)
        return f"{result.class_scores['ari']:.2f}"

    rows = ((name, " ".join(score(make, s) for s in range(5))) for name, make in inputs.items())
    print_table(("Sources", "ARI"), rows)


def second_cohorts():
    """Three clusters of `breast_vdx`: the share of basal, HER2 and luminal placed rightly."""
    table = shared_script("findings").table

    def cohort(name):
        matrix, sheet = (
            table(f"cohorts/breast_{name}{end}") for end in (".tsv.gz", "_samples.tsv")
        )
        return matrix, sheet["pam50_computed"][matrix.columns].str.replace(
            "Lum.", "Lum", regex=True
        )

    first, subtypes = cohort("vdx")
    result, rows = cluster(first, 3, classes=subtypes), []
    for name in ("nki", "expo"):
        matrix, subtypes = cohort(name)
        for recentre in (False, True):
            placed = result.assign(matrix, recentre)[["cluster", "nearest"]]
            named = placed.apply(lambda column: column.map(result.class_table["majority"]))
            right = named.eq(subtypes, axis=0)[subtypes != "Normal"].mean()
            rows.append((name, recentre, *(f"{share:.3f}" for share in right)))
    print_table(("Cohort", "Recentred", "`cluster`", "`nearest`"), rows)


def gene_groups():
    """Regulons that a group matches with an F1 of 0.5, beside k-means with as many groups."""
    findings = shared_script("findings")

    def row(name):
        matrix = findings.table(f"compendia/{name}.tsv.gz")
        known = findings.gene_sets(f"compendia/{name}_regulons.gmt", matrix.index)
        result, plain = cluster(matrix, axis="genes"), np.full(len(matrix), -1)
        k, points = result.n_clusters, gene_view(result.preprocessed.values).coordinates
        plain[result.preprocessed.genes] = KMeans(k, random_state=0).fit_predict(points)
        groups = (
            [(np.flatnonzero(x == at), []) for at in range(k)] for x in (result.labels, plain)
        )
        return name, len(known), k, *(findings.matched(found, known, k) for found in groups)

    print_table(("Data", "Regulons", "Groups", "HCE", "k-means"), map(row, ("ecoli", "staph")))
