"""Run another miner's executable on a workload, under caps on time and memory."""

import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.criteria import Criteria, compared_values, window

MEMORY_CAP = 8 * 2**30
RINCLOSE_MISSING = 999999  # its default marker


class PeerRun(NamedTuple):
    seconds: float | None  # None if it did not finish
    outcome: str  # its count of biclusters, or why it has none


def run_rinclose(program: Path, matrix: pd.DataFrame, criteria: Criteria, cap: float) -> PeerRun:
    """RIn-Close's `chv` finds shifting patterns, so it is given the logs of a scaling case."""
    values = compared_values(matrix.to_numpy(float), criteria.pattern, criteria.zero_as)
    tolerance = window(criteria.epsilon, criteria.pattern) + 1e-9  # for decimal ties
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "in"), np.nan_to_num(values, nan=RINCLOSE_MISSING), fmt="%.15g")
        sizes = criteria.min_rows, criteria.min_cols
        run = _run_capped([program, "in", "chv", *sizes, tolerance, "found"], folder, cap)
        if run.seconds is None:
            return run
        return PeerRun(run.seconds, f"{Path(folder, 'found').read_text().count('bics.append'):,}")


def run_authors(program: Path, matrix: pd.DataFrame, criteria: Criteria, cap: float) -> PeerRun:
    """The authors' program finds scaling patterns, so it is given `exp` of a shifting case."""
    epsilon, table = criteria.epsilon, matrix.astype(float)
    if criteria.pattern == "shifting":
        if table.abs().max(axis=None) > np.log(np.finfo(np.float32).max):
            return PeerRun(None, "not run: exp overflows")
        epsilon, table = np.expm1(epsilon), np.exp(table)
    options = [f"-r{criteria.min_rows}", f"-c{criteria.min_cols}", f"-w{epsilon}"]
    if table.isna().any(axis=None):
        table, options = table.fillna(-1), [*options, "-u-1"]
    table.insert(0, "NAME", table.index)
    table.index = pd.RangeIndex(1, len(table) + 1, name="ID")
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "in"), sep="\t")
        run = _run_capped([program, "-fin", *options], folder, cap)
    count = re.search(r"Original clusters: (\d+)", run.outcome)
    return PeerRun(run.seconds, f"{int(count[1]):,}") if count else run


def _run_capped(command: Sequence[object], folder: str, cap: float) -> PeerRun:
    started = time.perf_counter()
    try:
        finished = subprocess.run(
            list(map(str, command)),
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=cap,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        )
    except subprocess.TimeoutExpired:
        return PeerRun(None, f"over {cap:g} s")
    if finished.returncode < 0:
        return PeerRun(None, "out of memory at 8 GB" if "alloc" in finished.stderr else "crashed")
    return PeerRun(time.perf_counter() - started, finished.stdout)
