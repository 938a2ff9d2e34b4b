"""A watch by meaning learns from answers, and consumers agree with the state."""

import dataclasses
import random

import pytest
from msgspec.structs import replace

from harness import invented
from harness.engines import watch_mentions
from perchcast.commands import AddWatch, AnswerWatch, Delete, RemoveWatch, Undo
from perchcast.engine import learning, offline
from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.minutes import minutes
from perchcast.query.questions import MOST_WORDS, deciding_part, questions
from perchcast.query.saved_watches import NOTE, learned_subject, load_model
from perchcast.records import Mention
from perchcast.state.copies import copy_state
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.watches.learner import term_weights

SUBJECTS = "subject", "kin", "other", "more"  # the invented embedder takes any description for the first


def reports(first, count):
    return [
        invented.transcript(
            f"{SUBJECTS[n % 4]}-{n}", SUBJECTS[n % 4], source=f"s{n % 3}", time=f"2026-03-{1 + n // 40:02}"
        )
        for n in range(first, first + count)
    ]


class Desk:
    """An engine with a watch, and the segments that a consumer of its mentions has."""

    def __init__(self, engine):
        self.engine, self.heard = engine, set()
        self.hear(engine.add(reports(0, 80)))
        self.do(AddWatch("w", "words", "meaning"))

    def hear(self, records):
        found = [each for each in records if isinstance(each, Mention)]
        for each in found:
            assert (each.segment in self.heard) == each.retracted
            self.heard ^= {each.segment}
        return found

    def do(self, command):
        *records, answer = self.engine.apply(command)
        assert answer.applied, answer.message
        while self.engine.is_reading:
            records += self.engine.run_background_step()[0]
        return self.hear(records)

    def segment(self, name):
        return self.engine.state.segments.of(name)[0].segment

    def found(self):
        own = list(watch_mentions(self.engine.state, "w"))
        assert {each.segment for each in own} == self.heard
        return {each.id for each in own}


@pytest.fixture(params=["all at once", "in steps"])
def desk(request, open_engine, monkeypatch):
    if request.param == "in steps":
        monkeypatch.setattr(learning, "AT_ONCE", 20)
        monkeypatch.setattr(learning, "_A_STEP", 16)
    return Desk(open_engine())


def on(*subjects, count=80):
    return {f"{SUBJECTS[n % 4]}-{n}" for n in range(count) if SUBJECTS[n % 4] in subjects}


def teach_kin(desk):
    return desk.do(
        AnswerWatch(
            "w", yes=[desk.segment(name) for name in sorted(on("kin"))[:8]], no=[desk.segment("other-2")]
        )
    )


def test_it_covers_the_archive_and_new_input_and_only_the_new_is_news(desk):
    assert desk.found() == on("subject")
    assert [each.resent for each in desk.hear(desk.engine.add(reports(80, 8)))] == [False, False]
    assert desk.found() == on("subject", count=88)


def test_answers_widen_it_and_undo_takes_them_back(desk):
    moved = teach_kin(desk)
    assert len(desk.found() & on("kin")) > 14 and desk.found() <= on("subject", "kin")
    assert all(each.resent for each in moved)
    assert all(each.retracted for each in desk.do(Undo()))
    assert desk.found() == on("subject")


def test_an_answer_lasts_through_a_correction_and_can_still_be_undone(desk):
    desk.do(AnswerWatch("w", no=[desk.segment("subject-4")]))
    item = reports(4, 1)[0]
    desk.hear(desk.engine.add([dataclasses.replace(item, transcript=replace(item.transcript, title="New"))]))
    assert desk.segment("subject-4") > 80 and "subject-4" not in desk.found()
    desk.do(Undo())
    assert "subject-4" in desk.found()


def test_what_it_has_learned_lasts_through_a_restart_and_a_rebuild(desk, open_engine, tmp_path):
    desk.engine.state.commit()
    copy_state(desk.engine.state, tmp_path / "copy")
    teach_kin(desk)
    with State(tmp_path / "copy", write=True) as copy:
        copy.replay(desk.engine.state.journal_entry())
        copy.commit()
    taught = desk.found()
    desk.engine = open_engine(tmp_path / "copy")
    assert desk.found() == taught
    assert {each.id.partition("-")[0] for each in desk.hear(desk.engine.add(reports(80, 20)))} == {
        "subject",
        "kin",
    }


def test_rewording_and_undoing_a_removal_keep_the_answers(desk):
    teach_kin(desk)
    desk.do(AddWatch("w", "other words", "meaning"))
    taught = desk.found()
    desk.do(RemoveWatch("w"))
    assert not len(desk.engine.state.chances)
    desk.do(Undo())
    assert desk.found() == taught and len(learned_subject(desk.engine.state, "w").answers) == 9


