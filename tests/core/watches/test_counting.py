import random

import pytest

from harness.engines import watch_mentions
from perchcast.commands import Delete
from perchcast.query import scanning as archive
from perchcast.query import watch_counts as counting
from perchcast.query.filters import Filter
from perchcast.query.watch_counts import WatchCount, WatchCounter
from perchcast.state.selection import EVERYTHING
from perchcast.text.transcript import Cue
from perchcast.watches.matcher import Matcher

WORDS = ["ferry", "ferry fire", "harbour", "Skelvane", "Skelvain", "calm"]
QUERIES = ["ferry", '"ferry fire"', "harbour NOT calm", "Skelvane~"]


@pytest.mark.parametrize("seed", range(3))
def test_a_counter_that_is_kept_agrees_with_mentions_through_every_change(desk, seed, monkeypatch):
    monkeypatch.setattr(archive, "_SEGMENTS_AT_ONCE", 4)  # so that both the index and a scan serve
    monkeypatch.setattr(counting, "_SEGMENTS_KEPT", 30)
    chance, counter, seen = random.Random(seed), WatchCounter(), 0
    desk.watches.put("first", "ferry")
    for _ in range(60):
        name, change = f"news-{chance.randrange(8)}", chance.random()
        if change < 0.1:
            desk.watches.put(chance.choice(["first", "second"]), chance.choice(QUERIES))
        elif change < 0.2:
            desk.engine.apply(Delete([name]))
        elif change < 0.6:
            cues = [Cue(" | ".join(chance.sample(WORDS, 2)), 600 * n, 600 * n + 5) for n in range(4)]
            desk.air(name, cues=cues, time=f"2026-03-01T0{chance.randrange(3)}:00Z")
        since = f"2026-03-01T0{chance.randrange(3)}:{chance.choice([15, 25])}Z"
        where = chance.choice([Filter(), Filter(since=since), Filter(until=since)])
        for count in counter.count(desk.state, where.selection(desk.state)):
            found = list(watch_mentions(desk.state, count.watch, where))
            assert (count.mentions, count.transcripts) == (len(found), len({each.id for each in found}))
            seen += count.mentions
    assert seen > 100


def test_a_second_count_reads_only_what_is_new(desk, monkeypatch):
    counter, read, match = WatchCounter(), [], Matcher.match
    desk.air("old", "The ferry is late.")
    desk.watches.put("ferry", "ferry")
    counter.count(desk.state, EVERYTHING)
    desk.air("new", "The ferry has come. | It is the last ferry.")
    monkeypatch.setattr(Matcher, "match", lambda self, run: read.append(run[0].id) or match(self, run))
    assert counter.count(desk.state, EVERYTHING) == [WatchCount("ferry", 3, 2)]
    assert read == ["new"]
