"""`dmc report`: write a stored result as one HTML page."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a result of discover, mine or ensemble")
    add("--samples", "--sample-sheet", metavar="FILE", help="a table of sample annotations to test")
    add(
        "--survival",
        nargs=2,
        metavar=("TIME", "EVENT"),
        help="the sheet's columns for survival curves and log-rank tests",
    )
    add(
        "--batch",
        action="append",
        default=[],
        metavar="COLUMN",
        help="warn of findings that go with these batches (nothing is removed); may be repeated",
    )
    add("--fdr", type=float, default=0.05, help="for sample annotations (default: 0.05)")
    add(
        "--gene",
        action="append",
        default=[],
        metavar="NAME",
        help="show only the biclusters that hold this gene; may be repeated",
    )
    add("--keep-order", action="store_true", help="draw each finding's samples in the file's order")
    add("-o", "--output", type=Path, metavar="FILE", help="default: DIR/report.html")
    add("--overwrite", action="store_true", help="replace FILE even if it is not a dmc report")


def run(args: argparse.Namespace) -> None:
    from dmc.report.api import write_report

    names = ("samples", "survival", "batch", "fdr", "overwrite")
    options = {name: getattr(args, name) for name in names}
    print(
        write_report(args.folder, args.output, genes=args.gene, sort=not args.keep_order, **options)
    )
