"""Fit the tagger of names to what the teacher finds: `python -m benchmarks.fitting.names DATA`.

Invented sentences add what its passages seldom have: particles, numbers, ranks and exclamations.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.fitting import fit, save
from benchmarks.fitting.teacher import Tagged, training_passages
from perchcast.fitted import network
from perchcast.names.tagging import features, links
from perchcast.query.spreadsheet import batches
from perchcast.text.frequencies import zipf_frequencies
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

CLASSES = {"PER": 1, "LOC": 2, "ORG": 3}
_OTHERS_KEPT = 0.3  # of the words that are no name
_INVENTED, _NEIGHBOURS_TAKEN = 2400, 0.1
_PARTICLES = (
    "van der |van den |van |von der |von |de la |de |del |della |da |di |dos |du |bin |bint |al-|el-|ter |le "
)
_RANKS = (
    "Sgt. |Lt. Gen. |Atty. Gen. |Gov. |Sen. |Dr. |Capt. |President |Secretary |Senator |Chairman |Pope |||"
)
_INSTITUTIONS = "Schools|Banks|Universities|Clinics|Airports|Churches|Courts|Prisons|Museums|Shops"
_NAMES = {
    "ORG": "Channel #|Radio #|BBC #|G#|MI#|France #|Kanal #|M#|Studio #|Sky #|Formula #",
    "LOC": "@-on-Sea|@-la-@|Mar-a-@|Ft. @|Mt. @|@ de @|@ National Airport|@ International Airport|Gulf of @",
    "": "Amen|Children|Yeah|Wow|Hello|Okay|Absolutely|Folks|Guys|Hallelujah|Women|Parents|Sir|Mom",
}


def _invented(passages: list[Tagged]) -> Iterator[Tagged]:
    """A short stretch of a real passage, with another name of the same kind in place of one."""
    chance = random.Random(0)
    known = [(text, *span) for text, own in passages for span in own if span[2] in CLASSES]
    people = [text[a:b].split() for text, a, b, kind in known if kind == "PER" and text[a:b].count(" ") == 1]
    spans = dict(passages)
    rare = [word for word, zipf in zipf_frequencies("en").items() if 2 < zipf < 3.3 and word.isalpha()]

    def pick(choices: str) -> str:
        return chance.choice(choices.split("|"))

    for text, start, end, kind in chance.sample(known, _INVENTED):
        if kind == "PER":
            before, particle = pick(_RANKS), pick(_PARTICLES)
            name = f"{chance.choice(people)[0]} {particle}{chance.choice(people)[1]}"
            if chance.random() < 0.5:  # a surname that only its context shows to be one
                name = f"{chance.choice(people)[0]} " * (chance.random() < 0.5) + chance.choice(rare).title()
        else:
            before, name = f"{pick(_NAMES[''])}. " * (text[start - 2 : start] == ". "), pick(_NAMES[kind])
            name = name.replace("#", str(chance.choice([*range(1, 10), 20, 24])))
            name = "".join(chance.choice(people)[1] if each == "@" else each for each in name)
        first, last = text.rfind(" ", 0, max(0, start - 80)) + 1, min(len(text), end + 80)
        if kind == "LOC" and chance.random() < 0.2:
            first, before, name = start, pick(_INSTITUTIONS) + pick(" in | across | around "), text[start:end]
        opening = f"{pick(_NAMES[''])}. " * (chance.random() < 0.2) + text[first:start] + before
        early, late = len(opening) - len(before) - start, len(opening) + len(name) - end
        names = [(a + early, b + early, own) for a, b, own in spans[text] if first <= a and b <= start]
        names += [(a + late, b + late, own) for a, b, own in spans[text] if end <= a and b <= last]
        yield opening + name + text[end:last], [*names, (len(opening), len(opening) + len(name), kind)]


def _embedded(embedder: Embedder, passages: list[Tagged]) -> Iterator[tuple[Embedded, list]]:
    """Every third passage comes again with no case, in turn in capitals and without them."""
    changed = [
        (text.upper() if number % 2 else text.lower(), names)
        for number, (text, names) in enumerate(passages[::3])
        if text.isascii()
    ]
    for part in batches(passages + changed):
        items = embedder.embed([Transcript(id="", text=text, language="en") for text, _ in part])
        yield from ((item, names) for item, (_, names) in zip(items, part, strict=True) if item.words)


def _with_mistakes(item: Embedded, logits: np.ndarray, chance: np.random.Generator) -> Iterator[np.ndarray]:
    """The tagger's answer, and the same with the mistakes that it makes in new text.

    It takes a word near a name for a name, or it misses a particle.
    """
    yield logits
    is_name = logits.argmax(axis=1) > 0
    for step in (-2, -1, 1, 2):
        is_taken = np.roll(is_name, step) & ~is_name & (chance.random(len(logits)) < _NEIGHBOURS_TAKEN)
        if is_taken.any():
            yield np.where(
                is_taken[:, None], np.roll(logits, step, axis=0) * chance.uniform(0.2, 1.2), logits
            )
    particles = np.flatnonzero(np.isin(item.words, _PARTICLES.replace("|", " ").split()))
    for missed in [particles, particles[:1], particles[-1:]] if len(particles) else ():
        yield np.where(np.isin(np.arange(len(logits)), missed)[:, None], [9, 0, 0, 0], logits)
        for kinds in ([0, 2, 1, 3], [0, 3, 2, 1]):  # and had taken the surname for a place or an organisation
            (mistaken := logits.copy())[missed] = [9, 0, 0, 0]
            mistaken[particles[-1] + 1 :][:1] = logits[particles[-1] + 1 :][:1, kinds]
            yield mistaken


def main(data: Path) -> None:
    passages, gaps, joins = training_passages(data), [], []
    passages += list(_invented(passages))
    chance = np.random.default_rng(0)
    for language in ("en", "en,de"):
        embedder, examples = Embedder(language=language), []
        for item, names in _embedded(embedder, passages):
            labels = np.zeros(len(item.words), int)
            for start, end, kind in names:
                labels[(item.starts >= start) & (item.starts < end)] = CLASSES.get(kind, 0)
            words = features(item.transcript.text, item.starts, item.vectors, "en")
            examples.append((words.rows, labels, words, item, names))
        rows, labels = (np.concatenate([each[place] for each in examples]) for place in (0, 1))
        kept = (labels > 0) | (np.random.default_rng(0).random(len(labels)) < _OTHERS_KEPT)
        weights = np.where(labels[kept] > 0, 1, 0.7 / _OTHERS_KEPT)
        arrays = fit(
            rows[kept], labels[kept], hidden=64, penalty=0.01, weights=weights, scaled=False, epochs=30
        )
        save(fitted := embedder.info.fitted("names"), arrays)
        for rows, _, words, item, names in examples:
            for logits in _with_mistakes(item, network(fitted).logits(rows), chance):
                found, own = links(item.transcript.text, words, logits)
                gaps += list(own)
                joins += [
                    any(a <= item.starts[word] and end <= b + 1 for a, b, _ in names) for word, end in found
                ]
    save("name_links", fit(np.array(gaps), np.array(joins), hidden=16, penalty=0.01, scaled=False, epochs=40))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
