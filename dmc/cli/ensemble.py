"""`dmc ensemble`: find subtypes or gene groups."""

import argparse
import logging
import re
from pathlib import Path

from dmc.cli.execution import add_execution_options, execution
from dmc.cli.output import add_output_options
from dmc.cli.sources import add_source_options, load_sources
from dmc.ensemble.settings import (
    AXES,
    EVOLUTIONS,
    MAX_GENERATIONS,
    MOST_CLUSTERS,
    POOLS,
    POPULATION_SIZE,
    check_settings,
)
from dmc.errors import InputError
from dmc.io.classes import read_classes
from dmc.io.folder import claim_folder

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("clustering").add_argument
    add(
        "-k",
        "--clusters",
        type=_clusters,
        default="auto",
        metavar="K",
        help="a number, a list to choose from (3,5 or 2-6), or auto (the default)",
    )
    add("--axis", choices=AXES, default="samples", help="what to cluster")
    add("--nested", action="store_true", help="split each cluster again, while there is structure")
    add("--classes", type=Path, metavar="FILE", help="known classes to compare: name, then class")
    add(
        "--class-column",
        metavar="NAME",
        help="the column of that file (default: the first after the names whose values repeat)",
    )
    add("--pool", choices=POOLS, default="default", help="the base clusterings")
    add("--evolution", choices=EVOLUTIONS, default="default", help="paper: as published")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add(
        "--population-size",
        type=int,
        default=POPULATION_SIZE,
        metavar="N",
        help="base partitions that start the evolution for each K (default: %(default)s)",
    )
    add(
        "--max-generations",
        type=int,
        default=MAX_GENERATIONS,
        metavar="N",
        help="the most generations (default: %(default)s)",
    )
    add_output_options(parser)
    add_source_options(parser)
    add_execution_options(parser, resumable=False)


def _clusters(text: str) -> str | int | list[int]:
    if text == "auto":
        return text
    if text.isdecimal():
        return int(text)
    spans = [re.fullmatch(r"(\d+)(?:-(\d+))?", part.strip()) for part in text.split(",")]
    bounds = [(int(span[1]), int(span[2] or span[1])) for span in spans if span]
    if len(bounds) < len(spans) or not all(2 <= a <= b <= MOST_CLUSTERS for a, b in bounds):
        raise argparse.ArgumentTypeError(
            f"expected auto, a number, or a list such as 3,5 or 2-6 (from 2 to {MOST_CLUSTERS}),"
            f" not {text!r}"
        )
    return [k for first, last in bounds for k in range(first, last + 1)]


def run(args: argparse.Namespace) -> None:
    from dmc.ensemble.api import cluster_ensemble
    from dmc.ensemble.sources import all_samples

    check_settings(args.clusters, args.seed, args.population_size, args.max_generations)
    if args.class_column and not args.classes:
        raise InputError("--class-column needs --classes")
    claim_folder(args.output, args.overwrite)
    with execution(args) as where:
        matrices, classes = load_sources(args, leave_batches=True), None
        if args.classes:
            first = next(iter(matrices.values()))
            names = all_samples(matrices)[0] if args.axis == "samples" else first.genes
            classes = read_classes(args.classes, args.class_column, names, args.axis[:-1])
        result = cluster_ensemble(
            matrices,
            args.clusters,
            axis=args.axis,
            nested=args.nested,
            pool=args.pool,
            evolution=args.evolution,
            classes=classes,
            batch=args.batch,
            population_size=args.population_size,
            max_generations=args.max_generations,
            random_state=args.seed,
            **where,
        )
        result.save(args.output, args.overwrite)
    print(result)
    log.info("Saved in %s", args.output)
