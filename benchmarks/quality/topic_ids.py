"""Whether topic ids keep their meaning: `python -m benchmarks.quality.topic_ids DATA returning|drift`."""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import corpora
from harness.meaning import Heard
from perchcast.vectors.embedded import Embedded

# A corpus, the three classes that fall silent, the two that come in between, and values of `--sample`.
RETURNING = [
    ("20ng_openings", corpora.FIVE_NEWSGROUPS[:3], corpora.FIVE_NEWSGROUPS[3:], [200, 500]),
    ("r8_test", ["crude", "trade", "interest"], ["earn", "acq"], [100]),
    ("10kgnad", ["Sport", "Wirtschaft", "International"], ["Web", "Panorama"], [100]),
]


def returning(given: argparse.Namespace) -> None:
    """A sample of three classes, three samples of two others, and a sample of the first three again."""
    print("| corpus | sample | k | returning, with old ids (worst) | others, with those ids (worst) |")
    for name, silent, between, samples in RETURNING:
        if given.corpora and name not in given.corpora:
            continue
        for sample, topics in product(samples, (None, 3)):
            shares = []
            for seed in range(given.seeds):
                items, labels = corpora.shuffled(given.data, name, seed)
                own, others = (
                    [item for item, label in zip(items, labels, strict=True) if label in classes]
                    for classes in (silent, between)
                )
                parts = own[:sample], others[: 3 * sample], own[sample : 2 * sample]
                with corpora.fresh_engine(name, sample=sample, topics=topics, seed=seed) as engine:
                    shares.append(Heard(engine, *parts).returned(*parts))
            back, taken = np.transpose(shares)
            cells = f"{back.mean():.3f} ({back.min():.3f}) | {taken.mean():.3f} ({taken.max():.3f})"
            print(f"| {name} | {sample} | {topics or 'chosen'} | {cells} |", flush=True)


def drift(given: argparse.Namespace) -> None:
    """For each month, the share of segments that use a word of their topic's label: then, and at the end."""
    streams = {"reuters": ["r8_train", "r8_test", "ag_news_test"], "bbc": ["bbc_global_news_asr"]}
    for title in given.corpora or streams:
        items = [item for name in streams[title] for item in corpora.stream(given.data, name)]
        items.sort(key=lambda item: str(item.transcript.time or "2004"))  # AG News has no times
        items = items[:: given.every]
        months: dict[str, list[Embedded]] = defaultdict(list)
        for item in items:
            months[str(item.transcript.time or "2004")[:7]].append(item)
        with corpora.fresh_engine(streams[title][0], sample=1000, retention_days=36_500) as engine:
            heard = Heard(engine, items)
        print(f"\n| {title}, {len(heard.topics)} ids | transcripts | label as given | final label | ratio |")
        for month, own in months.items():
            then, final = heard.label_fit(own)
            print(f"| {month} | {len(own)} | {then:.3f} | {final:.3f} | {final / then:.2f} |", flush=True)
        for topic in heard.topics.values():
            print(topic.topic, topic.size, topic.label, "(retired)" * bool(topic.retired))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=["returning", "drift"])
    parser.add_argument("--corpora", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, help="for drift, take one transcript in so many")
    given = parser.parse_args()
    {"returning": returning, "drift": drift}[given.measure](given)


if __name__ == "__main__":
    main()
