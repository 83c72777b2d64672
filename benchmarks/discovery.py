"""How well, and how fast, `dmc.discover` does with its defaults, on one core.

UnPaSt and PyWGCNA run in the interpreter that --peers names, under caps on time and memory.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import dmc
from benchmarks import discovery_peers
from benchmarks.common import peak_memory, print_table, run_parts, shared_script, timed
from dmc.execution.connect import quiet_dask
from dmc.execution.processes import local_workers

findings, simulated = shared_script("findings"), shared_script("simulated")
scores, workloads = shared_script("discovery"), shared_script("workloads")
discover = partial(dmc.discover, n_jobs=1, progress=False)
PACKAGES = "UnPaSt", "PyWGCNA"

# `workloads.planted` arguments. The first is `compendium`; the others have 25 times its samples,
# with blocks of the same width, and of the same share of the samples.
LARGE = {
    "compendium": ((20_000, 200), 30, (300, 15), 0.03),
    "20,000 x 5,000, 15 wide": ((20_000, 5000), 30, (300, 15), 0.03),
    "20,000 x 5,000, 375 wide": ((20_000, 5000), 30, (300, 375), 0.03),
}
# A process of its own, so that the peak is that of one matrix and one run.
CHILD = """
import json, sys, time, numpy, dmc
values = numpy.load(sys.argv[1])
dmc.discover(values[:2000, :100], n_jobs=1, progress=False)
start = time.perf_counter()
result = dmc.discover(values, n_jobs=1, progress=False)
seconds = time.perf_counter() - start
with open(sys.argv[2], "w") as file:
    json.dump([seconds, result.rows.to_lists(), result.columns.to_lists()], file)
