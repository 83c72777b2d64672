"""GCT 1.2 and 1.3, which state their shape on line 2."""

import re
from dataclasses import replace

from dmc.errors import InputError
from dmc.io.formats.delimited import sample_fields
from dmc.io.labels import shown
from dmc.io.options import ReadOptions
from dmc.io.parsing.body import read_body
from dmc.io.parsing.fields import find_separator, split, trimmed
from dmc.io.parsing.layout import Layout
from dmc.io.parsing.lines import Lines
from dmc.limits import check_size
from dmc.matrix import Matrix

NAME = "GCT"
VERSION = re.compile(r'"?#1\.[23][\s,;"]*')


def recognises(lines: Lines) -> bool:
    return VERSION.fullmatch(lines.peek(1)[0][1]) is not None


def read(lines: Lines, options: ReadOptions, ragged: bool = False) -> Matrix:
    lines.take("the version")
    genes, samples, gene_fields, sample_field_count = _read_shape(lines)
    separator = options.separator or find_separator(lines.peek(1))
    number, header = lines.take("the header")
    names = trimmed(split(header, separator))
    if len(names) != 1 + gene_fields + samples:
        raise InputError(
            f"line 2 states {samples:,} samples after {1 + gene_fields} other columns,"
            f" but line {number} names {len(names):,} columns in all"
        )
    layout = Layout.of(names, 0, range(1 + gene_fields, len(names)), options)
    fields = [split(lines.take("the numbers")[1], separator) for _ in range(sample_field_count)]
    matrix = read_body(lines, separator, layout, options, ragged=ragged)
    if len(matrix.genes) != genes:
        raise InputError(f"line 2 states {genes:,} genes, but {len(matrix.genes):,} follow")
    return replace(matrix, sample_info=sample_fields(fields, layout))


def _read_shape(lines: Lines) -> list[int]:
    """The numbers of genes, of samples, and of the fields that describe each."""
    number, text = lines.take("the matrix's shape")
    counts = re.findall(r'[^\s,;"]+', text)
    if len(counts) not in (2, 4) or not all(c.isdecimal() and len(c) < 19 for c in counts):
        raise InputError(f"line {number} should state the matrix's shape, not {shown(text)}")
    shape = list(map(int, counts))
    check_size(*shape[:2])
    return shape if len(shape) == 4 else [*shape, 1, 0]  # 1.2 has a description, and no more
