"""Embedded transcripts on numbered subjects, made with no model, for tests that need thousands."""

import zlib
from functools import cache

import numpy as np

from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.model import ModelInfo
from perchcast.vectors.windows import quantised

MODEL = ModelInfo("invented", "0", 64, "en")
_LETTERS = np.array(list("bcdfgklmnprstvz"))


@cache
def vocabulary(subject):
    """Forty words and their vectors. The subject None holds the words that all subjects share."""
    random = np.random.default_rng(zlib.crc32(str(subject).encode()))
    words = np.array(["".join(random.choice(_LETTERS, 7)) for _ in range(40)])
    return words, 0.7 * random.normal(size=MODEL.dimensions) + random.normal(size=(40, MODEL.dimensions))


def transcript(name, *subjects, seed=None, **fields):
    """A segment on each subject: twelve of its words, and six shared ones."""
    random = np.random.default_rng(zlib.crc32(name.encode()) if seed is None else seed)
    words, vectors = [], []
    for subject in subjects:
        for (forms, points), count in ((vocabulary(subject), 12), (vocabulary(None), 6)):
            chosen = random.integers(40, size=count)
            words += forms[chosen].tolist()
            vectors.append(points[chosen] + 0.2 * random.normal(size=(count, MODEL.dimensions)))
    firsts = np.arange(len(subjects), dtype=np.int32) * 18
    return Embedded(
        Transcript(id=name, text=" ".join(words), **fields),
        words,
        quantised(np.concatenate([np.empty((0, MODEL.dimensions)), *vectors])),
        np.column_stack([firsts, firsts * 8]),
    )


def stream(subjects, count, start=0):
    """Transcripts that take the subjects in turn. Each id starts with its subject."""
    chosen = [subjects[number % len(subjects)] for number in range(count)]
    return [transcript(f"{subject}-{number}", subject) for number, subject in enumerate(chosen, start)]


class Embedder:
    """Takes each text for one on the subject that its id starts with. Each example of `news` has its own."""

    info = MODEL

    def embed(self, transcripts):
        return [
            transcript(
                each.id,
                each.full_text if each.id == "news" else each.id.partition(" news")[0],
                seed=zlib.crc32(each.full_text.encode()),
            )
            for each in transcripts
        ]
