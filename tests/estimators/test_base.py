"""Estimators that hold a live Dask client can be copied, cloned and pickled."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans

from dmc import HCE, MicroCluster
from dmc.datasets import paper_example


@pytest.mark.parametrize("duplicate", [clone, copy.deepcopy])
def test_duplicates_share_the_client_and_nothing_else(one_worker, duplicate):
    first = HCE([2, 3], [KMeans()], np.random.RandomState(0), client=one_worker.client)
    second = duplicate(first)
    assert second.client is first.client is one_worker.client
    second.n_clusters.append(4)
    second.pool[0].set_params(n_clusters=2)
    assert (first.n_clusters, first.pool[0].n_clusters) == ([2, 3], 8)
    assert second.random_state.random() == first.random_state.random()


@pytest.mark.parametrize("kind", [HCE, MicroCluster])
def test_a_pickle_holds_the_address(one_worker, kind):
    estimator = kind(client=one_worker.client)
    assert pickle.loads(pickle.dumps(estimator)).client == one_worker.address
    assert copy.copy(estimator).client is estimator.client is one_worker.client
    for client in (None, "tcp://127.0.0.1:1"):
        assert pickle.loads(pickle.dumps(kind(client=client))).client == client


def test_a_fitted_estimator_keeps_its_result_and_can_be_fitted_again(one_worker):
    fitted = MicroCluster(client=one_worker.client).fit(paper_example())
    for twin in (copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))):
        assert twin.result_ is not fitted.result_
        assert np.array_equal(twin.rows_, fitted.rows_)
        assert np.array_equal(twin.fit(paper_example()).rows_, fitted.rows_)
