"""What genes and samples are called in figures and on the page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dmc.enrichment.result import Enrichment
from dmc.io.labels import printable
from dmc.io.matching import find_genes
from dmc.io.symbols import own_symbols
from dmc.matrix import Matrix
from dmc.report.style import clipped

LONGEST_LABEL = 28
NAME_ROOM = 1_500_000  # letters, for all the genes' names or all the samples'


def gene_symbols(matrix: Matrix, enrichment: Enrichment | None = None) -> np.ndarray:
    """Each row's symbol: from the enrichment, else from the matrix's file, else just its name."""
    labels, names = own_symbols(matrix), matrix.genes.to_numpy(object)
    if enrichment is not None:
        mapped = np.array(enrichment.symbols, object)[enrichment.of_row]
        labels = np.where((enrichment.of_row >= 0) & (mapped != names), mapped, labels)
    return labels


def axis_labels(
    names: pd.Index, positions: Sequence[int] | np.ndarray, symbols: np.ndarray | None = None
) -> list[str]:
    """Short, distinct labels for these genes or samples.

    A symbol that several genes share gets the gene's id. A name that repeats gets its position in
    the matrix, from 1.
    """
    positions = np.asarray(positions, np.intp)
    ids = names.to_numpy(object)
    texts = (ids if symbols is None else symbols)[positions]
    if symbols is not None:
        shared = pd.Index(symbols).duplicated(keep=False)[positions] & (texts != ids[positions])
        texts = np.where(shared, texts + " (" + ids[positions] + ")", texts)
    labels = shortened(texts.tolist())
    counts, repeated = Counter(labels), names.duplicated(keep=False)
    return [
        f"{label} #{at + 1}" if repeated[at] or counts[label] > 1 else label
        for label, at in zip(labels, positions.tolist(), strict=True)
    ]


def shortened(texts: list[str]) -> list[str]:
    """Long texts lose their middle, unless that is where they differ."""
    labels, alike = {text: clipped(text, LONGEST_LABEL) for text in texts}, defaultdict(list)
    for text, label in labels.items():
        alike[label].append(text)
    for group in alike.values():
        if len(group) > 1:
            start = max(0, shared_start(group) - 6)
            end = max(0, shared_start([text[::-1] for text in group]) - 6)
            for text in group:
                middle = clipped(text[start : len(text) - end], LONGEST_LABEL - 2)
                labels[text] = "…" * (start > 0) + middle + "…" * (end > 0)
    return [labels[text] for text in texts]


def shared_start(texts: list[str]) -> int:
    first, last = min(texts), max(texts)
    return next((at for at, letter in enumerate(first) if letter != last[at]), len(first))


def all_fit(names: pd.Index) -> bool:
    return sum(map(len, names)) + 3 * len(names) <= NAME_ROOM


def name_table(
    names: pd.Index, used: np.ndarray, drawn: np.ndarray, symbols: np.ndarray | None = None
) -> dict[str, Any]:
    """Every name if there is room, so that the page knows what was measured; else those `used`."""
    whole = all_fit(names)
    kept = np.arange(len(names)) if whole else np.union1d(used, drawn)
    ids = names.to_numpy(object)
    usual = ids if symbols is None else symbols
    labels = zip(drawn.tolist(), axis_labels(names, drawn, symbols), strict=True)
    return {
        "at": None if whole else kept,
        "ids": [name if name.isprintable() else printable(name) for name in ids[kept]],
        "symbols": None
        if (usual == ids).all()
        else [printable(symbol) for symbol in np.where(usual == ids, "", usual)[kept]],
        "labels": {at: label for at, label in labels if label != usual[at]},
    }


def named_genes(matrix: Matrix, symbols: np.ndarray, genes: Sequence[str]) -> np.ndarray:
    """The positions of these genes, each given by a name in the matrix or by its symbol."""
    if not genes:
        return np.empty(0, np.intp)
    known = pd.DataFrame() if matrix.gene_info is None else matrix.gene_info.reset_index(drop=True)
    return np.concatenate(
        find_genes(genes, replace(matrix, gene_info=known.assign(symbol=symbols)))
    )
