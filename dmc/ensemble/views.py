"""Views of the prepared matrix: a scale, a way to compare objects, and a choice of genes."""

from typing import NamedTuple

import numpy as np

from dmc.ensemble.arrays import centred, principal_components, rank_rows, unit_length
from dmc.preprocess.api import LEAST_GENES

COMPONENTS = 30
GENE_SHARES = (0.04, 0.08, 0.16, 0.32, 0.64)
RANKING_OBJECTS = 2000  # genes are ranked on no more objects than this

# Each comparison errs in its own way. Logs and ranks magnify the noise of weak genes; linear
# values follow a few strong ones. Correlation ignores a sample's level, which may be biology.
COMPARISONS = (
    ("log", "correlation"),
    ("rank", "correlation"),
    ("root", "correlation"),
    ("root", "euclidean"),
    ("linear", "cosine"),
)
PLAIN_VIEWS = {"plain": 2, "genes": 1}  # in place of each comparison
POWERS = {"root": 0.5, "linear": 1.0}


class Profiles(NamedTuple):
    """Objects by features, prepared, with what they are.

    `kind` is "intensities" for logs of amounts, "ratios" for values around zero, "plain" for
    coordinates that no view may distort, and "genes" for those of genes. With several `sources`,
    the views are taken of each, and `values` holds their leading components side by side.
    """

    values: np.ndarray
    kind: str
    sources: tuple["Profiles", ...] = ()
    weight: float = 1.0  # among several sources, this one's total variance


class View(NamedTuple):
    name: str
    scale: str
    metric: str
    features: np.ndarray
    sources: tuple["View", ...] = ()


def plan_views(profiles: Profiles, job: tuple[int, int]) -> list[View]:
    """The views of one comparison: two gene rankings, each cut at several depths."""
    seed, number = job
    rng = np.random.default_rng([seed, number])
    width = profiles.values.shape[1]
    if profiles.sources:
        plans = [plan_views(source, job) for source in profiles.sources]
        longest = max(plans, key=len)
        return [
            view._replace(sources=tuple(plan[at % len(plan)] for plan in plans))
            for at, view in enumerate(longest)
        ]
    if profiles.kind in PLAIN_VIEWS:
        count = PLAIN_VIEWS[profiles.kind]
        names = (f"view {count * number + i + 1}" for i in range(count))
        return [View(name, "log", "weighted", np.arange(width)) for name in names]
    scale, metric = COMPARISONS[number]
    values = rescale(profiles.values[:RANKING_OBJECTS], profiles.kind, scale)
    if metric == "correlation":
        values = unit_length(centred(values, 1), 1)
    views = []
    for ranking, variances in _gene_variances(centred(values, 0)).items():
        order = np.argsort(-variances, kind="stable")
        for share in GENE_SHARES:
            # A depth of its own for each view, or all would err at the same few cuts.
            count = min(width, max(LEAST_GENES, int(width * share * 2 ** rng.uniform(-0.5, 0.5))))
            name = f"{scale} {metric}, top {count} by {ranking}"
            views.append(View(name, scale, metric, np.sort(order[:count])))
    return views


def _gene_variances(values: np.ndarray) -> dict[str, np.ndarray]:
    """The most variable genes often all follow one factor, such as purity or a batch.

    So genes are also ranked by the variance that the first principal component leaves.
    """
    total = np.einsum("ij,ij->j", values, values)
    first = unit_length(principal_components(values, 1)[0], 0)
    return {"variance": total, "residual variance": total - (first @ values) ** 2}


def rescale(logs: np.ndarray, kind: str, scale: str) -> np.ndarray:
    if scale == "rank":
        return rank_rows(logs)
    if scale == "log":
        return logs
    if kind == "intensities":
        return np.exp2((logs - logs.max()) * np.float32(POWERS[scale]))
    return np.copysign(np.sqrt(np.abs(logs)), logs) if scale == "root" else logs


def embed(profiles: Profiles, view: View, rng: np.random.Generator) -> np.ndarray:
    """Coordinates, axes by objects, whose distances are those of the view."""
    if view.sources:
        pairs = zip(profiles.sources, view.sources, strict=True)
        points = [embed(source, part, rng).T for source, part in pairs]
        joined = side_by_side(points, [source.weight for source in profiles.sources])
        return principal_components(joined, COMPONENTS)
    values = rescale(profiles.values.take(view.features, axis=1), profiles.kind, view.scale)
    if view.metric == "correlation":
        values = unit_length(centred(values, 1), 1)
    elif view.metric == "cosine":
        values = unit_length(centred(values, 0), 1)
    elif view.metric == "weighted":
        values = values * np.exp2(rng.uniform(-0.5, 0.5, values.shape[1])).astype(np.float32)
    if profiles.kind == "genes":  # small modules lie in the weak components, so all are kept
        return np.ascontiguousarray(unit_length(values, 1).T)
    return principal_components(values, COMPONENTS)


def side_by_side(sources: list[np.ndarray], weights: list[float] | None = None) -> np.ndarray:
    """Centred objects by features, each source with its weight as its total variance."""
    pairs = zip(sources, weights or [1.0] * len(sources), strict=True)
    return np.hstack([values / (np.linalg.norm(values) or 1) * w**0.5 for values, w in pairs])


def overview(profiles: Profiles) -> np.ndarray:
    """Samples by axes. Coordinates stay, and the rest go by the correlation of centred genes."""
    points = centred(profiles.values, 0)
    if profiles.kind != "plain":
        points = unit_length(centred(points, 1), 1)
    return principal_components(points, COMPONENTS).T


def join_sources(sources: list[Profiles]) -> Profiles:
    points = [overview(source) for source in sources]
    joined = side_by_side(points, [source.weight for source in sources])
    return Profiles(joined, "plain", tuple(sources))
