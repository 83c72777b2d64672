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
# By the controller that /proc/self/cgroup names: none under version 2, "memory" under version 1.
CAP_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def check_size(genes: int, samples: int, *, bytes_per_cell: int = 8) -> None:
    """Refuse a matrix that is past the size limit, or that memory cannot hold."""
    check_sides(genes, samples)
    matrix = f"a matrix of {genes:,} x {samples:,}"
    if genes * samples > MAX_CELLS:
        raise InputError(f"{matrix} is past the size limit of {MAX_CELLS:,} cells")
    check_memory(genes * samples * bytes_per_cell, matrix, "keep fewer genes or samples")


def check_sides(genes: int, samples: int) -> None:
    """The only limit on sparse data, whose absent cells cost nothing."""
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
        free += [cap - used.rss for cap in control_group_caps()]
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(cap - used.vms)
    return max(0, min(free))


def control_group_caps(root: Path = Path("/")) -> list[int]:
    """Memory caps on this process's group and those above it: SLURM caps a job, not its steps."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    caps = []
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        own = Path(path.lstrip("/"))
        for controller in CAP_FILES.keys() & controllers.split(","):
            for group in (own, *own.parents):
                file = root / "sys/fs/cgroup" / controllers / group / CAP_FILES[controller]
                with suppress(OSError, ValueError):  # absent, or "max"
                    caps.append(int(file.read_text()))
    return caps
