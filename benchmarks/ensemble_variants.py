"""The `validation` part of `benchmarks.ensemble`: how much of the score is owed to tuning.

Each cancer set gets the variant of the pool, or of the rule for k, that is best on the other 17.
"""

from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from benchmarks.ensemble_quality import SEEDS, ari, cancer_sets, held_out, run
from dmc import discover
from dmc.ensemble import choice, views
from dmc.ensemble.arrays import centred, principal_components, rank_rows, unit_length
from dmc.ensemble.consensus import find_consensus
from dmc.ensemble.partitions import Pool
from dmc.ensemble.pool import Job, cluster_points
from dmc.ensemble.separation import evened, separations
from dmc.ensemble.settings import MAX_GENERATIONS, POPULATION_SIZE, Settings
from dmc.ensemble.sources import kind_of
from dmc.execution.runner import open_runner

INGREDIENTS = (
    *("^k-means", "^whitened", "^Ward", "^spectral", "^narrow", "^wide", "mixture"),
    *("^spectral|^narrow", "^spectral|^wide", "^spectral|^whitened", "^whitened|^narrow"),
    *("log correlation", "rank correlation", "root correlation", "root euclidean", "linear cosine"),
    *("by variance", "by residual variance"),
)
components = partial(principal_components, count=views.COMPONENTS)


def z_scores(values):
    return unit_length(centred(values, 0), 0)


def cosines(values):
    return components(unit_length(centred(values, 0), 1))


def half_whitened(axes):
    return axes / np.sqrt(axes.std(1, keepdims=True))


# Views that the pool does without: a scale, and the coordinates of the chosen genes on it.
OTHER_VIEWS = {
    "log euclidean": ("log", components),
    "log z-scores": ("log", lambda x: components(unit_length(z_scores(x), 1))),
    "root z-scores": ("root", lambda x: components(z_scores(x))),
    "root cosine": ("root", cosines),
    "half whitened": ("root", lambda x: half_whitened(cosines(x))),
    "no first component": ("root", lambda x: components(x)[1:]),
    "ranks within genes": ("log", lambda x: components(rank_rows(x.T).T)),
}


def profiles_of(result):
    return views.Profiles(result.preprocessed.values.T, kind_of(result.preprocessed))


@cache
def activities(name):
    """Samples by the first 100 findings of `discover`."""
    scores = discover(cancer_sets()[name][0], n_jobs=1)[:100].sample_scores()
    return z_scores(np.nan_to_num(scores.to_numpy(np.float32).T))


@cache
def other_members(name, seed, kind):
    result, rng = run(name, seed, 1), np.random.default_rng(seed)
    job = Job(None, [result.n_clusters], (seed, 0))
    if kind == "spectral on every view":
        profiles, numbers = profiles_of(result), range(len(views.COMPARISONS))
        planned = [view for at in numbers for view in views.plan_views(profiles, (seed, at))]
        points = (views.embed(profiles, view, rng) for view in planned[1::2])
        members = (member for x in points for member in cluster_points(x, job, rng))
        return [member.labels for member in members if member.name == "spectral"]
    if kind == "module activities":
        tables = (activities(name)[:, :count] for count in (5, 10, 20, 40, 100) * 3)
        points = [components(x * rng.exponential(size=x.shape[1]) ** 0.5) for x in tables]
    else:
        scale, embed = OTHER_VIEWS[kind]
        profiles = profiles_of(result)
        planned = views.plan_views(
            profiles, (seed, views.COMPARISONS.index((scale, "correlation")))
        )
        values = views.rescale(profiles.values, profiles.kind, scale)
        points = [embed(values[:, view.features]) for view in planned]
    return [member.labels for x in points for member in cluster_points(x, job, rng)]


def with_pool(name, seed, without=None, other=None):
    result = run(name, seed, 1)
    members = list(result.partitions[~pd.Index(result.members).str.contains(without or "^$")])
    members += other_members(name, seed, other) if other else []
    k, objects = result.n_clusters, (result.names, np.arange(len(result.labels)))
    pool = Pool(np.array(members, np.int16), [""] * len(members), np.full(len(members), k))
    settings = Settings([k], seed, POPULATION_SIZE, MAX_GENERATIONS)
    with open_runner(1) as runner:
        return find_consensus(runner, pool, [k], settings, objects).labels


@cache
def gaps(name, seed, is_evened):
    """For each k, the separations of the clusters that have three members."""
    result = run(name, seed, 0)
    points = views.overview(profiles_of(result))
    return [
        separations(evened(points, x) if is_evened else points, x)[np.bincount(x) >= 3]
        for x in result.labels_by_k.values()
    ]


def with_rule(name, seed, is_evened, clear, penalty):
    result, counts = run(name, seed, 0), [(x >= clear).sum() for x in gaps(name, seed, is_evened)]
    scores = choice.score(result.evidence.assign(clear_clusters=counts), penalty=penalty)
    return result.labels_by_k[result.evidence.index[scores.argmax()]]


def fittest(name, seed):
    result = run(name, seed, 0)
    return result.labels_by_k[result.evidence["fitness"].idxmax()]


def validation():
    pools = {"whole pool": lambda name, seed: run(name, seed, 1).labels}
    for part in INGREDIENTS:
        name = part.replace("^", "").replace("|", " and ")
        pools[f"without {name}"] = partial(with_pool, without=part)
    for other in (*OTHER_VIEWS, "module activities", "spectral on every view"):
        pools[f"with {other}"] = partial(with_pool, other=other)
    pools["module activities alone"] = partial(with_pool, without=".", other="module activities")
    rules = {"highest fitness": fittest}
    for rule in product((True, False), (4, 4.5, 5), (0, 0.05, 0.1, 0.15)):
        name = "evened {}, separation {}, penalty {}".format(*rule)
        rules[name] = lambda name, seed, rule=rule: with_rule(name, seed, *rule)

    def score(labels_of):
        sets = cancer_sets().items()
        return [np.mean([ari(labels_of(name, s), y) for s in SEEDS]) for name, (_, y) in sets]

    for heading, variants in (("True k", pools), ("Chosen k", rules)):
        scores = np.array([score(labels_of) for labels_of in variants.values()])
        rows = [(name, f"{x:.3f}") for name, x in zip(variants, scores.mean(1), strict=True)]
        rows.append(("picked on the other 17 sets", f"{held_out(scores):.3f}"))
        print_table(("Variant", heading), rows)
