"""Reading a column of sample annotations, which is text, as numbers or as levels."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dmc.io.labels import listed, shown
from dmc.io.samples import without_unknowns

# 45, 45 years or 24h, but not the strain 5xFAD
QUANTITY = r"^([-+]?\.?\d(?:[\d.,]| \d)*(?:[eE][-+]?\d+)?)(\s+[^\W\d]+|[^\W\d]{0,3}|\s*%)$"
MOST_CODES = 10  # up to so many whole numbers may be codes, as for grades


def words_of(heading: str) -> list[str]:
    """In lower case and without digits: "SeqBatch2" has "seq" and "batch"."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())


def has_word(heading: str, word: re.Pattern[str]) -> bool:
    return any(map(word.fullmatch, words_of(heading)))


def tidied(cells: pd.Series) -> pd.Series:
    """With one spelling of accents, digits and spaces, and NaN where unknown."""
    cells = cells.str.normalize("NFKC").str.strip()
    return cells.mask(without_unknowns(cells) == "")


def are_codes(numbers: np.ndarray, distinct: int) -> bool:
    return distinct == 2 or (distinct <= MOST_CODES and not np.nansum(numbers % 1))


def natural_order(text: str) -> list[str]:
    """Sorts "day 2" before "day 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def as_numbers(cells: pd.Series) -> pd.Series:
    """The cells that are numbers in the column's usual unit; NaN for the rest."""
    parts = cells.dropna().str.extract(QUANTITY).dropna()
    if parts.empty:
        return pd.Series(np.nan, cells.index)
    units = parts[1].str.strip().str.removesuffix("s")  # 1 year, 2 years
    digits = parts[0][units == units.mode()[0]].str.replace(" ", "")
    marked = digits.str.contains(",")
    if digits[marked].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all():
        digits = digits.str.replace(",", "")
    else:  # decimal commas
        digits = digits.mask(marked, digits.str.replace(".", "").str.replace(",", "."))
    return pd.to_numeric(digits, errors="coerce").astype(float).reindex(cells.index)


def doubts(cells: pd.Series, numbers: pd.Series, counts: np.ndarray) -> Iterator[str]:
    """Signs of a slip in a column, given its distinct cells and how often each occurs.

    It is still taken as typed: AA and Aa may be genotypes.
    """
    odd = numbers.isna() & cells.notna()
    if 0 < counts[odd].sum() < counts[numbers.notna()].sum() / 2:
        yield f"is taken as text, not numbers, because of {listed(list(cells[odd].unique()), 3)}"
    pointed = cells.str.fullmatch(r"[1-9]\d{0,2}\.\d{3}", na=False)
    if 0 < numbers[pointed].max() < numbers[~pointed].min() > 99:
        yield f"has {shown(cells[pointed].iloc[0])}, read as a decimal: remove thousands points"
    levels = cells.dropna().drop_duplicates()
    if alike := list(levels[levels.str.lower().str.rstrip(".").duplicated(keep=False)]):
        yield f"has {listed(alike)}, taken as different values"
