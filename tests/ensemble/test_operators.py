import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from dmc.ensemble.agreement import associations, complete, make_reference, rand_indices
from dmc.ensemble.algorithms import Landmarks, hierarchical
from dmc.ensemble.arrays import by_size, principal_components, rank_rows
from dmc.ensemble.crossover import best_child, cross, mutate, overlap
from dmc.ensemble.kmeans import kmeans
from tests.ensemble import naive


def labels(text):
    return np.array(list(text), np.int16)


def cases(count=25):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        n, k = int(rng.integers(15, 30)), int(rng.integers(2, 6))
        pool = naive.random_pool(rng, n, absent=0.2 * (seed % 2))
        donor = naive.random_partition(rng, n, rng.integers(2, 7))
        yield pool, naive.random_partition(rng, n, k), k, donor


def transplant(reference, parent, donor, cluster):
    """The child of one given donor cluster, however unfit."""
    graft = np.array([[cluster, np.bincount(parent[donor == cluster]).argmax()]])
    return best_child(reference, parent, int(parent.max()) + 1, donor, graft, 0)[0]


def test_crossover_on_a_worked_example():
    # The donor's {0, 1, 2, 5} best matches the parent's {0, 1, 2, 3, 4}, and replaces it.
    # Object 5 leaves {5, 6, 7}. Objects 3 and 4 are left over. In the pool, 3 is with {6, 7} in
    # 4 of 6 votes and with {8, 9} in 2 of 6; 4 is with them in 2 and in 4 of 6.
    parent, donor = labels("0000011122"), labels("0001101111")
    pool = np.array([parent, donor, labels("0001201122")])
    reference = make_reference(pool)
    assert transplant(reference, parent, donor, 0).tolist() == labels("0001201122").tolist()
    # The other way, {8, 9} replaces {3, 4, 6, 7, 8, 9}, whose leftovers have one place to go.
    assert transplant(reference, donor, parent, 2).tolist() == labels("0000000011").tolist()


def test_a_child_is_a_partition_that_holds_the_donor_cluster():
    for pool, parent, k, donor in cases():
        for cluster in range(donor.max() + 1):
            child = transplant(make_reference(pool), parent, donor, cluster)
            assert child.shape == parent.shape
            assert set(child) <= set(range(k))
            assert np.array_equal(child == child[donor == cluster][0], donor == cluster)
            assert np.array_equal(child, naive.transplant(pool, parent, donor, cluster))


def test_crossing_gives_the_fittest_child_that_keeps_its_clusters():
    bred = 0
    for pool, parent, k, donor in cases(12):
        least = np.minimum(np.bincount(parent), 3)
        children = [naive.transplant(pool, parent, donor, c) for c in range(donor.max() + 1)]
        viable = [
            child
            for child in children
            if (np.bincount(child, minlength=k) >= least).all() and (child != parent).any()
        ]
        child = cross(make_reference(pool), parent, donor)
        assert (child is None) == (not viable)
        if viable:
            bred += 1
            best = max(naive.fitness(pool, one) for one in viable)
            assert naive.fitness(pool, child) == pytest.approx(best)
    assert bred > 5


def test_identical_parents_have_no_child():
    pool, parent, _, _ = next(cases())
    assert cross(make_reference(pool), parent, parent) is None


def test_fitness_and_association_equal_their_definitions():
    for pool, parent, k, _ in cases(8):
        reference = make_reference(pool)
        found = rand_indices(reference, parent[None], k).mean()
        assert found == pytest.approx(naive.fitness(pool, parent))
        expected = [
            [naive.association(pool, parent, i, c) for c in range(k)] for i in range(len(parent))
        ]
        np.testing.assert_allclose(associations(reference, parent, k), expected)


def test_mutation_raises_fitness_and_keeps_every_cluster():
    gains = []
    for pool, parent, k, _ in cases(10):
        child, fitness = mutate(make_reference(pool), parent, k)
        assert fitness == pytest.approx(naive.fitness(pool, child))
        assert set(child) == set(range(k))
        gains.append(fitness - naive.fitness(pool, parent))
    assert min(gains) >= 0
    assert np.mean(gains) > 0.05


def test_unlabelled_objects_join_their_companions():
    reference = make_reference(np.array([labels("000111"), labels("001122")]))
    partial = np.array([0, -1, 0, 1, -1, 1], np.int16)
    assert complete(reference, partial, 2).tolist() == [0, 0, 0, 1, 1, 1]


def test_overlap_does_not_favour_few_clusters():
    rng = np.random.default_rng(0)
    for k in (2, 8):
        first, second = (naive.random_partition(rng, 4000, k) for _ in range(2))
        assert overlap(first, first, k, k) == 1
        assert overlap(first, second, k, k) < 0.05
    assert overlap(labels("000111"), labels("001122"), 2, 3) == pytest.approx((4 + 5 - 5) / 7)


def test_no_single_move_improves_kmeans():
    def scatter(points, found):
        return sum(points[:, found == c].var(1).sum() * (found == c).sum() for c in set(found))

    rng = np.random.default_rng(0)
    for k in (2, 3, 6):
        points = rng.normal(size=(12, 30))
        found = kmeans(points, k, rng)
        assert set(found) == set(range(k))
        for i, cluster in np.ndindex(30, k):
            moved = np.where(np.arange(30) == i, cluster, found)
            assert scatter(points, moved) >= scatter(points, found) - 1e-3


def test_kmeans_with_fewer_distinct_points_than_clusters():
    found = kmeans(np.array([[0.0, 0, 0, 5, 5, 5]]), 4, np.random.default_rng(0))
    assert naive.same_partition(found, [0, 0, 0, 1, 1, 1])


def test_a_tree_with_ties_is_cut_into_as_many_clusters_as_asked():
    rng = np.random.default_rng(0)
    cut = hierarchical(Landmarks(np.arange(40.0)[None], 40, rng), "single")
    assert [len(set(cut(k, rng))) for k in (1, 2, 7, 40)] == [1, 2, 7, 40]


def test_ranks_equal_scipys():
    values = np.random.default_rng(0).integers(6, size=(9, 20))
    assert np.array_equal(rank_rows(values), rankdata(values, axis=1))


@pytest.mark.parametrize("shape", [(12, 50), (50, 12), (410, 420)])
def test_principal_components_keep_distances(shape):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(shape[0], 5)) @ rng.normal(size=(5, shape[1]))).astype(np.float32)
    scores = principal_components(values, 8)
    assert len(scores) == 5
    np.testing.assert_allclose(pdist(scores.T), pdist(values), rtol=1e-3)


def test_clusters_are_numbered_by_size_then_first_object():
    assert by_size(labels("7335599")).tolist() == [3, 0, 0, 1, 1, 2, 2]
