"""Finding the cluster, and the subgroup, of each sample of a second cohort."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.classifier import Classifier, Comparison, compare, train
from dmc.ensemble.data import EnsembleData
from dmc.ensemble.objects import most_variable
from dmc.ensemble.sources import all_samples
from dmc.ensemble.stacking import own_part
from dmc.errors import InputError, option
from dmc.io.labels import listed, preview, shown
from dmc.matrix import Matrix
from dmc.preprocess.api import LEAST_GENES
from dmc.preprocess.cohort import align, is_signed
from dmc.preprocess.preprocessed import Preprocessed

log = logging.getLogger(__name__)

LEAST_SHARED = 10
BLOCK = 5000  # samples
MOST_MEMBERS = 200  # of a cluster: more would not move its centroid
OVERLAP = ("genes", "shared_genes", "signature_genes", "shared_signature_genes")


class Pair(NamedTuple):
    """One source in both cohorts, as samples by the first's most variable genes."""

    old: np.ndarray
    positions: np.ndarray  # of the old samples
    new: np.ndarray

    def clusters(self, labels: np.ndarray) -> np.ndarray:
        """Those that the source has measured. `labels` is by position, -1 outside the group."""
        return np.setdiff1d(labels[self.positions], [-1])

    def train(self, labels: np.ndarray) -> Classifier:
        """A classifier for `clusters`."""
        clusters = self.clusters(labels)
        labels = labels[self.positions]
        used = (labels >= 0) & (pd.Series(labels).groupby(labels).cumcount() < MOST_MEMBERS)
        means = [self.old.mean(0, float), self.old.mean(0, float, where=(labels >= 0)[:, None])]
        return train(self.old[used], np.searchsorted(clusters, labels[used]), means)


def place(result: EnsembleData, given: dict[str, Matrix], recentre: bool) -> pd.DataFrame:
    firsts = _first_cohorts(result, given)
    names, places = all_samples(given)
    pairs, overlap = [], np.zeros(len(OVERLAP), int)
    for name, new in _without_noise(result, given).items():
        try:
            pair, counts = _pair(*firsts[name], result.labels, new, recentre)
        except InputError as error:
            if len(given) == 1:
                raise
            raise InputError(f"{shown(name)}: {error}") from error
        if len(given) > 1:
            values = np.full((len(names), pair.new.shape[1]), np.nan, np.float32)
            values[places[name]] = pair.new
            pair = pair._replace(new=values)
        pairs.append(pair)
        overlap += counts
    _warn_of_unmeasured(pairs, result.labels)
    table = _nearest(pairs, result.labels, np.arange(len(names))).set_axis(names.rename("name"))
    if result.nested:
        groups = table["cluster"].astype(str).where(table["cluster"] >= 0, "").to_numpy(object)
        for parent in result.nested_structure:  # parents come before their subgroups
            if (inside := np.flatnonzero(groups == parent)).size:
                found = _nearest(pairs, result.subgroup_labels(parent), inside)["cluster"]
                groups[inside] = [f"{parent}.{at}" if at >= 0 else parent for at in found]
        table["group"] = groups
    table.attrs["overlap"] = dict(zip(OVERLAP, overlap.tolist(), strict=True))
    return table


def _warn_of_unmeasured(pairs: list[Pair], labels: np.ndarray) -> None:
    measured = np.concatenate([pair.clusters(labels) for pair in pairs])
    if (unmeasured := np.setdiff1d(labels[labels >= 0], measured)).size:
        log.warning(
            "In the first cohort, the given sources have no sample of these clusters, so new"
            " samples of their kind may be placed in others: %s",
            preview([str(cluster) for cluster in unmeasured], 10),
        )


