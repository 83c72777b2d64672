"""The quality parts of `benchmarks.ensemble`: scores are mean ARI to the known classes."""

import warnings
from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks import cohorts
from benchmarks.common import SHARED, print_table
from dmc.ensemble.api import cluster_ensemble
from dmc.ensemble.crossover import contingency
from dmc.ensemble.settings import MAX_GENERATIONS, auto_clusters
from dmc.io.read import read

try:
    from ccHBGF import find_consensus as hbgf
except ImportError:
    hbgf = None
try:
    from consensusclustering import ConsensusClustering
except ImportError:
    ConsensusClustering = None

SEEDS = range(3)


@cache
def cancer_sets():
    """Bare values and classes, with the samples shuffled so that no method sees their order."""
    sets = {}
    for path in sorted((SHARED / "data" / "cancer").glob("*.tsv.gz")):
        matrix = read(path)
        order = np.random.default_rng(0).permutation(len(matrix.samples))
        classes = pd.factorize(matrix.samples[order])[0]
        sets[path.name.removesuffix(".tsv.gz")] = matrix.values[:, order], classes
    return sets


@cache
def run(name, seed, given, pool="default", generations=MAX_GENERATIONS, evolution="default"):
    values, classes = cancer_sets()[name]
    k = int(classes.max()) + 1 if given else "auto"
    options = {"pool": pool, "max_generations": generations, "evolution": evolution}
    return cluster_ensemble(values, k, random_state=seed, n_jobs=1, **options)


def ari(labels, classes):
    """As scikit-learn's, which is too slow for scoring every pool member."""
    labels, classes = np.asarray(labels, np.int16), np.asarray(classes, np.int16)
    table = contingency(labels, classes, int(labels.max()) + 1, int(classes.max()) + 1)
    both, a, b = ((x * (x - 1)).sum() for x in (table, table.sum(0), table.sum(1)))
    chance = a * b / (len(labels) * (len(labels) - 1))
    return (both - chance) / ((a + b) / 2 - chance)


def average_linkage(similarity, k):
    return cut_tree(linkage(squareform(1 - similarity, checks=False), "average"), k).ravel()


def monti(values, seed, ks=None):
    """consensusclustering with k-means and 30 resamples, by default over the range of "auto"."""
    ks = ks or auto_clusters("default", values.shape[1])
    peer = ConsensusClustering(KMeans(random_state=seed), ks[0], ks[-1], n_resamples=30, rng=seed)
    with warnings.catch_warnings(action="ignore"):
        peer.fit(values.T)
    return peer


def single_methods(name, seed):
    values, classes = cancer_sets()[name]
    k, ks = classes.max() + 1, auto_clusters("default", len(classes))
    found = {j: KMeans(j, n_init=3, random_state=seed).fit_predict(values.T) for j in ks}
    best = max(ks, key=lambda j: silhouette_score(values.T, found[j]))
    yield "k-means, raw values (k by silhouette)", [ari(found[j], classes) for j in (k, best)]
    if ConsensusClustering:
        peer = monti(values, seed)
        with warnings.catch_warnings(action="ignore"):
            best = peer.best_k() or ks[0]
        cuts = [average_linkage(peer.consensus_k(j), j) for j in (k, best)]
        yield "`consensusclustering`, raw values", [ari(cut, classes) for cut in cuts]


def combiners(name, seed, pool):
    """Methods on one pool. In the second column, all get the k that HCE chose."""
    classes, results = cancer_sets()[name][1], [run(name, seed, given, pool) for given in (1, 0)]
    members = [[ari(labels, classes) for labels in result.partitions] for result in results]
    yield "average member", [np.mean(scores) for scores in members]
    yield "best member of each set, picked with the classes", [max(scores) for scores in members]
    cuts = [
        average_linkage((r.partitions[:, :, None] == r.partitions[:, None]).mean(0), r.n_clusters)
        for r in results
    ]
    yield "evidence accumulation", [ari(cut, classes) for cut in cuts]
    if hbgf:
        cuts = [hbgf(r.partitions.T, r.n_clusters, random_state=seed) for r in results]
        yield "`cchbgf`", [ari(cut, classes) for cut in cuts]
    yield "**HCE**", [adjusted_rand_score(r.labels, classes) for r in results]


def ablation():
    scores = defaultdict(list)
    for name in cancer_sets():
        for seed in SEEDS:
            for method, pair in single_methods(name, seed):
                scores[method].append(pair)
            for pool in ("paper", "default"):
                for method, pair in combiners(name, seed, pool):
                    scores[f"{pool} pool: {method}"].append(pair)
    by_set = {method: np.reshape(s, (-1, len(SEEDS), 2)).mean(1) for method, s in scores.items()}
    ours = by_set["default pool: **HCE**"]
    rows = [
        (method, *(f"{x:.3f}" for x in score.mean(0)), lead(ours[:, 0] - score[:, 0]))
        for method, score in by_set.items()
    ]
    print_table(("Method", "True k", "Chosen k", "HCE's lead at true k (± SE over sets)"), rows)
    print_table(
        ("Set", "Classes", "True k", "Chosen k", "k chosen, by seed", "Structure found"),
        (
            (
                name,
                classes.max() + 1,
                *(f"{x:.2f}" for x in score),
                " ".join(str(run(name, seed, 0, "default").n_clusters) for seed in SEEDS),
                f"{sum(run(name, seed, 0, 'default').structure.found for seed in SEEDS)} of 3",
            )
            for (name, (_, classes)), score in zip(cancer_sets().items(), ours, strict=True)
        ),
    )


def lead(differences):
    return f"{differences.mean():+.3f} ± {differences.std(ddof=1) / len(differences) ** 0.5:.3f}"


