import msgspec
import pytest

from perchcast import batch
from perchcast.engine import Engine
from perchcast.search import queries
from perchcast.search.filters import Filter
from perchcast.search.finding import Finder
from perchcast.settings import Settings
from perchcast.state import published
from perchcast.state.database import Database
from perchcast.text.transcript import Transcript


class Archive:
    """A state that a test writes to and searches, with one finder throughout, as a server has."""

    def __init__(self, folder, embedder):
        self.embedder, self.finder = embedder, Finder()
        self.db = Database(folder, write=True)
        self.engine = Engine(self.db, Settings(topics=6), embedder.info)
        self.db.commit()

    def add(self, name, text=None, **fields):
        self.engine.add(self.embedder.embed([Transcript(id=name, text=text, **fields)]))
        self.db.commit()

    def search(self, text, by="meaning", at=None, limit=10, **where):
        query = queries.build(self.db, text, by, lambda: self.engine.tree, lambda: self.embedder, at)
        return self.finder.find(self.db, query, Filter(**where), limit)

    def ids(self, *arguments, **named):
        return [hit.id for hit in self.search(*arguments, **named)]

    def merge(self, topic, heir):
        record = next(each for each in published.topics(self.db) if each.topic == topic)
        merged = msgspec.structs.replace(record, merged_into=heir, retired=record.generation + 1)
        self.db.write("topic", [(topic, msgspec.json.encode(merged))])


@pytest.fixture
def archive(tmp_path, embedder):
    """An empty state."""
    made = Archive(tmp_path, embedder)
    with made.db:
        yield made


@pytest.fixture(scope="session")
def _discovered(tmp_path_factory, embedder, newscasts):
    made = Archive(tmp_path_factory.mktemp("newscasts"), embedder)
    with made.db:
        list(batch.discover(made.engine, newscasts))
        yield made


@pytest.fixture
def news(_discovered):
    """The invented newscasts with their topics. What a test writes to the database is undone."""
    _discovered.db.query("SAVEPOINT test")
    yield _discovered
    _discovered.db.query("ROLLBACK")
