"""Picking genes or samples by their gains, inside kernels."""

import numpy as np

from dmc.jit import inner


@inner
def mean_of(gains: np.ndarray, members: np.ndarray) -> float:
    total = 0.0
    for member in members:
        total += gains[member]
    return total / len(members)


@inner
def count_near(gains: np.ndarray, line: float, margin: float) -> int:
    count = 0
    for index in range(len(gains)):
        count += abs(gains[index] - line) < margin
    return count


@inner
def take_above(gains: np.ndarray, price: float, members: np.ndarray) -> int:
    """List those that gain more than `price`; count them."""
    count = 0
    for index in range(len(gains)):
        if gains[index] > price:
            members[count] = index
            count += 1
    return count


@inner
def take_best(gains: np.ndarray, wanted: int, members: np.ndarray) -> int:
    """List the few that gain most, best first; count them."""
    count, worst = 0, -np.inf if wanted else np.inf
    for index in range(len(gains)):
        if gains[index] > worst:
            count = min(count + 1, wanted)
            at = count - 1
            while at > 0 and gains[members[at - 1]] < gains[index]:
                members[at] = members[at - 1]
                at -= 1
            members[at] = index
            if count == wanted:
                worst = gains[members[count - 1]]
    return count
