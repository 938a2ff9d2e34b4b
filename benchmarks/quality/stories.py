"""Stories on labelled streams and on real broadcasts.

`python -m benchmarks.quality.stories DATA [PART…] [--tuning]`

The parts are `events`, `bbc`, `tagesschau`, `cost`, `languages` and `pairs`.
With `--peers`, the first two score the peers.
"""

import argparse
import csv
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import normalized_mutual_info_score

from benchmarks import corpora
from harness.engines import published_stories
from perchcast.engine import offline
from perchcast.records import Assignment, Story
from perchcast.state.segments import SegmentRow
from perchcast.stories.matching import CROSS_LANGUAGE_WEIGHTS
from perchcast.stories.profiles import DocumentFrequencies, Profile
from perchcast.text.clock import moment
from perchcast.text.transcript import epoch_seconds
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

BBC = "bbc_global_news_asr"
REPORTED = [
    ("ecb_plus", None),
    ("uci_headlines", "test"),
    ("mstream_news_t", None),
    ("mstream_tweets_t", None),
]
TUNING = [("giveme5w_events", None), ("uci_headlines", "train")]
TAGESSCHAU = {
    "Boston": ("boston", "2013-04-15"),
    "Hoeneß": ("h(oe|ö)ne(ß|ss)", "2013-04-20"),
    "The floods": ("hochwasser", "2013-05-26"),
    "Snowden": ("snowden", "2013-06-09"),
}
_DAY = 86_400


@dataclass
class Run:
    """The stored segments, their stories as streamed, and each story's first and last record."""

    segments: list[SegmentRow]
    streamed: list[int]
    first: dict[int, tuple[Story, int]]
    """With the number of transcripts that had come by then."""
    last: list[Story]

    @property
    def final(self) -> list[int]:
        return [each.story for each in self.segments]


def split_of(data: Path, name: str, split: str | None) -> tuple[list[dict], list[Embedded]]:
    pairs = zip(corpora.rows(data, name), corpora.stream(data, name), strict=True)
    rows, items = zip(*(pair for pair in pairs if split is None or pair[0]["split"] == split), strict=True)
    return list(rows), list(items)


def run(name: str, items: Iterable[Embedded], language: str | None = None) -> Run:
    """Topics have no say in stories, so nothing is clustered."""
    streamed, first = [], {}
    with corpora.fresh_engine(name, language=language) as engine:
        for place, item in enumerate(items, 1):
            for record in engine.add([item]):
                if isinstance(record, Assignment):
                    streamed += [segment.story for segment in record.segments]
                elif isinstance(record, Story):
                    first.setdefault(record.story, (record, place))
            if not place % 200:
                engine.state.commit()
        return Run(
            engine.state.segments.latest(len(streamed)), streamed, first, published_stories(engine.state)
        )


def b_cubed(labels: Sequence, groups: Sequence) -> float:
    """The F1 of B-cubed precision and recall (Bagga and Baldwin, 1998)."""
    classes, sizes, both = Counter(labels), Counter(groups), Counter(zip(labels, groups, strict=True))
    precision = sum(count**2 / sizes[group] for (_, group), count in both.items()) / len(labels)
    recall = sum(count**2 / classes[label] for (label, _), count in both.items()) / len(labels)
    return 2 * precision * recall / (precision + recall)


def by_transcript(rows: list[dict], segments: list[SegmentRow], stories: list[int]) -> list[str]:
    """The story that covers most of each row. One with no words is a group of its own."""
    covered = defaultdict(Counter)
    for segment, story in zip(segments, stories, strict=True):
        covered[segment.id][story] += len(segment.text)
    return [str(max(covered[row["id"]], key=covered[row["id"]].get, default=row["id"])) for row in rows]


def print_scores(title: str, rows: list[dict], groups: Sequence) -> None:
    labels = [row["label"] for row in rows]
    nmi = normalized_mutual_info_score(labels, groups)
    print(f"{title}: B-cubed F1 {b_cubed(labels, groups):.3f}, NMI {nmi:.3f}", flush=True)


