"""One whole search: plan its routes, open a runner, and gather the findings."""

import logging
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from dmc.criteria import Criteria
from dmc.execution.journal import Journal
from dmc.execution.progress import show_progress
from dmc.execution.runner import open_runner
from dmc.io.convert import as_matrix
from dmc.matrix import Matrix
from dmc.mining.advice import about_huge_cells
from dmc.mining.findings import NOTHING, AllFindings, Batch, Limits
from dmc.mining.kernels.halting import halting
from dmc.mining.routes import Routes
from dmc.mining.scheduling.schedule import Stop, run_search
from dmc.mining.scheduling.task_queue import Findings, TaskQueue
from dmc.mining.top import TopFindings

log = logging.getLogger(__name__)


@dataclass
class Search:
    """A matrix and how to search it. `epsilon="auto"` runs it at several tolerances."""

    matrix: Matrix
    top: int | None
    limits: Limits
    journal: Journal = field(default_factory=Journal)
    n_jobs: int | None = None
    client: Any = None
    progress: bool | None = None
    _has_warned: bool = field(default=False, init=False)

    def run(
        self, criteria: Criteria, time_limit: float | None, number: int = 0, label: str = "Mining"
    ) -> tuple[Batch, Stop | None]:
        """`number` tells the searches of one checkpoint apart."""
        values = self.matrix.values
        findings: Findings = (
            TopFindings(self.top, values.shape)
            if self.top
            else AllFindings(self.matrix, self.limits)
        )
        with (
            open_runner(self.n_jobs, self.client, time_limit) as runner,
            show_progress(label, self.progress) as shown,
        ):
            routes = Routes(values, criteria, runner.local_threads)
            if not routes.names:
                return NOTHING, None
            caution = about_huge_cells(routes.shifting)
            if caution and not self._has_warned:
                self._has_warned = True
                log.warning("%s%s.", caution[0].upper(), caution[1:])
            queue = TaskQueue(routes, findings, self.journal, number)
            with halting(routes.halted, time_limit):
                stop = run_search(routes, queue, findings, runner, shown)
        if stop and not stop.advice and not findings.excess():
            stop = stop._replace(advice=caution)
        return findings.combine(), stop


@cache
def load_kernels(with_top: bool) -> None:
    """Compile or load them on a tiny case, so that no time limit or projection includes that.

    The client of a cluster needs them too, since `RouteChoice` samples the search here.
    """
    tiny = Search(
        as_matrix(np.ones((3, 3))), 1 if with_top else None, Limits(), n_jobs=1, progress=False
    )
    tiny.run(Criteria(0.1, 2, 2), None)
