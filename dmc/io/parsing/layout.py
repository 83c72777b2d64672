"""The role of each column of a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from dmc.errors import InputError, option
from dmc.io.labels import listed, shown
from dmc.io.options import NONE, ColumnName, ReadOptions


@dataclass(frozen=True)
class Layout:
    """The role of each column. What is neither the ids nor a sample is set aside."""

    names: list[str]
    ids: int | None
    samples: list[int]
    taken_for_text: Sequence[int] = ()  # set aside on the evidence of the first rows alone

    @classmethod
    def of(
        cls, names: list[str], ids: int | None, samples: Iterable[int], options: ReadOptions
    ) -> "Layout":
        """The roles that the format gives, as the user's options amend them."""
        if options.id_column is not None:
            ids = given_ids(names, options.id_column)
        first = 0 if options.first_sample is None else find_column(names, options.first_sample)
        aside = {ids, *given_aside(names, options)}
        kept = [column for column in samples if column >= first and column not in aside]
        if not kept:
            raise InputError(
                f"no column of numbers among {listed(names)}; if the line was split wrongly,"
                f" give {option('separator', ...)}"
            )
        return cls(names, ids, kept)

    @cached_property
    def others(self) -> list[int]:
        return sorted(set(range(len(self.names))).difference(self.samples))

    def label(self, column: int) -> str:
        name = self.names[column]
        return f"column {column + 1}" + (f" ({shown(name)})" if name else "")


def find_column(names: Sequence[str], wanted: ColumnName) -> int:
    """The position of a column that the user gave by name, or by number from 1.

    Where samples are numbered, "3" could be either: "name:3" and "column:3" say which.
    """
    kind, text = ("column", str(wanted)) if isinstance(wanted, int) else ("", wanted)
    if text not in names and text.startswith(("name:", "column:")):
        kind, _, text = text.partition(":")
    found = set()
    if kind != "column" and text in names:
        found.add(names.index(text))
    if kind != "name" and text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(names):
        found.add(int(text) - 1)
    if len(found) > 1:
        raise InputError(
            f"{text} is both the name of column {names.index(text) + 1} and the number of"
            f" the column named {shown(names[int(text) - 1])}; write name:{text} or column:{text}"
        )
    if not found:
        raise InputError(f"no column {text!r} (by name, or by number from 1) among {listed(names)}")
    return found.pop()


def reference(names: Sequence[str], position: int) -> ColumnName:
    """How to give this column in an option."""
    name, number = names[position], position + 1
    if 0 < len(name) < 30 and not name.isdecimal() and names.count(name) == 1:
        return name
    return f"column:{number}" if str(number) in names else number


def given_ids(names: Sequence[str], wanted: ColumnName) -> int | None:
    if wanted == NONE and NONE not in names:
        return None
    # Samples may be named by numbers, but a column of ids is not.
    is_number = str(wanted).isdecimal() and len(str(wanted)) < 10 and 0 < int(wanted) <= len(names)
    return find_column(names, int(wanted) if is_number else wanted)


def given_aside(names: Sequence[str], options: ReadOptions) -> set[int]:
    """The columns that the user set aside: all of a repeated name, or of a pattern with `*`."""
    aside: set[int] = set()
    for wanted in options.set_aside:
        found = []
        if isinstance(wanted, str) and "*" in wanted and wanted not in names:
            found = [at for at, name in enumerate(names) if fnmatchcase(name, wanted)]
        elif isinstance(wanted, str) and not wanted.isdecimal():
            found = [at for at, name in enumerate(names) if name == wanted]
        aside.update(found or [find_column(names, wanted)])
    return aside
