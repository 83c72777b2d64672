"""The result folder, for any kind of result: claiming it, writing it whole, and reading it."""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import orjson

import dmc
from dmc.errors import DmcError, InputError, option

FORMAT_VERSION = 2
RUN, MATRIX, LABELS = "run.json", "matrix.npy", "labels.json"
BICLUSTERS, SUMMARY, CHECKPOINT = "biclusters.jsonl", "summary.tsv", "checkpoint/journal"
SPARSE_MATRIX = "matrix.sparse.npz"
PREPROCESSED, PREPROCESSED_STEPS = "preprocessed.npz", "preprocessed.json"
USUAL_FILES = [
    *(RUN, MATRIX, SPARSE_MATRIX, LABELS, BICLUSTERS, SUMMARY),
    *(PREPROCESSED, PREPROCESSED_STEPS),
]
STAGING_PREFIX = ".dmc-staging-"
Folder = str | os.PathLike[str]
DAMAGE = (ValueError, LookupError, TypeError, OverflowError, EOFError, BadZipFile, zlib.error)


def claim_folder(folder: Folder, overwrite: bool, resume: bool | None = None) -> None:
    """Refuse a folder that a result cannot or may not be written to. Changes nothing.

    A search that is about to start passes `resume` as True or False, and is also kept from
    discarding a checkpoint unasked. Saving leaves it out.
    """
    folder = Path(folder).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write a result to {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write a result to {folder}: no permission to write in {nearest}")
    _refuse_other_files(folder, USUAL_FILES)
    stopped = (folder / CHECKPOINT).exists()
    if overwrite or (resume and stopped):
        return
    if stopped and resume is False:
        raise InputError(
            f"{folder} holds an unfinished run: continue it with {option('resume', True)},"
            f" or start again with {option('overwrite', True)}"
        )
    if (folder / RUN).exists():
        state = "a result and nothing to resume" if resume else "a result"
        raise InputError(
            f"{folder} already holds {state}: choose another folder,"
            f" or replace it with {option('overwrite', True)}"
        )


@contextmanager
def making_folder(folder: Folder) -> Iterator[None]:
    """Make a folder and its parents. If what follows fails, remove the new ones that are empty."""
    folder = Path(folder).expanduser()
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in new:
            with suppress(OSError):
                path.rmdir()
        raise


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """A temporary folder inside this one, so that a file can be moved into place in one step."""
    with making_folder(folder), tempfile.TemporaryDirectory("", STAGING_PREFIX, folder) as staging:
        yield Path(staging)


@contextmanager
def writing_folder(folder: Folder, run: dict[str, Any]) -> Iterator[Path]:
    """Give a place to write files. They replace the folder's result once all are on disk."""
    folder = Path(folder).expanduser()
    try:
        for leftover in folder.glob(f"{STAGING_PREFIX}*"):  # from a process that was killed
            shutil.rmtree(leftover)
        with staging_in(folder) as staging:
            yield staging
            _swap_in(staging, folder, run)
    except OSError as error:
        cause = error.strerror or "the disk is full"  # NumPy's short write has no error number
        raise DmcError(f"cannot write the result to {folder}: {cause}") from error
    except orjson.JSONEncodeError as error:
        raise InputError(f"cannot write the result to {folder} as JSON: {error}") from error


def _swap_in(staging: Path, folder: Path, run: dict[str, Any]) -> None:
    new, old = sorted(path.name for path in staging.iterdir()), own_files(folder)
    _refuse_other_files(folder, [RUN, *new])
    header = {"format_version": FORMAT_VERSION, "dmc_version": dmc.__version__}
    # While files move, run.json says so, and still lists every file that is ours to replace.
    moving = {"method": run["method"], "complete": False, "half_written": True}
    write_json({**header, **moving, "files": sorted({*old, *new} - {RUN})}, staging / ".moving")
    write_json({**header, **run, "files": new}, staging / RUN)
    for path in staging.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    (staging / ".moving").replace(folder / RUN)
    for name in old - {RUN, *new}:
        (folder / name).unlink()
    for name in (*new, RUN):
        (staging / name).replace(folder / name)


def adopt_file(folder: Folder, name: str) -> None:
    """Record a file that was derived from the result, so that replacing the result removes it."""
    folder = Path(folder).expanduser()
    run = read_run(folder)
    run["files"] = sorted({*run["files"], name})
    with staging_in(folder) as staging:
        write_json(run, staging / RUN)
        (staging / RUN).replace(folder / RUN)


def own_files(folder: Path) -> set[str]:
    """The files in this folder that its run.json lists, itself included."""
    try:
        run = orjson.loads((folder / RUN).read_bytes())
        listed = {RUN, *run["files"]} if "dmc_version" in run else set()
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    return listed & {path.name for path in folder.iterdir() if path.is_file()}


def _refuse_other_files(folder: Path, names: list[str]) -> None:
    own = own_files(folder)
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} is in the way and is not part of a readable dmc result:"
                " move it, or choose another folder"
            )


@contextmanager
def reading(folder: Folder, name: str) -> Iterator[Path]:
    """Give a stored file's path, and report whatever is wrong with its content as damage."""
    try:
        yield Path(folder, name).expanduser()
    except FileNotFoundError:
        raise InputError(f"the result in {folder} is damaged: {name} is missing") from None
    except DAMAGE as error:
        cause = f"no field {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"the result in {folder} is damaged: {name}: {cause}") from error


def read_arrays(path: Path) -> dict[str, Any]:
    """The arrays of an `.npz` file. Call it while `reading`."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)


def read_run(folder: Folder) -> dict[str, Any]:
    """The `run.json` of a whole result in a format that this release knows."""
    folder = Path(folder).expanduser()
    if not Path(folder, RUN).is_file():
        if Path(folder, CHECKPOINT).exists():
            raise InputError(
                f"{folder} holds only a checkpoint: finish the run with {option('resume', True)}"
            )
        cause = f"it has no {RUN}" if Path(folder).is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a dmc result: {cause}")
    with reading(folder, RUN) as path:
        run = orjson.loads(path.read_bytes())
        newer = run["format_version"] > FORMAT_VERSION
        if not newer and not (isinstance(run["method"], str) and isinstance(run["files"], list)):
            raise ValueError("it names no method, or no files")
    if newer:
        raise InputError(
            f"{folder} has result format {run['format_version']}, and dmc {dmc.__version__}"
            f" reads formats up to {FORMAT_VERSION}: upgrade dask-microcluster"
        )
    if run.get("half_written"):
        raise InputError(
            f"the result in {folder} was only half written: make it again,"
            f" with {option('resume', True)} or {option('overwrite', True)}"
        )
    return run


def read_bicluster_run(folder: Folder) -> dict[str, Any]:
    """As `read_run`, with the fields that format 1 lacks."""
    run = read_run(folder)
    if BICLUSTERS not in run["files"]:
        raise InputError(f"{folder} holds a result of dmc {run['method']}, not biclusters")
    if run["format_version"] == 1:
        run |= {"ranked": run["method"] == "discover", "weighted": False, "facts": []}
    return run


def read_records(folder: Folder) -> Iterator[dict[str, Any]]:
    """The lines of `biclusters.jsonl` as they stand."""
    with Path(folder, BICLUSTERS).expanduser().open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield orjson.loads(line)
            except orjson.JSONDecodeError:
                raise ValueError(f"line {number:,} is not JSON") from None


def write_json(content: dict[str, Any], path: Path) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    options |= orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    path.write_bytes(orjson.dumps(content, default=str, option=options))
