"""One module for each file format, with its `NAME` and a function `read` that gives a Matrix.

A text format also has `recognises(lines)`. Formats are told by content, never by file name.
"""

from importlib import import_module
from types import ModuleType

from dmc.errors import InputError
from dmc.io.parsing.lines import Lines

# The most particular first: any table is delimited text.
TEXT_FORMATS = (
    "gct",
    "series_matrix",
    "soft",
    "featurecounts",
    "maxquant",
    "cluster",
    "microcluster",
    "delimited",
)


def format_module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def text_format(lines: Lines) -> ModuleType:
    if not lines.peek(1):
        raise InputError("the file is empty")
    return next(module for module in map(format_module, TEXT_FORMATS) if module.recognises(lines))
