"""Over-representation of many terms in many lists at once, with false discovery rates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from dmc.criteria import is_finite_number
from dmc.enrichment.hypergeometric import log_chance, upper_tail
from dmc.errors import InputError

BATCH = 1_000_000  # pairs of a list and a term, or of a pair and an item, held at once


def check_fdr(fdr: float) -> None:
    if not is_finite_number(fdr) or not 0 < fdr <= 1:
        raise InputError(f"fdr must be above 0 and at most 1, not {fdr!r}")


def incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A 0/1 matrix with a 1 at each (row, column), however often the pair is given."""
    present = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)
    return present.astype(np.int32)


def adjust(p: np.ndarray, tests: int, family: np.ndarray | None = None) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values, in families of `tests` tests each.

    Large p-values may be left out: every adjusted value below them stays the same.
    """
    family = np.zeros(len(p), int) if family is None else family
    order = np.lexsort((p, family))
    family = family[order]
    rank = np.arange(1, len(p) + 1) - np.searchsorted(family, family)
    backwards = pd.Series((p[order] * tests / rank)[::-1]).groupby(family[::-1]).cummin()
    adjusted = np.empty(len(p))
    adjusted[order[::-1]] = np.minimum(backwards.to_numpy(), 1)
    return adjusted


def overlaps(
    lists: sparse.csr_array, members: sparse.csr_array, level: float
) -> Iterator[pd.DataFrame]:
    """The pairs of a list and a term whose p-value may be within `level`, some lists at a time.

    `lists` is lists by items and `members` is items by terms; the items are the background.
    The column `bound` is never above the p-value, and far cheaper to compute.
    """
    total = members.shape[0]
    list_sizes, term_sizes = np.diff(lists.indptr), members.sum(axis=0)
    step = max(1, 4 * BATCH // max(1, members.shape[1]))
    for start in range(0, max(1, lists.shape[0]), step):
        shared = (lists[start : start + step] @ members).tocoo()
        drawn, marked = list_sizes[start + shared.row], term_sizes[shared.col]
        # A tail is at least any one of its terms, and its largest lies near the mean.
        peak = np.maximum(shared.data, drawn.astype(np.int64) * marked // total)
        bound = np.exp(log_chance(peak, drawn, marked, total) - 1e-6)  # less a margin for rounding
        columns = {
            "list": start + shared.row,
            "term": shared.col,
            "overlap": shared.data,
            "list_size": drawn,
            "term_size": marked,
            "bound": bound,
        }
        possible = bound <= level
        yield pd.DataFrame({name: column[possible] for name, column in columns.items()})


def p_values(pairs: pd.DataFrame, total: int) -> np.ndarray:
    """Of the pairs that `overlaps` gives."""
    overlap, drawn, marked = pairs[["overlap", "list_size", "term_size"]].to_numpy().T
    return upper_tail(overlap, drawn, marked, total)


def enriched(lists: sparse.csr_array, members: sparse.csr_array, fdr: float) -> pd.DataFrame:
    """The terms that pass `fdr` within each list, by list and then best first."""
    total, tests = members.shape
    # What fails with a bound in place of each p-value fails with the p-values too.
    pairs = pd.concat(
        batch[adjust(batch["bound"].to_numpy(), tests, batch["list"].to_numpy()) <= fdr]
        for batch in overlaps(lists, members, fdr)
    ).drop(columns="bound")
    p = p_values(pairs, total)
    pairs = pairs.assign(p_value=p, fdr=adjust(p, tests, pairs["list"].to_numpy()))
    passed = pairs[pairs["fdr"] <= fdr]
    fraction, exponent = np.frexp(passed["p_value"].to_numpy())
    rounded = np.ldexp(fraction.round(9), exponent)  # so that equal p-values tie
    order = np.lexsort((passed["term"], passed["term_size"], rounded, passed["list"]))
    return passed.iloc[order].reset_index(drop=True)


def shared_items(
    pairs: pd.DataFrame, lists: sparse.csr_array, members: sparse.csr_array
) -> sparse.csr_array:
    """Pairs by items: what each pair's list has in common with its term."""
    # Bits answer "is this item in that term" at once, in 40 MB for the whole Gene Ontology.
    item, term = members.nonzero()
    bits = np.zeros((members.shape[1], members.shape[0] // 8 + 1), np.uint8)
    np.bitwise_or.at(bits, (term, item >> 3), (1 << (item & 7)).astype(np.uint8))
    step = max(1, BATCH // pairs["list_size"].to_numpy().max(initial=1))
    parts = []
    for start in range(0, max(1, len(pairs)), step):
        batch = pairs.iloc[start : start + step]
        part = lists[batch["list"].to_numpy()]
        term = np.repeat(batch["term"].to_numpy(), np.diff(part.indptr))
        part.data = (bits[term, part.indices >> 3] >> (part.indices & 7).astype(np.uint8)) & 1
        part.eliminate_zeros()
        parts.append(part.copy())  # a copy gives back the room of the zeros
    return sparse.vstack(parts, format="csr")


def first_with_its_items(pairs: pd.DataFrame, shared: sparse.csr_array) -> np.ndarray:
    """Marks each pair that no earlier pair of its list covers with the very same items."""
    # Sums of random 64-bit tags stand for the sets: two differ but for a chance of 2**-64.
    tags = np.random.default_rng(0).integers(2**64, size=shared.shape[1], dtype=np.uint64)
    return ~pairs[["list"]].assign(items=shared @ tags).duplicated().to_numpy()
