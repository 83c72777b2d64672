"""Which sample annotations go with each bicluster or cluster."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from dmc.enrichment.annotations import Annotations, Sheet, annotations_of
from dmc.enrichment.groups import Groups, Result, Source, open_result, sample_groups, score_batches
from dmc.enrichment.ranks import SortedRows, rank_tests, ranked
from dmc.enrichment.statistics import BATCH, adjust, check_fdr, incidence, overlaps, p_values
from dmc.enrichment.survival import log_rank_each

COLUMNS = ["annotation", "kind", "test", "value", "inside", "outside", "correlation", "p_value"]
Tests = tuple[pd.DataFrame, int]  # those whose p-value is within the FDR, and the number of all


def associate(
    result: Source,
    samples: Sheet | None = None,
    *,
    survival: Sequence[str] | None = None,
    fdr: float = 0.05,
) -> pd.DataFrame:
    """Find the sample annotations that go with each bicluster or cluster.

    The matrix file's own sample fields are always tested, and so is depth if it held counts.

    Parameters
    ----------
    result : Biclusters, Ensemble, or the folder of one
    samples : path or DataFrame, optional
        A sample sheet, joined to the samples by name.
    survival : (str, str), optional
        The columns of follow-up times and of events (1, or 0 for a censored time).
    fdr : float
        The false discovery rate (Benjamini and Hochberg), over all the tests together.

    Returns
    -------
    DataFrame
        A row for each association that passes. `annotation` and `kind` say what was tested.
        `value` is a level of a categorical annotation, and "higher" or "lower" for a numeric
        one. `p_value` and `fdr` are before and after correction. The rest depends on `test`:

        - "membership" compares the group's samples with the others. `inside` and `outside`
          are the level's shares, or the medians.
        - "score" compares its genes' mean in each sample with the annotation. `correlation` is
          Spearman's, and negative if the genes are low at that level.
        - "log-rank" gives "shorter" or "longer" survival as `value`. `inside` and `outside`
          are the events observed over those expected.
    """
    opened = open_result(result)
    return associations(opened, annotations_of(opened, samples, survival), fdr)


def associations(
    result: Result,
    annotations: Annotations,
    fdr: float,
    scored: Iterable[tuple[int, np.ndarray]] | None = None,
) -> pd.DataFrame:
    """The table of `associate`. `scored` is the result's `score_batches`, if they are at hand."""
    check_fdr(fdr)
    groups = sample_groups(result)
    parts = list(membership_tests(groups, annotations, fdr))
    if annotations.names:
        for first, scores in score_batches(result) if scored is None else scored:
            for table, count in score_tests(scores, annotations, fdr):
                parts.append((table.assign(list=table["list"] + first), count))
    if not (found := [table for table, _ in parts if len(table)]):
        return pd.DataFrame(columns=[groups.noun, *COLUMNS, "fdr"])
    table = pd.concat(found, ignore_index=True)
    table["fdr"] = adjust(table["p_value"].to_numpy(), sum(count for _, count in parts))
    table = table[table["fdr"] <= fdr].sort_values(["list", "p_value"], ignore_index=True)
    table[groups.noun] = groups.labels[table["list"].to_numpy()]
    return table.reindex(columns=[groups.noun, *COLUMNS, "fdr"])


def membership_tests(groups: Groups, annotations: Annotations, most: float) -> Iterator[Tests]:
    for name, levels in annotations.categorical.items():
        if (known := groups.eligible & (levels.codes >= 0)).any():
            table, count = level_tests(groups.members[:, known], levels[known], most)
            yield table.assign(annotation=name, kind="categorical", test="membership"), count
    for name, values in annotations.numeric.items():
        if (known := groups.eligible & ~np.isnan(values)).any():
            table, count = number_tests(groups.members[:, known], values[known], most)
            yield table.assign(annotation=name, kind="numeric", test="membership"), count
    for name, survival in annotations.survival.items():
        known = groups.eligible & survival.known
        tested = two_sided(members := groups.members[:, known])
        table = log_rank_each(survival.of(known), members[tested]).assign(list=tested)
        table["value"] = np.where(table["inside"] > table["outside"], "shorter", "longer")
        table = table[table["p_value"] <= most]
        yield table.assign(annotation=name, kind="survival", test="log-rank"), len(tested)


