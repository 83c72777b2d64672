"""The `dmc` command: pick a subcommand, run it, and turn errors into exit statuses."""

import argparse
import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

import dmc
from dmc.errors import DmcError, IncompleteRun, naming_flags

BAD_INPUT, INCOMPLETE, INTERRUPTED, BROKEN_PIPE = 2, 3, 130, 141

# Each is a module of this package with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "discover": "find distinct, significant biclusters, with no thresholds",
    "mine": "find every maximal bicluster within given thresholds",
    "ensemble": "find subtypes or gene groups by combining clusterings",
    "info": "describe a matrix file",
    "enrich": "test a result's genes against gene sets",
    "report": "write a result as one HTML page",
    "export": "write a result in another format",
    "prune": "delete and merge overlapping biclusters",
    "verify": "check stored biclusters against the definition",
    "assign": "place new samples in clusters, or score biclusters in them",
    "simulate": "write a matrix with planted biclusters",
}

# Python's parameters whose flag is not just the name with dashes.
IRREGULAR_FLAGS = {
    "genes": "--gene",
    "n_clusters": "--clusters",
    "n_genes": "--genes",
    "n_jobs": "--jobs",
    "n_samples": "--samples",
    "random_state": "--seed",
    "with_genes": "--with-gene",
    "with_samples": "--with-sample",
}


class OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = OneLineParser(prog="dmc", description=dmc.__doc__)
    parser.add_argument("--version", action="version", version=f"dmc {dmc.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:  # importing the others would slow every start
            module = import_module(f"dmc.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Looking for garbage among the libraries' objects would take much of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):  # a gene's name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    log, notes = logging.getLogger("dmc"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        with naming_flags(IRREGULAR_FLAGS):
            return args.run(args) or 0
    except IncompleteRun as stop:
        print(f"dmc: incomplete: {stop}", file=sys.stderr)
        return INCOMPLETE
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python's last flush must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (DmcError, OSError, MemoryError) as error:
        print(f"dmc: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("dmc: interrupted", file=sys.stderr)
        return INTERRUPTED
    finally:
        log.removeHandler(notes)
