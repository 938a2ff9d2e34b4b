import copy
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from perchcast import Perchcast, PerchcastError

WEATHER = ["Heavy rain and storms hit the coast", "Snow and frost are forecast", "Rain and wind all weekend"]
SPORT = ["The striker scored a late goal", "The coach praised the goalkeeper", "A penalty won the match"]
UNSEEN = ["Storms will bring more rain", "The goalkeeper saved the penalty", ""]


FERRY = [
    "The ferry Marisol has caught fire in the harbour of Valdora, and firefighters rescued its passengers.",
    "Firefighters have rescued the passengers of the burning ferry Marisol in Valdora harbour.",
]


pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.fixture
def model():
    return Perchcast(topics=2).partial_fit(WEATHER + SPORT)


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
    with pytest.raises(PerchcastError, match="not a full date"):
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


TEXTS = WEATHER + SPORT
HOLDERS = {
    "generator": lambda: (text for text in TEXTS),
    "bytes": lambda: [text.encode() for text in TEXTS],
    "array of one column": lambda: np.array(TEXTS)[:, None],
    "series": lambda: pd.Series(TEXTS, index=[9, 7, "columns", 3, 1, 1]),
    "frame of one column": lambda: pd.DataFrame({"headline": TEXTS}),
    "frame": lambda: pd.DataFrame({"vector": [np.ones(3)] * 6, "Transcript": TEXTS, 7: range(6)}),
    "arrow table": lambda: pa.table({"n": range(6), "text": TEXTS}),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_of_texts_gives_what_a_list_does(holder):
    codes, expected = (Perchcast(2).fit_transform(texts) for texts in (HOLDERS[holder](), TEXTS))
    assert codes.shape == expected.shape and codes.nnz and (codes != expected).nnz == 0


@pytest.mark.parametrize("holder", [list, pd.Series, lambda texts: pd.DataFrame({"n": 1, "text": texts})])
def test_missing_text_has_no_topic_and_teaches_nothing(model, holder):
    missing = [None, np.nan, pd.NA, pd.NaT, np.float32("nan")]
    width = model.transform([]).shape[1]
    assert model.predict(holder([*missing, "Rain"]))[:-1].tolist() == [-1] * 5
    assert model.partial_fit(holder(missing)).transform([]).shape[1] == width


@pytest.mark.parametrize("as_records", [False, True])
def test_a_frames_ids_times_and_sources_reach_stories_search_and_mentions(as_records):
    frame = pd.DataFrame(
        {
            "id": [*range(6), 70, None],
            "text": TEXTS + FERRY,
            "time": [pd.NaT, *pd.date_range("2026-03-01 20:00", periods=7, freq="h", tz="Europe/Berlin")],
            "source": pd.array([pd.NA] * 6 + ["north", "south"], "string"),
        }
    )
    model = Perchcast(np.int64(3)).fit(frame.to_dict("records") if as_records else frame)
    (story,) = model.stories(source="south")
    assert (story.transcripts, story.first_seen) == (["70", "row-7"], "2026-03-02T00:00:00Z")
    assert {hit.id for hit in model.search("ship ablaze", limit=2)} == {"70", "row-7"}
    assert [hit.id for hit in model.search("late goal", by="phrase")] == ["3"]
    assert len(model.mentions("marisol")) == 2
    (mention,) = model.mentions("marisol", since=pd.Timestamp("2026-03-02 00:30"), topic=None)
    assert FERRY[1][mention.char_start : mention.char_end] == "Marisol"


def test_categories_are_predicted_and_survive_saving(tmp_path):
    model = Perchcast(categories=["Weather: rain, snow and wind", "Sport"]).fit(TEXTS)
    assert model.predict_categories(UNSEEN).tolist() == ["Weather", "Sport", None]
    model.save(tmp_path)
    assert Perchcast.load(tmp_path).get_params()["categories"] == model.categories


def test_parameters_set_before_partial_fit_hold_and_the_tree_stays(model):
    before = model.transform(UNSEEN)
    assert len(model.set_params(topics=3).partial_fit([]).topics_) == 3
    assert (model.transform(UNSEEN) != before).nnz == 0
    with pytest.raises(PerchcastError, match="knows only English"):
        model.set_params(language="en,de").partial_fit(["Der Bundestag hat beraten"])
    assert model.predict(UNSEEN)[0] >= 0


def test_a_model_on_the_multilingual_encoder_gains_a_language():
    model = Perchcast(2, language="de").fit(["Regen und Sturm an der Küste", "Der Stürmer schoss ein Tor"])
    model.set_params(language="de,en").partial_fit([{"text": WEATHER[0], "language": "en"}])
    assert [hit.id for hit in model.search("Regen", language="en")] == ["row-2"]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_answers_alike_and_learns_apart(model, duplicate):
    twin, width = duplicate(model), model.transform([]).shape[1]
    assert twin.topics_ == model.topics_ and (twin.transform(UNSEEN) != model.transform(UNSEEN)).nnz == 0
    assert (
        twin.partial_fit(["Volcanoes erupt"]).transform([]).shape[1] > width == model.transform([]).shape[1]
    )


def test_fit_predict_gives_a_topic_for_each_row():
    topics = Perchcast("auto").fit_predict(iter([*TEXTS, None, {"id": "row-0", "text": TEXTS[0]}]))
    assert topics[6] == -1 and topics[0] == topics[7] and (topics[:6] >= 0).all()


@pytest.mark.parametrize(
    ("parameters", "texts", "said"),
    [
        ({"topics": "many"}, TEXTS, "`topics` must be a whole number"),
        ({"topics": 2.5}, TEXTS, "`topics` must be a whole number"),
        ({"tree_mb": 0}, TEXTS, "^tree_mb must be from"),
        ({"concepts": None}, TEXTS, "`concepts` must be one of"),
        ({"language": ["en"]}, TEXTS, "`language`"),
        ({"categories": 3}, TEXTS, "`categories` must be a list"),
        ({}, ["Rain", 3], "row 1: .* not int"),
        ({}, [{"text": "Regen", "language": "qz"}], "row 0: 'qz' is no language tag"),
        ({}, np.array([["a", "b"]]), "shape"),
        ({}, sparse.eye_array(2), "shape"),
        ({}, pd.DataFrame({"title": ["a"], "lead": ["b"]}), "no 'text' column among 'title', 'lead'"),
        ({}, [], "no transcripts"),
    ],
)
def test_a_wrong_value_is_named_and_leaves_the_last_fit(model, parameters, texts, said):
    topics = model.topics_
    with pytest.raises(ValueError, match=said) as raised:
        model.set_params(**parameters).fit(texts)
    assert isinstance(raised.value, PerchcastError) and model.topics_ == topics


def test_it_takes_a_frames_column_in_a_grid_search():
    frame = pd.DataFrame({"said": TEXTS * 2, "other": 0})
    pipeline = make_pipeline(make_column_transformer((Perchcast(2), "said")), LogisticRegression())
    grid = {"columntransformer__perchcast__ancestors": np.arange(1, 3)}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(frame, list("wwwsss" * 2))
    assert search.best_score_ == 1
    assert search.best_estimator_[0].get_feature_names_out()[0] == "perchcast__node0"
