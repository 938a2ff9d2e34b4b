"""One set of checks for every concept source."""

import sys
from typing import get_args

import numpy as np
import pytest

from perchcast.concepts.sources import fasttext_vectors
from perchcast.engine import offline
from perchcast.errors import PerchcastError
from perchcast.settings import ConceptSource
from perchcast.text.transcript import Transcript

SUBJECTS = [
    "rain snow wind storm clouds frost thunder forecast sunshine drizzle",
    "goal striker penalty referee stadium league football coach midfielder tournament",
    "bank inflation shares investors profit bonds dividend currency loans earnings",
]
every_source = pytest.mark.parametrize("source", get_args(ConceptSource))


@pytest.fixture(scope="module")
def items(embedder):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(SUBJECTS[number % 3].split(), 12)) for number in range(60)]
    return embedder.embed([Transcript(id=str(number), text=text) for number, text in enumerate(texts)])


@pytest.fixture
def vectors_file(tmp_path):
    lines = [
        f"{word} {' '.join(map(str, np.eye(3)[subject] + place / 100))}"
        for subject, words in enumerate(SUBJECTS)
        for place, word in enumerate(words.split())
    ]
    (tmp_path / "words.vec").write_text("\n".join([f"{len(lines)} 3", *lines]))
    return tmp_path / "words.vec"


@every_source
def test_a_source_separates_plain_subjects_repeats_and_survives_a_restart(
    open_engine, embedder, items, tmp_path, vectors_file, source
):
    settings = {"model": embedder.info, "concepts": source, "resolution": 5, "topics": 3}
    settings["fasttext_vectors"] = vectors_file
    found = list(offline.discover(open_engine(**settings), items))
    assert len({each.topic for each in found}) == 3
    assert [each.topic for each in found] == [each.topic for each in found[:3]] * 20
    assert np.abs([each.concepts for each in found]).sum(axis=1) == pytest.approx(1, abs=0.01)
    assert {len(each.concepts) for each in found} == {5}

    reopened = open_engine(**settings)
    assert reopened.assignments(["0"]) == found[:1]
    again = offline.discover(open_engine(tmp_path / "again", **settings), items)
    assert [each.concepts for each in again] == [each.concepts for each in found]


@every_source
def test_a_source_copes_with_one_word(open_engine, embedder, source):
    engine = open_engine(model=embedder.info, concepts=source)
    [found] = offline.discover(engine, embedder.embed([Transcript(id="a", text="rain")]))
    assert (found.topic, found.label) == (0, "rain")


def test_fasttext_learns_from_the_text_when_there_is_no_file():
    random = np.random.default_rng(0)
    documents = [list(random.choice(SUBJECTS[number % 3].split(), 30)) for number in range(900)]
    rain, snow, goal = fasttext_vectors(documents, ["rain", "snow", "goal"], None, 0)
    assert np.linalg.norm(rain - snow) < np.linalg.norm(rain - goal) / 2


def test_a_file_that_holds_no_vectors_is_named(tmp_path):
    (tmp_path / "notes.vec").write_text("these are no vectors")
    with pytest.raises(PerchcastError, match=r"notes\.vec is not a FastText"):
        fasttext_vectors([["rain"]], ["rain"], tmp_path / "notes.vec", 0)


def test_a_missing_extra_says_what_to_install(open_engine, embedder, items, monkeypatch):
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    with pytest.raises(PerchcastError, match=r"pip install \"\.\[lda\]\""):
        list(offline.discover(open_engine(model=embedder.info, concepts="lda"), items))
