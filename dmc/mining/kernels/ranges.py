"""A column pair's ranges: its genes in order of their difference, less those in no range."""

import math

import numpy as np

from dmc.jit import inner, signed
from dmc.mining.kernels.bitsets import words_for
from dmc.mining.kernels.problem import Problem
from dmc.mining.kernels.tolerance import within
from dmc.mining.kernels.workspace import RADIX_BITS, Order, Workspace

DIGITS = 2**RADIX_BITS
KEYS_PER_WINDOW = 15.5  # not whole, so that rounding never decides how far a window reaches
MIN_SLAB_LENGTH = 256


@inner
def order_pair(problem: Problem, work: Workspace, first: int, second: int) -> int:
    """Fill `work.order` for a seed pair, and give its size."""
    state = work.state[0]
    low = problem.lows[second] - problem.highs[first]
    span = problem.highs[second] - problem.lows[first] - low
    window = problem.window + problem.margin
    unit = max(window / KEYS_PER_WINDOW, span / (DIGITS**2 - 2))
    state.reach = int(window / unit + 0.01) + 1

    order, spare = work.order, Order(work.listing.genes, work.listing.positions)
    left, right = problem.exact[first], problem.exact[second]
    size, (least, most) = np.uint64(0), _useful_differences(problem, left, right)
    for gene in range(len(left)):
        difference = right[gene] - left[gene]
        usable = (least <= difference) & (difference <= most)  # never for NaN
        spare.genes[size] = gene
        spare.keys[size] = np.int64((difference - low) * (1 / unit) if usable else 0.0)
        size += np.uint64(usable)

    count, top_key = signed(size), int(span / unit) + 1
    state.effort += 3 * len(left)
    if problem.gene_window < math.inf:
        count = _keep_steady(problem, left, right, spare, count)
    if count < problem.min_genes:
        return 0
    state.effort += 8 * count + 2 * min(top_key, DIGITS)
    _sort_by_digit(spare, order, count, 0, min(top_key + 1, DIGITS), work.numbers)
    source = order
    if top_key >= DIGITS:
        _sort_by_digit(order, spare, count, RADIX_BITS, top_key // DIGITS + 1, work.numbers)
        source = spare
    state.size = _keep_ranges(source, order, count, problem.min_genes, state.reach)
    state.words = words_for(state.size)
    state.slab_length = _slab_length(order.keys[: state.size], state.reach)
    return state.size


@inner
def _useful_differences(
    problem: Problem, left: np.ndarray, right: np.ndarray
) -> tuple[float, float]:
    """The bounds that a tail and the required genes put on a seed's differences."""
    window = problem.window + problem.margin
    least = problem.gene_change - window - problem.margin if problem.from_tails else -math.inf
    most = math.inf
    for gene in problem.required_genes:
        difference = right[gene] - left[gene]
        if difference != difference:
            return math.inf, -math.inf
        least, most = max(least, difference - window), min(most, difference + window)
    return least, most


@inner
def _keep_steady(
    problem: Problem, left: np.ndarray, right: np.ndarray, listed: Order, size: int
) -> int:
    """Keep the genes whose two values lie within `gene_window`."""
    kept = 0
    for index in range(size):
        gene = listed.genes[index]
        listed.genes[kept], listed.keys[kept] = gene, listed.keys[index]
        kept += within(problem, left[gene], right[gene], problem.gene_window)
    return kept


@inner
def _sort_by_digit(
    source: Order, target: Order, size: int, shift: int, digits: int, starts: np.ndarray
) -> None:
    for digit in range(digits):
        starts[digit] = 0
    for index in range(size):
        starts[(source.keys[index] >> shift) & (DIGITS - 1)] += 1
    total = 0
    for digit in range(digits):
        starts[digit], total = total, total + starts[digit]
    for index in range(size):
        key = source.keys[index]
        digit = (key >> shift) & (DIGITS - 1)
        place = np.uint32(starts[digit])
        starts[digit] = place + 1
        target.genes[place], target.keys[place] = source.genes[index], key


@inner
def _keep_ranges(source: Order, target: Order, size: int, min_genes: int, reach: int) -> int:
    """Keep the genes that lie among `min_genes` neighbours within reach of each other."""
    kept, covered_to = np.uint64(0), 0
    last_keys = source.keys[min_genes - 1 : size]
    for index in range(size):
        key = source.keys[index]
        if index < len(last_keys):
            covered_to = index + min_genes if last_keys[index] <= key + reach else covered_to
        target.genes[kept], target.keys[kept] = source.genes[index], key
        kept += np.uint64(index < covered_to)
    return signed(kept)


@inner
def _slab_length(keys: np.ndarray, reach: int) -> int:
    """About the longest range, so that a slab's margins are no larger than the slab."""
    length = MIN_SLAB_LENGTH
    for start in range(0, len(keys), MIN_SLAB_LENGTH):
        while start + length < len(keys) and keys[start + length] <= keys[start] + reach:
            length += MIN_SLAB_LENGTH
    return length
