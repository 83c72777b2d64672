"""How long a run on two workers takes when someone else's task occupies one of them.

python -m benchmarks.shared_cluster

The tasks only sleep, 6 s in all: the ideal is 3 s alone, and under 6 s beside the other task.
"""

import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from dmc.execution.runner import open_runner
from tests.clusters import RealCluster
from tests.execution.tasks import nap, wait_for

OTHER_SECONDS = 25
SHAPES = {"one stream": [[0.1] * 60], "30 rounds": [[0.1] * 2] * 30}


def seconds_taken(cluster: RealCluster, rounds: list[list[float]], other_at: float | None) -> float:
    client, end, others = cluster.client, Path(tempfile.mkdtemp(dir=cluster.folder)) / "end", []
    if other_at is not None:
        threading.Timer(other_at, lambda: others.append(client.submit(wait_for, end))).start()
    (last_moment := threading.Timer(OTHER_SECONDS, end.touch)).start()
    started = time.perf_counter()
    with open_runner(client=client) as runner:
        shared = runner.share(np.zeros(10_000_000))
        for naps in rounds:
            list(runner.map(nap, shared, naps))
    took = time.perf_counter() - started
    last_moment.cancel()
    end.touch()
    client.gather(others)
    return took


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(RealCluster(folder)) as cluster:
        cluster.add_workers(2)
        seconds_taken(cluster, [[0.01] * 20], None)  # the workers import dmc
        print_table(
            ["Tasks", "Alone, s", "Another task from 0.7 s, s", "From 1.6 s, s"],
            (
                (name, *(seconds_taken(cluster, rounds, at) for at in (None, 0.7, 1.6)))
                for name, rounds in SHAPES.items()
            ),
        )
