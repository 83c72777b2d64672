"""The exact miner on the reference workloads, beside any peer that is given."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import dmc
from benchmarks.common import DMC, SHARED, peak_memory, print_table, run_parts, shared_script, timed
from benchmarks.peers import run_authors, run_rinclose
from dmc.criteria import Criteria
from dmc.mining.search import load_kernels

workloads = shared_script("workloads")
EVERY = workloads.WORKLOADS | workloads.HARD
PEERS = {"rinclose": ("RIn-Close", run_rinclose), "authors": ("Authors' program", run_authors)}


def load(name: str) -> tuple[pd.DataFrame, Criteria]:
    fields = dict(vars(EVERY[name]))
    return fields.pop("load")(), Criteria(**fields)


def time_mining(
    matrix: pd.DataFrame, criteria: Criteria, jobs: int
) -> tuple[float, dmc.Biclusters]:
    job = partial(dmc.mine, matrix, **criteria.thresholds(), n_jobs=jobs, progress=False)
    seconds, _ = timed(job)
    return timed(job, repeats=9 if seconds < 0.5 else 3 if seconds < 5 else 1)


def speed(args: argparse.Namespace) -> None:
    budgets = json.loads((SHARED / "answers.json").read_text())
    peers = {key: peer for key, peer in PEERS.items() if getattr(args, key)}

    def rows() -> Iterator[list[object]]:
        for name in args.only or EVERY:
            matrix, criteria = load(name)
            seconds, result = time_mining(matrix, criteria, jobs=1)
            found = workloads.fingerprint((each.rows, each.columns) for each in result)
            count = len(result) if found == workloads.answer(name) else "WRONG"
            yardstick = min(workloads.yardstick(matrix) for _ in range(3))
            row = [name, "{:,} x {:,}".format(*matrix.shape), count, seconds, seconds / yardstick]
            row.append(budgets[name]["budget"])
            if peers:
                row.append(whole_process(name) if matrix.size <= args.peer_cells else "not run")
            for key, (_, run_peer) in peers.items():
                if matrix.size > args.peer_cells or criteria.min_change:
                    row += ["not run", ""]
                    continue
                theirs, outcome = run_peer(getattr(args, key).resolve(), matrix, criteria, args.cap)
                if theirs is None:
                    row += [outcome, ""]
                else:
                    row += [f"{theirs:.3g} s, {outcome} found", theirs / seconds]
            yield row

    header = ["Workload", "Shape", "Biclusters", "dmc, s", "Yardsticks", "Budget"]
    header += ["dmc's process, s"] if peers else []
    print_table(header + [x for title, _ in peers.values() for x in (title, "Times dmc")], rows())


def cores(_: argparse.Namespace) -> None:
    matrix, criteria = load("compendium")
    one, two = (time_mining(matrix, criteria, jobs)[0] for jobs in (1, 2))
    print_table(
        ["Workload", "1 core, s", "2 cores, s", "Ratio"], [["compendium", one, two, one / two]]
    )


def command_for(name: str, folder: str) -> list[str]:
    workload, path = EVERY[name], Path(folder, "matrix.tsv")
    workload.load().to_csv(path, sep="\t")
    return [
        *DMC,
        "mine",
        str(path),
        *workload.options(),
        "-o",
        f"{folder}/out",
        "--overwrite",
        "-q",
    ]


def whole_process(name: str) -> float:
    """The command from start to end, reading and writing included, as the peers are timed."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*command_for(name, folder), "--jobs=1"]
        return timed(partial(subprocess.run, command, capture_output=True, check=True))[0]


def memory(_: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = ([name, peak_memory(command_for(name, folder))] for name in ("compendium", "atlas"))
        print_table(["`dmc mine` on", "Peak memory, GB"], rows)


def process(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = partial(
            subprocess.run, command_for("table1", folder), capture_output=True, check=True
        )
        first, _ = timed(partial(run, env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/empty"}))
        seconds, _ = timed(run, repeats=7)
    header, row = ["`dmc mine` on table1, s", "First run, compiling, s"], [seconds, first]
    if args.authors and (
        theirs := run_authors(args.authors.resolve(), *load("table1"), args.cap)[0]
    ):
        header, row = (
            [*header, "Authors' program, s", "Share of it"],
            [*row, theirs, seconds / theirs],
        )
    print_table(header, [row])


def estimates(_: argparse.Namespace) -> None:
    """The workloads that outlast the search in an estimate of the default length."""
    cases = {name: partial(load, name) for name in ("atlas", "long-many", "dense")}
    cases["elutriation at 0.38"] = lambda: (
        load("elutriation")[0],
        Criteria(0.38, 20, 5, "shifting"),
    )

    def table() -> Iterator[list[object]]:
        for name, make in cases.items():
            matrix, criteria = make()
            projected = dmc.estimate(matrix, **criteria.thresholds())
            yield [
                name,
                _ranged([3600 * x for x in projected.core_hours], ".2g"),
                _ranged(projected.clusters, ",.0f"),
            ]

    print_table(["Workload", "Projected s", "Projected biclusters"], table())


def questions(_: argparse.Namespace) -> None:
    """Part of the answer on `ecoli`, each for up to 30 s."""
    findings, matrix = shared_script("findings"), workloads.ecoli()
    regulons = findings.gene_sets("compendia/ecoli_regulons.gmt", matrix.index)
    changing = {"min_rows": 5, "min_cols": 20, "min_change": 4, "top": 20}
    asked = {
        "The largest 20": {"epsilon": 1, **changing},
        "What moves with hisD": {
            "epsilon": 1.5,
            "min_rows": 4,
            "min_cols": 200,
            "min_change": 2,
            "with_genes": "b2020",
            "top": 5,
        },
        "The tightest 20": {
            "epsilon": "auto",
            "min_rows": 4,
            "min_cols": 250,
            "min_change": 4,
            "top": 20,
        },
    }

    def run(options: dict) -> dmc.Biclusters:
        try:
            return dmc.mine(matrix, pattern="shifting", **options, time_limit=30, n_jobs=1)
        except dmc.IncompleteRun as stop:
            return stop.result

    def rows() -> Iterator[list[object]]:
        load_kernels(with_top=True)
        for question, options in asked.items():
            seconds, result = timed(partial(run, options))
            in_one = sum(regulons[:, each.rows].mean(axis=1).max() > 0.5 for each in result)
            figures = len(result), result.metrics["element_sum"], int(in_one)
            yield [question, result.parameters["epsilon"], seconds, result.complete, *figures]

    header = ["Question", "epsilon", "Seconds", "Complete", "Biclusters", "Total area"]
    print_table([*header, "Mostly in one regulon"], rows())


def _ranged(figures: list[float], style: str) -> str:
    expected, low, high = (format(figure, style) for figure in figures)
    return expected if low == high else f"{expected} ({low} to {high})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rinclose", type=Path, help="the RIn-Close executable")
    parser.add_argument("--authors", type=Path, help="the MicroCluster authors' executable")
    parser.add_argument("--cap", type=float, default=60, help="seconds that a peer may take")
    parser.add_argument("--peer-cells", type=int, default=10**7, help="peers skip larger matrices")
    parser.add_argument("--only", action="append", metavar="WORKLOAD")
    parts = {part.__name__: part for part in (speed, cores, memory, process, estimates, questions)}
    run_parts(parts, parser)
