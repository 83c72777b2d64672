"""Open a user's file, and turn each way in which that fails into one line."""

import bz2
import gzip
import hashlib
import io
import lzma
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from dmc.errors import InputError, option

DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
BINARY_FORMATS = {
    b"PK\x03\x04": "excel",
    b"PAR1": "parquet",
    b"\x93NUMPY": "npy",
    b"\x89HDF": "hdf5",
    b"%%MatrixMarket": "tenx",
}
UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "this is an old or encrypted Excel workbook: save it as xlsx or text",
    b"X\n\x00\x00": "this is an R data file: save the matrix from R with write.csv",
    b"RDX": "this is an R data file: save the matrix from R with write.csv",
    b"<!DOCTYPE": "this is a web page, not a table: download the file itself",
    b"<html": "this is a web page, not a table: download the file itself",
    b"version https://git-lfs": "this is a Git LFS pointer: fetch the file with git lfs pull",
}


@contextmanager
def reading(file: str | PathLike[str]) -> Iterator[Path]:
    """Check that `file` is one, and put its name before every error in reading it."""
    if not isinstance(file, str | PathLike):
        raise InputError(f"expected the path of a file, not {type(file).__name__}")
    try:
        path = Path(file).expanduser()
        if not path.is_file():
            raise InputError("not a regular file" if path.exists() else "no such file")
        yield path
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{file}: not text in the expected encoding; give {option('encoding', ...)}, such as"
            " cp1252 for Excel's CSV on Windows or utf-16 for its Unicode text"
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{file}: the file is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from None


@contextmanager
def library_reading(kind: str) -> Iterator[None]:
    """Readers of binary formats raise all sorts of errors on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, old versions, repeats
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"not a readable {kind} file ({cause})") from None


@contextmanager
def hashing(path: Path) -> Iterator[Callable[[], str]]:
    """Take the SHA-256 alongside other work. Leaving early, as a refusal does, abandons it."""
    abandoned = threading.Event()

    def digest() -> str:
        sha256 = hashlib.sha256()
        with path.open("rb") as file:
            while not abandoned.is_set() and (block := file.read(1 << 20)):
                sha256.update(block)
        return sha256.hexdigest()

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(digest).result
        finally:
            abandoned.set()


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this format needs {module.partition('.')[0]}:"
            f' pip install "dask-microcluster[{extra}]"'
        ) from None


def decompressed(raw: io.BufferedReader) -> IO[bytes]:
    """Go by content, since browsers unpack a download and leave its name as it was."""
    for magic, library in DECOMPRESSORS.items():
        if raw.peek(8).startswith(magic):
            return library.open(raw)
    return raw


def binary_format(path: Path) -> str | None:
    """The name of the module in `dmc.io.formats` that reads this file, or None for text."""
    with path.open("rb") as raw, decompressed(raw) as stream:
        start = stream.read(512)
    for magic, problem in UNREADABLE.items():
        if start.startswith(magic):
            raise InputError(problem)
    if start[257:263] == b"ustar\0" or start[257:264] == b"ustar  ":
        raise InputError("this is a tar archive: unpack it, and give one of its files")
    for magic, name in BINARY_FORMATS.items():
        # PAR1 is also a gene, but no text goes on with a control character.
        if start.startswith(magic) and (name != "parquet" or start[4:5] == b"\x15"):
            if stream is not raw and name != "tenx":
                raise InputError("this format cannot be read while compressed: unpack it first")
            return _hdf5_format(path) if name == "hdf5" else name
    return None


def _hdf5_format(path: Path) -> str:
    h5py = import_extra("h5py", "anndata")
    with library_reading("HDF5"), h5py.File(path, "r") as file:
        groups = [item for item in file.values() if isinstance(item, h5py.Group)]
        is_tenx = "obs" not in file and any("barcodes" in group for group in groups)
    return "tenx" if is_tenx else "h5ad"
