"""What both kinds of page share: their frame, their notes, and the one file that they become."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2
import numpy as np
import pandas as pd

import dmc
from dmc.enrichment.api import describe_mapping
from dmc.io.labels import preview
from dmc.matrix import BY_SAMPLE
from dmc.report import tables
from dmc.report.blocks import SHOWN_GENES, joined
from dmc.report.context import Context
from dmc.report.encoding import as_bits, as_json, page_colours
from dmc.report.findings import Listing
from dmc.report.names import name_table
from dmc.report.tracks import Column, annotation_tracks, track

SIGNATURE = '<meta name="generator" content="dmc'
# They become one script, so each may use what those before it define.
SCRIPTS = (
    *("data", "elements", "tables", "names", "shapes", "scales", "tracks", "heatmap", "charts"),
    *("finding_figure", "finding", "search", "page"),
)


def shared_data(
    context: Context,
    listed: Listing,
    associations: pd.DataFrame,
    figures: list[dict[str, Any] | None],
    groupings: dict[str, Column],
) -> dict[str, Any]:
    """The findings, and the names and tracks that they and the other `figures` need.

    `groupings` of the samples are drawn above every heatmap, before the annotations.
    """
    matrix, enrichment = context.matrix, context.enrichment
    more = [figure["samples"] for figure in figures if figure and "samples" in figure]
    samples = joined([listed.samples, *more])
    return {
        "findings": listed.entries,
        "blocks": listed.blocks,
        "genes": name_table(matrix.genes, listed.genes, listed.drawn_genes, context.symbols),
        "samples": name_table(matrix.samples, samples, samples),
        "tracked": as_bits(np.bincount(samples)),
        "groupings": [track(name, column, samples) for name, column in groupings.items()],
        "tracks": list(annotation_tracks(context.annotations, associations, samples)),
        "term_fdr": None if enrichment is None else enrichment.summary["fdr"],
        "annotation_fdr": context.fdr if context.tested else None,
        "sort": context.sort,
        "shown_genes": SHOWN_GENES,
        "colours": page_colours(),
    }


def methods(context: Context, associations: pd.DataFrame) -> Iterator[str]:
    if (enrichment := context.enrichment) is None:
        yield "No gene sets were tested: run dmc enrich, then dmc report again."
    else:
        summary = enrichment.summary
        sources = filter(None, (summary[key] for key in ("gene_sets", "ontology", "gene_map")))
        yield (
            f"Gene sets ({', '.join(sources)}): {enrichment.headline()}, by the"
            f" hypergeometric test. {' '.join(describe_mapping(summary))[:2000]}"
        )
    if not context.tested:
        yield "No sample annotations were tested: give a sheet with --samples."
    else:
        yield (
            f"Sample annotations ({preview(list(map(tables.name, context.tested)), 30)}):"
            f" {len(associations):,} associations pass FDR {context.fdr:g}, by hypergeometric and"
            " rank tests."
        )
    yield from (note[:2000] for note in context.annotations.untested)


def input_facts(source: Mapping[str, Any]) -> dict[str, Any]:
    """Where a matrix came from, without the folders of the machine that it was on."""
    facts = {key: value for key, value in source.items() if key not in BY_SAMPLE}
    if facts.get("file"):
        facts["file"] = PurePath(facts["file"]).name
    if "sources" in facts:
        facts["sources"] = {name: input_facts(each) for name, each in facts["sources"].items()}
    return facts


def render(
    template: str, context: Context, associations: pd.DataFrame, data: Any, **fields: Any
) -> str:
    assets = files("dmc.report") / "assets"
    script = "\n".join((assets / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dmc.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    origin = input_facts(context.matrix.source)
    return environment.get_template(template).render(
        version=dmc.__version__,
        file=tables.name(origin.get("file") or ", ".join(origin.get("sources", ()))),
        shape=context.matrix.shape,
        methods=list(methods(context, associations)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data,
        encoded=as_json(data).decode(),
        **fields,
    )
