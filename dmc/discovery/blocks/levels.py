"""Find noisy blocks whose values are not extreme: too many genes share a level in each sample.

Start with the genes at one level in one sample. If a bicluster is among them, more of them than
usual also share a level in a second sample; keep those, and go on.
"""

import math

import numpy as np

from dmc.discovery.blocks.cells import SPREAD, UNUSABLE
from dmc.jit import inner, kernel

LEVELS = 18  # about the gene's mean; the outer two are open-ended
LEVELS_PER_SPREAD = 3  # a group spans two neighbouring levels
LEAST_GROUP = 8


@kernel
def count_levels(by_gene: np.ndarray, genes: np.ndarray, counts: np.ndarray) -> None:
    """For each sample, how many of the genes are at each level. One more counts the unusable."""
    for sample in range(len(counts)):
        for level in range(LEVELS + 1):
            counts[sample, level] = 0
    for gene in genes:
        line = by_gene[gene]
        for sample in range(len(line)):
            counts[sample, _level(line[sample])] += 1


@kernel
def follow_group(
    by_gene: np.ndarray,
    by_sample: np.ndarray,
    usual: np.ndarray,
    level: int,
    samples: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The genes and samples of the group that starts at `level` in `samples[0]`.

    `usual` holds the level counts of all genes. The rest of `samples` is filled in.
    """
    height = len(by_gene)
    genes, counts = np.empty(height, np.int32), np.empty_like(usual)
    for index in range(height):
        genes[index] = index
    for depth in range(1, len(samples) + 1):
        line, kept = by_sample[samples[depth - 1]], 0
        for gene in genes:
            genes[kept] = gene
            kept += int(level <= _level(line[gene]) <= level + 1)
        genes = genes[:kept]
        if depth == len(samples):
            break
        count_levels(by_gene, genes, counts)
        samples[depth], level = _fullest_level(counts, usual, kept / height, samples[:depth])
        if level < 0:
            return genes, samples[:depth]
    return genes, samples


@inner
def _level(stored: np.int16) -> np.int32:
    position = np.float32(stored) * np.float32(LEVELS_PER_SPREAD / SPREAD) + np.float32(LEVELS / 2)
    position = min(max(position, np.float32(0)), np.float32(LEVELS - 1))
    return np.int32(LEVELS) if stored == UNUSABLE else np.int32(position)


@inner
def _fullest_level(
    counts: np.ndarray, usual: np.ndarray, share: float, taken: np.ndarray
) -> tuple[int, int]:
    """The sample and level with the most surprising count; level -1 if none has genes enough."""
    for sample in taken:
        for level in range(LEVELS):
            counts[sample, level] = 0
    strongest, best = 0.0, (0, -1)
    for sample in range(len(counts)):
        for level in range(LEVELS - 1):
            count = counts[sample, level] + counts[sample, level + 1]
            if count >= LEAST_GROUP:
                expected = share * (usual[sample, level] + usual[sample, level + 1])
                strength = math.sqrt(count) - math.sqrt(expected)
                if strength > strongest:
                    strongest, best = strength, (sample, level)
    return best
