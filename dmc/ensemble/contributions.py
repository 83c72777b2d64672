"""What each of several sources brings: its own clusters, and whether it is to count at all."""

import logging
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from dmc.ensemble.arrays import centred, principal_components, unit_length
from dmc.ensemble.objects import most_variable
from dmc.ensemble.search import EnsembleSearch
from dmc.ensemble.sources import SOURCE, Source
from dmc.ensemble.stand_ins import LEAST_SHARED, stand_in
from dmc.errors import InputError
from dmc.io.labels import listed

log = logging.getLogger(__name__)

LEAST_FOR_NOISE = 6  # samples: in fewer, real data often look like noise too


def without_noise(search: EnsembleSearch) -> EnsembleSearch:
    """Leave out sources with neither correlated features nor clusters, unless that is all."""
    cohort, noise = search.cohort, []
    if len(cohort.sources) == 1 or len(cohort.preprocessed.samples) < LEAST_FOR_NOISE:
        return search
    for source in cohort.sources:
        table = cohort.preprocessed.values[source.rows, source.present].T
        if is_noise(table[:, most_variable(table)], search.settings.seed):
            alone, present = _alone(search, source, None)
            if not alone.run(present).structure.found:
                noise.append(source.name)
    if len(noise) in (0, len(cohort.sources)):
        return search
    log.warning("Left out of the clustering, since they look like noise: %s", listed(noise))
    kept = [source for source in cohort.sources if source.name not in noise]
    if len(kept) > 1:  # again, now that the noise has no say in who is whose neighbour
        stand_in(cohort.preprocessed.values, kept)
    return replace(search, cohort=cohort._replace(sources=kept))


def is_noise(values: np.ndarray, seed: int) -> bool:
    """Whether features, in columns, go together hardly more than when each is shuffled."""
    shapes = unit_length(centred(values, 0), 0)
    shuffled = np.random.default_rng(seed).permuted(shapes, axis=0)
    real, chance = (np.linalg.norm(principal_components(x, 1)) for x in (shapes, shuffled))
    return bool(real < 1.1 * chance)


def measured_samples(search: EnsembleSearch) -> np.ndarray | None:
    """The positions of the samples that a source in use has, or None if that is all."""
    cohort = search.cohort
    present = np.any([source.present for source in cohort.sources], axis=0)
    if present.all():
        return None
    samples = cohort.preprocessed.samples
    names = listed(list(cohort.matrix.samples[samples[~present]]))
    log.warning("Samples without a cluster, since only those sources have them: %s", names)
    return samples[present]


def _alone(
    search: EnsembleSearch, source: Source, ks: list[int] | None
) -> tuple[EnsembleSearch, np.ndarray]:
    """A search of one source, and the positions of its samples."""
    cohort, settings = search.cohort._replace(sources=[source]), search.settings
    alone = EnsembleSearch(
        search.runner, cohort, "samples", search.pool, settings._replace(n_clusters=ks)
    )
    return alone, cohort.preprocessed.samples[source.present]


def describe_sources(
    search: EnsembleSearch, sources: list[Source], labels: np.ndarray, markers: pd.DataFrame
) -> pd.DataFrame:
    from sklearn.metrics import adjusted_rand_score

    clustered = labels[search.cohort.preprocessed.samples] >= 0
    used = {source.name: int(source.present[clustered].sum()) for source in search.cohort.sources}
    rows = {}
    for source in sources:
        present = search.cohort.preprocessed.samples[source.present]
        placed = present[labels[present] >= 0]
        alone, _ = _alone(search, source, [len(set(labels[placed]))])
        agreement = np.nan
        if len(placed) >= LEAST_SHARED:
            with suppress(InputError):  # it has too few distinct samples for so many clusters
                own = alone.run(placed).consensus.labels[placed]
                agreement = adjusted_rand_score(own, labels[placed])
        rows[source.name] = {
            "samples": len(present),
            "features": source.rows.stop - source.rows.start,
            "agreement": agreement,
            "weight": used.get(source.name, 0) / sum(used.values()),
            "markers": int(markers["is_marker"][markers[SOURCE] == source.name].sum()),
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(SOURCE)
