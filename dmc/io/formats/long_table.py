"""Tables with a row for each gene and sample, which are turned into a matrix."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd

from dmc.errors import InputError, option
from dmc.io.labels import frame_info, listed, shown
from dmc.io.options import NONE, ReadOptions
from dmc.io.parsing.evidence import Column
from dmc.io.parsing.layout import Layout, given_ids
from dmc.io.parsing.names import names_counter, names_ids, names_sample_field, stem, words
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

MOST_COLUMNS = 60
UNNAMED = "column "  # and its number, as in `Matrix.gene_info`
GENE_WORDS = {"gene", "geneid", "symbol", "probe", "protein", "transcript", "feature", "ensembl"}


class Grid(NamedTuple):
    """A table's columns by their roles."""

    genes: pd.Series
    samples: pd.Series
    gene_fields: list[str]
    sample_fields: list[str]
    values: list[str]


def starts_long(names: list[str], rows: list[list[str]], options: ReadOptions) -> bool:
    """Whether the first rows show a long table, so that no column need be a sample."""
    if not _may_be_long(list(filter(None, names)), options) or options.first_sample is not None:
        return False
    layout = long_layout(names, rows, options)
    table = pd.DataFrame([(row + [""] * len(names))[: len(names)] for row in rows], columns=names)
    if layout.ids is None:
        return False
    numeric = [names[at] for at in layout.samples]
    # Sorted by sample, the first rows may all be of one.
    keys = [n for n in names if _names_samples(n) or (len(names) == 3 and names_sample_field(n))]
    has_one_sample = any(table[name].nunique() == 1 for name in keys)
    return (has_one_sample and len(rows) > 10) or bool(_grid(table, names[layout.ids], numeric))


def long_layout(names: list[str], rows: list[list[str]], options: ReadOptions) -> Layout:
    """The genes' column, and every column that could hold the values."""
    columns = [
        Column(at, name, [row[at] for row in rows if at < len(row)], options.missing)
        for at, name in enumerate(names)
    ]
    labels = [c for c in columns if c.name and not _names_samples(c.name)]
    named = [c for c in labels if names_ids(c.name) and not names_counter(c.name)]
    ids = next((c.position for c in named or labels if named or c.is_text), None)
    if options.id_column is not None:
        ids = given_ids(names, options.id_column)
    numeric = [c.position for c in labels if not c.is_text and c.numbers and c not in named]
    try:
        return Layout.of(names, ids, numeric, options)
    except InputError:  # the rules for an ordinary table will say what is wrong
        return Layout(names, None, [])


def widened(matrix: Matrix, layout: Layout, options: ReadOptions, is_long: bool) -> Matrix:
    """The matrix that a long table holds. Any other table stays as it was read."""
    headings = [name or f"{UNNAMED}{at}" for at, name in enumerate(layout.names, 1)]
    grid, numeric = None, [headings[at] for at in layout.samples]
    may_be_long = layout.ids is not None and _may_be_long(headings, options)
    if may_be_long and 2 * matrix.genes.nunique() <= len(matrix.genes):
        genes = headings[layout.ids or 0]
        table = pd.DataFrame(matrix.values, columns=numeric)
        table = pd.concat([matrix.gene_info, table], axis="columns")
        table.insert(0, genes, matrix.genes, allow_duplicates=True)
        grid = _grid(table, genes, numeric) if table.columns.is_unique else None
        # One column of values for genes that keep repeating is no sample, whatever else it is.
        is_long |= len(numeric) == 1 and options.first_sample is None
    seems = "the table seems to have one row for each gene and sample"
    as_matrix = option("first_sample", ...)
    if grid is None and is_long:
        raise InputError(
            f"{seems}, but a pair has several rows, or most pairs have none;"
            f" turn it into a matrix first, or give {as_matrix} if its columns are the samples"
        )
    if grid is None:
        return matrix
    if options.first_sample is not None:
        log.warning("Read with its columns as the samples, though %s", seems)
        return matrix
    if options.header is None and (grid.genes == grid.genes.name).any():
        raise InputError(
            f"{seems}, and its first line to be one of them, with a value that is no number;"
            f" correct that, or give {option('header', NONE)}"
        )
    if len(grid.values) > 1:
        raise InputError(
            f"{seems}, with several columns of values: {listed(grid.values)}; keep one, as with"
            f" {option('set_aside', grid.values[1:])}, or give {as_matrix} if they are samples"
        )
    if options.id_column is None and _as_genes(grid.samples) > _as_genes(grid.genes):
        grid = Grid(grid.samples, grid.genes, grid.sample_fields, grid.gene_fields, grid.values)
    log.warning(
        "Read as one row for each gene and sample: genes in %s, samples in %s, values in %s",
        *map(shown, [str(grid.genes.name), str(grid.samples.name), grid.values[0]]),
    )
    return _pivoted(table, grid)


