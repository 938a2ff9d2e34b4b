"""Fit the judge of cuts: `python -m benchmarks.fitting.cuts DATA`.

It learns from half of NPR's bulletins, from January's TV, from the edges of adverts, and from
joined articles, whole or as short items. Some of each are also given without case or punctuation.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from msgspec.structs import replace
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks import corpora, television
from benchmarks.fitting import fit, save
from benchmarks.fitting.reruns import reruns
from benchmarks.quality import adverts, segments
from perchcast.stories.routine import EXAMPLES
from perchcast.text.splitting import sentence_spans
from perchcast.text.transcript import Transcript
from perchcast.vectors import cuts
from perchcast.vectors.embedder import Embedder

_SAME_PLACE_WORDS, _BULLETINS, _NETWORKS = 8, 150, 5
_MARGIN_CHARACTERS = 250  # a bulletin's sign-off has no chapter


class Labelled(NamedTuple):
    """The characters at which items begin, and the ranges in which it is known that no others do."""

    transcript: Transcript
    edges: list[int]
    known: list[tuple[int, int]]
    weight: float = 1


def character_at(transcript: Transcript, second: float) -> int:
    starts = np.cumsum([0, *(len(each.text) + 1 for each in transcript.cues)])
    times = [(each.start, max(each.start, each.end)) for each in transcript.cues]
    places = np.column_stack([starts[:-1], starts[1:] - 1]).ravel()
    return int(np.interp(second, np.maximum.accumulate(np.ravel(times)), places))


def bare(each: Labelled) -> Labelled:
    """The same without case or punctuation. Every character keeps its place."""

    def plain(text: str) -> str:
        return "".join(" " if sign in '.,!?:;"' else sign.lower()[0] for sign in text)

    return each._replace(
        transcript=Transcript(id="", text=plain(each.transcript.full_text).replace("\n", " "))
    )


def joined(items: list[str]) -> Labelled:
    edges = np.cumsum([len(text) + 1 for text in items]).tolist()
    return Labelled(Transcript(id="", text=" ".join(items)), edges[:-1], [(0, edges[-1])])


def labelled(data: Path) -> Iterator[Labelled]:
    for number, row in enumerate(corpora.rows(data, "npr_bulletins")[::2]):
        own = corpora.transcript(row)
        edges = [character_at(own, each["start"] + 0.5) for each in row["boundaries"][1:]]
        yield (each := Labelled(own, edges, [(edges[0], len(own.full_text) - _MARGIN_CHARACTERS)]))
        yield from [bare(each)] * (number % 5 == 0)
    for number, day in enumerate(television.days(data, "january")):
        spans = [[character_at(day.transcript, time) for time in clip[1:]] for clip in day.clips]
        known = [(start, end) for (start, end), clip in zip(spans, day.clips, strict=True) if clip.label]
        yield (each := Labelled(day.transcript, [start for start, _ in spans[1:]], known))
        yield from [bare(each)] * (number % 20 == 0)
    for row in adverts.podcasts(data, tuning=True):
        own = corpora.transcript(row)
        edges = [character_at(own, each[end]) for each in row["adverts"] for end in ("start", "end")]
        yield Labelled(own, edges, [], 4)
    for label in map(json.loads, segments.LABELS.read_text().splitlines()):
        if label["tuning"] and label["corpus"] not in corpora.GERMAN:
            own = corpora.transcript(corpora.rows(data, label["corpus"])[label["row"]])
            starts = np.cumsum([0, *(len(word) + 1 for word in own.full_text.split())])
            yield Labelled(own, starts[label["items"]].tolist(), [(0, starts[-1])], 2)
    articles = corpora.rows(data, "giveme5w_events")
    openings = [
        row | {"text": " ".join(row["text"].split()[: 40 + number % 160])}
        for number, row in enumerate(articles)
    ]
    yield from map(joined, segments.joins(openings, 40, 0))
    yield from read_bulletins(articles)
    yield from advert_breaks(television.clips(data, "january"), reruns(data))
    events = corpora.rows(data, "wikipedia_current_events")
    yield from map(
        joined, segments.joins([e for e in events if e.get("label") and e["time"] < "2025"], 40, 0)
    )


def advert_breaks(clips: list[dict], breaks: list[dict]) -> Iterator[Labelled]:
    """A clip that goes on after an advert."""
    random = np.random.default_rng(0)
    for advert in breaks:
        text = corpora.transcript(clips[random.integers(len(clips))]).full_text[:5000]
        if len(spans := sentence_spans(text)) > 5:
            middle = spans[len(spans) // 2][0]
            yield joined([text[:middle].strip(), advert["text"], text[middle:]])._replace(weight=2)


def read_bulletins(articles: list[dict]) -> Iterator[Labelled]:
    """As one presenter would read them: the first sentences of articles on different events.

    Half end with an invented forecast.
    """
    random, forecasts = np.random.default_rng(0), json.loads(EXAMPLES.read_text())["weather"]
    for _ in range(_BULLETINS):
        chosen = {each["label"]: each["text"] for each in random.choice(articles, random.integers(4, 9))}
        spans = (sentence_spans(text)[: random.integers(3, 8)] for text in chosen.values())
        items = [
            " ".join(text[: own[-1][1]].split()) for text, own in zip(chosen.values(), spans, strict=True)
        ]
        items += [" ".join(random.choice(forecasts, 2, replace=False))] * int(random.integers(2))
        yield joined(items)


def examples(embedder: Embedder, each: Labelled) -> tuple[np.ndarray, ...] | None:
    """Features, phrase slots and labels. Other candidates right beside an edge are left out."""
    seen = []
    with mock.patch.object(cuts, "judged", lambda _, *given: seen.append(given) or np.empty(0, int)):
        [item] = embedder.embed([replace(each.transcript, language="en")])
    if not seen or not len(seen[0][1]):
        return None
    evidence, candidates = seen[0]
    places = item.starts[candidates]
    is_edge, is_used = np.zeros((2, len(candidates)), bool)
    for first, end in each.known:
        is_used |= (places > first) & (places < end)
    for word in np.searchsorted(item.starts, each.edges):
        is_used &= (distances := np.abs(candidates - word)) > 2
        is_edge[distances.argmin()] |= distances.min() <= _SAME_PLACE_WORDS
    is_used |= is_edge
    chosen = candidates[is_used]
    return cuts.features(evidence, chosen), cuts.phrase_slots(evidence, chosen), is_edge[is_used]


def fit_and_save(name: str, found: list[tuple[np.ndarray, ...]], weights: list[float]) -> None:
    """The network sees phrase scores that were fitted on other texts, as it will in use."""
    features, slots, labels = map(np.concatenate, zip(*found, strict=True))
    groups = np.repeat(np.arange(len(found)), [len(each[2]) for each in found])
    counts = sparse.csr_matrix(
        (np.ones(slots.size), slots.ravel(), np.arange(0, slots.size + 1, slots.shape[1])),
        (len(slots), cuts.PHRASE_SLOTS),
    )
    phrases = LogisticRegression(C=0.1, max_iter=300)
    held_out = cross_val_predict(
        phrases, counts, labels, groups=groups // 3, cv=GroupKFold(4), method="decision_function"
    )
    phrases.fit(counts, labels)
    save(
        f"{name}_phrases",
        {"weights": (phrases.coef_[0] + phrases.intercept_ / slots.shape[1]).astype(np.float32)},
    )
    inputs = np.column_stack([features, held_out])
    options = {"hidden": 32, "penalty": 0.03, "weights": np.array(weights)[groups], "epochs": 25}
    save(name, averaged([fit(inputs, labels, seed=seed, **options) for seed in range(_NETWORKS)]))


def averaged(networks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """One wider network whose logit is the mean of theirs, and so depends less on a seed."""
    return {
        "weights0": np.hstack([each["weights0"] for each in networks]),
        "bias0": np.hstack([each["bias0"] for each in networks]),
        "weights1": np.vstack([each["weights1"] for each in networks]) / len(networks),
        "bias1": np.mean([each["bias1"] for each in networks], axis=0),
    }


def main(data: Path) -> tuple[list, list]:
    embedder = Embedder()
    pairs = [(own, each.weight) for each in labelled(data) if (own := examples(embedder, each)) is not None]
    fit_and_save(embedder.info.fitted("cuts"), *(both := tuple(map(list, zip(*pairs, strict=True)))))
    return both


if __name__ == "__main__":
    main(Path(sys.argv[1]))
