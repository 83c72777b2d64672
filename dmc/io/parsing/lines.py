"""A file's lines, numbered, with a look ahead and within the size limits."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from dmc import limits
from dmc.errors import InputError, option
from dmc.io.files import decompressed
from dmc.io.text import decoded

Line = tuple[int, str]  # the number in the file, from 1, and the text

HEAD_LINES, HEAD_CHARACTERS, FEWEST_HEAD_LINES = 200, 200_000, 12
BLOCK_LINES, BLOCK_CHARACTERS = 2_000, 1 << 23  # at most
LINES_IN_A_CELL = 10
CHARACTERS_IN_A_NUMBER = 32
BLANK = re.compile(r'[\s,;|"]*')
# A quoted cell with line breaks. A quote that would swallow a field of numbers is a stray one.
BROKEN_CELL = re.compile(
    r'(?<![^\t,;\n])"(?=[^"\n]*+\n)(?:(?![\t,;]-?\d[\d.]*+[\t,;\n])[^"]){1,5000}+"'
)


class Block(NamedTuple):
    """One or more whole lines."""

    first: int  # the number of the first
    text: str

    def lines(self) -> list[Line]:
        """Those that hold anything but separators."""
        texts = self.text.split("\n")
        if '"' in self.text:
            _join_broken_cells(texts)
        return [line for line in enumerate(texts, self.first) if not BLANK.fullmatch(line[1])]


class Lines:
    """A text to look into, and to take by lines or by blocks."""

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

    def blocks(self) -> Iterator[Block]:
        """All the text that remains."""
        if ahead := dict(self._ahead):
            numbers = range(min(ahead), max(ahead) + 1)
            yield Block(numbers[0], "\n".join(ahead.get(number, "") for number in numbers))
        yield from self._blocks

    def peek(self, count: int) -> list[Line]:
        while len(self._ahead) < count and (block := next(self._blocks, None)) is not None:
            self._ahead.extend(block.lines())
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

    def _numbered(self, blocks: Iterable[str]) -> Iterator[Block]:
        first, characters = 1, 0
        for block in blocks:
            last, characters = first + _count(block.encode()), characters + len(block) + 1
            is_long = len(block) - block.rfind("\n") - 1 > limits.MAX_LINE
            if last > limits.MAX_SIDE or is_long or characters > self._allowance:
                raise InputError(
                    f"line {last:,} is past the size limit of {limits.MAX_SIDE:,} lines,"
                    f" {limits.MAX_LINE:,} characters in a line"
                    f" and {limits.MAX_OTHER_TEXT:,} outside the numbers"
                )
            if "\0" in block:
                number = first + block.count("\n", 0, block.index("\0"))
                raise InputError(
                    f"line {number} holds a NUL byte: the file is not UTF-8 text; save it as that"
                    f" or, for a matrix, give {option('encoding', ...)}"
                )
            yield Block(first, block)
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
    """PyArrow spends time on each column of each block, so long lines need large blocks."""
    size = min(1 << 15, BLOCK_CHARACTERS)
    while block := text.read(size):
        block += text.readline(limits.MAX_LINE + 1)
        is_open = '"' in block and _count(block.encode(), '"') % 2  # a cell goes on below
        for _ in range(LINES_IN_A_CELL):
            if is_open and len(block) < limits.MAX_LINE:
                block += (line := text.readline(limits.MAX_LINE + 1))
                is_open = line.count('"') % 2 == 0
        yield block.removesuffix("\n")
        sample = block[-(1 << 17) :]
        size = min(
            max(size, BLOCK_LINES * len(sample) // (1 + sample.count("\n"))), BLOCK_CHARACTERS
        )


def _count_lines(path: Path, stop: int) -> int:
    count = 0
    with path.open("rb") as raw, decompressed(raw) as stream:
        while count <= stop and (block := stream.read(1 << 18)):
            count += _count(block, "\n" if b"\n" in block else "\r")
    return count


def _count(content: bytes, mark: str = "\n") -> int:
    """Several times faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(mark)))
