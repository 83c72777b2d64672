"""What the runner takes next: a task from the queue or, with `top`, now and then some guessing."""

from dmc.mining.scheduling.stages import Assignment, Guessing
from dmc.mining.scheduling.task_queue import Findings, TaskQueue
from dmc.mining.top import TopFindings

LEAST_GUESSING_SHARE = 0.2
FIRST_GUESS_SECONDS = 1e-4
PATIENCE = 4  # if guess n last improved the best, guessing gets half the time until guess 4 n


class Backlog:
    def __init__(self, queue: TaskQueue, findings: Findings) -> None:
        self.slice_seconds = 0.0
        self.latest_task_seconds = 0.0
        self._queue, self._findings = queue, findings
        self._searches = self._guesses = 0
        self._last_improvement = 5  # a head start, since the first guesses are too short to tell

    def __bool__(self) -> bool:
        return bool(self._queue)

    def pop(self) -> Assignment | Guessing:
        if isinstance(self._findings, TopFindings) and self._guessing_is_due():
            self._guesses += 1
            return Guessing(self._guesses, self._guess_seconds(), self._findings.area_to_beat)
        self._searches += 1
        return Assignment(*self._queue.pop(), self.slice_seconds, self._findings.least_area)

    def note_improvement(self) -> None:
        self._last_improvement = max(self._last_improvement, self._guesses)

    def _guess_seconds(self) -> float:
        """Doubling, up to the length of a task, so that a short search is not held up."""
        doubled = FIRST_GUESS_SECONDS * 2 ** min(self._guesses, 20)
        return min(doubled, max(self.latest_task_seconds, FIRST_GUESS_SECONDS), self.slice_seconds)

    def _guessing_is_due(self) -> bool:
        hopeful = self._guesses < PATIENCE * self._last_improvement
        return self._guesses <= self._searches * (1 if hopeful else LEAST_GUESSING_SHARE)
