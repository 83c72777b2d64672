"""The clustering ensemble: its quality and ablation, speed, scaling and memory.

    python -m benchmarks.ensemble [PART ...]

The peers `consensusclustering` and `cchbgf` are measured if they can be imported.
"""

import argparse
import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import cohorts
from benchmarks import ensemble_quality as quality
from benchmarks import ensemble_studies as studies
from benchmarks.common import DMC, peak_memory, print_table, run_parts, timed
from benchmarks.ensemble_variants import validation
from dmc.ensemble.api import cluster_ensemble
from dmc.execution.connect import quiet_dask
from dmc.execution.processes import local_workers


def objects(n):
    """200 features, in five subtypes."""
    return cohorts.subtypes(0, n, 5, genes=200, effect=2.5)[0]


def on_one_core(job):
    """Wall and CPU seconds."""
    start = time.process_time()
    return np.array([timed(job)[0], time.process_time() - start])


def speed():
    """Whole runs with k chosen, markers and verdict included, against the peer's fit alone."""
    cluster_ensemble(objects(600), n_jobs=1)  # loads or compiles the kernels
    cancer = [values for values, _ in quality.cancer_sets().values()]
    # At 2,000 objects the peer needs minutes for nine k. Two give HCE less to share between them.
    workloads = (("the 18 cancer sets", cancer, None), ("2,000 x 200", [objects(2000)], [4, 5]))
    header = ("Input", "k", "HCE, s", "`consensusclustering`, s", "Ratio", "Ratio of CPU")
    print_table(header, (race(*workload) for workload in workloads))


def race(name, matrices, ks):
    ours, theirs = np.zeros(2), np.zeros(2)
    for values in matrices:
        ours += on_one_core(lambda v=values: cluster_ensemble(v, ks or "auto", n_jobs=1))
        if quality.ConsensusClustering:
            theirs += on_one_core(lambda v=values: quality.monti(v, 0, ks))
        else:
            theirs += np.nan
    return name, ks or "auto", ours[0], theirs[0], *(theirs / ours)


def scaling():
    cluster_ensemble(objects(600), n_jobs=1)
    small, large = (
        on_one_core(lambda v=v: cluster_ensemble(v, n_jobs=1)) for v in map(objects, (2000, 20000))
    )
    header = ("2,000 objects, s", "20,000 objects, s", "Ratio", "Ratio of CPU")
    print_table(header, [(small[0], large[0], *(large / small))])


def workers():
    values, seconds, labels = objects(20000), [], []
    for count in (1, 2):
        with quiet_dask(), local_workers(count) as client:
            cluster_ensemble(objects(600), client=client)
            best, result = timed(lambda c=client: cluster_ensemble(values, client=c), repeats=2)
        seconds.append(best)
        labels.append(result.labels)
    row = (*seconds, seconds[0] / seconds[1], np.array_equal(*labels))
    print_table(("20,000 objects: 1 worker, s", "2 workers, s", "Ratio", "Same labels"), [row])


def deep_counts():
    logs, _ = cohorts.subtypes(0, 1100, 5, genes=30000)
    return cohorts.sequenced(0, logs, np.random.default_rng(0).lognormal(0, 0.4, 1100))


def memory():
    """The peak of a whole `dmc ensemble` process, reading and saving included."""
    inputs = {
        "20,000 objects x 200": "objects(20000)",
        "counts, 60,000 genes x 1,100": "deep_counts()",
    }
    rows = []
    for name, call in inputs.items():
        with tempfile.TemporaryDirectory() as folder:
            # Made in another process, since a child's peak starts from its parent's size.
            file = Path(folder, "matrix.npy")
            make = f"from benchmarks.ensemble import *; np.save(sys.argv[1], {call})"
            peak_memory([sys.executable, "-c", make, file])
            command = [*DMC, "ensemble", file, "-o", Path(folder, "out")]
            seconds, peak = timed(lambda c=command: peak_memory([*c, "-q", "-j", "1"]))
        rows.append((name, peak, seconds))
    print_table(("Input", "Peak GB", "Seconds on one core"), rows)


PARTS = {
    part.__name__: lambda _, part=part: part()
    for part in (
        memory,
        quality.ablation,
        quality.operators,
        quality.evolutions,
        validation,
        quality.simulations,
        quality.many_classes,
        quality.verdicts,
        studies.nulls,
        studies.small_cohorts,
        studies.nesting,
        studies.false_splits,
        studies.other_cohorts,
        studies.sources,
        studies.second_cohorts,
        studies.gene_groups,
        speed,
        scaling,
        workers,
    )
}


def main():
    logging.getLogger("dmc").setLevel(logging.ERROR)
    with threadpool_limits(1):
        run_parts(PARTS, argparse.ArgumentParser(description=__doc__))


if __name__ == "__main__":
    main()
