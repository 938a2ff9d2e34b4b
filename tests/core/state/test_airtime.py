import random
from collections import Counter

import pytest

from perchcast.state.groups import StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import moment
from perchcast.text.zones import DAY

SOURCES, CATEGORIES, TOPICS = [None, "", "-1", "north"], [None, "-1", "Sport"], [None, 0, 1]


def change(state, chance, number):
    """One of each way in which the engine writes segments and stories."""
    name, source, time = f"t{number}", chance.choice(SOURCES), chance.randrange(-12, 12) * DAY / 4
    state.transcripts.put([TranscriptRow(name, number, b"", 0, 0, None, source, time)])
    rows = [
        SegmentRow(
            2 * number + n, name, time + n, source, None, n, 1, None, None, 0.1 * number, b"", b"", "", ""
        )
        for n in range(2)
    ]
    state.segments.put(rows)
    for row in rows + state.segments.many([chance.randrange(2 * number)]):
        row.topic, row.category = chance.choice(TOPICS), chance.choice(CATEGORIES)
        row.story = chance.randrange(number // 3 + 1)
        state.segments.save([row], "topic", "category", "story")
    state.stories.put(
        [StoryRow(chance.randrange(number), routine=chance.choice([None, "filler", "weather"]))]
    )
    if chance.random() < 0.3:
        state.stories.move_segments([(chance.randrange(number), chance.randrange(number))])
        state.transcripts.delete([f"t{chance.randrange(number)}"])


@pytest.mark.parametrize("seed", range(3))
def test_the_running_totals_equal_a_sum_over_the_segments(tmp_path, seed):
    chance = random.Random(seed)
    with State(tmp_path, write=True) as state:
        for number in range(1, 120):
            change(state, chance, number)
        segments = state.segments.latest(1000)
        routine = {row.id: row.routine for row in state.stories.many(range(120))}
        for _ in range(60):
            since, until = (chance.choice([None, chance.randrange(-8, 8) * DAY / 2]) for _ in range(2))
            source, category = chance.choice(SOURCES), chance.choice([None, *CATEGORIES])
            sources = None if source is None else (source,)
            selection = Selection(
                since=since, until=until, sources=sources, categories=category and (category,)
            )
            chosen = [
                each
                for each in segments
                if (since is None or each.time >= since)
                and (until is None or each.time < until)
                and source in (None, each.source)
                and category in (None, each.category)
            ]
            expected = Counter()
            for each in chosen:
                expected[moment(each.time)[:10], each.topic, each.source, routine.get(each.story)] += (
                    each.airtime
                )
            totals = state.airtime.totals(selection, "day", "topic")
            assert {total[:4]: total.seconds for total in totals} == pytest.approx(expected)
            assert state.airtime.segments_by_day(selection) == Counter(e.time // DAY * DAY for e in chosen)
            days = state.segments.numbers_by_day(selection)
            assert {number: day for day in days for number in days[day]} == {
                each.segment: each.time // DAY * DAY for each in chosen
            }
            assert state.airtime.count_transcripts(selection) == len({each.id for each in chosen})
        state.transcripts.delete({each.id for each in segments})
        assert state._db.value("SELECT count(*) FROM totals") == 0
