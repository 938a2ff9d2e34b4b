import json
import random
import shutil
import time

import pytest

from harness.deployment import wait_for
from perchcast.errors import Unusable
from perchcast.state.store import State
from perchcast.text.clock import Clock
from perchcast_stream.writer.captions import Gatherer
from tests.stream import sabotage
from tests.stream.traffic import EAGER, sentence
from tests.stream.writer.records import record


@pytest.fixture
def state(tmp_path):
    with State(tmp_path, write=True) as state:
        yield state


START = 1_700_000_040
LINES = [f"line {number} of the late news" for number in range(200)]  # each takes 2.5 seconds to say


def airtime(passages):
    return sum(Clock(each).airtime(0, len(each.full_text)) for each in passages)


def gathered(state, captions):
    """The passages of one source's captions. Each caption meets a writer that has just been restarted."""
    values = [json.dumps(each).encode() if isinstance(each, dict) else each.encode() for each in captions]
    records = [record(each, key=b"one", offset=n, stamp=START * 1000 + n) for n, each in enumerate(values)]
    records.append(record(b"much later", key=b"one", offset=len(records), stamp=1))
    return [passage for each in records for passage in Gatherer(state, ["en"]).add(each)]


def timed(times):
    return [{"text": line, "time": START + times(number)} for number, line in enumerate(LINES)]


