import msgspec
import numpy as np
import pytest

from harness import invented
from harness.engines import watch_mentions
from perchcast.query.filters import Filter
from perchcast.query.mentions import find_mentions
from perchcast.query.saved_watches import SavedWatch, check_watch
from perchcast.records import Mention
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedded import Embedded


class Desk:
    """An engine with watches. A text needs no model, and is cut into segments at each `|`."""

    def __init__(self, engine, embedder=None):
        self.engine, self.state, self.texts = engine, engine.state, {}
        self.watches = engine._watches
        self.watches._embedder = embedder

    def air(self, name, text=None, is_passage=False, **fields):
        """The mentions that are published."""
        cues = fields.get("cues")
        parts = (text or "\n".join(cue.text for cue in cues)).replace("|", " |").split("|")
        for cue in cues or []:
            cue.text = cue.text.replace("|", " ")
        transcript = Transcript(id=name, text=None if cues else "".join(parts), **fields)
        self.texts[name] = transcript.full_text
        starts = np.cumsum([0, *map(len, parts[:-1])])
        vectors = invented.transcript(name, *range(len(parts))).vectors[::18]
        cuts = np.column_stack([range(len(parts)), starts]).astype(np.int32)
        return self.add([Embedded(transcript, ["word"] * len(parts), vectors, cuts, is_passage=is_passage)])

    def add(self, items):
        return [record for record in self.engine.add(items) if isinstance(record, Mention)]

    def find(self, query, **where):
        return list(find_mentions(self.state, query, Filter(**where)))

    def said(self, query, text):
        """The matching words, on which the stream and the archive must agree."""
        check_watch("said", query)
        self.watches.restore(SavedWatch("said", query))
        name = f"text-{len(self.texts)}"
        pushed = self.air(name, text)
        assert pushed == [each for each in watch_mentions(self.state, "said") if each.id == name]
        unnamed = [msgspec.structs.replace(each, watch=None) for each in pushed]
        assert unnamed == [each for each in self.find(query) if each.id == name]
        return [
            each.words if "…" in each.words else self.texts[name][each.char_start : each.char_end]
            for each in pushed
        ]


@pytest.fixture
def open_desk(open_engine):
    return lambda embedder=None, **named: Desk(open_engine(**named), embedder)


@pytest.fixture
def desk(open_desk):
    return open_desk()
