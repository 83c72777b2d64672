"""Seeded random matrices and thresholds."""

import numpy as np


def small_case(seed):
    """Few levels, so that ties on the boundary are common; signs, zeros and gaps by chance."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 14), rng.integers(2, 9)
    levels = rng.integers(0, rng.integers(2, 6), shape)
    options = {"min_rows": int(rng.integers(2, 5)), "min_cols": int(rng.integers(2, 7))}
    if rng.random() < 0.5:
        matrix, tolerances = levels / 10 - 0.2, [0, 0.1, 0.2, 0.3]
        options["pattern"] = "shifting"
    else:
        matrix, tolerances = 1.1**levels, [0, 0.1, 0.21, 0.331]
        matrix *= np.outer(
            *(rng.choice([1, -1], size, p=[0.8, 0.2]) for size in shape)
        ) ** rng.integers(2)
        matrix[rng.random(shape) < rng.choice([0, 0.1])] *= -1
        matrix[rng.random(shape) < rng.choice([0, 0.2])] = 0
        options["zero_as"] = [None, None, 1.0, -1.0][rng.integers(4)]
    if rng.random() < 0.3:
        matrix *= 1 + rng.normal(0, 0.03, shape)
    matrix[rng.random(shape) < rng.choice([0, 0, 0.1])] = rng.choice([np.nan, np.inf])
    options["epsilon"] = rng.choice(tolerances)
    for delta in ("delta_row", "delta_col"):
        if rng.random() < 0.25:
            options[delta] = rng.choice(tolerances)
    return matrix.astype(rng.choice([np.float32, np.float64])), options


def tall_case(seed):
    """Enough genes for the screen, several words and several slabs."""
    rng = np.random.default_rng(seed)
    genes, columns = rng.integers(150, 700), rng.integers(3, 7)
    min_cols = int(rng.integers(2, columns + 1))
    matrix = rng.normal(0, 1, (genes, columns)).round(rng.choice([1, 2, 8]))
    matrix[rng.random(genes) < rng.choice([0, 0.2])] = 0
    matrix[rng.random(matrix.shape) < rng.choice([0, 0.03])] = np.nan
    epsilon = 0.1 * round(25 * (6 / genes) ** (1 / (min_cols - 1)))
    options = {"pattern": "shifting", "epsilon": epsilon, "min_cols": min_cols}
    options["min_rows"] = int(rng.integers(4, 12))
    options |= [{}, {}, {"delta_row": 2.0}, {"delta_col": 2.0}][rng.integers(4)]
    return matrix, options


def wide_case(seed):
    """Overlapping blocks on enough columns for several seed blocks, closing and splitting."""
    rng = np.random.default_rng(seed)
    genes, columns = 24, 11
    matrix = rng.normal(0, 1, (genes, columns))
    for _ in range(3):
        rows, cols = rng.permutation(genes)[:8], rng.permutation(columns)[: rng.integers(7, 12)]
        noise = rng.uniform(0, rng.choice([0, 0.05, 0.07]), (8, len(cols)))
        matrix[np.ix_(rows, cols)] = rng.normal(0, 1, (8, 1)) + rng.normal(0, 1, len(cols)) + noise
    options = {"min_rows": int(rng.integers(2, 5)), "min_cols": int(rng.integers(3, 10))}
    return matrix, {"pattern": "shifting", "epsilon": 0.1, **options}


def aliased_case(seed):
    """Blocks of tied integers. At epsilon 0, those 64 apart have the same coarse value."""
    rng = np.random.default_rng(seed)
    columns = int(rng.choice([3, 4, 10]))
    blocks, min_rows = int(rng.integers(5, 120)), int(rng.integers(2, 12))
    step, shape = rng.choice([1, 16, 64]), (blocks, columns)
    profiles = rng.integers(0, rng.choice([3, 20, 200]), shape) * step
    profiles += rng.integers(0, rng.choice([1, 2, 8]), shape)
    profiles[:, 4:] = profiles[:, 2:3]
    if rng.random() < 0.5:
        sizes = rng.integers(1, 2 * min_rows + 1, blocks)
    else:
        sizes = rng.choice([1, min_rows, min_rows, min_rows, min_rows + 1], blocks)
    matrix = np.repeat(profiles, sizes, axis=0) + rng.integers(0, 50, (sizes.sum(), 1))
    moved = rng.random(len(matrix)) < rng.choice([0, 0.1])
    matrix[moved, 2] += 64 * rng.integers(1, 9, moved.sum())
    min_cols = int(rng.integers(2, 4)) if columns < 10 else 8
    return matrix.astype(float), {"min_rows": min_rows, "min_cols": min_cols}


def long_case(seed):
    """A few columns that agree in most of many rows."""
    rng = np.random.default_rng(seed)
    genes, samples = 9, int(rng.integers(64, 140))
    matrix = rng.normal(0, 1, samples) + rng.normal(0, 0.07, (genes, samples))
    matrix += rng.normal(0, 3, (genes, 1))
    matrix[rng.random(matrix.shape) < 0.015] += rng.choice([1, np.nan])
    options = {"min_rows": samples - int(rng.integers(0, 9)), "min_cols": int(rng.integers(2, 7))}
    return matrix.T.round(2), {"pattern": "shifting", "epsilon": 0.5, **options}


def dense_case(seed):
    """Many weakly varying genes, on enough columns to colour the candidates together."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(0, 1, (45, 12)) * rng.uniform(0.2, 1.2, (45, 1))
    least, epsilon = [(5, 0.6), (10, 1.1), (17, 1.8)][seed % 3]
    options = {"min_rows": least, "min_cols": int(rng.integers(4, 7))}
    return matrix.round(2), {"pattern": "shifting", "epsilon": epsilon, **options}


