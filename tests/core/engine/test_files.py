"""Files as users keep them, from the reader to the state: nothing is lost, and nothing counts twice."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest

from perchcast.commands import AddWatch, Delete, Mute
from perchcast.engine import arrival, offline
from perchcast.query.filters import Filter
from perchcast.query.mentions import find_mentions
from perchcast.reading import Problem, read_paths
from perchcast.records import Assignment
from perchcast.text.clock import moment
from perchcast.text.transcript import Transcript

FLOOD = [
    "The river Lenn has burst its banks and flooded the centre of Wexcombe.",
    "Three hundred homes were emptied overnight as the water kept rising.",
    "Engineers say that an old pumping station failed at the worst moment.",
]
STRIKE = "Bus drivers in Harlowe have begun a strike over pay, and commuters face long walks to work."


@pytest.fixture
def engine(open_engine, embedder):
    return open_engine(model=embedder.info)


@pytest.fixture
def load(engine, embedder):
    """Import some paths. Gives the stored ids."""

    def load(*paths, **options):
        items = list(read_paths(list(map(str, paths)), **options))
        assert not [each for each in items if isinstance(each, Problem)]
        fed = offline.feed(engine, embedder.embed(items))
        return [name for names, _ in fed for name in names]

    return load


def write(path, lines=FLOOD, first=0):
    """One recording, in the format that the suffix names. Each line takes five seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    cues = [(first + 5 * number, first + 5 * number + 5, line) for number, line in enumerate(lines)]

    def timed(mark):
        def clock(second):
            return moment(second)[11:19] + f"{mark}000"

        return "".join(
            f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1)
        )

    segments = [{"id": n, "start": a, "end": b, "text": f" {text}"} for n, (a, b, text) in enumerate(cues)]
    formats = {
        ".txt": "\n".join(lines),
        ".srt": timed(","),
        ".vtt": "WEBVTT\n\n" + timed("."),
        ".tsv": "start\tend\ttext\n" + "".join(f"{1000 * a}\t{1000 * b}\t{text}\n" for a, b, text in cues),
        ".json": json.dumps({"text": " ".join(lines), "segments": segments}),
    }
    path.write_text(formats[path.suffix])
    return path


