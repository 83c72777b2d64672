"""Every maximal bicluster, straight from the definition. For small matrices only."""

import math
from functools import cache
from itertools import combinations

import numpy as np


def mine_naively(
    matrix,
    *,
    epsilon,
    min_rows,
    min_cols,
    pattern="scaling",
    delta_row=None,
    delta_col=None,
    zero_as=None,
    min_change=None,
    with_genes=(),
    with_samples=(),
    top=None,
    among=None,
):
    """(rows, columns) pairs in result order. Genes and samples are named by their positions.

    `among` spares the search, if the answer without the last four options is known.
    """
    data = np.array(matrix, float)
    if zero_as is not None:
        data[data == 0] = zero_as
    scaling = pattern == "scaling"
    usable = np.isfinite(data) & ((data != 0) | (not scaling))
    data[~usable] = 1
    values = np.log(np.abs(data)) if scaling else data
    signs = np.sign(data) if scaling else np.ones_like(data)
    stored, arithmetic = float(np.finfo(np.asarray(matrix).dtype).eps), 7 * 2.0**-52
    floor, share = (stored, arithmetic) if scaling else (0, stored + arithmetic)

    def slack(a, b):
        return 2 * floor + share * (np.abs(a) + np.abs(b))

    def window(tolerance):
        return math.inf if tolerance is None else math.log1p(tolerance) if scaling else tolerance

    def within(a, b, tolerance):
        return np.abs(a - b) <= window(tolerance) + slack(a, b)

    def coherent(left, right):
        a, b, c, d = left[:, None], right[:, None], left, right
        return np.abs((a + d) - (b + c)) <= window(epsilon) + (slack(a, d) + slack(b, c))

    def is_wanted(rows, columns):
        cells = values[np.ix_(rows, columns)]
        low, high = cells.min(axis=1), cells.max(axis=1)
        changes = (high - low >= window(min_change or 0) - slack(low, high)).all()
        wanted = ({int(name) for name in names} for names in (with_genes, with_samples))
        return changes and next(wanted) <= set(rows) and next(wanted) <= set(columns)

    def compatible(a, b):
        """For each two rows, whether they and the two columns meet the definition."""
        one_sign = signs[:, a] == signs[:, b]
        alone = usable[:, a] & usable[:, b] & within(values[:, a], values[:, b], delta_row)
        alone &= one_sign | (delta_row is None)
        same_signs = np.equal.outer(signs[:, a], signs[:, a]) & np.equal.outer(
            signs[:, b], signs[:, b]
        )
        pairs = np.outer(alone, alone) & coherent(values[:, a], values[:, b])
        pairs &= np.outer(one_sign, one_sign) | same_signs
        for column in (a, b):
            pairs &= within(values[:, column, None], values[:, column], delta_col)
        return pairs & (same_signs | (delta_col is None))

    @cache
    def graph_of(columns):
        """The rows that go together on all these columns, which ascend."""
        if len(columns) == 2:
            return compatible(*columns)
        ends = columns[0], columns[-1]
        return graph_of(columns[1:]) & graph_of(columns[:-1]) & graph_of(ends)

    everything, found = range(data.shape[1]), among or []
    for size in range(min_cols, len(everything) + 1) if among is None else ():
        for columns in combinations(everything, size):
            others = [other for other in everything if other not in columns]
            wider = [graph_of(tuple(sorted([*columns, other]))) for other in others]
            for rows in maximal_cliques(graph_of(columns), min_rows):
                cells = np.ix_(rows, rows)
                if not any(graph[cells].all() for graph in wider):
                    found.append((rows, list(columns)))
    found = [pair for pair in found if is_wanted(*pair)]
    found.sort(key=lambda pair: (-area(pair), pair[1], pair[0]))
    return found if top is None else distinct(found, top)


def area(pair):
    return len(pair[0]) * len(pair[1])


def distinct(found, top):
    kept = []
    for one in found:
        if len(kept) == top:
            break
        shared = [area([set(a) & set(b) for a, b in zip(one, two, strict=True)]) for two in kept]
        if all(4 * n <= min(area(one), area(two)) for n, two in zip(shared, kept, strict=True)):
            kept.append(one)
    return kept


def mine_ties(matrix, *, min_rows, min_cols):
    """The shifting biclusters of integers at epsilon 0, sorted. For any number of rows."""
    found, width = [], matrix.shape[1]
    for size in range(min_cols, width + 1):
        for columns in combinations(range(width), size):
            steps, groups = matrix - matrix[:, columns[:1]], {}
            for row, key in enumerate(steps[:, columns].tolist()):
                groups.setdefault(tuple(key), []).append(row)
            for rows in groups.values():
                if len(rows) >= min_rows and (np.ptp(steps[rows], axis=0) == 0).sum() == size:
                    found.append((rows, list(columns)))
    return sorted(found)


def maximal_cliques(graph, least):
    """Bron and Kerbosch's search with pivots. Sets of vertices are masks."""
    near = graph & ~np.eye(len(graph), dtype=bool)
    stack = [([], graph.diagonal() & (graph.sum(axis=1) >= least), np.zeros(len(graph), bool))]
    while stack:
        clique, possible, done = stack.pop()
        if len(clique) + np.count_nonzero(possible) < least:
            continue
        (either,) = (possible | done).nonzero()
        if not len(either):
            yield sorted(clique)
            continue
        pivot = either[(near[either] & possible).sum(axis=1).argmax()]
        for vertex in (possible & ~near[pivot]).nonzero()[0].tolist():
            stack.append(([*clique, vertex], possible & near[vertex], done & near[vertex]))
            possible[vertex], done[vertex] = False, True


def pairs_of(result):
    return list(zip(result.rows.to_lists(), result.columns.to_lists(), strict=True))
