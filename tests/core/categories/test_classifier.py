"""What the classifier learns from a sample, on vectors whose classes are known."""

import numpy as np

from perchcast.categories.classifier import Classifier, Wording, _terms
from perchcast.concepts.batch import unit

RANDOM = np.random.default_rng(0)
CENTRES = np.eye(384, dtype=np.float32)[:4]
CLASSES = np.arange(1200) % 4
VECTORS = unit(CENTRES[CLASSES] + 0.15 * RANDOM.normal(size=(1200, 384)))
# A name says a little of its class, and much else.
NAMES = unit(CENTRES + 2.5 * np.eye(384)[4:8])


def bare(names):
    return Wording(names, np.empty((0, 0), np.float32), np.empty(0, np.int64))


def test_the_stream_teaches_more_than_the_names_say():
    nearest_name = (VECTORS @ NAMES.T).argmax(axis=1)
    learned = np.array(Classifier.learn(VECTORS[:1000], bare(NAMES)).predict(VECTORS[1000:]))
    assert np.mean(nearest_name == CLASSES) < 0.93
    assert np.mean(learned == CLASSES[1000:]) > 0.97


def test_a_class_that_is_not_on_the_list_gets_none():
    found = np.array(Classifier.learn(VECTORS, bare(NAMES[:3])).predict(VECTORS))
    assert np.mean([each is None for each in found[CLASSES == 3]]) > 0.9
    assert np.mean(found[CLASSES < 3] == CLASSES[CLASSES < 3]) > 0.95


def test_categories_that_are_not_on_air_take_no_share_of_the_one_that_is():
    own = VECTORS[CLASSES == 1]
    assert np.mean(np.array(Classifier.learn(own, bare(NAMES)).predict(own)) == 1) > 0.97


def test_one_segment_is_enough():
    assert Classifier.learn(CENTRES[2:3], bare(NAMES)).predict(CENTRES[2:3]) == [2]


def test_a_description_is_read_as_terms_and_example_sentences():
    description = "Rates rose, and banks fell. Prices are up! trade, tariffs; shares"
    assert _terms(description) == [
        "Rates rose, and banks fell.",
        "Prices are up!",
        "trade",
        "tariffs",
        "shares",
    ]
