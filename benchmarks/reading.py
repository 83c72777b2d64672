"""Loading speed and memory against `pandas.read_csv`, and how soon huge input is refused."""

import compileall
import gzip
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import dmc
from benchmarks.common import peak_memory, print_table, run_in_scratch, timed

GENES, SAMPLES, DISTINCT_ROWS = 20_000, 1_000, 500
# The format of a cell, the share that is missing, and the file's suffix.
KINDS = {
    "3 decimals": ("%.3f", 0, ".tsv"),
    "17 digits": ("%.17g", 0, ".tsv"),
    "counts": ("%d", 0, ".tsv"),
    "3 decimals, 5% NA": ("%.3f", 0.05, ".tsv"),
    "3 decimals, gzipped": ("%.3f", 0, ".tsv.gz"),
}
LOADERS = {
    "dmc": "dmc.read_matrix({!r})",
    "pandas": "pandas.read_csv({!r}, sep='\\t', index_col=0)",
}


@cache
def table(folder: Path, kind: str, genes: int = GENES, samples: int = SAMPLES) -> Path:
    cell, missing, suffix = KINDS[kind]
    rng = np.random.default_rng(0)
    values = rng.lognormal(3, 2, (DISTINCT_ROWS, samples))
    values[rng.random(values.shape) < missing] = np.nan
    rows = [("\t".join([cell] * samples) % tuple(row)).replace("nan", "NA") for row in values]
    path = folder / f"{kind} {genes}{suffix}"
    opener = partial(gzip.open, compresslevel=1) if suffix.endswith(".gz") else open
    with opener(path, "wt") as file:
        print("gene", *(f"s{i}" for i in range(samples)), sep="\t", file=file)
        file.writelines(f"g{i}\t{rows[i % DISTINCT_ROWS]}\n" for i in range(genes))
    return path


def speed(folder: Path) -> None:
    def row(kind: str) -> list[object]:
        path = table(folder, kind)
        ours, _ = timed(lambda: dmc.read_matrix(path).shape, 2)
        theirs, _ = timed(lambda: pd.read_csv(path, sep="\t", index_col=0).shape, 2)
        return [kind, ours, theirs, theirs / ours]

    print_table([f"{GENES:,} x {SAMPLES:,}", "dmc, s", "pandas, s", "speed-up"], map(row, KINDS))


def memory(folder: Path) -> None:
    imports = "import dmc.preprocess.preparing, pandas; "
    baseline = peak_memory([sys.executable, "-c", imports])

    def row(kind: str) -> list[object]:
        path = str(table(folder, kind))
        scripts = (imports + loader.format(path) for loader in LOADERS.values())
        peaks = (peak_memory([sys.executable, "-c", script]) for script in scripts)
        return [kind, *((peak - baseline) * 1e9 / (GENES * SAMPLES * 8) for peak in peaks)]

    header = ["Peak memory above imports", "dmc, matrices", "pandas, matrices"]
    print_table(header, map(row, ["3 decimals", "17 digits"]))


def fresh(folder: Path) -> None:
    """In a new process that has imported pandas, so that dmc's own imports count."""
    compileall.compile_dir(Path(dmc.__file__).parent, quiet=1)  # as installing does

    def milliseconds(loader: str, path: Path) -> int:
        script = (
            "import pandas, time; start = time.perf_counter(); import dmc;"
            f"{loader.format(str(path))}; print(time.perf_counter() - start)"
        )
        runs = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(3))
        return round(1000 * min(map(float, runs)))

    def row(genes: int, samples: int) -> list[object]:
        path = table(folder, "3 decimals", genes, samples)
        return [f"{genes:,} x {samples:,}", *(milliseconds(x, path) for x in LOADERS.values())]

    rows = (row(*shape) for shape in [(3_000, 17), (GENES, SAMPLES)])
    print_table(["First read in a process", "dmc, ms", "pandas, ms"], rows)


def oversized(folder: Path) -> Iterator[tuple[str, Path]]:
    header = gzip.compress(("gene" + "".join(f"\ts{i}" for i in range(20_000)) + "\n").encode())
    rows = gzip.compress(("g" + "\t0" * 20_000 + "\n").encode() * 1_000)
    contents = {
        "gzip of 200,000 x 20,000 zeros": header + rows * 200,
        "gzip of one endless line": gzip.compress(b"1\t" * 10**7) * 500,
        "gzip of empty lines": gzip.compress(b"\n" * 10**7) * 500,
        "GCT that states 10^6 x 10^6": b"#1.2\n1000000\t1000000\n",
    }
    for name, content in contents.items():
        (path := folder / name).write_bytes(content)
        yield name, path


def refusal(folder: Path) -> None:
    def row(name: str, path: Path) -> list[object]:
        start = time.perf_counter()
        try:
            dmc.read_matrix(path)
        except dmc.InputError:
            return [name, path.stat().st_size / 1e6, time.perf_counter() - start]
        raise AssertionError(f"{name} was read")

    print_table(["Input", "file, MB", "refused after, s"], (row(*c) for c in oversized(folder)))


if __name__ == "__main__":
    run_in_scratch([speed, memory, fresh, refusal], __doc__)
