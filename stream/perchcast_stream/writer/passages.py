"""Make one transcript of some live captions."""

from collections.abc import Sequence
from typing import Any

import msgspec

from perchcast.text.transcript import (
    MAX_DEPTH,
    MAX_META_BYTES,
    NO_META,
    Cue,
    Transcript,
    json_depth,
    utc_time,
)


class Caption(msgspec.Struct, array_like=True):
    """One fragment, as the state holds it until its passage ends. `id` is its place in Kafka."""

    number: int
    id: str
    source: str
    time: float
    text: str
    language: str | None = None
    own_id: str | None = None
    speaker: str | None = None
    meta: bytes | None = None


def passage(captions: Sequence[Caption]) -> Transcript:
    """The captions are in order of time. Their cues get no ends, which the clock takes from the words."""
    began = captions[0].time
    return Transcript(
        id=min(captions, key=lambda each: each.number).id,
        cues=[Cue(each.text, round(each.time - began, 3), speaker=each.speaker) for each in captions],
        time=utc_time(began),
        source=captions[0].source,
        meta=_meta(captions),
    )


def _meta(captions: Sequence[Caption]) -> msgspec.Raw:
    """The fields that all captions' `meta` share, and under `fragments` what each has of its own."""
    first = msgspec.Raw(captions[0].meta) if captions[0].meta else NO_META
    if all(each.meta == captions[0].meta and not (each.own_id or each.speaker) for each in captions):
        return first
    metas: list[Any] = [msgspec.json.decode(each.meta or b"null") for each in captions]
    shared = {}
    if all(isinstance(each, dict) for each in metas):
        shared = {
            key: value for key, value in metas[0].items() if all(each.get(key) == value for each in metas)
        }
        shared.pop("fragments", None)
        metas = [{key: each[key] for key in each if key not in shared} or None for each in metas]
    fragments, position = [], 0
    for caption, meta in zip(captions, metas, strict=True):
        own = {"char_start": position, "id": caption.own_id, "speaker": caption.speaker, "meta": meta}
        fragments.append({key: value for key, value in own.items() if value is not None})
        position += len(caption.text) + 1
    encoded = msgspec.json.encode(shared | {"fragments": fragments})
    return (
        msgspec.Raw(encoded) if len(encoded) <= MAX_META_BYTES and json_depth(encoded) < MAX_DEPTH else first
    )
