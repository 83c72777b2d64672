"""Sets of small numbers, as runs of int64 words in a pool."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from dmc.jit import inner, intrinsic, signed

# As `signed`, for True and False: a literal would compile a callee twice.
flag: Callable[[bool], bool] = np.bool_  # type: ignore[assignment]


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit of a word that is not 0."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@inner
def words_for(count: int) -> int:
    return (count + 63) >> 6


@inner
def first_bits(count: int) -> int:
    """A word with the lowest `count` bits set; `count` may be below 0 or above 64."""
    return -1 if count >= 64 else (1 << max(count, 0)) - 1


@inner
def fill(bitset: np.ndarray, count: int) -> None:
    """Make it the set of the numbers below `count`."""
    for word in range(len(bitset)):
        bitset[word] = first_bits(count - 64 * word)


@inner
def size_of(bitset: np.ndarray) -> int:
    size = 0
    for word in range(len(bitset)):
        size += count_bits(bitset[word])
    return size


@inner
def intersect(target: np.ndarray, first: np.ndarray, second: np.ndarray) -> int:
    """Write the intersection to `target`, and give its size."""
    size = 0
    for word in range(len(target)):
        shared = first[word] & second[word]
        target[word] = shared
        size += count_bits(shared)
    return size


@inner
def list_members(bitset: np.ndarray, listing: np.ndarray) -> int:
    """Write the members in ascending order, and give their number."""
    count = np.uint64(0)
    for word in range(len(bitset)):
        bits = bitset[word]
        while bits:
            listing[count] = 64 * word + lowest_bit(bits)
            count += np.uint64(1)
            bits &= bits - 1
    return signed(count)
