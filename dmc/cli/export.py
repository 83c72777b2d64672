"""`dmc export`: write a result in another tool's format."""

import argparse
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dmc.biclusters import annotation, export, scoring
from dmc.biclusters.result import Biclusters
from dmc.errors import InputError
from dmc.io.files import import_extra, library_reading
from dmc.io.folder import read_run
from dmc.io.labels import counted
from dmc.io.tables import write_table
from dmc.io.writing import claim_file, whole_file

BICLUSTER_FORMATS = ("long", "scores", "gmt", "anndata")
ENSEMBLE_FORMATS = ("labels", "markers", "long", "gmt", "anndata")
SUFFIXES = {".gmt": "gmt", ".h5ad": "anndata"}

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a result folder")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write")
    add(
        "--format",
        choices=sorted({*BICLUSTER_FORMATS, *ENSEMBLE_FORMATS}),
        help="gmt: gene sets; long: a row for each gene and sample of each group; anndata: an .h5ad"
        " file; scores: biclusters by samples; labels, markers: an ensemble's"
        " (default: by FILE's ending, .gmt or .h5ad)",
    )
    add("--top", type=int, metavar="N", help="only the first N biclusters")
    add("--names", metavar="COLUMN", help="gmt: name genes by this column of the matrix's file")
    add("--annotate", type=Path, metavar="H5AD", help="anndata: add to a copy of this file")
    add("--overwrite", action="store_true", help="replace FILE if it is there")


def run(args: argparse.Namespace) -> None:
    is_ensemble = read_run(args.folder)["method"] == "ensemble"
    kind = _choose_format(args, ENSEMBLE_FORMATS if is_ensemble else BICLUSTER_FORMATS)
    claim_file(args.output, args.overwrite)
    (_export_ensemble if is_ensemble else _export_biclusters)(args, kind)


def _export_ensemble(args: argparse.Namespace, kind: str) -> None:
    from dmc.ensemble.export import long_tables, write_gmt
    from dmc.ensemble.result import Ensemble
    from dmc.ensemble.store import label_table

    if args.top is not None:
        raise InputError("--top is for biclusters only")
    result = Ensemble.load(args.folder)
    with whole_file(args.output) as draft:
        if kind == "gmt":
            write_gmt(result, draft, export.gene_names(result.matrix, args.names))
        elif kind == "anndata":
            with _anndata_to_annotate(args) as adata:
                is_new = adata is None
                adata = annotation.bare_anndata(result.matrix, copy=False)[0] if is_new else adata
                result.annotate(adata, overwrite=args.overwrite or is_new)
                settings = import_extra("anndata", "anndata").settings
                with settings.override(allow_write_nullable_strings=True):
                    adata.write_h5ad(draft)
        else:
            tables = {"long": long_tables, "labels": label_table, "markers": Ensemble.marker_table}
            write_table(tables[kind](result), draft)
    log.info("Wrote %s to %s", counted(result.n_clusters, "cluster"), args.output)


def _export_biclusters(args: argparse.Namespace, kind: str) -> None:
    if args.top is not None and args.top < 1:
        raise InputError(f"--top must be 1 or more, not {args.top}")
    result = Biclusters.load(args.folder)
    if args.top is not None:
        result = result[: args.top]
    with whole_file(args.output) as draft:
        if kind == "gmt":
            export.write_gmt(result, draft, args.names)
        elif kind == "anndata":
            with _anndata_to_annotate(args) as adata:
                annotation.write_h5ad(result, draft, adata, args.overwrite)
        else:
            tables = export.long_tables if kind == "long" else scoring.score_tables
            write_table(tables(result), draft)
    log.info("Wrote %s biclusters to %s", f"{len(result):,}", args.output)
    if not result.complete:
        log.warning("They come from a search that was stopped early.")


def _choose_format(args: argparse.Namespace, formats: tuple[str, ...]) -> str:
    kind = args.format or SUFFIXES.get(args.output.suffix.lower())
    if kind is None:
        raise InputError(f"say what {args.output} is to hold: --format {', '.join(formats)}")
    if kind not in formats:
        raise InputError(f"this result has no {kind}: choose --format {', '.join(formats)}")
    for option, owner in (("names", "gmt"), ("annotate", "anndata")):
        if getattr(args, option) is not None and kind != owner:
            raise InputError(f"--{option} is for --format {owner} only")
    if kind == "anndata" and args.output.suffix.lower() == ".gz":
        raise InputError("an .h5ad file cannot be gzipped: leave off .gz")
    return kind


@contextmanager
def _anndata_to_annotate(args: argparse.Namespace) -> Iterator[Any]:
    anndata = import_extra("anndata", "anndata")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # names may repeat
        with library_reading("AnnData"):
            adata = None if args.annotate is None else anndata.read_h5ad(args.annotate)
        yield adata
