"""`dmc export`: write a result in another tool's format."""

import argparse
import logging
import warnings
from pathlib import Path

from dmc.biclusters import annotation, export, scoring
from dmc.biclusters.result import Biclusters
from dmc.errors import InputError
from dmc.io.files import import_extra, library_reading
from dmc.io.tables import write_table
from dmc.io.writing import claim_file, whole_file

SUFFIXES = {".gmt": "gmt", ".h5ad": "anndata"}

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a result folder")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write")
    add(
        "--format",
        choices=["gmt", "long", "scores", "anndata"],
        help="gene sets; a row for each gene and sample of each bicluster; a table of biclusters"
        " by samples; or an .h5ad file (default: by FILE's ending, .gmt or .h5ad)",
    )
    add("--top", type=int, metavar="N", help="only the first N biclusters")
    add("--names", metavar="COLUMN", help="gmt: name genes by this column of the matrix's file")
    add("--annotate", type=Path, metavar="H5AD", help="anndata: add to a copy of this file")
    add("--overwrite", action="store_true", help="replace FILE if it is there")


def run(args: argparse.Namespace) -> None:
    kind = _choose_format(args)
    claim_file(args.output, args.overwrite)
    if args.top is not None and args.top < 1:
        raise InputError(f"--top must be 1 or more, not {args.top}")
    result = Biclusters.load(args.folder)
    if args.top is not None:
        result = result[: args.top]
    with whole_file(args.output) as draft:
        if kind == "gmt":
            export.write_gmt(result, draft, args.names)
        elif kind == "anndata":
            _write_anndata(result, draft, args)
        else:
            tables = export.long_tables if kind == "long" else scoring.score_tables
            write_table(tables(result), draft)
    log.info("Wrote %s biclusters to %s", f"{len(result):,}", args.output)
    if not result.complete:
        log.warning("They come from a search that was stopped early.")


def _choose_format(args: argparse.Namespace) -> str:
    kind = args.format or SUFFIXES.get(args.output.suffix.lower())
    if kind is None:
        raise InputError(f"say what {args.output} is to hold: --format long, scores, gmt, anndata")
    for option, owner in (("names", "gmt"), ("annotate", "anndata")):
        if getattr(args, option) is not None and kind != owner:
            raise InputError(f"--{option} is for --format {owner} only")
    if kind == "anndata" and args.output.suffix.lower() == ".gz":
        raise InputError("an .h5ad file cannot be gzipped: leave off .gz")
    return kind


def _write_anndata(result: Biclusters, path: Path, args: argparse.Namespace) -> None:
    anndata = import_extra("anndata", "anndata")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # names may repeat
        with library_reading("AnnData"):
            adata = None if args.annotate is None else anndata.read_h5ad(args.annotate)
        annotation.write_h5ad(result, path, adata, args.overwrite)
