"""Compare what a `read_committed` reader sees, and the final state, with what was sent."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from harness.deployment import Deployment
from perchcast.records import Topic
from perchcast.state.snapshots import load_tree
from perchcast.state.store import State
from tests.faults import desk, warehouse
from tests.faults.traffic import Traffic

_TABLES = (
    "leaves",
    "transcripts",
    "segments",
    "contents",
    "totals",
    "topics",
    "stories",
    "storylines",
    "names",
    "edits",
    "alerts",
    "arrays",
    "placements",
    "deletions",
    "erasures",
    "chances",
)


def problems(deployment: Deployment, traffic: Traffic, folder: Path) -> Iterator[str]:
    """Every way in which a message was lost, doubled or reordered, a code went stale or a story changed."""
    seen = {
        part: deployment.records(part) for part in ("assignments", "codes", "rejected", "topics", "passages")
    }
    versions = traffic.versions | {
        passage["id"]: ["\n".join(cue["text"] for cue in passage["cues"])] for passage in seen["passages"]
    }
    assignments, codes = _by_id(seen["assignments"]), _by_id(seen["codes"])
    texts = {
        (name, code["revision"]): text
        for name, own in (versions | {name: [text] for name, text in traffic.desk.doomed.items()}).items()
        for code, text in zip(codes[name], own, strict=False)
    }
    miscounted = [*_doubles(seen), *_transcripts(versions, assignments, codes)]
    yield from miscounted
    yield from warehouse.differences(published := warehouse.published(deployment), folder)
    yield from warehouse.differences(warehouse.compacted(published), folder)
    yield from _rejections(traffic, seen["rejected"])
    yield from _captions(traffic, seen["passages"])
    with State(folder) as state:
        yield from _final_state(state, versions, codes)
        yield from desk.command_problems(traffic.desk, seen["assignments"], state)
        yield from desk.mention_problems(deployment.records("mentions"), texts, state)
        yield from desk.name_problems(deployment.records("mentions"), traffic.cut_names, state)
        if not miscounted:  # the replay pairs each assignment with one input
            yield from desk.story_problems(traffic.desk, deployment, seen["assignments"], state)
        if {record["tree_id"] for record in seen["codes"]} != {state.notes.get("identity", dict)["tree_id"]}:
            yield "codes name another tree than the final one"


def digest(folder: Path) -> str:
    """Equal for equal states. It leaves out which stories wait to be sent, as a new writer sends them."""
    found = hashlib.sha256()
    with State(folder) as state:
        for table in _TABLES:
            columns = [
                name for _, name, *_ in state._db.query(f"PRAGMA table_info({table})") if name != "unsent"
            ]
            for row in state._db.query(f"SELECT {', '.join(columns)} FROM {table} ORDER BY 1"):
                found.update(repr(row).encode())
    return found.hexdigest()


def _by_id(records: list[dict]) -> dict[str, list[dict]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record["id"]].append(record)
    return grouped


def _doubles(seen: dict[str, list[dict]]) -> Iterator[str]:
    keys = {
        "assignments": ("revision",),
        "codes": ("revision",),
        "rejected": ("origin",),
        "topics": Topic.__struct_fields__,  # an erasure sends one again that has only lost a word
        "passages": ("id",),
    }
    for part, fields in keys.items():
        counts = Counter(" ".join(f"{field} {record[field]}" for field in fields) for record in seen[part])
        yield from (f"doubled: {part} has {key} {count} times" for key, count in counts.items() if count > 1)


def _transcripts(versions: dict[str, list[str]], assignments: dict, codes: dict) -> Iterator[str]:
    unknown = (assignments.keys() | codes.keys()) - versions.keys()
    yield from (f"{name} was never sent" for name in unknown if not name.startswith(desk.DOOMED))
    for name, texts in versions.items():
        found = assignments[name]
        firsts = [each for each in found if each["revision"] == each["code_revision"]]
        if (order := [each["meta"] or 0 for each in firsts]) != list(range(len(texts))):
            kind = "doubled" if len(order) > len(texts) else "missing or out of order"
            yield f"{kind}: {name} was sent in {len(texts)} versions, and came out as {order}"
            continue
        if [code["revision"] for code in codes[name]] != [each["revision"] for each in firsts]:
            yield f"the codes of {name} do not match its assignments"
        if any(later["revision"] <= earlier["revision"] for earlier, later in pairwise(found)):
            yield f"doubled: {name} has a falling revision"
        if found[-1]["status"] != "assigned" or found[-1]["code_revision"] != firsts[-1]["revision"]:
            yield f"{name} does not end assigned, on its last text"


def _rejections(traffic: Traffic, rejected: list[dict]) -> Iterator[str]:
    found = {(each["origin"]["partition"], each["origin"]["offset"]): each["reason"] for each in rejected}
    for origin in found.keys() | traffic.rejections.keys():
        if found.get(origin) != traffic.rejections.get(origin):
            yield f"{origin} should be rejected as {traffic.rejections.get(origin)}, not {found.get(origin)}"


def _captions(traffic: Traffic, passages: list[dict]) -> Iterator[str]:
    for source, sent in traffic.captions.items():
        if [cue["text"] for each in passages if each["source"] == source for cue in each["cues"]] != sent:
            yield f"the passages of {source} are not its captions, once each and in order"


def _final_state(state: State, versions: dict[str, list[str]], codes: dict) -> Iterator[str]:
    """A code is valid if its inner nodes are still above its leaves, and those still hold its words."""
    tree = load_tree(state)
    for name, texts in versions.items():
        leaves = {}
        for code in codes[name]:
            leaves = {
                node: count
                for node, count in zip(code["nodes"], code["counts"], strict=True)
                if node % 2 == 0
            }
            above = set()
            for node in leaves:
                while node is not None and node not in above and node < tree.nodes:
                    above.add(node)
                    node = tree.parent(node)
            if not above.issuperset(code["nodes"]):
                yield f"revision {code['revision']} of {name} has nodes that are not above its leaves"
        segments = state.segments.of(name)
        if "".join(segment.text for segment in segments) != texts[-1]:
            yield f"the state does not hold the last text of {name}"
        elif Counter(leaf for segment in segments for leaf in segment.leaf_nodes.tolist()) != leaves:
            yield f"the state has other leaves for {name} than its code"
