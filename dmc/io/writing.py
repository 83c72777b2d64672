"""Writing a single file, such as an export or a report: whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from dmc.errors import DmcError, InputError, option
from dmc.io.folder import Folder, adopt_file, own_files, staging_in

# Text under such a name would not open in the program that the name calls for.
NEVER_WRITTEN = (".xlsx", ".xls", ".parquet", ".pdf", ".zip", ".bz2", ".xz")


def claim_file(file: str | PathLike[str], overwrite: bool) -> None:
    """Refuse, before any work, a file that cannot or may not be written. Changes nothing."""
    path = Path(file).expanduser()
    if path.suffix.lower() in NEVER_WRITTEN:
        raise InputError(f"cannot write {path}: dmc writes no {path.suffix} files")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    if path.name in own_files(path.parent):
        raise InputError(f"{path} is part of the result in its folder: choose another name")
    if not overwrite:
        raise InputError(f"{path} exists: replace it with {option('overwrite', True)}")


@contextmanager
def whole_file(file: str | PathLike[str]) -> Iterator[Path]:
    """Give a draft to write, which takes the file's place only if all goes well."""
    path = Path(file).expanduser()
    try:
        with staging_in(path.parent) as staging:
            yield staging / path.name
            (staging / path.name).replace(path)
    except OSError as error:
        raise DmcError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def derived_file(folder: Folder, name: str, replace: bool = False) -> Iterator[Path]:
    """`whole_file` within a result folder. Replacing the result then removes the file."""
    path = Path(folder, name).expanduser()
    if path.exists() and not replace and name not in own_files(path.parent):
        raise InputError(f"{path} is in the way and is not part of this result: move it")
    with whole_file(path) as draft:
        yield draft
        adopt_file(folder, name)
