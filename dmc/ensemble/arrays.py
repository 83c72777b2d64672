"""Small array operations that several steps share."""

import numpy as np

from dmc.jit import kernel

EXACT_PCA_SIZE = 400  # above this on both sides, a randomised SVD is faster


def rank_rows(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 within each row, ties sharing their mean. SciPy's take 8 times as long."""
    values = np.ascontiguousarray(values, dtype=np.float32)
    return _rank_sorted(values, np.argsort(values, axis=1))


@kernel
def _rank_sorted(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    ranks = np.empty(values.shape, np.float32)
    width = values.shape[1]
    for row in range(len(values)):
        start = 0
        for end in range(1, width + 1):
            if end == width or values[row, order[row, end]] != values[row, order[row, start]]:
                for place in range(start, end):
                    ranks[row, order[row, place]] = (start + end + 1) / 2
                start = end
    return ranks


def unit_length(vectors: np.ndarray, axis: int) -> np.ndarray:
    lengths = np.sqrt((vectors * vectors).sum(axis, keepdims=True))
    return vectors / np.where(lengths > 0, lengths, 1)


def centred(values: np.ndarray, axis: int) -> np.ndarray:
    return values - values.mean(axis, keepdims=True)


def top_eigenvectors(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, descending, and their vectors as rows."""
    from scipy.linalg import eigh

    size = len(symmetric)
    count = min(count, size)
    if size > 8 * count:
        values, vectors = eigh(
            symmetric, subset_by_index=(size - count, size - 1), check_finite=False
        )
    else:
        values, vectors = eigh(symmetric, driver="evd", check_finite=False)
    return values[::-1][:count], vectors.T[::-1][:count]


def principal_components(values: np.ndarray, count: int) -> np.ndarray:
    """Scores, as components by objects. Those that hold only rounding error are left out."""
    values = centred(values, 0)
    n, width = values.shape
    if min(n, width) > EXACT_PCA_SIZE:
        from sklearn.utils.extmath import randomized_svd

        vectors, spreads, _ = randomized_svd(values, count, n_iter=4, random_state=0)
        scores = (vectors * spreads).T
    elif n > width:
        scores = top_eigenvectors(values.T @ values, count)[1] @ values.T
    else:
        variances, vectors = top_eigenvectors(values @ values.T, count)
        scores = vectors * np.sqrt(np.maximum(variances, 0))[:, None]
    variances = np.einsum("ij,ij->i", scores, scores)
    return np.ascontiguousarray(scores[variances >= 1e-6 * variances[0]], dtype=np.float32)


def indicators(labels: np.ndarray, k: int) -> np.ndarray:
    """Clusters by objects: 1 where the object is in the cluster."""
    return (labels == np.arange(k)[:, None]).astype(np.float32)


def count_distinct(rows: np.ndarray, enough: int) -> int:
    """The number of different rows, up to `enough`."""
    seen = set()
    for row in rows:
        seen.add(row.tobytes())
        if len(seen) == enough:
            break
    return len(seen)


def by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber clusters from the largest down, so that equal partitions get equal labels."""
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes))).astype(np.int16)[inverse]
