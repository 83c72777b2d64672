"""`dmc assign`: place a second cohort in an ensemble's clusters, or score biclusters in it."""

import argparse
import logging
import sys
from pathlib import Path

import pandas as pd

from dmc.cli.input import load_input
from dmc.cli.sources import add_source_options, load_sources
from dmc.errors import InputError
from dmc.io.folder import BICLUSTERS, read_run
from dmc.io.tables import as_text, write_table
from dmc.io.writing import claim_file, whole_file

log = logging.getLogger(__name__)

OVERLAP = (
    "The new matrix has {shared_genes:,} of the {genes:,} clustered genes, and"
    " {shared_signature_genes:,} of the {signature_genes:,} that tell the clusters apart"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a result of dmc ensemble, discover or mine"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the table to write (default: stdout)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace that file")
    parser.add_argument(
        "--recentre",
        "--recenter",
        action="store_true",
        help="match each gene's mean to the first cohort's: for a mixed cohort on another platform",
    )
    add_source_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.output:
        claim_file(args.output, args.overwrite)
    has_biclusters = BICLUSTERS in read_run(args.folder).get("files", ())
    table = _scores(args) if has_biclusters else _clusters(args)
    if args.output:
        with whole_file(args.output) as draft:
            write_table(table, draft)
    else:
        table.rename(index=as_text).to_csv(sys.stdout, sep="\t", lineterminator="\n")


def _scores(args: argparse.Namespace) -> pd.DataFrame:
    from dmc.biclusters.result import Biclusters

    if args.more:
        raise InputError("biclusters are scored in one matrix at a time")
    scores = Biclusters.load(args.folder).sample_scores(load_input(args), recentre=args.recentre)
    return scores.rename(index="bicluster_{}".format).T.rename_axis("sample").round(4)


def _clusters(args: argparse.Namespace) -> pd.DataFrame:
    from dmc.ensemble.result import Ensemble

    result = Ensemble.load(args.folder)
    table = result.assign(load_sources(args), args.recentre).round(4)
    overlap, poor = table.attrs["overlap"], table["cluster"] < 0
    log.info(OVERLAP.format(**overlap))
    log.info("Assigned %d of %d samples; %d fit no cluster", (~poor).sum(), len(poor), poor.sum())
    if poor.mean() > 0.5 and not args.recentre:
        log.warning("Most samples fit poorly. If they are from another platform, try --recentre")
    if not result.structure.found:
        log.warning("These clusters were not shown to be real: see the verdict")
    table["cluster"] = table["cluster"].astype(object).mask(poor, "unassigned")
    return table
