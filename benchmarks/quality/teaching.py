"""How well a watch by meaning learns an affair on real TV.

`python -m benchmarks.quality.teaching DATA [answers] [storyline] [errors] [kafka] [--month january]`

A label's name is the description, and the labels answer. Questions on unlabelled clips are skipped, and
only labelled clips are scored, by airtime. A middling affair is any other that has four clips.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import corpora, television
from harness.deployment import Deployment, local_broker, wait_for
from perchcast.commands import AddWatch, AnswerWatch, Command, RemoveWatch, encode_command
from perchcast.engine import offline
from perchcast.engine.pipeline import Engine
from perchcast.query.filters import Filter
from perchcast.query.questions import questions, worth_asking
from perchcast.query.saved_watches import learned_subject
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder

_LARGEST, _FEWEST_CLIPS, _WRONG, _SEEDS = 10, 4, 0.1, 3


class Labels:
    """The labelled seconds of a state's segments."""

    def __init__(self, state: State, days: list[television.Day]) -> None:
        self.seconds = television.labelled_seconds(state, days)
        self.segments = {each.segment: each for each in state.segments.many(self.seconds)}
        self.routine = state.segments.routine_among(self.seconds)

    def says(self, label: str, segment: int) -> bool | None:
        own = self.seconds.get(segment)
        if own is None or own.total() < self.segments[segment].airtime / 2:
            return None
        return 2 * own[label] >= own.total()

    def score(
        self, label: str, members: Iterable[int], among: Iterable[int] | None = None
    ) -> tuple[float, list]:
        """F1, and the error of each channel that aired it."""
        members, right, found, true = set(members) - self.routine, 0.0, Counter(), Counter()
        for number in self.seconds.keys() if among is None else among:
            own, source = self.seconds[number], self.segments[number].source
            true[source] += own[label]
            if number in members:
                right, found[source] = right + own[label], found[source] + own.total()
        errors = [abs(found[source] / seconds - 1) for source, seconds in true.items() if seconds]
        return 2 * right / max(found.total() + true.total(), 1e-9), errors


def affairs(days: list[television.Day]) -> dict[str, list[str]]:
    seconds, clips = Counter(), Counter()
    for clip in (clip for day in days for clip in day.clips if clip.label):
        seconds[clip.label] += clip.end - clip.start
        clips[clip.label] += 1
    ranked = [label for label, _ in seconds.most_common()]
    return {
        "largest": ranked[:_LARGEST],
        "middling": [e for e in ranked[_LARGEST:] if clips[e] >= _FEWEST_CLIPS],
    }


def answer(
    state: State, labels: Labels, label: str, where: Filter, errs: Callable[[], bool] = bool
) -> Command | None:
    """To the first question that the labels can answer."""
    subject = learned_subject(state, label[:64])
    for limit in (8, 100):
        for each, _ in worth_asking(state, subject, where.selection(state), limit):
            if (verdict := labels.says(label, each.segment)) is not None:
                return AnswerWatch(label[:64], **{"yes" if verdict != errs() else "no": [each.segment]})
    return None


def teach(
    engine: Engine, labels: Labels, own: list[str], marks: list[int], start: Callable, wrong: float = 0
) -> None:
    results, state, chance = defaultdict(list), engine.state, random.Random(0)
    for label in own:
        assert offline.apply(engine, start(label)).applied
        for count in range(max(marks) + 1):
            offline.finish_reading(engine)
            if count in marks:
                subject = learned_subject(state, label[:64])
                members, others = (
                    state.chances.members(subject.number),
                    labels.seconds.keys() - subject.answers.keys(),
                )
                is_settled = questions(state, label[:64], Filter(), 1).is_settled
                results[count].append(
                    (*labels.score(label, members), labels.score(label, members, others)[0], is_settled)
                )
            if command := answer(state, labels, label, Filter(), lambda: chance.random() < wrong):
                assert engine.apply(command)[-1].applied
        offline.apply(engine, RemoveWatch(label[:64]))
    for count, rows in results.items():
        f1, unanswered, settled = map(np.array, zip(*((f, u, s) for f, _, u, s in rows), strict=True))
        errors = [error for row in rows for error in row[1]]
        print(
            f"  {count} answers: F1 {f1.mean():.3f}, on the rest {unanswered.mean():.3f}; a channel's error "
            f"{np.median(errors):.0%} in the median, {np.quantile(errors, 0.9):.0%} up in the worst tenth; "
            f"{settled.sum()} of {len(rows)} settled"
            + (f", with F1 {f1[settled].mean():.2f}" if settled.any() else ""),
            flush=True,
        )


