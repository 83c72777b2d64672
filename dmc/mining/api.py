"""`dmc.mine`."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal

from dmc.biclusters.prune import check_pruning
from dmc.biclusters.result import Biclusters
from dmc.errors import IncompleteRun
from dmc.execution.journal import digest, open_journal
from dmc.execution.runner import check_time_limit
from dmc.io.convert import as_matrix
from dmc.mining.advice import warn_of_unsuited_values, what_to_tighten
from dmc.mining.auto_epsilon import search_tightest
from dmc.mining.findings import MAX_CLUSTERS, MAX_GB, Limits
from dmc.mining.request import Request
from dmc.mining.search import Search, load_kernels

# A checkpoint names places in the search tree. Raise this whenever the tree changes shape.
TREE_VERSION = 3


def mine(
    matrix: Any,
    *,
    epsilon: float | Literal["auto"],
    min_rows: int,
    min_cols: int,
    pattern: str = "scaling",
    delta_row: float | None = None,
    delta_col: float | None = None,
    zero_as: float | None = None,
    min_change: float | None = None,
    with_genes: str | Iterable[str] | None = None,
    with_samples: str | Iterable[str] | None = None,
    top: int | None = None,
    layer: str | None = None,
    delete: float | None = None,
    merge: float | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    max_clusters: int | None = MAX_CLUSTERS,
    max_gb: float | None = MAX_GB,
    time_limit: float | None = None,
    checkpoint: str | PathLike[str] | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> Biclusters:
    """Find every maximal coherent bicluster.

    Parameters
    ----------
    matrix : array, DataFrame, sparse matrix or AnnData
        Genes in rows. Missing and infinite cells are never in a bicluster.
    epsilon : float or "auto"
        How far the ratios (scaling) or differences (shifting) between two columns may vary over
        a bicluster's rows: a relative tolerance under scaling, in the data's units under shifting.
        With `top`, "auto" takes the tightest that gives so many, of 0 and of 1, 1.5, 2, 3, 5 and 7
        times a power of ten. The value is in the result's `parameters`.
    min_rows, min_cols : int
        The least size of a bicluster, each 2 or more.
    pattern : {"scaling", "shifting"}
        Scaling suits raw intensities and counts; shifting suits log values.
    delta_row, delta_col : float, optional
        How far the values within each row, or each column, may vary, in the units of `epsilon`.
        Small values of both give constant biclusters.
    zero_as : float, optional
        Under scaling a zero matches nothing. This replaces zeros first, so that they are equal.
    min_change : float, optional
        Only biclusters in which every gene's values span at least this much, in the units of
        `delta_row`. This removes flat biclusters.
    with_genes, with_samples : str or list of str, optional
        Only biclusters that hold all of these. A gene goes by its name or its symbol.
    top : int, optional
        Only so many, largest first, skipping any that shares over a quarter of the smaller one's
        cells with one already kept. If `time_limit` comes first, the result is the best so far.
    layer : str, optional
        The layer of an AnnData to use in place of `X`.
    delete, merge : float, optional
        Prune overlapping biclusters afterwards, as `Biclusters.prune` does.
    n_jobs : int, optional
        Threads in this process. By default, the active Dask client or else all cores.
    client : distributed.Client or str, optional
        The cluster to run on, or its scheduler's address.
    max_clusters : int or None
        Stop once there are more biclusters than this.
    max_gb : float or None
        Stop once the biclusters would take more gigabytes than this in a result folder.
    time_limit : float, optional
        Stop after this many seconds of searching.
    checkpoint : path, optional
        A folder in which to record finished work.
    resume : bool
        Continue from `checkpoint`.
    progress : bool, optional
        By default, progress is shown in a terminal or a notebook.

    Returns
    -------
    Biclusters
        Largest first.

    Raises
    ------
    IncompleteRun
        If a limit stops the search. Its `result` holds the maximal biclusters found so far.

    Examples
    --------
    >>> import dmc
    >>> from dmc.datasets import paper_example
    >>> dmc.mine(paper_example(), epsilon=0.01, min_rows=3, min_cols=3)[0].genes
    ['g1', 'g4', 'g8']
    """
    request = Request(
        epsilon,
        min_rows,
        min_cols,
        pattern,
        delta_row,
        delta_col,
        zero_as,
        min_change,
        with_genes,
        with_samples,
        top,
    )
    limits = Limits(max_clusters, max_gb)
    check_pruning(delete, merge)
    check_time_limit(time_limit)
    labelled = as_matrix(matrix, layer=layer)
    criteria = request.criteria_for(labelled)
    warn_of_unsuited_values(labelled, criteria)
    parameters = request.parameters(labelled, criteria)
    identity = {"command": "mine", "search version": TREE_VERSION, **parameters}
    if checkpoint is not None:
        identity["matrix"] = digest(labelled.values)
    load_kernels(bool(request.top))
    with open_journal(checkpoint, identity, resume) as journal:
        search = Search(labelled, request.top, limits, journal, n_jobs, client, progress)
        if request.is_auto:
            parameters["epsilon"], found, stop = search_tightest(search, criteria, time_limit)
        else:
            found, stop = search.run(criteria, time_limit)
    result = Biclusters(labelled, *found, method="mine", parameters=parameters, complete=not stop)
    result = result.prune(delete=delete, merge=merge)
    if stop:
        advice = stop.advice or what_to_tighten(labelled, criteria, found, request.top)
        raise IncompleteRun(f"{stop.reason}: {advice}", result)
    return result
