"""Building the base partitions: the default pool, the paper's, or the user's own clusterers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from dmc.ensemble import algorithms
from dmc.ensemble.algorithms import Clusterer, Landmarks
from dmc.ensemble.arrays import principal_components
from dmc.ensemble.kmeans import wide_kmeans
from dmc.ensemble.partitions import Pool, encode
from dmc.ensemble.views import COMPARISONS, Profiles, View, embed, plan_views
from dmc.errors import InputError
from dmc.execution.runner import Runner, Shared

MIXTURES = {"narrow mixture": 2, "wide mixture": 5}  # the components that each sees beyond k
PAPER_ALGORITHMS = ("k-means", "hierarchical", "PCA")
PAPER_COMPONENTS = 3
PAPER_AXES = 100  # distances are exact for up to this many objects or features
SIZE_PARAMETERS = ("n_clusters", "n_components")


class Job(NamedTuple):
    """Members that share their costly work: a view, an algorithm of the paper, a clusterer."""

    source: Any
    ks: Sequence[int]
    seed: tuple[int, int]


class Member(NamedTuple):
    name: str
    k: int  # the number of clusters asked for; 0 if the algorithm chooses
    labels: np.ndarray | None = None
    failure: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}, k={self.k}" if self.k else self.name


def build_pool(
    runner: Runner,
    profiles: Shared[Profiles],
    pool: str | Sequence[Any],
    ks: Sequence[int],
    seed: int,
    report: Callable[[float], None],
) -> Pool:
    """Run every member as a task. Those that fail are left out, and named."""
    if pool == "default":
        numbers = [(seed, number) for number in range(len(COMPARISONS))]
        views = [view for group in runner.map(plan_views, profiles, numbers) for view in group]
        jobs = [Job(view, ks, (seed, number)) for number, view in enumerate(views)]
        function = cluster_view
    elif pool == "paper":
        jobs = [Job(name, ks, (seed, number)) for number, name in enumerate(PAPER_ALGORITHMS)]
        function = cluster_as_paper
    else:
        jobs, function = list(_plan_clusterers(pool, ks, seed)), run_clusterer
    members: list[Member] = []
    for done, batch in enumerate(runner.map(function, profiles, jobs), 1):
        members += batch
        report(done / len(jobs))
    return _collect(members, one_reference=pool == "paper")


def _collect(members: list[Member], one_reference: bool) -> Pool:
    kept = [member for member in members if member.labels is not None]
    failures = {member.title: member.failure for member in members if member.failure}
    if failures and len({member.name for member in kept}) < 2:
        name, cause = next(iter(failures.items()))
        raise InputError(
            f"too few pool members remain: {len(failures)} of {len(members)} failed,"
            f" the first being {name} ({cause})"
        )
    built_for = np.array([0 if one_reference else member.k for member in kept])
    labels = np.array([member.labels for member in kept])
    pool = Pool(labels, [member.title for member in kept], built_for, failures)
    pool.warn_of_failures()
    return pool


def _run(name: str, prepare: Callable[[], Clusterer], job: Job) -> Iterator[Member]:
    prepare = cache(prepare)
    for k in job.ks:
        try:
            labels = prepare()(k, np.random.default_rng([*job.seed, k]))
        except MemoryError:
            yield Member(name, k, failure="out of memory")
        except Exception as error:  # a user's clusterer may raise anything
            yield Member(name, k, failure=" ".join(f"{type(error).__name__}: {error}".split()))
        else:
            # A large pool travels to and from the workers.
            yield Member(name, k, labels.astype(np.int8) if labels.max() < 100 else labels)


def cluster_view(profiles: Profiles, job: Job) -> list[Member]:
    view: View = job.source
    rng = np.random.default_rng(job.seed)
    members = cluster_points(embed(profiles, view, rng), job, rng, profiles.kind == "genes")
    return [member._replace(name=f"{member.name} on {view.name}") for member in members]


def cluster_points(
    points: np.ndarray, job: Job, rng: np.random.Generator, of_genes: bool = False
) -> Iterator[Member]:
    """The default algorithms on one view."""
    landmarks, n = Landmarks(points, max(job.ks), rng), points.shape[1]
    if of_genes:
        yield from _run("k-means", lambda: partial(wide_kmeans, points), job)
    else:
        yield from _run("k-means", lambda: algorithms.plain_kmeans(points), job)
        yield from _run("whitened k-means", lambda: algorithms.whitened_kmeans(points), job)
        for name, spare_axes in MIXTURES.items():
            yield from _run(name, partial(algorithms.shared_covariance, points, spare_axes), job)
    if not of_genes and job.seed[1] % 2 == 0:  # the costliest algorithm gets every other view
        # The graph cannot tell apart clusters that are smaller than a neighbourhood.
        ks = [k for k in job.ks if k * algorithms.neighbour_count(n) <= n]
        spectral = partial(algorithms.spectral, landmarks, max(ks, default=0))
        yield from _run("spectral", spectral, job._replace(ks=ks))
    yield from _run("Ward", lambda: algorithms.hierarchical(landmarks, "ward"), job)


def cluster_as_paper(profiles: Profiles, job: Job) -> list[Member]:
    def prepare() -> Clusterer:
        axes = PAPER_COMPONENTS if job.source == "PCA" else PAPER_AXES
        points = principal_components(profiles.values, axes)
        if job.source == "hierarchical":
            landmarks = Landmarks(points, max(job.ks), np.random.default_rng(job.seed))
            return algorithms.hierarchical(landmarks, "complete")
        return lambda k, rng: algorithms.kmeans(points, k, rng, starts=10)

    return list(_run(job.source, prepare, job))


def _plan_clusterers(clusterers: Sequence[Any], ks: Sequence[int], seed: int) -> Iterator[Job]:
    for number, clusterer in enumerate(clusterers):
        for k in ks if _size_parameter(clusterer) else [0]:
            yield Job(clusterer, [k], (seed, number))


def _size_parameter(clusterer: Any) -> str | None:
    """What sets the number of clusters: in a pipeline, that is up to the last step."""
    prefix = ""
    while steps := getattr(clusterer, "steps", None):
        prefix, clusterer = f"{prefix}{steps[-1][0]}__", steps[-1][1]
    parameters = clusterer.get_params(deep=False)
    name = next((name for name in SIZE_PARAMETERS if name in parameters), None)
    return prefix + name if name and parameters[name] is not None else None


def run_clusterer(profiles: Profiles, job: Job) -> list[Member]:
    from sklearn.base import clone

    def cluster(k: int, rng: np.random.Generator) -> np.ndarray:
        clusterer = clone(job.source)
        settings = {
            name: int(rng.integers(2**31))
            for name, value in clusterer.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        if size := _size_parameter(clusterer):
            settings[size] = k
        found = clusterer.set_params(**settings).fit_predict(profiles.values.astype(np.float64))
        labels = encode(found)
        if len(labels) != len(profiles.values):
            raise ValueError(f"it gave {len(labels)} labels for {len(profiles.values)} objects")
        if labels.max() < 1:
            raise ValueError("it found fewer than two clusters")
        return labels

    name = f"{type(job.source).__name__} (pool[{job.seed[1]}])"
    return list(_run(name, lambda: cluster, job))
