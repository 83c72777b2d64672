"""How many cores this process may use: a batch job's or container's share, not the node's."""

import os
from numbers import Integral

from dmc.errors import InputError, option

# Batch systems that do not pin a job to its cores still say how many it was given.
ALLOCATION_VARIABLES = ("SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC")


def count_threads(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does, except that None means all usable cores."""
    if n_jobs is None:
        return usable_cores()
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"{option('n_jobs')} must be a whole number other than 0, not {n_jobs!r}")
    return int(n_jobs) if n_jobs > 0 else max(1, usable_cores() + 1 + int(n_jobs))


def usable_cores() -> int:
    from joblib import cpu_count  # it knows the CPU affinity and a container's quota

    stated = (os.environ.get(name, "") for name in ALLOCATION_VARIABLES)
    return min(filter(None, [cpu_count(), *(int(text) for text in stated if text.isdecimal())]))