def events(given: argparse.Namespace) -> None:
    for name, split in TUNING if given.tuning else REPORTED:
        rows, items = split_of(given.data, name, split)
        if given.peers:
            from benchmarks.quality import story_peers

            for peer, groups in story_peers.cluster(name, [row["text"] for row in rows]):
                print_scores(f"{name}, {peer}", rows, groups)
            continue
        found = run(name, items)
        for title, stories in (("merges resolved", found.final), ("as streamed", found.streamed)):
            print_scores(f"{name}, {title}", rows, by_transcript(rows, found.segments, stories))


def follower(segments: list[SegmentRow], stories: Sequence[int], event: dict) -> int | None:
    """The story that follows an event, if one does.

    It is the one that holds most of the event's mentions. It must have two segments and half of the mentions,
    and half of its text must lie in segments that match the event's pattern.
    """
    pattern, groups = re.compile(event["pattern"], re.IGNORECASE), np.array(stories)
    matches = np.array([len(pattern.findall(each.text)) for each in segments])
    times, lengths = np.array([(each.time, len(each.text)) for each in segments]).T
    mentions = (
        matches * (times >= epoch_seconds(event["first"])) * (times < epoch_seconds(event["last"]) + _DAY)
    )
    own = groups == (story := np.bincount(groups, mentions).argmax())
    followed = (
        2 * mentions[own].sum() >= mentions.sum()
        and 2 * lengths[own & (matches > 0)].sum() >= lengths[own].sum()
    )
    return int(story) if own.sum() >= 2 and followed else None


def bbc(given: argparse.Namespace) -> None:
    """It also prints the listed stories, so that their headlines and adverts can be judged by reading."""
    split = "train" if given.tuning else "test"
    with (given.data / "bbc_global_news_events.tsv").open(encoding="utf-8") as table:
        known = [event for event in csv.DictReader(table, delimiter="\t") if event["split"] == split]
    rows, items = split_of(given.data, BBC, split)
    found = run(BBC, items)
    groupings = [("as streamed", found.streamed), ("merges resolved", found.final)]
    if given.peers:
        from benchmarks.quality import story_peers

        groupings = story_peers.cluster(f"{BBC}-{split}", [each.text for each in found.segments])
    for title, stories in groupings:
        missed = [event["event"] for event in known if follower(found.segments, stories, event) is None]
        print(f"{title}: {len(known) - len(missed)} of {len(known)} followed; missed:", ", ".join(missed))
    if given.peers:
        return
    places = {row["id"]: place for place, row in enumerate(rows, 1)}
    for event in known:
        if (story := follower(found.segments, found.final, event)) in found.first:
            record, place = found.first[story]
            told = {each.id for each in found.segments if each.story == story and places[each.id] <= place}
            print(f"{event['event']}: published at report {len(told)}: {record.headline}")
    raised = [story for story, _ in found.first.values() if not story.routine and story.merged_into is None]
    listed = [story for story in found.last if not story.routine and story.merged_into is None]
    print(f"\n{len(raised)} stories were first published as news, and {len(listed)} are listed at the end")
    heirs = {
        story.story: story.story if story.merged_into is None else story.merged_into for story in found.last
    }
    routine = {story.story for story in found.last if story.routine and story.merged_into is None}
    print(f"{sum(heirs[story.story] in routine for story in raised)} of the first ended as routine")
    print("\nFifty headlines, drawn at random:")
    print(
        *(listed[place].headline for place in np.random.default_rng(0).permutation(len(listed))[:50]),
        sep="\n",
    )
    for story in found.last:
        if story.merged_into is None:
            was = "routine" if found.first[story.story][0].routine else "news"
            now = "routine" if story.routine else "news"
            print(story.story, f"{was}>{now}", len(story.transcripts), story.headline, sep="\t")


