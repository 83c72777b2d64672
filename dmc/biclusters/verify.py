"""Checking a result folder against the definition, with no code of the search."""

import hashlib
import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from dmc.biclusters.definition import Definition
from dmc.io import folder as folders
from dmc.io.stored_matrix import describe_input, load_matrix
from dmc.limits import check_memory
from dmc.matrix import Matrix

BATCH = 2000
BYTES_PER_CELL = 10  # the compared values, their signs, and the cells covered
STACK_CELLS = 2**18  # keeps the arrays of one step in the processor's cache
HASH = "values_sha256"
FAULTS = {
    "positions": "rows or columns are not ascending positions in the matrix",
    "names": "genes or samples are not the matrix's names at those positions",
    "repeats": "the same rows and columns came earlier",
    "order": "out of result order",
    "sizes": "fewer rows than min_rows, or fewer columns than min_cols",
    "cells": "holds a cell that no bicluster may hold",
    "coherence": "the spread is beyond epsilon",
    "signs": "the signs do not agree",
    "delta_row": "a row is beyond delta_row",
    "delta_col": "a column is beyond delta_col",
    "min_change": "a row spans less than min_change",
    "with_genes": "lacks one of with_genes",
    "with_samples": "lacks one of with_samples",
    "top": "is past the number asked for, or overlaps an earlier one by over a quarter",
    "maximality": "a row or a column could be added",
    "spread": "the stored spread is not the real one",
    "metrics": "the metrics in run.json are not those of the stored biclusters",
    "matrix": "the stored matrix does not have the hash in run.json",
}
Record = dict[str, Any]


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true if nothing is wrong.

    `faults` names each failed check, with the positions of the biclusters that failed it. The
    list is empty for a fault of the folder as a whole.
    """

    count: int
    exact: int  # how many were held to the whole definition: mined, and not merged
    complete: bool
    faults: dict[str, list[int]]

    def __bool__(self) -> bool:
        return not self.faults


def verify(folder: folders.Folder) -> Verification:
    """Check every stored bicluster against the stored matrix.

    Each must have its stored spread and, unless merged, meet any thresholds that the result states.
    Mined ones must also be maximal. That none is missing cannot be checked without searching again.
    """
    run, matrix = folders.read_bicluster_run(folder), load_matrix(folder)
    check_memory(math.prod(matrix.shape) * BYTES_PER_CELL, "verifying this matrix")
    with folders.reading(folder, folders.RUN):
        checker = _Checker(matrix, run)
        complete, metrics, stored_hash = run["complete"], dict(run["metrics"]), run["input"][HASH]
    with folders.reading(folder, folders.BICLUSTERS):
        records = folders.read_records(folder)
        while batch := list(islice(records, BATCH)):
            checker.check(batch)
    faults = checker.faults
    if any(metrics.get(name) != value for name, value in checker.metrics().items()):
        faults["metrics"] = []
    if stored_hash != describe_input(matrix)[HASH]:
        faults["matrix"] = []
    found = {name: sorted(faults[name]) for name in FAULTS if name in faults}
    return Verification(checker.count, checker.exact, complete, found)


class _Claims(NamedTuple):
    """What a result says of its biclusters, besides their spreads."""

    order: bool
    thresholds: bool
    maximality: bool
    min_rows: int
    min_cols: int

    @classmethod
    def of(cls, run: dict[str, Any]) -> "_Claims":
        stated = run["parameters"]
        # Planted biclusters state thresholds too, but only an exact search rules out larger ones.
        maximality = run["method"] == "mine"
        thresholds = maximality or "epsilon" in stated
        sizes = (stated["min_rows"], stated["min_cols"]) if thresholds else (0, 0)
        order = not run["ranked"] and "selected_from" not in run["notes"]
        return cls(order, thresholds, maximality, *sizes)


class _Checker:
    def __init__(self, matrix: Matrix, run: dict[str, Any]) -> None:
        parameters = run["parameters"]
        self.scaling = parameters["pattern"] == "scaling"
        self.claims = _Claims.of(run)
        self.definition = Definition.of(matrix.values, parameters)
        self.request = parameters
        self.earlier: list[tuple[set[int], set[int]]] = []  # only with `top`
        self.genes, self.samples = matrix.genes.tolist(), matrix.samples.tolist()
        self.faults: dict[str, list[int]] = defaultdict(list)
        self.count = self.exact = self.element_sum = 0
        self.covered = np.zeros(matrix.values.shape, bool)
        self.seen: set[bytes] = set()
        self.last_key: tuple[Any, ...] = ()

    def metrics(self) -> dict[str, float]:
        coverage = int(self.covered.sum())
        return {
            "clusters": self.count,
            "element_sum": self.element_sum,
            "coverage": coverage,
            "overlap": (self.element_sum - coverage) / max(coverage, 1),
        }

    def check(self, records: list[Record]) -> None:
        alike = defaultdict(list)
        for index, record in enumerate(records, self.count):
            rows, columns = record["rows"], record["columns"]
            if _are_positions(rows, len(self.genes)) and _are_positions(columns, len(self.samples)):
                self._check_listing(index, record)
                strict = self.claims.thresholds and not record["merged"]
                if strict:
                    self._check_request(index, record)
                alike[len(rows), len(columns), strict].append((index, record))
            else:
                self.faults["positions"].append(index)
        self.count += len(records)
        for (height, width, strict), group in alike.items():
            step = 1 + STACK_CELLS // max(height * width, len(self.genes), len(self.samples))
            for first in range(0, len(group), step):
                self._check_stack(dict(group[first : first + step]), strict)

    def _check_listing(self, index: int, record: Record) -> None:
        rows, columns = record["rows"], record["columns"]
        names = [self.genes[row] for row in rows], [self.samples[column] for column in columns]
        key = (-len(rows) * len(columns), columns, rows)
        digest = hashlib.blake2b(repr(key).encode(), digest_size=16).digest()
        for name, failed in (
            ("names", names != (record["genes"], record["samples"])),
            ("repeats", digest in self.seen),
            ("order", self.claims.order and key < self.last_key),
        ):
            if failed:
                self.faults[name].append(index)
        self.seen.add(digest)
        self.last_key = key
        self.element_sum += len(rows) * len(columns)

    def _check_request(self, index: int, record: Record) -> None:
        for name, field in (("with_genes", "genes"), ("with_samples", "samples")):
            if not all(wanted in record[field] for wanted in self.request.get(name) or ()):
                self.faults[name].append(index)
        if top := self.request.get("top"):
            rows, columns = set(record["rows"]), set(record["columns"])
            if index >= top or any(
                4 * len(rows & r) * len(columns & c)
                > min(len(rows) * len(columns), len(r) * len(c))
                for r, c in self.earlier
            ):
                self.faults["top"].append(index)
            self.earlier.append((rows, columns))

    def _check_stack(self, records: dict[int, Record], strict: bool) -> None:
        rows, columns, stored = (
            np.array([record[field] for record in records.values()], kind).T
            for field, kind in (("rows", np.intp), ("columns", np.intp), ("spread", float))
        )
        self.covered[rows[:, None], columns] = True
        real = self.definition.spreads(rows, columns)
        with np.errstate(over="ignore"):
            real = np.nan_to_num(np.expm1(real) if self.scaling else real)
        # A spread among huge cells depends, in its last digits, on the order of subtracting.
        noise = 1e-9 + 4e-15 * np.nan_to_num(self.definition.largest_cells(rows, columns))
        failures = {"spread": ~np.isclose(stored, real, rtol=1e-9, atol=noise)}
        if strict:
            self.exact += len(records) if self.claims.maximality else 0
            failures |= self._against_definition(rows, columns)
        indices = np.array(list(records))
        for name, failed in failures.items():
            if failed.any():
                self.faults[name] += indices[failed].tolist()

    def _against_definition(self, rows: np.ndarray, columns: np.ndarray) -> dict[str, np.ndarray]:
        definition = self.definition
        broken = definition.breaches(rows, columns)
        valid = ~np.any(list(broken.values()), axis=0)
        if change := self.request.get("min_change"):
            window = np.log1p(change) if self.scaling else change
            broken["min_change"] = definition.unchanging(rows, columns, window)
        if self.claims.maximality:
            grows = definition.extendable(rows, columns)
            grows |= definition.transposed().extendable(columns, rows)
            broken["maximality"] = valid & grows
        small = len(rows) < self.claims.min_rows or len(columns) < self.claims.min_cols
        return {**broken, "sizes": np.full(len(valid), small)}


def _are_positions(positions: list[int], size: int) -> bool:
    if set(map(type, positions)) != {int}:
        return False
    return all(a < b for a, b in pairwise([-1, *positions, size]))
