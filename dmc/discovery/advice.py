"""What to say when nothing was found."""

import numpy as np

from dmc.discovery.finding import LEAST_GENES, LEAST_SAMPLES
from dmc.errors import option
from dmc.preprocess.preprocessed import Preprocessed

FEW_SAMPLES, FEW_GENES = 10, 200
MOSTLY = 0.8


def explain_nothing(preprocessed: Preprocessed, alpha: float) -> str:
    """The likeliest cause, from the shape and the sparsity of the data."""
    height, width = preprocessed.values.shape
    if height < LEAST_GENES or width < LEAST_SAMPLES:
        return f"Nothing was found: only {height} genes vary, in {width} usable samples."
    return f"Nothing has a p-value of {alpha:g} or less. {_advice(preprocessed)}"


def _advice(preprocessed: Preprocessed) -> str:
    height, width = preprocessed.values.shape
    if height < min(FEW_GENES, width):
        return (
            f"There are only {height} genes, but {width:,} samples. If the samples are in rows,"
            f" read the file with {option('transpose', True)}."
        )
    if preprocessed.freedom < FEW_SAMPLES:
        batches = len(preprocessed.batch_names)
        return (
            f"With {width} samples{f' in {batches} batches' if batches else ''}, only a clear"
            " response of many genes can be told from chance. If you know the groups, test them"
            " for differential expression."
        )
    if preprocessed.floor is not None and (share := np.mean(preprocessed.floor)) > MOSTLY:
        return (
            f"{share:.0%} of the values are zero or too low to measure. If the samples are single"
            f" cells, {option('pool_by', ...)} sums similar ones."
        )
    if preprocessed.batches is not None:
        return f"What differs only between batches was removed: try without {option('batch')}."
    return (
        "Beyond depth and sample offsets, the genes seem to vary independently."
        f" {option('effort', 5)} looks harder for small, tight blocks."
    )
