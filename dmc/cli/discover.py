"""`dmc discover`."""

import argparse

from dmc.cli.execution import add_execution_options, execution
from dmc.cli.input import add_input_options, load_input
from dmc.cli.output import add_output_options, run_and_store
from dmc.criteria import PATTERNS
from dmc.discovery.api import TOP, check_parameters, discover
from dmc.discovery.thresholds import mine_options
from dmc.io.folder import claim_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("discovery").add_argument
    add("--top", type=int, default=TOP, metavar="N", help=f"the most findings (default {TOP})")
    add(
        "--pattern",
        choices=PATTERNS,
        help="default: scaling for counts and linear values, shifting for logs",
    )
    add(
        "--alpha",
        type=float,
        default=0.05,
        metavar="P",
        help="the largest p-value to report, corrected for the search (default 0.05)",
    )
    add("--effort", type=int, default=1, metavar="N", help="try N times as many seeds")
    add("--seed", type=int, default=0, metavar="N", help="of the random choices (default 0)")
    add_output_options(parser)
    add_input_options(parser)
    add_execution_options(parser, resumable=True)


def run(args: argparse.Namespace) -> None:
    options = check_parameters(args.top, args.pattern, args.alpha, args.effort, args.seed)
    options |= {"time_limit": args.time_limit, "checkpoint": args.output, "resume": args.resume}
    claim_folder(args.output, args.overwrite, args.resume)
    with execution(args) as place:
        matrix = load_input(args, leave_batches=True)
        result = run_and_store(args, lambda: discover(matrix, batch=args.batch, **options, **place))
    print("\nThe search is not exhaustive: it may miss findings.")
    if len(result) and result[0].scores["mine_min_rows"]:
        print("For the exact core of bicluster 0, run `dmc mine` on the same input with")
        print(f"  {mine_options(result[0].scores, result.pattern, result[0].facts)}")
