"""Decide which column holds the gene ids, which are samples, and which are set aside."""

import logging
import math
from dataclasses import replace
from itertools import chain, pairwise, repeat, zip_longest

from dmc.errors import InputError, option
from dmc.io.labels import listed
from dmc.io.options import NONE, ReadOptions
from dmc.io.parsing import names as vocabulary
from dmc.io.parsing.evidence import Column, differs, doubt, refuse_doubtful
from dmc.io.parsing.layout import Layout, find_column, given_aside, given_ids, reference
from dmc.io.parsing.measures import refuse_mixed

log = logging.getLogger(__name__)


def choose_columns(
    names: list[str], rows: list[list[str]], options: ReadOptions, known: int = 0, ids: int = 0
) -> Layout:
    """Judge the roles by the names and the first rows.

    A format may say that its first `known` columns are no samples, and which holds the `ids`.
    """
    cells = chain(zip_longest(*rows, fillvalue=""), repeat(()))
    every = [
        Column(position, name, column, options.missing)
        for position, (name, column) in enumerate(zip(names, cells, strict=False))
    ]
    columns = [column for column in every if not column.is_blank]
    id_position: int | None = ids
    if options.id_column is not None:
        id_position = given_ids(names, options.id_column)
    elif not known and columns:
        id_position = _find_ids(columns, options)
    aside = {id_position, *range(known), *given_aside(names, options)}
    numeric = [c for c in columns if not c.is_text and c.position not in aside]
    first = 0 if options.first_sample is None else find_column(names, options.first_sample)
    # A format's own samples may have any name, and so may the genes of a transposed file.
    is_free = bool(known) or options.transpose
    if options.first_sample is None:
        numeric = _without_annotations(numeric, columns, id_position, names, options, is_free)
    unnamed = [c.position for c in numeric if c.position >= first and not c.name]
    if unnamed and options.header != NONE:
        raise InputError(
            f"column {unnamed[0] + 1} holds numbers but has no name in the header; if the rows are"
            f" split rightly, name it or give {option('set_aside', reference(names, unnamed[0]))}"
        )
    if options.first_sample is None:
        if not is_free:
            refuse_mixed(numeric, names)
        refuse_doubtful(numeric, columns, names)
    layout = Layout.of(names, id_position, [column.position for column in numeric], options)
    guessed = [
        column.position
        for column in every[first:]
        if column.position not in aside
        and (column.is_blank or column.is_text)
        and not vocabulary.names_annotation(column.name)
    ]
    return replace(layout, taken_for_text=guessed)


def _find_ids(columns: list[Column], options: ReadOptions) -> int | None:
    first, *rest = columns
    if len(rest) > 1 and _counts_rows(first) and _counts_rows(rest[0]):  # saved twice
        return _find_ids(rest, options)
    if _describes_genes(first) and (later := next(filter(_holds_ids, rest), None)):
        return later.position
    if first.is_text or not rest:
        return first.position if first.is_text or vocabulary.names_ids(first.name) else None
    if _is_counter(first, rest[0]):
        return rest[0].position
    has_header = options.header != NONE
    if has_header and (not first.name or vocabulary.names_ids(first.name)):
        return first.position
    elsewhere = next((c for c in rest if vocabulary.names_ids(c.name) and c.name.isascii()), None)
    elsewhere = elsewhere or next((column for column in rest if column.is_text), None)
    in_series = has_header and any(
        vocabulary.stem(first.name) == vocabulary.stem(column.name) for column in rest
    )
    is_sample = options.first_sample in (first.name, "1", 1)
    if in_series or is_sample or not first.is_whole or vocabulary.names_annotation(first.name):
        return elsewhere.position if elsewhere else None
    stands_out = first.is_distinct and not any(column.is_whole for column in rest)
    if first.words or rest[0].is_text or stands_out:
        return first.position
    raise InputError(
        f"column {first.position + 1} holds whole numbers, which could be gene ids or a sample;"
        f" give {option('id_column', first.position + 1)}, another column,"
        f" or {option('id_column', NONE)}"
    )


