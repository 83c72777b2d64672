"""Rows that counting programs, spreadsheets and people add to the genes."""

import logging
from dataclasses import replace

import numpy as np

from dmc.io.labels import listed
from dmc.io.parsing.names import SUMMARY_ROWS, TOTAL_ROW, names_sample_field
from dmc.limits import check_size
from dmc.matrix import Matrix

log = logging.getLogger(__name__)


def without_summary_rows(matrix: Matrix) -> Matrix:
    """Drop totals and notes at either end, and counters anywhere, since sorting moves them."""
    names = matrix.genes
    is_gene = ~names.isin(SUMMARY_ROWS)
    start, stop = 0, len(names)
    while start < stop and (not is_gene[start] or TOTAL_ROW.fullmatch(names[start])):
        start += 1
    while stop > start and (not is_gene[stop - 1] or _is_footer(matrix, stop - 1)):
        stop -= 1
    is_gene[:start] = is_gene[stop:] = False
    if is_gene.all() or not is_gene.any():
        return matrix
    log.warning("Left out as totals or notes, not genes: %s", listed(list(matrix.genes[~is_gene])))
    values = matrix.values[start:stop]  # a view, where picking rows needs the memory twice
    if not is_gene[start:stop].all():
        check_size(*values.shape)
        values = matrix.values[is_gene]
    info = None if matrix.gene_info is None else matrix.gene_info[is_gene].reset_index(drop=True)
    return replace(matrix, data=values, genes=matrix.genes[is_gene], gene_info=info)


def _is_footer(matrix: Matrix, row: int) -> bool:
    name, values = matrix.genes[row], matrix.values
    if not name:  # a spreadsheet's sums often have no label
        return row > 1 and np.allclose(values[row], np.nansum(values[:row], axis=0), rtol=1e-3)
    is_note = " " in name and " " not in matrix.genes[0] and np.isnan(values[row]).all()
    return bool(is_note or TOTAL_ROW.fullmatch(name) or names_sample_field(name))
