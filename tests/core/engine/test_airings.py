import random
from dataclasses import replace

import pytest

from harness import invented
from perchcast.engine import offline
from perchcast.text.transcript import Transcript

FILE, DAY = "today.srt@3710f1ce133b", "2026-03-01"


def programme(number, *, name=FILE, edit=0.0, **fields):
    """With `edit`, that share of its words is changed."""
    item = invented.transcript(name, *range(10 * number, 10 * number + 4), seed=number)
    chance = random.Random(0)
    text = " ".join("x" * len(word) if chance.random() < edit else word for word in item.words)
    return invented.Embedded(
        Transcript(id=name, text=text, **fields), item.words, item.vectors, item.segments
    )


def table(*numbers):
    return [programme(number, name=f"week.csv@98ac0611bef7#{row}") for row, number in enumerate(numbers, 1)]


@pytest.fixture
def engine(open_engine):
    return open_engine()


def discover(engine, *items):
    return [each.id for each in offline.discover(engine, items)]


def text_of(engine, name):
    return "".join(segment.text for segment in engine.state.segments.of(name))


def test_tomorrows_programme_under_todays_path_erases_nothing(engine):
    today, tomorrow, later = discover(engine, *map(programme, range(3)))
    assert today == FILE and tomorrow.startswith(f"{FILE}~") and later.startswith(f"{FILE}~")
    assert [text_of(engine, name) for name in (today, tomorrow, later)] == [
        programme(number).transcript.text for number in range(3)
    ]
    assert not engine.add(list(map(programme, range(3))))


@pytest.mark.parametrize("number", range(3))
def test_a_light_edit_corrects_the_programme_that_it_is_of(engine, number):
    names = discover(engine, *(programme(each, time=DAY) for each in range(3)))
    edited = programme(number, edit=0.08, time=DAY)
    assert discover(engine, edited) == [names[number]]
    assert text_of(engine, names[number]) == edited.transcript.text != programme(number).transcript.text
    assert not engine.add([edited]) and len(engine.state.transcripts) == 3


def test_a_later_programme_can_be_corrected_once_the_first_has_expired(engine):
    first, second = discover(engine, programme(0, time=DAY), programme(1, time=DAY))
    engine.state.transcripts.delete([first])
    assert discover(engine, programme(1, edit=0.08, time=DAY)) == [second]


@pytest.mark.parametrize("times", [(None, None), (None, DAY), (DAY, None)])
def test_an_undated_file_never_erases_the_one_before_it(engine, times):
    bulletins = programme(0, time=times[0]), programme(0, edit=0.02, time=times[1])
    names = discover(engine, *bulletins)
    assert [text_of(engine, name) for name in names] == [each.transcript.text for each in bulletins]
    assert not engine.add(bulletins)


def test_a_bulletin_of_another_hour_is_new_however_alike(engine):
    early, late = programme(0, time="2026-03-01T06:00Z"), programme(0, edit=0.05, time="2026-03-01T07:00Z")
    assert len(discover(engine, early, late)) == 2
    assert discover(engine, programme(0, edit=0.1, time="2026-03-01T07:00+01:00")) == [FILE]


def test_an_id_that_its_sender_chose_is_always_corrected(engine):
    assert discover(engine, programme(0, name="news"), programme(1, name="news")) == ["news"]


@pytest.mark.parametrize("rows", [(3, 0, 1, 2), (1, 2, 3), (0, 3, 1, 2), (0, 1, 2, 3)])
def test_rows_that_move_in_a_table_are_neither_lost_nor_doubled(engine, rows):
    names = discover(engine, *table(0, 1, 2))
    again = discover(engine, *table(*rows))
    assert [name for name, row in zip(again, rows, strict=True) if row < 3] == [
        names[r] for r in rows if r < 3
    ]
    assert len(engine.state.transcripts) == 4


def test_equal_rows_of_one_table_are_each_a_transcript(engine):
    assert len(discover(engine, *table(0, 0, 1))) == 3


@pytest.mark.parametrize(
    ("old", "new", "is_correction"),
    [
        ("Storm hits coast", "Storms hit coast", True),
        ("Storm hits coast", "STORM HITS COAST.", True),
        ("Storm hits coast", "Storm hits coast and closes the harbour for a second day", True),
        ("Storm hits coast", "Bank cuts rates", False),
        ("Good evening. A storm hits the coast.", "Good evening. The bank cuts its rates.", False),
        ("Storm hits coast", "", False),
        ("", "Storm hits coast", True),
    ],
)
def test_short_texts(embedder, open_engine, tmp_path, old, new, is_correction):
    engine = open_engine(tmp_path / "real", embedder.info)
    engine.add(embedder.embed([Transcript(id=FILE, text=text, time=DAY) for text in (old, new)]))
    assert len(engine.state.transcripts) == 2 - is_correction


def as_in_format_1(engine, name):
    row = engine.state.transcripts[name]
    row.details = None
    engine.state.transcripts.save([row], "details")


def test_an_archive_of_format_1_is_a_duplicate_until_it_is_given_a_source_or_a_time(engine):
    engine.add([programme(0)])
    for given in ({"source": "north"}, {"time": "2026-03-01T22:00"}):
        as_in_format_1(engine, FILE)
        assert not engine.add([programme(0)])
        assert engine.add([programme(0, **given)]) and len(engine.state.transcripts) == 1


def test_a_dated_file_that_format_1_read_with_its_markup_is_corrected(engine):
    spoken = programme(0, time=DAY)
    noisy = Transcript(id=FILE, text=programme(1).transcript.text + " " + spoken.transcript.text, time=DAY)
    engine.add([replace(spoken, transcript=noisy)])
    as_in_format_1(engine, FILE)
    assert discover(engine, programme(2, time=DAY), spoken)[1] == FILE
