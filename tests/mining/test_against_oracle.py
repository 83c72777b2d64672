import numpy as np
import pytest

import dmc
from dmc.mining import route_choice, top
from dmc.mining.kernels import workspace
from dmc.mining.kernels.problem import UNITS_PER_WINDOW
from dmc.mining.routes import ROUTES
from dmc.mining.scheduling import schedule, stages, workspace_cache
from tests.mining import cases
from tests.mining.cases import aliased_case, small_case, tall_case, wide_case
from tests.mining.naive import distinct, mine_naively, mine_ties, pairs_of
from tests.mining.routes import only_route

CASES = {
    "small": (small_case, 600),
    "tall": (tall_case, 12),
    "wide": (wide_case, 10),
    "long": (cases.long_case, 6),
    "dense": (cases.dense_case, 3),
}


@pytest.mark.parametrize("kind", CASES)
def test_every_route_equals_the_definition_whatever_is_asked(kind):
    make, count = CASES[kind]
    total = asked = 0
    for seed in range(count):
        matrix, options = make(seed)
        whole = mine_naively(matrix, **options)
        request = cases.asked_of(matrix, options, whole, seed)
        wanted = mine_naively(matrix, **options, **request, among=whole)
        total, asked = total + len(whole), asked + len(wanted)
        for route in ROUTES if kind in ("small", "wide") else ("samples", "tails"):
            for extra, expected in (({}, whole), (request, wanted)):
                with only_route(route):
                    found = dmc.mine(matrix, **options, **extra, n_jobs=1)
                assert pairs_of(found) == expected, (seed, route, extra)
    assert total > count and asked


def test_few_genes_among_many_in_most_samples():
    """With more genes than samples, pairs of genes are screened first."""
    total = 0
    for seed in range(6):
        related, options = cases.long_case(seed)
        others = np.random.default_rng(seed).normal(0, 3, (len(related), 150))
        places = np.sort(np.random.default_rng(seed).choice(150, 9, replace=False))
        others[:, places] = related
        whole = mine_naively(related, **options)
        expected = [(places[genes].tolist(), samples) for samples, genes in whole]
        sizes = {"min_rows": options["min_cols"], "min_cols": options["min_rows"]}
        with only_route("genes"):
            assert sorted(pairs_of(dmc.mine(others.T, **options | sizes))) == sorted(expected)
        total += len(expected)
    assert total > 6


def test_leaving_a_route_midway_changes_nothing(monkeypatch):
    made = [wide_case(seed) for seed in range(6)]
    expected = [pairs_of(dmc.mine(matrix, **options)) for matrix, options in made]
    monkeypatch.setattr(schedule, "SLICE_SECONDS", 0)
    monkeypatch.setattr(schedule, "MAX_SLICE_SECONDS", 0)
    for (matrix, options), answer in zip(made, expected, strict=True):
        moves = iter([None] * 20 + ["genes"] + [None] * 20 + ["samples"])
        monkeypatch.setattr(
            route_choice.RouteChoice, "better_route", lambda *_, moves=moves: next(moves, None)
        )
        assert pairs_of(dmc.mine(matrix, **options, n_jobs=2)) == answer


def test_a_tiny_pool_gives_the_same_top(monkeypatch):
    monkeypatch.setattr(top, "POOL_ITEMS", 60)
    for seed in range(6):
        matrix, options = cases.dense_case(seed)
        expected = distinct(pairs_of(dmc.mine(matrix, **options, n_jobs=1)), 12)
        assert pairs_of(dmc.mine(matrix, **options, top=12)) == expected


@pytest.mark.parametrize("seed", [8, 15, 78, 104, 161])
def test_values_that_wrap_onto_each_other_lose_nothing(seed):
    matrix, sizes = aliased_case(seed)
    result = dmc.mine(matrix, pattern="shifting", epsilon=0, **sizes, n_jobs=1)
    assert sorted(pairs_of(result)) == mine_ties(matrix, **sizes)


@pytest.mark.parametrize(("size", "step", "stray", "victim"), [(6, 0, 9, 22), (5, 0.2, 0, 20)])
def test_a_stray_gene_costs_a_distant_block_nothing(size, step, stray, victim):
    """The blocks lie whole wraps apart, so that the stray passes for one of the victim's genes."""
    block, member = np.divmod(np.arange(31 * size), size)
    matrix = np.column_stack(
        [0 * block, 3 * block + step * member, block * 2**16 / UNITS_PER_WINDOW]
    )
    matrix[block == victim, 1] = 3 * victim + np.linspace(0, 0.9, size)
    matrix[stray * size, 1] = 3 * victim
    result = dmc.mine(matrix, pattern="shifting", epsilon=1, min_rows=size, min_cols=3, n_jobs=1)
    assert result.rows.to_lists() == [
        np.flatnonzero(block == b).tolist() for b in range(31) if b != stray
    ]


def test_the_transpose_has_the_same_biclusters():
    swap = {"min_rows": "min_cols", "delta_row": "delta_col"}
    swap |= {value: key for key, value in swap.items()}
    for seed in range(200):
        matrix, options = small_case(seed)
        swapped = {swap.get(name, name): value for name, value in options.items()}
        turned = [pair[::-1] for pair in pairs_of(dmc.mine(matrix.T, **swapped, n_jobs=1))]
        assert sorted(turned) == sorted(pairs_of(dmc.mine(matrix, **options)))


@pytest.mark.parametrize("kind", CASES)
def test_pausing_and_dividing_at_every_step_changes_nothing(kind, monkeypatch):
    make, count = CASES[kind]
    made = [make(seed) for seed in range(max(2, count // 12))]
    made += [(matrix, options | {"top": 3}) for matrix, options in made[::3]]
    expected = [pairs_of(dmc.mine(matrix, **options, n_jobs=1)) for matrix, options in made]
    monkeypatch.setattr(schedule, "SLICE_SECONDS", 0)
    monkeypatch.setattr(schedule, "MAX_SLICE_SECONDS", 0)
    monkeypatch.setattr(schedule, "TASKS_PER_SLOT", 10)
    assert [pairs_of(dmc.mine(m, **options, n_jobs=2)) for m, options in made] == expected


@pytest.mark.parametrize("part", [*workspace.GROWING, "found"])
def test_running_out_of_room_changes_nothing(part, monkeypatch):
    made = [tall_case(1), wide_case(1), wide_case(2), cases.dense_case(0)]
    expected = [pairs_of(dmc.mine(matrix, **options, n_jobs=1)) for matrix, options in made]

    def cramped(problem):
        work = workspace.make_workspace(problem)
        least = {"frames": 2, "candidates": len(problem.half) + 1, "pool": 12}.get(part, 1)
        return work._replace(**{part: getattr(work, part)[:least]})

    if part == "found":
        monkeypatch.setattr(stages, "make_found", lambda problem: workspace.make_found(problem, 40))
    else:
        monkeypatch.setattr(workspace_cache, "make_workspace", cramped)
    assert [pairs_of(dmc.mine(m, **options, n_jobs=1)) for m, options in made] == expected
