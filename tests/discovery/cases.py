"""Small matrices with known biclusters, and with none."""

import numpy as np

import dmc


def discover(matrix, **options):
    return dmc.discover(matrix, **{"n_jobs": 1, **options})


def background(shape=(600, 30), seed=0):
    random = np.random.default_rng(seed)
    return random.normal(8, 2, (shape[0], 1)) + random.normal(0, 1, shape)


def planted(shape=(600, 30), count=3, size=(40, 8), noise=0.1, seed=0):
    """Log values, and where their shifting biclusters are."""
    random, values, truth = np.random.default_rng(seed + 1000), background(shape, seed), []
    for rows in random.permutation(shape[0])[: count * size[0]].reshape(count, -1):
        columns = random.choice(shape[1], size[1], replace=False)
        levels = values[rows].mean(axis=1, keepdims=True) + random.normal(0, 1.5, size[1])
        values[np.ix_(rows, columns)] = levels + random.normal(0, noise, size)
        truth.append((np.sort(rows), np.sort(columns)))
    return values, truth


def module(seed=0, height=30, on=10, change=2.0, shape=(600, 40)):
    """Logs in which the first genes rise by `change` in the first samples."""
    random = np.random.default_rng(seed)
    values = random.normal(8, 2, (shape[0], 1)) + random.normal(0, 0.4, shape)
    values[:height, :on] += np.reshape(change, (-1, 1))
    return values


def counts(log_means, depths=1, seed=0):
    random = np.random.default_rng(seed)
    means = np.exp(log_means) * depths
    return random.poisson(random.gamma(30, means / 30)).astype(float)


def shared_cells(one, other):
    return len(np.intersect1d(one[0], other[0])) * len(np.intersect1d(one[1], other[1]))


def area(block):
    return len(block[0]) * len(block[1])


def positions(result):
    return [(list(bicluster.rows), list(bicluster.columns)) for bicluster in result]


def worst_match(result, truth):
    """The least, over the true biclusters, of the best Jaccard index with one that was found."""

    def jaccard(one, other):
        return shared_cells(one, other) / (area(one) + area(other) - shared_cells(one, other))

    return min(max((jaccard(t, f) for f in positions(result)), default=0) for t in truth)
