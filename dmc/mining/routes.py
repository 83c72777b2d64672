"""The ways to search a matrix. They give the same biclusters, at very different costs.

- `samples` branches on samples. It suits many genes in a few samples.
- `genes` branches on genes. It suits a few genes in many samples.
- `tails` branches on samples, from only the genes that change enough between two of them.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from dmc.biclusters.ragged import Ragged
from dmc.criteria import Criteria
from dmc.mining.kernels.problem import Problem
from dmc.mining.layout import Layout, coarse_unit, lay_out
from dmc.mining.scheduling.workspace_cache import WorkspaceCache
from dmc.mining.shifting import Shifting
from dmc.mining.sides import should_transpose

ROUTES = SAMPLES, GENES, TAILS = ("samples", "genes", "tails")
GOLDEN_RATIO = 0.6180339887498949
LAYOUT_SECONDS = 1e-8  # for each cell
SEED_SECONDS = 1e-10  # for each gene of a seed pair, at the very least


@dataclass(frozen=True)
class Route:
    problem: Problem
    transposed: bool
    workspaces: WorkspaceCache = field(default_factory=WorkspaceCache)

    @property
    def seeds(self) -> int:
        return int(self.problem.seed_starts[-1])

    def locate(self, genes: Ragged, columns: Ragged) -> tuple[Ragged, Ragged]:
        """The problem's genes and columns as the user's rows and columns."""
        return (columns, genes) if self.transposed else (genes, columns)


class Routes:
    """A matrix's routes, each laid out when first asked for.

    `names` has the likeliest first. It is empty if the matrix can hold no bicluster.
    """

    def __init__(self, values: np.ndarray, criteria: Criteria, threads: int = 1) -> None:
        self._values, self._criteria, self._threads = values, criteria, threads
        self._routes: dict[str, Route] = {}
        self._layouts: dict[bool, Layout] = {}
        self.shifting = shifting = Shifting(values, criteria)
        self.halted = np.zeros(1, np.int64)
        members = joiners = shifting.usable_rows
        change, window = shifting.thresholds.gene_change, shifting.thresholds.window
        if change:  # a gene that changes a window less may still join, and so undo, a bicluster
            spans = shifting.row_spans(values)
            members, joiners = spans >= change, spans >= change - window - shifting.margin
        self._members = int(members.sum())
        self._rows = _ordered(criteria.with_rows, members, joiners)
        everything = np.ones(values.shape[1], bool)
        self._columns = _ordered(criteria.with_columns, everything, everything)
        self.names: list[str] = []
        large_enough = self._members >= criteria.min_rows and values.shape[1] >= criteria.min_cols
        if large_enough and members[list(criteria.with_rows)].all():
            self.names = self._ranked_names()

    def _ranked_names(self) -> list[str]:
        thresholds, margin = self.shifting.thresholds, self.shifting.margin
        transposed = should_transpose(self._values, self._rows, self.shifting)
        names = [GENES, SAMPLES] if transposed else [SAMPLES, GENES]
        few_genes = thresholds.min_genes < thresholds.min_columns < len(self._columns)
        if self._criteria.with_rows and few_genes:
            names = [GENES, SAMPLES]
        if thresholds.gene_change > thresholds.window + 3 * margin:
            names.insert(1 if few_genes else 0, TAILS)
        return names

    def __getitem__(self, name: str) -> Route:
        if name not in self._routes:
            self._routes[name] = Route(self._problem(name), transposed=name == GENES)
        return self._routes[name]

    def least_seconds(self, name: str) -> float:
        """What a route costs even if every seed fails at once."""
        length = len(self._columns if name == GENES else self._rows)
        seeding = self._seeding(name)["seed_starts"][-1] * (length + 100) * SEED_SECONDS
        return float(seeding + len(self._rows) * len(self._columns) * LAYOUT_SECONDS)

    def _problem(self, name: str) -> Problem:
        shifting, criteria, transposed = self.shifting, self._criteria, name == GENES
        genes, columns, thresholds = self._rows, self._columns, shifting.thresholds
        required_genes, required_columns = criteria.with_rows, criteria.with_columns
        if transposed not in self._layouts:
            values = _taken(_taken(self._values, genes).T, columns)
            self._layouts[transposed] = lay_out(
                values if transposed else values.T, shifting, self._threads
            )
        if transposed:
            genes, columns, thresholds = columns, genes, thresholds.transposed()
            required_genes, required_columns = required_columns, required_genes
        column_units = (thresholds.column_window + shifting.margin) / coarse_unit(shifting) + 4
        return Problem(
            **self._layouts[transposed]._asdict(),
            **thresholds._asdict(),
            **self._seeding(name),
            gene_positions=genes,
            column_positions=columns,
            positions=max(self._values.shape),
            coarse_column_window=column_units if column_units < 2**14 else math.inf,
            required_genes=np.arange(len(required_genes)),
            required_columns=len(required_columns),
            rounding_floor=shifting.rounding_floor,
            rounding_share=shifting.rounding_share,
            margin=shifting.margin,
            sign_step=shifting.sign_step,
            halted=self.halted,
        )

    def _seeding(self, name: str) -> dict:
        criteria = self._criteria
        if name == GENES:
            return _seed_fields(self._members, criteria.min_rows, len(criteria.with_rows), False)
        required = len(criteria.with_columns)
        return _seed_fields(len(self._columns), criteria.min_cols, required, name == TAILS)


def _seed_fields(columns: int, min_columns: int, required: int, from_tails: bool) -> dict:
    """The fields of a `Problem` that `kernels/seeds.py` explains."""
    # Shuffled, so that any stretch of the seeds is a fair sample of the work.
    firsts, halves = np.argsort(np.arange(columns) * GOLDEN_RATIO % 1, kind="stable"), 1
    if from_tails:
        counts = np.full(columns, columns - 1)
    elif required:
        firsts, counts = firsts[:1], np.array([columns - 1 if required == 1 else 1])
    else:
        halves = max(1, (min_columns - 1) // 2 * 2)
        counts = (columns - 1 - firsts) // halves
    return {
        # Neighbouring columns tend to be alike, and unlike ones end a search sooner: deal in turn.
        "half": np.arange(columns) % halves,
        "seed_firsts": firsts,
        "seed_starts": np.append(0, np.cumsum(counts)),
        "seed_step": halves,
        "from_tails": from_tails,
    }


def _ordered(required: tuple[int, ...], members: np.ndarray, joiners: np.ndarray) -> np.ndarray:
    """Positions: the required first, then others that may be members, then those that may join."""
    others = members.copy()
    others[list(required)] = False
    parts = required, np.flatnonzero(others), np.flatnonzero(joiners & ~members)
    return np.concatenate(parts).astype(np.int32)


def _taken(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return values if np.array_equal(rows, np.arange(len(values))) else values[rows]
