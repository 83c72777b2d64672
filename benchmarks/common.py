"""What the benchmarks share: timing, memory, tables and the reference data."""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from dmc.cli.main import INCOMPLETE

SHARED = Path(__file__).resolve().parents[2] / "shared"
T = TypeVar("T")
DMC = [sys.executable, "-m", "dmc"]
MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)"""


def shared_script(name: str) -> ModuleType:
    sys.path.append(str(SHARED))
    return importlib.import_module(name)


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least wall time of `repeats` calls, and the last call's result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        best = min(best, time.perf_counter() - start)
    return best, result


def peak_memory(command: Sequence[str | Path]) -> float:
    """Run a command, and give its peak resident memory in GB."""
    # A child starts with its parent's peak, so a small process stands between them.
    measured = subprocess.run([sys.executable, "-c", MEASURE, *command], stdout=subprocess.PIPE)
    if measured.returncode not in (0, INCOMPLETE):
        raise subprocess.CalledProcessError(measured.returncode, command)
    return int(measured.stdout) * 1024 / 1e9


def run_parts(
    parts: Mapping[str, Callable[[argparse.Namespace], None]],
    parser: argparse.ArgumentParser,
    default: Sequence[str] | None = None,
) -> None:
    """Run the parts that the command line names, or else the default ones."""
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in args.parts or default or parts:
        parts[name](args)


def run_in_scratch(
    parts: Sequence[Callable[[Path], None]], about: str | None, default: Sequence[str] | None = None
) -> None:
    """As `run_parts`, for parts that take a temporary folder and no options."""
    with tempfile.TemporaryDirectory() as scratch:
        named = {part.__name__: lambda _, part=part: part(Path(scratch)) for part in parts}
        run_parts(named, argparse.ArgumentParser(description=about), default)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (_cell(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 999.5 else f"{value:,.0f}"
    return f"{value:,}" if type(value) is int else str(value)
