"""The fast parts against slow, obvious ones."""

import itertools

import numpy as np
import pytest

from dmc.discovery import tree
from dmc.discovery.blocks.cells import SPREAD, UNUSABLE, decode
from dmc.discovery.blocks.data import block_data
from dmc.discovery.blocks.levels import LEVELS, LEVELS_PER_SPREAD
from dmc.discovery.blocks.spikes import BINS, BINS_PER_SPREAD, SCALES, find_spikes, in_spike
from dmc.discovery.data import Data
from dmc.discovery.splits import split_samples
from dmc.discovery.tasks import Tasks
from dmc.execution.journal import Journal
from dmc.execution.runner import open_runner
from dmc.io.convert import as_matrix
from dmc.preprocess import gene_view
from dmc.preprocess.api import preprocess
from tests.discovery.cases import background


def tree_branches(vectors):
    with open_runner(n_jobs=1) as runner:
        found = tree.build_tree(vectors, Tasks(runner, Journal(), lambda _: None), 1.0)
    return {tuple(found.genes(node)) for node in range(len(vectors), len(found.sizes))}


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_is_average_linkage_whichever_way_genes_face(seed, monkeypatch):
    from scipy.cluster.hierarchy import linkage, to_tree

    monkeypatch.setattr(tree, "TASK_PAIRS", 500)
    random = np.random.default_rng(seed)
    vectors = gene_view.unit_rows(random.random((60, 8), np.float32) ** 3)  # no negative cosine
    nodes = to_tree(linkage(vectors, "average", "cosine"), rd=True)[1][60:]
    turned = vectors * random.choice(np.float32([-1, 1]), (60, 1))
    assert tree_branches(turned) == {tuple(sorted(node.pre_order())) for node in nodes}


def test_the_tree_ends_when_all_genes_are_alike():
    assert tuple(range(40)) in tree_branches(np.full((40, 4), 0.5, np.float32))


def test_the_view_damps_each_component_and_a_projection_finds_the_strong_ones(monkeypatch):
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 3)) @ random.normal(size=(3, 50)) + background((300, 50))
    left, strengths, axes = np.linalg.svd(gene_view.standardised(values), full_matrices=False)
    damped = left * strengths / np.sqrt(strengths**2 + gene_view.DAMPING * 300 / 50)
    expected = gene_view.unit_rows(damped[:, :30])
    monkeypatch.setattr(gene_view, "TASK_CELLS", 4000)
    points = gene_view.gene_view(values.astype(np.float32)).coordinates
    np.testing.assert_allclose(points @ points.T, expected @ expected.T, atol=1e-3)
    monkeypatch.setattr(gene_view, "EXACT_SAMPLES", 10)
    projected = gene_view.gene_view(values.astype(np.float32)).axes
    np.testing.assert_allclose(np.abs(axes[:3] @ projected[:, :3]), np.eye(3), atol=0.01)


@pytest.mark.parametrize("price", [0, 0.5])
def test_the_split_is_the_best_of_all_cuts(price):
    def cost(line, high):
        within = high.sum() * line[high].var() + (~high).sum() * line[~high].var()
        shares = np.array([high.mean(), 1 - high.mean()])
        return 0.5 * np.log(within) - price * shares @ np.log(shares)

    lines = np.random.default_rng(0).exponential(size=(12, 8))
    subsets = [s for s in np.array([*itertools.product([False, True], repeat=8)]) if 1 < sum(s) < 7]
    for line, high in zip(lines, split_samples(lines, price), strict=True):
        cuts = [s for s in subsets if line[s].min() > line[~s].max()]
        assert cost(line, high) == pytest.approx(min(cost(line, s) for s in cuts))


@pytest.mark.parametrize("seed", range(10))
def test_the_spike_is_the_fullest_window(seed):
    random = np.random.default_rng(seed)
    lines = random.integers(-140, 140, (2, 900))
    lines[1, :40] = lines[0, :40] + random.integers(-100, 100)
    stored = (64 * lines).astype(np.int16)
    stored[0, -9:] = stored[1, -20:-5] = UNUSABLE
    usable = np.flatnonzero((stored != UNUSABLE).all(axis=0))
    gaps = stored[1, usable].astype(int) - stored[0, usable]
    bins = (gaps * BINS_PER_SPREAD // SPREAD).astype(int) % BINS
    windows = []
    for size in 2 ** np.arange(SCALES):
        counts = np.bincount(bins // size, minlength=BINS // size)
        inside = counts + np.roll(counts, -1)
        beside = (np.roll(inside, 2) + np.roll(inside, -2)) / 2
        strengths = 1.63 * (np.sqrt(inside) - np.sqrt(beside + 0.5))
        windows.append((strengths.max(), inside[strengths.argmax()]))
    spike = find_spikes(stored, np.array([[0, 1]]))[0]
    cells = in_spike(*stored, spike)
    assert (spike["strength"], len(cells)) == pytest.approx(max(windows), rel=1e-5)
    assert set(range(40)) <= set(cells) <= set(usable)


def test_the_search_for_blocks_counts_each_level():
    values = background()
    values[::7, ::3] = np.nan
    matrix = as_matrix(values)
    data = block_data(Data(matrix, preprocess(matrix)))
    edges = (np.arange(1, LEVELS) - LEVELS / 2) * SPREAD / LEVELS_PER_SPREAD
    for line, counts in zip(decode(data.by_sample), data.usual_levels, strict=True):
        levels = np.where(np.isnan(line), LEVELS, np.digitize(line, edges))
        np.testing.assert_array_equal(counts, np.bincount(levels, minlength=LEVELS + 1))