def two_sided(groups: sparse.csr_array) -> np.ndarray:
    """The groups with samples both inside and outside."""
    sizes = np.diff(groups.indptr)
    return np.flatnonzero((sizes > 0) & (sizes < groups.shape[1]))


def level_members(levels: pd.Categorical) -> tuple[sparse.csr_array, np.ndarray]:
    """Samples by levels, and the levels' names, for those that more than one sample has."""
    known = np.flatnonzero(levels.codes >= 0)
    members = incidence(known, levels.codes[known], (len(levels), len(levels.categories)))
    repeated = members.sum(axis=0) > 1
    return members[:, repeated], levels.categories.to_numpy(object)[repeated]


def level_tests(groups: sparse.csr_array, levels: pd.Categorical, most: float) -> Tests:
    """The hypergeometric test of each level in each group."""
    tested, (members, names) = two_sided(groups), level_members(levels)
    pairs = pd.concat(overlaps(groups[tested], members, most), ignore_index=True)
    table = pd.DataFrame(
        {
            "list": tested[pairs["list"]],
            "value": names[pairs["term"]],
            "inside": pairs["overlap"] / pairs["list_size"],
            "outside": (pairs["term_size"] - pairs["overlap"]) / (len(levels) - pairs["list_size"]),
            "p_value": p_values(pairs, len(levels)),
        }
    )
    return table[table["p_value"] <= most], len(tested) * len(names)


def number_tests(groups: sparse.csr_array, values: np.ndarray, most: float) -> Tests:
    """Mann and Whitney's test of each group against the other samples."""
    tested = two_sided(groups)
    correlation, p = rank_tests(groups[tested], ranked(values))
    table = pd.DataFrame({"list": tested, "value": direction(correlation[0]), "p_value": p[0]})
    table = table[table["p_value"] <= most]
    inside, outside = medians(groups[table["list"].to_numpy()], values)
    return table.assign(inside=inside, outside=outside), len(tested)


def score_tests(scores: np.ndarray, annotations: Annotations, most: float) -> Iterator[Tests]:
    """Rank tests of each group's scores, against each level and each number."""
    in_order = SortedRows(scores)
    all_ranks = in_order.ranks(np.ones(scores.shape[1], bool))

    def test(name: str, known: np.ndarray, weights: sparse.csr_array) -> Tests:
        correlation, p = rank_tests(weights, all_ranks if known.all() else in_order.ranks(known))
        group, row = np.nonzero(p <= most)
        found = {"correlation": correlation[group, row], "p_value": p[group, row], "row": row}
        return pd.DataFrame({"list": group, **found, "annotation": name, "test": "score"}), p.size

    for name, levels in annotations.categorical.items():
        members, names = level_members(levels)
        table, count = test(name, levels.codes >= 0, members.T)
        if len(names) == len(levels.categories) == 2:  # one test, seen from both sides
            table, count = table[table["correlation"] > 0], count // 2
        yield table.assign(kind="categorical", value=names[table["row"]]), count
    for name, values in annotations.numeric.items():
        table, count = test(name, ~np.isnan(values), sparse.csr_array(ranked(values).centred))
        yield table.assign(kind="numeric", value=direction(table["correlation"].to_numpy())), count


def direction(correlation: np.ndarray) -> np.ndarray:
    return np.where(correlation > 0, "higher", "lower")


def medians(groups: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """The median inside each group, and outside it."""
    found, step = np.empty((2, groups.shape[0])), max(1, BATCH // len(values))
    for start in range(0, groups.shape[0], step):
        inside = groups[start : start + step].toarray() > 0
        sides = np.where([inside, ~inside], values, np.nan)
        found[:, start : start + step] = np.nanmedian(sides, axis=2)
    return found
