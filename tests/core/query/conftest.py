import msgspec
import pytest

from harness.engines import OpenEngine
from perchcast.engine import offline
from perchcast.query.filters import Filter
from perchcast.query.search import queries
from perchcast.query.search.ranking import Finder
from perchcast.settings import Settings
from perchcast.state.store import State
from perchcast.text.transcript import Transcript


class Archive:
    """A state that a test writes to and searches, with one finder throughout, as a server has."""

    def __init__(self, folder, embedder):
        self.embedder, self.finder = embedder, Finder()
        self.state = State(folder, write=True)
        self.engine = OpenEngine(self.state, Settings(topics=6), embedder.info)
        self.state.commit()

    def add(self, name, text=None, **fields):
        self.engine.run_background_step()
        self.engine.add(self.embedder.embed([Transcript(id=name, text=text, **fields)]))
        self.state.commit()

    def search(self, text, by="meaning", at=None, limit=10, **where):
        query = queries.build(self.state, text, by, lambda: self.engine.tree, lambda: self.embedder, at)
        return self.finder.find(self.state, query, Filter(**where), limit)

    def page(self, text, by="meaning", at=None, offset=0, limit=10):
        query = queries.build(self.state, text, by, lambda: self.engine.tree, lambda: self.embedder, at)
        return self.finder.page(self.state, query, None, offset, limit)

    def ids(self, *arguments, **named):
        return [hit.id for hit in self.search(*arguments, **named)]

    def merge(self, topic, heir):
        record = next(each for each in self.state.topics.live() if each.topic == topic)
        merged = msgspec.structs.replace(record, merged_into=heir, retired=record.generation + 1)
        self.state.topics.put([merged])


@pytest.fixture
def archive(tmp_path, embedder):
    """An empty state."""
    made = Archive(tmp_path, embedder)
    with made.state:
        yield made


@pytest.fixture(scope="session")
def _discovered(tmp_path_factory, embedder, newscasts):
    made = Archive(tmp_path_factory.mktemp("newscasts"), embedder)
    with made.state:
        list(offline.discover(made.engine, newscasts))
        yield made


@pytest.fixture
def news(_discovered):
    """The invented newscasts with their topics. What a test writes to the database is undone."""
    _discovered.state._db.query("SAVEPOINT test")
    yield _discovered
    _discovered.state._db.query("ROLLBACK")
