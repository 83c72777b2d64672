"""Split lines into fields, and find the separator."""

import csv
import re
from collections import Counter

from dmc import limits
from dmc.errors import InputError
from dmc.io.parsing.lines import Line
from dmc.io.parsing.numbers import is_missing, looks_numeric

QUOTED_OR_BARE = re.compile(r'"(?:[^"]|"")*+"(?!\S)|\S+')


def split(text: str, separator: str) -> list[str]:
    """The fields of a line, without their quotes and padding. A space stands for any run."""
    if len(text) > limits.MAX_SIDE and text.count(separator) >= limits.MAX_SIDE:
        raise InputError(f"a line is past the size limit of {limits.MAX_SIDE:,} fields")
    if '"' not in text:
        return text.split() if separator == " " else list(map(str.strip, text.split(separator)))
    if separator == " ":
        return list(map(_unquoted, QUOTED_OR_BARE.findall(text)))
    try:
        reader = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
        return list(map(str.strip, next(reader)))
    except csv.Error:  # a stray quote, as in 5" UTR, is an ordinary character
        return list(map(_unquoted, text.split(separator)))


def _unquoted(field: str) -> str:
    field = field.strip()
    if len(field) > 1 and field[0] == field[-1] == '"':
        return field[1:-1].replace('""', '"').replace('\\"', '"').strip()
    return field


def trimmed(fields: list[str]) -> list[str]:
    """Without the empty fields at the end."""
    end = len(fields)
    while end and not fields[end - 1]:
        end -= 1
    return fields[:end]


def find_separator(head: list[Line]) -> str:
    """Tabs if the table has them, or else the separator that gives even rows of numbers."""
    texts = [text for _, text in head[len(head) // 2 :][-20:]]
    if 2 * sum("\t" in text.strip("\t") for text in texts) > len(texts):
        return "\t"
    return max("\t;,| ", key=lambda separator: _fit(texts, separator))


def _fit(texts: list[str], separator: str) -> tuple[float, float]:
    rows = [split(text, separator) for text in texts if separator in text]
    if not rows:
        return 0, 0
    even = max(Counter(map(len, rows)).values()) / len(texts)
    cells = [cell for row in rows for cell in row[:20] + row[20:][-20:]]
    found = sum(is_missing(cell) or _is_one_number(cell) for cell in cells)
    numbers = found / len(rows) * found / len(cells)  # how many in a row, and what share
    # Spaces also part the words of a description, so they need a clear lead.
    return even * numbers * (0.7 if separator == " " else 1), even * (separator != " ")


def _is_one_number(cell: str) -> bool:
    return looks_numeric(cell) and cell.count(",") < 2 and " " not in cell and cell[-1] != ","
