"""`dmc enrich`: test a stored result's genes against gene sets."""

import argparse
import logging
from pathlib import Path

from dmc.io.labels import printable
from dmc.io.tables import write_table
from dmc.io.writing import claim_file, whole_file

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a result of discover, mine or ensemble")
    add("--gene-sets", required=True, metavar="FILE", help="GMT, GMX, GAF, or terms and genes")
    add("--ontology", metavar="OBO", help="carry annotations up is_a and part_of")
    add("--gene-map", metavar="FILE", help="each id's gene: two columns, or a GEO platform table")
    add("--gene-column", metavar="NAME", help="the column of genes (default: the best match)")
    add("--fdr", type=float, default=0.05, help="false discovery rate in each list (default: 0.05)")
    add("--min-size", type=int, default=2, metavar="N", help="least genes in a term (default: 2)")
    add("--max-size", type=int, metavar="N", help="most genes in a term (default: no limit)")
    add("--all-terms", action="store_true", help="keep every term that covers the same genes")
    add("-o", "--output", type=Path, metavar="FILE", help="write the table here, not in DIR")
    add("--overwrite", action="store_true", help="replace the file that -o names")


def run(args: argparse.Namespace) -> None:
    from dmc.enrichment.api import enrich
    from dmc.enrichment.result import TABLE

    if args.output:
        claim_file(args.output, args.overwrite)
    names = ("ontology", "gene_map", "gene_column", "fdr", "min_size", "max_size", "all_terms")
    found = enrich(args.folder, args.gene_sets, **{name: getattr(args, name) for name in names})
    if args.output:
        with whole_file(args.output) as path:
            write_table(found.batches(), path)
        log.info("Saved in %s", args.output)
    else:
        earlier = ", in place of the earlier enrichment" * (args.folder / TABLE).exists()
        found.store(args.folder)
        log.info("Saved in %s%s", args.folder / TABLE, earlier)
    print(found.headline())
    if len(found):
        table = found.preview()
        for column in {"term", "name"}.intersection(table):
            table[column] = [printable(name[:60]) for name in table[column]]
        print("\n" + table.to_string(index=False, float_format="{:.2g}".format))
