"""Biclusters in a result folder: `biclusters.jsonl`, `summary.tsv` and their part of `run.json`."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np
import orjson

from dmc.biclusters.data import BiclusterData
from dmc.biclusters.export import SUMMARY_NAMES, summaries
from dmc.biclusters.ragged import Ragged
from dmc.criteria import check_pattern
from dmc.io import folder as folders
from dmc.io.stored_matrix import describe_input, load_matrix, save_matrix
from dmc.io.tables import write_table
from dmc.matrix import Matrix
from dmc.preprocess.store import load_preprocessed, save_preprocessed

# Fields of a result that run.json holds as they are.
RUN_FIELDS = (
    *("method", "parameters", "complete", "ranked"),
    *("notes", "pruning", "metrics_before_pruning"),
)
# The most that a bicluster takes besides its positions and names: keys, numbers and punctuation
# in biclusters.jsonl (98) and summary.tsv (118).
FIXED_BYTES = 216


def stored_bytes(matrix: Matrix, rows: Ragged, columns: Ragged) -> np.ndarray:
    """For each mined bicluster, an upper bound on the bytes that it adds to a result folder.

    Scores, if any are added later, take up to 60 bytes each on top.
    """
    total = np.full(rows.n_sets, FIXED_BYTES, np.int64)
    for sets, names in ((rows, matrix.genes), (columns, matrix.samples)):
        used = np.zeros(len(names), bool)
        used[sets.items] = True
        quoted = np.zeros(len(names), np.int64)  # no shorter than the name in a table, with ", "
        quoted[used] = [len(orjson.dumps(name)) for name in names[used].tolist()]
        digits = len(str(len(names)))
        total += sets.sums(quoted + digits + 2)
        total += np.minimum(sets.sums(quoted), SUMMARY_NAMES * quoted.max(initial=0))
    return total


def save(result: BiclusterData, folder: str | PathLike[str], overwrite: bool) -> None:
    folders.claim_folder(folder, overwrite)
    run = {
        "method": result.method,
        "complete": bool(result.complete),
        "parameters": result.parameters,
        "input": describe_input(result.matrix),
        "metrics": result.metrics,
        "pruning": result.pruning,
        "metrics_before_pruning": result.metrics_before_pruning,
        "ranked": result.ranked,
        "weighted": result.weights is not None,
        "scores": list(result.scores),
        "facts": list(result.facts),
        "notes": result.notes,
    }
    with folders.writing_folder(folder, run) as staging:
        with (staging / folders.BICLUSTERS).open("wb") as file:
            file.writelines(json_lines(result))
        write_table(summaries(result), staging / folders.SUMMARY)
        save_matrix(result.matrix, staging)
        save_preprocessed(result.preprocessed, staging)


def json_lines(result: BiclusterData) -> Iterator[bytes]:
    figures = {"spread": result.spreads, "merged": result.merged, **result.scores, **result.facts}
    for batch in result.batches():
        part, rows, columns, weights = batch
        fields: dict[str, Iterable[Any]] = {
            "rows": rows.each_list(),
            "columns": columns.each_list(),
            "genes": rows.each_list(result.gene_names),
            "samples": columns.each_list(result.sample_names),
            **{name: values[part].tolist() for name, values in figures.items()},
        }
        if weights is not None:
            fields["weights"] = batch.weight_lists()
        if result.ranked:  # the others come by the million
            indices = range(part.start, part.stop)
            fields["profile"] = [result.profile_of(index).tolist() for index in indices]
        for values in zip(*fields.values(), strict=True):
            record = dict(zip(fields, values, strict=True))
            yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def load(folder: str | PathLike[str]) -> tuple[dict[str, Any], np.ndarray]:
    """The fields of a `Biclusters`, and its stored spreads."""
    run, matrix = folders.read_bicluster_run(folder), load_matrix(folder)
    with folders.reading(folder, folders.RUN):
        fields = {name: run[name] for name in RUN_FIELDS}
        check_pattern(run["parameters"]["pattern"])
        count, weighted = int(run["metrics"]["clusters"]), run["weighted"]
        names = "spread", "merged", *run["scores"], *run["facts"]
        figures: dict[str, list[Any]] = {name: [] for name in names}
    with folders.reading(folder, folders.BICLUSTERS):
        rows, columns, heights, widths = (array("i") for _ in range(4))
        weights = array("d")
        for record in folders.read_records(folder):
            rows.fromlist(record["rows"])
            columns.fromlist(record["columns"])
            heights.append(len(record["rows"]))
            widths.append(len(record["columns"]))
            if weighted:
                weights.fromlist(record["weights"] or [np.nan] * heights[-1])
                if len(weights) != len(rows):
                    raise ValueError("a bicluster has not as many weights as genes")
            for name, values in figures.items():
                values.append(record[name])
        if len(heights) != count:
            raise ValueError(f"it has {len(heights):,} biclusters, not {count:,}")
        fields["rows"] = _checked_sets("rows", heights, rows, len(matrix.genes))
        fields["columns"] = _checked_sets("columns", widths, columns, len(matrix.samples))
        fields["weights"] = np.array(weights) if weighted else None
        spreads = np.array(figures.pop("spread"), float)
        fields["merged"] = np.array(figures.pop("merged"), bool)
        fields["facts"] = {name: np.array(figures.pop(name), str) for name in run["facts"]}
        scores = {k: np.array(v, float if None in v else None) for k, v in figures.items()}
    fields["preprocessed"] = load_preprocessed(folder, matrix)
    return {**fields, "matrix": matrix, "scores": scores}, spreads


def _checked_sets(side: str, sizes: array[int], items: array[int], size: int) -> Ragged:
    """Kernels trust their positions, so those from a file are checked first."""
    sets = Ragged.from_sizes(sizes, np.asarray(items))  # without a copy
    if 0 in sizes or sets.items.min(initial=0) < 0 or sets.items.max(initial=0) >= size:
        raise ValueError(f"a bicluster's {side} are empty or outside the matrix")
    rising = sets.items[1:] > sets.items[:-1]
    rising[sets.starts[1:-1] - 1] = True
    if not rising.all():
        raise ValueError(f"a bicluster's {side} are not in ascending order")
    return sets
