"""Evidence for a block: as for a module, but the bets are on its samples only, and much finer.

Before each draw from a gene's urn, we favour the values near what the block's profile and the
gene's earlier draws predict. The bets' parameters are fitted to the data, so they are rounded to a
grid and paid for, by their log probability under a fixed prior.
"""

import math
from typing import NamedTuple

import numpy as np

from dmc.jit import inner, kernel

MOST_DRAWS = 128  # a wider bicluster is tested on this many of its samples
ZERO, ONE = np.float32(0), np.float32(1)
LEAST_CLOSENESS = np.float32(1e-3)  # bounds the loss on a wild cell


class Bets(NamedTuple):
    profile: np.ndarray
    noise: float  # a variance
    offset_variance: float


@kernel
def weigh_genes(
    urns: np.ndarray, batches: np.ndarray, skipped: np.ndarray, unit: float
) -> tuple[np.ndarray, float]:
    """Each gene's log payoff, and the price of the fitted parameters.

    `urns` is samples by genes, the block's samples first, with NaN for a missing cell. `skipped`
    has a row for each of the block's samples, and marks the cells on which no bet is made.
    """
    bets, price = _fit_bets(urns, skipped, unit)
    return _play(urns, batches, skipped, bets), price


@kernel
def _fit_bets(urns: np.ndarray, skipped: np.ndarray, unit: float) -> tuple[Bets, float]:
    draws, height = skipped.shape
    profile, offsets, cells = np.zeros(draws), np.zeros(height), np.zeros(height)
    for _ in range(3):
        _fit_effects(urns, skipped, profile, offsets, cells)
    squares = offset_squares = count = 0.0
    for draw in range(draws):
        for gene in range(height):
            if not (math.isnan(urns[draw, gene]) or skipped[draw, gene]):
                squares += (urns[draw, gene] - profile[draw] - offsets[gene]) ** 2
                offset_squares += offsets[gene] ** 2
                count += 1
    noise = squares / max(count - height - draws + 1, 1.0)
    offset_variance = max(offset_squares / max(count, 1.0) - noise / draws, noise / draws / 4)
    noise, noise_price = _on_grid(noise, unit * unit)
    offset_variance, offset_price = _on_grid(offset_variance, noise)
    step, step_price = _on_grid(12 * noise / height, noise)
    price = noise_price + offset_price + step_price + _round_profile(profile, math.sqrt(step))
    return Bets(profile, noise, offset_variance), price


@inner
def _fit_effects(
    urns: np.ndarray,
    skipped: np.ndarray,
    profile: np.ndarray,
    offsets: np.ndarray,
    cells: np.ndarray,
) -> None:
    """One round of least squares for the profile and the genes' offsets."""
    draws, height = skipped.shape
    for draw in range(draws):
        total = count = 0.0
        for gene in range(height):
            if not (math.isnan(urns[draw, gene]) or skipped[draw, gene]):
                total += urns[draw, gene] - offsets[gene]
                count += 1
        profile[draw] = total / max(count, 1.0)
    for gene in range(height):
        offsets[gene] = cells[gene] = 0.0
    for draw in range(draws):
        for gene in range(height):
            if not (math.isnan(urns[draw, gene]) or skipped[draw, gene]):
                offsets[gene] += urns[draw, gene] - profile[draw]
                cells[gene] += 1
    for gene in range(height):
        offsets[gene] /= max(cells[gene], 1.0)


@inner
def _on_grid(variance: float, unit: float) -> tuple[float, float]:
    """One of 32 equally likely multiples of `unit`, each twice the last, and its price."""
    power = round(math.log(max(variance / unit, 1e-30)) / math.log(2.0))
    return unit * 2.0 ** min(max(power, -14), 17), math.log(32)


@inner
def _round_profile(profile: np.ndarray, step: float) -> float:
    """Round to multiples of `step`. The prior is two-sided geometric, with one of 32 means."""
    steps = 0.0
    for draw in range(len(profile)):
        multiple = np.rint(profile[draw] / step)
        profile[draw] = multiple * step
        steps += abs(multiple)
    mean, price = _on_grid(steps / len(profile), 1.0)
    ratio = mean / (1 + mean)
    return price + len(profile) * math.log((1 + ratio) / (1 - ratio)) - steps * math.log(ratio)


@kernel
def _play(urns: np.ndarray, batches: np.ndarray, skipped: np.ndarray, bets: Bets) -> np.ndarray:
    draws, height = skipped.shape
    payoffs, offsets = np.zeros(height), np.zeros(height)
    doubts = np.full(height, bets.offset_variance)
    guesses, sharpness = np.zeros(height, np.float32), np.zeros(height, np.float32)
    totals, counts = np.zeros(height, np.float32), np.zeros(height, np.float32)
    for draw in range(draws):
        for gene in range(height):
            guesses[gene] = bets.profile[draw] + offsets[gene]
            sharpness[gene] = 1 / (6 * (bets.noise + doubts[gene]))
            totals[gene] = counts[gene] = ZERO
        for line in range(draw, len(urns)):
            if batches[line] != batches[draw]:
                continue
            left = urns[line]
            for gene in range(height):
                totals[gene] += _stake(left[gene], guesses[gene], sharpness[gene])
                counts[gene] += ZERO if math.isnan(left[gene]) else ONE
        for gene in range(height):
            value = urns[draw, gene]
            if not (math.isnan(value) or skipped[draw, gene]):
                share = _stake(value, guesses[gene], sharpness[gene]) / totals[gene]
                payoffs[gene] += math.log(share * counts[gene])
                learnt = doubts[gene] / (doubts[gene] + bets.noise)
                offsets[gene] += learnt * (value - guesses[gene])
                doubts[gene] *= 1 - learnt
    return payoffs


@inner
def _stake(value: np.float32, guess: np.float32, sharpness: np.float32) -> np.float32:
    """Student's t with 7 degrees of freedom, unscaled: it needs no exponential."""
    gap = value - guess
    closeness = max(ONE / (ONE + gap * gap * sharpness), LEAST_CLOSENESS)
    closeness *= closeness
    return ZERO if math.isnan(value) else closeness * closeness
