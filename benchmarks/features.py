"""Each feature from Python, on running workers and as a command, on a small and a large cohort."""

import argparse
import logging
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import dmc
from benchmarks.common import DMC, print_table, run_parts, timed
from benchmarks.shapes import flags, warm_up
from dmc.cli.main import INCOMPLETE
from dmc.execution.connect import quiet_dask
from dmc.execution.processes import local_workers

SHAPES = {"small": (2000, 48), "large": (20_000, 1000)}
MINING_SECONDS = 60


def cohort(genes, samples, seed):
    """Counts of four subtypes with two halves each, and forty small modules."""
    random = np.random.default_rng(seed)
    levels = np.random.default_rng(0).normal(5, 1.5, (genes, 1)) * np.ones(samples)
    for group in range(8):
        levels[50 * (group % 4) : 50 * (group % 4 + 1), group::8] += 2
        levels[200 + 20 * group : 220 + 20 * group, group::8] += 1.5
    levels[400:800] += random.normal(0, 0.6, (40, samples)).repeat(10, axis=0)
    counts = random.poisson(random.gamma(30, np.exp(levels) / 30))
    names = [f"g{n}" for n in range(genes)], [f"s{n}" for n in range(samples)]
    return pd.DataFrame(counts, *names)


def sample_sheet(names):
    random, count = np.random.default_rng(1), len(names)
    columns = {
        "batch": np.char.add("b", (np.arange(count) % 3).astype(str)),
        "days": random.exponential(1000, count).round() + 1,
        "died": random.integers(2, size=count),
    }
    return pd.DataFrame(columns, names.rename("sample"))


def features(folder, genes, samples):
    """Name, function, whether that can run on workers, and command. Later ones use results."""
    first, second = cohort(genes, samples, 1), cohort(genes, samples, 2)
    logs, sheet = np.log2(first + 1).round(3), sample_sheet(first.columns)
    for name, table in {"a": first, "b": second, "logs": logs, "sheet": sheet}.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t")
    (folder / "sets.gmt").write_text(
        "".join(f"{n}\t\t" + "\t".join(first.index[n : n + 30]) + "\n" for n in range(0, genes, 10))
    )

    def mining(name, **changes):
        limits = {"pattern": "shifting", "epsilon": 2.5, "min_rows": 4, "min_cols": samples}
        options = limits | {"min_change": 4, "time_limit": MINING_SECONDS} | changes
        line = " ".join(flags(options)).replace("--with-genes", "--with-gene")
        return name, partial(dmc.mine, logs, **options), True, f"mine logs.tsv {line} -o mined"

    def with_workers(name, function, *data, line, **options):
        return name, partial(function, *data, **options), True, line

    yield mining("mine, the largest 20", top=20)
    yield mining("mine, with a gene", with_genes="g400", top=1)
    yield mining("mine, the tightest 20", epsilon="auto", top=20)
    discover, ensemble = dmc.discover, dmc.cluster_ensemble
    batch, by_batch = sheet["batch"], "--samples sheet.tsv --batch batch -o other"
    yield with_workers("discover", discover, first, line="discover a.tsv -o found")
    line = f"discover a.tsv {by_batch}"
    yield with_workers("discover, batches", discover, first, batch=batch, line=line)
    yield with_workers("ensemble", ensemble, first, line="ensemble a.tsv -o other")
    line = "ensemble a.tsv --nested -o types"
    yield with_workers("ensemble, nested", ensemble, first, nested=True, line=line)
    line = "ensemble a.tsv b.tsv -o other"
    yield with_workers("ensemble, two sources", ensemble, {"a": first, "b": second}, line=line)
    line = "ensemble a.tsv --axis genes -o other"
    yield with_workers("ensemble, genes", ensemble, first, axis="genes", line=line)

    found, types = dmc.Biclusters.load(folder / "found"), dmc.Ensemble.load(folder / "types")
    scores, enrich = partial(found.sample_scores, second), partial(dmc.enrich, found)
    yield "assign, modules", scores, False, "assign found b.tsv -o out.tsv"
    yield "assign, subtypes", partial(types.assign, second), False, "assign types b.tsv -o out.tsv"
    yield "enrich", partial(enrich, folder / "sets.gmt"), False, "enrich found --gene-sets sets.gmt"
    for name, result, stored in ("modules", found, "found"), ("subtypes", types, "types"):
        options = {"samples": sheet, "survival": ("days", "died"), "overwrite": True}
        report = partial(dmc.write_report, result, folder / "page.html", **options)
        line = f"report {stored} --samples sheet.tsv --survival days died"
        yield f"report with survival, {name}", report, False, line


def measure(shape, _):
    def rows(client, folder):
        for name, function, has_workers, line in features(folder, *shape):
            words = [*DMC, *line.split(), "--overwrite"]
            command = partial(subprocess.run, words, cwd=folder, capture_output=True, check=True)
            here = partial(function, n_jobs=2) if has_workers else function
            there = warm(partial(function, client=client)) if has_workers else ""
            yield name, warm(here), there, warm(command)

    def warm(job):
        try:
            return timed(job, 2 if shape == SHAPES["small"] else 1)[0]
        except dmc.IncompleteRun:
            return "stopped"
        except subprocess.CalledProcessError as error:
            if error.returncode != INCOMPLETE:
                raise
            return "stopped"

    with quiet_dask(), local_workers(2) as client, tempfile.TemporaryDirectory() as folder:
        for place in ({"n_jobs": 2}, {"client": client}):
            warm_up(**place)
        header = ["{:,} x {:,}".format(*shape), "Function, s", "2 workers, s", "Command, s"]
        print_table(header, rows(client, Path(folder)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {name: partial(measure, shape) for name, shape in SHAPES.items()}
    run_parts(parts, argparse.ArgumentParser(description=__doc__))
