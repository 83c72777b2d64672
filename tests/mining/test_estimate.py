import re

import numpy as np
import pytest

import dmc
from dmc.criteria import Criteria
from dmc.mining.route_choice import RouteChoice
from dmc.mining.routes import Routes
from dmc.mining.sampling import Sampler

MATRIX = np.random.default_rng(0).normal(0, 1, (200, 9))
OPTIONS = {"pattern": "shifting", "epsilon": 0.5, "min_rows": 5, "min_cols": 3}


def test_a_short_search_is_counted():
    projected = dmc.estimate(MATRIX, **OPTIONS, seconds=60)
    assert projected.finished
    assert projected.clusters == (len(dmc.mine(MATRIX, **OPTIONS)),) * 3


def test_trials_average_to_the_true_count():
    sampler = Sampler(Routes(MATRIX, Criteria(**OPTIONS))["samples"], least_area=0)
    while len(sampler.trials) <= 1500:
        sampler.sample(0.05)
    mean = sampler.trials[:1500, 1].mean()
    assert mean == pytest.approx(len(dmc.mine(MATRIX, **OPTIONS)), rel=0.2)


def test_a_flood_gets_a_figure_and_a_tolerance_that_ends():
    flood = np.random.default_rng(0).normal(0, 1, (1000, 30))
    projected = dmc.estimate(flood, **OPTIONS | {"epsilon": 1.5}, seconds=2)
    assert not projected.finished
    assert 1e6 < projected.clusters.low <= projected.clusters.expected < projected.clusters.high
    tighter = float(re.search(r"epsilon=([\d.]+) should", str(projected))[1])
    assert dmc.mine(flood, **OPTIONS | {"epsilon": tighter}).complete


def test_a_search_far_too_deep_gets_a_lower_bound():
    endless = np.random.default_rng(0).normal(0, 1, (300, 60))
    projected = dmc.estimate(endless, **OPTIONS | {"epsilon": 4}, seconds=2)
    assert projected.core_hours.low > 1


def test_a_hopeless_route_is_left_for_a_quick_one():
    matrix = np.random.default_rng(0).normal(0, 1, (300, 80))
    choice = RouteChoice(Routes(matrix, Criteria(2.5, 4, 72, "shifting")))
    choice.add_work("samples", 5)
    assert choice.better_route("samples", left=1e6) == "genes"
    choice.add_work("genes", 1)
    assert choice.better_route("genes", left=0.001) is None
