"""Running the search's tasks in order, with a checkpoint and a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from dmc.execution.journal import Journal, Record
from dmc.execution.runner import Runner, Shared

T = TypeVar("T")


class Tasks:
    """Which tasks run depends on the matrix and the seed alone, never on the workers.

    So a resumed run asks for the same results in the same order, and gets them from the journal.
    """

    def __init__(self, runner: Runner, journal: Journal, report: Callable[[float], None]) -> None:
        self.runner = runner
        self._journal, self._stored = journal, journal.replay()
        self._report, self._progress = report, 0.0
        report(0.0)

    def run(
        self,
        function: Callable[[T, Any], Record],
        shared: Shared[T],
        tasks: Sequence[Any],
        until: float = 0.0,
    ) -> Iterator[Record]:
        """The tasks' results. Meanwhile the progress bar moves up to `until`."""
        done, start = 0, self._progress
        self._progress = max(until, start)
        while done < len(tasks) and (record := next(self._stored, None)) is not None:
            done += 1
            yield record
        for record in self.runner.map(function, shared, tasks[done:]):
            self._journal.append(record)
            done += 1
            self._report(start + (self._progress - start) * done / len(tasks))
            yield record


def batches(items: Any, size: int) -> list[Any]:
    size = max(size, 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
