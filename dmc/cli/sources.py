"""Reading several matrices, each a kind of data on the same samples."""

import argparse
from pathlib import Path

from dmc.cli.input import add_input_options, load_input
from dmc.errors import InputError
from dmc.matrix import Matrix


def add_source_options(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument(
        "more", nargs="*", default=[], metavar="MORE", help="other kinds of data on these samples"
    )
    parser.add_argument(
        "--source",
        action="append",
        metavar="NAME",
        help="a name for each matrix, in order (default: the file's, without its endings)",
    )


def load_sources(args: argparse.Namespace, leave_batches: bool = False) -> dict[str, Matrix]:
    """The options for reading and preparing apply to each."""
    paths = [args.matrix, *args.more]
    stems = [Path(path.removesuffix(".gz")).stem or path for path in paths]
    names = args.source or (stems if len(set(stems)) == len(stems) else paths)
    if not len(set(names)) == len(names) == len(paths):
        raise InputError("give each matrix once, and with --source a different name for each")
    return {
        name: load_input(argparse.Namespace(**vars(args) | {"matrix": path}), leave_batches)
        for name, path in zip(names, paths, strict=True)
    }
