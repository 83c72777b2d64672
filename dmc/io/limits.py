"""The former name of `dmc.limits`, until its importers have moved."""

import sys

from dmc import limits
from dmc.limits import *  # noqa: F403

sys.modules[__name__] = limits
