"""The errors that dmc raises on purpose, and how a message names a parameter.

Each message is one line that names the cause.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# Set while a command runs. Not a context variable, since the command's threads must see it too.
_flags: Mapping[str, str] | None = None


class DmcError(Exception):
    """Something that the user can put right, such as an unreachable scheduler."""


class InputError(DmcError, ValueError):
    """Bad parameters or data."""


class IncompleteRun(DmcError):
    """A limit stopped the run. `result` holds what had been found."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def option(name: str, value: object = None) -> str:
    """A parameter as the user would type it, for an error, a log message or advice.

    ===============================  ==================  ==================
    Call                             In Python           In a command
    ===============================  ==================  ==================
    ``option("min_rows")``           min_rows            --min-rows
    ``option("missing", ...)``       missing=...         --missing
    ``option("scale", "linear")``    scale='linear'      --scale linear
    ``option("overwrite", True)``    overwrite=True      --overwrite
    ===============================  ==================  ==================

    Call it when the message is made, not on import.
    """
    if _flags is None:
        if value is None:
            return name
        shown = "..." if value is ... else repr(str(value)) if isinstance(value, str) else value
        return f"{name}={shown}"
    flag = _flags.get(name, "--" + name.replace("_", "-"))
    if value is None or value is ... or value is True:
        return flag
    words = [shlex.quote(str(each)) for each in (value if isinstance(value, list) else [value])]
    return " ".join(f"{flag} {word}" for word in words)


@contextmanager
def naming_flags(irregular: Mapping[str, str]) -> Iterator[None]:
    """Make `option` give flags. `irregular` has those that are not spelt like their parameter."""
    global _flags
    before, _flags = _flags, irregular
    try:
        yield
    finally:
        _flags = before
