"""Tell adverts, greetings and weather forecasts from news, by what they say and by how they are repeated."""

from collections.abc import Callable
from importlib.resources import files

import msgspec
import numpy as np

from perchcast.concepts.batch import unit
from perchcast.state.store import State
from perchcast.state.stories import Routine, StoryRow
from perchcast.stories.profiles import Profile
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedder import Embedder

# Chosen on the BBC's training episodes and on Tagesschau. Scores are about 0.3 for news, and 0.8 for adverts.
RIDGE_PENALTY = 0.3
MIN_SCORE, MIN_SCORE_IF_REPEATED, MIN_WEATHER_SCORE = 0.72, 0.5, 0.6
MIN_REPEAT_SHARE = 0.4
MIN_STALE_REPEATS, MIN_STALE_SHARE = 2, 0.25

_KEY = "routine"
_SCORED = ("advert", "greeting", "weather")


class RoutineClassifier:
    """A linear model over mean vectors. It is fitted once for a state, on invented examples of each kind."""

    def __init__(self, state: State, embedder: Callable[[], Embedder]) -> None:
        if (model := state.arrays.get(_KEY)) is None:
            state.arrays.set(_KEY, model := _fit(embedder()))
        self._model = model

    def classify(self, story: StoryRow, profile: Profile) -> Routine | None:
        """None for news. Repeats alone do not make a story routine, unless they long outlast its reports."""
        if story.segments < 2:
            return None
        if story.stale_repeats >= max(MIN_STALE_REPEATS, MIN_STALE_SHARE * story.segments):
            return "filler"
        advert, greeting, weather = (
            profile.total / profile.size @ self._model["weights"] + self._model["bias"]
        )
        if weather >= MIN_WEATHER_SCORE:
            return "weather"
        if story.repeats >= MIN_REPEAT_SHARE * story.segments and advert + greeting >= MIN_SCORE_IF_REPEATED:
            return "filler"
        return "filler" if advert + greeting + weather >= MIN_SCORE else None  # a sign-off is a bit of each


def _fit(embedder: Embedder) -> dict[str, np.ndarray]:
    """Ridge regression to 1 for an example's own kind. A multilingual model carries it to other languages."""
    examples = msgspec.json.decode(files(__package__).joinpath("routine_examples.json").read_bytes())
    items = embedder.embed([Transcript(id=kind, text=text) for kind in examples for text in examples[kind]])
    vectors = unit(np.stack([item.vectors.sum(axis=0, dtype=np.float32) for item in items]))
    targets = np.array([[item.transcript.id == kind for kind in _SCORED] for item in items], np.float32)
    centred = vectors - vectors.mean(axis=0)
    weights = centred.T @ np.linalg.solve(centred @ centred.T + RIDGE_PENALTY * np.eye(len(items)), targets)
    return {"weights": weights, "bias": targets.mean(axis=0) - vectors.mean(axis=0) @ weights}