"""


def positions(result):
    return [(bicluster.rows, bicluster.columns) for bicluster in result]


def recovery(args):
    def row(sigma):
        cases = (scores.noisy(sigma, seed) for seed in range(args.first_seed, args.first_seed + 5))
        each = [scores.recovery(positions(discover(matrix)), truth) for matrix, truth in cases]
        return sigma, float(np.mean(each)), min(each)

    print_table(["Sigma", "Recovery, mean of 5 seeds", "Worst"], map(row, (0.1, 0.2, 0.3, 0.5)))


def biology(args):
    """The scores against known biology. A peer that passed a cap on some data has a dash there."""
    finders = {"dmc": lambda matrix: positions(discover(matrix)), **discovery_peers.SIMPLE}
    if args.peers:
        finders |= {n: partial(discovery_peers.run, args.peers, n, args.cap) for n in PACKAGES}

    def scores_of(find):
        failed = []

        def guarded(matrix):
            found = find(matrix)
            failed.append(found is None)
            return found or [([], [])]  # the scores cannot take an empty list

        for label, score in findings.scores(guarded):
            if "matched by 300" not in label and "balance" not in label:  # these reuse a run
                incomplete = any(failed)
                failed.clear()
            yield label, "-" if incomplete else score

    columns = {n: dict(scores_of(f)) for n, f in finders.items() if n in (args.only or finders)}
    labels = next(iter(columns.values()))
    print_table(["Score", *columns], ([n, *(c[n] for c in columns.values())] for n in labels))


def speed(args):
    matrix = findings.table("compendia/ecoli.tsv.gz")
    discover(matrix)  # loads the kernels
    start = time.process_time()
    discover(matrix)
    rows = [("dmc", ours := time.process_time() - start, 1.0)]
    for name in PACKAGES if args.peers else ():
        seconds = discovery_peers.run(args.peers, name, args.cap, matrix, "seconds")
        rows.append((name, seconds or "-", seconds / ours if seconds else "-"))
    print_table(["ecoli", "Processor seconds", "Times dmc's"], rows)


def overlap(one, other):
    return len(np.intersect1d(one, other)) / len(np.union1d(one, other))


def honesty(args):
    def weakest(matrix, truth):
        found = positions(discover(matrix))
        return min(
            max((min(map(overlap, true, each)) for each in found), default=0.0) for true in truth
        )

    def signal(name, make):
        each = [weakest(*make(seed)) for seed in range(10)]
        return name, float(np.mean(each)), min(each)

    nulls = simulated.NULLS.items()
    empty = ((n, sum(not len(discover(make(s))) for s in range(20))) for n, make in nulls)
    print_table(["Nothing to find", "Empty results, of 20"], empty)
    header = ["Something to find", "Least Jaccard of genes or samples, mean of 10 seeds", "Worst"]
    print_table(header, (signal(*item) for item in simulated.SIGNALS.items()))


def seeds(args):
    """How many of the first 100 come back: with another seed, and with fewer samples."""

    def row(path):
        matrix = findings.table(path)
        first = discover(matrix, top=100)
        others = discover(matrix, seed=1), discover(matrix.sample(frac=0.9, axis=1, random_state=0))
        back = (
            sum(any(overlap(one.rows, each.rows) >= 0.5 for each in other) for one in first)
            for other in others
        )
        return Path(path).name.split(".")[0], *back

    paths = "compendia/ecoli.tsv.gz", "cohorts/leukemia.tsv.gz"
    print_table(["Of the first 100", "Another seed", "90% of the samples"], map(row, paths))


def workers(args):
    """On workers that are already running. The client and the scheduler share their cores."""
    values = np.ascontiguousarray(workloads.planted((20_000, args.samples), 30, (300, 15), 0.03))

    def seconds(**place):
        dmc.discover(values[:2000, :100], **place)
        return timed(partial(dmc.discover, values, progress=False, **place))[0]

    def on_workers(count):
        with quiet_dask(), local_workers(count) as client:
            return seconds(client=client)

    ways = {"threads": lambda count: seconds(n_jobs=count), "worker processes": on_workers}
    times = ((name, way(1), way(2)) for name, way in ways.items())
    header = [f"20,000 x {args.samples:,} on", "One, s", "Two, s", "Speed-up"]
    print_table(header, ((name, one, two, one / two) for name, one, two in times))


def planted_truth(shape, count, size):
    """Where `workloads.planted` put its biclusters: it does not say, so replay its draws."""
    (genes, samples), (height, width) = shape, size
    random = np.random.RandomState(0)
    for _ in range(genes):
        random.normal(size=samples)
    free, truth = list(random.permutation(genes)), []
    for index in range(count):
        rows = [free.pop() for _ in range(height)]
        columns = random.choice(samples, width, replace=False)
        random.normal(size=height + width)
        if index % 5 == 1:
            old_rows, old_columns = truth[-1]
            rows[: height // 2] = old_rows[: height // 2]
            unused = np.setdiff1d(np.arange(samples), old_columns)
            others = random.choice(unused, width - width // 2, replace=False)
            columns = np.r_[old_columns[: width // 2], others]
        random.random_sample(size)
        truth.append((rows, columns))
    return truth


def jaccard(one, other):
    shared = len(np.intersect1d(one[0], other[0])) * len(np.intersect1d(one[1], other[1]))
    return shared / (len(one[0]) * len(one[1]) + len(other[0]) * len(other[1]) - shared)


def large(args):
    def table():
        first = yardstick = None
        for name, case in LARGE.items():
            with tempfile.TemporaryDirectory() as folder:
                stored, answer = Path(folder, "matrix.npy"), Path(folder, "answer.json")
                matrix = workloads.planted(*case)
                yardstick = yardstick or workloads.yardstick(matrix)
                np.save(stored, np.ascontiguousarray(matrix))
                del matrix
                peak = peak_memory([sys.executable, "-c", CHILD, stored, answer])
                seconds, rows, columns = json.loads(answer.read_text())
            found, first = list(zip(rows, columns, strict=True)), first or seconds
            truth = planted_truth(*case[:3])
            hits = sum(any(jaccard(true, each) >= 0.95 for each in found) for true in truth)
            yield name, hits, len(found), seconds, seconds / yardstick, seconds / first, peak

    header = ["Matrix", "Found of 30", "Reported", "Seconds", "Compendium's yardsticks"]
    print_table([*header, "Times compendium", "Peak GB"], table())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0, help="of the noisy planted matrices")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with both packages")
    parser.add_argument("--cap", type=int, default=60, help="processor seconds for a peer's run")
    parser.add_argument("--only", action="append", metavar="METHOD", help="for biology")
    parser.add_argument("--samples", type=int, default=5000, metavar="N", help="for workers")
    logging.disable(logging.WARNING)
    parts = biology, speed, honesty, seeds, recovery, large, workers
    run_parts({part.__name__: part for part in parts}, parser)
