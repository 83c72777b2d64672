"""Bytes as text, and back."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO

from dmc.errors import InputError
from dmc.io.files import decompressed, reading

STRAY_BYTES = "backslashreplace"  # one mark for all would merge names that differ in an accent


def decoded(stream: IO[bytes], encoding: str | None = None, errors: str = "strict") -> IO[str]:
    try:
        return io.TextIOWrapper(stream, encoding or "utf-8-sig", errors)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


@contextmanager
def open_text(file: str | PathLike[str]) -> Iterator[IO[str]]:
    """Open UTF-8 text, compressed or not. An `InputError` from within gains the file's name.

    For annotation files, where a stray byte in some description should not stop the work.
    """
    with reading(file) as path, path.open("rb") as raw:  # noqa: SIM117
        with decoded(decompressed(raw), errors=STRAY_BYTES) as text:
            yield text


def create_text(path: Path) -> IO[str]:
    """Open a file to write as UTF-8, through gzip if its name ends in `.gz`."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "wt", encoding="utf-8", newline="")
    return path.open("w", encoding="utf-8", newline="")
