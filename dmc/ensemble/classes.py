"""Known classes: matching them to the objects, and comparing clusters with them."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from dmc.errors import InputError
from dmc.io.labels import as_texts, listed, shown
from dmc.io.matching import match_samples

log = logging.getLogger(__name__)


def match_classes(classes: Any, names: pd.Index) -> np.ndarray:
    """Each object's class as text, "" where unknown. A mapping or Series is matched by name."""
    if isinstance(classes, str | pd.DataFrame) or not isinstance(classes, Iterable):
        raise InputError("classes must be a Series or mapping by name, or one class per object")
    series = pd.Series(classes if isinstance(classes, pd.Series | Mapping) else list(classes))
    # Converted, so that a class among gaps is 2 and not 2.0.
    texts = pd.Series(as_texts(series.convert_dtypes()), as_texts(series.index), object)
    if isinstance(classes, Mapping) or not isinstance(series.index, pd.RangeIndex):
        if not texts.index.equals(names):
            texts = _by_name(texts, names)
    elif len(texts) != len(names):
        raise InputError(f"there are {len(texts):,} classes for {len(names):,} objects")
    if (texts == "").all():
        raise InputError("the classes are all empty or missing")
    return texts.to_numpy(object)


def _by_name(texts: pd.Series, names: pd.Index) -> pd.Series:
    texts = texts[texts != ""]
    texts = texts[~texts.reset_index(name="class", allow_duplicates=True).duplicated().to_numpy()]
    matches = match_samples(names, texts.index)
    for note in matches.notes("name"):
        log.warning("%s", note)
    wanted = texts.index.isin(texts.index[matches.positions[matches.positions >= 0]])
    if not wanted.any():
        raise InputError(
            f"no name in the classes is in the matrix, which has {listed(list(names))}"
        )
    if not wanted.all():
        log.warning("Classes for names not in the matrix: %s", listed(list(texts.index[~wanted])))
    if (repeated := texts.index.duplicated() & wanted).any():
        raise InputError(f"{shown(texts.index[repeated][0])} has several classes")
    if unknown := list(names[matches.positions < 0]):
        log.warning("No class, so left out of the comparison: %s", listed(unknown))
    return pd.Series(np.append(texts.to_numpy(), "")[matches.positions], names, object)


def class_table(labels: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Each cluster's class counts, then its majority class. A tie is written as "L/M"."""
    known = (classes != "") & (labels >= 0)
    counts = pd.crosstab(labels[known], classes[known])
    counts = counts.reindex(pd.RangeIndex(labels.max() + 1), fill_value=0)
    leading = counts.eq(counts.max(axis=1), axis=0) & counts.gt(0)
    majority = ["/".join(counts.columns[row]) for row in leading.to_numpy(bool)]
    counts.insert(counts.shape[1], "majority", majority, allow_duplicates=True)
    return counts.rename_axis(index="cluster", columns=None)


def class_scores(labels: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    known = (classes != "") & (labels >= 0)
    if not known.any():  # scikit-learn would call that a perfect match
        return {"ari": np.nan, "nmi": np.nan, "compared": 0}
    pair = pd.factorize(classes[known])[0], labels[known]
    return {
        "ari": float(adjusted_rand_score(*pair)),
        "nmi": float(normalized_mutual_info_score(*pair)),
        "compared": int(known.sum()),
    }
