"""Preloaded by workers that must still be mining when a test gets round to killing them."""

import time

from dmc.mining.scheduling import stages

plain_run = stages.run


def run(search, assignment):
    time.sleep(0.1)
    return plain_run(search, assignment._replace(seconds=0.01))


def dask_setup(worker):
    stages.run = run
