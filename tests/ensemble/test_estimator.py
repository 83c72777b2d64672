import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks import cohorts
from dmc import HCE
from dmc.preprocess.preparing import prepare
from tests.ensemble.naive import same_partition

LOGS, CLASSES = cohorts.subtypes(0, 80, 3, genes=400, effect=2.5, factors=0)


@parametrize_with_checks([HCE(n_jobs=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_fit_and_predict_by_gene_name():
    frame = pd.DataFrame(LOGS.T).add_prefix("g")
    model = HCE().fit(frame[:50])
    assert model.n_clusters_ == 3
    assert model.has_structure_
    assert model.confidence_.mean() > 0.8
    assert np.array_equal(model.predict(frame[:50]), model.labels_)
    second = frame[50:].sample(frac=0.8, axis=1, random_state=0)
    assert same_partition([*model.labels_, *model.predict(second)], CLASSES)


def test_sparse_counts_equal_dense_ones():
    counts = cohorts.sequenced(0, LOGS, 0.1).T
    model = HCE(3).fit(sparse.csr_array(counts))
    assert np.array_equal(model.labels_, HCE(3).fit_predict(counts))
    assert np.array_equal(model.predict(counts), model.labels_)
    assert same_partition(model.labels_, CLASSES)


def test_a_clone_shares_the_client(one_worker):
    assert clone(HCE(client=one_worker.client)).client is one_worker.client


def test_a_stated_scale_reaches_the_ensemble():
    counts = np.random.default_rng(0).poisson(8, (30, 12))
    model = HCE(2, n_jobs=1).fit(prepare(counts, scale="linear").T)
    assert model.result_.preparation["scale"] == "linear"


def test_integer_column_names_are_names():
    for names in (np.arange(400) * 7 + 1000, np.arange(400)):
        frame = pd.DataFrame(LOGS.T, columns=names)
        model = HCE(3, n_jobs=1).fit(frame)
        for share in (1.0, 0.8):
            shuffled = frame.sample(frac=share, axis=1, random_state=0)
            assert np.array_equal(model.predict(shuffled), model.labels_)
        assert np.array_equal(model.predict(pd.DataFrame(LOGS.T)), model.labels_)


def test_numbers_from_zero_are_names_if_both_sides_have_them():
    frame = pd.DataFrame(LOGS.T)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    for first, second in ((shuffled, frame), (frame, shuffled.rename(columns=str))):
        model = HCE(3, n_jobs=1).fit(first)
        assert np.array_equal(model.predict(second), model.labels_)
