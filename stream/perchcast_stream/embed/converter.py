"""Turn input messages into envelopes. Everything here blocks, so it runs off the event loop."""

import logging
import re
import time
from collections.abc import Sequence
from functools import partial

import msgspec
from aiokafka import ConsumerRecord

from perchcast.engine.arrival import embed
from perchcast.errors import PerchcastError, Unusable
from perchcast.reading.messages import parse_message
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast_stream.embed.driver import Run
from perchcast_stream.envelopes import Envelope, Link, Refusal, default_id, stamp_of
from perchcast_stream.kafka.headers import value_of
from perchcast_stream.metrics.series import EmbedMetrics
from perchcast_stream.tasks import Interrupted

log = logging.getLogger(__name__)

_HARMLESS = Transcript(id="", text="Kafka harbour ferry volcano orchestra. " * 30)  # long enough to segment
# PyTorch, CUDA's libraries and ONNX Runtime share no exception for it, and most raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|out of memory|ALLOC_FAILED|bad_alloc|(failed to|can't|cannot) allocate", re.IGNORECASE
)
_MEMORY_WAITS = (0.1, 0.5, 2)  # seconds; after these the worker gives its partitions up for a while


class Converter:
    """Gives every message one envelope, whatever is wrong with it."""

    def __init__(self, embedder: Embedder, metrics: EmbedMetrics, key_as_id: bool) -> None:
        self._embedder, self._metrics, self._key_as_id = embedder, metrics, key_as_id

    def check_model(self) -> None:
        """Stop if the model fails on any text at all. The first call also loads the kernels."""
        try:
            self._embed_patiently(_HARMLESS)
        except (Interrupted, OSError, PerchcastError):
            raise
        except Exception as error:
            raise PerchcastError(
                f"the model fails even on harmless text ({error!r}); check memory, the GPU and --model"
            ) from error

    def convert(self, run: Run) -> list[Envelope]:
        """A chain of envelopes that accounts for every offset of the run."""
        started = time.perf_counter()
        parsed = list(map(self._parse, run.records))
        embedded = iter(self._embed([each for each in parsed if isinstance(each, Transcript)]))
        envelopes, start, model = [], run.start, self._embedder.info.tag
        topic, partition = run.partition
        link = partial(Link, topic, partition, model=model, topic_id=run.topic_id)
        for record, read in zip(run.records, parsed, strict=True):
            result = read if isinstance(read, Unusable) else next(embedded)
            place = start, record.offset + 1, stamp_of(record)
            if isinstance(result, Unusable):
                refusal = msgspec.msgpack.encode(Refusal.of(result, record.key, record.value))
                envelopes.append(Envelope(link(*place, "refusal"), refusal))
            else:
                envelopes.append(Envelope(link(*place, "transcript"), result.to_bytes()))
                self._metrics.words.inc(len(result.words))
            start = record.offset + 1
        if start < run.end:
            envelopes.append(Envelope(link(start, run.end, 0, "nothing"), b""))
        self._metrics.steps.labels("embed").observe(time.perf_counter() - started)
        return envelopes

    def _parse(self, record: ConsumerRecord) -> Transcript | Unusable:
        try:
            name = record.key.decode() if self._key_as_id and record.key else default_id(record)
        except UnicodeDecodeError:
            return Unusable("not_utf8", "the key is not UTF-8, and --key-as-id is set")
        try:
            transcript = parse_message(value_of(record), name)
            self._embedder.check(transcript)
        except Unusable as error:
            return error
        return transcript

    def _embed(self, transcripts: Sequence[Transcript]) -> Sequence[Embedded | Unusable]:
        """Halve a batch that fails, until the transcript to blame is alone."""
        try:
            if len(transcripts) == 1:
                return self._embed_patiently(transcripts[0])
            return embed(self._embedder, transcripts) if transcripts else []
        except (Interrupted, OSError, PerchcastError):  # a full disk or a missing file is no text's fault
            raise
        except BaseException as error:  # a panic in the tokenizer is no Exception
            detail = f"{type(error).__name__}: {error}"
        if half := len(transcripts) // 2:
            return [*self._embed(transcripts[:half]), *self._embed(transcripts[half:])]
        self.check_model()  # a broken model must not reject the whole stream
        log.warning("The model failed on %r, which is rejected: %r", transcripts[0].id, detail)
        return [Unusable("embedding_failed", detail)]

    def _embed_patiently(self, transcript: Transcript) -> Sequence[Embedded]:
        """A lack of memory is never the transcript's fault: the model takes a few windows at a time."""
        for wait in (0, *_MEMORY_WAITS):
            time.sleep(wait)
            try:
                return embed(self._embedder, [transcript])
            except Exception as error:
                if not _OUT_OF_MEMORY.search(said := repr(error)):
                    raise
        raise Interrupted(f"the model is out of memory ({said[:200]})")
