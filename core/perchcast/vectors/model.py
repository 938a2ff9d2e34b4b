"""Which encoder made a set of vectors."""

import re
import zlib
from pathlib import Path

import msgspec

from perchcast.errors import PerchcastError
from perchcast.text.language_tags import served_languages
from perchcast.text.lexicon import stop_words

_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_ENGLISH_FINGERPRINT = "8f4c6c9ff04d912d"
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# By their weights' digests: the name of their fitted models, the layers in which stop words give context,
# and the pruning map of a new state.
_DEFAULT_MODELS = {_ENGLISH_FINGERPRINT: ("english", 1, 1), "c442e77496cde0b1": ("multilingual", 2, 0)}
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
    pruning: int = 0
    """After this many layers, stop words leave the encoder. With 0 they stay, as in formats 1 and 2."""
    stop_lists: dict[str, str] = {}
    """With pruning, a digest of each language's stop words, since they shape the other words' vectors."""
    pruning_map: int = 0
    """Which fitted map takes the pruned vectors back to the whole encoder's space."""

    def __hash__(self) -> int:
        return hash((self.fingerprint, self.language, self.pruning, self.pruning_map))

    def pruned(self) -> "ModelInfo":
        """The same encoder, with pruning if it is a default one."""
        if self.fingerprint not in _DEFAULT_MODELS:
            return self
        digests = {
            each: f"{zlib.crc32(' '.join(sorted(stop_words(each))).encode()):08x}" for each in self.languages
        }
        _, layers, number = _DEFAULT_MODELS[self.fingerprint]
        return msgspec.structs.replace(self, pruning=layers, stop_lists=digests, pruning_map=number)

    def continuing(self, grown_with: "ModelInfo | None") -> "ModelInfo":
        """The same encoder, run as it was when a tree was grown: whole, or with that tree's pruning map."""
        if grown_with is None or grown_with.fingerprint != self.fingerprint:
            return self
        if grown_with.pruning:
            return msgspec.structs.replace(self, pruning_map=grown_with.pruning_map)
        return msgspec.structs.replace(self, pruning=0, stop_lists={}, pruning_map=0)

    @property
    def map_suffix(self) -> str:
        """What tells this pruning map's files and tags from those of the first."""
        return f"_{self.pruning_map}" if self.pruning_map else ""

    def fitted(self, task: str) -> str | None:
        """The name of a model that was fitted on this encoder's vectors.

        Only the default encoders have any.
        """
        known = _DEFAULT_MODELS.get(self.fingerprint)
        return known and f"{task}_{known[0]}"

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
        return f"{self._space}/{self.language}"

    def accepts(self, tag: str) -> bool:
        """Whether vectors with this tag compare with this model's, whichever languages were served then."""
        return tag.partition("/")[0] == self._space

    @property
    def _space(self) -> str:
        return f"{self.fingerprint}-{self.pruning}{self.map_suffix}" if self.pruning else self.fingerprint

    def matches(self, other: "ModelInfo") -> bool:
        """Whether two models' vectors compare. Revisions do not count: most change only a README."""
        tokenizers = {self.tokenizer, other.tokenizer} - {None}
        same_lists = all(other.stop_lists.get(each, own) == own for each, own in self.stop_lists.items())
        return self._space == other._space and len(tokenizers) <= 1 and same_lists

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
        lists = "+".join(self.stop_lists.values())
        pruning = f", stop list {lists} left out after layer {self.pruning}" if self.pruning else ""
        if self.pruning_map:
            pruning += f", map {self.pruning_map}"
        return f"model {self.name} (weights {self.fingerprint}{tokenizer}{pruning}, language {self.language})"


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
