"""A file's lines, numbered, with a look ahead and within the size limits."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from dmc import limits
from dmc.errors import InputError, option
from dmc.io.files import decompressed
from dmc.io.text import decoded

Line = tuple[int, str]  # the number in the file, from 1, and the text

HEAD_LINES, HEAD_CHARACTERS, FEWEST_HEAD_LINES = 200, 200_000, 12
BLOCK_CHARACTERS = 1 << 19
LINES_IN_A_CELL = 10
CHARACTERS_IN_A_NUMBER = 32
BLANK = re.compile(r'[\s,;|"]*')
# A quoted cell with line breaks. A quote that would swallow a field of numbers is a stray one.
BROKEN_CELL = re.compile(
    r'(?<![^\t,;\n])"(?=[^"\n]*+\n)(?:(?![\t,;]-?\d[\d.]*+[\t,;\n])[^"]){1,5000}+"'
)


class Lines:
    """The lines that hold anything but separators. Iteration goes on where it last stopped."""

    def __init__(
        self,
        blocks: Iterable[str],
        share_read: Callable[[], float] = lambda: 1,
        count_lines: Callable[[int], int] = lambda stop: 0,
    ) -> None:
        """Each of `blocks` is one or more whole lines."""
        self._ahead: deque[Line] = deque()
        self._blocks = self._numbered(blocks)
        self._share_read, self._count_lines = share_read, count_lines
        self._allowance = limits.MAX_OTHER_TEXT
        self._is_counted = False

    def blocks(self) -> Iterator[list[Line]]:
        """All the remaining lines, many at a time."""
        yield list(self._ahead)
        yield from self._blocks

    def peek(self, count: int) -> list[Line]:
        while len(self._ahead) < count and (block := next(self._blocks, None)) is not None:
            self._ahead.extend(block)
        return list(islice(self._ahead, count))

    def take(self, what: str) -> Line:
        if not self.peek(1):
            raise InputError(f"the file ends before {what}")
        return self._ahead.popleft()

    def head(self) -> list[Line]:
        """Enough of the coming lines to judge the table's layout by."""
        longest = max((len(text) for _, text in self.peek(FEWEST_HEAD_LINES)), default=1)
        return self.peek(max(FEWEST_HEAD_LINES, min(HEAD_LINES, HEAD_CHARACTERS // longest)))

    def skip_to(self, number: int) -> None:
        while (coming := self.peek(1)) and coming[0][0] < number:
            self._ahead.popleft()

    def check_table(self, rows: int, samples: int) -> None:
        """Refuse a table that has outgrown the limits with these rows, or that is certain to."""
        limits.check_size(rows, samples, bytes_per_cell=0)
        self._allowance = limits.MAX_OTHER_TEXT + rows * samples * CHARACTERS_IN_A_NUMBER
        projected = rows / self._share_read()
        if self._is_counted or projected * samples * 8 <= limits.ALWAYS_FITS:
            return
        most = min(limits.MAX_SIDE, min(limits.MAX_CELLS, limits.free_memory() // 8) // samples)
        if projected > most:  # only a count proves it, as parts compress unequally
            self._is_counted = True
            counted = self._count_lines(most + HEAD_LINES)
            try:
                limits.check_size(max(0, counted - HEAD_LINES), samples)
            except InputError as error:
                raise InputError(f"counting lines so far, {error}") from None

    def _numbered(self, blocks: Iterable[str]) -> Iterator[list[Line]]:
        first, characters, is_blank = 1, 0, BLANK.fullmatch
        for block in blocks:
            texts = block.split("\n")
            last, characters = first + len(texts) - 1, characters + len(block) + 1
            is_long = max(map(len, texts)) > limits.MAX_LINE
            if last > limits.MAX_SIDE or is_long or characters > self._allowance:
                raise InputError(
                    f"line {last:,} is past the size limit of {limits.MAX_SIDE:,} lines,"
                    f" {limits.MAX_LINE:,} characters in a line"
                    f" and {limits.MAX_OTHER_TEXT:,} outside the numbers"
                )
            if "\0" in block:
                number = first + block.count("\n", 0, block.index("\0"))
                raise InputError(
                    f"line {number} holds a NUL byte: the file is not text,"
                    f" or needs {option('encoding', ...)}"
                )
            if '"' in block:
                _join_broken_cells(texts)
            yield [line for line in enumerate(texts, first) if not is_blank(line[1])]
            first = last + 1


def _join_broken_cells(texts: list[str]) -> None:
    """Make one line of a row whose quoted cell holds line breaks. The other lines become empty."""
    for at, text in enumerate(texts):
        end = at + 1
        while '"' in text and text.count('"') % 2:
            rest = "\n".join([text, *texts[end : end + LINES_IN_A_CELL]])
            if not (cell := BROKEN_CELL.match(rest, text.rindex('"'))):
                break
            start, end = end, end + cell[0].count("\n")
            texts[at] = text = " ".join([text, *texts[start:end]])
            texts[start:end] = [""] * (end - start)


@contextmanager
def open_lines(path: Path, encoding: str | None, errors: str = "strict") -> Iterator[Lines]:
    size = max(1, path.stat().st_size)
    with path.open("rb") as raw, decoded(decompressed(raw), encoding, errors) as text:
        yield Lines(_blocks(text), lambda: raw.tell() / size, partial(_count_lines, path))


def _blocks(text: IO[str]) -> Iterator[str]:
    """Reading in large pieces is faster than readline, above all through gzip."""
    while block := text.read(BLOCK_CHARACTERS):
        block += text.readline(limits.MAX_LINE + 1)
        for _ in range(LINES_IN_A_CELL):
            if '"' not in block or block.count('"') % 2 == 0 or len(block) > limits.MAX_LINE:
                break
            block += text.readline(limits.MAX_LINE + 1)  # a quoted cell is still open
        yield block.removesuffix("\n")


def _count_lines(path: Path, stop: int) -> int:
    count = 0
    with path.open("rb") as raw, decompressed(raw) as stream:
        while count <= stop and (block := stream.read(BLOCK_CHARACTERS)):
            codes = np.frombuffer(block, np.uint8)  # several times faster than bytes.count
            count += int(np.count_nonzero(codes == ord("\n" if b"\n" in block else "\r")))
    return count
