"""Say what a matrix holds: in one line for every command, and at length for `dmc info`."""

import re
from typing import Any

import numpy as np
import pandas as pd

from dmc.io.convert import row_blocks
from dmc.io.labels import counted, listed
from dmc.io.scale import scale_of
from dmc.io.wild import about_wild, find_wild
from dmc.matrix import Matrix

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# What Excel makes of MARCH1 or SEPT2, and of a clone id such as 2310009E13.
DATE = re.compile(
    rf"\d\d?[-./ ]{MONTH}(?:[-./ ]\d{{2,4}})?|{MONTH}[-/ ]\d\d|\d{{4}}-\d\d-\d\d(?:[ T][\d:]+)?"
    r"|\d\d?([/.])\d\d?\1\d{2,4}|\d\.\d+E\+\d\d",
    re.IGNORECASE,
)
DATE_SERIAL = re.compile(r"3[6-9]\d{3}|4[0-7]\d{3}")  # days since 1900, for 1998 to 2031


def what_was_read(matrix: Matrix) -> str:
    genes, samples = matrix.shape
    missing = sum(int(np.isnan(block).sum()) for block in row_blocks(matrix.cells))
    parts = [f"{counted(genes, 'gene')} x {counted(samples, 'sample')}"]
    parts.append(counted(missing, "missing cell"))
    if matrix.gene_info is not None:
        parts.append(f"set aside: {_headings(matrix.gene_info, 8)}")
    if matrix.sample_info is not None:
        parts.append(f"sample fields: {_headings(matrix.sample_info, 3)}")
    return f"Read {matrix.source['file']} ({matrix.source['format']}): {'; '.join(parts)}"


def what_was_prepared(matrix: Matrix) -> str:
    steps = matrix.source.get("preparation", {}).items()
    return ", ".join(
        name.replace("_", " ") + ("" if value is True else f" {value}") for name, value in steps
    )


def describe(matrix: Matrix) -> dict[str, str]:
    """Facts about a matrix by heading, for people to read. Empty ones are left out."""
    scale = scale_of(matrix)
    facts = {
        "File": matrix.source.get("file", ""),
        "Format": matrix.source.get("format", ""),
        "Genes": _names(matrix.genes),
        "Samples": _names(matrix.samples),
        "Set aside": _headings(matrix.gene_info, 40) or "no columns",
        "Sample fields": _headings(matrix.sample_info, 40),
        "Prepared": what_was_prepared(matrix),
        **_value_facts(matrix),
        "Scale": f"{scale.kind}{'' if scale.kind == 'log' else ', not log'} ({scale.reason})",
        "Excel dates": _dates(matrix),
    }
    return {heading: fact for heading, fact in facts.items() if fact}


def mangled_names(names: list[str]) -> list[str]:
    """The names that a spreadsheet has turned into dates or numbers."""
    among_symbols = 10 * sum(map(str.isdecimal, names)) < len(names)  # and not among Entrez ids
    return [n for n in names if DATE.fullmatch(n) or (among_symbols and DATE_SERIAL.fullmatch(n))]


def _headings(info: pd.DataFrame | None, most: int) -> str:
    return "" if info is None else listed(info.columns.tolist(), most)


def _names(names: "pd.Index[Any]") -> str:
    fact = f"{len(names):,}: {listed(names.tolist(), 3)}"
    if repeats := int(names.duplicated().sum()):
        fact += f"; {repeats:,} repeat an earlier name"
    if unnamed := int((names == "").sum()):
        fact += f"; {unnamed:,} unnamed"
    return fact


def _value_facts(matrix: Matrix) -> dict[str, str]:
    cells, (height, width) = matrix.cells, matrix.shape
    gaps_by_gene, gaps_by_sample = _count_missing(matrix)
    zeros = height * width - cells.size  # those that sparse data leave out
    least, largest = (
        end.reduce(cells, axis=None, initial=0 if zeros else np.nan) for end in (np.fmin, np.fmax)
    )
    zeros += sum(int((block == 0).sum()) for block in row_blocks(cells))
    negatives = sum(int((block < 0).sum()) for block in row_blocks(cells))

    def share(count: int) -> str:
        return f"{count:,} ({count / (height * width):.1%})"

    empty_genes = int((gaps_by_gene == width).sum())
    return {
        "Missing cells": share(int(gaps_by_gene.sum())),
        "Empty genes": f"{empty_genes:,}" if empty_genes else "",
        "Empty samples": listed(matrix.samples[gaps_by_sample == height].tolist()),
        "Range": "no values" if np.isnan(least) else f"{least:g} to {largest:g}",
        "Zeros": share(zeros),
        "Negative": share(negatives),
        "Possible marker": about_wild(find_wild(matrix)),
    }


def _count_missing(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of missing cells by gene and by sample."""
    height, width = matrix.shape
    if matrix.is_sparse:
        places = np.flatnonzero(np.isnan(matrix.data.data))
        rows = matrix.data.indices[places]
        columns = matrix.data.indptr.searchsorted(places, "right") - 1
        return np.bincount(rows, minlength=height), np.bincount(columns, minlength=width)
    by_gene, by_sample = [], np.zeros(width, np.int64)
    for block in row_blocks(matrix.values):
        gaps = np.isnan(block)
        by_gene.append(gaps.sum(axis=1))
        by_sample += gaps.sum(axis=0)
    return np.concatenate(by_gene), by_sample


def _dates(matrix: Matrix) -> str:
    columns = [matrix.genes.tolist()]
    if matrix.gene_info is not None:
        columns += [cells.tolist() for name, cells in matrix.gene_info.items() if _is_symbols(name)]
    found = [name for column in columns for name in mangled_names(column)]
    if not found:
        return "none among the gene names"
    return f"{counted(len(found), 'name')} that a spreadsheet may have changed: {listed(found)}"


def _is_symbols(heading: object) -> bool:
    return re.search("symbol|name|gene|identifier|description", str(heading), re.I) is not None