@pytest.mark.parametrize(
    "captions",
    [
        pytest.param(LINES, id="a burst"),
        pytest.param([line for line in LINES for _ in range(2)], id="a burst, each line twice"),
        pytest.param(timed(lambda number: 0), id="a stuck clock"),
        pytest.param(timed(lambda number: 2.5 * number // 60 * 60), id="times to the minute"),
        pytest.param(
            [each for each in timed(lambda number: 2.5 * number) for _ in range(2)], id="each line twice"
        ),
        pytest.param(
            sorted(
                timed(lambda n: 2.5 * n),
                key=lambda each: each["time"] + random.Random(each["time"]).uniform(0, 6),
            ),
            id="out of order",
        ),
    ],
)
def test_captions_keep_their_words_order_and_airtime_however_they_are_sent(state, captions):
    passages = gathered(state, captions)
    assert [cue.text for each in passages for cue in each.cues] == LINES
    assert airtime(passages) == pytest.approx(2.5 * len(LINES), rel=0.03)


def test_a_short_line_that_is_said_twice_counts_twice(state):
    assert [each.full_text for each in gathered(state, ["No.", "No.", "Thank you.", "Thank you."])] == [
        "No.\nNo.\nThank you.\nThank you."
    ]


def test_a_passage_keeps_its_fragments_ids_speakers_and_meta(state):
    captions = [
        {"text": text, "id": f"f{n}", "speaker": speaker, "meta": {"show": "Late", "n": n}}
        for n, (speaker, text) in enumerate([("Ann", "Good evening"), ("Bo", "Hello")])
    ]
    [passage] = gathered(state, captions)
    assert [cue.speaker for cue in passage.cues] == ["Ann", "Bo"]
    assert json.loads(bytes(passage.meta)) == {
        "show": "Late",
        "fragments": [
            {"char_start": 0, "id": "f0", "speaker": "Ann", "meta": {"n": 0, "speaker": "Ann"}},
            {"char_start": 13, "id": "f1", "speaker": "Bo", "meta": {"n": 1, "speaker": "Bo"}},
        ],
    }


def test_a_pause_ends_a_passage_of_its_own_source_only(state):
    gatherer = Gatherer(state, ["en"])
    heard = [(b"one", b"good", 1), (b"two", b"other", 2), (b"one", b"evening", 3), (b"one", b"later", 60)]
    (passage,) = [
        passage
        for offset, (source, text, second) in enumerate(heard)
        for passage in gatherer.add(record(text, key=source, offset=offset, stamp=second * 1000))
    ]
    assert (passage.id, passage.source, passage.time) == ("topic-0-0", "one", "1970-01-01T00:00:01Z")
    assert [(cue.text, cue.start) for cue in passage.cues] == [("good", 0), ("evening", 2)]
    assert state._db.value("SELECT count(*) FROM notes WHERE key GLOB 'caption/*'") == 2


def test_a_source_that_never_pauses_still_gives_passages(state):
    gatherer = Gatherer(state, ["en"])
    passages = [each for n in range(300) for each in gatherer.add(record(b"some more of %03d" % n, offset=n))]
    assert len(passages) == 5 and all(200 < len(each.full_text.split()) < 300 for each in passages)


def test_ever_new_sources_do_not_fill_the_state(state):
    gatherer = Gatherer(state, ["en"])
    ended = sum(len(gatherer.add(record(b"hello", key=b"%d" % n, offset=n))) for n in range(2500))
    assert ended == 500 and state._db.value("SELECT count(*) FROM notes") == 2500


@pytest.mark.parametrize(
    ("value", "key", "reason"),
    [
        (b"x" * 10_001, b"one", "too_large"),
        (b"hello", b"x" * 513, "too_large"),
        (b"hello", b"\xff", "not_utf8"),
        (json.dumps({"text": "hallo", "language": "qz"}).encode(), b"one", "wrong_language"),
    ],
)
def test_a_bad_caption_changes_nothing(state, value, key, reason):
    with pytest.raises(Unusable) as raised:
        Gatherer(state, ["en"]).add(record(value, key=key))
    assert raised.value.reason == reason and not state._db.value("SELECT count(*) FROM notes")


def test_no_caption_is_lost_or_doubled_when_the_writer_and_its_folder_are(deployment):
    spoken = {
        source: " ".join(map(sentence, range(n, n + 6))).split() for n, source in ((0, "one"), (20, "two"))
    }

    stamp = int(time.time() * 1000)  # an old one would be past the broker's retention

    def speak(part):
        for source, words in spoken.items():
            for word in words[part]:
                deployment.send(word, source, deployment.captions, timestamp=stamp)
        deployment.drain()

    service = deployment.serve(start=sabotage.with_(sabotage.short_caption_pause, 3600))
    deployment.send(b"\xff", "one", deployment.captions)
    speak(slice(20))
    assert not deployment.records("passages")
    service.kill()
    service.ended()
    shutil.rmtree(deployment.state)

    deployment.serve(*EAGER, start=sabotage.with_(sabotage.short_caption_pause, 2))
    speak(slice(20, None))

    def gathered():
        passages = deployment.records("passages")
        return {s: [c["text"] for p in passages if p["source"] == s for c in p["cues"]] for s in spoken}

    wait_for(lambda: sum(map(len, gathered().values())) >= sum(map(len, spoken.values())), "the passages")
    assert gathered() == spoken
    assigned = deployment.assigned(len(deployment.records("passages")))
    assert {each["source"] for each in assigned.values()} == spoken.keys()
    assert [each["origin"]["topic"] for each in deployment.records("rejected")] == [deployment.captions]


def test_a_lone_caption_has_a_length_and_keeps_its_date_however_late(state):
    gatherer = Gatherer(state, ["en"])
    gatherer.add(record(json.dumps({"text": "three short words", "time": "9999-01-01"}).encode()))
    (passage,) = gatherer.add(record(b"next", offset=1))
    assert (passage.time, airtime([passage])) == ("9999-01-01T00:00:00Z", 1.25)


def languages_of(gatherer, source, *captions):
    """Each caption comes after a pause, and one more ends the last."""
    values = [json.dumps(each).encode() if isinstance(each, dict) else each.encode() for each in captions]
    records = [
        record(each, key=source, offset=n, stamp=n * 60_000 + 1) for n, each in enumerate([*values, b"."])
    ]
    return [passage.language for each in records for passage in gatherer.add(each)][-len(captions) :]


def test_an_untagged_passage_leans_on_its_sources_earlier_language_also_after_a_restart(state):
    german, english = "Der Bundestag hat über den Haushalt beraten.", "The government has put off the vote."
    gatherer = Gatherer(state, ["en", "de", "fr"])
    assert languages_of(gatherer, b"one", german, "Manchester United") == ["de", "de"]
    assert languages_of(gatherer, b"two", english, "Manchester United") == ["en", "en"]
    restarted = Gatherer(state, ["en", "de", "fr"])
    assert languages_of(restarted, b"one", "Manchester United", english) == ["de", "en"]


def test_a_passage_keeps_its_captions_tag_and_a_foreign_one_gets_its_own(state):
    polish = "Rząd przyjął dziś projekt budżetu na przyszły rok, a opozycja zapowiedziała głosowanie przeciw."
    tagged = {"text": "The government has put off the vote.", "language": "de-AT"}
    assert languages_of(Gatherer(state, ["en", "de"]), b"one", tagged, polish) == ["de", "pl"]


def test_another_tag_ends_a_passage(state):
    gatherer = Gatherer(state, ["en", "de"])
    captions = [
        {"text": "a"},
        {"text": "b", "language": "de"},
        {"text": "c"},
        {"text": "d", "language": "en"},
    ]
    (passage,) = [p for each in captions for p in gatherer.add(record(json.dumps(each).encode()))]
    assert (passage.full_text, passage.language) == ("a\nb\nc", "de")
