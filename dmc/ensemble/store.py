"""An `Ensemble` as a folder: tables for people, and arrays for reading it back."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dmc.ensemble.data import EnsembleData
from dmc.ensemble.markers import named_markers
from dmc.ensemble.structure import Structure
from dmc.errors import InputError
from dmc.io.folder import (
    RUN,
    Folder,
    claim_folder,
    read_arrays,
    read_run,
    reading,
    writing_folder,
)
from dmc.io.stored_matrix import describe_input, load_matrix, save_matrix
from dmc.io.tables import write_table
from dmc.preprocess.store import load_preprocessed, save_preprocessed

METHOD = "ensemble"
ARRAYS = "ensemble.npz"
PLAIN_ARRAYS = ("labels", "confidence", "partitions", "pca", "pca_variance")
MARKER_COLUMNS = ("cluster", "position", "difference", "effect_size", "auc", "is_marker")


def save(result: EnsembleData, folder: Folder, overwrite: bool) -> None:
    claim_folder(folder, overwrite)
    with writing_folder(folder, _describe(result)) as staging:
        save_matrix(result.matrix, staging)
        save_preprocessed(result.stored_preprocessed, staging)
        np.savez_compressed(staging / ARRAYS, **_arrays(result))
        _write_tables(result, staging)


def label_table(result: EnsembleData) -> pd.DataFrame:
    return result.to_frame().round(4).assign(cluster=_blank_unassigned(result.labels))


def _write_tables(result: EnsembleData, folder: Path) -> None:
    labels = label_table(result)
    write_table(labels, folder / "labels.tsv")
    by_k = {f"k{k}": _blank_unassigned(found) for k, found in result.labels_by_k.items()}
    write_table(pd.DataFrame(by_k, labels.index), folder / "labels_by_k.tsv")
    write_table(result.markers.round(4), folder / "markers.tsv")
    if result.nested_markers is not None:
        write_table(result.nested_markers.round(4), folder / "nested_markers.tsv")
    if result.sources is not None:
        write_table(result.sources.round(4), folder / "sources.tsv")
    if (table := result.class_table) is not None:
        write_table(table, folder / "classes.tsv")


def _blank_unassigned(labels: np.ndarray) -> Any:
    return pd.arrays.IntegerArray(labels.astype(np.int64), labels < 0)


def _describe(result: EnsembleData) -> dict[str, Any]:
    run = {
        "method": METHOD,
        "complete": True,
        "input": describe_input(result.matrix),
        "axis": result.axis,
        "parameters": result.parameters,
        "preparation": result.preparation,
        "notes": result.notes,
        "n_clusters": result.n_clusters,
        "sizes": result.sizes.tolist(),
        "structure": _record(result.structure),
        "k_reason": result.k_reason,
        "evidence": result.evidence.reset_index().to_dict("records"),
        "fitness_by_generation": result.fitness,
        "converged": result.converged,
        "failed_members": result.failures,
    }
    if result.nested:
        run["nested"] = {name: len(members) for name, members in result.nested.items()}
        run["nested_structure"] = {n: _record(one) for n, one in result.nested_structure.items()}
    if result.sources is not None:
        run["sources"] = result.sources.reset_index().to_dict("records")
    if (table := result.class_table) is not None:
        counts, majorities = table.iloc[:, :-1].to_dict("records"), table.iloc[:, -1]
        rows = [
            {"cluster": cluster, "counts": row, "majority": majority}
            for cluster, (row, majority) in enumerate(zip(counts, majorities, strict=False))
        ]
        run["classes"] = {**(result.class_scores or {}), "table": rows}
    return run | {"members": result.members}


def _arrays(result: EnsembleData) -> dict[str, Any]:
    arrays = {name: getattr(result, name) for name in PLAIN_ARRAYS}
    arrays |= {f"labels_{k}": labels for k, labels in result.labels_by_k.items()}
    arrays |= {f"marker_{name}": result.markers[name].to_numpy() for name in MARKER_COLUMNS}
    if result.classes is not None:
        arrays["classes"] = result.classes.astype(str)
    arrays |= {f"group_{name}": members for name, members in result.nested.items()}
    if (markers := result.nested_markers) is not None:
        arrays |= {f"nested_{name}": markers[name].to_numpy() for name in MARKER_COLUMNS[1:]}
        arrays["nested_group"] = markers["group"].to_numpy(str)
    return arrays


def load(folder: Folder) -> dict[str, Any]:
    """The fields of an `Ensemble`."""
    run = read_run(folder)
    with reading(folder, RUN):
        has_clusters = ARRAYS in run["files"]
    if not has_clusters:
        raise InputError(f"{folder} holds a result of dmc {run['method']}, not of dmc ensemble")
    matrix = load_matrix(folder)
    preprocessed = load_preprocessed(folder, matrix)
    with reading(folder, RUN):
        fields = _from_run(run)
    names = matrix.samples if fields["axis"] == "samples" else matrix.genes
    with reading(folder, ARRAYS) as path:
        arrays = read_arrays(path)
        if len(arrays["labels"]) != len(names):
            raise ValueError("it does not fit the matrix")

        def table(prefix: str, columns: tuple[str, ...]) -> pd.DataFrame:
            figures = pd.DataFrame({name: arrays[f"{prefix}_{name}"] for name in columns})
            return named_markers(figures, matrix, fields["axis"])

        return dict(
            **fields,
            **{name: arrays[name] for name in PLAIN_ARRAYS},
            names=names,
            matrix=matrix,
            stored_preprocessed=preprocessed,
            labels_by_k={k: arrays[f"labels_{k}"] for k in fields["evidence"].index.tolist()},
            markers=table("marker", MARKER_COLUMNS),
            classes=arrays["classes"].astype(object) if "classes" in arrays else None,
            nested={name: arrays[f"group_{name}"] for name in run.get("nested", ())},
            nested_markers=(
                table("nested", ("group", *MARKER_COLUMNS[1:])) if "nested" in run else None
            ),
        )


def _from_run(run: dict[str, Any]) -> dict[str, Any]:
    evidence = pd.DataFrame(run["evidence"]).set_index("k")
    sources = None
    if "sources" in run:
        sources = pd.DataFrame(run["sources"]).set_index("source").astype({"agreement": float})
    return {
        **{
            name: run[name]
            for name in ("axis", "parameters", "preparation", "converged", "members")
        },
        "failures": run["failed_members"],
        "structure": _structure(run["structure"]),
        "nested_structure": {n: _structure(s) for n, s in run.get("nested_structure", {}).items()},
        "sources": sources,
        "evidence": evidence.astype({"best_member": float}),  # JSON has null for NaN
        "fitness": {int(k): history for k, history in run["fitness_by_generation"].items()},
    }


def _record(structure: Structure) -> dict[str, Any]:
    return {**structure._asdict(), "verdict": structure.verdict}


def _structure(record: dict[str, Any]) -> Structure:
    structure = Structure(**{name: record[name] for name in Structure._fields if name in record})
    return structure._replace(doubtful=tuple(structure.doubtful))
