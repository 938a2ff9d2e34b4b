"""Storylines are regrouped from their reports, look-alike events stay apart, and trailers are no news."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from harness import affairs
from perchcast import commands
from perchcast.engine import offline
from perchcast.query.reader import Reader
from perchcast.records import Assignment, Story
from perchcast.stories.headlines import headline_of
from perchcast.stories.linkage import _average_linkage
from perchcast.text.splitting import sentence_spans
from perchcast.text.transcript import Transcript


@pytest.mark.parametrize("seed", range(20))
def test_the_linkage_equals_scipys_where_a_weight_is_a_number_of_copies(seed):
    random = np.random.default_rng(seed)
    points, weights = random.normal(size=(30, 3)), random.integers(1, 4, 30)
    alike = np.exp(-np.linalg.norm(points[:, None] - points, axis=2)).astype(np.float32)
    copies = np.repeat(np.arange(30), weights)
    tree = linkage(squareform(1 - alike[np.ix_(copies, copies)], checks=False), "average")
    found = _average_linkage(alike, weights.astype(np.float32), 0.25)
    assert adjusted_rand_score(fcluster(tree, 0.75, "distance"), found[copies]) == 1


def storylines(engine):
    return {row["id"]: row["storyline"] for row in Reader(engine.state).segment_table().rows}


@pytest.mark.parametrize("is_edit", [False, True])
def test_a_regrouping_parts_what_was_joined_in_error_unless_an_editor_joined_it(
    open_engine, embedder, is_edit
):
    engine, week = open_engine(model=embedder.info, timezone="UTC"), embedder.embed(affairs.week())
    list(offline.discover(engine, week[:7]))
    fire, mosaic = (storylines(engine)[name] for name in ("fire-0-north", "mosaic-0"))
    if is_edit:
        offline.apply(engine, commands.Merge("storyline", [mosaic], fire))
    else:
        forests = engine._groups.forests
        forests.merge_storylines(forests.storylines[mosaic], forests.storylines[fire])
        engine.flush()
    records = engine.add(week[7:])
    now = storylines(engine)
    assert now["fire-0-north"] == fire and (now["mosaic-0"] == fire) == is_edit
    told = [each.storyline for each in records if isinstance(each, Assignment) and each.id == "mosaic-0"]
    (segment,) = engine.state.segments.of("mosaic-0")
    told += [each.storyline for each in records if isinstance(each, Story) and each.story == segment.story]
    assert told[-1] == now["mosaic-0"]


def test_short_reports_of_like_events_in_other_places_are_two_stories(open_engine, embedder):
    texts = [
        "Floods have closed roads across northern Spain, and rescuers took families from homes in Bilbao.",
        "Floods have closed roads across southern India, and rescuers took families from homes in Chennai.",
        "Rescuers in Bilbao are still taking families from flooded homes, as more rain falls on Spain.",
        "Rescuers in Chennai are still taking families from flooded homes, as more rain falls on India.",
    ]
    engine = open_engine(model=embedder.info)
    engine.add(
        embedder.embed([Transcript(id=str(n), text=text, source=str(n)) for n, text in enumerate(texts)])
    )
    first, second, *again = (each.story for each in engine.state.segments.latest(-1))
    assert first != second and again == [first, second]


def test_what_one_source_airs_on_three_days_leaves_the_news_also_backwards(open_engine, embedder):
    text = (
        "Flames race through the hills above Kestmoor. Homes burn, residents flee, and firefighters battle "
        "the wildfire. One fire chief must decide what to save."
    )
    airings = [
        Transcript(id=f"trailer-{n}", text=text, source="north", time=f"2026-03-0{n}T20:00Z")
        for n in (1, 2, 3)
    ]
    engine = open_engine(model=embedder.info, timezone="UTC")
    week = sorted([*affairs.week(), *airings], key=lambda each: each.time)
    list(offline.discover(engine, embedder.embed(week[:-1])))
    assert not any(row["routine"] for row in Reader(engine.state).segment_table().rows)
    records = engine.add(embedder.embed(week[-1:]))
    routine = {row["id"] for row in Reader(engine.state).segment_table().rows if row["routine"]}
    told = {each.id for each in records if isinstance(each, Assignment) and each.segments[0].routine}
    assert routine == told == {each.id for each in airings}


@pytest.mark.parametrize(
    "lead",
    [
        "The council will vote on Feb. 3 on the harbour plan.",
        "The world No. 2 Ada Quill has won the open.",
        "A court has upheld Orrel v. Brask, the ruling on rents.",
        "A mill in Orrelby, Conn. has closed.",
        "Orrel Corp. Chairman Tom Brask has resigned.",
        "The firm Orrel! has bought a studio.",
        'The mayor said "We will rebuild. We will stay."',
    ],
)
def test_a_sentence_goes_on_past_an_abbreviation_and_through_a_quotation(lead):
    assert sentence_spans(f"{lead} More follows. It is late.")[0] == (0, len(lead) + 1)


@pytest.mark.parametrize(
    "other",
    [
        "Ada Quill, Tom Brask, Helen Marwick, Peter Dallows, Kestmoor Bridge.",
        "I'm joined now by the Kestmoor bridge engineer Ada Quill.",
        "Kestmoor bridge, Kestmoor bridge, Kestmoor bridge, Kestmoor bridge!",
        "Engineers will close the Kestmoor bridge for repairs tomorrow.",
    ],
)
def test_a_headline_says_what_happened(open_engine, embedder, other):
    wanted = "Engineers have closed the Kestmoor bridge for repairs after finding cracks"
    engine = open_engine(model=embedder.info)
    texts = f"{other} Traffic is slow.", f"{wanted}. Traffic is slow."
    engine.add(
        embedder.embed([Transcript(id=str(n), text=text, source=str(n)) for n, text in enumerate(texts)])
    )
    assert headline_of(engine.state.segments.latest(-1), "en") == wanted
