"""`dmc prune`: delete and merge the biclusters of a stored result."""

import argparse
from pathlib import Path

from dmc.biclusters.prune import check_pruning
from dmc.biclusters.result import Biclusters
from dmc.cli.output import add_output_options, add_pruning_options, print_saved
from dmc.errors import InputError
from dmc.io.folder import claim_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    add_pruning_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.delete is None and args.merge is None:
        raise InputError("nothing to do: give --delete, --merge or both, such as --delete 0.1")
    check_pruning(args.delete, args.merge)
    claim_folder(args.output, args.overwrite, resume=False)
    result = Biclusters.load(args.folder).prune(delete=args.delete, merge=args.merge)
    result.save(args.output, args.overwrite)
    print_saved(result, args.output)
