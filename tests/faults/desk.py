"""Commands for the fault driver, and checks of what became of them, of the mentions and of the stories."""

import dataclasses
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from harness.deployment import Deployment, wait_for
from harness.engines import published_stories, watch_mentions
from perchcast.commands import Delete, parse_command
from perchcast.engine.pipeline import Engine
from perchcast.records import Assignment
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.store import State
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.model import ModelInfo
from perchcast_stream.kafka.layout import ANSWER_KEY
from perchcast_stream.writer.chains import Chains

# Each query, and a regular expression that finds the same.
WATCHES = {
    "minister": r"\bminister\b",
    '"prime minister"': r"\bprime\W+minister\b",
    "ukrain* OR ferry": r"\bukrain\w*|\bferry\b",
    '"the harbour"': r"\bthe\W+harbour\b",
}
DOOMED, LEARNING = "doomed", "learning"
CUT_NAME = "Ottoline Brask"
_COMPARED = "topic", "label", "category", "story", "storyline", "routine"
_REPLAYED = {"merge", "move", "mark", "mute", "rename", "undo"}


class Desk:
    """It waits for no answer, so faults strike while commands are on their way."""

    def __init__(self, deployment: Deployment, seed: int) -> None:
        self._deployment, self._random = deployment, random.Random(seed)
        self.sent: dict[int, dict] = {}
        self.doomed: dict[str, str] = {}

    def add_watches(self) -> None:
        for query in [*WATCHES, f'"{CUT_NAME}"']:
            self._send(command="add_watch", name=query, query=query)
        self._send(command="add_watch", name=LEARNING, query="the ferry and the harbour", by="meaning")
        self._deployment.flush()
        wait_for(self.is_answered, "the watches")

    def steer(self, text: str) -> None:
        """One round's commands. Some name what does not exist, and must be refused."""
        number = len(self.doomed)
        self.doomed[f"{DOOMED}{number}"] = text
        self._deployment.send({"id": f"{DOOMED}{number}", "text": text})
        self._send(command="delete", ids=[f"{DOOMED}{number - 3}"])
        kind = self._random.choice(["topic", "story"])
        self._send(command="rename", kind=kind, id=self._random.randrange(8), name=f"name {number}")
        if number % 3 == 2:  # the samples' sentences are told again and again, so early stories are published
            into, other = self._random.sample(range(8 if kind == "topic" else 30), 2)
            self._send(command="merge", kind=kind, ids=[other], into=into)
        story, line = self._random.randrange(30), self._random.randrange(30)
        match number % 6:
            case 0:
                self._send(command="move", kind="story", ids=[story], to="storyline", into=None)
            case 1:
                self._send(command="mark", kind="segment", ids=[self._random.randrange(200)], mark="routine")
            case 2:
                verdict = self._random.choice(["yes", "no"])
                self._send(command="answer_watch", name=LEARNING, **{verdict: [self._random.randrange(200)]})
            case 3:
                self._send(command="merge", kind="storyline", ids=[line], into=story)
            case 4:  # if the merge is refused, the undo takes back this watch and no other
                self._send(command="add_watch", name=f"spare {number}", query="unheard")
                self._send(command="merge", kind="story", ids=[story], into=line)
                self._send(command="undo")
        if number % 20 == 5:
            self._send(command="reassign")

    def answers(self) -> list[dict]:
        """Each command's last answer."""
        messages = self._deployment.messages("commands")
        found = [json.loads(message.value()) for message in messages if message.key() == ANSWER_KEY]
        return [answer for answer in found if answer["finished"]]

    def is_answered(self) -> bool:
        return self.sent.keys() <= {answer["offset"] for answer in self.answers()}

    def applied(self, command: str) -> list[tuple[dict, dict]]:
        pairs = [(self.sent[each["offset"]], each) for each in self.answers() if each["applied"]]
        return [(sent, answer) for sent, answer in pairs if sent["command"] == command]

    def _send(self, **command: object) -> None:
        def delivered(error, message):
            assert not error, error
            self.sent[message.offset()] = command

        self._deployment.send(
            json.dumps(command), topic=f"{self._deployment.name}.commands", on_delivery=delivered
        )


