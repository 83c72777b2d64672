"""The options and the reading that every command with a matrix shares."""

import argparse
import logging

from dmc.io.describe import what_was_prepared
from dmc.io.options import READ_OPTIONS
from dmc.io.read import read
from dmc.io.scale import KINDS
from dmc.matrix import Matrix
from dmc.preprocess.sample_fields import with_sheet
from dmc.preprocess.steps import PREPARATION_OPTIONS, Preparation, prepare_in_place

log = logging.getLogger(__name__)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "matrix",
        metavar="MATRIX",
        help="the matrix: text, xlsx, GEO, GCT, PCL, CDT, MaxQuant, Parquet, npy, h5ad or 10x",
    )
    _add_reading_options(parser)
    _add_preparation_options(parser)


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading", "A COLUMN is a name or a number from 1; name:3 or column:3 says which."
    ).add_argument
    add("--missing", action="append", metavar="VALUE", help="marks a missing cell; may be repeated")
    add("--transpose", action="store_true", help="the file has samples in rows")
    add("--id-column", metavar="COLUMN", help="the gene ids, or 'none'")
    add("--first-sample", metavar="COLUMN", help="the columns before it are annotations")
    add(
        "--set-aside",
        action="append",
        metavar="COLUMN",
        help="not a sample, or a pattern such as '*_fpkm'; may be repeated",
    )
    add("--header", metavar="LINE", help="the line that names the samples, or 'none'")
    add("--separator", metavar="MARK", help="tab, comma, semicolon, space, | or :")
    add("--decimal", metavar="MARK", help="point or comma")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--worksheet", metavar="NAME", help="the sheet of an xlsx workbook")
    add("--layer", metavar="NAME", help="an h5ad layer, 'raw', or a 10x genome (default: X)")


def _add_preparation_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("preparation", "Steps apply in this order.").add_argument
    add("--scale", choices=KINDS, help="what the file's values are (default: detected)")
    add("--samples", metavar="SHEET", help="a table of sample fields, for --pool-by and --batch")
    add(
        "--pool-by",
        action="append",
        metavar="COLUMN",
        help="sum the cells that share this sample field into one sample; may be repeated",
    )
    add("--cpm", action="store_true", help="scale each sample to a total of one million")
    add("--floor", type=float, metavar="VALUE", help="raise smaller values to this one")
    add("--log2", action="store_true", help="take log2(value + pseudocount)")
    add(
        "--pseudocount",
        type=float,
        metavar="VALUE",
        help="default: 1 for counts and for data with zeros, otherwise 0",
    )
    add("--batch", metavar="COLUMN", help="remove the differences between these batches or donors")
    add("--top-genes", type=int, metavar="N", help="keep the N genes of largest variance")
    add(
        "--standardize",
        "--standardise",
        action="store_true",
        help="give each gene mean 0 and standard deviation 1",
    )


def load_input(args: argparse.Namespace, leave_batches: bool = False) -> Matrix:
    """Read and prepare the matrix, and say what was done.

    `leave_batches` is for methods that take `batch` themselves. Batches are still removed here if
    genes are to be chosen or standardised, since they would decide both.
    """
    asked = {name: getattr(args, name) for name in PREPARATION_OPTIONS}
    if leave_batches and not (args.top_genes or args.standardize):
        del asked["batch"]
    preparation = Preparation(**asked)
    matrix = read(args.matrix, **{name: getattr(args, name) for name in READ_OPTIONS})
    if args.samples is not None:
        matrix = with_sheet(matrix, args.samples)
    matrix = prepare_in_place(matrix, preparation)
    if steps := what_was_prepared(matrix):
        log.info("Prepared: %s", steps)
    return matrix