def table(path, header, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def totals(engine, word="Wexcombe"):
    """Transcripts, airtime and mentions."""
    seconds = sum(each.airtime for each in engine.state.segments.latest(10_000))
    return len(engine.state.transcripts), round(seconds), len(find_mentions(engine.state, word))


@pytest.mark.parametrize("columns", ["id text", "id text date channel"])
def test_two_tables_numbered_from_one_keep_all_their_rows(engine, load, tmp_path, columns):
    def rows(channel, texts):
        whole = [[number, text, "2026-03-01", channel] for number, text in enumerate(texts, 1)]
        return table(tmp_path / f"{channel}.csv", columns, *(row[: len(columns.split())] for row in whole))

    files = rows("north", FLOOD[:2]), rows("south", [FLOOD[2], STRIKE])
    names = [name for file in files for name in load(file)]
    assert names[:2] == ["1", "2"] and len(set(names)) == 4
    assert load(*files) == names and len(engine.state.transcripts) == 4


def test_two_sources_may_use_one_id_and_each_corrects_its_own(engine, embedder):
    sent = [("north", FLOOD[0]), ("south", STRIKE), ("south", FLOOD[1]), ("north", FLOOD[2])]
    engine.add(
        embedder.embed([Transcript(id="late-news", source=source, text=text) for source, text in sent])
    )
    assert sorted((each.source, each.text) for each in engine.state.segments.latest(9)) == sorted(sent[2:])


def test_speakers_turns_under_one_id_are_one_transcript(engine, load, tmp_path):
    turns = [["ep7", "2026-03-01", speaker, text] for speaker, text in zip("ABA", FLOOD, strict=True)]
    assert load(
        table(tmp_path / "turns.csv", "id date speaker text", *turns, ["ep8", "2026-03-02", "A", STRIKE])
    ) == ["ep7", "ep8"]
    assert [each.text for each in engine.state.segments.of("ep7")] == ["\n".join(FLOOD)]


def test_rows_that_share_an_id_and_name_no_speaker_are_all_kept(engine, load, tmp_path):
    assert (
        len(set(load(table(tmp_path / "paragraphs.csv", "id text", *(["ep7", text] for text in FLOOD))))) == 3
    )


@pytest.mark.parametrize("suffixes", ["json srt tsv txt vtt", "txt vtt tsv srt json"])
def test_a_recognisers_five_outputs_are_one_airing_with_its_times(engine, load, tmp_path, suffixes):
    for suffix in suffixes.split():
        load(write(tmp_path / f"news_2026-03-01_0800.{suffix}"))
    assert totals(engine) == (1, 15, 1) and engine.state.segments.latest(1)[0].end == 15


def test_one_file_given_for_another_channel_and_day_is_another_airing(engine, load, tmp_path):
    file = write(tmp_path / "today.srt")
    for _ in range(2):
        load(file, source="north", time="2026-03-01")
        load(file, source="South", time="2026-03-02")
    assert totals(engine) == (2, 30, 2)
    assert [each.source for each in find_mentions(engine.state, "Wexcombe", Filter(source="south"))] == [
        "South"
    ]


def test_a_source_is_found_in_any_case_and_script(engine, load, tmp_path):
    load(write(tmp_path / "today.srt"), source="Österreich 1")
    assert len(find_mentions(engine.state, "Wexcombe", Filter(source="österreich 1"))) == 1


def test_a_second_import_adds_a_date_and_a_third_does_not_take_it_away(engine, load, tmp_path):
    [name] = load(undated := write(tmp_path / "news.srt"))
    assert load(write(tmp_path / "news_2026-03-01.srt"), undated) == [name, name]
    assert engine.state.transcripts[name].time == "2026-03-01"


@pytest.mark.parametrize("seed", range(3))
def test_importing_the_same_files_again_in_any_guise_changes_no_total(
    engine, load, tmp_path, newscasts, seed
):
    chance, suffixes = random.Random(seed), ["json", "srt", "tsv", "vtt", "txt"]
    sentences = [cue.text for item in newscasts for cue in item.transcript.cues]
    recordings = [
        (f"2026-03-0{chance.randint(1, 3)}_{8 + number:02}00", chance.sample(sentences, 4))
        for number in range(6)
    ]
    recordings.append(("2026-03-04_0800", recordings[0][1]))  # a rerun
    for time, lines in recordings:
        write(tmp_path / "first" / f"news_{time}.{chance.choice(suffixes[:-1])}", lines)
    load(tmp_path / "first")
    before = totals(engine, "the")
    assert before[0] == len(recordings)
    load(shutil.move(tmp_path / "first", tmp_path / "moved"))
    for number, (time, lines) in enumerate(chance.sample(recordings, len(recordings))):
        load(write(tmp_path / "other" / f"copy{number} of {time}.{chance.choice(suffixes)}", lines))
    assert totals(engine, "the") == before


@pytest.mark.parametrize(
    ("name", "first", "aired"),
    [
        ("north/2026-03-01/0800.srt", 0, "2026-03-01T08:00:00Z"),
        ("2026/03/01/south/late.srt", 0, "2026-03-01T00:00:00Z"),
        ("south/2026/03/01/late.srt", 0, "2026-03-01T00:00:00Z"),
        ("2020-01-01/news_2026-03-01_2000.srt", 36_000, "2026-03-01T20:00:00Z"),
        ("news_2026-03-13.srt", 86_395, "2026-03-13T23:59:55Z"),
    ],
)
def test_a_broadcast_is_charted_when_it_aired(engine, load, tmp_path, name, first, aired):
    load(write(tmp_path / name, first=first))
    [segment] = engine.state.segments.latest(5)
    assert (moment(segment.time), segment.airtime) == (aired, 15)


def test_what_follows_a_long_silence_is_a_segment_of_its_own(engine, load, tmp_path):
    rows = [
        ["2026-03-01", "08:00:00", "08:00:15", " ".join(FLOOD)],
        ["2026-03-01", "20:00:00", "20:00:08", STRIKE],
    ]
    load(table(tmp_path / "schedule.csv", "date start end text", *rows))
    found = [(moment(each.time), each.airtime) for each in engine.state.segments.latest(5)]
    assert found == [("2026-03-01T08:00:00Z", 15), ("2026-03-01T20:00:00Z", 8)]


def test_a_folders_other_documents_are_named_and_its_linked_folders_read(tmp_path):
    write(tmp_path / "elsewhere" / "a.srt")
    (folder := tmp_path / "archive").mkdir()
    for name in ("b.rtf", "c.html", "d.mp3", "e.jpg"):
        (folder / name).write_text("words")
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    items = list(read_paths([str(folder)]))
    assert [Path(each.name).name for each in items if isinstance(each, Problem)] == ["b.rtf", "c.html"]
    assert [each.full_text for each in items if not isinstance(each, Problem)] == ["\n".join(FLOOD)]


@pytest.mark.parametrize("suffix", ["txt", "srt"])
def test_a_tickers_place_names_are_words_and_no_speakers(engine, load, tmp_path, suffix):
    load(
        write(tmp_path / f"ticker.{suffix}", ["Harlowe: bus drivers strike", "Wexcombe: river floods centre"])
    )
    assert totals(engine)[2] == 1


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize("suffix", ["txt", "srt", "tsv", "json"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, encoding, suffix):
    file = write(tmp_path / f"news.{suffix}", ["Überschwemmung in Łódź", *FLOOD])
    plain = list(read_paths([str(file)]))
    file.write_bytes(f"\ufeff{file.read_text()}".encode(encoding))
    assert list(read_paths([str(file)])) == list(read_paths([str(file)], encoding="cp1252")) == plain


def test_a_long_transcript_is_stored_in_parts_that_follow_its_corrections(
    engine, embedder, newscasts, monkeypatch
):
    monkeypatch.setattr(arrival, "PART_WORDS", 700)
    texts = [item.transcript.full_text for item in newscasts[:4]]
    day, shorter = embedder.embed([Transcript(id="day", text="\n".join(each)) for each in (texts, texts[:2])])
    parts = [each for each in engine.add([day]) if isinstance(each, Assignment)]
    assert [each.id for each in parts] == ["day", *(f"day#part{n}" for n in range(2, len(parts) + 1))]
    whole = day.transcript.full_text
    assert "".join(whole[s.char_start : s.char_end] for each in parts for s in each.segments) == whole
    assert len(parts) > 2 and not engine.add([day])
    records = [each for each in engine.add([shorter]) if isinstance(each, Assignment)]
    assert [each.id for each in records] == [each.id for each in parts] and records[-1].deleted
    assert "".join(each.text for each in engine.state.segments.latest(99)) == shorter.transcript.full_text
    engine.apply(Delete(["day"]))
    assert not len(engine.state.transcripts)


def test_nothing_expires_unless_a_retention_was_chosen(engine, load, tmp_path, monkeypatch):
    load(write(tmp_path / "news.srt"))
    offline.renew(engine)
    monkeypatch.setattr("time.time", lambda: 5e9)
    for command in AddWatch("w", "Wexcombe"), Mute("story", [99]):
        offline.apply(engine, command)
    assert totals(engine) == (1, 15, 1)
