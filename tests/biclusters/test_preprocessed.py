"""Results that hold preprocessed values, or a sparse matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dmc.biclusters.result import Biclusters
from dmc.biclusters.verify import verify
from dmc.cli.main import main
from dmc.errors import InputError
from dmc.io.convert import as_matrix
from dmc.matrix import Matrix
from dmc.preprocess.api import preprocess
from dmc.report.picture import picture
from tests.biclusters.naive import result_of, uses_anndata

PAIRS = [(range(1, 11), range(4)), (range(20, 30), range(6, 12))]
BATCH = ["a", "b"] * 10


def counts(seed=0):
    """Genes 1 to 10 are raised in samples 0 to 3. Depth and batch change them more than that."""
    mean = np.random.default_rng(0).lognormal(6, 0.5, (200, 1)) * np.geomspace(0.2, 5, 20)
    mean[0] = 0
    mean[1:11, :4] *= 3
    mean[1:40, 1::2] *= 6
    return np.random.default_rng(seed).poisson(mean).astype(float)


def found_in(values, batch=BATCH, pairs=PAIRS):
    matrix = as_matrix(values)
    return result_of(matrix, pairs, "discover", preprocessed=preprocess(matrix, batch=batch))


def test_scores_profiles_and_plots_show_neither_depth_nor_batch():
    result = found_in(counts())
    for shown in (result.sample_scores().to_numpy()[0], picture(result[0], sort=False).mean):
        assert shown[:4].min() > shown[4:].max() + np.ptp(shown[4:])
    assert np.ptp(np.log2(result[0].profile)) < 1
    assert np.ptp(np.log2(replace(result, preprocessed=None)[0].profile)) > 2


@pytest.mark.parametrize("stored", [True, False])
def test_another_cohort_is_scored_by_name_on_the_first_ones_scale(stored):
    """A module that is on in a fifth of the samples has z-scores of 2 and -0.5."""
    rng = np.random.default_rng(0)
    mean = rng.lognormal(6, 0.5, (200, 1)) * rng.lognormal(0, 0.3, 200)
    mean[1:11, :40] *= 4
    first = as_matrix(rng.poisson(mean)).to_frame()
    result = found_in(first, None, [PAIRS[0], ([150, 151], [0, 1])])
    result = result if stored else replace(result, preprocessed=None)
    deeper = pd.DataFrame(rng.poisson(3 * mean[:, 35:45]), first.index)
    other = deeper.iloc[:150].drop(first.index[4])
    scores = result.sample_scores(other[::-1]).to_numpy()
    np.testing.assert_allclose(scores[0], [2] * 5 + [-0.5] * 5, atol=0.2)
    assert np.isnan(scores[1]).all()
    np.testing.assert_allclose(result.sample_scores(other[[0]]).iat[0, 0], scores[0, 0], rtol=1e-5)
    with pytest.raises(InputError, match="genes"):
        result.sample_scores(other.rename(index="other {}".format))


def test_a_filled_cell_is_shown_as_missing():
    values = counts()
    values[3, 2] = np.nan
    seen = picture(found_in(values)[0], sort=False)
    assert np.argwhere(np.isnan(seen.values)).tolist() == [[seen.rows.tolist().index(3), 2]]


def test_the_preprocessed_values_come_back_and_go_with_their_result(tmp_path):
    result = found_in(counts()).prune(delete=0.1)[:1]
    result.save(tmp_path)
    loaded = Biclusters.load(tmp_path)
    assert loaded.preprocessed.to_json() == result.preprocessed.to_json()
    np.testing.assert_equal(loaded.preprocessed.to_arrays(), result.preprocessed.to_arrays())
    pd.testing.assert_frame_equal(loaded.sample_scores(), result.sample_scores(), check_exact=True)
    replace(result, preprocessed=None).save(tmp_path, overwrite=True)
    assert Biclusters.load(tmp_path).preprocessed is None
    assert not list(tmp_path.glob("preprocessed*"))


@pytest.fixture
def sparse_result():
    values = counts()
    values[40:][np.random.default_rng(0).random((160, 20)) < 0.5] = 0
    return found_in(sparse.csr_array(values))


@uses_anndata
def test_a_sparse_matrix_is_never_expanded(sparse_result, tmp_path, monkeypatch):
    anndata = pytest.importorskip("anndata")
    dense = replace(sparse_result, matrix=as_matrix(sparse_result.matrix.data.toarray()))
    expected = dense.to_frame()
    with monkeypatch.context() as patch:
        patch.setattr(Matrix, "values", property(lambda _: pytest.fail("it was expanded")))
        sparse_result.save(tmp_path)
        loaded = Biclusters.load(tmp_path)
        assert loaded.matrix.is_sparse and "2 findings" in repr(loaded)
        assert (loaded.matrix.data != sparse_result.matrix.data).nnz == 0
        pd.testing.assert_frame_equal(loaded[:].to_frame(), expected)
        assert loaded[1].to_frame().shape == (10, 6) and picture(loaded[1]).inside == 6
        assert main(["export", str(tmp_path), "-o", str(tmp_path / "a.h5ad")]) == 0
    stored = anndata.read_h5ad(tmp_path / "a.h5ad").X
    np.testing.assert_array_equal(stored.toarray().T, dense.matrix.values)
    assert verify(tmp_path)


@pytest.mark.parametrize("name", ["matrix.sparse.npz", "preprocessed.npz", "preprocessed.json"])
def test_damage_is_named(sparse_result, tmp_path, name):
    sparse_result.save(tmp_path)
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=f"is damaged: {name}"):
        Biclusters.load(tmp_path)
    path.unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        Biclusters.load(tmp_path)
