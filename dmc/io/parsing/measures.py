"""Stop at a table that holds several measures, such as counts beside FPKM."""

import logging
from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import takewhile

import numpy as np

from dmc.errors import InputError, option
from dmc.io.labels import shown
from dmc.io.parsing.evidence import FEW_ROWS, Column
from dmc.io.parsing.layout import reference
from dmc.io.parsing.names import UNITS, is_measure_word, measure, measure_and_sample, words

log = logging.getLogger(__name__)

Kinds = list[list[Column]]


def refuse_mixed(samples: list[Column], names: list[str]) -> None:
    kinds = _named_for_same_samples(samples) or _named_apart(samples) or _paired(samples, names)
    if not kinds:
        return
    ways = [
        f"{option('set_aside', _others(kinds, kind, names))} to keep {shown(kind[0].name)}"
        + " and its like" * (len(kind) > 1)
        for kind in kinds[:3]
    ]
    raise InputError(
        f"the columns seem to hold different measures; give {', '.join(ways)}, or"
        f" {option('first_sample', reference(names, samples[0].position))} if all are samples;"
        " files of one sample must be joined first"
    )


def _named_for_same_samples(samples: list[Column]) -> Kinds:
    """Such as "Intensity run1" and "LFQ intensity run1"."""
    kinds: dict[str, list[Column]] = defaultdict(list)
    measures_of: dict[str, set[str]] = defaultdict(set)
    for column in samples:
        kind, sample = measure_and_sample(column.name)
        kinds[kind].append(column)
        measures_of[sample].add(kind)
    return list(kinds.values()) if any(len(found) > 1 for found in measures_of.values()) else []


def _named_apart(samples: list[Column]) -> Kinds:
    """Such as a mean among samples. One unit's name may be a sample's, if the values agree."""
    kinds: dict[str | None, list[Column]] = defaultdict(list)
    for column in samples:
        kinds[measure(column.name)].append(column)
    if len(kinds) == 2 and None in kinds and not kinds.keys().isdisjoint(UNITS):
        first, second = (columns[0] for columns in kinds.values())
        low, high = sorted(np.abs(column.values).sum() for column in (first, second))
        if first.is_whole == second.is_whole and len(first.numbers) >= FEW_ROWS and high < 3 * low:
            return []
    return list(kinds.values()) if len(kinds) > 1 else []


def _paired(samples: list[Column], names: list[str]) -> Kinds:
    """Each sample has a column under each of two labels, and labels or values show two measures."""
    half = len(samples) // 2
    if len(samples) % 2 or half < 2:
        return []
    for kinds in [samples[:half], samples[half:]], [samples[::2], samples[1::2]]:
        (ours, our_samples), (theirs, their_samples) = map(_label_and_samples, kinds)
        if our_samples != their_samples:
            continue
        labels = [label for label in (ours - theirs, theirs - ours) if label]
        if labels and all(any(map(is_measure_word, label)) for label in labels):
            return kinds
        if min(len(column.numbers) for column in samples) < 2 * FEW_ROWS:
            return []
        first, second = (np.array([column.values for column in kind[:6]]) for kind in kinds)
        if _is_other_scale(first, second) or _is_conversion(first, second):
            return kinds
        if _vary_together(first, second):
            log.warning(
                "The columns come in like pairs, such as %s and %s, and each is read as a sample."
                " If a pair is two measures of one sample, give %s",
                *(shown(kind[0].name) for kind in kinds),
                option("set_aside", _others(kinds, kinds[0], names)),
            )
    return []


def _vary_together(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether a sample's own departures show in its partner, as with one donor or one extract."""
    ours, theirs = (np.arcsinh(values) for values in (first, second))  # like logs, with 0 allowed
    ours, theirs = (logs - logs.mean(axis=0) for logs in (ours, theirs))
    ours, theirs = (logs - logs.mean(axis=1, keepdims=True) for logs in (ours, theirs))
    return bool((ours * theirs).sum() > 0.8 * np.sqrt((ours**2).sum() * (theirs**2).sum()))


def _is_other_scale(first: np.ndarray, second: np.ndarray) -> bool:
    """Whole numbers beside fractions, or sizes further apart than depths are."""
    whole = [set((values % 1 == 0).all(axis=1).tolist()) for values in (first, second)]
    small, large = sorted((np.abs(values).mean(axis=1) for values in (first, second)), key=np.max)
    return whole[0].isdisjoint(whole[1]) or 0 < 30 * small.max() < large.min()


def _is_conversion(first: np.ndarray, second: np.ndarray) -> bool:
    """Replicates and paired samples differ by noise. Scaling or taking logs leaves next to none."""
    usable = ((first > 0) & (second > 0)).all(axis=0)
    if usable.sum() < 2 * FEW_ROWS or np.array_equal(first, second):
        return False
    ours, theirs = ([np.log(v[:, usable]), v[:, usable] * np.log(2)] for v in (first, second))
    return any(1e-4 < _unexplained(a) / 100 > _unexplained(a - b) for a in ours for b in theirs)


def _label_and_samples(columns: list[Column]) -> tuple[set[str], list[set[str]]]:
    """The words that all the names share, and each name's other words."""
    each = [set(words(column.name)) for column in columns]
    shared = set.intersection(*each)
    return shared, [own - shared for own in each]


def _unexplained(logs: np.ndarray) -> float:
    """The typical cell, once each gene's and each sample's level is taken out."""
    logs = logs - logs.mean(axis=0)
    return float(np.quantile(np.abs(logs - np.median(logs, axis=1, keepdims=True)), 0.75))


def _others(kinds: Kinds, kept: list[Column], names: list[str]) -> list[str | int]:
    """Patterns, or else columns, that set aside all the other kinds."""
    given: list[str | int] = []
    for kind in kinds:
        if kind is not kept:
            own = [column.name for column in kind]
            start, end = _shared_start(own), _shared_start([name[::-1] for name in own])[::-1]
            fits = (
                pattern
                for pattern in (f"{start}*", f"*{end}", f"{start}*{end}")
                if [name for name in names if fnmatchcase(name, pattern)] == own
            )
            pattern = min(fits, key=len, default=None) if len(own) > 1 else None
            given += [pattern] if pattern else [reference(names, c.position) for c in kind]
    return given


def _shared_start(names: list[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in shared)
