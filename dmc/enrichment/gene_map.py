"""Tables that give a gene for each probe: two columns, or a GEO platform table."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from os import PathLike
from typing import TypeAlias

import pandas as pd

from dmc.errors import InputError
from dmc.io.labels import shown, text_columns
from dmc.io.matching import match_genes
from dmc.io.name_rules import unversioned
from dmc.io.sheets import read_sheet
from dmc.io.text import open_text

log = logging.getLogger(__name__)

GeneMap: TypeAlias = str | PathLike[str] | Mapping[str, str] | pd.Series | pd.DataFrame
SEVERAL = " /// "  # as GEO joins the genes of one probe
PLATFORM_START = re.compile(r"\^|!|#ID\s*=")  # SOFT, or the site's "full table"


def map_columns(source: GeneMap, genes: pd.Index) -> pd.DataFrame:
    """The map's other columns, a row for each of the matrix's genes, "" where it has none."""
    table = as_table(source)
    if table.shape[1] < 2 or table.empty:
        raise InputError("the gene map needs two columns: the matrix's ids, and their genes")
    keys = {name: cells.map(unversioned) for name, cells in table.items()}
    ids = genes.map(unversioned)
    name = max(keys, key=lambda name: ids.isin(keys[name]).sum())
    matches = match_genes(ids, keys[name])
    for note in matches.notes("gene"):
        log.warning("In the gene map: %s", note)
    ids = ids.where(matches.positions < 0, keys[name].to_numpy()[matches.positions])
    table = table.drop(columns=name).set_axis(pd.Index(keys[name]))
    if not (wanted := table.index.isin(ids)).any():
        raise InputError(
            f"the gene map has none of the matrix's ids, such as {shown(ids[0])}"
            f" (it has {shown(table.index[-1])}): is it for another platform?"
        )
    table = table[wanted]
    repeated = table.index.duplicated(keep=False)
    joined = table[repeated].groupby(level=0).agg(as_one_cell)
    return pd.concat([table[~repeated], joined]).reindex(ids, fill_value="")


def as_one_cell(cells: pd.Series) -> str:
    return SEVERAL.join(dict.fromkeys(cells))


def as_table(source: GeneMap) -> pd.DataFrame:
    if isinstance(source, str | PathLike):
        return read_map(source)
    table = source if isinstance(source, pd.DataFrame) else pd.Series(source, name="gene")
    return text_columns(table)


def read_map(path: str | PathLike[str]) -> pd.DataFrame:
    with open_text(path) as file:
        if PLATFORM_START.match(first := file.readline(10_000)):
            return read_platform(chain([first], file))
    # A header is read as one more line of the map: it is no probe's id, so it does no harm.
    cells = text_columns(read_sheet(path, header=False))
    return text_columns(cells.set_axis(cells.iloc[0], axis="columns"))


def read_platform(lines: Iterable[str]) -> pd.DataFrame:
    rows = platform_rows(lines)
    header = next(rows, [])
    padded = [(row + [""] * len(header))[: len(header)] for row in rows]
    return text_columns(pd.DataFrame(padded, columns=header))


def platform_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    for line in lines:
        if line.lower().startswith("!platform_table_end"):  # a family file's samples follow
            return
        if "\t" in line and not line.startswith(("^", "!", "#")):
            yield [cell.strip(' "\r\n') for cell in line.split("\t")]
