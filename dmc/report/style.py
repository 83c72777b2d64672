"""Colours and labels that the plots and the page share."""

import numpy as np

from dmc.io.labels import printable

# Scales made for colour-blind readers. A cluster also has a number and a shape.
DIVERGING, SEQUENTIAL, NUMBERS = "RdBu_r", "Blues", "viridis_r"
CATEGORIES = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333", "#F0E442"),
    *("#882255", "#AAAAAA"),  # after Okabe and Ito's eight
)
MARKERS = "os^DvPX"  # with the colours, 70 clusters differ
INK, INSIDE, OUTSIDE, MISSING = "#1b2733", "#0072B2", "#8b96a1", "#b9b9b9"
MOST_LABELS = 50  # more names on an axis cannot be read
LEAST_P = 1e-300  # smaller p-values may have been rounded to 0


def cluster_colour(index: int) -> str:
    return CATEGORIES[index % len(CATEGORIES)]


def clipped(name: object, most: int) -> str:
    """A name on one line. The middle is what goes, since paths differ at the end."""
    text = str(name)
    text = text if text.isprintable() else printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` positions below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def shown_of(shown: int, count: int, noun: str) -> str:
    return f"{count:,} {noun}" if shown == count else f"{shown:,} of {count:,} {noun}"
