"""Language tags, and which languages can be served."""

import stopwordsiso

from perchcast.errors import PerchcastError

# The codes that Stopwords ISO has for these languages.
_OTHER_CODES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "fil": "tl", "und": "", "mul": ""}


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
