"""`dmc.significance`: p-values for the biclusters of any result."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dmc.biclusters.bicluster import Bicluster
from dmc.biclusters.result import Biclusters
from dmc.discovery.data import Data
from dmc.discovery.null import NULL, Null
from dmc.errors import InputError
from dmc.preprocess.api import preprocess


def significance(result: Biclusters) -> Biclusters:
    """Give each bicluster of a result a p-value that is corrected for the search.

    The null hypothesis is that each gene's values fall on the samples in a random order. So flat
    genes and blocks of zeros score nothing, and nor do sample offsets and detection floors. The
    p-value bounds the chance that *any* submatrix scores as well: it needs no further correction.

    Parameters
    ----------
    result : Biclusters
        From `mine` or `discover`.

    Returns
    -------
    Biclusters
        The same biclusters in the same order, with the scores `p_value` and `score`. The latter
        is -log10 of the former, and still tells biclusters apart when that is too small to store.

    Examples
    --------
    >>> import dmc
    >>> matrix, planted = dmc.datasets.simulate(400, 16, n_clusters=2, cluster_rows=30)
    >>> scored = dmc.significance(planted)
    >>> len(scored[scored.scores["p_value"] < 0.05])
    2
    """
    if not isinstance(result, Biclusters):
        raise InputError(f"expected a result of mine or discover, not {type(result).__name__}")
    preprocessed = result.preprocessed or preprocess(result.matrix, pattern=result.pattern)
    evidence = [0.0] * len(result)
    if preprocessed.values.size:
        data = Data(result.matrix, preprocessed)
        null = Null(data)
        evidence = [_test(bicluster, data, null) for bicluster in result]
    return replace(result.with_scores(**p_values(evidence)), notes={**result.notes, "null": NULL})


def p_values(evidence: Sequence[float]) -> dict[str, np.ndarray]:
    """By Markov's inequality, evidence of `e` nats has a chance of at most exp(-e)."""
    # Rounded, as processors differ in the last bits of a logarithm.
    scores = (np.maximum(evidence, 0) / math.log(10)).round(3)
    return {"p_value": np.array([float(f"{10**-s:.3g}") for s in scores.tolist()]), "score": scores}


def _test(bicluster: Bicluster, data: Data, null: Null) -> float:
    kept = data.preprocessed
    genes = np.flatnonzero(np.isin(kept.genes, bicluster.rows) & data.usable)
    weights = bicluster.weights
    if weights is None or bicluster.facts.get("kind") == "block":
        return null.test_block(genes, np.flatnonzero(np.isin(kept.samples, bicluster.columns)))[0]
    genes, signs = null.tested_part(genes, weights[np.isin(bicluster.rows, kept.genes[genes])])
    return null.test_module(genes, signs, data.rows(genes))
