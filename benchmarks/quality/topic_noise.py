"""Topics among adverts, and with fillers: `python -m benchmarks.quality.topic_noise DATA`."""

import argparse
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import corpora
from perchcast.engine import offline
from perchcast.topics.quality import external_scores
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

NEWS, ADVERTS = 1000, 1500
FILLERS = ["you know", "I mean", "like", "sort of", "basically", "um"]


def with_adverts(items: list[Embedded], adverts: list[Embedded], seed: int) -> list[Embedded]:
    """The news, and airings of these adverts at random places."""
    random = np.random.default_rng(seed)
    drawn = (adverts[place] for place in random.integers(len(adverts), size=ADVERTS))
    mixed = items + [
        replace(each, transcript=msgspec.structs.replace(each.transcript, id=f"advert-{number}"))
        for number, each in enumerate(drawn)
    ]
    return [mixed[place] for place in random.permutation(len(mixed))]


def with_fillers(embedder: Embedder, rows: list[dict], fillers: list[str]) -> list[Embedded]:
    """These texts, with a filler after one word in five."""
    random = np.random.default_rng(0)

    def spoken(text: str) -> str:
        words = [
            f"{word}, {random.choice(fillers)}," if random.random() < 0.2 else word for word in text.split()
        ]
        return " ".join(words)

    return list(corpora.embed_all(embedder, [row | {"text": spoken(row["text"])} for row in rows]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="ag_news_test")
    parser.add_argument("--seeds", type=int, default=3)
    given, embedder = parser.parse_args(), Embedder()
    all_rows = corpora.rows(given.data, given.corpus)
    chosen = np.random.default_rng(0).permutation(len(all_rows))[:NEWS]
    all_items = list(corpora.stream(given.data, given.corpus))
    rows, items = [all_rows[place] for place in chosen], [all_items[place] for place in chosen]
    breaks = [row for row in corpora.rows(given.data, "ucla_captions_2006") if row["kind"] == "Commercial"]
    texts = [" ".join(words[:60]) for row in breaks if len(words := row["text"].split()) >= 60]
    adverts = list(corpora.embed_all(embedder, [{"id": "advert", "text": text} for text in texts[:50]]))
    half = NEWS // 2
    streams = {
        "clean": items,
        "60% copies of one advert": with_adverts(items, adverts[:1], 0),
        "60% airings of 50 adverts": with_adverts(items, adverts, 0),
    }
    for title, fillers in (('"you know" in half', FILLERS[:1]), ("six fillers in half", FILLERS)):
        mixed = with_fillers(embedder, rows[:half], fillers) + items[half:]
        streams[title] = [mixed[place] for place in np.random.default_rng(0).permutation(NEWS)]
    labels = np.array([row["label"] for row in rows])
    print("| stream | AMI of the news, true k | chosen k |")
    for title, stream in streams.items():
        means = []
        for topics in (len(set(labels)), None):
            runs = []
            for seed in range(given.seeds):
                with corpora.fresh_engine(given.corpus, topics=topics, seed=seed) as engine:
                    found = {each.id: each.topic for each in offline.discover(engine, stream)}
                runs.append(external_scores(labels, np.array([found[row["id"]] for row in rows]))["ami"])
            means.append(np.mean(runs))
        print(f"| {title} | {means[0]:.3f} | {means[1]:.3f} |", flush=True)


if __name__ == "__main__":
    main()
