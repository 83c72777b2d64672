"""Find the genes that are compatible with all others, without comparing genes in pairs.

Such a gene lies within a window of both extremes, for every pair of columns. When a bicluster
takes in nearly all of a group, nearly all genes are of this kind.
"""

from typing import Any

import numpy as np

from dmc.jit import inlined, inner
from dmc.mining.kernels.bitsets import fill, words_for
from dmc.mining.kernels.vectors import (
    LANES,
    at_most,
    gap,
    greater,
    highest,
    lesser,
    load,
    lowest,
    minus,
)


@inner
def mark_universal(
    table: np.ndarray, size: int, columns: int, window: float, is_coarse: bool, marks: np.ndarray
) -> None:
    """`table` has a row of whole vectors for each column: a `Graph`'s, or else plain values."""
    words = words_for(size)
    stride = LANES * words
    fill(marks[:words], size)
    for place in range(columns):  # the padding repeats a gene, so it moves no extreme
        for index in range(place * stride + size, (place + 1) * stride):
            table[index] = table[place * stride]
    for place in range(columns - 1, 0, -1):
        for other in range(place):
            left, right = table[place * stride :], table[other * stride :]
            subtract = other > 0 or not is_coarse
            origin = (left[0] - right[0] * subtract) * is_coarse  # keeps clear of the wrap
            low = high = _differences(left, right, subtract, origin, 0)
            for word in range(1, words):
                lanes = _differences(left, right, subtract, origin, word)
                low, high = lesser(low, lanes), greater(high, lanes)
            least, most, any_left = lowest(low), highest(high), 0
            for word in range(words):
                lanes = _differences(left, right, subtract, origin, word)
                marks[word] &= at_most(greater(gap(most, lanes), gap(lanes, least)), window)
                any_left |= marks[word]
            if not any_left:
                return


@inlined
def _differences(
    left: np.ndarray, right: np.ndarray, subtract: bool, origin: Any, word: int
) -> Any:
    lanes = load(left, LANES * word)
    if subtract:
        lanes = minus(lanes, load(right, LANES * word))
    return minus(lanes, origin)
