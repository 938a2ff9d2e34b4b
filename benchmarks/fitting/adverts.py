"""Fit the classifier of adverts: `python -m benchmarks.fitting.adverts DATA`.

The adverts come from half of the podcasts' shows, from US captions, and from `reruns`, with invented
greetings. The rest of those shows, January's TV, NPR's bulletins, articles and short news
are the other class.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks import corpora, television
from benchmarks.fitting import save
from benchmarks.fitting.cuts import character_at
from benchmarks.fitting.reruns import reruns
from benchmarks.quality.adverts import podcasts
from perchcast.concepts.batch import unit
from perchcast.stories.routine import EXAMPLES, WORD_SLOTS, word_features
from perchcast.text.splitting import sentence_spans
from perchcast.text.tokens import tokens
from perchcast.text.words import word_keys
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

_LENGTHS = (15, 30, 60, 150)  # of the stretches, in content words
_ADVERT_WEIGHT, _INVENTED_WEIGHT = 2, 10

Example = tuple[str, np.ndarray, bool, float]


def stretches(item: Embedded, first: int, end: int, is_advert: bool, share: float = 1) -> Iterator[Example]:
    """Random stretches between two characters, which together cover them about `share` times."""
    chance, text = np.random.default_rng(first + end), item.transcript.full_text
    low, high = np.searchsorted(item.starts, [first, end])
    for length in _LENGTHS if high - low > 3 else ():
        for start in chance.integers(
            low, max(low + 1, high - length), chance.poisson(share * (high - low) / 100)
        ):
            stop = min(start + length, high - 1)
            vector = unit(item.vectors[start:stop].sum(axis=0, dtype=np.float32))
            yield text[item.starts[start] : item.starts[stop]], vector, is_advert, _ADVERT_WEIGHT**is_advert


def examples(data: Path) -> Iterator[Example]:
    embedder, rows = Embedder(), podcasts(data, tuning=True)
    for row, item in zip(rows, corpora.embed_all(embedder, rows), strict=True):
        inner = [
            character_at(item.transcript, each[end]) for each in row["adverts"] for end in ("start", "end")
        ]
        edges = [0, *sorted(inner), len(item.transcript.full_text)]
        for place in range(len(edges) - 1):
            yield from stretches(item, *edges[place : place + 2], place % 2 == 1, 4 if place % 2 else 1)
    captions = [row for row in corpora.rows(data, "ucla_captions_2006") if row["kind"] == "Commercial"]
    news = [
        *(row for row in television.clips(data, "january") if row.get("label")),
        *corpora.rows(data, "npr_bulletins")[::2],
    ]
    articles = [
        *corpora.rows(data, "giveme5w_events"),
        *(
            row
            for name in ("semeval2022_pairs", "ntrex_docs")
            for row in corpora.rows(data, name)
            if row["lang"] == "en"
        ),
        *(
            {"id": "", "text": row["text2"]}
            for row in corpora.rows(data, "semeval2022_pairs")
            if row["lang2"] == "en"
        ),
    ]
    articles = [row | {"text": row["text"][:1500]} for row in articles]
    for own, is_advert, share in (
        (captions, True, 2),
        (reruns(data), True, 2),
        (news, False, 0.5),
        (articles, False, 1),
    ):
        for item in corpora.embed_all(embedder, own):
            yield from stretches(item, 0, len(item.transcript.full_text), is_advert, share)
    invented = [
        {"id": kind, "text": text} for kind, own in json.loads(EXAMPLES.read_text()).items() for text in own
    ]
    short = [
        row
        for name in ("wikipedia_current_events", "uci_headlines")
        for row in corpora.rows(data, name)[:6000:4]
    ]
    lines = [row["text"][start:end] for row in articles for start, end in sentence_spans(row["text"])]
    short += [{"id": "", "text": each} for each in lines if 4 < len(each.split()) < 13]
    for item in corpora.embed_all(embedder, invented + short):
        vector, kind = unit(item.vectors.sum(axis=0, dtype=np.float32)), item.transcript.id
        is_advert = kind in ("advert", "greeting")
        yield item.transcript.full_text, vector, is_advert, _INVENTED_WEIGHT**is_advert


def main(data: Path) -> None:
    texts, vectors, labels, weights = zip(*examples(data), strict=True)
    slots, values = zip(*(word_features(word_keys(tokens(text).forms)) for text in texts), strict=True)
    bounds = np.cumsum([0, *map(len, slots)])
    words = sparse.csr_matrix(
        (np.concatenate(values), np.concatenate(slots), bounds), (len(texts), WORD_SLOTS)
    )
    model = LogisticRegression(C=1, max_iter=500).fit(
        sparse.hstack([words, np.array(vectors)]), labels, weights
    )
    found = {
        "words": model.coef_[0, :WORD_SLOTS],
        "vector": model.coef_[0, WORD_SLOTS:],
        "bias": model.intercept_,
    }
    save("adverts", {name: each.astype(np.float32) for name, each in found.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
