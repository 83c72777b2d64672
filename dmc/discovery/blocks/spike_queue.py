"""Which spikes to grow next. One bicluster makes a spike in every pair of its lines."""

from collections.abc import Sequence

import numpy as np

from dmc.discovery.blocks.candidates import Candidate
from dmc.discovery.blocks.seeds import GENES
from dmc.execution.journal import Record

ROUND_PAIRS = 48  # pairs handed out at once
MOST_PAIRS = 50_000
STRONG = 4.5  # few spikes are this strong by chance


class SpikeQueue:
    """Hands out pairs of lines, those outside the known blocks first.

    A pair inside some is handed out with their cells, to be left out: its spike may hide another.
    """

    def __init__(self, kind: int, scans: Sequence[Record], random: np.random.Generator) -> None:
        strengths = np.concatenate([scan["strengths"] for scan in scans])
        order = np.argsort(-strengths, kind="stable")[:MOST_PAIRS]
        self._pairs = np.concatenate([scan["pairs"] for scan in scans])[order]
        self._strong = strengths[order] > STRONG
        self._kind, self._random = kind, random
        self._known: list[tuple[set[int], np.ndarray]] = []  # each block's lines and cells
        self._inside = np.zeros(len(order), np.int64)  # how many known blocks
        self._tried_inside = np.full(len(order), -1)  # the same, when it was last handed out

    def next(self, blocks: Sequence[Candidate]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Some pairs, each with the cells to leave out. `blocks` may only grow between calls."""
        for block in blocks[len(self._known) :]:
            lines, cells = block[:2] if self._kind == GENES else block[1::-1]
            self._known.append((set(lines.tolist()), cells))
            self._inside += np.isin(self._pairs, lines).all(axis=1)
        waiting, outside = self._tried_inside < self._inside, self._inside == 0
        fresh = np.flatnonzero(waiting & outside & self._strong)
        # The strongest often all come from one bicluster, so half are drawn from the rest.
        self._random.shuffle(fresh[ROUND_PAIRS // 2 :])
        weak = np.flatnonzero(waiting & outside & ~self._strong)
        again = self._random.permutation(np.flatnonzero(waiting & ~outside))
        chosen = np.concatenate([fresh, weak[: ROUND_PAIRS // 2], again, weak[ROUND_PAIRS // 2 :]])[
            :ROUND_PAIRS
        ]
        self._tried_inside[chosen] = self._inside[chosen]
        return [(pair, self._known_cells(*pair.tolist())) for pair in self._pairs[chosen]]

    def _known_cells(self, first: int, second: int) -> np.ndarray:
        parts = [cells for lines, cells in self._known if first in lines and second in lines]
        return np.concatenate([np.zeros(0, np.int32), *parts])
