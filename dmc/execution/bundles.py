"""Pack short tasks into bundles, since each Dask task costs milliseconds to schedule."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

Task = TypeVar("Task")

LARGEST_BUNDLE = 64


class Bundler(Generic[Task]):
    """Keeps two bundles out for each thread, so that none waits for a round trip."""

    def __init__(self) -> None:
        self.waiting: deque[Task] = deque()
        self.threads = 0
        self._bundles_out = 0
        self._mean_seconds = 1.0

    @property
    def seconds(self) -> float:
        """How long a bundle may go on starting tasks: more workers must report less often."""
        return min(max(0.25, self.threads * 0.002), 0.5)

    @property
    def size(self) -> int:
        return min(max(1, round(self.seconds / max(self._mean_seconds, 1e-6))), LARGEST_BUNDLE)

    @property
    def window(self) -> int:
        """Tasks to have at hand: for each thread a bundle running, one sent and one to send."""
        return 3 * max(1, self.threads) * self.size

    def take(self) -> Iterator[list[Task]]:
        """The bundles to send now. The last few tasks wait for a free thread, not in a queue."""
        for per_thread, held_back in ((1, 0), (2, self.threads // 2)):
            while self._bundles_out < per_thread * self.threads and len(self.waiting) > held_back:
                self._bundles_out += 1
                count = min(self.size, max(1, len(self.waiting) // self.threads))
                yield [self.waiting.popleft() for _ in range(count)]

    def finish(self, bundle: list[Task], done: int, seconds: float) -> None:
        """Note that the first `done` tasks of a bundle took `seconds`, and take back the rest."""
        self._bundles_out -= 1
        self.waiting.extendleft(reversed(bundle[done:]))
        if done:
            self._mean_seconds += 0.5 * (seconds / done - self._mean_seconds)