def tagesschau(given: argparse.Namespace) -> None:
    """An event's broadcasts are those that name it, from its first day on."""
    name = "tagesschau_2013_asr"
    items = sorted(corpora.stream(given.data, name), key=lambda item: item.transcript.time)
    found = run(name, items)
    routine = [story for story in found.last if story.routine]
    print(f"{sum(story.merged_into is None for story in found.last)} stories, of which these are routine:")
    print(*(f"  {len(story.transcripts)} {story.headline}" for story in routine), sep="\n")
    for event, (pattern, since) in TAGESSCHAU.items():
        naming = [
            each
            for each in found.segments
            if each.time >= epoch_seconds(since) and re.search(pattern, each.text, re.IGNORECASE)
        ]
        days = list(dict.fromkeys(moment(each.time)[:10] for each in naming))
        print(f"{event}: named on {', '.join(days[:4])}")
        for story in dict.fromkeys(each.story for each in naming if moment(each.time)[:10] in days[:4]):
            if story in found.first and not (record := found.first[story][0]).routine:
                print(f"  out {record.detected[:10]} (from {record.first_seen[5:10]}): {record.headline}")


def cost(given: argparse.Namespace) -> None:
    """The whole of `discover` on some episodes, on one thread. Run it on an idle machine."""
    rows = [row for row in corpora.rows(given.data, BBC) if row["split"] == "test"][: given.episodes]
    embedder = Embedder(threads=1)
    with corpora.fresh_engine(BBC) as engine:
        list(offline.discover(engine, embedder.embed([corpora.transcript(row) for row in rows[:3]])))
    with corpora.fresh_engine(BBC) as engine:
        started = time.process_time()
        list(offline.discover(engine, list(corpora.embed_all(embedder, rows))))
        steps, spent = engine.stats().step_seconds, time.process_time() - started
    print(f"Stories and repeats: {(steps['stories'] + steps['repeats']) / spent:.1%} of {spent:.0f} s")


def halves(data: Path, served: list[str]) -> tuple[list[dict], list[Embedded]]:
    """NTREX, shuffled: two languages tell each article's first half, and two its second."""
    rows = []
    for row in corpora.rows(data, "ntrex_docs"):
        if row["lang"] in served:
            half = len(lines := row["text"].split("\n")) // 2
            own = lines[:half] if served.index(row["lang"]) < 2 else lines[half:]
            rows.append(row | {"text": "\n".join(own)})
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]
    return rows, list(corpora.embed_all(Embedder(language=",".join(served)), rows))


def languages(given: argparse.Namespace) -> None:
    served = ["it", "pt", "nl", "pl"] if given.tuning else ["en", "de", "fr", "es"]
    rows, items = halves(given.data, served)
    found = run("ntrex_docs", items, ",".join(served))
    print_scores(f"NTREX in {', '.join(served)}", rows, by_transcript(rows, found.segments, found.final))


def pairs(given: argparse.Namespace) -> None:
    """How well the story score ranks SemEval's pairs of a German and an English article."""
    chosen = [
        r for r in corpora.rows(given.data, "semeval2022_pairs") if {r["lang"], r["lang2"]} == {"de", "en"}
    ]
    rows = [
        {"id": f"{place}{side}", "text": row[f"text{side}"], "lang": row[f"lang{side}"]}
        for place, row in enumerate(chosen)
        for side in ("", "2")
    ]
    found = run("semeval", corpora.embed_all(Embedder(language="en,de"), rows), "en,de")
    background, profiles = (
        DocumentFrequencies(len(found.segments[0].mean), len(found.segments)),
        defaultdict(list),
    )
    for segment in found.segments:
        profiles[segment.id].append(profile := Profile.of(segment))
        background.count(profile, 1)
    whole = [Profile.sum(profiles[row["id"]]) for row in rows]
    cosines = np.vstack(
        [background.cosines(one, [other]) for one, other in zip(whole[::2], whole[1::2], strict=True)]
    )
    nearness = [-float(row["label"]) for row in chosen]
    for title, scores in (("story score", cosines @ CROSS_LANGUAGE_WEIGHTS), ("mean vectors", cosines[:, 2])):
        print(f"{len(chosen)} pairs, {title}: Spearman {spearmanr(scores, nearness).statistic:.3f}")


def main() -> None:
    parts = {part.__name__: part for part in (events, bbc, tagesschau, cost, languages, pairs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument(
        "--tuning", action="store_true", help="use the sets that the constants were chosen on"
    )
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--episodes", type=int, default=60, help="for `cost`")
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given)


if __name__ == "__main__":
    main()
