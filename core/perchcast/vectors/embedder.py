"""Give each content word of a transcript a vector that depends on its context."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from perchcast.errors import Unusable
from perchcast.text.breaks import find_breaks, stays_whole
from perchcast.text.cleaning import Cleaned, clean, has_speech, without_fillers
from perchcast.text.languages import NO_LANGUAGE, detect_language, is_garbled, tagged_language
from perchcast.text.stopwords import require_servable, served_languages, stop_words
from perchcast.text.transcript import MAX_WORDS, Transcript
from perchcast.text.words import Words, content_words
from perchcast.vectors import windows
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.manifest import GRAPH, PIECES, TOKENIZER
from perchcast.vectors.model import default_model
from perchcast.vectors.onnx_encoder import OnnxEncoder
from perchcast.vectors.prepared import model_info, prepare
from perchcast.vectors.windows import Ints

if TYPE_CHECKING:
    from perchcast.vectors.segmenting import Segmenter

log = logging.getLogger(__name__)

Backend = Literal["auto", "onnx", "torch"]
_CPU_BATCH_PIECES = 640  # larger batches outgrow the cache, and quantise more coarsely
_GPU_BATCH_PIECES = 16_384


@dataclass(frozen=True)
class _Text:
    cleaned: Cleaned
    language: str
    words: Words
    pieces: Ints
    word_of_piece: Ints
    piece_lengths: Ints


class Embedder:
    """Cleans, windows, embeds and segments transcripts. It keeps nothing between calls.

    `language` is one code, or several with commas between them.
    """

    def __init__(
        self,
        model: str | None = None,
        language: str = "en",
        backend: Backend = "auto",
        threads: int | None = None,
    ) -> None:
        name = model or default_model(language)
        self._languages = served_languages(language)
        for each in self._languages:
            require_servable(each)
        folder, self._manifest = prepare(name)
        self.info = model_info(name, language)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._piece_vectors = np.load(folder / PIECES, mmap_mode="r")
        marked = self._tokenizer.encode("a")
        plain = np.flatnonzero(np.array(marked.special_tokens_mask) == 0)
        self._prefix, _, self._suffix = np.split(np.array(marked.ids), [plain[0], plain[-1] + 1])
        self._batch_pieces = _CPU_BATCH_PIECES
        threads = threads or _cores()
        self._run: Callable[[Ints, Ints], NDArray[np.float32]]
        if backend == "torch" or self._manifest.precision == "torch" or (backend == "auto" and _has_gpu()):
            from perchcast.vectors.torch_encoder import TorchEncoder

            encoder = TorchEncoder(self.info.pinned_name)
            self.info.require(msgspec.structs.replace(self.info, fingerprint=encoder.fingerprint()))
            self._run = encoder.run
            if encoder.place():
                self._batch_pieces, threads = _GPU_BATCH_PIECES, 2
        else:
            self._run = OnnxEncoder(folder / GRAPH).run
        if backend != "torch" and self._manifest.precision != "int8":
            log.warning("%s does not survive quantisation, so on a CPU it runs in full precision", name)
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="embed")

    def check(self, transcript: Transcript) -> None:
        """Refuse a transcript whose language tag is none, or that has too many words."""
        tagged_language(transcript.language)
        # Words that no space separates have escaped the count so far. Each has two characters or more.
        if len(text := transcript.full_text) > 2 * MAX_WORDS:
            words = content_words(text, stop_words(self._language_of(transcript)))
            if len(words.forms) > MAX_WORDS:
                raise Unusable("too_many_words", f"more than {MAX_WORDS:,} words; send it in parts")

    def embed(self, transcripts: Sequence[Transcript]) -> list[Embedded]:
        """Embed a batch. Memory grows with the batch, by about 5 KB a word."""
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
            return _Text(cleaned, language, words, *np.empty((3, 0), np.int64))
        offsets = np.fromiter(chain.from_iterable(encoding.offsets), np.int64).reshape(-1, 2)
        word = windows.words_of_pieces(offsets, words.starts, words.ends)
        keep = windows.near_words(word)
        lengths = offsets[:, 1] - np.maximum(offsets[:, 0], words.starts[word])  # some include a space
        return _Text(cleaned, language, words, np.array(encoding.ids)[keep], word[keep], lengths[keep])

    def _word_vectors(self, texts: list[_Text]) -> list[NDArray[np.float32]]:
        longest = min(windows.WINDOW, self._manifest.longest) - len(self._prefix) - len(self._suffix)
        first_words = np.cumsum([0] + [len(text.words.forms) for text in texts])
        first_pieces = np.cumsum([0] + [len(text.pieces) for text in texts])
        sums = np.zeros((first_words[-1], self.info.dimensions), np.float32)
        spans = [
            (first + start, length)
            for text, first in zip(texts, first_pieces, strict=False)
            for start, length in windows.cover(len(text.pieces), longest)
            if length
        ]
        if spans:
            pieces = np.concatenate([text.pieces for text in texts])
            word = np.concatenate(
                [
                    np.where(text.word_of_piece < 0, -1, text.word_of_piece + first)
                    for text, first in zip(texts, first_words, strict=False)
                ]
            )

            def encode(batch: Ints) -> NDArray[np.float32]:
                return self._run(
                    *windows.gather(pieces, batch, self._prefix, self._suffix, self._manifest.pad)
                )

            batches = list(self._batches(np.array(spans)))
            for batch, hidden in zip(batches, self._pool.map(encode, batches), strict=True):
                windows.pool(hidden, batch, len(self._prefix), word, sums)
        return np.split(sums, first_words[1:-1])

    def _batches(self, spans: Ints) -> Iterator[Ints]:
        """Windows of like length go together, so that little is padding."""
        spans = spans[np.argsort(-spans[:, 1], kind="stable")]
        while len(spans):
            rows = max(1, self._batch_pieces // (spans[0, 1] + 2))
            yield spans[:rows]
            spans = spans[rows:]

    def _finish(self, transcript: Transcript, text: _Text, sums: NDArray[np.float32]) -> Embedded:
        if not np.isfinite(sums).all():
            raise ArithmeticError(f"{self.info.name} gave vectors that are not finite")
        seen = np.ravel(sums.any(axis=1))  # a tokenizer may swallow a word whole
        forms = list(compress(text.words.forms, seen))
        starts = text.cleaned.origin[text.words.starts[seen]].astype(np.int32)
        segments = self._segments(transcript, text, seen)
        return Embedded(transcript, forms, windows.quantised(sums[seen]), segments, starts, text.language)

    def _segments(self, transcript: Transcript, text: _Text, seen: NDArray[np.bool_]) -> NDArray[np.int32]:
        starts, ends = text.words.starts[seen], text.words.ends[seen]
        if stays_whole(text.cleaned.text, len(starts)):
            return np.zeros((min(1, len(starts)), 2), np.int32)
        from perchcast.vectors.segmenting import Spelling

        word = np.append(np.where(seen, np.cumsum(seen) - 1, -1), -1)[text.word_of_piece]
        spelling = Spelling(*(each[word >= 0] for each in (text.pieces, word, text.piece_lengths)))
        breaks = find_breaks(text.cleaned, transcript.cues or [], text.language)
        cuts = self._segmenter.split(text.cleaned.text, starts, ends, spelling, breaks)
        cuts[1:, 1] = text.cleaned.origin[cuts[1:, 1]]
        return cuts

    @cached_property
    def _segmenter(self) -> "Segmenter":
        """Made for the first long text, so that a short one is spared the import of numba and SciPy."""
        from perchcast.vectors.segmenting import Segmenter

        return Segmenter(self._piece_vectors)


def _cores() -> int:
    import joblib

    return joblib.cpu_count()  # honours cgroup quotas and affinity


def _has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):  # spares CPU machines the seconds that importing torch takes
        return False
    import torch

    return bool(torch.cuda.is_available())
