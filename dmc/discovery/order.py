"""The order of the findings, such that the first few are the ones most worth reading."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from dmc.discovery.finding import Finding
from dmc.discovery.repeats import likeness

FIRST_BLOCK_TURN = 3  # after nine findings: in real data, most blocks are artefacts of the probes
HEAD_START = 5  # added to each rank, or nothing could overtake the first few

Placed = tuple[int, Finding]  # with the number of the list that it came from


def in_turn(
    programmes: Iterator[Finding], modules: Iterator[Finding], blocks: Iterator[Finding]
) -> Iterator[Placed]:
    """Data hold far more modules than programmes, so the modules' share grows down the list."""
    for turn in count():
        shares = (programmes, 1), (modules, 1 + turn), (blocks, int(turn >= FIRST_BLOCK_TURN))
        found = [(n, one) for n, (each, share) in enumerate(shares) for one in islice(each, share)]
        if not found and turn >= FIRST_BLOCK_TURN:
            return
        yield from found


def new_and_stable_first(placed: Sequence[Placed], width: int) -> list[Finding]:
    """Each list keeps its places, and fills them by rank over merit.

    Merit is a finding's stability, times how little it repeats any of those before it.
    """
    if not placed:
        return []
    lists = np.array([number for number, _ in placed])
    findings = [finding for _, finding in placed]
    ranks = np.array([np.count_nonzero(lists[:at] == lists[at]) for at in range(len(lists))])
    stability = np.array([finding.stability for finding in findings])
    alike, repeated = likeness(findings, width), np.zeros(len(findings))
    order: list[int] = []
    for number in lists.tolist():
        keys = (ranks + HEAD_START) / (stability * (1 - repeated) + 0.01)
        keys[lists != number] = keys[order] = np.inf
        order.append(int(keys.argmin()))
        repeated = np.maximum(repeated, alike[order[-1]])
    return [findings[index] for index in order]
