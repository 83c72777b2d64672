"""The options that say where a command's tasks run."""

import argparse
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from dmc.errors import InputError


def add_execution_options(parser: argparse.ArgumentParser, resumable: bool) -> None:
    group = parser.add_argument_group("where it runs (default: this process, on all its cores)")
    place = group.add_mutually_exclusive_group()
    place.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="threads in this process (-1: all cores)"
    )
    place.add_argument(
        "--workers", type=int, metavar="N", help="start N Dask worker processes on this machine"
    )
    place.add_argument("--scheduler", metavar="ADDRESS", help="use a running Dask cluster")
    place.add_argument(
        "--scheduler-file", type=Path, metavar="FILE", help="the same, from its scheduler's file"
    )
    for name, what in (
        ("ca-file", "the cluster's certificate authority"),
        ("cert", "your certificate for a TLS cluster"),
        ("key", "its private key"),
    ):
        group.add_argument(f"--tls-{name}", type=Path, metavar="PEM", help=what)
    group.add_argument("-q", "--quiet", action="store_true", help="show no progress or notes")
    if resumable:
        group.add_argument(
            "--time-limit",
            type=float,
            metavar="SECONDS",
            help="stop then, keep what was found, and exit with status 3",
        )
        group.add_argument(
            "--resume",
            action="store_true",
            help="continue from the checkpoint in the output folder, if there is one",
        )


@contextmanager
def execution(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Give `n_jobs`, `client` and `progress` for the options, and stop what was started."""
    if args.quiet:
        logging.getLogger("dmc").setLevel(logging.WARNING)
    with ExitStack() as stack:
        stack.enter_context(_sigterm_as_interrupt())
        client = _open_client(args, stack)
        yield {"n_jobs": args.jobs, "client": client, "progress": not args.quiet}


def _open_client(args: argparse.Namespace, stack: ExitStack) -> Any:
    tls = {"ca_file": args.tls_ca_file, "cert": args.tls_cert, "key": args.tls_key}
    if args.scheduler is not None or args.scheduler_file is not None:
        from dmc.execution.connect import connect, quiet_dask, scheduler_address

        stack.enter_context(quiet_dask())
        address = scheduler_address(args.scheduler_file) if args.scheduler_file else args.scheduler
        return stack.enter_context(connect(address, **tls))
    if any(tls.values()):
        raise InputError("the --tls options need --scheduler or --scheduler-file")
    if args.workers is not None:
        from dmc.execution.connect import quiet_dask
        from dmc.execution.processes import local_workers

        stack.enter_context(quiet_dask())
        return stack.enter_context(local_workers(args.workers))
    return None


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """A batch job's time limit then ends a run as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
