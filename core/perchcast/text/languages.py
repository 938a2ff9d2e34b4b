"""Tell which language a text is in."""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from perchcast.errors import PerchcastError, Unusable
from perchcast.text.cleaning import without_markup
from perchcast.text.frequencies import has_word_list, zipf_frequencies
from perchcast.text.language_tags import base_language, can_serve
from perchcast.text.lexicon import stop_words
from perchcast.text.tokens import tokens
from perchcast.text.transcript import Transcript

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# A long text is sampled in several places, so that an advert, a song or a foreign speaker does not decide.
_SAMPLES, _SAMPLE_CHARACTERS = 4, 75
# Margins are log-likelihood ratios, divided by the root of the sample's bytes as py3langid does to calibrate
# them. The values come from `benchmarks.quality.detection --tuning`.
_FOREIGN_MARGIN = 7.0
_SWITCH_MARGIN = 2.0  # to leave the language of a source's earlier passages
_MIN_FOREIGN_BYTES = 64
_NATIVE_STOP_WORD_SHARE = 0.13
_SHARED_WORD_LETTERS = 2  # stop words this short, such as "de" and "in", belong to many languages
_MIN_SERVED_SHARE = 0.05  # of the input; a stray text is no reason for the slower multilingual model
# From SIB-200's `dev` split and random letters: real sentences have 0.2 or more of their long words in the
# language's word list, and garble under 0.13. In a language with no list, they lead other languages by far.
_MIN_KNOWN_SHARE, _MIN_LONG_WORDS, _LONG_WORD_LETTERS = 0.14, 12, 4
_REAL_MARGIN, _RIVAL_RANK = 7.0, 9
_CHARACTERS_JUDGED = 1000  # from each of the sampled places

NO_LANGUAGE = "zxx"
"""ISO 639's code for text with no linguistic content."""

_loading = threading.Lock()


def tagged_language(tag: str | None) -> str | None:
    """The language that a message names, if it names one. Raises `Unusable` for a tag that is no language."""
    if not (language := base_language(tag or "")):
        return None
    if not can_serve(language):
        import langcodes

        if not langcodes.tag_is_valid(language):
            raise Unusable("wrong_language", f"{tag!r} is no language tag; write one like en or de-AT")
    return language


def languages_of(transcripts: Iterable[Transcript]) -> str:
    """The languages to serve for this input, the commonest first, as `--language` takes them."""
    characters: Counter[str] = Counter()
    for transcript in transcripts:
        text = transcript.full_text
        characters[base_language(transcript.language or "") or detect_language(text, ("en",))] += len(text)
    least = _MIN_SERVED_SHARE * characters.total()
    chosen = [each for each, count in characters.most_common() if count >= least and can_serve(each)]
    return ",".join(chosen) or "en"


def detect_language(text: str, served: Sequence[str], previous: str | None = None) -> str:
    """The served language that suits a text best, unless the text is plainly in another.

    In doubt it is `previous`, which the text's source spoke before.

    >>> detect_language("Der Bundestag hat am Abend über den Haushalt beraten.", ("en", "de"))
    'de'
    """
    sample = _sample(text)
    size = len(sample.encode(errors="replace"))
    if len(served) == 1 and (size < _MIN_FOREIGN_BYTES or _has_stop_words(sample, served[0])):
        return served[0]  # most text of a one-language stream ends here, with no model loaded
    with _loading:
        identifier = _identifier()
    ranking = identifier.rank(sample)
    likeliest, top = ranking[0]
    behind = {language: (top - score) / math.sqrt(size or 1) for language, score in ranking}
    nearest = min(served, key=behind.__getitem__)
    if size >= _MIN_FOREIGN_BYTES and likeliest != NO_LANGUAGE and behind[nearest] > _FOREIGN_MARGIN:
        return base_language(likeliest)
    if previous and previous in served and behind[previous] - behind[nearest] < _SWITCH_MARGIN:
        return previous
    return nearest


def is_garbled(text: str, language: str) -> bool:
    """Whether a text that was tagged or detected as this language is plainly in none.

    >>> is_garbled("Xkqz vbnrt plmkj wrtzx hjklp qwrtp zxcvb mnbvc lkjhg poiuy trewq gfdsa", "en")
    True
    """
    if _has_stop_words(sample := _sample(text), language):
        return False
    forms = tokens(_sample(text, _CHARACTERS_JUDGED)).forms
    words = [form for form in forms if len(form) >= _LONG_WORD_LETTERS and not form.isdigit()]

    def are_known(language: str) -> bool:
        return sum(map(zipf_frequencies(language).__contains__, words)) >= _MIN_KNOWN_SHARE * len(words)

    if len(words) < _MIN_LONG_WORDS or are_known(language):
        return False
    with _loading:
        ranking = _identifier().rank(sample)
    likeliest = ranking[0][0]
    margin = (ranking[0][1] - ranking[_RIVAL_RANK][1]) / math.sqrt(len(sample.encode(errors="replace")))
    if likeliest == NO_LANGUAGE or (
        has_word_list(likeliest) and likeliest != "ko"
    ):  # whose list has morphemes
        return not are_known(likeliest)
    return margin < _REAL_MARGIN


def _sample(text: str, characters: int = _SAMPLE_CHARACTERS) -> str:
    if len(text) > _SAMPLES * characters:
        count = _SAMPLES * (3 if len(text) > 3 * _SAMPLES * characters else 1)
        parts = [text[(start := len(text) * number // count) : start + characters] for number in range(count)]
        # A passage in another script sorts last.
        parts.sort(key=lambda part: len(part.encode(errors="replace")))
        text = " ".join(parts[(count - _SAMPLES) // 2 :][:_SAMPLES])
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

    try:
        return LanguageIdentifier.from_model_file(MODEL_FILE)
    except OSError as error:
        raise PerchcastError(
            f"cannot unpack the language detector ({error}); make room in the temporary folder, or set TMPDIR"
        ) from error
