"""The search's tasks. Each makes one kind of seed, grows them, and hands back the candidates."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from dmc.discovery.blocks.candidates import Candidate, pack
from dmc.discovery.blocks.cells import SPREAD, UNUSABLE, decode
from dmc.discovery.blocks.data import BlockData
from dmc.discovery.blocks.fit import Fit
from dmc.discovery.blocks.growth import grow
from dmc.discovery.blocks.levels import LEAST_GROUP, follow_group
from dmc.discovery.blocks.spikes import BINS_PER_SPREAD, find_spikes, in_spike
from dmc.discovery.finding import LEAST_GENES
from dmc.execution.journal import Record

SAMPLES, GENES = 0, 1  # which lines are paired
LEAST_STRENGTH = 3.2  # of a spike
SEED_SAMPLES = 4  # of a seed: enough to shed the genes that are there by chance
NEAR_MEAN = 0.05  # the variance of the offsets over the noise's, for genes at their usual level


class Seed(NamedTuple):
    samples: np.ndarray
    levels: np.ndarray  # the profile over those samples
    noise: float
    offset_variance: float
    core: int  # this and the rest are as in `grow`
    width: int


def grow_branches(data: BlockData, branches: list[np.ndarray]) -> Record:
    """From the genes of branches of the gene tree, on the samples where they stand out most."""

    def seeds() -> Iterator[Seed]:
        for genes in branches:
            profile = np.nan_to_num(decode(data.by_gene[genes])).mean(axis=0)
            samples = np.argsort(-np.abs(profile), kind="stable")[: 2 * SEED_SAMPLES]
            noise = (SPREAD / 2) ** 2
            yield Seed(samples, profile[samples], noise, NEAR_MEAN * noise, 20, len(samples))

    return _grow_all(data, seeds())


def level_starts(data: BlockData) -> np.ndarray:
    """Each sample and level that holds enough genes."""
    counts = data.usual_levels[:, :-1]
    return np.argwhere(counts[:, :-1] + counts[:, 1:] >= max(LEAST_GROUP, len(data.by_gene) / 200))


def grow_levels(data: BlockData, starts: np.ndarray) -> Record:
    """From the genes at each of some levels in a sample."""
    known = data.by_gene, data.by_sample, data.usual_levels
    noise = (0.3 * SPREAD) ** 2
    # Each step keeps about a quarter of the genes that are there by chance.
    depth = max(SEED_SAMPLES, round(np.log(len(data.by_gene) / 10) / np.log(4)))

    def seeds() -> Iterator[Seed]:
        for sample, level in starts:
            genes, samples = follow_group(*known, level, np.full(depth, sample))
            levels = decode(data.by_gene[genes[:, None], samples]).mean(axis=0)
            yield Seed(samples, levels, noise, NEAR_MEAN * noise, min(max(len(genes), 20), 50), 6)

    return _grow_all(data, seeds())


def scan_pairs(data: BlockData, task: tuple[int, range, np.ndarray]) -> Record:
    """Pair each of some lines with those at given distances after it, and keep the spikes."""
    kind, firsts, distances = task
    lines = _lines(data, kind)
    first = np.repeat(firsts, len(distances))
    pairs = np.column_stack([first, (first + np.tile(distances, len(firsts))) % len(lines)])
    strengths = find_spikes(lines, pairs)["strength"]
    strong = strengths > LEAST_STRENGTH
    return {"pairs": pairs[strong], "strengths": strengths[strong]}


def grow_spikes(data: BlockData, task: tuple[int, list[tuple[np.ndarray, np.ndarray]]]) -> Record:
    """From each pair of lines and the cells in its spike, apart from some that are known."""
    kind, pairs = task

    def seeds() -> Iterator[Seed]:
        for pair, known in pairs:
            lines = _lines(data, kind)[pair]
            lines[:, known] = UNUSABLE
            spike = find_spikes(lines, np.array([[0, 1]]))[0]
            if spike["strength"] <= LEAST_STRENGTH:
                continue
            cells = in_spike(lines[0], lines[1], spike)
            genes, samples = (pair, cells) if kind == GENES else _narrow(data, cells, pair)
            levels = decode(data.by_gene[genes[:, None], samples]).mean(axis=0)
            noise = (spike["width"] * SPREAD / BINS_PER_SPREAD / 3) ** 2
            core, width = min(max(len(genes), 6), 50), max(SEED_SAMPLES, len(samples) * 2 // 3)
            yield Seed(samples, levels, noise, SPREAD**2, core, width)

    return _grow_all(data, seeds())


def _narrow(data: BlockData, genes: np.ndarray, pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shed the genes that are in a spike by chance: they miss the spikes of further samples."""
    samples = pair.tolist()
    while len(samples) < min(SEED_SAMPLES, len(data.by_sample)):
        lines = data.by_gene[genes].T.copy()
        others = np.delete(np.arange(len(lines)), samples)
        pairs = np.column_stack([np.full_like(others, pair[0]), others])
        spikes = find_spikes(lines, pairs)
        best = spikes["strength"].argmax()
        kept = in_spike(lines[pair[0]], lines[others[best]], spikes[best])
        if len(kept) < LEAST_GENES:
            break
        genes = genes[kept]
        samples.append(others[best])
    return genes, np.array(samples)


def _lines(data: BlockData, kind: int) -> np.ndarray:
    return data.by_gene if kind == GENES else data.by_sample


def _grow_all(data: BlockData, seeds: Iterable[Seed]) -> Record:
    fit = Fit.empty(*data.by_gene.shape)
    found: dict[tuple[bytes, bytes], Candidate] = {}
    for seed in seeds:
        fit.start(seed.samples, seed.levels, seed.noise, seed.offset_variance)
        core = max(LEAST_GENES, min(seed.core, len(fit.genes) // 4))
        if grow(data, fit, core, seed.width):
            height, width, _, _, gain, _ = fit.state[0].item()
            candidate = Candidate(fit.genes[:height].copy(), np.sort(fit.samples[:width]), gain)
            found.setdefault(candidate.key(), candidate)
    return pack(list(found.values()))
