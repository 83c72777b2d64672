"""What the commands that write a result folder share."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from dmc.errors import IncompleteRun

if TYPE_CHECKING:
    from dmc.biclusters.result import Biclusters

log = logging.getLogger(__name__)


def add_output_options(parser: argparse.ArgumentParser, required: bool = True) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        required=required,
        metavar="DIR",
        help="the result folder to write",
    )
    group.add_argument("--overwrite", action="store_true", help="replace a result that is there")


def add_pruning_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("pruning")
    group.add_argument(
        "--delete",
        type=float,
        metavar="SHARE",
        help="drop a bicluster with less than this share of its cells outside those kept before it",
    )
    group.add_argument(
        "--merge",
        type=float,
        metavar="SHARE",
        help="merge overlapping biclusters if less than this share of the merged cells is new",
    )


def run_and_store(args: argparse.Namespace, search: Callable[[], Biclusters]) -> Biclusters:
    """Run a search, then save and print what it found, even if a limit stopped it.

    The caller has claimed the folder. A search that is refused leaves it as it was.
    """
    from dmc.execution.journal import remove_checkpoint, trying_a_run
    from dmc.io.folder import making_folder

    stopped = None
    with making_folder(args.output), trying_a_run(args.output, args.overwrite and not args.resume):
        try:
            result = search()
        except IncompleteRun as stop:
            result, stopped = stop.result, stop
        if result is not None:
            result.save(args.output, overwrite=args.overwrite or args.resume)
    if result is not None:
        print_saved(result, args.output)
    if stopped:
        raise stopped
    remove_checkpoint(args.output)
    return result


def print_saved(result: Biclusters, folder: Path) -> None:
    print(result)
    log.info("Saved in %s", folder)
