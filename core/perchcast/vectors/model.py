"""Which encoder made a set of vectors."""

import re
from pathlib import Path

import msgspec

from perchcast.errors import PerchcastError
from perchcast.text.stopwords import served_languages

_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_ENGLISH_FINGERPRINT = "8f4c6c9ff04d912d"
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_HUB_NAME_AT_REVISION = re.compile(r"([\w.-]+(?:/[\w.-]+)?)@([\w./-]+)")


class ModelInfo(msgspec.Struct, frozen=True, omit_defaults=True):
    """An encoder's identity, and the languages served. A copy under another name is the same encoder."""

    name: str
    fingerprint: str
    """A digest of the weights."""
    dimensions: int
    language: str
    """One code, or several with commas between them, such as `de,en`."""
    tokenizer: str | None = None
    """A digest of the tokenizer. Format 1 did not keep it."""
    revision: str | None = None
    """The commit on Hugging Face. A folder has none, and format 1 did not keep it."""

    @property
    def languages(self) -> tuple[str, ...]:
        """The languages served. The first is the main one."""
        return served_languages(self.language)

    def is_foreign(self, language: str | None) -> bool:
        """Whether text in this language is stored and searched, but gets no topic and no story."""
        return language is not None and language not in self.languages

    @property
    def pinned_name(self) -> str:
        """The name that fetches this very model, whatever its makers have published since."""
        return f"{split_revision(self.name)[0]}@{self.revision}" if self.revision else self.name

    @property
    def english_only(self) -> bool:
        """Whether this is the default English model. Of any other, the user knows best what it reads."""
        return self.fingerprint == _ENGLISH_FINGERPRINT

    @property
    def tag(self) -> str:
        """What an embedder marks its vectors with."""
        return f"{self.fingerprint}/{self.language}"

    def accepts(self, tag: str) -> bool:
        """Whether vectors with this tag compare with this model's, whichever languages were served then."""
        return tag.partition("/")[0] == self.fingerprint

    def matches(self, other: "ModelInfo") -> bool:
        """Whether two models' vectors compare. Revisions do not count: most change only a README."""
        tokenizers = {self.tokenizer, other.tokenizer} - {None}
        return self.fingerprint == other.fingerprint and len(tokenizers) <= 1

    def require(self, other: "ModelInfo") -> None:
        """Refuse another model, and other languages where this one knows only English."""
        if self.english_only and self.languages != other.languages:
            raise PerchcastError(
                f"this state was built with {self}, which knows only English, so it cannot serve "
                f"{other.language}; use --language {self.language}, or start a new state"
            )
        if not self.matches(other):
            raise PerchcastError(
                f"this state was built with {self}, not {other}; "
                f"use --model {self.pinned_name} --language {self.language}, or start a new state"
            )

    def __str__(self) -> str:
        tokenizer = f", tokenizer {self.tokenizer}" if self.tokenizer else ""
        return f"model {self.name} (weights {self.fingerprint}{tokenizer}, language {self.language})"


def default_model(language: str) -> str:
    """The small sentence encoder that suits a language, or a list of them."""
    return _ENGLISH if served_languages(language) == ("en",) else _MULTILINGUAL


def check_languages(model: ModelInfo) -> ModelInfo:
    """Return the model, unless it knows only English and is to serve several languages."""
    if model.english_only and len(model.languages) > 1:
        raise PerchcastError(
            f"{model.name} knows only English, so it cannot serve {model.language}; "
            f"start a new state with --model {_MULTILINGUAL}"
        )
    return model


def split_revision(name: str) -> tuple[str, str | None]:
    """The two halves of `owner/model@revision`."""
    match = None if Path(name).is_dir() else _HUB_NAME_AT_REVISION.fullmatch(name)
    return (match[1], match[2]) if match else (name, None)
