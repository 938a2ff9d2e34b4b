"""Give each content word of a transcript a vector that depends on its context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from perchcast.errors import Unusable
from perchcast.text.breaks import find_breaks, stays_whole
from perchcast.text.cleaning import Cleaned, clean, has_speech, without_fillers
from perchcast.text.language_tags import require_servable, served_languages
from perchcast.text.languages import NO_LANGUAGE, detect_language, is_garbled, tagged_language
from perchcast.text.lexicon import stop_words
from perchcast.text.splitting import sentence_starts
from perchcast.text.transcript import MAX_WORDS, Transcript
from perchcast.text.words import Words, content_words
from perchcast.vectors import windows
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.encoding import Backend, WindowEncoder
from perchcast.vectors.manifest import PIECES, TOKENIZER
from perchcast.vectors.model import ModelInfo, default_model
from perchcast.vectors.prepared import model_info, prepare
from perchcast.vectors.windows import Ints, Window

if TYPE_CHECKING:
    from perchcast.vectors.segmenting import Segmenter


@dataclass(frozen=True)
class _Text:
    cleaned: Cleaned
    language: str
    words: Words
    pieces: Ints
    word_of_piece: Ints
    piece_lengths: Ints
    opens_sentence: NDArray[np.bool_]


class Embedder:
    """Cleans, windows, embeds and segments transcripts.

    `language` is one code, or several with commas between them. `grown_with` is the model of a state to go on
    with.
    """

    def __init__(
        self,
        model: str | None = None,
        language: str = "en",
        backend: Backend = "auto",
        threads: int | None = None,
        grown_with: ModelInfo | None = None,
    ) -> None:
        name = model or default_model(language)
        self._languages = served_languages(language)
        for each in self._languages:
            require_servable(each)
        folder, self._manifest = prepare(name)
        self.info = model_info(name, language).continuing(grown_with)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._piece_vectors = np.load(folder / PIECES, mmap_mode="r")
        marked = self._tokenizer.encode("a")
        plain = np.flatnonzero(np.array(marked.special_tokens_mask) == 0)
        self._prefix, _, self._suffix = np.split(np.array(marked.ids), [plain[0], plain[-1] + 1])
        self._backend, self._threads = backend, threads
        self._encoder = WindowEncoder(self.info, backend, threads)

    @classmethod
    def of(cls, model: ModelInfo, threads: int | None = None) -> Self:
        """The very encoder of a state."""
        return cls(model.pinned_name, model.language, threads=threads, grown_with=model)

    def continue_from(self, grown_with: ModelInfo) -> None:
        """For a tree that was not known when this was made."""
        if (info := self.info.continuing(grown_with)) != self.info:
            self.info, self._encoder = info, WindowEncoder(info, self._backend, self._threads)

    def check(self, transcript: Transcript) -> None:
        """Refuse a transcript whose language tag is none, or that has too many words."""
        tagged_language(transcript.language)
        # Words that no space separates have escaped the count so far. Each has two characters or more.
        if len(text := transcript.full_text) > 2 * MAX_WORDS:
            words = content_words(text, stop_words(self._language_of(transcript)))
            if len(words.forms) > MAX_WORDS:
                raise Unusable("too_many_words", f"more than {MAX_WORDS:,} words; send it in parts")

    def embed(self, transcripts: Sequence[Transcript]) -> list[Embedded]:
        """Embed a batch. Memory grows with the batch, by about 1 KB a word."""
        cleaned = [without_fillers(clean(transcript.full_text)) for transcript in transcripts]
        encodings = self._tokenizer.encode_batch([each.text for each in cleaned], add_special_tokens=False)
        texts = list(map(self._align, cleaned, map(self._language_of, transcripts), encodings))
        return list(map(self._finish, transcripts, texts, self._word_vectors(texts)))

    def _language_of(self, transcript: Transcript) -> str:
        text = transcript.full_text
        language = tagged_language(transcript.language) or detect_language(text, self._languages)
        return NO_LANGUAGE if is_garbled(text, language) else language

    def _align(self, cleaned: Cleaned, language: str, encoding: Encoding) -> _Text:
        words = content_words(cleaned.text if has_speech(cleaned.text) else "", stop_words(language))
        if not words.forms or not len(encoding):
            none = np.empty(0, np.int64)
            return _Text(cleaned, language, words, none, none, none, np.empty(0, bool))
        offsets = np.fromiter(chain.from_iterable(encoding.offsets), np.int64).reshape(-1, 2)
        word = windows.words_of_pieces(offsets, words.starts, words.ends)
        keep = windows.near_words(word)
        lengths = offsets[:, 1] - np.maximum(offsets[:, 0], words.starts[word])  # some include a space
        opens = np.zeros(len(word) + 1, bool)
        if len(word) > windows.WINDOW // 2:
            opens[np.searchsorted(offsets[:, 1], sentence_starts(cleaned.text), "right")] = True
        pieces = np.array(encoding.ids)[keep]
        return _Text(cleaned, language, words, pieces, word[keep], lengths[keep], opens[:-1][keep])

    def _word_vectors(self, texts: list[_Text]) -> list[NDArray[np.int8]]:
        """A word that the tokenizer swallowed whole gets zeros."""
        found = [np.zeros((len(text.words.forms), self.info.dimensions), np.int8) for text in texts]
        placed = [list(self._windows(text)) for text in texts]
        vectors = iter(self._encoder.encode([[window for _, window in own] for own in placed]))
        for words, own in zip(found, placed, strict=True):
            for (first, _), encoded in zip(own, vectors, strict=False):
                words[first : first + len(encoded)] = encoded
        return found

    def _windows(self, text: _Text) -> Iterator[tuple[int, Window]]:
        """Each window that has a content word, with the number of its first."""
        before, after = np.full(len(self._prefix), -1), np.full(len(self._suffix), -1)
        longest = min(windows.WINDOW, self._manifest.longest) - len(before) - len(after)
        for start, end in windows.cover(text.pieces, text.word_of_piece, text.opens_sentence, longest):
            word = text.word_of_piece[start:end]
            if len(places := np.flatnonzero(word >= 0)):
                ids = np.concatenate([self._prefix, text.pieces[start:end], self._suffix])
                first = word[places[0]]
                kept = np.concatenate(
                    [range(len(before)), places + len(before), range(len(ids) - len(after), len(ids))]
                )
                yield (
                    int(first),
                    Window(ids, kept.astype(np.int64), np.concatenate([before, word[places] - first, after])),
                )

    def _finish(self, transcript: Transcript, text: _Text, vectors: NDArray[np.int8]) -> Embedded:
        seen = np.ravel(vectors.any(axis=1))
        words = Words(list(compress(text.words.forms, seen)), text.words.starts[seen], text.words.ends[seen])
        segments = np.zeros((min(1, len(words.forms)), 2), np.int32)
        if not stays_whole(text.cleaned.text, len(words.forms)):
            from perchcast.vectors.segmenting import Spelling

            word = np.append(np.where(seen, np.cumsum(seen) - 1, -1), -1)[text.word_of_piece]
            spelling = Spelling(*(each[word >= 0] for each in (text.pieces, word, text.piece_lengths)))
            breaks = find_breaks(text.cleaned, transcript.cues or [], text.language)
            segments = self._segmenter.split(
                text.cleaned.text, words, vectors[seen], spelling, breaks, text.language
            )
            segments[1:, 1] = text.cleaned.origin[segments[1:, 1]]
        starts = text.cleaned.origin[words.starts].astype(np.int32)
        return Embedded(transcript, words.forms, vectors[seen], segments, starts, text.language)

    @cached_property
    def _segmenter(self) -> "Segmenter":
        """Made for the first long text, so that a short one is spared the import of numba and SciPy."""
        from perchcast.vectors.segmenting import Segmenter

        return Segmenter(self._piece_vectors, self.info.fitted("cuts") if self.info.english_only else None)
