"""The JSON Schema of the output records: `python -m perchcast.schema > docs/schema.json`."""

import msgspec

from perchcast.records import Alert, Answer, Assignment, Code, Mention, Rejection, Story, Storyline, Topic


def schema() -> dict[str, object]:
    """Any record; each kind is under `$defs`. Later releases may add fields, so others are allowed."""
    kinds, definitions = msgspec.json.schema_components(
        [Assignment, Code, Topic, Story, Storyline, Mention, Alert, Answer, Rejection]
    )
    for definition in definitions.values():
        definition["required"] = list(definition["properties"])  # defaults are written out too
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Perchcast records",
        "anyOf": kinds,
        "$defs": definitions,
    }


if __name__ == "__main__":
    print(msgspec.json.format(msgspec.json.encode(schema())).decode())
