"""The ensemble's parameters, checked before any work starts."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from dmc.criteria import check_count
from dmc.errors import InputError, option
from dmc.io.labels import counted

POPULATION_SIZE = 6
MAX_GENERATIONS = 50
AUTO_CLUSTERS, MOST_AUTO_CLUSTERS = 10, 20
MANY_CLUSTERS = 8  # evidence for this many makes "auto" look further
MOST_CLUSTERS = 500
MANY_GENE_GROUPS = (20, 40, 80, 160, 300)
LEAST_GENES_PER_GROUP = 12  # on average, with "auto"
PAPER_KS = (3, 4, 5)
AXES = ("samples", "genes")
POOLS = EVOLUTIONS = ("default", "paper")


class Settings(NamedTuple):
    n_clusters: list[int] | None  # None: "auto"
    seed: int
    population_size: int
    max_generations: int
    evolution: str = "default"


def check_settings(
    n_clusters: Any,
    random_state: Any,
    population_size: int,
    max_generations: int,
    evolution: str = "default",
) -> Settings:
    if evolution not in EVOLUTIONS:
        raise InputError(f"{option('evolution')} must be 'default' or 'paper', not {evolution!r}")
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        random_state = int.from_bytes(random_state.bytes(4))
    return Settings(
        _check_clusters(n_clusters),
        check_count("random_state", random_state, 0),
        check_count("population_size", population_size, 1),
        check_count("max_generations", max_generations, 0),
        evolution,
    )


def describe_settings(settings: Settings, pool: str | list[Any]) -> dict[str, Any]:
    """As JSON, under the names of the parameters."""
    ks = settings.n_clusters
    return {
        "n_clusters": "auto" if ks is None else ks[0] if len(ks) == 1 else ks,
        "pool": pool if isinstance(pool, str) else [repr(member) for member in pool],
        "evolution": settings.evolution,
        "population_size": settings.population_size,
        "max_generations": settings.max_generations,
        "random_state": settings.seed,
    }


def _check_clusters(n_clusters: Any) -> list[int] | None:
    if isinstance(n_clusters, str) and n_clusters == "auto":
        return None
    if isinstance(n_clusters, Integral):
        ks = [check_count("n_clusters", int(n_clusters), 1)]
    elif isinstance(n_clusters, Iterable) and not isinstance(n_clusters, str):
        ks = sorted({check_count("each of n_clusters", k, 2) for k in n_clusters})
    else:
        ks = []
    if not ks or isinstance(n_clusters, bool):
        raise InputError(
            f"n_clusters must be a whole number, a list of them or 'auto', not {n_clusters!r}"
        )
    if ks[-1] > MOST_CLUSTERS:
        raise InputError(f"n_clusters can be at most {MOST_CLUSTERS}, not {ks[-1]}")
    return ks


def check_pool(pool: Any) -> str | list[Any]:
    if isinstance(pool, str) and pool in POOLS:
        return pool
    if not isinstance(pool, list | tuple) or not pool:
        raise InputError(f"pool must be 'default', 'paper' or a list of clusterers, not {pool!r}")
    for member in pool:
        if isinstance(member, type) or not all(
            hasattr(member, name) for name in ("fit_predict", "get_params")
        ):
            raise InputError(f"a pool member must be a scikit-learn clusterer, not {member!r}")
    return list(pool)


def clusters_to_try(asked: list[int] | None, auto: Sequence[int], n: int, noun: str) -> list[int]:
    """A list or "auto" is cut to what the number of objects allows."""
    ks = [k for k in asked or auto if k <= n]
    if not ks:
        raise InputError(f"cannot form {(asked or auto)[0]} clusters from {counted(n, noun)}")
    return ks


def auto_clusters(pool: str | list[Any], n: int, most: int = AUTO_CLUSTERS) -> Sequence[int]:
    """Up to `most`, as long as clusters can have three objects each."""
    return PAPER_KS if pool == "paper" else range(2, max(2, min(most, n // 3)) + 1)


def many_gene_groups(n: int) -> list[int]:
    return [k for k in MANY_GENE_GROUPS if k * LEAST_GENES_PER_GROUP <= n]


def clusters_to_build(
    pool: str | list[Any], asked: list[int] | None, ks: list[int], n: int
) -> list[int]:
    """The paper's pool has three numbers of clusters, around the one that is asked for."""
    if pool == "paper" and asked and len(ks) == 1:
        first = max(2, ks[0] - 1)
        return [k for k in range(first, first + 3) if k <= n] or ks
    return ks
