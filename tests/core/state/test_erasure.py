import msgspec
import numpy as np
import pytest

from harness import invented
from perchcast import commands
from perchcast.engine import offline
from perchcast.records import Story, Topic
from perchcast.state.packing import _deflate
from perchcast.state.store import FILE, State

WORD = 8  # an invented word and its space
SEGMENT = 18 * WORD


def runs(text):
    return {text[start : start + 6 * WORD - 1].encode() for start in range(0, len(text) - 5 * WORD, WORD)}


def readable(folder, texts):
    """The texts' runs that stand in the files, and the texts that stand there compressed."""
    stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    segments = {text[start : start + SEGMENT] for text in texts for start in range(0, len(text), SEGMENT)}
    packed = {_deflate(segment.encode()) for segment in segments}
    return [run for run in packed.union(*map(runs, texts)) if run in stored]


@pytest.fixture
def items():
    random = np.random.default_rng(0)
    return [invented.transcript(f"t{n}", *random.integers(6, size=random.integers(1, 4))) for n in range(400)]


def test_no_file_keeps_a_deleted_text_nor_does_a_state_rebuilt_from_the_journal(open_engine, tmp_path, items):
    engine = open_engine()
    list(offline.discover(engine, items))
    (tmp_path / "rebuilt").mkdir()
    engine.state.copy_to(tmp_path / "rebuilt" / FILE)
    quoted = [example.id for topic in engine.state.topics.all() for example in topic.examples]
    texts = {item.transcript.id: item.transcript.text for item in items}
    gone = {name: texts[name] for name in [*quoted, *list(texts)[::7]]}
    assert all(readable(engine.state.folder, [text]) for text in gone.values())
    records = engine.apply(commands.Delete(list(gone)))
    entry = engine.state.journal_entry()
    engine.state.commit()
    assert not readable(engine.state.folder, gone.values())
    sent = msgspec.json.encode([each for each in records if isinstance(each, Story | Topic)])
    assert not [run for text in gone.values() for run in runs(text) if run in sent]
    with State(tmp_path / "rebuilt", write=True) as rebuilt:
        rebuilt.replay(entry)
        rebuilt.commit()
        assert not readable(rebuilt.folder, gone.values())


def test_a_reader_delays_the_erasure_and_never_the_writer(open_engine, items):
    engine = open_engine()
    list(offline.discover(engine, items[:20]))
    folder, text = engine.state.folder, [items[0].transcript.text]
    with State(folder) as reader:
        reader.freeze()
        assert len(reader.transcripts) == 20
        engine.apply(commands.Delete(["t0"]))
        engine.state.commit()
        assert readable(folder, text)
    engine.state.scrub()
    assert not readable(folder, text)
