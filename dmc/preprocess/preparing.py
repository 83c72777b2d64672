"""`dmc.read_matrix` and `dmc.prepare`."""

from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from dmc.io.convert import as_matrix
from dmc.io.origin import frame_with_origin
from dmc.io.read import read
from dmc.io.scale import Kind
from dmc.limits import check_memory
from dmc.preprocess.steps import PREPARATION_OPTIONS, Preparation, prepare_in_place


def read_matrix(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Read an expression matrix. The format is told from the file's content.

    Parameters
    ----------
    path : str or path
        Delimited text, xlsx, a GEO series matrix or GDS SOFT file, GCT, PCL, CDT, featureCounts,
        the MicroCluster authors' format, MaxQuant, Parquet, npy, h5ad, or 10x (a folder, .mtx or
        .h5). Text may be compressed.
    missing : number or str, or a list of them, optional
        What marks a missing cell, besides the usual spellings.
    transpose : bool
        The file has samples in rows. Not needed for h5ad, where they always are.
    id_column, first_sample : str or int, optional
        The column of gene ids (or "none") and of the first sample, by name or by number from 1.
        Where samples are numbered, write "name:3" or "column:3".
    set_aside : str or int, or a list of them, optional
        Columns that are not samples, or patterns such as "*_fpkm".
    header : int or "none", optional
        The line that names the samples, from 1.
    separator, decimal, encoding : str, optional
        For text, where the file leaves them open. The encoding is UTF-8 by default.
    worksheet, layer : str, optional
        The part of a workbook or of an h5ad file to read.
    cpm, floor, log2, pseudocount, top_genes, standardize, scale, batch, pool_by : optional
        As in `prepare`.

    Returns
    -------
    DataFrame
        Genes in rows, with NaN for a missing cell. Names are text, and may repeat. The frame
        carries the file's annotations and hash to the results that are computed from it.

    Raises
    ------
    InputError
        If the file is damaged, too large or ambiguous. The message names the cause.
    """
    steps = Preparation(**{key: options.pop(key) for key in PREPARATION_OPTIONS & options.keys()})
    return frame_with_origin(prepare_in_place(read(path, **options), steps))


def prepare(
    matrix: Any,
    *,
    pool_by: Any = None,
    cpm: bool = False,
    floor: float | None = None,
    log2: bool = False,
    pseudocount: float | None = None,
    batch: Any = None,
    top_genes: int | None = None,
    standardize: bool = False,
    scale: Kind | None = None,
    layer: str | None = None,
) -> pd.DataFrame:
    """Normalise, transform and filter a copy of a matrix, in the order of the parameters.

    Parameters
    ----------
    matrix : DataFrame, array, sparse matrix or AnnData
    pool_by : str, list of str, Series or sequence, optional
        Sum the cells of each group into one pseudobulk sample. Groups are given as for `batch`, or
        by several sample fields.
    cpm : bool
        Scale each sample to a total of one million.
    floor : float, optional
        Raise smaller values to this one.
    log2 : bool
        Take log2(value + pseudocount).
    pseudocount : float, optional
        By default 1 for counts and for data with zeros, and otherwise 0.
    batch : str, Series or sequence, optional
        Remove the differences between batches: the name of a sample field, a Series by sample
        name, or a label for each sample. Counts stay counts.
    top_genes : int, optional
        Keep the genes of largest variance. The others stay as rows of missing cells, so that a
        result's positions still count the genes of the input.
    standardize : bool
        Give each gene mean 0 and standard deviation 1. A constant gene becomes 0.
    scale : {"counts", "linear", "log"}, optional
        What the values are, where the detected scale is wrong.
    layer : str, optional
        A layer of an AnnData, or "raw".

    Returns
    -------
    DataFrame
        Genes in rows. A result computed from it records these steps.

    Raises
    ------
    InputError
        If a step would lose cells, or take logs or counts per million of logs.

    Examples
    --------
    >>> prepare([[0, 1], [3, 7]], log2=True).to_numpy().tolist()
    [[0.0, 1.0], [2.0, 3.0]]
    """
    steps = Preparation(
        scale, pool_by, cpm, floor, log2, pseudocount, batch, top_genes, standardize
    )
    own = as_matrix(matrix, layer)
    if own is matrix:
        check_memory(own.cells.nbytes, "a copy of the matrix")
        own = replace(own, data=own.data.copy())
    return frame_with_origin(prepare_in_place(own, steps))
