"""Fit the judge of opening lines: `python -m benchmarks.fitting.openings DATA`.

English learns the first sentences of NPR's items, and Wikipedia's events before 2025, against later
sentences, talk radio and January's TV. German learns the leads of NTREX's and SemEval's articles against
their later sentences. Each sentence is also given without case, and as a stretch without punctuation.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import regex
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks import corpora, television
from benchmarks.fitting import save
from benchmarks.fitting.cuts import character_at
from perchcast.stories import openings
from perchcast.stories.headlines import MAX_CHARACTERS, SPAN_WORDS, without_link
from perchcast.text.splitting import sentence_spans

_DATELINE = regex.compile(r"\((?:dpa|APA|ots|AFP|Reuters)[^)]*\) ?[-–] |(?<=\. )\p{Lu}[\w/.]+ [-–] ")
_TV_SENTENCES, _EVENTS, _CONTEXT = 40_000, 1500, 60
_chance = random.Random(0)

Example = tuple[str, str, bool]
"""A sentence, the words around it, and whether it opens a report."""


def sentences(text: str, first: int, end: int | None, opens: bool) -> Iterator[Example]:
    for start, stop in sentence_spans(text)[first:end]:
        if len(line := " ".join(text[start:stop].split())) <= MAX_CHARACTERS:
            yield line, text[start if opens else max(0, start - _CONTEXT) : stop + 2 * _CONTEXT], opens


def english(data: Path) -> Iterator[Example]:
    for row in corpora.rows(data, "npr_bulletins")[::2]:
        own = corpora.transcript(row)
        starts = [start for start, _ in sentence_spans(own.full_text)]
        edges = [character_at(own, each["start"] + 0.5) for each in row["boundaries"][2:]]
        edges = [min(starts, key=lambda start: abs(start - edge)) for edge in edges]
        for item in map(own.full_text.__getitem__, map(slice, edges, edges[1:])):
            yield from [*sentences(item, 0, 1, True), *sentences(item, 2, None, False)]
    events = [row["text"] for row in corpora.rows(data, "wikipedia_current_events") if row["time"] < "2025"]
    for text in _chance.sample(events, _EVENTS):
        yield from sentences(text, 0, 1, True)
    talk = [*television.clips(data, "january"), *corpora.rows(data, "us_radio_2024")]
    later = [each for row in talk for each in sentences(corpora.transcript(row).full_text, 2, None, False)]
    yield from _chance.sample(later, _TV_SENTENCES)


def german(data: Path) -> Iterator[Example]:
    """An article begins after its title's line, or after its dateline."""
    articles = [
        row["text"].partition("\n")[2] for row in corpora.rows(data, "ntrex_docs") if row["lang"] == "de"
    ]
    for row in corpora.rows(data, "semeval2022_pairs"):
        for text, language in ((row["text"], row["lang"]), (row["text2"], row["lang2"])):
            if language == "de" and (dateline := _DATELINE.search(text[:400])):
                articles.append(text[dateline.end() :])
    for article in dict.fromkeys(articles):
        yield from [*sentences(article, 0, 1, True), *sentences(article, 2, 8, False)]


def variants(examples: Iterator[Example], language: str) -> Iterator[tuple[str, str, bool]]:
    for line, around, opens in examples:
        yield (line := without_link(line, language)), language, opens
        if _chance.random() < 0.5:
            yield line.lower(), language, opens
        if _chance.random() < 0.5:
            words = regex.sub(r"[.,:;?!\"“”]", "", around).split()[not opens :]
            stretch = " ".join(words[:SPAN_WORDS])
            yield stretch if language == "de" else stretch.lower(), language, opens


def fitted(examples: list[tuple[str, str, bool]], model: str) -> np.ndarray:
    rows = [openings.slots(text, language, model) for text, language, _ in examples]
    columns, bounds = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    features = sparse.csr_array((np.ones(len(columns)), columns, bounds), (len(rows), openings.SLOTS))
    regression = LogisticRegression(C=0.2, fit_intercept=False, class_weight="balanced", max_iter=500)
    return regression.fit(features, [opens for *_, opens in examples]).coef_[0].astype(np.float16)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    known = {"en": list(variants(english(folder), "en")), "de": list(variants(german(folder), "de"))}
    known[openings.OTHER_LANGUAGES] = [*known["en"], *known["de"]]
    save("openings", {model: fitted(examples, model) for model, examples in known.items()})