def command_problems(desk: Desk, assignments: list[dict], state: State) -> Iterator[str]:
    if sorted(answer["offset"] for answer in desk.answers()) != sorted(desk.sent):
        yield "doubled or missing: the commands were not answered once each"
    deleted = sorted(sent["ids"][0] for sent, _ in desk.applied("delete"))
    if sorted(each["id"] for each in assignments if each["deleted"]) != deleted:
        yield "consumers were not told once of each deletion"
    if {row.id for row in state.transcripts.many(desk.doomed)} != desk.doomed.keys() - deleted:
        yield "the state does not hold just the transcripts that were not deleted"
    numbers = [answer["edit"] for answer in desk.answers() if answer["edit"] is not None]
    if len(set(numbers)) != len(numbers):
        yield "doubled: two edits have one number"
    if sum(bool(row.undone) for row in state.edits.latest(10**6)) > len(desk.applied("undo")):
        yield "doubled: more edits are undone than were asked for"

    # Provisional topics send an assignment again too, but only where they change it. An edit sends those of
    # the story that it names, each once, with the revisions just before its answer.
    latest, again, same, stories = {}, 0, set(), {}
    for each in (each for each in assignments if each["status"] == "assigned"):
        before = latest.get(key := (each["id"], each["code_revision"]))
        latest[key] = [[one[name] for name in _COMPARED] for one in each["segments"]]
        again += before is not None
        if each["revision"] != each["code_revision"]:
            stories[each["revision"]] = each["id"], {one["story"] for one in each["segments"]}
        if before == latest[key]:
            same.add(each["revision"])
    for _, answer in [*desk.applied("move"), *desk.applied("undo")]:
        named, revision = set(map(int, re.findall(r"story (\d+)", answer["message"]))), answer["revision"]
        excused = set()
        while revision in stories and named & stories[revision][1] and stories[revision][0] not in excused:
            excused.add(stories[revision][0])
            same.discard(revision)
            revision -= 1
    unchanged = len(same)
    asked = sum(int(re.sub(r"\D", "", answer["message"])) for _, answer in desk.applied("reassign"))
    if not unchanged <= asked <= again:
        yield f"doubled or missing: {again} assignments came again, {unchanged} unchanged; {asked} were asked"


def mention_problems(pushed: list[dict], texts: dict[tuple[str, int], str], state: State) -> Iterator[str]:
    """`texts` has each version that was published, by id and code revision."""
    found, retracted = (
        Counter(
            (m["watch"], m["id"], m["code_revision"], m["char_start"], m["char_end"])
            for m in pushed
            if m["retracted"] is kind and m["watch"] in WATCHES
        )
        for kind in (False, True)
    )
    scanned = Counter(
        (query, *version, *match.span())
        for version, text in texts.items()
        for query, pattern in WATCHES.items()
        for match in re.finditer(pattern, text, re.IGNORECASE)
    )
    yield from (f"doubled or false: the mention {each}" for each in found - scanned)
    yield from (f"missing: the mention {each}" for each in scanned - found)
    held = {(row.id, row.revision) for row in state.transcripts.many({name for name, _ in texts})}
    archived = Counter(
        (m.watch, m.id, m.code_revision, m.char_start, m.char_end)
        for query in WATCHES
        for m in watch_mentions(state, query)
    )
    if archived != Counter(each for each in found if each[1:3] in held):
        yield "the archive has other mentions than were pushed"
    if retracted != found - archived:
        yield "the mentions of corrected and deleted transcripts were not retracted once each"
    standing = Counter()
    for each in (each for each in pushed if each["watch"] == LEARNING):
        standing[each["segment"]] += -1 if each["retracted"] else 1
    if standing != Counter(each.segment for each in watch_mentions(state, LEARNING)):
        yield "consumers hold other segments of the watch that learns than the state does"


