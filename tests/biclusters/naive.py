"""Slow, obvious versions of what dmc.biclusters does, and results to try them on."""

from itertools import combinations, product

import numpy as np
import pytest

from dmc.biclusters.ragged import Ragged
from dmc.biclusters.result import Biclusters
from dmc.io.convert import as_matrix

# C1, C3 and C2 of the paper's Figure 1.
FIGURE_1 = [([1, 4, 8], [0, 1, 4, 6]), ([0, 7, 9], [1, 2, 4, 5]), ([0, 2, 6, 9], [1, 4, 6])]
# Some releases of anndata use options that pandas has deprecated.
uses_anndata = pytest.mark.filterwarnings("ignore:The '.*' option is deprecated")


def in_order(pairs):
    return sorted(pairs, key=lambda pair: (-len(pair[0]) * len(pair[1]), pair[1], pair[0]))


def cells(pair):
    return set(product(pair[0], pair[1]))


def delete(pairs, share):
    kept, covered = [], set()
    for pair in pairs:
        if not len(cells(pair) - covered) / len(cells(pair)) < share:
            kept.append(pair)
            covered |= cells(pair)
    return kept


def merge(pairs, limit):
    """Gives (rows, columns, merged) in result order."""
    left = [(rows, columns, False) for rows, columns in pairs]
    while True:
        left, options = in_order(left), []
        spans = [cells(pair) for pair in left]
        for (i, a), (j, b) in combinations(enumerate(left), 2):
            if spans[i] & spans[j]:
                both = sorted({*a[0], *b[0]}), sorted({*a[1], *b[1]}), True
                area = len(both[0]) * len(both[1])
                options.append(((area - len(spans[i] | spans[j])) / area, i, j, both))
        if not options or min(options)[0] >= limit:
            return left
        _, i, j, both = min(options)
        left = [both] + [pair for at, pair in enumerate(left) if at not in (i, j)]


def spread(block, pattern):
    """The worst 2 x 2 submatrix of usable cells."""
    worst = 0.0
    for rows in combinations(block.astype(float).tolist(), 2):
        for (a, c), (b, d) in combinations(zip(*rows, strict=True), 2):
            if not np.isfinite([a, b, c, d]).all():
                continue
            if pattern == "shifting":
                worst = max(worst, abs((a - b) - (c - d)))
            elif a * b * c * d != 0:
                ratios = abs(a / b), abs(c / d)
                worst = max(worst, max(ratios) / min(ratios) - 1)
    return worst


def random_pairs(rng, count, shape, most=(6, 4)):
    """(rows, columns) in result order, many of them near copies, twins or parts of others."""

    def fresh(side):
        size = rng.integers(2, min(most[side], shape[side]) + 1)
        return set(rng.choice(shape[side], size, replace=False).tolist())

    def vary(lines, side):
        changed = set(lines) ^ set(rng.choice(shape[side], rng.integers(3)).tolist())
        return changed if len(changed) > 1 else lines

    pairs = []
    for _ in range(count):
        if pairs and rng.random() < 0.6:
            model = pairs[rng.integers(len(pairs))]
            pairs.append(tuple(sorted(vary(model[side], side)) for side in (0, 1)))
        else:
            pairs.append((sorted(fresh(0)), sorted(fresh(1))))
    return in_order(pairs)


def result_of(matrix, pairs, method="mine", parameters=None, **fields):
    rows, columns = (Ragged.from_lists(pair[side] for pair in pairs) for side in (0, 1))
    parameters = {"pattern": "scaling", **(parameters or {})}
    fields = {"ranked": method == "discover", **fields}
    return Biclusters(
        as_matrix(matrix), rows, columns, method=method, parameters=parameters, **fields
    )


def pairs_of(result):
    return [(bicluster.rows.tolist(), bicluster.columns.tolist()) for bicluster in result]
