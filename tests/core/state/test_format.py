"""Each fixture was written by the release that introduced its format, and is never written again."""

import json
import tarfile
from pathlib import Path

import msgspec
import pytest

from perchcast import batch
from perchcast.records import Assignment, Code
from perchcast.search import queries
from perchcast.search.finding import Finder
from perchcast.state import published
from perchcast.state.database import FORMAT, Database
from perchcast.state.snapshots import snapshots
from tests import invented


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    """A state, the journal entry that follows it, and what both must come to."""
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        for member in archive:
            (tmp_path / member.name).parent.mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    with Database(tmp_path / "state", write=True) as db:
        db.apply((tmp_path / "journal-entry").read_bytes())
        db.commit()
    return json.loads((tmp_path / "expected.json").read_text())


def test_a_stored_state_opens_whole_and_goes_on(stored, open_engine):
    engine = open_engine(topics=3, retention_days=36_500)
    assert len(snapshots(engine.db.folder)) == 1  # a writer deletes one that it cannot read
    assert engine.tree_id == stored["tree_id"]
    assert [engine.tree.parent(node) for node in range(engine.tree.nodes)] == stored["parents"]
    for kind in (published.topics, published.stories):
        for found, expected in zip(kind(engine.db), stored[kind.__name__], strict=True):
            assert msgspec.to_builtins(found).items() >= expected.items()
    hits = Finder().find(engine.db, queries.like(engine.db, "0-0"), limit=5)
    assert [hit.id[:2] for hit in hits] == ["0-"] * 5

    assert engine.add(invented.stream([0], 1)) == []
    records = engine.add(invented.stream([0, 1, 2], 3, start=1000))
    assert [each.topic for each in records if isinstance(each, Assignment)] == stored["assigned"]
    assert min(each.revision for each in records if isinstance(each, Code)) > stored["revision"]
    assert {each.topic for each in batch.renew(engine)} == set(stored["assigned"])
