"""The model of a bicluster, and how well each gene and sample fits it.

Inside a bicluster, a cell is its gene's offset plus its sample's profile plus normal noise.
Outside, it strays from its gene's mean by the gene's spread times the sample's. A cell's *gain*
is the log of the ratio of those two likelihoods. Loops run along the longer arrays without
sums across them, so they vectorise and still give the same bits on every processor.
"""

import math
from typing import NamedTuple

import numpy as np

from dmc.discovery.blocks.cells import value_of
from dmc.discovery.blocks.data import BlockData
from dmc.discovery.finding import LEAST_GENES, LEAST_SAMPLES
from dmc.jit import inner

MOST_SURPRISE = np.float32(6)  # real tails are heavy, so one far cell must not carry a gene
GENE_BLOCK = 1024  # the running sums of this many genes stay in the fastest cache
ZERO, HALF, ONE, UNFIT = np.float32(0), np.float32(0.5), np.float32(1), np.float32(-np.inf)

STATE = np.dtype(
    [
        ("n_genes", np.int64),
        ("n_samples", np.int64),
        ("noise", np.float64),  # a variance
        ("offset_variance", np.float64),
        ("gain", np.float64),  # of all cells, less the cost of naming the bicluster
        ("sharp", np.bool_),
    ],
    align=True,
)


class Fit(NamedTuple):
    """One bicluster while it is fitted. Only the first entries of `genes` and `samples` count."""

    state: np.ndarray  # one STATE
    genes: np.ndarray
    samples: np.ndarray
    gene_gain: np.ndarray
    offset: np.ndarray
    gene_cells: np.ndarray
    sample_gain: np.ndarray
    profile: np.ndarray
    squares: np.ndarray
    sample_cells: np.ndarray

    @classmethod
    def empty(cls, height: int, width: int) -> "Fit":
        members = np.zeros(height, np.int32), np.zeros(width, np.int32)
        sums = (*np.zeros((3, height), np.float32), *np.zeros((4, width), np.float32))
        return cls(np.zeros(1, STATE), *members, *sums)

    def start(
        self, samples: np.ndarray, levels: np.ndarray, noise: float, offset_variance: float
    ) -> None:
        self.samples[: len(samples)], self.profile[samples] = samples, levels
        self.state[0] = (0, len(samples), noise, offset_variance, 0, False)


@inner
def score_genes(data: BlockData, fit: Fit) -> None:
    """Each gene's gain over the chosen samples, and its most likely offset."""
    state, height = fit.state[0], len(fit.genes)
    half_precision = np.float32(0.5 / state.noise)
    ratio = np.float32(state.noise / state.offset_variance)
    offset_cost = np.float32(0.5 * math.log1p(state.n_samples / ratio))
    least = np.float32(max(LEAST_SAMPLES, state.n_samples / 2))
    for start in range(0, height, GENE_BLOCK):
        part = slice(start, min(start + GENE_BLOCK, height))
        gain, total, cells = fit.gene_gain[part], fit.offset[part], fit.gene_cells[part]
        precision, gene_base = data.gene_precision[part], data.gene_base[part]
        for gene in range(len(gain)):
            gain[gene] = total[gene] = cells[gene] = ZERO
        for sample in fit.samples[: state.n_samples]:
            line, level = data.by_sample[sample][part], fit.profile[sample]
            spread = data.sample_spread[sample]
            weight = HALF / (spread * spread)
            base = np.float32(math.log(spread) - 0.5 * math.log(state.noise))
            for gene in range(len(gain)):
                value = value_of(line[gene])
                gap = value - level
                surprise = min(value * value * precision[gene] * weight, MOST_SURPRISE)
                measured = not math.isnan(value)
                gain[gene] += base + surprise - gap * gap * half_precision if measured else ZERO
                total[gene] += gap if measured else ZERO
                cells[gene] += ONE if measured else ZERO
        for gene in range(len(gain)):
            offset = total[gene] / (cells[gene] + ratio)
            extra = total[gene] * offset * half_precision + cells[gene] * gene_base[gene]
            gain[gene] = gain[gene] + extra - offset_cost if cells[gene] >= least else UNFIT
            total[gene] = offset


@inner
def score_samples(data: BlockData, fit: Fit) -> None:
    """Each sample's profile, squared residuals and gain over the chosen genes."""
    state = fit.state[0]
    gain, total, squares, cells = fit.sample_gain, fit.profile, fit.squares, fit.sample_cells
    spread = data.sample_spread
    for sample in range(len(gain)):
        gain[sample] = total[sample] = squares[sample] = cells[sample] = ZERO
    for gene in fit.genes[: state.n_genes]:
        line, offset = data.by_gene[gene], fit.offset[gene]
        weight, gene_base = HALF * data.gene_precision[gene], data.gene_base[gene]
        for sample in range(len(gain)):
            value = value_of(line[sample])
            gap, stray = value - offset, value / spread[sample]
            surprise = min(stray * stray * weight, MOST_SURPRISE)
            measured = not math.isnan(value)
            gain[sample] += surprise + gene_base if measured else ZERO
            total[sample] += gap if measured else ZERO
            squares[sample] += gap * gap if measured else ZERO
            cells[sample] += ONE if measured else ZERO
    base = -0.5 * math.log(state.noise)
    for sample in range(len(gain)):
        if cells[sample] < max(LEAST_GENES - 1, state.n_genes / 2):
            gain[sample] = UNFIT
            continue
        level = total[sample] / cells[sample]
        squares[sample] = max(squares[sample] - total[sample] * level, ZERO)
        gain[sample] += cells[sample] * (base + math.log(spread[sample]))
        gain[sample] -= squares[sample] / (2 * state.noise)
        total[sample] = level


@inner
def refit_variances(data: BlockData, fit: Fit) -> bool:
    """The noise, and how much the genes' offsets vary. False if too few samples are left."""
    state = fit.state[0]
    height, width = state.n_genes, state.n_samples
    if width < LEAST_SAMPLES:
        return False
    total = offset_squares = precision = squares = cells = 0.0
    for gene in fit.genes[:height]:
        total += fit.offset[gene]
        offset_squares += fit.offset[gene] ** 2
        precision += data.gene_precision[gene]
    for sample in fit.samples[:width]:
        squares += fit.squares[sample]
        cells += fit.sample_cells[sample] - 1
        fit.profile[sample] += total / height
    shrinkage = width / (width + state.noise / state.offset_variance)
    least_noise = 1e-4 * height / precision  # float32 sums cannot resolve less
    state.noise = max(squares / (cells * (1 - shrinkage / width)), least_noise)
    seen = (offset_squares / height - (total / height) ** 2) / shrinkage**2
    state.offset_variance = max(seen - state.noise / width, 0.3 * state.noise / width)
    return True
