import msgspec
import pytest

from harness.invented import MODEL
from perchcast.errors import PerchcastError
from perchcast_stream.envelopes import Envelope, Link
from perchcast_stream.kafka.layout import CHUNK_BYTES
from perchcast_stream.writer.chains import Chain, Chains
from tests.stream.writer.records import record


def chunks(start, end, payload=b"", *, stamp=1, model=MODEL.tag, partition=0, topic_id=""):
    link = Link("in", partition, start, end, stamp, "transcript", model, topic_id=topic_id)
    return list(Envelope(link, payload).records())


def taken(chains, sent, first=0):
    records = [
        record(value, offset=offset, headers=headers) for offset, (value, headers) in enumerate(sent, first)
    ]
    return [envelope.payload for envelope in map(chains.take, records) if envelope]


@pytest.fixture
def chains():
    return Chains({}, MODEL, skip_lost=False)


def test_a_replay_does_not_undo_a_correction(chains):
    assert taken(chains, chunks(0, 1, b"A") + chunks(1, 2, b"B") + chunks(0, 1, b"A")) == [b"A", b"B"]
    assert chains.replays == 1


def test_each_partition_has_a_chain_of_its_own(chains):
    assert taken(chains, chunks(0, 1, b"A") + chunks(0, 1, b"B", partition=1)) == [b"A", b"B"]


def test_offsets_that_were_compacted_away_between_two_attempts_break_nothing(chains):
    first_attempt = chunks(0, 1, b"A") + chunks(1, 2, b"B")
    assert taken(chains, first_attempt + chunks(0, 5, b"C")) == [b"A", b"B", b"C"]


def test_interleaved_attempts_give_one_whole_transcript_even_over_a_restart(chains):
    one, other = (bytes([byte]) * (2 * CHUNK_BYTES + 1) for byte in b"12")
    first, second = chunks(0, 1, one), chunks(0, 1, other)
    sent = [*chunks(0, 1, b"A", partition=1), first[0], second[0], first[1], second[1], second[2], first[2]]
    assert taken(chains, sent[:5]) == [b"A"]
    assert chains.resume_from(5) == 1

    restarted = Chains(chains.reached, MODEL, skip_lost=False)
    assert taken(restarted, sent[1:], 1) == [other]
    assert restarted.resume_from(7) == 7


def test_abandoned_attempts_are_not_held_without_limit(chains):
    taken(chains, [chunks(0, 1, bytes(CHUNK_BYTES + 1))[0] for _ in range(20)])
    assert chains.resume_from(20) > 10


@pytest.mark.parametrize(
    ("then", "said"),
    [
        (chunks(5, 6, b"B"), "offsets 2 to 4 of in partition 0"),
        (chunks(0, 1, b"B", stamp=2), "created anew"),
        (chunks(2, 3, b"B", model="other"), "another model"),
        ([(b"B", [])], "not from a worker"),
    ],
)
def test_what_cannot_follow_stops_the_stage_unless_it_may_skip(chains, then, said):
    with pytest.raises(PerchcastError, match=f"{said}.*--skip-lost"):
        taken(chains, chunks(0, 2, b"A") + then)
    lenient = Chains({}, MODEL, skip_lost=True)
    assert taken(lenient, chunks(0, 2, b"A") + then + chunks(6, 7, b"C"))[-1] == b"C"


def test_a_topic_with_a_new_id_is_reported_once_and_read_from_its_start_in_every_partition(chains):
    old = chunks(0, 5, b"A", stamp=9, topic_id="old") + chunks(0, 5, b"B", partition=1, topic_id="old")
    new = chunks(0, 1, b"C", topic_id="new")
    with pytest.raises(PerchcastError, match=r"created anew.*--skip-lost"):
        taken(chains, old + new)
    assert taken(Chains(chains.reached, MODEL, skip_lost=True), new) == [b"C"]

    stored = msgspec.json.decode(msgspec.json.encode(chains.reached), type=dict[str, Chain])
    later = old + chunks(0, 1, b"D", partition=1, topic_id="new") + new
    assert taken(Chains(stored, MODEL, skip_lost=False), later) == [b"D"]


def test_a_chain_that_was_stored_without_an_id_takes_the_first_that_comes():
    chains = Chains(msgspec.convert({"in/0": [2, 1]}, dict[str, Chain]), MODEL, skip_lost=False)
    sent = chunks(1, 2, b"A", topic_id="one") + chunks(2, 3, b"B", topic_id="one") + chunks(3, 4, b"C")
    assert taken(chains, sent) == [b"B", b"C"]
    with pytest.raises(PerchcastError, match="created anew"):
        taken(chains, chunks(4, 5, b"D", topic_id="two"))


def test_vectors_are_taken_whichever_languages_their_worker_served(chains):
    assert taken(chains, chunks(0, 1, b"A", model=f"{MODEL.fingerprint}/de,fr")) == [b"A"]
