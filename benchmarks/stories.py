"""How soon stories are raised, and how often for nothing: `python -m benchmarks.stories DATA [--tuning]`."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import corpora
from perchcast.records import Story
from perchcast.vectors.embedded import Embedded

WARM_UP, SHARE, PATIENCE, CLASSES = 3000, 0.05, 20, 10
EVENTS = {
    "boston": ("2013-04-16", "2013-04-18"),
    "hoene": ("2013-04-20", "2013-04-22"),
    "hochwasser": ("2013-05-27", "2013-06-02"),
    "snowden": ("2013-06-10", "2013-06-13"),
}


def raised(items: Iterable[Embedded]) -> Iterator[tuple[int, Story]]:
    """Each story as first published, and the place in the stream of the article that raised it."""
    with corpora.fresh_engine("reuters") as engine:
        seen = set()
        for place, item in enumerate(items):
            undated = replace(item, transcript=msgspec.structs.replace(item.transcript, time=None))
            for record in engine.add([undated], [place]):
                if isinstance(record, Story) and record.story not in seen:
                    seen.add(record.story)
                    yield place, record


def held_out(items: list[Embedded], labels: np.ndarray, name: str, seed: int) -> int | None:
    """How many of a class's articles it takes for a story of which they are at least half."""
    random, order = np.random.default_rng(seed), np.flatnonzero(labels != name).tolist()
    places = WARM_UP + np.flatnonzero(random.random(len(order)) < SHARE)[:PATIENCE]
    for place, row in zip(places, np.flatnonzero(labels == name), strict=False):
        order.insert(place, row)
    own = {items[row].transcript.id for row in np.flatnonzero(labels == name)}
    for place, story in raised(items[row] for row in order[: places[-1] + 1]):
        if 2 * len(own.intersection(story.transcripts)) >= len(story.transcripts):
            return int(np.sum(places <= place))
    return None


def reuters(data: Path, seeds: list[int]) -> None:
    needed, false = {}, []
    for seed in seeds:
        items, labels = corpora.shuffled(data, "reuters", seed)
        false.append(1000 * sum(1 for _ in raised(items)) / len(items))
        for name, _ in Counter(labels).most_common(CLASSES):
            needed.setdefault(name, []).append(held_out(items, labels, name, seed))
    print("| class | its articles until a story, by seed |\n|---|---|")
    for name, counts in needed.items():
        print(f"| {name} | {', '.join(str(count or 'missed') for count in counts)} |")
    found = sum(count is not None for counts in needed.values() for count in counts) / len(seeds)
    print(
        f"\n{found:.1f} of {CLASSES} classes found. With nothing held out, stories per 1,000:",
        np.round(false, 2),
    )


def tagesschau(data: Path) -> None:
    items = sorted(corpora.stream(data, "tagesschau_2013_asr"), key=lambda item: item.transcript.time)
    with corpora.fresh_engine("tagesschau_2013_asr") as engine:
        first = {}
        for item in items:
            for record in engine.add([item]):
                if isinstance(record, Story):
                    first.setdefault(record.story, record)
        last = engine.state.stories.published()
    print(f"\n{len(last)} stories in {len(items)} broadcasts, or {len(last) / len(items):.2f} each")
    for word, (since, until) in EVENTS.items():
        print(f"Raised from {since} to {until}; * marks {word!r} among the words:")
        for story in first.values():
            if since <= story.detected[:10] <= until:
                mark = "*" if any(word in each for each in story.words) else " "
                print(f" {mark} {story.detected[:10]}, first seen {story.first_seen[:10]}:", *story.words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--tuning", action="store_true", help="use the seeds that the settings were chosen on"
    )
    given = parser.parse_args()
    tagesschau(given.data)
    reuters(given.data, [100, 101, 102] if given.tuning else [0, 1, 2])


if __name__ == "__main__":
    main()