def asked_of(matrix, options, answer, seed):
    """A random request, mostly for what some bicluster of the answer has."""
    rng, request = np.random.default_rng(seed), {}
    rows, columns = answer[rng.integers(len(answer))] if answer else map(range, matrix.shape)
    for name, members in (("with_genes", rows), ("with_samples", columns)):
        if rng.random() < 0.3:
            request[name] = [str(at) for at in rng.choice(members, rng.integers(1, 4))]
    if rng.random() < 0.6:
        steps = [0.1, 0.2, 0.3] if options.get("pattern") == "shifting" else [0.1, 0.21, 0.331]
        request["min_change"] = rng.choice(steps) * (1 if len(matrix) < 14 else 6)
    if rng.random() < 0.4:
        request["top"] = int(rng.integers(1, 6))
    return request


def overlapping_case(seed):
    """Wide blocks that share genes, samples or both. Gives the blocks too, as masks."""
    rng = np.random.default_rng(seed)
    genes, samples, count = 200, 70, int(rng.integers(2, 5))
    matrix, level = rng.normal(0, 1e5, (genes, samples)), rng.normal(0, 1, (genes, 1))
    noise, deltas = rng.choice([0, 0.004]), rng.choice(["", "delta_row", "delta_col"])
    shared = ["genes", "samples", "both"][seed % 3]
    owner = np.zeros(matrix.shape, int)
    for block in range(1, count + 1):
        rows = np.arange(40) + (block - 1) * (40 if shared == "samples" else 25)
        width = samples // count if shared == "genes" else 45
        columns = np.arange(width) + (block - 1) * width
        columns = columns if shared == "genes" else rng.choice(samples, width, replace=False)
        owner[np.ix_(rows, columns)] = block
        jitter = noise * rng.random((len(rows), width))
        matrix[np.ix_(rows, columns)] = level[rows] + 5 * block + rng.normal(0, 1, width) + jitter
    options = {"pattern": "shifting", "epsilon": 0.01, "min_rows": 10, "min_cols": 7}
    return matrix, options | ({deltas: 100.0} if deltas else {}), owner
