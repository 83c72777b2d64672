"""The vector helpers against NumPy."""

import numpy as np
import pytest

from dmc.jit import kernel
from dmc.mining.kernels import vectors as v
from dmc.mining.kernels.bitsets import count_bits, lowest_bit


@kernel
def apply(left, right, word, out):
    a, b = v.load(left, 1), v.load(right, 0)
    for row, lanes in enumerate(
        (v.plus(a, b), v.minus(a, b), v.gap(a, b), v.lesser(a, b), v.greater(a, 3), v.minus(7, b))
    ):
        v.store(out, 64 * row, lanes)
    v.store(out, 64 * 6, v.shifted(a, b))
    v.store(out, 64 * 7, v.plus(v.where(word, a), v.zeros_for(out)))
    return v.at_most(a, b), v.lowest(a), v.highest(a)


@kernel
def apply_to_bits(values, word, out):
    v.store(out, 0, v.either(v.load(values, 0), v.ones_at(word, out)))
    return count_bits(word), lowest_bit(word)


def as_word(bits):
    return int(np.packbits(bits, bitorder="little").view(np.int64)[0])


@pytest.mark.parametrize("dtype", [np.int16, np.float64])
def test_arithmetic(dtype):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        left, b = (rng.integers(-(2**15), 2**15, size).astype(dtype) for size in (65, 64))
        a, bits, out = left[1:], rng.random(64) < 0.5, np.zeros(64 * 8, dtype)
        b[:5] = a[:5]
        assert apply(left, b, as_word(bits), out) == (as_word(a <= b), a.min(), a.max())
        gap = np.clip(a.astype(int) - b, -(2**15), 2**15 - 1) if dtype == np.int16 else a - b
        expected = [a + b, a - b, gap, np.minimum(a, b), np.maximum(a, 3), 7 - b]
        np.testing.assert_array_equal(out.reshape(8, 64), [*expected, [*a[1:], b[0]], a * bits])


def test_bits():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        values, bits = rng.integers(0, 99, 64, np.int16), rng.random(64) < 0.3
        out = np.zeros(64, np.int16)
        assert apply_to_bits(values, as_word(bits), out) == (bits.sum(), bits.argmax())
        np.testing.assert_array_equal(out, values | bits)
