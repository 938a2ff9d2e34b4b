"""The page's figures equal the command line's, over several generations and after merges."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from perchcast.samples import NEWSCASTS

PERIODS = [{}, {"since": "2026-03-07", "until": "2026-03-11", "source": "Vessary News"}]


def seconds(written):
    units = {"h": 3600, "min": 60, "s": 1}
    return sum(int(count) * units[unit] for count, unit in re.findall(r"(\d+) (h|min|s)\b", written))


def rows(page):
    """Each row's name, and its cells in seconds, without the share."""
    cells = page.locator(".totals tr:has(td)").evaluate_all(
        "all => all.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return {name: list(map(seconds, amounts)) for name, *amounts, _ in cells}


def options(where):
    return [f"--{name}={value}" for name, value in where.items()]


def fragment(where):
    return "".join(f"&{name}={value}" for name, value in where.items())


@pytest.mark.parametrize("where", PERIODS, ids=["all", "filtered"])
def test_stories_the_briefing_and_mentions_are_those_of_the_commands(page, host, desk, printed, where):
    site, stories = host(desk), printed(desk, "stories", "--sort=airtime", *options(where))
    airtime = [story["airtime"] for story in stories]
    page.goto(f"{site}#stack=story{fragment(where)}")
    expect(page.locator(".top .title")).to_have_text([story["headline"] for story in stories])
    assert list(map(seconds, page.locator(".top .seconds").all_inner_texts())) == pytest.approx(
        airtime, abs=0.51
    )
    assert [rows(page)[story["headline"]][-1] for story in stories] == pytest.approx(airtime, abs=1)

    (brief,) = printed(desk, "brief", *options(where))
    for kind in ("new", "rising"):
        expect(page.locator(f".{kind} .title")).to_have_text([story["headline"] for story in brief[kind][:4]])
    page.get_by_role("link", name="Briefing", exact=True).click()
    expect(page.locator("blockquote .passage")).to_have_text(
        [story["quote"]["text"] for story in brief["top"]]
    )
    (count,) = brief["watches"]
    expect(page.locator(".table.watches td")).to_have_text(
        [str(count["mentions"]), str(count["transcripts"])]
    )

    mentions = printed(desk, "mentions", "--watch=Ferry", *options(where))
    page.get_by_role("link", name="Ferry", exact=True).click()
    expect(page.locator(".total")).to_contain_text(f"{len(mentions)} mentions")
    expect(page.locator(".hits .passage")).to_have_text([each["excerpt"] for each in mentions[::-1][:20]])


def test_airtime_by_topic_and_category_is_what_discover_prints(page, host, own_desk, printed):
    assignments = printed(own_desk, "discover", NEWSCASTS)
    labels = {topic["topic"]: topic["label"] for topic in printed(own_desk, "topics")}
    filler = {
        each["story"]
        for each in printed(own_desk, "stories", "--all")
        if each["routine"] and "weather" not in each["headline"] + " ".join(each["words"])
    }
    site = host(own_desk)
    for stack, name in [("topic", labels.get), ("category", lambda category: category or "no category")]:
        expected = Counter()
        for segment in (segment for each in assignments for segment in each["segments"]):
            row = "routine: adverts, greetings" if segment["story"] in filler else name(segment[stack])
            expected[row] += segment["end"] - segment["start"]
        page.goto(f"{site}#stack={stack}")
        expect(page.locator(".totals thead th").first).to_have_text(stack)
        shown = {name: cells[-1] for name, cells in rows(page).items()}
        assert shown == pytest.approx({**expected, "total": expected.total()}, abs=1.5)


def test_a_merged_story_opens_as_its_heir_with_the_airtime_of_both(page, host, desk, printed):
    stories = {story["story"]: story for story in printed(desk, "stories", "--all")}
    (heir,) = [story for story in stories.values() if {"measles", "patients"} & set(story["words"])]
    part = max(number for number, story in stories.items() if story["merged_into"] == heir["story"])
    page.goto(f"{host(desk)}#story={part}")
    expect(page.get_by_role("heading").first).to_have_text(heir["headline"])
    assert seconds(page.locator(".story .seconds").inner_text()) == pytest.approx(heir["airtime"], abs=0.51)
    by_source = map(seconds, page.locator(".coverage .seconds").all_inner_texts())
    assert sum(by_source) == pytest.approx(heir["airtime"], abs=1.5)


def test_each_row_of_the_table_adds_up_with_more_sources_than_columns(page, host, busy):
    page.goto(host(busy))
    expect(page.locator(".totals thead")).to_contain_text("3 others")
    table = rows(page)
    for *parts, whole in table.values():
        assert sum(parts) == pytest.approx(whole, abs=2)
    total = table.pop("total")[-1]
    assert sum(cells[-1] for cells in table.values()) == pytest.approx(total, abs=2)
