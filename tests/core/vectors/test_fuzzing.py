import random
import unicodedata

import numpy as np

from harness.odd_text import PIECES, at_change_of_subject, odd_pattern
from perchcast.text.transcript import Cue, Transcript
from perchcast.text.words import content_words


def test_odd_text_gives_words_and_cuts_that_lie_in_it_in_order(embedder):
    generator = random.Random(0)
    texts = ["".join(generator.choices(PIECES, k=generator.randrange(30))) for _ in range(150)]
    texts += [at_change_of_subject(odd_pattern(generator) * generator.randrange(40)) for _ in range(20)]
    transcripts = [Transcript(id="text", text=text) for text in texts]
    for text in texts[-10:]:
        cues = [
            Cue(
                text[at : at + 50],
                *generator.choices([None, 0, 3, 1e8], k=2),
                generator.choice([None, *"AB"]),
            )
            for at in range(0, len(text) + 99, 50)
        ]
        transcripts.append(Transcript(id="cues", cues=cues))
    for item in embedder.embed(transcripts):
        assert len(item.words) == len(item.vectors) == len(item.starts)
        assert bool(item.words) == bool(len(item.segments))
        first_words, first_characters = item.segments.T
        assert (np.diff([*first_words, len(item.words)]) > 0).all()
        assert (np.diff([*item.starts, len(item.transcript.full_text)]) >= 0).all()
        assert (first_characters <= item.starts[first_words]).all()
        assert (first_characters[1:] > item.starts[first_words[1:] - 1]).all()


def test_a_long_run_of_figures_stays_with_the_subject_before_it(embedder):
    figures = "".join(f"{number}," for number in range(20_000))
    text = at_change_of_subject(figures)
    [item] = embedder.embed([Transcript(id="a", text=text)])
    assert item.segments.tolist() == [[0, 0], [80, text.index(figures) + len(figures)]]


def test_a_long_run_of_combining_marks_is_never_normalised(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, word: lengths.append(len(word)) or normalize(form, word)
    )
    assert content_words("storm a" + "\u0316\u0301" * 1000 + " flood", frozenset()).forms == [
        "storm",
        "flood",
    ]
    assert max(lengths) == 5
