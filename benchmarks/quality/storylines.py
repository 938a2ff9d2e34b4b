"""Storylines on real TV: `python -m benchmarks.quality.storylines DATA [--month january] [WAY…]`.

The ways are `discover`, `captions` (the engine, on passages), `kafka` and `kafka_captions` (a real broker,
with every default), and `peers`. Each source's clips of a day are one transcript. Every second of a labelled
clip has its label, and the storyline of its segment.
"""

import contextlib
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks import corpora, television
from harness.deployment import Deployment, local_broker
from perchcast.engine import offline
from perchcast.state.store import State
from perchcast.text.transcript import Cue, Transcript, epoch_seconds, iso_time
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

_MANY_CLIPS, _LARGEST, _PASSAGE_CHARACTERS = 5, 10, 1200
_LAST_PASSAGES_SECONDS, _QUEUED = 20, 50_000


class Aired(NamedTuple):
    """A segment, with its event times."""

    source: str
    start: float
    end: float
    group: Hashable
    routine: bool = False
    listed: bool = True


def aired(state: State) -> list[Aired]:
    segments = state.segments.latest(10**9)
    stories = {row.id: row for row in state.stories.many({each.story for each in segments} - {None})}
    listed = {row.id for row in state.storylines.after(-1, 10**9) if row.published}
    return [
        Aired(
            each.source,
            each.time,
            each.time + each.end - each.start,
            ("story", each.story) if row is None or row.storyline is None else row.storyline,
            bool(row and row.routine),
            bool(row and (row.published or row.storyline in listed)),
        )
        for each in segments
        for row in [stories.get(each.story)]
    ]


def overlaps(
    days: list[television.Day], segments: Iterable[Aired]
) -> Iterator[tuple[television.Clip, Aired, float]]:
    """Each labelled clip and segment that share some seconds, with how many."""
    clips = defaultdict(list)
    for day in days:
        began = epoch_seconds(day.transcript.time)
        clips[day.transcript.source] += [(began + c.start, began + c.end, c) for c in day.clips if c.label]
    for segment in segments:
        for start, end, clip in clips[segment.source]:
            if start < segment.end and segment.start < end:
                yield clip, segment, min(end, segment.end) - max(start, segment.start)


def scores(days: list[television.Day], segments: list[Aired]) -> str:
    both, by_source, routine = Counter(), defaultdict(Counter), 0.0
    for clip, segment, seconds in overlaps(days, segments):
        both[clip.label, segment.group] += seconds
        by_source["label", clip.label][segment.source] += seconds
        by_source["group", segment.group][segment.source] += seconds
        routine += seconds * segment.routine
    size = {key: sum(own.values()) for key, own in by_source.items()}
    precision = sum(n**2 / size["group", group] for (_, group), n in both.items()) / both.total()
    recall = sum(n**2 / size["label", label] for (label, _), n in both.items()) / both.total()
    best = defaultdict(lambda: (0.0, None))
    for (label, group), n in both.items():
        best[label] = max(
            best[label], (2 * n / (size["label", label] + size["group", group]), group), key=lambda x: x[0]
        )
    clips = Counter(clip.label for day in days for clip in day.clips if clip.label)
    mean = np.mean(
        [best[label][0] for label, count in clips.items() if count >= _MANY_CLIPS and label in best]
    )
    errors = [
        abs(by_source["group", best[label][1]][source] / seconds - 1)
        for label in sorted(best, key=lambda label: -size["label", label])[:_LARGEST]
        for source, seconds in by_source["label", label].items()
    ]
    news = [each for each in segments if not each.routine]
    unlisted = sum(each.end - each.start for each in news if not each.listed) / sum(
        e.end - e.start for e in news
    )
    return (
        f"precision {precision:.3f}, recall {recall:.3f}, F1 "
        f"{2 * precision * recall / (precision + recall):.3f}, "
        f"mean F1 {mean:.3f}; unlisted {unlisted:.1%}; routine {routine / both.total():.1%}; "
        f"median error of a channel's share {np.median(errors):.0%}"
    )


def passages(days: list[television.Day]) -> list[Transcript]:
    """As the writer would gather live captions, in order of time."""
    found = []
    for day in days:
        cues, began = list(day.transcript.cues), epoch_seconds(day.transcript.time)
        while cues:
            count = 1 + int(
                np.searchsorted(np.cumsum([len(each.text) + 1 for each in cues[:400]]), _PASSAGE_CHARACTERS)
            )
            own, cues, first = cues[:count], cues[count:], cues[0].start
            timed = [Cue(each.text, each.start - first, each.end - first) for each in own]
            name = f"{day.transcript.id} {len(cues)}"
            found.append(
                Transcript(id=name, cues=timed, time=iso_time(began + first), source=day.transcript.source)
            )
    return sorted(found, key=lambda each: each.time)