def at_rest(given: argparse.Namespace, days: list[television.Day]) -> None:
    embedder = Embedder()
    with corpora.fresh_engine("tv_clips_2025") as engine:
        list(offline.discover(engine, offline.embed_ahead(embedder, [day.transcript for day in days])))
        labels = Labels(engine.state, days)

        def described(label: str) -> Command:
            return AddWatch(label[:64], label, "meaning")

        def from_storyline(label: str) -> Command:
            seconds = Counter()
            for number, line in engine.state.segments.storylines(labels.seconds).items():
                seconds[line] += labels.seconds[number][label] * (line is not None)
            return AddWatch(label[:64], storyline=seconds.most_common(1)[0][0])

        for size, own in affairs(days).items():
            for measure, arguments in {
                "answers": (own, [0, 10, 20, 40], described),
                "storyline": (own, [0, 20], from_storyline),
                "errors": (own * _SEEDS, [20, 40], described, _WRONG),
            }.items():
                if measure in given.measures:
                    print(f"{len(own)} {size} affairs, {measure}")
                    teach(engine, labels, *arguments)


def through_kafka(days: list[television.Day]) -> None:
    """20 answers after the month's first half, and then two each day. A consumer's mentions are scored."""
    dates = sorted({day.transcript.time[:10] for day in days})
    later, own = dates[len(dates) // 2 :], affairs(days)["largest"]
    with (
        local_broker() as broker,
        tempfile.TemporaryDirectory() as folder,
        Deployment(broker.address, Path(folder)) as deployment,
    ):
        deployment.serve("--timezone", "UTC").ready()

        def send(commands: Iterable[Command | None]) -> None:
            with State(deployment.state) as state:
                wanted = len(state.edits) + len(commands := list(filter(None, commands)))
            for command in commands:
                deployment.send(encode_command(command), topic=f"{deployment.name}.commands")
            deployment.flush()
            with State(deployment.state) as state:
                wait_for(lambda: len(state.edits) >= wanted, "the edits")

        sent = []
        for own_dates, count in [(dates[: -len(later)], 20), *(([date], 2) for date in later)]:
            for day in (day for day in days if day.transcript.time[:10] in own_dates):
                deployment.send(msgspec.json.encode(day.transcript), partition=0)
                sent.append(day)
            deployment.flush()
            with State(deployment.state) as state:
                wait_for(lambda: state.transcripts.get(sent[-1].transcript.id), "the transcripts", 900)
                if count == 20:
                    send(AddWatch(label[:64], label, "meaning") for label in own)
                labels = Labels(state, sent)
                for _ in range(count):
                    send([answer(state, labels, label, Filter(own_dates[0])) for label in own])
        members = defaultdict(set)
        for each in deployment.records("mentions"):
            (members[each["watch"]].discard if each["retracted"] else members[each["watch"]].add)(
                each["segment"]
            )
        with State(deployment.state) as state:
            for label in own:
                assert members[label[:64]] == {
                    *state.chances.members(learned_subject(state, label[:64]).number)
                }
            second = television.labelled_seconds(state, [d for d in days if d.transcript.time[:10] in later])
    aired = [label for label in own if any(each[label] for each in second.values())]
    scores = {label: round(labels.score(label, members[label[:64]], second)[0], 2) for label in aired}
    print(f"through Kafka, the second half: F1 {np.mean(list(scores.values())):.3f}", scores)


if __name__ == "__main__":
    arguments = television.arguments(__doc__, ["answers", "storyline", "errors", "kafka"])
    month = television.days(arguments.data, arguments.month)
    if set(arguments.measures) - {"kafka"}:
        at_rest(arguments, month)
    if "kafka" in arguments.measures:
        through_kafka(month)