def test_erased_text_leaves_the_model(desk):
    desk.hear(desk.engine.add([invented.transcript("secret", "secret")]))
    state = desk.engine.state
    before = set(load_model(state, learned_subject(state, "w")).terms)
    desk.do(AnswerWatch("w", yes=[desk.segment("secret")]))
    assert set(load_model(state, learned_subject(state, "w")).terms) - before
    desk.do(Delete(["secret"]))
    assert set(load_model(state, learned_subject(state, "w")).terms) <= before and desk.found() == on(
        "subject"
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_consumer_agrees_after_any_answers_and_the_figures_add_up(desk, seed):
    chance, state = random.Random(seed), desk.engine.state
    for step in range(12):
        asked = questions(state, "w", Filter(), 3).questions
        desk.do(AnswerWatch("w", **{chance.choice(["yes", "no"]): [chance.choice(asked).segment]}))
        if step % 4 == 3:
            desk.do(Undo())
            desk.hear(desk.engine.add(reports(100 + 4 * step, 4)))
        table = minutes(state, Filter(watch="w"))
        assert table.total["segments"] == len(desk.found()) == sum(row["segments"] for row in table.rows)
        assert all(row["confirmed"] + row["likely"] == pytest.approx(row["seconds"]) for row in table.rows)
    assert table.total["confirmed"]


def test_it_asks_again_once_where_an_answer_contradicts_the_rest(desk):
    wrong, right = desk.segment("subject-0"), [desk.segment(name) for name in on("subject") - {"subject-0"}]
    desk.do(AnswerWatch("w", yes=right, no=[wrong]))
    first = questions(desk.engine.state, "w", Filter(), 1).questions[0]
    assert (first.segment, first.answer) == (wrong, False)
    desk.do(AnswerWatch("w", no=[wrong]))
    found = questions(desk.engine.state, "w", Filter(), 100)
    assert wrong not in [each.segment for each in found.questions] and found.is_settled


def test_it_starts_from_a_storyline_and_keeps_none_of_its_words(desk):
    state = desk.engine.state
    line = state.stories[state.segments.of("kin-1")[0].story].storyline
    desk.do(AddWatch("w", storyline=line))
    assert desk.found() == on("kin")
    assert not [
        word for word in invented.vocabulary("kin")[0] if word in str(state.notes.get(NOTE + "w", dict))
    ]


def test_one_that_an_earlier_release_saved_is_taken_up(desk, open_engine):
    state, subject = desk.engine.state, learned_subject(desk.engine.state, "w")
    desk.do(RemoveWatch("w"))
    old = {"words": subject.words, "mean": subject.mean, "alone": []}
    state.notes.set(
        NOTE + "w", {"name": "w", "query": "words", "by": "meaning", "subject": old, "first_segment": 50}
    )
    state.commit()
    with pytest.raises(PerchcastError, match="yet to read"):
        desk.found()
    desk.engine = open_engine()
    desk.hear(desk.engine.run_background_step()[0])
    desk.do(AddWatch("unrelated", "unheard"))
    assert desk.found() == on("subject")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (AnswerWatch("w"), "either --yes or --no"),
        (AnswerWatch("w", [1], [1]), "either --yes or --no"),
        (AnswerWatch("w", [1, 999]), "no segment 999"),
        (AnswerWatch("absent", [1]), "no watch"),
        (AnswerWatch("query", [1]), "only one by meaning"),
        (AddWatch("x", "words", storyline=0), "either a text or a storyline"),
        (AddWatch("x", storyline=999), "no storyline 999"),
    ],
)
def test_a_wrong_command_changes_nothing(open_engine, command, cause):
    (desk := Desk(open_engine())).do(AddWatch("query", "unheard"))
    desk.engine.state.commit()
    (answer,) = desk.engine.apply(command)
    assert not answer.applied and cause in answer.message and not desk.engine.state.changed


def test_a_question_shows_the_sentences_that_decide(open_engine, embedder, newscasts):
    (engine := open_engine(model=embedder.info)).add(newscasts)
    offline.apply(engine, AddWatch("w", "ferry fire", "meaning"))
    filler, told = (
        "Well, it has been that kind of a week for all of us here. " * 20,
        "The ferry caught fire in the harbour. " * 5,
    )
    (item,) = embedder.embed([Transcript(id="long", text=filler + told + filler)])
    segment = replace(
        engine.state.segments.latest(1)[0], text=item.transcript.text, words=" ".join(item.words)
    )
    start, end = deciding_part(
        segment, term_weights(load_model(engine.state, learned_subject(engine.state, "w")))
    )
    part = segment.text[start:end]
    assert (
        "ferry caught fire" in part
        and len(part.split()) <= MOST_WORDS
        and part[0].isupper()
        and part.strip()[-1] == "."
    )
