"""Tell which of the served languages a text is in."""

import math
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from perchcast.errors import Unusable
from perchcast.text.cleaning import without_markup
from perchcast.text.stopwords import base_language, stop_words

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# A long text is sampled in several places, so that an opening advert or song does not decide.
_SAMPLES, _SAMPLE_CHARACTERS = 4, 75
# Margins are log-likelihood ratios, divided by the root of the sample's bytes as py3langid does to calibrate
# them. The values come from `benchmarks.detection --tuning`.
_FOREIGN_MARGIN = 7.0
_SWITCH_MARGIN = 2.0  # to leave the language of a source's earlier passages
_MIN_FOREIGN_BYTES = 64
_NATIVE_STOP_WORD_SHARE = 0.13
_SHARED_WORD_LETTERS = 2  # stop words this short, such as "de" and "in", belong to many languages
_NO_LANGUAGE = "zxx"  # py3langid's class for figures and markup

_loading = threading.Lock()


class Detection(NamedTuple):
    """The served language that suits a text best, and whether the text is plainly in none of them."""

    language: str
    foreign: bool = False


def tagged_language(tag: str | None, served: Sequence[str]) -> str | None:
    """The served language that a message names, if it names one. Any other is refused."""
    if tag and base_language(tag) not in served:
        raise Unusable("wrong_language", f"the language is {tag!r}, but --language is {','.join(served)!r}")
    return base_language(tag) if tag else None


def detect_language(text: str, served: Sequence[str], previous: str | None = None) -> Detection:
    """Tell an untagged text's language. In doubt it is `previous`, which its source spoke before.

    >>> detect_language("Der Bundestag hat am Abend über den Haushalt beraten.", ("en", "de"))
    Detection(language='de', foreign=False)
    """
    sample = _sample(text)
    size = len(sample.encode(errors="replace"))
    if len(served) == 1 and (size < _MIN_FOREIGN_BYTES or _has_stop_words(sample, served[0])):
        return Detection(served[0])  # most text of a one-language stream ends here, with no model loaded
    with _loading:
        identifier = _identifier()
    ranking = identifier.rank(sample)
    likeliest, top = ranking[0]
    behind = {language: (top - score) / math.sqrt(size or 1) for language, score in ranking}
    nearest = min(served, key=behind.__getitem__)
    foreign = size >= _MIN_FOREIGN_BYTES and likeliest != _NO_LANGUAGE and behind[nearest] > _FOREIGN_MARGIN
    if previous and previous in served and behind[previous] - behind[nearest] < _SWITCH_MARGIN:
        return Detection(previous, foreign)
    return Detection(nearest, foreign)


def _sample(text: str) -> str:
    if len(text) > _SAMPLES * _SAMPLE_CHARACTERS:
        starts = (len(text) * number // _SAMPLES for number in range(_SAMPLES))
        text = " ".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return " ".join(without_markup(text).lower().split())


def _has_stop_words(sample: str, language: str) -> bool:
    words = sample.split()
    native = stop_words(language).intersection(words)
    return sum(len(word) > _SHARED_WORD_LETTERS for word in native) >= _NATIVE_STOP_WORD_SHARE * len(
        set(words)
    )


@cache
def _identifier() -> "LanguageIdentifier":
    """It takes a second and 110 MB."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
