"""The search reads the matrix both ways round, so its two copies are kept in 16 bits."""

import math

import numpy as np

from dmc.jit import inlined

SPREAD = 1024.0  # of the median gene, in the stored units: far finer than any block's noise
UNUSABLE, LARGEST = -32768, 32767


def encode(values: np.ndarray) -> np.ndarray:
    stored = np.rint(values.clip(-LARGEST, LARGEST))
    stored[np.isnan(stored)] = UNUSABLE
    return stored.astype(np.int16)


def decode(stored: np.ndarray) -> np.ndarray:
    return np.where(stored == UNUSABLE, np.float32(np.nan), stored.astype(np.float32))


@inlined
def value_of(stored: np.int16) -> np.float32:
    return np.float32(math.nan) if stored == UNUSABLE else np.float32(stored)
