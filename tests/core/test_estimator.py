import doctest

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from perchcast import Perchcast, PerchcastError, estimator

WEATHER = ["Heavy rain and storms hit the coast", "Snow and frost are forecast", "Rain and wind all weekend"]
SPORT = ["The striker scored a late goal", "The coach praised the goalkeeper", "A penalty won the match"]
UNSEEN = ["Storms will bring more rain", "The goalkeeper saved the penalty", ""]


@pytest.fixture
def model():
    return Perchcast(topics=2).partial_fit(WEATHER + SPORT)


def test_the_docstrings_example_runs():
    assert doctest.testmod(estimator) == (0, 3)


def test_unseen_text_goes_to_its_topic_and_empty_text_to_none(model):
    rain, goal, empty = model.predict(UNSEEN)
    assert model.predict(WEATHER + SPORT).tolist() == [rain] * 3 + [goal] * 3
    assert {rain, goal} == set(model.topics_)
    assert empty == -1
    assert model.predict([]).shape == (0,)


def test_codes_are_sparse_rows_and_making_them_leaves_the_tree_as_it_is(model):
    codes = model.transform([*UNSEEN, "An entirely different subject: volcanoes"])
    assert sparse.issparse(codes)
    assert codes.sum(axis=1).tolist()[:3] == [6, 6, 0]
    assert model.transform([]).shape == (0, codes.shape[1])
    assert model.partial_fit(["Volcanoes erupt"]).transform([]).shape[1] > codes.shape[1]


def test_a_loaded_model_answers_alike_and_leaves_its_folder_alone(model, tmp_path):
    model.save(tmp_path / "saved")
    loaded = Perchcast.load(tmp_path / "saved")
    assert (loaded.topics, loaded.topics_) == (2, model.topics_)
    np.testing.assert_array_equal(loaded.predict(UNSEEN), model.predict(UNSEEN))
    assert (loaded.transform(UNSEEN) != model.transform(UNSEEN)).nnz == 0
    loaded.partial_fit(["Volcanoes erupt"])
    assert Perchcast.load(tmp_path / "saved").transform([]).shape == model.transform([]).shape
    with pytest.raises(PerchcastError, match="overwrite=True"):
        loaded.save(tmp_path / "saved")
    loaded.save(tmp_path / "saved", overwrite=True)
    assert Perchcast.load(tmp_path / "saved").transform([]).shape == loaded.transform([]).shape


def test_one_unusable_transcript_adds_none(model):
    width = model.transform([]).shape
    with pytest.raises(PerchcastError, match="ISO 8601"):
        model.partial_fit(["Volcanoes erupt", {"text": "Lava flows", "time": "soon"}])
    assert model.transform([]).shape == width


def test_mistakes_are_named(model):
    with pytest.raises(TypeError, match="list of transcripts"):
        model.predict("one string")
    with pytest.raises(NotFittedError):
        clone(model).predict(UNSEEN)


def test_it_serves_as_a_step_of_a_pipeline():
    pipeline = make_pipeline(Perchcast(), LogisticRegression()).fit(np.array(WEATHER + SPORT), list("wwwsss"))
    assert pipeline.predict(UNSEEN[:2]).tolist() == ["w", "s"]
