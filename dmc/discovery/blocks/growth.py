"""Grow a seed into a bicluster, by refitting its genes, its samples and its noise in turn."""

import math

import numpy as np

from dmc.discovery.blocks.cells import SPREAD
from dmc.discovery.blocks.data import BlockData
from dmc.discovery.blocks.fit import Fit, refit_variances, score_genes, score_samples
from dmc.discovery.blocks.members import count_near, mean_of, take_above, take_best
from dmc.discovery.finding import LEAST_GENES
from dmc.jit import inner, kernel

CORE_ROUNDS, MOST_ROUNDS = 3, 12
LOOSE = 0.75  # noise beyond this share of the typical spread is no tighter than chance
LEAST_MOVEMENT = 3.0  # the variance of a block's profile, over that of its noise
PATIENCE = 2  # rounds in which a sharp edge must appear


@kernel
def grow(data: BlockData, fit: Fit, core: int, width: int) -> bool:
    """Fit a bicluster from the samples, profile and variances in `fit`. False if none is there.

    The first rounds keep the `core` best genes and `width` best samples whatever they gain. A
    bicluster with a sharp edge is then refitted until it settles. Without one, refitting would
    slide to the matrix's strongest trend and on into flat cells, so it is given up.
    """
    state, before = fit.state[0], -np.inf
    for _ in range(CORE_ROUNDS):
        score_genes(data, fit)
        state.n_genes = take_best(fit.gene_gain, core, fit.genes)
        if state.n_genes < LEAST_GENES:
            return False
        score_samples(data, fit)
        state.n_samples = take_best(fit.sample_gain, width, fit.samples)
        if not refit_variances(data, fit):
            return False
    for done in range(MOST_ROUNDS):
        if not (_moves(fit) and _choose_genes(data, fit)):
            return False
        if done == MOST_ROUNDS - 1 or (done > 1 and state.gain - before < 0.003 * abs(state.gain)):
            return state.sharp and state.gain > 0
        before = state.gain
        score_samples(data, fit)
        state.n_samples = take_above(fit.sample_gain, _sample_price(fit), fit.samples)
        state.sharp = _has_sharp_edge(fit)
        if state.noise > (LOOSE * SPREAD) ** 2:
            _drop_idle_samples(fit)
        if (done >= PATIENCE and not state.sharp) or not refit_variances(data, fit):
            return False
    return False


@inner
def _moves(fit: Fit) -> bool:
    """Thousands of genes merely stay level in replicates. They fit, but do nothing together."""
    state = fit.state[0]
    samples = fit.samples[: state.n_samples]
    mean, squares = mean_of(fit.profile, samples), 0.0
    for sample in samples:
        squares += (fit.profile[sample] - mean) ** 2
    return squares > LEAST_MOVEMENT * state.noise * len(samples)


@inner
def _choose_genes(data: BlockData, fit: Fit) -> bool:
    """Keep the genes that pay for being named."""
    state, height = fit.state[0], len(fit.genes)
    score_genes(data, fit)
    state.n_genes = take_above(fit.gene_gain, _price(height, state.n_genes), fit.genes)
    if state.n_genes < LEAST_GENES:
        return False
    state.gain = state.n_genes * (
        mean_of(fit.gene_gain, fit.genes[: state.n_genes]) - _price(height, state.n_genes) - 1
    ) - state.n_samples * (_sample_price(fit) + 1)
    return True


@inner
def _drop_idle_samples(fit: Fit) -> None:
    """Where a loose bicluster's genes stay at their centres, they are like any other genes."""
    state, kept = fit.state[0], 0
    for sample in fit.samples[: state.n_samples]:
        fit.samples[kept] = sample
        kept += fit.profile[sample] ** 2 > state.noise
    state.n_samples = kept


@inner
def _has_sharp_edge(fit: Fit) -> bool:
    """Whether few samples, or else few genes, are close to the line between in and out."""
    state = fit.state[0]
    height, width = state.n_genes, state.n_samples
    close = count_near(fit.sample_gain, _sample_price(fit), 0.2 * height)
    if width < len(fit.samples) and close <= 0.15 * min(width, len(fit.samples) - width):
        return True
    margin = max(2.0, mean_of(fit.gene_gain, fit.genes[:height]) / 4)
    return count_near(fit.gene_gain, _price(len(fit.genes), height), margin) <= 0.15 * height


@inner
def _price(size: int, members: int) -> float:
    """The log odds against being one of the members."""
    return max(math.log((size - members + 1) / max(members, 1)), 0.0)


@inner
def _sample_price(fit: Fit) -> float:
    """A sample also pays for stating its level in the profile."""
    state = fit.state[0]
    return _price(len(fit.samples), state.n_samples) + 0.5 * math.log(state.n_genes) + 1
