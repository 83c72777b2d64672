"""`dmc simulate`: write a matrix with planted biclusters, and the truth."""

import argparse
import inspect
import shlex

from dmc.biclusters.store import json_lines
from dmc.cli.output import add_output_options
from dmc.criteria import PATTERNS
from dmc.datasets import simulate
from dmc.errors import option
from dmc.io.folder import claim_folder, writing_folder
from dmc.io.tables import write_table

MATRIX, TRUTH = "matrix.tsv", "truth.jsonl"
DEFAULTS = {name: given.default for name, given in inspect.signature(simulate).parameters.items()}


def size(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split("-")))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, name, kind, metavar, purpose in (
        ("--genes", "n_genes", int, "N", "the matrix's rows"),
        ("--samples", "n_samples", int, "N", "the matrix's columns"),
        ("--clusters", "n_clusters", int, "N", "biclusters to plant"),
        ("--cluster-rows", "cluster_rows", size, "N", "genes in each, or a range: 80-112"),
        ("--cluster-cols", "cluster_cols", size, "N", "samples in each, or a range: 7-9"),
        ("--overlap", "overlap", float, "SHARE", "the share of biclusters that overlap another"),
        ("--noise", "noise", float, "X", "the most that a planted cell is raised"),
        ("--pattern", "pattern", str, "PATTERN", " or ".join(PATTERNS)),
        ("--seed", "seed", int, "N", "the same seed gives the same matrix"),
    ):
        described = f"{purpose} (default: %(default)s)"
        parser.add_argument(
            flag, dest=name, type=kind, default=DEFAULTS[name], metavar=metavar, help=described
        )
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    claim_folder(args.output, args.overwrite, resume=False)
    matrix, truth = simulate(**{name: getattr(args, name) for name in DEFAULTS})
    settings = {**truth.notes["simulation"], "pattern": truth.pattern}
    run = {"method": "simulate", "complete": True, "parameters": settings}
    with writing_folder(args.output, {**run, "thresholds": truth.parameters}) as staging:
        write_table(matrix, staging / MATRIX)
        (staging / TRUTH).write_bytes(b"".join(json_lines(truth)))
    print(truth)
    given = truth.parameters.items()
    options = " ".join(option(name, value) for name, value in given if value not in (None, []))
    print(f"\nThey are listed in {args.output / TRUTH}. To find them:")
    print(f"dmc mine {shlex.quote(str(args.output / MATRIX))} {options} -o found")
