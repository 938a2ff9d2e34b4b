"""Changes made to a service process just before it starts, to provoke what input alone cannot."""

import time
from functools import partial

from harness.forking import Forked


def with_(change, *arguments):
    return partial(Forked, prepare=partial(change, *arguments))


def model_that_fails_on(word):
    from perchcast.vectors.embedder import Embedder

    embed = Embedder.embed

    def failing(self, transcripts):
        if any(word in transcript.full_text for transcript in transcripts):
            raise FloatingPointError("the model choked")
        return embed(self, transcripts)

    Embedder.embed = failing


def model_that_waits_on(word, gate):
    from perchcast.vectors.embedder import Embedder

    embed = Embedder.embed

    def waiting(self, transcripts):
        if any(word in transcript.full_text for transcript in transcripts):
            _wait_for(gate)
        return embed(self, transcripts)

    Embedder.embed = waiting


def reclustering_that_waits(gate):
    from perchcast_stream.writer import reclusterer

    limits = reclusterer.threadpool_limits  # the child calls it before each job
    reclusterer.threadpool_limits = lambda threads: _wait_for(gate) or limits(threads)


def short_caption_pause(seconds):
    from perchcast_stream.writer import captions

    captions._PAUSE_SECONDS = seconds


def _wait_for(gate):
    gate.with_suffix(".reached").touch()
    while not gate.exists():
        time.sleep(0.1)


def engine_that_fails_on(word):
    """It fails late, once the transcript's words are in the tree."""
    from perchcast.engine.topics import TopicAssigner

    place = TopicAssigner.place

    def failing(self, segments):
        if any(word in each.text for each in segments):
            raise ZeroDivisionError("the engine choked")
        return place(self, segments)

    TopicAssigner.place = failing


def every_state_counts_as_large():
    from perchcast.state import store

    store.MOST_BYTES_CHECKED_AT_START = 0


def model_that_is_missing():
    from perchcast.vectors.onnx_encoder import OnnxEncoder

    load = OnnxEncoder.__init__
    OnnxEncoder.__init__ = lambda self, path: load(self, path.parent / "nowhere" / "model.onnx")
