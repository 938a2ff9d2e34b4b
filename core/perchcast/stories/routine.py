"""Tell adverts, greetings and weather forecasts from news, one segment at a time."""

from importlib.resources import files

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.fitted import arrays
from perchcast.state.groups import Routine
from perchcast.state.segments import SegmentRow
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.windows import SCALE

WORD_SLOTS = 2**15
EXAMPLES = files(__package__).joinpath("routine_examples.json")
_REPEAT_LOGIT = 1.0  # most adverts have aired before, and most news has not
# For the model of invented examples. Its scores are about 0.3 for news, and 0.8 for adverts.
_RIDGE_PENALTY = 0.3
_MIN_SCORE, _MIN_SCORE_IF_REPEATED, _MIN_WEATHER_SCORE = 0.75, 0.55, 0.65
_SCORED = ("advert", "greeting", "weather")


class RoutineClassifier:
    """The default English encoder has a logistic regression that was fitted on real adverts.

    For the weather, and with any other encoder, a linear model is fitted once for a state on invented
    examples.
    """

    def __init__(self, invented: dict[str, np.ndarray], english_only: bool) -> None:
        """`invented` is what `fit_invented` gave for the state."""
        self._invented, self._adverts = invented, arrays("adverts") if english_only else None

    def classify(self, segment: SegmentRow, token_keys: NDArray[np.uint32]) -> Routine | None:
        """None for news."""
        mean = segment.mean_vector / SCALE
        advert, greeting, weather = mean @ self._invented["weights"] + self._invented["bias"]
        if weather >= _MIN_WEATHER_SCORE:
            return "weather"
        if fitted := self._adverts:
            slots, weights = word_features(token_keys)
            logit = mean @ fitted["vector"] + weights @ fitted["words"][slots] + fitted["bias"][0]
            return "filler" if logit + _REPEAT_LOGIT * segment.repeat > 0 else None
        if segment.repeat and advert + greeting >= _MIN_SCORE_IF_REPEATED:
            return "filler"
        return "filler" if advert + greeting + weather >= _MIN_SCORE else None  # a sign-off is a bit of each


def word_features(token_keys: NDArray[np.uint32]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Hashes of the words and of their pairs, stop words included, and a weight for each."""
    keys = token_keys.astype(np.int64)
    slots = np.concatenate([keys, keys[:-1] * 31 + keys[1:]]) % WORD_SLOTS
    return slots, np.full(len(slots), 10 / max(len(slots), 60))


def fit_invented(embedder: Embedder) -> dict[str, np.ndarray]:
    """Ridge regression to 1 for an example's own kind. A multilingual model carries it to other languages."""
    examples = msgspec.json.decode(EXAMPLES.read_bytes())
    items = embedder.embed([Transcript(id=kind, text=text) for kind in examples for text in examples[kind]])
    vectors = unit(np.stack([item.vectors.sum(axis=0, dtype=np.float32) for item in items]))
    targets = np.array([[item.transcript.id == kind for kind in _SCORED] for item in items], np.float32)
    centred = vectors - vectors.mean(axis=0)
    weights = centred.T @ np.linalg.solve(centred @ centred.T + _RIDGE_PENALTY * np.eye(len(items)), targets)
    return {"weights": weights, "bias": targets.mean(axis=0) - vectors.mean(axis=0) @ weights}
