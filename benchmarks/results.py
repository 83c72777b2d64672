"""Pruning, storing and verifying results.

`exports` writes gigabytes, and `scattered` is the slow case for merging. They run only when named.
"""

from functools import partial
from pathlib import Path

import numpy as np

import dmc
from benchmarks.common import DMC, peak_memory, print_table, run_in_scratch, shared_script, timed
from dmc.biclusters.ragged import Ragged
from dmc.biclusters.verify import verify
from dmc.io.convert import as_matrix

FLOOD = ["--pattern=shifting", "--min-rows=20", "--min-cols=5", "--jobs=1", "--quiet"]


def pruning(folder: Path) -> None:
    """Each step's time as a share of the mining's, on one core."""

    def row(name: str) -> list[object]:
        workload = shared_script("workloads").WORKLOADS[name]
        options = {key: value for key, value in vars(workload).items() if key != "load"}
        mining, result = timed(partial(dmc.mine, workload.load(), **options, n_jobs=1), 3)
        result[:100].prune(merge=0.1).save(folder / "warm", overwrite=True)
        copies = [result[:] for _ in range(6)]  # whose metrics are still to be computed
        both, _ = timed(lambda: copies.pop().prune(delete=0.1, merge=0.1), 3)
        merge, _ = timed(lambda: copies.pop().prune(merge=0.1), 3)
        saving, _ = timed(partial(result.save, folder / name))
        loading, _ = timed(partial(dmc.Biclusters.load, folder / name))
        verifying, passed = timed(partial(verify, folder / name))
        assert passed, passed.faults
        ratios = both / mining, merge / mining
        return [name, f"{len(result):,}", mining, *ratios, saving, loading, verifying]

    header = ["Workload", "Biclusters", "Mine, s", "Delete and merge / mine", "Merge / mine"]
    names = ["table1", "elutriation", "arabidopsis", "planted-tight"]
    print_table([*header, "Save, s", "Load, s", "Verify, s"], map(row, names))


def million(folder: Path) -> None:
    """Whole commands on two floods, each stopped at a million biclusters."""
    data = shared_script("workloads").HERE / "data" / "expression"

    def rows(name: str, epsilon: float):
        flood, pruned = folder / name, ["-o", folder / "pruned", "--overwrite"]
        for label, command in {
            "mine and save": ["mine", data / name, f"--epsilon={epsilon}", *FLOOD, "-o", flood],
            "load, delete, merge": ["prune", flood, "--delete=0.1", "--merge=0.1", *pruned],
            "load, merge": ["prune", flood, "--merge=0.1", *pruned],
        }.items():
            seconds, memory = timed(partial(peak_memory, [*DMC, *command]))
            size = sum(path.stat().st_size for path in flood.iterdir()) / 1e9
            yield [f"{name}, epsilon {epsilon}", size, label, seconds, memory]

    floods = {"elutriation.tsv": 0.6, "gasch.tsv.gz": 0.3}
    header = ["Flood", "Folder, GB", "Command", "Seconds", "Peak memory, GB"]
    print_table(header, (row for flood in floods.items() for row in rows(*flood)))


def exports(folder: Path) -> None:
    """Each export of a million biclusters in 2,993 genes x 173 samples."""
    data = shared_script("workloads").HERE / "data" / "expression" / "gasch.tsv.gz"
    peak_memory([*DMC, "mine", data, "--epsilon=0.3", *FLOOD, "-o", folder / "flood"])

    def row(kind: str) -> list[object]:
        file = folder / f"export.{kind}"
        command = [*DMC, "export", folder / "flood", f"--format={kind}", "-o", file]
        seconds, memory = timed(partial(peak_memory, command))
        size = file.stat().st_size / 1e9
        file.unlink()
        return [kind, size, seconds, memory]

    header = ["Format", "File, GB", "Seconds", "Peak memory, GB"]
    print_table(header, map(row, ["gmt", "long", "anndata", "scores"]))


def scattered(_: Path) -> None:
    """Random 25 x 5 biclusters in 20,000 x 200. Many share a gene, and hardly any merge."""
    rng, shape = np.random.default_rng(0), (20_000, 200)
    matrix = as_matrix(np.ones(shape))

    def sets(count: int, size: int, limit: int) -> Ragged:
        items = np.sort(rng.integers(limit - size, size=(count, size), dtype=np.int32))
        items += np.arange(size, dtype=np.int32)
        return Ragged.from_sizes(np.full(count, size), items.ravel())

    def row(count: int) -> list[object]:
        sides = sets(count, 25, shape[0]), sets(count, 5, shape[1])
        result = dmc.Biclusters(matrix, *sides, method="mine", parameters={"pattern": "scaling"})
        result[:100].prune(merge=0.1)
        seconds, merged = timed(partial(result.prune, merge=0.1))
        return [f"{count:,}", f"{len(merged):,}", seconds]

    print_table(["Biclusters", "After merging", "Seconds"], map(row, [30_000, 100_000, 300_000]))


if __name__ == "__main__":
    run_in_scratch([pruning, million, exports, scattered], __doc__, default=["pruning", "million"])
