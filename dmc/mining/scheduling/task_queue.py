"""The state of a run: its route, the tasks still to do, and the biclusters found."""

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.execution.journal import Journal, Record
from dmc.mining.findings import NOTHING, AllFindings, Batch
from dmc.mining.routes import ROUTES, Routes
from dmc.mining.scheduling.tasks import Task, pack, unpack
from dmc.mining.top import TopFindings

Findings = AllFindings | TopFindings


class TaskQueue:
    """Every change is one record in the checkpoint, so that replaying them restores the queue.

    A run with `epsilon="auto"` makes several searches, which `search` tells apart.
    """

    def __init__(self, routes: Routes, findings: Findings, journal: Journal, search: int) -> None:
        self.route, self.finished = "", False
        self._routes, self._findings, self._journal = routes, findings, journal
        self._search, self._next_number = search, 0
        self._open: dict[int, Task] = {}
        self._waiting: list[int] = []
        self._set_aside: dict[str, dict[int, Task]] = {}  # the open tasks of other routes
        self._seeds, self._weight_left = 1, 1.0
        for record in journal.replay():
            if record["search"] == search:
                self._replay(record)
        self._waiting = list(self._open)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def pop(self) -> tuple[int, Task]:
        """The newest task goes first, which keeps the queue short."""
        number = self._waiting.pop()
        return number, self._open[number]

    @property
    def open_tasks(self) -> int:
        return len(self._open)

    @property
    def share_done(self) -> float:
        return 1 - self._weight_left / self._seeds if self._open else 1.0

    def start(self, route: str, pieces: int) -> None:
        """Take up a route where it was left, or else from its beginning in so many pieces."""
        self._write({"route": np.array(ROUTES.index(route)), "pieces": np.array(pieces)})
        self._start(route, pieces)

    def settle(self, number: int, found: Batch, tasks: list[Task]) -> None:
        """Replace a task by its findings and further tasks."""
        found = self._findings.select(found)
        self._write({"task": np.array(number), **pack(tasks, self._open[number])}, found)
        self._settle(number, found, tasks)

    def add_guesses(self, found: Batch) -> bool:
        """True if they have changed the area of the best so far."""
        assert isinstance(self._findings, TopFindings)
        before = self._findings.total_area
        if self._findings.add_guesses(found):
            self._write({}, found)
        return self._findings.total_area != before

    def _write(self, record: Record, found: Batch = NOTHING) -> None:
        record |= {"row starts": found.rows.starts, "rows": found.rows.items}
        record |= {"column starts": found.columns.starts, "columns": found.columns.items}
        self._journal.append({"search": np.array(self._search), **record})

    def _replay(self, record: Record) -> None:
        rows = Ragged(record["row starts"], record["rows"])
        found = Batch(rows, Ragged(record["column starts"], record["columns"]))
        if "route" in record:
            self._start(ROUTES[int(record["route"])], int(record["pieces"]))
        elif "task" in record:
            number = int(record["task"])
            self._settle(number, found, unpack(record, self._open[number]))
        elif isinstance(self._findings, TopFindings):
            self._findings.add_guesses(found)

    def _start(self, route: str, pieces: int) -> None:
        self._set_aside[self.route] = self._open
        self.route, self._seeds = route, self._routes[route].seeds
        self._open = self._set_aside.pop(route, {})
        self._waiting = list(self._open)
        self._weight_left = sum(task.weight for task in self._open.values())
        self._findings.follow(route)
        if not self._open:
            self._add(Task.of_ranges(0, self._seeds).divide(pieces)[::-1])

    def _settle(self, number: int, found: Batch, tasks: list[Task]) -> None:
        self._weight_left -= self._open.pop(number).weight
        self._add(tasks)
        self._findings.add(found)
        if not self._open:
            self._set_aside.clear()
            self.finished = self._findings.end_pass()

    def _add(self, tasks: list[Task]) -> None:
        for task in tasks:
            self._open[self._next_number] = task
            self._waiting.append(self._next_number)
            self._weight_left += task.weight
            self._next_number += 1
