"""Kernels check no index, so a fault there could pass unseen. This runs them once with checks."""

import os
import subprocess
import sys
from pathlib import Path

CHOSEN = "every_route or few_genes or out_of_room or wrap_onto or guesses or chain or large_cells"


def test_no_kernel_reads_or_writes_out_of_bounds():
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", "-k", CHOSEN]
    finished = subprocess.run(
        [*command, str(Path(__file__).parent)],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout[-3000:]
