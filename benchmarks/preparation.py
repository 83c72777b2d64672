"""Preprocessing: batches beside ComBat, and the memory that single-cell data take.

ComBat's rows need the package `combat`.
"""

import argparse
import contextlib
import logging
import resource
import time
import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import dmc
from benchmarks.common import SHARED, print_table, run_parts
from benchmarks.ensemble_quality import cancer_sets
from dmc.io.convert import as_matrix
from dmc.preprocess.api import preprocess

DRAWS = 3  # of random batches, for each cancer set
SUBTYPES = {"LumA": "luminal", "LumB": "luminal", "Her2": "HER2", "Basal": "basal"}


def breast_cohorts():
    """The three cohorts on their common genes, with each sample's cohort and subtype."""
    frames, subtypes = {}, []
    for name in ("vdx", "nki", "expo"):
        folder = SHARED / "data" / "cohorts"
        frame = dmc.read_matrix(folder / f"breast_{name}.tsv.gz")
        frames[name] = frame[~frame.index.duplicated()]
        sheet = pd.read_csv(folder / f"breast_{name}_samples.tsv", sep="\t", index_col=0)
        subtypes += sheet["pam50_computed"].map(SUBTYPES)[frame.columns].tolist()
    joined = pd.concat(frames, axis=1, join="inner")
    return joined.to_numpy(), joined.columns.get_level_values(0).to_numpy(), pd.Series(subtypes)


def centre_each(values, batch):
    frame = pd.DataFrame(values.T)
    return (frame - frame.groupby(batch).transform("mean")).to_numpy().T


def combat(values, batch):
    from combat.pycombat import pycombat

    frame = pd.DataFrame(values.T)  # it takes no missing cells
    filled = frame.fillna(frame.groupby(batch).transform("mean")).T.astype(float)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        return pycombat(filled[filled.std(axis=1) > 0], list(batch)).to_numpy()


def corrections(values, batch, k):
    """The ensemble's labels after each way to treat the batches."""
    yield "no correction", dmc.cluster_ensemble(values, k, n_jobs=1).labels
    yield "`batch=`", dmc.cluster_ensemble(values, k, batch=batch, n_jobs=1).labels
    for name, correct in ("each batch centred", centre_each), ("ComBat", combat):
        try:
            yield name, dmc.cluster_ensemble(correct(values, batch), k, n_jobs=1).labels
        except ImportError:
            continue


def with_batches(values, rng):
    """Logs in three random batches, each with its own shift and stretch of every gene."""
    logs = preprocess(as_matrix(values))
    values, batch = logs.values + logs.offsets, rng.permutation(values.shape[1]) % 3
    means, spreads = values.mean(1, keepdims=True), values.std(1, keepdims=True)
    shifts = spreads * rng.normal(size=(len(values), 3))
    stretches = rng.lognormal(0, 0.25, (len(values), 3)) * rng.lognormal(0, 0.25, 3)
    return means + (values - means) * stretches[:, batch] + shifts[:, batch], batch


def batches(_):
    values, cohort, subtype = breast_cohorts()
    known, rows = subtype.notna().to_numpy(), {}
    for name, labels in corrections(values, cohort, 3):
        biology = adjusted_rand_score(labels[known], subtype[known])
        rows[name] = [adjusted_rand_score(labels, cohort), biology]
    scores, rng = {name: [] for name in rows}, np.random.default_rng(0)
    for values, classes in [*cancer_sets().values()] * DRAWS:
        values, batch = with_batches(values, rng)
        for name, labels in corrections(values, batch, int(classes.max()) + 1):
            scores[name].append([adjusted_rand_score(labels, truth) for truth in (batch, classes)])
    print_table(
        ["Correction", "Breast: cohort", "Breast: subtype", "18 sets: batch", "18 sets: class"],
        [[n, *(f"{x:.3f}" for x in (*rows[n], *np.mean(scores[n], axis=0)))] for n in rows],
    )


def single_cells(count, genes=20_000, types=8):
    """Counts at 6% density, genes by cells, in which each type has 50 markers."""
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(-4.06, 1.8, genes), (types, 1))
    for kind, markers in enumerate(rng.choice(genes, (types, 50), replace=False)):
        means[kind, markers] += 1.5
    kinds, room = np.arange(count) % types, int(0.07 * genes * count)
    data, indices, starts = np.empty(room, np.float32), np.empty(room, np.int32), [0]
    urns = [np.repeat(np.arange(genes), np.rint(1000 * row).astype(int)) for row in means]
    for kind in kinds:
        reads = rng.integers(len(urns[kind]), size=int(means[kind].sum() * rng.lognormal(0, 0.3)))
        found, counts = np.unique(urns[kind][reads], return_counts=True)
        starts.append(starts[-1] + len(found))
        indices[starts[-2] : starts[-1]], data[starts[-2] : starts[-1]] = found, counts
    parts = data[: starts[-1]], indices[: starts[-1]], np.array(starts, np.int32)
    return sparse.csc_array(parts, shape=(genes, count)), kinds


def cells(args):
    """The peak is the whole process's, with the caller's own copy of the matrix."""
    matrix, kinds = single_cells(args.cells)
    start = time.perf_counter()
    if args.method == "ensemble":
        result = dmc.cluster_ensemble(matrix)
        found = f"k = {result.n_clusters}, ARI {adjusted_rand_score(result.labels, kinds):.3f}"
    elif args.method == "discover":
        found = f"{len(dmc.discover(matrix))} biclusters"
    else:
        found = repr(preprocess(as_matrix(matrix)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    density = matrix.nnz / np.prod(matrix.shape)
    print(f"{density:.1%} filled: {time.perf_counter() - start:.0f} s, {peak:.2f} GB; {found}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=30_000, metavar="N")
    parser.add_argument(
        "--method", choices=("discover", "ensemble", "preprocess"), default="discover"
    )
    run_parts({"batches": batches, "cells": cells}, parser, ["batches"])
