"""What both kinds of page share: their frame, their notes, and the one file that they become."""

import base64
import hashlib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2
import orjson
import pandas as pd

import dmc
from dmc.enrichment.annotations import DEPTH, Annotations
from dmc.enrichment.api import describe_mapping
from dmc.enrichment.result import Enrichment
from dmc.io.labels import preview
from dmc.matrix import Matrix
from dmc.report import tables

SIGNATURE = '<meta name="generator" content="dmc'
ROOM = 8_500_000  # bytes for what grows with the result, so that the page stays under 10 MB


@dataclass(frozen=True)
class Context:
    """What is shown beside a result, and how."""

    enrichment: Enrichment | None
    annotations: Annotations
    associations: pd.DataFrame
    fdr: float
    sort: bool  # samples by their mean, in a bicluster's plots

    def term_columns(self) -> dict[str, Any] | None:
        if self.enrichment is None:
            return None
        return {**tables.TERMS, "none": f"None at FDR {self.enrichment.summary['fdr']:g}."}

    def association_columns(self) -> dict[str, Any] | None:
        if not self.annotations.names:
            return None
        return {
            **tables.ASSOCIATIONS,
            "none": f"None at FDR {self.fdr:g}. Tested: {self.tested()}.",
        }

    def tested(self) -> str:
        names = sorted(self.annotations.names, key=lambda name: name != DEPTH)
        return preview([tables.name(name) for name in names], 30)

    def warnings(self) -> list[str]:
        lines = [note[:2000] for note in self.annotations.notes]
        noun, by_depth = self.associations.columns[0], self.associations["annotation"] == DEPTH
        if labels := [str(label) for label in self.associations[noun][by_depth].unique()]:
            lines.append(
                f"Sequencing depth goes with {noun}{'s' * (len(labels) > 1)} {preview(labels, 20)}:"
                " check that the pattern is not technical."
            )
        return lines

    def methods(self) -> list[str]:
        lines = ["No gene sets were tested: run dmc enrich, then dmc report again."]
        if self.enrichment is not None:
            summary = self.enrichment.summary
            sources = filter(None, (summary[key] for key in ("gene_sets", "ontology", "gene_map")))
            lines = [
                f"Gene sets ({', '.join(sources)}): {self.enrichment.headline()}, by the"
                f" hypergeometric test. {' '.join(describe_mapping(summary))[:2000]}"
            ]
        if not self.annotations.names:
            return [*lines, "No sample annotations were tested: give a sheet with --samples."]
        return [
            *lines,
            f"Sample annotations ({self.tested()}): {len(self.associations):,} associations pass"
            f" FDR {self.fdr:g} over all tests, by hypergeometric and rank tests.",
        ]


def as_json(content: Any) -> bytes:
    """JSON that cannot end its script element, or open a comment in it."""
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(content, option=options).replace(b"<", b"\\u003c")


def input_facts(matrix: Matrix) -> dict[str, Any]:
    """Where the matrix came from, without the folders of the machine that it was on."""
    source = {key: value for key, value in matrix.source.items() if key != "depth"}
    if source.get("file"):
        source["file"] = PurePath(source["file"]).name
    return source


def render(
    template: str, scripts: list[str], matrix: Matrix, context: Context, data: Any, **fields: Any
) -> str:
    assets = files("dmc.report") / "assets"
    script = "\n".join((assets / name).read_text("utf-8") for name in ["tables.js", *scripts])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dmc.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(
        version=dmc.__version__,
        file=tables.name(input_facts(matrix).get("file") or ""),
        shape=matrix.shape,
        context=context,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=as_json(data).decode(),
        **fields,
    )
