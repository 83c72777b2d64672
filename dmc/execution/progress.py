"""The share done, the findings so far and the time left: in a terminal, a notebook or a log."""

import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TextIO

BAR = "{desc} |{bar:20}| {remaining} left"
LOG_LINE = "{desc}, {remaining} left"


class Progress:
    """Draws now and then, however often it is updated. A short run shows nothing.

    tqdm estimates the time left from the pace since its bar was made. That happens only once tasks
    have come back, so neither compiling nor the work before a resumed run counts.
    """

    def __init__(self, label: str, stream: TextIO | None, redraw: bool) -> None:
        self._label = label
        self._stream = stream
        self._redraw = redraw  # one line, drawn again; otherwise whole lines, for a log
        self._started = time.monotonic()
        self._next_draw = self._started + (0.5 if redraw else 2.0)
        self._first_share: float | None = None
        self._share = 0.0
        self._found: int | None = None
        self._bar: Any = None

    def update(self, share: float, found: int | None = None) -> None:
        self._share, self._found = min(max(share, 0.0), 1.0), found
        if self._first_share is None:
            self._first_share = self._share
        now = time.monotonic()
        if self._stream is None or now < self._next_draw or self._share <= self._first_share:
            return
        # A log's lines get ever rarer, so that a night's run leaves a short one.
        pause = 0.2 if self._redraw else min(max(5.0, (now - self._started) / 5), 300.0)
        self._next_draw = now + pause
        if self._bar is None:
            self._bar = self._make_bar()
            return
        self._bar.n, self._bar.desc = self._share, self._status()
        if self._redraw:
            self._bar.refresh()
        else:
            print(self._bar, file=self._stream, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            took = duration(time.monotonic() - self._started)
            print(f"{self._status()}, in {took}", file=self._stream, flush=True)

    def _make_bar(self) -> Any:
        from tqdm import tqdm

        size = shutil.get_terminal_size()  # tqdm draws nothing on a terminal that states no size
        return tqdm(
            desc=self._status(),
            total=1.0,
            initial=self._share,
            file=self._stream,
            bar_format=BAR if self._redraw else LOG_LINE,
            delay=0 if self._redraw else math.inf,  # in a log it never draws by itself
            ncols=size.columns - 1,
            nrows=size.lines,
            leave=False,
        )

    def _status(self) -> str:
        found = "" if self._found is None else f", {self._found:,} found"
        return f"{self._label}: {math.floor(self._share * 1000) / 10:.1f}%{found}"


@contextmanager
def show_progress(label: str, enabled: bool | None) -> Iterator[Progress]:
    """With `enabled` None, show progress only in a terminal or a notebook; True adds log files."""
    notebook = "ipykernel" in sys.modules and hasattr(
        sys.modules["IPython"].get_ipython(), "kernel"
    )
    stream = sys.stdout if notebook else sys.stderr  # a notebook shows stderr as a warning
    redraw = notebook or (stream is not None and stream.isatty())
    shown = redraw if enabled is None else enabled
    with closing(Progress(label, stream if shown else None, redraw)) as progress:
        yield progress


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            count = seconds / size
            return f"{count:.1f} {unit}" if count < 10 else f"{count:,.0f} {unit}"
    return f"{math.ceil(seconds)} s"
