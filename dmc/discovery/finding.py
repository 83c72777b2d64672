"""What each of the searches proposes, and the selection takes or leaves."""

from typing import Literal, NamedTuple

import numpy as np

LEAST_GENES, LEAST_SAMPLES = 4, 3


class Finding(NamedTuple):
    """Positions are in the preprocessed values, and ascending."""

    kind: Literal["programme", "module", "block"]
    genes: np.ndarray
    samples: np.ndarray
    weights: np.ndarray  # of each gene
    activity: np.ndarray  # in every sample; a block has its profile, in its own samples
    direction: Literal["on", "off", "both"]  # only a block's profile can go both ways
    sharp: bool
    evidence: float = 0.0  # the natural log of one over its p-value
    stability: float = 0.0