def name_problems(pushed: list[dict], said: int, state: State) -> Iterator[str]:
    """The name is said in live captions alone, over two lines, so passages may end inside it."""
    own = Counter((m["id"], m["char_start"], m["char_end"]) for m in pushed if CUT_NAME in m["watch"])
    if own != Counter((m.id, m.char_start, m.char_end) for m in watch_mentions(state, f'"{CUT_NAME}"')):
        yield "the archive has other mentions of the name than were pushed"
    if own.total() != said:
        yield f"the name was said {said} times in the captions, and mentioned {own.total()} times"


def story_problems(
    desk: Desk, deployment: Deployment, assignments: list[dict], state: State
) -> Iterator[str]:
    """One engine that nothing interrupts, given the same input in the same order, must agree."""
    latest = {each["story"]: each for each in deployment.records("stories")}
    for story in published_stories(state):
        sent, is_held_back = latest[story.story], state.stories[story.story].unsent
        if sent["headline"] != story.headline or (
            sent["transcripts"] != story.transcripts and not is_held_back
        ):
            yield f"the latest record of story {story.story} is not the state's"
    firsts = sorted(
        (a for a in assignments if a["revision"] == a["code_revision"]), key=lambda a: a["revision"]
    )
    codes = {code["revision"]: code for code in deployment.records("codes")}
    arrivals = _arrivals(deployment, identity(state).model)
    with tempfile.TemporaryDirectory() as folder, State(Path(folder), write=True) as calm:
        calm.arrays.set("routine", state.arrays.get("routine"))
        engine = _WithGivenLeaves(calm, Settings(), identity(state).model)
        edits = [(answer, desk.sent[answer["offset"]]) for answer in desk.answers() if answer["applied"]]
        edits = [(answer, sent) for answer, sent in edits if sent["command"] in _REPLAYED]
        numbers = {}
        for published in firsts:
            while edits and edits[0][0]["revision"] < published["revision"]:
                answer, sent = edits.pop(0)
                if sent["command"] == "undo":  # the calm run has no topics, and so fewer edits
                    sent = {
                        "command": "undo",
                        "edit": numbers.get(int(re.search(r"\d+", answer["message"])[0])),
                    }
                if sent.get("kind") != "topic" and sent.get("edit", 0) is not None:
                    numbers[answer["edit"]] = engine.apply(parse_command(json.dumps(sent).encode()))[-1].edit
            if published["deleted"]:
                engine.apply(Delete([published["id"]]))
                continue
            engine.leaves = _leaves(codes[published["revision"]], state)
            added = (record for item, stamp in arrivals for record in engine.add([item], [stamp]))
            expected = next((record for record in added if isinstance(record, Assignment)), None)
            stories = [(each["story"], each["storyline"], each["repeat"]) for each in published["segments"]]
            calmly = expected and [(each.story, each.storyline, each.repeat) for each in expected.segments]
            if calmly != stories:
                yield f"{published['id']} has the stories {stories}, and {calmly} in a run with no faults"
                return
            engine.state.commit()


class _WithGivenLeaves(Engine):
    """The search for a word's leaf is approximate, and after a restart it may find another."""

    def plant(self, points, words):
        return self.leaves

    def _code(self, row, segments):
        return None


def _leaves(code: dict, state: State) -> np.ndarray:
    """A text that has left the state had one segment, so the order of its leaves does not matter."""
    if (row := state.transcripts.get(code["id"])) and row.revision == code["revision"]:
        return np.concatenate([each.leaf_nodes for each in state.segments.of(row.id)])
    nodes = np.repeat(code["nodes"], code["counts"])
    return nodes[nodes % 2 == 0]


def _arrivals(deployment: Deployment, model: ModelInfo) -> Iterator[tuple[Embedded, int]]:
    chains = Chains({}, model, skip_lost=False)
    for message in deployment.messages("vectors"):
        record = SimpleNamespace(
            topic=message.topic(),
            offset=message.offset(),
            key=message.key(),
            value=message.value(),
            headers=message.headers(),
        )
        if (envelope := chains.take(record)) and envelope.link.kind not in ("nothing", "refusal"):
            is_passage = envelope.link.topic == f"{deployment.name}.passages"
            yield dataclasses.replace(envelope.embedded(), is_passage=is_passage), envelope.link.stamp
