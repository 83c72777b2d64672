"""`dmc.discover`: modules of genes and the samples in which they are on, with no thresholds."""

import logging
import os
from typing import Any

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.biclusters.result import Biclusters
from dmc.criteria import check_count, check_pattern, is_finite_number
from dmc.discovery.advice import explain_nothing
from dmc.discovery.data import Data
from dmc.discovery.finding import LEAST_GENES, LEAST_SAMPLES, Finding
from dmc.discovery.null import NULL
from dmc.discovery.search import Proposals
from dmc.discovery.selection import TOP, select
from dmc.discovery.significance import p_values
from dmc.discovery.tasks import Tasks
from dmc.discovery.thresholds import as_facts, as_scores, block_core, module_core
from dmc.errors import IncompleteRun, InputError, option
from dmc.execution.blas import one_blas_thread
from dmc.execution.journal import Journal, digest, open_journal
from dmc.execution.progress import show_progress
from dmc.execution.runner import Runner, TimeUp, check_time_limit, open_runner
from dmc.io.convert import as_matrix
from dmc.matrix import Matrix
from dmc.preprocess.api import preprocess
from dmc.preprocess.preprocessed import Preprocessed

log = logging.getLogger(__name__)


def discover(
    matrix: Any,
    *,
    top: int = TOP,
    batch: Any = None,
    layer: str | None = None,
    pattern: str | None = None,
    alpha: float = 0.05,
    effort: int = 1,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> Biclusters:
    """Find genes that move together, and the samples in which they are on or off.

    Broad programmes, small modules and tight blocks take turns in the result, the best of each
    first. Each is significant and new. The search is heuristic, so it may miss some. Depth, sample
    offsets and batches are taken out first, as the result's `preprocessed` records.

    Parameters
    ----------
    matrix : array, DataFrame, AnnData or sparse matrix
        Genes by samples, with NaN for a missing cell.
    top : int
        The most findings to return.
    batch : str, Series or sequence, optional
        Each sample's batch or donor, or the name of a sample field. Their differences are removed.
    layer : str, optional
        The layer of an AnnData to use.
    pattern : {"scaling", "shifting"}, optional
        Scaling takes logs, and shifting takes none. By default, the values' scale decides.
    alpha : float
        The largest p-value to report. P-values are corrected for the search.
    effort : int
        Try this many times as many seeds.
    seed : int
        For the resampling and the search for blocks. Where the search runs changes nothing.
    n_jobs : int, optional
        Threads in this process.
    client : distributed.Client or str, optional
        A Dask cluster, or its scheduler's address. With neither this nor `n_jobs`, the active
        client, or else all cores.
    time_limit : float, optional
        Seconds after which to stop searching and rank what has been found.
    checkpoint : path, optional
        A folder in which to keep finished work.
    resume : bool
        Continue from `checkpoint`.
    progress : bool, optional
        By default, shown in a terminal or a notebook.

    Returns
    -------
    Biclusters
        With each gene's weight, the facts `kind`, `direction` and `edge`, and the scores
        `stability`, `p_value` and `score` (-log10 of it). Those named `mine_*` are thresholds at
        which `mine` finds a finding's exact core.

    Raises
    ------
    IncompleteRun
        At the time limit. Its `result` holds the best of what had been found.

    Examples
    --------
    >>> import dmc
    >>> matrix, planted = dmc.datasets.simulate(400, 16, n_clusters=1, cluster_rows=30)
    >>> dmc.discover(matrix)[0].genes == planted[0].genes
    True
    """
    parameters = check_parameters(top, pattern, alpha, effort, seed)
    check_time_limit(time_limit)
    matrix = as_matrix(matrix, layer=layer)
    _check_shape(matrix.shape)
    preprocessed = preprocess(matrix, batch=batch, pattern=pattern)
    parameters["pattern"] = pattern or _choose_pattern(preprocessed)
    # `top` and `alpha` act after the search, so a resumed run may change them.
    identity = {"method": "discover", **{k: parameters[k] for k in ("pattern", "effort", "seed")}}
    if checkpoint is not None:
        identity["matrix"] = digest(preprocessed.values)
    findings, stop = list[Finding](), None
    with open_journal(checkpoint, identity, resume) as journal:
        height, width = preprocessed.values.shape
        data = Data(matrix, preprocessed) if height and width >= LEAST_SAMPLES else None
        if data and np.count_nonzero(data.usable) >= LEAST_GENES:
            with open_runner(n_jobs, client, time_limit) as runner:
                proposals, stop = _search(data, runner, journal, parameters, progress)
            with one_blas_thread:
                findings = select(data, proposals, top, alpha, seed)
    result = _assemble(matrix, preprocessed, findings, parameters, complete=stop is None)
    if stop is not None:
        advice = f": {stop}" if stop else ""
        advice += "" if checkpoint is None else "; resume it to finish the search"
        raise IncompleteRun(f"stopped at the time limit of {time_limit:g} s{advice}", result)
    if not findings:
        log.warning("%s", explain_nothing(preprocessed, alpha))
    return result


def _search(
    data: Data, runner: Runner, journal: Journal, parameters: dict[str, Any], progress: bool | None
) -> tuple[Proposals, str | None]:
    """The proposals; and if the time ran out, what held up the cluster, which may be nothing."""
    proposals = Proposals(data)
    with show_progress("Discovering", progress) as shown:
        try:
            tasks = Tasks(runner, journal, shown.update)
            proposals.search(tasks, parameters["effort"], parameters["seed"])
        except TimeUp as stop:
            return proposals, str(stop)
        shown.update(1.0)
    return proposals, None


def check_parameters(
    top: int, pattern: str | None, alpha: float, effort: int, seed: int
) -> dict[str, Any]:
    if not is_finite_number(alpha) or not 0 < alpha < 1:
        raise InputError(f"{option('alpha')} must be a number above 0 and below 1, not {alpha!r}")
    return {
        "pattern": None if pattern is None else check_pattern(pattern),
        "top": check_count("top", top, least=1),
        "alpha": float(alpha),
        "effort": check_count("effort", effort, least=1),
        "seed": check_count("seed", seed, least=0),
    }


def _check_shape(shape: tuple[int, ...]) -> None:
    height, width = shape
    if height < LEAST_GENES or width < LEAST_SAMPLES:
        raise InputError(
            f"discovery needs at least {LEAST_GENES} genes and {LEAST_SAMPLES} samples,"
            f" and the matrix has {height} and {width}"
        )


def _choose_pattern(preprocessed: Preprocessed) -> str:
    scale = preprocessed.scale
    pattern = "shifting" if scale.kind == "log" else "scaling"
    log.info("Pattern: %s, as the scale is %s (%s).", pattern, scale.kind, scale.reason)
    return pattern


def _assemble(
    matrix: Matrix,
    preprocessed: Preprocessed,
    findings: list[Finding],
    parameters: dict[str, Any],
    complete: bool,
) -> Biclusters:
    rows = [preprocessed.genes[each.genes] for each in findings]
    columns = [preprocessed.samples[each.samples] for each in findings]
    pattern, cores = parameters["pattern"], []
    for each, genes, samples in zip(findings, rows, columns, strict=True):
        if each.kind == "block":
            cores.append(block_core(matrix, genes, samples, pattern))
        else:
            cores.append(module_core(matrix, genes, each.weights, pattern))
    return Biclusters(
        matrix,
        Ragged.from_lists(rows),
        Ragged.from_lists(columns),
        method="discover",
        parameters=parameters,
        preprocessed=preprocessed,
        complete=complete,
        ranked=True,
        weights=np.concatenate([[], *(each.weights for each in findings)]),
        scores={
            "stability": np.round([each.stability for each in findings], 3),
            **p_values([each.evidence for each in findings]),
            **as_scores(cores),
        },
        facts={
            "kind": np.array([each.kind for each in findings], str),
            "direction": np.array([each.direction for each in findings], str),
            "edge": np.array(["sharp" if each.sharp else "graded" for each in findings], str),
            **as_facts(cores, matrix),
        },
        notes={"exhaustive": False, "null": NULL},
    )
