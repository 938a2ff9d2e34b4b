import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

from harness import invented
from perchcast.engine import offline
from perchcast.records import Origin, Rejection
from perchcast.schema import schema

PUBLISHED = json.loads((Path(__file__).parents[2] / "docs/schema.json").read_text())


def test_the_published_schema_is_the_generated_one():
    assert json.loads(msgspec.json.encode(schema())) == PUBLISHED


def test_every_kind_of_record_passes_and_fails_without_any_one_field(open_engine):
    items = [*invented.stream([0, 1, 2], 300), *invented.stream([3], 6, 300), invented.transcript("empty")]
    records = [
        each for _, records in offline.feed(open_engine(recluster_every=200), items) for each in records
    ]
    records.append(
        Rejection(tree_id="t", reason="tombstone", detail="", origin=Origin("in", 0, 1), original=b"x")
    )
    kinds = {(type(each).__name__, getattr(each, "status", None)): each for each in records}
    assert len(kinds) == 8
    for (name, _), record in kinds.items():
        validator = jsonschema.Draft202012Validator({"$defs": PUBLISHED["$defs"], "$ref": f"#/$defs/{name}"})
        sent = json.loads(msgspec.json.encode(record))
        validator.validate(sent)
        for field in sent:
            with pytest.raises(jsonschema.ValidationError):
                validator.validate({key: value for key, value in sent.items() if key != field})
