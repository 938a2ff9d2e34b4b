import pytest

from harness.engines import watch_mentions
from perchcast.engine import watches
from perchcast.errors import Missing, PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.saved_watches import Watch, list_watches
from perchcast.records import Mention
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.topics.schedule import Action, Flow
from perchcast.vectors.embedder import Embedder


def test_each_watch_gives_its_mentions_in_the_order_of_the_text(desk):
    desk.watches.put("ships", "ferry OR ship")
    desk.watches.put("fires", "fire")
    pushed = desk.air("news", "A ferry on fire|and a ship")
    assert [(each.watch, each.char_start) for each in pushed] == [("ships", 2), ("fires", 11), ("ships", 22)]
    assert desk.air("news", "A ferry on fire|and a ship") == []
    (corrected,) = (each for each in desk.air("news", "A ferry") if not each.retracted)
    assert corrected.code_revision > pushed[0].code_revision


def test_a_watch_is_replaced_and_removed(desk):
    desk.watches.put("client", "ferry")
    assert len(desk.air("1", "ferry ship ship")) == 1
    desk.watches.put("client", "ship")
    assert len(desk.air("2", "ferry ship ship")) == 2
    assert len(watch_mentions(desk.state, "client")) == 4
    desk.watches.remove("client")
    assert desk.air("3", "ferry ship") == list_watches(desk.state) == []
    with pytest.raises(Missing, match="no watch 'client'"):
        desk.watches.remove("client")


def test_watches_come_back_from_the_journal(desk, open_desk, tmp_path):
    desk.watches.put("Weiß & Co*", "weiss")
    with State(tmp_path / "rebuilt", write=True) as rebuilt:
        rebuilt.replay(desk.state.journal_entry())
        rebuilt.commit()
    again = open_desk(folder=tmp_path / "rebuilt")
    assert list_watches(again.state) == [Watch("Weiß & Co*", "weiss")]
    assert [each.watch for each in again.air("news", "Herr Weiß")] == ["Weiß & Co*"]


@pytest.mark.parametrize(
    ("watch", "cause"),
    [
        (("", "a"), "name"),
        (("a" * 65, "a"), "name"),
        (("a\n", "a"), "name"),
        (("\udcff", "a"), "name"),
        (("a", "a\udcff"), "Unicode"),
        (("a", "(a"), "never closed"),
        (("a", "a", "sound"), "by query or by meaning"),
        (("a", " ", "meaning"), "subject"),
        (("a", "the"), "too broad"),
        (("a", "s* OR ferry"), "too broad"),
        (("third", "ferry"), "at most 2 watches"),
    ],
)
def test_a_wrong_watch_changes_nothing(desk, monkeypatch, watch, cause):
    monkeypatch.setattr(watches, "MAX_WATCHES", 2)
    for name in "abb":
        desk.watches.put(name, "ferry")
    desk.state.commit()
    with pytest.raises(PerchcastError, match=cause):
        desk.watches.put(*watch)
    assert not desk.state.changed
    assert len(desk.air("news", "ferry")) == 2


def test_a_flood_of_mentions_comes_in_parts_and_none_is_dropped_over_a_restart(desk, open_desk, monkeypatch):
    monkeypatch.setattr(watches, "MENTIONS_AT_ONCE", 10)
    monkeypatch.setattr(watches, "_CHARACTERS_AT_ONCE", 20)
    desk.watches.put("busy", '"ferry ferry"')
    parts = [desk.air("news", "|".join(["ferry ferry ferry ferry"] * 20))]
    while desk.engine.next_action(Flow.LIVE) is Action.WAIT:
        desk.state.commit()
        desk = open_desk()
        parts.append([each for each in desk.engine.run_background_step()[0] if isinstance(each, Mention)])
    assert len(parts) >= 4 and max(map(len, parts)) <= 12
    assert [each for part in parts for each in part] == list(watch_mentions(desk.state, "busy"))


def test_a_saved_watch_that_is_now_refused_goes_on_and_blocks_no_transcript(desk, open_desk):
    desk.state.notes.set("watch/old", {"name": "old", "query": "Orrel:Home OR the"})
    desk.state.commit()
    assert [each.words for each in open_desk().air("news", "Orrel: Home is the film")] == [
        "Orrel: Home",
        "the",
    ]


def test_a_watch_by_meaning_finds_its_subject_in_other_words(open_desk, embedder, newscasts):
    desk = open_desk(lambda: embedder, model=embedder.info)
    with pytest.raises(PerchcastError, match="not a stop word"):
        desk.watches.put("nothing", "the 12", "meaning")
    desk.watches.put("ships", "vessel ablaze at sea", "meaning")
    desk.watches.put("volcanoes", "volcanic eruption", "meaning")
    desk.state.commit()
    desk = open_desk(model=embedder.info)  # matching needs no embedder
    pushed = desk.add(newscasts)
    assert {each.watch for each in pushed} == {"ships"}
    assert "channel-orrel-2026-03-09" in {each.id for each in pushed}
    assert sorted(pushed, key=lambda each: each.time) == list(watch_mentions(desk.state, "ships"))
    from_orrel = watch_mentions(desk.state, "ships", Filter(source="Channel Orrel"))
    assert len(from_orrel) == sum(each.source == "Channel Orrel" for each in pushed)


def test_a_watch_by_meaning_works_across_languages(open_desk):
    embedder = Embedder(language="en,de")
    desk = open_desk(lambda: embedder, model=embedder.info)
    desk.watches.put("climate", "climate policy", "meaning")
    texts = {
        "klima": "Die Regierung will den Ausstoß von Treibhausgasen senken und die Erderwärmung begrenzen.",
        "wetter": "Die Wettervorhersage: Ein Tief lenkt kalte Meeresluft heran, die Temperaturen sinken.",
        "sport": "Der Stürmer traf kurz vor dem Abpfiff, und seine Mannschaft steht nun im Finale.",
    }
    items = embedder.embed([Transcript(id=name, text=text) for name, text in texts.items()])
    assert [each.id for each in desk.add(items)] == ["klima"]
