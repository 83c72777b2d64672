"""The plan of the search for blocks."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from dmc.discovery.blocks import seeds
from dmc.discovery.blocks.candidates import Candidate, unpack
from dmc.discovery.blocks.data import BlockData
from dmc.discovery.blocks.seeds import GENES, SAMPLES
from dmc.discovery.blocks.spike_queue import ROUND_PAIRS, SpikeQueue
from dmc.discovery.tasks import Tasks, batches
from dmc.execution.journal import Record

# Effort multiplies these three lines.
LEVEL_SEEDS, BRANCH_SEEDS = 400, 100
PARTNERS = 160, 16  # for each sample, and for each gene
IDLE_ROUNDS, MOST_BLOCKS = 2, 300

CLEAR_GAIN = 20.0  # nats, on top of one for each cell: chance blocks must not prolong the search
TASK_CELLS = 100_000_000  # about a tenth of a second


class BlockSearch:
    """Runs the stages in order. `found` holds the candidates so far, also after `TimeUp`."""

    def __init__(self, data: BlockData, tasks: Tasks, effort: int, seed: int) -> None:
        self.found: dict[tuple[bytes, bytes], Candidate] = {}
        self._blocks: list[Candidate] = []  # the distinct, tight ones
        self._shape = data.by_gene.shape
        self._tasks, self._data = tasks, tasks.runner.share(data)
        self._effort, self._random = effort, np.random.default_rng(seed)
        self._seeds_per_task = int(np.clip(TASK_CELLS // data.by_gene.size, 2, 100))

    def run(self, branches: Iterable[np.ndarray]) -> None:
        """`branches` holds the genes of the gene tree's branches, best first."""
        best = list(islice(branches, BRANCH_SEEDS * self._effort))
        self._grow(seeds.grow_branches, self._split(best), 0.45)
        starts = self._random.permutation(seeds.level_starts(self._data.value))
        self._grow(seeds.grow_levels, self._split(starts[: LEVEL_SEEDS * self._effort]), 0.6)
        self._follow_spikes(SAMPLES, 0.9)
        self._follow_spikes(GENES, 0.99)

    def _follow_spikes(self, kind: int, until: float) -> None:
        """Grow spikes a few at a time, for as long as they turn up new blocks."""
        queue, idle = SpikeQueue(kind, self._scan(kind, until), self._random), 0
        while idle < IDLE_ROUNDS * self._effort and (pairs := queue.next(self._blocks)):
            known = len(self._blocks)
            tasks = [(kind, part) for part in self._split(pairs, ROUND_PAIRS // 4)]
            self._grow(seeds.grow_spikes, tasks, until)
            idle = idle + 1 if len(self._blocks) == known else 0

    def _scan(self, kind: int, until: float) -> list[Record]:
        count, length = self._shape if kind == GENES else self._shape[::-1]
        # Distances up to half way round reach every pair.
        distances = 1 + self._random.permutation(count // 2)[: PARTNERS[kind] * self._effort]
        parts = batches(range(count), TASK_CELLS // (len(distances) * (length + 1000)))
        tasks = [(kind, lines, distances) for lines in parts]
        return list(self._tasks.run(seeds.scan_pairs, self._data, tasks, until))

    def _split(self, items: Any, most: int = 100) -> list[Any]:
        return batches(items, min(most, self._seeds_per_task))

    def _grow(self, function: Any, tasks: Sequence[Any], until: float) -> None:
        for record in self._tasks.run(function, self._data, tasks, until):
            for candidate in unpack(record):
                is_new = self.found.setdefault(candidate.key(), candidate) is candidate
                if is_new and self._is_another_block(candidate):
                    self._blocks.append(candidate)

    def _is_another_block(self, candidate: Candidate) -> bool:
        """Whether it is tight, well beyond chance, and not mostly one that is known already."""
        area = len(candidate.genes) * len(candidate.samples)
        # A seed's own samples prove little: replicates agree in every gene.
        is_wide = len(candidate.samples) > min(seeds.SEED_SAMPLES, self._shape[1] // 8)
        has_room = len(self._blocks) < MOST_BLOCKS * self._effort
        if not (is_wide and has_room and candidate.gain > CLEAR_GAIN + area):
            return False
        genes, samples = (np.zeros(size, bool) for size in self._shape)
        genes[candidate.genes] = samples[candidate.samples] = True
        return not any(
            2 * np.count_nonzero(genes[block.genes]) * np.count_nonzero(samples[block.samples])
            > area
            for block in self._blocks
        )
