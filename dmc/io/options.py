"""The options that settle what a file alone leaves open."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from dmc.errors import InputError, option

NONE = "none"  # as `header` or `id_column`: the file has no such line or column
SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
ColumnName = str | int  # an int is always a number from 1


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_matrix`, checked and held as text or numbers."""

    missing: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: str | None = None
    id_column: ColumnName | None = None
    first_sample: ColumnName | None = None
    set_aside: tuple[ColumnName, ...] = ()
    worksheet: str | None = None
    layer: str | None = None
    transpose: bool = False

    @classmethod
    def checked(cls, **given: Any) -> "ReadOptions":
        """Options from the user's keywords, where None stands for the default."""
        options: dict[str, Any] = {}
        for name, value in given.items():
            if name not in READ_OPTIONS:
                raise InputError(f"{name!r} is not an option for reading or preparing a matrix")
            if value is None:
                continue
            convert = _column if name in ("id_column", "first_sample", "set_aside") else str
            if name in ("missing", "set_aside"):
                several = isinstance(value, Iterable) and not isinstance(value, str)
                options[name] = tuple(map(convert, value if several else [value]))
            else:
                options[name] = bool(value) if name == "transpose" else convert(value)
        for name, words in (("separator", SEPARATORS), ("decimal", DECIMALS)):
            if name in options:
                options[name] = words.get(options[name], options[name])
        return cls(**options)

    def __post_init__(self) -> None:
        if self.separator not in (None, *"\t,; |:"):
            raise InputError(
                f"{option('separator')} must be tab, comma, semicolon, space, | or :,"
                f" not {self.separator!r}"
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')} must be point or comma, not {self.decimal!r}")
        if self.header not in (None, NONE) and not str(self.header).isdecimal():
            raise InputError(
                f"{option('header')} must be a line number or {NONE}, not {self.header!r}"
            )

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name in READ_OPTIONS
            if (value := getattr(self, name))
        }


def _column(value: object) -> ColumnName:
    return int(value) if isinstance(value, Integral) else str(value)


READ_OPTIONS = tuple(field.name for field in fields(ReadOptions))
