"""After any input, edits and a delete, a word that only the deleted text had is nowhere to be read."""

import contextlib
import random
import time
from dataclasses import replace

import msgspec
import pytest
from prometheus_client import generate_latest
from typer.testing import CliRunner

from harness import invented
from perchcast import commands
from perchcast.engine import offline
from perchcast.errors import PerchcastError
from perchcast.query.reader import Reader
from perchcast.records import Answer, Assignment, SegmentName
from perchcast.state.store import FILE
from perchcast_stream import cli
from perchcast_stream.metrics.series import ServiceMetrics, TreeMetrics
from perchcast_stream.web import parameters
from perchcast_stream.web.api import QUESTIONS
from perchcast_stream.writer.intake import Batch
from perchcast_stream.writer.outputs import output
from perchcast_stream.writer.tally import Tally

SECRET = [f"zq{one}{other}xj" for one in "aeiou" for other in "klm"]
COMMANDS = ["topics --retired", "stories --all", "storylines --all", "names", "edits", "brief", "explain"]


def report(number, chance):
    """A doomed one has the secret words in place of some, mostly on subjects that other reports tell too."""
    is_doomed = chance.random() < 0.3
    subject = chance.choice([0, 0, 0, 1, "own"] if is_doomed else range(5))
    aired = {"source": f"s{number % 3}", "time": f"2026-03-01T{number // 6:02}:{number % 6}0Z"}
    item = invented.transcript(f"{'doomed' if is_doomed else 'kept'}{number}", subject, **aired)
    if not is_doomed:
        return item
    words = [*SECRET[:2], *chance.sample(SECRET[2:], 3), *item.words[5:]]
    text = " ".join(word.ljust(7) for word in words)
    return replace(item, words=words, transcript=msgspec.structs.replace(item.transcript, text=text))


def edit(state, chance):
    segment, other = (chance.choice(state.segments.latest(1000)) for _ in range(2))
    line, other_line = (state.stories[each.story].storyline or 0 for each in (segment, other))
    kind, number = chance.choice(
        [("story", segment.story), ("storyline", line), ("topic", segment.topic or 0)]
    )
    name, other_name = (chance.choice(each.words.split()[:2]) for each in (segment, other))
    return chance.choice(
        [
            commands.Rename(kind, number, f"The {name} affair"),
            commands.Mute(kind, [number]),
            commands.Merge("story", [segment.story], other.story),
            commands.Merge("storyline", [line], other_line),
            commands.Merge("topic", [segment.topic or 0], other.topic or 0),
            commands.Move("segment", [segment.segment], "story", chance.choice([other.story, None])),
            commands.Move("story", [segment.story], "storyline", chance.choice([other_line, None])),
            commands.Mark("segment", [segment.segment], "routine"),
            commands.Mute("name", [name]),
            commands.Rename("name", name, f"Dr {other_name}"),
            commands.Merge("name", [name], other_name),
            commands.Undo(),
            commands.Undo(),
        ]
    )


class Desk:
    """An engine, with all that it has published and its metrics."""

    def __init__(self, engine):
        self.engine, self.latest, self.metrics = engine, {}, ServiceMetrics()
        self._tally = Tally(engine.state, engine, TreeMetrics(self.metrics))

    def publish(self, records):
        self.engine.state.commit()
        self._tally.count(Batch(records))
        self.latest |= {
            output(each)[:2]: output(each).value for each in records if not isinstance(each, Answer)
        }

    def run(self, chance):
        for number in range(120):
            self.publish(self.engine.add([item := report(number, chance)]))
            for segment in self.engine.state.segments.of(item.transcript.id):  # the invented model tags none
                self.engine.state.names.store({segment.segment: [SegmentName(item.words[0], "person", 2)]})
            if number % 40 == 19:
                self.publish(offline.renew(self.engine))
            if number > 20 and chance.random() < 0.3:
                self.publish(self.engine.apply(edit(self.engine.state, chance)))

    def settle(self):
        more = True
        while more:
            records, more = self.engine.run_background_step()
            self.publish(records)

    def readable(self, folder):
        """Everything that anyone can read, by where they read it."""
        state = self.engine.state
        found = {f"the latest record {key}": value for key, value in self.latest.items()}
        found["metrics"] = generate_latest(self.metrics.private)
        state.copy_to(folder / FILE)
        found["a backup"] = (folder / FILE).read_bytes()
        (folder / FILE).unlink()
        for command in COMMANDS:
            arguments = [*command.split(), "--json", "--state", str(state.folder)]
            found[command] = CliRunner().invoke(cli.app, arguments, catch_exceptions=False).stdout_bytes
        ids = {"node": range(0, self.engine.tree.nodes, 2), "story": range(20), "storyline": range(20)}
        with Reader.open(state.folder) as reader:
            reader.caches.tree = lambda: self.engine.tree
            for route, question in QUESTIONS.items():
                for query in [[("id", str(each))] for each in ids.get(route, [])] or [[]]:
                    with contextlib.suppress(
                        PerchcastError
                    ):  # an id that names nothing, or a missing parameter
                        found[f"{route} {query}"] = question.body(
                            reader, parameters.parse(query, question.parameters)
                        )
        return found

    def leaks(self, folder):
        return [
            where
            for where, text in self.readable(folder).items()
            if any(w.encode() in text.lower() for w in SECRET)
        ]


@pytest.mark.parametrize("seed", range(8))
def test_a_word_that_only_deleted_text_had_is_nowhere(seed, open_engine, tmp_path):
    desk = Desk(open_engine(topics=5, concepts="lsa" if seed % 4 == 3 else "joint", resolution=10))
    desk.run(random.Random(seed))
    assert {"a backup", "topics --retired"} <= set(desk.leaks(tmp_path))
    on_its_way = desk.engine.start_reclustering()()
    doomed = [each.id for each in desk.engine.state.segments.latest(1000) if each.id.startswith("doomed")]
    desk.publish(records := desk.engine.apply(commands.Delete(doomed)))
    assert records[-1].applied
    desk.publish(desk.engine.adopt(on_its_way))
    desk.settle()
    assert desk.leaks(tmp_path) == []
    desk.publish(offline.renew(desk.engine))
    assert desk.leaks(tmp_path) == []


def test_expiry_leaves_no_word_either_but_the_names_that_editors_gave(open_engine, tmp_path, monkeypatch):
    desk, chance = Desk(open_engine(topics=5, retention_days=5)), random.Random(0)
    items = [report(number, chance) for number in range(100)]
    for is_doomed in (True, False):
        desk.publish(
            desk.engine.add([each for each in items if each.transcript.id.startswith("doomed") == is_doomed])
        )
        later = time.time() + 3 * 86_400
        monkeypatch.setattr(time, "time", lambda later=later: later)
    desk.publish(offline.renew(desk.engine))
    desk.publish(desk.engine.apply(commands.Rename("topic", 0, "Our name")))
    assert desk.leaks(tmp_path)
    desk.settle()
    assert desk.leaks(tmp_path) == [] and desk.engine.stats().labels[0] == "Our name"
    sent = [
        msgspec.json.decode(v, type=Assignment)
        for (part, _), v in desk.latest.items()
        if part == "assignments"
    ]
    assert all(each.expired == each.id.startswith("doomed") for each in sent)
