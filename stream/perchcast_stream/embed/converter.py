"""Turn input messages into envelopes. Everything here blocks, so it runs off the event loop."""

import logging
import time
from collections.abc import Sequence

import msgspec
from aiokafka import ConsumerRecord

from perchcast.errors import PerchcastError, Unusable
from perchcast.text.stopwords import stop_words
from perchcast.text.transcript import MAX_WORDS, Transcript, parse_message
from perchcast.text.words import content_words
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast_stream.embed.driver import Run
from perchcast_stream.envelopes import Envelope, Link, Refusal, default_id, stamp_of
from perchcast_stream.kafka.control import model_tag
from perchcast_stream.metrics import EmbedMetrics

log = logging.getLogger(__name__)

_HARMLESS = Transcript(id="", text="Kafka harbour ferry volcano orchestra. " * 30)  # long enough to segment


class Converter:
    """Gives every message one envelope, whatever is wrong with it."""

    def __init__(self, embedder: Embedder, metrics: EmbedMetrics, key_as_id: bool) -> None:
        self._embedder, self._metrics, self._key_as_id = embedder, metrics, key_as_id

    def check_model(self) -> None:
        """Stop if the model fails on any text at all. The first call also loads the kernels."""
        try:
            self._embedder.embed([_HARMLESS])
        except Exception as error:
            raise PerchcastError(
                f"the model fails even on harmless text ({error!r}); check memory, the GPU and --model"
            ) from error

    def convert(self, run: Run) -> list[Envelope]:
        """A chain of envelopes that accounts for every offset of the run."""
        started = time.perf_counter()
        parsed = list(map(self._parse, run.records))
        embedded = iter(self._embed([each for each in parsed if isinstance(each, Transcript)]))
        envelopes, start, model = [], run.start, model_tag(self._embedder.info)
        topic, partition = run.partition
        for record, read in zip(run.records, parsed, strict=True):
            result = read if isinstance(read, Unusable) else next(embedded)
            place = topic, partition, start, record.offset + 1, stamp_of(record)
            if isinstance(result, Unusable):
                refusal = msgspec.msgpack.encode(Refusal.of(result, record.key, record.value))
                envelopes.append(Envelope(Link(*place, "refusal", model), refusal))
            else:
                envelopes.append(Envelope(Link(*place, "transcript", model), result.to_bytes()))
                self._metrics.words.inc(len(result.words))
            start = record.offset + 1
        if start < run.end:
            envelopes.append(Envelope(Link(topic, partition, start, run.end, 0, "nothing", model), b""))
        self._metrics.steps.labels("embed").observe(time.perf_counter() - started)
        return envelopes

    def _parse(self, record: ConsumerRecord) -> Transcript | Unusable:
        try:
            name = record.key.decode() if self._key_as_id and record.key else default_id(record)
        except UnicodeDecodeError:
            return Unusable("not_utf8", "the key is not UTF-8, and --key-as-id is set")
        try:
            transcript = parse_message(record.value, name)
            self._embedder.check(transcript)
        except Unusable as error:
            return error
        # Words that no space separates have escaped the count so far. Each has two characters or more.
        if len(text := transcript.full_text) > 2 * MAX_WORDS:
            words = content_words(text, stop_words(self._embedder.info.language))
            if len(words.forms) > MAX_WORDS:
                return Unusable("too_many_words", f"more than {MAX_WORDS:,} words; send it in parts")
        return transcript

    def _embed(self, transcripts: Sequence[Transcript]) -> Sequence[Embedded | Unusable]:
        """Halve a batch that fails, until the transcript to blame is alone."""
        try:
            return self._embedder.embed(transcripts) if transcripts else []
        except BaseException as error:  # a panic in the tokenizer is no Exception
            detail = f"{type(error).__name__}: {error}"
        if half := len(transcripts) // 2:
            return [*self._embed(transcripts[:half]), *self._embed(transcripts[half:])]
        self.check_model()  # a broken model must not reject the whole stream
        log.warning("The model failed on %r, which is rejected: %r", transcripts[0].id, detail)
        return [Unusable("embedding_failed", detail)]
