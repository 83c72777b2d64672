"""What a user might run in place of `dmc discover`. Each gives (rows, columns), best first.

Run as a script, this is the child process of `run`, and needs neither dmc nor scikit-learn.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

MEMORY_CAP = 6e9


def logs(matrix):
    """The genes that vary, on a log scale: counts at one depth, and intensities."""
    from dmc.io.scale import detect_scale

    values = matrix.to_numpy(float)
    kind = detect_scale(values).kind
    if kind == "counts":
        depths = values.sum(axis=0)
        values = np.log2(values / depths * np.median(depths) + 1)
    elif kind == "linear":
        values = np.log2(np.maximum(values, values[values > 0].min()))
    spreads = values.std(axis=1)
    genes = np.sort(np.argsort(-spreads)[: min(np.count_nonzero(spreads > 1e-9), 13_000)])
    return values[genes], genes


def z_scores(values):
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def upper_side(profile):
    """The samples above the cut that leaves least variance within the two sides."""
    order, below = np.argsort(profile), np.arange(1, len(profile))
    between = (profile[order] - profile.mean()).cumsum()[:-1] ** 2 / (below * below[::-1])
    return order[between.argmax() + 1 :]


def from_labels(values, genes, labels):
    """Clusters of five genes or more, those whose mean profile carries most variance first."""
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    standard = z_scores(values)
    found = [(rows, standard[rows].mean(axis=0)) for rows in groups if len(rows) >= 5]
    found.sort(key=lambda pair: -pair[1].var() * np.log(len(pair[0])))
    return [(genes[rows], upper_side(profile)) for rows, profile in found]


def k_means(matrix):
    from sklearn.cluster import KMeans

    values, genes = logs(matrix)
    count = min(300 if values.shape[1] > 100 else 50, len(genes) // 8)
    labels = KMeans(count, random_state=0).fit_predict(z_scores(values))
    return from_labels(values, genes, labels)


def average_linkage(matrix):
    from scipy.cluster.hierarchy import fcluster, linkage

    values, genes = logs(matrix)
    labels = fcluster(linkage(values, "average", "correlation"), 0.3, "distance")  # r = 0.7
    return from_labels(values, genes, labels)


def fast_ica(matrix):
    from sklearn.decomposition import FastICA

    values, genes = logs(matrix)
    model = FastICA(min(100, min(values.shape) // 2), random_state=0)
    with warnings.catch_warnings(action="ignore"):  # the noise components never converge
        sources = z_scores(model.fit_transform(values - values.mean(axis=1, keepdims=True)).T)
    order = np.argsort(-model.mixing_.var(axis=0))
    return [(genes[np.abs(sources[k]) > 5], upper_side(model.mixing_[:, k])) for k in order]


SIMPLE = {"FastICA": fast_ica, "k-means": k_means, "Average linkage": average_linkage}


def run(python, name, cap, matrix, wanted="found"):
    """A package's findings, or the processor seconds of its search. None if it failed."""
    values, genes = logs(matrix)
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0)
        table.to_csv(Path(folder, "matrix.tsv"), sep="\t")
        try:
            command = [python, "-I", __file__, name, str(cap)]
            subprocess.run(command, cwd=folder, timeout=10 * cap, check=True, capture_output=True)
        except subprocess.SubprocessError as error:
            print(f"{name} on {values.shape}: {type(error).__name__}", file=sys.stderr)
            return None
        seconds, answer = json.loads(Path(folder, "answer.json").read_text())
    if wanted == "seconds":
        return seconds
    if name == "PyWGCNA":
        return from_labels(values, genes, np.array(answer))
    return [(genes[rows], columns) for rows, columns in answer]


def _unpast():
    from unpast.run_unpast import unpast

    start = time.process_time()
    found = unpast("matrix.tsv", out_dir="out")
    sides = (found.get(side, []) for side in ("genes", "samples"))
    pairs = [[[int(n[1:]) for n in names] for names in pair] for pair in zip(*sides, strict=True)]
    return time.process_time() - start, pairs


def _wgcna():
    import PyWGCNA

    table = pd.read_csv("matrix.tsv", sep="\t", index_col=0)
    start = time.process_time()
    model = PyWGCNA.WGCNA(name="run", geneExp=table.T, minModuleSize=5, save=False)
    model.findModules()
    return time.process_time() - start, model.datExpr.var["moduleLabels"].astype(int).tolist()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[2]),) * 2)
    resource.setrlimit(resource.RLIMIT_AS, (int(MEMORY_CAP),) * 2)
    Path("answer.json").write_text(
        json.dumps({"UnPaSt": _unpast, "PyWGCNA": _wgcna}[sys.argv[1]]())
    )
