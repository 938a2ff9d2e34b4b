"""Words that carry no subject."""

from functools import lru_cache

import stopwordsiso

from perchcast.errors import PerchcastError

# The published English lists drop news words such as "fire", "bill", "interest" and "world".
_ENGLISH = """
about above across after again against ago ain all almost along already also although always am among an and
another any anyone anything are aren around as at be became because become becomes been before behind being
below between both but by can cannot could couldn did didn do does doesn doing don done down during each eg
either else etc ever every few for from further get gets getting got had hadn has hasn have haven having he
her here hers herself him himself his how however ie if in into is isn it its itself just ll may me might
more most much must my myself neither no nor not now of off on once only onto or other others our ours
ourselves out over own per re same shall she should shouldn since so some someone something such than that
the their theirs them themselves then there therefore these they this those though through thus to too toward
towards under until up upon us ve very via was wasn we were weren what when where whether which while who
whom whose why will with within without would wouldn yet you your yours yourself
one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand
ah eh er erm gonna gotta hm hmm huh mhm mm oh ok okay uh uhm um wanna yeah yep
"""
_FILLERS = {"de": "äh ähm ehm halt hm hmm naja ne oh ok okay tja"}
_NEWS_WORDS = {"de": "gott recht rechte rechten ordnung suche"}

# The codes that Stopwords ISO has for these languages.
_OTHER_CODES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "fil": "tl", "und": "", "mul": ""}

# Words that belong to reporting, whatever is reported. They keep their codes but make no labels.
_HABITS = {
    "en": """
    according actually afternoon announced back basically billion came come comes coming day days evening
    first friday go goes going good know kind last let like look lot made make makes many maybe mean million
    mln monday month months morning mr mrs ms new next people percent pct put quite really report reported
    reports right said saturday say saying says see sort still sunday take tell thank thanks thing things
    think thursday time today told tomorrow tonight tuesday use used want way wednesday week weeks well went
    year years yes yesterday
    """,
    "de": """
    abend angaben begrüße damen derzeit deutlich dienstag donnerstag eigentlich einfach erklärte erneut etwa
    fast finden freitag geben gestern guten herren inzwischen klar lassen laut liegt meist milliarden
    millionen mittwoch montag offenbar prozent sagen samstag sehen sonntag stehen thema weiterhin weitere
    wirklich woche wochen zudem zuletzt zunächst
    """,
}


def base_language(tag: str) -> str:
    """`de` for `de`, `DE`, `de-AT`, `de_AT` and `deu`. It is empty for a tag that means "unknown"."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    if len(code) == 3 and code.isascii() and code.isalpha():
        import langcodes

        code = langcodes.standardize_tag(code, macro=True).partition("-")[0]
    return _OTHER_CODES.get(code, code)


def served_languages(languages: str) -> tuple[str, ...]:
    """`("de", "en")` for `de,en` and for `DE, en-GB, en-US`."""
    return tuple(dict.fromkeys(base_language(tag) for tag in languages.split(",") if tag.strip())) or ("",)


def can_serve(language: str) -> bool:
    """Whether there are stop words for it."""
    return stopwordsiso.has_lang(language)


def require_servable(language: str) -> None:
    if not can_serve(language):
        known = ", ".join(sorted(stopwordsiso.langs()))
        raise PerchcastError(f"no stop words for language {language!r}; choose one of: {known}")


@lru_cache(256)
def stop_words(language: str) -> frozenset[str]:
    """The words that get no vector."""
    if language == "en":
        return frozenset(_ENGLISH.split())
    listed = stopwordsiso.stopwords(language).union(_FILLERS.get(language, "").split())
    return frozenset(listed.difference(_NEWS_WORDS.get(language, "").split()))


def speech_habits(language: str) -> frozenset[str]:
    """The words that never stand in a label."""
    return frozenset(_HABITS.get(language, "").split())