def _describes_genes(first: Column) -> bool:
    """A chromosome, a description or a group, which some files put before the ids."""
    is_group = 4 * len(set(first.cells)) <= len(first.cells) and any(first.cells)
    is_named = first.is_text and vocabulary.names_annotation(first.name)
    return (is_group or is_named) and not vocabulary.names_ids(first.name)


def _holds_ids(column: Column) -> bool:
    """Numbers need a name such as "GeneID", since a sample may be called "Ref" or "Target"."""
    is_no_sample = column.is_text or vocabulary.names_annotation(column.name)
    return is_no_sample and vocabulary.names_ids(column.name)


def _is_label(column: Column) -> bool:
    """Whole numbers under no name, or under one such as "index"."""
    return column.is_whole and (not column.name or vocabulary.names_counter(column.name))


def _counts_rows(column: Column) -> bool:
    return _is_label(column) and all(b - a == 1 for a, b in pairwise(column.values))


def _is_counter(first: Column, second: Column) -> bool:
    """Row numbers before the real ids, as R and pandas write them."""
    named = vocabulary.names_ids(second.name) and not second.is_fractional
    if not _is_label(first) or not (second.is_text or named):
        return False
    return bool(first.name) or named or _counts_rows(first)


def _without_annotations(
    numeric: list[Column],
    columns: list[Column],
    ids: int | None,
    names: list[str],
    options: ReadOptions,
    is_free: bool,
) -> list[Column]:
    """Drop the columns of numbers that their names give away, such as a gene's length."""
    named = _named_annotations(numeric, columns, ids)
    if options.transpose:  # amid the genes, such a name is a gene's too
        genes = [column.position for column in numeric if column.position not in named] or [0]
        named = {position for position in named if not genes[0] < position < genes[-1]}
        named |= {c.position for c in numeric if vocabulary.names_sample_field(c.name)}
    if not is_free:
        named |= _doubtful_annotations(numeric, named, names)
    samples = [column for column in numeric if column.position not in named]
    if samples and samples[-1].name.lower() == "total" and _is_sum(samples[-1], samples[:-1]):
        named.add(samples.pop().position)
    before = [column for column in samples if column.position < (ids or 0)]
    if len(before) < len(samples) and all(map(_is_label, before)):  # counters, or other ids
        samples = samples[len(before) :]
    if guessed := [c.name for c in numeric if c.position in named and c.numbers]:
        log.warning(
            "Taken by name for annotations, though they hold numbers: %s (%s overrules this)",
            listed(guessed),
            option("first_sample"),
        )
    return samples


def _named_annotations(numeric: list[Column], columns: list[Column], ids: int | None) -> set[int]:
    named, previous = set(), ""
    for column in columns:
        if column.position != ids and vocabulary.names_annotation(column.name, previous):
            named.add(column.position)
        previous = column.name if column.position in named else ""
    located = {c.position for c in numeric if c.name.lower() in vocabulary.COORDINATES}
    return named | {p for p in located if not {p - 1, p + 1}.isdisjoint(named | located)}


def _doubtful_annotations(numeric: list[Column], named: set[int], names: list[str]) -> set[int]:
    """A name such as "SD" needs more: another annotation's numbers beside it, or odd cells."""
    numbers = {column.position for column in numeric} & named
    rest = [column for column in numeric if column.position not in named]
    doubtful = [column for column in rest if vocabulary.may_name_annotation(column.name)]
    samples = [column for column in rest if column not in doubtful][:3]
    for column in doubtful:
        is_beside = not numbers.isdisjoint({column.position - 1, column.position + 1})
        if not is_beside and not (samples and differs(column, samples)):
            raise doubt(
                column, "is named like a statistic, size, place or group", None, rest[0], names
            )
    return {column.position for column in doubtful}


def _is_sum(total: Column, parts: list[Column]) -> bool:
    return math.isclose(sum(total.values), sum(sum(part.values) for part in parts), rel_tol=1e-3)