def _first_cohorts(
    result: EnsembleData, given: dict[str, Matrix]
) -> dict[str, tuple[Matrix, Preprocessed]]:
    records = result.preparation.get("sources")
    if not records:
        if len(given) > 1:
            raise InputError("these clusters come from one matrix, so give one")
        return dict.fromkeys(given, (result.matrix, result.preprocessed))
    if unknown := [name for name in given if name not in records]:
        fault = f"there is no source {shown(unknown[0])}" if unknown[0] else "name the source"
        raise InputError(f"{fault}: these clusters come from {listed(list(records))}")
    return {
        name: own_part(result.matrix, result.preprocessed, name, records[name]) for name in given
    }


def _without_noise(result: EnsembleData, given: dict[str, Matrix]) -> dict[str, Matrix]:
    """A source that had no say in the clusters has none in placing."""
    if result.sources is None:
        return given
    used = result.sources.index[result.sources["weight"] > 0]
    if not used.isin(list(given)).any():
        raise InputError(
            f"{listed(list(given))} looked like noise, and had no part in these clusters: they"
            f" come from {listed(list(used))}"
        )
    return {name: new for name, new in given.items() if name in used}


def _pair(
    matrix: Matrix, done: Preprocessed, labels: np.ndarray, new: Matrix, recentre: bool
) -> tuple[Pair, list[int]]:
    """With the counts of `OVERLAP`."""
    core = most_variable(done.values.T)
    done = replace(done, values=done.values[core], genes=done.genes[core])
    pair = Pair(done.values.T, done.samples, align(done, matrix, new, recentre).T)
    signature, shared = pair.train(labels).signature, ~np.isnan(pair.new).all(0)
    counts = [len(core), shared.sum(), len(signature), shared[signature].sum()]
    if counts[3] < _needed(signature):
        raise InputError(
            f"the new matrix has only {counts[3]} of the {counts[2]} genes that tell the clusters"
            f" apart, not counting repeated names: it names {listed(list(new.genes), 3)}, and the"
            f" clusters {listed(list(matrix.genes[done.genes]), 3)}"
        )
    if not recentre and len(core) >= LEAST_GENES and _needs_centring(done.values, new):
        raise InputError(
            "the clusters were found in centred values, such as z-scores or log ratios, and the new"
            " values are not centred: prepare them in the same way, or give"
            f" {option('recentre', True)}"
        )
    return pair, counts


def _needed(signature: np.ndarray) -> int:
    return min(LEAST_SHARED, (len(signature) + 1) // 2)


def _needs_centring(first: np.ndarray, new: Matrix) -> bool:
    """Whether the new genes have levels of their own, which the first cohort's had lost."""
    means = first.mean(1)
    was_centred = np.abs(means).mean() < 0.5 and is_signed(first[:, :: 1 + first.shape[1] // 50])
    return bool(was_centred and np.nanmedian(new.cells) > 2)


def _nearest(pairs: list[Pair], labels: np.ndarray, samples: np.ndarray) -> pd.DataFrame:
    """Sources count alike, among those that have measured both a sample and a cluster."""
    totals = np.zeros((len(Comparison._fields), len(samples), labels.max() + 1))
    counts = np.zeros(totals.shape[1:])
    for pair in pairs:
        if len(clusters := pair.clusters(labels)) < min(2, labels.max() + 1):
            continue
        model = pair.train(labels)
        known = ~np.isnan(pair.new[np.ix_(samples, model.signature)])
        measured = np.flatnonzero(known.sum(1) >= _needed(model.signature))
        for start in range(0, len(measured), BLOCK):
            block = measured[start : start + BLOCK]
            distance, *rest = compare(model, pair.new[samples[block]])
            totals[:, block[:, None], clusters] += [distance**2, *rest]
        counts[measured[:, None], clusters] += 1
    means = totals / counts.clip(1)
    nearest = np.where(counts > 0, means[0], np.inf).argmin(1)
    squares, fit, typical = means[:, np.arange(len(samples)), nearest]
    distance, fit = np.where(counts.any(1), [np.sqrt(squares), fit], np.nan)
    cluster = np.where(typical >= 0.5, nearest, -1)
    return pd.DataFrame({"cluster": cluster, "nearest": nearest, "fit": fit, "distance": distance})
