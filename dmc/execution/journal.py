"""The checkpoint: an append-only file of finished work, from which a run resumes.

The file is a series of frames: a length, a CRC-32 and that many bytes. The first frame holds the
run's identity as JSON; each other one a line of JSON that lists arrays, then their bytes. Reading
stops at the first frame that is short or fails its check, so a crash loses only the tail.
"""

import hashlib
import json
import math
import os
import struct
import sys
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import FileIO
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import dmc
from dmc.errors import DmcError, InputError

CHECKPOINT = "checkpoint"
FRAME = struct.Struct("<QI")
SYNC_SECONDS = 10.0  # the most that a power cut loses; a killed process loses nothing

Record = dict[str, np.ndarray]


class Journal:
    """Records of arrays, in the order written. Without a file, it keeps nothing."""

    def __init__(self, file: FileIO | None = None) -> None:
        self._file = file
        self._synced = time.monotonic()

    def replay(self) -> Iterator[Record]:
        """The records stored so far."""
        if self._file is not None:
            frames = _read_frames(Path(self._file.name))
            next(frames, None)  # the identity
            yield from map(_decode, frames)

    def append(self, record: Mapping[str, np.ndarray]) -> None:
        if self._file is not None:
            sync = time.monotonic() - self._synced > SYNC_SECONDS
            _write_frame(self._file, _encode(record), sync)
            if sync:
                self._synced = time.monotonic()


@contextmanager
def open_journal(
    folder: str | os.PathLike[str] | None, identity: dict[str, Any], resume: bool
) -> Iterator[Journal]:
    """Start the checkpoint in `folder`, or with `resume` continue it if there is one.

    `identity` is JSON for all that decides the result. Stored work is never dropped here: another
    identity is refused, and so is starting afresh.
    """
    if folder is None:
        if resume:
            raise InputError("resume needs the checkpoint folder of the run to continue")
        yield Journal()
        return
    path = _journal_path(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    header = json.dumps({"dmc version": dmc.__version__, **identity}).encode()
    with _locked(path) as file:
        frames = _read_frames(path)
        stored = next(frames, b"")
        record_bytes = sum(FRAME.size + len(frame) for frame in frames)
        if not record_bytes:
            file.truncate(0)
            _write_frame(file, header, sync=False)
        elif resume:
            _check_identity(json.loads(stored), json.loads(header), path.parent)
            file.truncate(FRAME.size + len(stored) + record_bytes)
        else:
            raise InputError(f"{path.parent} holds an earlier run's work: resume it, or delete it")
        yield Journal(file)


def remove_checkpoint(folder: str | os.PathLike[str]) -> None:
    """Delete the checkpoint in `folder`, if there is one and no run is using it."""
    path = _journal_path(folder)
    if path.exists():
        with _locked(path):
            pass
        path.unlink()
        with suppress(OSError):  # it also holds files that are not ours
            path.parent.rmdir()


@contextmanager
def trying_a_run(folder: str | os.PathLike[str], restart: bool) -> Iterator[None]:
    """Put the checkpoint back as it was if the run fails before it has stored any work.

    With `restart`, the run does not see the earlier checkpoint, and replaces it otherwise.
    """
    path = _journal_path(folder)
    earlier, existed = path.with_name("earlier"), path.exists()
    if existed and restart:
        with _locked(path):  # refuses if another run is using it
            pass
        path.replace(earlier)
    try:
        yield
    except BaseException:
        if path.exists() and len(list(islice(_read_frames(path), 2))) == 2:  # identity and work
            earlier.unlink(missing_ok=True)
        elif not existed:
            remove_checkpoint(folder)
        elif restart:
            earlier.replace(path)
        raise
    earlier.unlink(missing_ok=True)


def digest(array: np.ndarray) -> str:
    """SHA-256 of an array's type, shape and values, whatever its layout in memory."""
    hashed = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    for start in range(0, len(array), 1024):
        hashed.update(array[start : start + 1024].tobytes())
    return hashed.hexdigest()


def _journal_path(folder: str | os.PathLike[str]) -> Path:
    return Path(folder).expanduser() / CHECKPOINT / "journal"


@contextmanager
def _locked(path: Path) -> Iterator[FileIO]:
    with FileIO(str(path), "a") as file:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some cluster file systems have no locks
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(f"another run is using {path.parent.parent}") from None
        yield file


def _check_identity(stored: dict[str, Any], wanted: dict[str, Any], folder: Path) -> None:
    for key in wanted | stored:
        before, now = stored.get(key), wanted.get(key)
        if isinstance(before, dict) and isinstance(now, dict):
            _check_identity(before, now, folder)
        elif before != now:
            values = f" ({before} then, {now} now)" if len(f"{before}{now}") < 60 else ""
            raise InputError(f"cannot resume from {folder}: {key} differs{values}")


def _write_frame(file: FileIO, payload: bytes, sync: bool) -> None:
    rest = memoryview(FRAME.pack(len(payload), zlib.crc32(payload)) + payload)
    try:
        while rest:
            rest = rest[file.write(rest) :]
        if sync:
            os.fsync(file)
    except OSError as error:
        raise DmcError(
            f"cannot write the checkpoint {file.name}: {error.strerror};"
            " the work stored so far can be resumed"
        ) from error


def _read_frames(path: Path) -> Iterator[bytes]:
    left = path.stat().st_size
    with path.open("rb") as file:
        while left >= FRAME.size:
            size, checksum = FRAME.unpack(file.read(FRAME.size))
            left -= FRAME.size + size
            if size == 0 or left < 0:  # after a power cut, a tail can read as zeros
                return
            payload = file.read(size)
            if zlib.crc32(payload) != checksum:
                return
            yield payload


def _encode(record: Mapping[str, np.ndarray]) -> bytes:
    arrays = {name: np.asarray(array) for name, array in record.items()}
    if any(array.dtype.kind in "OVT" for array in arrays.values()):
        raise TypeError("a journal holds only plain arrays")
    listing = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    return b"".join([json.dumps(listing).encode(), b"\n", *(a.tobytes() for a in arrays.values())])


def _decode(payload: bytes) -> Record:
    offset = payload.index(b"\n") + 1
    record = {}
    for name, dtype, shape in json.loads(payload[:offset]):
        array = np.frombuffer(payload, dtype, math.prod(shape), offset)
        record[name] = array.reshape(shape).copy()  # aligned and writable, as kernels expect
        offset += array.nbytes
    return record
