"""`dmc mine`."""

import argparse
import logging
from dataclasses import asdict, fields

from dmc.biclusters.prune import check_pruning
from dmc.biclusters.result import Biclusters
from dmc.cli.execution import add_execution_options, execution
from dmc.cli.input import add_input_options, load_input
from dmc.cli.output import add_output_options, add_pruning_options, run_and_store
from dmc.criteria import PATTERNS
from dmc.errors import IncompleteRun, InputError
from dmc.io.folder import claim_folder
from dmc.io.wild import about_wild, find_wild
from dmc.matrix import Matrix
from dmc.mining.advice import what_to_loosen
from dmc.mining.api import mine
from dmc.mining.estimate import estimate
from dmc.mining.findings import MAX_CLUSTERS, MAX_GB, Limits
from dmc.mining.request import Request

log = logging.getLogger(__name__)


def tolerance(text: str) -> float | str:
    return text if text == "auto" else float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("thresholds").add_argument
    add(
        "--epsilon",
        type=tolerance,
        required=True,
        help="how far two samples' ratios (relative) or differences may vary over the genes;"
        " with --top, 'auto' takes the tightest that gives so many",
    )
    add("--min-rows", type=int, required=True, metavar="N", help="the fewest genes")
    add("--min-cols", type=int, required=True, metavar="N", help="the fewest samples")
    add(
        "--pattern",
        choices=PATTERNS,
        default="scaling",
        help="scaling (the default) for raw values, shifting for logs",
    )
    add("--delta-row", type=float, metavar="X", help="how far each gene's values may vary")
    add("--delta-col", type=float, metavar="X", help="how far each sample's values may vary")
    add("--zero-as", type=float, metavar="VALUE", help="replace zeros, so that they match")
    add = parser.add_argument_group("which biclusters").add_argument
    add("--min-change", type=float, metavar="X", help="how far each gene's values must vary")
    for noun, naming in (("gene", "name or symbol"), ("sample", "name")):
        add(
            f"--with-{noun}",
            dest=f"with_{noun}s",
            action="append",
            metavar="NAME",
            help=f"only those that hold this {noun}, by {naming}; may be repeated",
        )
    add("--top", type=int, metavar="K", help="only the K largest that overlap little")
    add = parser.add_argument_group("size of the run").add_argument
    add("--estimate", action="store_true", help="only project the time and the number found")
    add(
        "--max-clusters",
        type=int,
        default=MAX_CLUSTERS,
        metavar="N",
        help=f"stop past N biclusters, with exit status 3 (default {MAX_CLUSTERS:,})",
    )
    add(
        "--max-gb",
        type=float,
        default=MAX_GB,
        metavar="GB",
        help=f"the same, once they would take that much disk (default {MAX_GB})",
    )
    add_pruning_options(parser)
    parser.add_argument("--significance", action="store_true", help="add p-values")
    add_output_options(parser, required=False)
    add_input_options(parser)
    add_execution_options(parser, resumable=True)


def run(args: argparse.Namespace) -> None:
    request = Request(**{field.name: getattr(args, field.name) for field in fields(Request)})
    limits = Limits(args.max_clusters, args.max_gb)
    check_pruning(args.delete, args.merge)
    if args.estimate:
        projected = estimate(load_input(args), **asdict(request))
        print(projected)
        if not args.top and projected.clusters.expected > args.max_clusters:
            print(f"The run would stop at --max-clusters, {args.max_clusters:,}.")
        return
    if args.output is None:
        raise InputError("name the result folder with -o DIR, or ask for an --estimate")
    claim_folder(args.output, args.overwrite, args.resume)
    with execution(args) as place:
        matrix = load_input(args)
        if about := about_wild(find_wild(matrix)):
            log.warning("The matrix has %s", about)
        options = asdict(request) | asdict(limits) | place
        result = run_and_store(args, lambda: _mine(matrix, args, options))
    if not len(result):
        log.warning("\n".join(what_to_loosen(matrix, request)))


def _mine(matrix: Matrix, args: argparse.Namespace, options: dict) -> Biclusters:
    try:
        result = mine(
            matrix,
            delete=args.delete,
            merge=args.merge,
            time_limit=args.time_limit,
            checkpoint=args.output,
            resume=args.resume,
            **options,
        )
    except IncompleteRun as stop:
        if args.significance and args.top:
            stop.result = _with_p_values(stop.result)
        elif args.significance:  # there may be a million, and the time may be up
            log.warning("The search was stopped, so the biclusters have no p-values.")
        raise
    return _with_p_values(result) if args.significance else result


def _with_p_values(result: Biclusters) -> Biclusters:
    from dmc.discovery.significance import significance

    return significance(result)
