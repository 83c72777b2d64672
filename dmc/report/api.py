"""`write_report`: a result as one HTML file."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from dmc.biclusters.result import Biclusters
from dmc.enrichment.annotations import Sheet, annotations_of
from dmc.enrichment.groups import Result, Source, gene_groups, open_result
from dmc.enrichment.result import Enrichment, stored_enrichment
from dmc.errors import InputError, option
from dmc.io.writing import claim_file, derived_file, whole_file
from dmc.report.bicluster_page import bicluster_page
from dmc.report.context import Context
from dmc.report.page import SIGNATURE

REPORT = "report.html"


def write_report(
    result: Source,
    path: str | PathLike[str] | None = None,
    *,
    enrichment: Enrichment | None = None,
    samples: Sheet | None = None,
    survival: Sequence[str] | None = None,
    batch: Sequence[str] = (),
    fdr: float = 0.05,
    genes: Sequence[str] = (),
    sort: bool = True,
    overwrite: bool = False,
) -> Path:
    """Write one HTML file that works offline, and return its path.

    Parameters
    ----------
    result : Biclusters, Ensemble, or the folder of one
    path : path, optional
        By default, `report.html` in the result's folder.
    enrichment : Enrichment, optional
        From `enrich`. By default, the one stored in the result's folder, if any.
    samples : path or DataFrame, optional
        A sample sheet, as for `associate`.
    survival : (str, str), optional
        The columns of follow-up times and of events, for log-rank tests and survival curves.
    batch : str or list of str
        Columns of batches, so that the page warns of findings that go with them. Nothing is
        removed. Columns named like "batch" or "plate", and a batch that was removed before the
        search, are checked anyway.
    fdr : float
        The false discovery rate for sample annotations.
    genes : list of str
        Show only the biclusters that hold any of these genes.
    sort : bool
        In each finding's figure, order the samples by their mean. False keeps the matrix's order.
    overwrite : bool
        Replace the file at `path` even if it is not an earlier report.
    """
    home = Path(result, REPORT).expanduser() if isinstance(result, str | PathLike) else None
    target = home if path is None else Path(path).expanduser()
    if target is None:
        raise InputError("give the path of the HTML file to write")
    if target.suffix.lower() == ".gz":
        raise InputError("a report cannot be gzipped: leave off .gz")
    if not is_report(target):
        claim_file(target, overwrite)
    genes, batch = ([names] if isinstance(names, str) else names for names in (genes, batch))
    opened = open_result(result)
    if enrichment is None and home is not None:
        enrichment = stored_enrichment(home.parent, gene_groups(opened))
    elif enrichment is not None and not enrichment.belongs_to(gene_groups(opened)):
        raise InputError("the enrichment is of another result")
    annotations = annotations_of(opened, samples, survival, batch)
    page = build_page(opened, Context(opened.matrix, enrichment, annotations, fdr, sort), genes)
    writing = whole_file(target)
    if home is not None and target.resolve() == home.resolve():
        writing = derived_file(home.parent, REPORT, replace=True)
    with writing as staged:
        staged.write_bytes(page.encode())  # as bytes: the script's hash counts its line ends
    return target


def is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(200)


def build_page(result: Result, context: Context, genes: Sequence[str]) -> str:
    if isinstance(result, Biclusters):
        return bicluster_page(result, context, genes)
    if genes:
        raise InputError(f"{option('genes')} picks biclusters; this result is an ensemble")
    from dmc.report.ensemble_page import ensemble_page  # the ensemble is slow to import

    return ensemble_page(result, context)