def _pivoted(table: pd.DataFrame, grid: Grid) -> Matrix:
    (rows, genes), (columns, samples) = grid.genes.factorize(), grid.samples.factorize()
    values = np.full((len(genes), len(samples)), np.nan)
    values[rows, columns] = table[grid.values[0]]
    gene_info, sample_info = (
        frame_info(table.loc[~names.duplicated(), fields].convert_dtypes())
        for names, fields in [(grid.genes, grid.gene_fields), (grid.samples, grid.sample_fields)]
    )
    return Matrix(values, genes, samples, gene_info, sample_info)


def _may_be_long(names: list[str], options: ReadOptions) -> bool:
    return not options.transpose and 3 <= len(set(names)) == len(names) <= MOST_COLUMNS


def _names_samples(name: str) -> bool:
    return "sample" in words(name) and names_ids(name)


def _as_genes(column: pd.Series) -> tuple[bool, bool, int]:
    """How much a column of names looks like the genes': by heading, and then by their number."""
    heading = str(column.name)
    return not GENE_WORDS.isdisjoint(words(heading)), not _names_samples(heading), column.nunique()


def _grid(table: pd.DataFrame, genes: str, numeric: list[str]) -> Grid | None:
    """The roles, if genes and samples name each row once and fill half of a matrix or more."""
    if not genes or 2 * table[genes].nunique() > len(table):
        return None
    others = [name for name in table if name and name != genes]
    gene_fields = _constant_within(table[others], table[genes])
    others = [name for name in others if name not in gene_fields]
    constant = [name for name in gene_fields if table[name].nunique() == 1 and name in numeric]
    gene_fields = [name for name in gene_fields if name not in constant]
    texts = [name for name in others if name not in numeric]
    designs = [name for name in others if name in texts or names_sample_field(name)]
    # Columns of numbers in a series, such as rep1 and rep2, are measurements.
    stems = [stem(name) for name in numeric if not name.startswith(UNNAMED)]
    singles = [name for name in others if name in texts or stems.count(stem(name)) < 2]
    singles.sort(key=lambda name: (not _names_samples(name), name in numeric))
    for key in [*([name] for name in singles), texts, designs]:
        cells = table[genes].nunique() * len(table[key].drop_duplicates())
        if not key or cells > 2 * len(table) or table.duplicated([genes, *key]).any():
            continue
        first, *rest = (table[name].convert_dtypes().astype(str) for name in key)
        samples = first.str.cat(rest, sep="_", na_rep="") if rest else first.fillna("")
        fields = _constant_within(table[others], samples)
        values = [name for name in numeric if name in others and name not in fields]
        # Several columns of values may be samples, as when each gene has a row for each tissue.
        describes_samples = any(name in numeric for name in fields if name not in key)
        has_samples = describes_samples or _names_samples(key[0]) or _names_samples(genes)
        if len(values) == 1 or (values and has_samples):
            fields = [name for name in fields if [name] != key] + constant
            return Grid(table[genes], samples.rename("_".join(key)), gene_fields, fields, values)
    return None


def _constant_within(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    # An array, since pandas would leave out a column that is the Series itself.
    levels = table.groupby(groups.to_numpy()).nunique(dropna=False).max()
    return list(levels.index[levels == 1])