def _heirs(state: State) -> dict[Hashable, int]:
    return {row.id: row.whole for row in state.storylines.after(-1, 10**9)}


def _changed(before: list[Aired], now: list[Aired], heirs: dict[Hashable, int]) -> np.ndarray:
    """The shares of the earlier news airtime that has moved, and that has only been merged."""
    pairs = [(old, new) for old, new in zip(before, now, strict=False) if not old.routine]
    kinds = [
        (heirs.get(old.group) != new.group != old.group, heirs.get(old.group) == new.group != old.group)
        for old, new in pairs
    ]
    return np.average(kinds, axis=0, weights=[old.end - old.start for old, _ in pairs])


def by_engine(days: list[television.Day], items: Iterable[Embedded]) -> None:
    with corpora.fresh_engine("tv_clips_2025") as engine:
        as_days_ended, before, changes, date = [], [], [], None
        for item in [*items, None]:
            if date != (today := item and item.transcript.time[:10]):
                now, heirs = aired(engine.state), _heirs(engine.state)
                as_days_ended += now[len(as_days_ended) :]
                changes += [_changed(before, now, heirs)] if before else []
                before, date = now, today
            if item:
                engine.add([item])
        print("  at the month's end:", scores(days, aired(engine.state)))
        print(
            "  airtime that changes its storyline in a day, by a move and by a merge:",
            np.mean(changes, 0).round(3),
        )
        print("  as each day ended:", scores(days, as_days_ended))
        followed = [each._replace(group=heirs.get(each.group, each.group)) for each in as_days_ended]
        print("  the same, with later merges followed:", scores(days, followed), flush=True)


def discover(days: list[television.Day]) -> None:
    by_engine(days, offline.embed_ahead(Embedder(), [day.transcript for day in days]))


def captions(days: list[television.Day]) -> None:
    by_engine(
        days, (replace(each, is_passage=True) for each in offline.embed_ahead(Embedder(), passages(days)))
    )


@contextlib.contextmanager
def served(days: list[television.Day]) -> Iterator[Deployment]:
    """A writer and two embedders, whose state is scored once they have taken all that is sent."""
    with (
        local_broker() as broker,
        tempfile.TemporaryDirectory() as folder,
        Deployment(broker.address, Path(folder)) as deployment,
    ):
        for process in [deployment.serve(), deployment.serve(role="embed")]:
            process.ready()
        yield deployment
        deployment.drain()
        time.sleep(_LAST_PASSAGES_SECONDS)
        deployment.drain()
        with State(deployment.state) as state:
            print("  at the month's end:", scores(days, aired(state)), flush=True)


def kafka(days: list[television.Day]) -> None:
    with served(days) as deployment:
        for day in days:
            deployment.send(json.loads(msgspec.json.encode(day.transcript)))


def kafka_captions(days: list[television.Day]) -> None:
    lines = sorted(
        (epoch_seconds(day.transcript.time) + cue.start, day.transcript.source, cue.text)
        for day in days
        for cue in day.transcript.cues
    )
    with served(days) as deployment:
        for second, source, text in lines:
            deployment.send({"text": text, "time": iso_time(second)}, source, deployment.captions)
            while len(deployment.producer) > _QUEUED:
                deployment.producer.poll(0.1)


def peers(days: list[television.Day]) -> None:
    """They get Perchcast's segments, and the whole model's sentence vector of each."""
    from benchmarks.quality import story_peers

    with corpora.fresh_engine("tv_clips_2025") as engine:
        engine.add(list(offline.embed_ahead(Embedder(), [day.transcript for day in days])))
        texts, segments = [each.text for each in engine.state.segments.latest(10**9)], aired(engine.state)
    for peer, groups in story_peers.cluster(f"tv-{days[0].transcript.time[:7]}", texts):
        own = [Aired(*each[:3], group) for each, group in zip(segments, groups, strict=True)]
        print(f"  {peer}:", scores(days, own).partition(";")[0], flush=True)


def main() -> None:
    ways = {way.__name__: way for way in (discover, captions, kafka, kafka_captions, peers)}
    given = television.arguments(__doc__, ways)
    for way in given.measures:
        print(way)
        ways[way](television.days(given.data, given.month))


if __name__ == "__main__":
    main()