def operators():
    """What each stage of the genetic algorithm adds, at the true k."""
    rows = []
    for pool in ("paper", "default"):
        stages = defaultdict(list)
        for name, (_, classes) in cancer_sets().items():
            k = classes.max() + 1
            for seed in SEEDS:
                results = {
                    "first population": run(name, seed, 1, pool, 0),
                    "+ mutation": run(name, seed, 1, pool, 1),
                    "+ crossover": run(name, seed, 1, pool),
                }
                if pool == "default":  # the paper's pool always mixes numbers of clusters
                    results["+ crossover across k"] = run(name, seed, 0, pool)
                for stage, r in results.items():
                    stages[stage].append((r.evidence["fitness"][k], ari(r.labels_by_k[k], classes)))
        before = None
        for stage, figures in stages.items():
            fitness, score = np.array(figures).T
            better = "" if before is None else f"{(fitness > before + 1e-9).sum()} of {len(score)}"
            rows.append((pool, stage, f"{fitness.mean():.4f}", better, f"{score.mean():.3f}"))
            before = fitness
    print_table(("Pool", "Stage", "Fitness", "Runs made fitter", "ARI"), rows)


def evolutions():
    """The published algorithm beside the default one, and each without any generation."""
    rows = []
    for pool, evolution in product(("paper", "default"), repeat=2):
        figures = []
        for (name, (_, classes)), seed in product(cancer_sets().items(), SEEDS):
            before = run(name, seed, 1, pool, 0, evolution)
            given, chosen = (run(name, seed, k, pool, MAX_GENERATIONS, evolution) for k in (1, 0))
            is_changed = not np.array_equal(before.labels, given.labels)
            figures.append([*(ari(r.labels, classes) for r in (before, given, chosen)), is_changed])
        rows.append((pool, evolution, *(f"{x:.3f}" for x in np.mean(figures, axis=0))))
    print_table(("Pool", "Evolution", "No generation", "True k", "Chosen k", "Runs changed"), rows)


def held_out(scores):
    """Variants by sets: the mean when each set gets the variant that is best on the others."""
    others = scores.sum(1, keepdims=True) - scores
    return scores[others.argmax(0), np.arange(scores.shape[1])].mean()


def simulations():
    """14 cohorts with 2 to 8 subtypes beside two nuisance factors, in four forms."""
    forms = {
        "logs": lambda seed, logs: logs,
        "intensities": lambda seed, logs: 2**logs,
        "counts, two depths": lambda seed, logs: cohorts.sequenced(
            seed, logs, 3.0 ** (np.arange(logs.shape[1]) % 2)
        ),
        "logs, 10% missing": lambda seed, logs: np.where(
            np.random.default_rng(seed).random(logs.shape) < 0.1, np.nan, logs
        ),
    }
    rows = []
    for form, convert in forms.items():
        figures = []
        for seed in range(1000, 1014):
            k = 2 + seed % 7
            logs, classes = cohorts.subtypes(seed, 15 + 15 * k, k, nested=seed % 2)
            values = convert(seed, logs)
            result = cluster_ensemble(values, n_jobs=1)
            plain = KMeans(k, n_init=3, random_state=0).fit_predict(np.nan_to_num(values, nan=7).T)
            found = (plain, result.labels_by_k[k], result.labels)
            figures.append([*(ari(x, classes) for x in found), result.n_clusters == k])
        rows.append((form, *(f"{x:.2f}" for x in np.mean(figures, axis=0))))
    print_table(("Input", "k-means, true k", "HCE, true k", "HCE, chosen k", "Right k"), rows)


def many_classes():
    """18 cohorts with 8 to 14 classes of about six samples, for each strength of the markers."""

    def row(effect):
        figures = []
        for seed in range(2000, 2018):
            k = 8 + seed % 7
            logs, classes = cohorts.subtypes(seed, 6 * k, k, effect=effect, nested=seed % 2)
            given, chosen = (cluster_ensemble(logs, asked, n_jobs=1) for asked in (k, "auto"))
            plain = KMeans(k, n_init=3, random_state=0).fit_predict(logs.T)
            found = (plain, given.labels, chosen.labels)
            figures.append([*(ari(labels, classes) for labels in found), chosen.n_clusters == k])
        return effect, *(f"{x:.2f}" for x in np.mean(figures, axis=0))

    header = ("Effect", "k-means, true k", "HCE, true k", "HCE, chosen k", "Right k")
    print_table(header, map(row, (1.5, 2.0, 3.0)))


def verdicts():
    def blobs(seed, features):
        k = 2 + seed % 5
        centres = 10 * np.random.default_rng(seed).permutation(np.eye(6, features))[:k]
        return make_blobs(25 * k, centers=centres, random_state=seed)[0].T

    cases = {
        "one cloud, 60 x 500, independent": lambda s: cohorts.cloud(s, 60, 500),
        "one cloud, 100 x 300, one strong factor": lambda s: cohorts.cloud(s, 100, 300, 1),
        "one cloud, 40 x 300, five factors": lambda s: cohorts.cloud(s, 40, 300, 5),
        "one cloud, 200 x 2, correlated": lambda s: cohorts.cloud(s, 200, 2, 1),
        "overdispersed counts, depths 1:3": lambda s: cohorts.depth_only(s)[0],
        "Poisson counts, depths 1:10": lambda s: cohorts.depth_only(s, ratio=10, dispersion=0)[0],
        "2 to 6 blobs, 6 features": lambda s: blobs(s, 6),
        "2 to 6 blobs, 100 features": lambda s: blobs(s, 100),
    }
    rows = (
        (case, sum(cluster_ensemble(make(s), 2, n_jobs=1).structure.found for s in range(100, 120)))
        for case, make in cases.items()
    )
    print_table(("Data", "Structure found, of 20 seeds"), rows)
