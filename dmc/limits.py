"""How large a matrix may be. Readers ask before they allocate."""

import sys
from contextlib import suppress
from pathlib import Path

from dmc.errors import InputError

MAX_CELLS = 2_000_000_000
MAX_SIDE = 5_000_000  # genes, samples, or lines of a file
MAX_LINE = 64_000_000  # characters
MAX_OTHER_TEXT = 1_000_000_000  # characters of names, annotations and comments
ALWAYS_FITS = 64_000_000  # bytes; below this, asking the system costs more than the job


def check_size(genes: int, samples: int, *, bytes_per_cell: int = 8) -> None:
    """Refuse a matrix that is past the size limit, or that memory cannot hold."""
    matrix = f"a matrix of {genes:,} x {samples:,}"
    if genes * samples > MAX_CELLS or max(genes, samples) > MAX_SIDE:
        raise InputError(
            f"{matrix} is past the size limit of {MAX_CELLS:,} cells and {MAX_SIDE:,} on a side"
        )
    check_memory(genes * samples * bytes_per_cell, matrix, "keep fewer genes or samples")


def check_sides(genes: int, samples: int) -> None:
    """The limit for sparse data, whose absent cells cost nothing."""
    if max(genes, samples) > MAX_SIDE:
        raise InputError(
            f"a matrix of {genes:,} x {samples:,} is past the size limit of {MAX_SIDE:,} on a side"
        )


def check_memory(size: int, what: str, advice: str = "") -> None:
    if size > ALWAYS_FITS and size > (free := free_memory()):
        raise InputError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB is free"
            + (advice and f"; {advice}")
        )


def free_memory() -> int:
    """The bytes that this process can still take, within a container's or a shell's cap."""
    import psutil

    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        free += [cap - used.rss for cap in _control_group_caps()]
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(cap - used.vms)
    return max(0, min(free))


def _control_group_caps() -> list[int]:
    """Containers set a cap on the root group, and batch schedulers on the job's own."""
    root = Path("/sys/fs/cgroup")
    files = [root / "memory" / "memory.limit_in_bytes", root / "memory.max"]
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
        files += [root / group / "memory.max" for group in (own, *own.parents)]
    caps = []
    for file in files:
        with suppress(OSError, ValueError):  # absent, or "max"
            caps.append(int(file.read_text()))
    return caps
