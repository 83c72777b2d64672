"""The three searches in order: for modules, for programmes and for blocks."""

import numpy as np

from dmc.discovery.blocks.candidates import Candidate
from dmc.discovery.blocks.data import block_data
from dmc.discovery.blocks.search import BlockSearch
from dmc.discovery.data import Data
from dmc.discovery.modules import GeneTree, grow_gene_tree
from dmc.discovery.programmes import find_splits
from dmc.discovery.tasks import Tasks
from dmc.execution.journal import Record


class Proposals:
    """What the searches have proposed so far. It stays usable if `search` raises `TimeUp`."""

    def __init__(self, data: Data) -> None:
        self.tree: GeneTree | None = None
        self.splits: list[Record] = []
        self._blocks: dict[tuple[bytes, bytes], Candidate] = {}
        self._data = data

    @property
    def blocks(self) -> list[Candidate]:
        return sorted(self._blocks.values(), key=lambda block: -block.gain)

    def search(self, tasks: Tasks, effort: int, seed: int) -> None:
        data, values = self._data, tasks.runner.share(self._data.values)
        self.tree = grow_gene_tree(values, data, tasks, 0.3)
        for record in find_splits(values, data, self.tree, effort, tasks):
            self.splits.append(record)
        floor = data.preprocessed.floor
        # Single cells are mostly zeros, and the rest are too noisy to agree closely.
        if floor is None or np.count_nonzero(floor) < floor.size / 2:
            search = BlockSearch(block_data(data, tasks.runner.local_threads), tasks, effort, seed)
            self._blocks = search.found
            search.run(genes for genes, _ in self.tree.branches())
