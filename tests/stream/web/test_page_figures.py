"""The page's figures equal the command line's, over several generations and after merges."""

import csv
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from harness import invented
from perchcast.engine import offline
from perchcast.samples import NEWSCASTS
from perchcast.state.store import State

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
    lines = printed(desk, "storylines", "--sort=airtime", *options(where))[:8]
    expect(page.locator(".top .title")).to_have_text([each["name"] for each in lines])
    expect(page.locator(".top .headline")).to_have_text([each["headline"] for each in lines])
    shown = list(map(seconds, page.locator(".top .seconds").all_inner_texts()))
    assert shown == pytest.approx([each["airtime"] for each in lines], abs=0.51)
    assert [rows(page)[story["headline"]][-1] for story in stories] == pytest.approx(airtime, abs=1)

    (brief,) = printed(desk, "brief", *options(where))
    expect(page.locator(".new .title")).to_have_text([story["headline"] for story in brief["new"][:6]])
    page.get_by_role("link", name="Briefing", exact=True).click()
    expect(page.locator("blockquote .passage")).to_have_text(
        [
            line["quote"]["text"]
            for line in brief["storylines"]
            if not any(each[1:] in line["quote"]["text"] for each in line["developments"])
        ]
    )
    page.get_by_role("link", name="Add the watches").click()
    (count,) = brief["watches"]
    expect(page.locator(".table.watches td").first).to_have_text(str(count["mentions"]))
    mentions = printed(desk, "mentions", "--watch=Ferry", *options(where))
    page.get_by_role("link", name="Ferry", exact=True).click()
    expect(page.locator(".total")).to_contain_text(f"{len(mentions)} mentions")
    expect(page.locator(".hits .passage")).to_have_text([each["excerpt"] for each in mentions[::-1][:20]])


def test_the_filters_stay_from_list_to_storyline_and_the_csv_equals_the_screen(page, host, desk):
    page.goto(f"{host(desk)}#view=storylines{fragment(PERIODS[1])}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert "2026-03-07" in download.value.suggested_filename and rows
    expect(page.locator(".ranked .title")).to_have_text([row["name"] for row in rows])
    expect(page.locator(".ranked .headline")).to_have_text([row["headline"] for row in rows])
    page.locator(".ranked .title").first.click()
    expect(page.locator(".days")).to_be_visible()
    expect(page.locator("select[name=source]")).to_have_value("Vessary News")
    assert seconds(page.locator(".story .seconds").inner_text()) == pytest.approx(
        float(rows[0]["airtime"]), abs=0.51
    )
    assert all("Vessary News" in each for each in page.locator(".hits li").all_inner_texts())


def test_names_channels_and_a_clients_report_are_those_of_the_commands(page, host, desk, printed):
    page.goto(f"{host(desk)}#view=names&kind=place")
    places = printed(desk, "names", "--kind=place", "--limit=50")
    expect(page.locator(".ranked .title")).to_have_text([each["name"] for each in places])
    page.locator(".ranked .title").first.click()
    page.get_by_role("link", name="Every mention").click()
    expect(page.locator(".hits mark").first).to_contain_text(places[0]["name"])
    page.get_by_role("link", name="Channels").click()
    (compared,) = printed(desk, "compare", "--limit=15")
    expect(page.locator(".shares tbody th")).to_have_text([each["name"] for each in compared["storylines"]])
    page.goto(f"{host(desk)}#report=Ferry&since=2026-03-09")
    (report,) = printed(desk, "brief", "--watch=Ferry", "--since=2026-03-09")
    expect(page.locator(".clips tbody tr")).to_contain_text(
        [each["quote"]["text"] for each in report["watches"][0]["clips"]]
    )


def test_days_are_those_of_the_states_zone(page, host, open_engine):
    engine = open_engine(timezone="America/Los_Angeles")
    times = {"saturday": "2026-03-08T03:00Z", "sunday": "2026-03-08T20:00Z"}
    list(
        offline.discover(engine, [invented.transcript(name, "a", time=time) for name, time in times.items()])
    )
    page.goto(f"{host(engine.state.folder)}#view=broadcasts")
    page.get_by_label("Day", exact=True).fill("2026-03-07")
    expect(page.locator(".broadcasts .title")).to_have_text(["saturday"])
    expect(page.locator(".broadcasts .facts")).to_contain_text("7 Mar 2026, 19:00")


def test_airtime_by_topic_and_category_is_what_discover_prints(page, host, own_desk, printed):
    assignments = printed(own_desk, "discover", NEWSCASTS)
    labels = {topic["topic"]: topic["label"] for topic in printed(own_desk, "topics")}
    with State(own_desk) as state:
        filler = {row.story for row in state.stories.after(-1, -1) if row.routine == "filler"}
    site = host(own_desk)
    for stack, name in [("topic", labels.get), ("category", lambda category: category or "no category")]:
        expected = Counter()
        for segment in (segment for each in assignments for segment in each["segments"]):
            row = "routine: adverts, greetings" if segment["story"] in filler else name(segment[stack])
            if stack == "topic" and segment["confidence"] < 0.6 and segment["story"] not in filler:
                row = "fits no topic"
            expected[row] += segment["end"] - segment["start"]
        page.goto(f"{site}#stack={stack}")
        expect(page.locator(".totals thead th").first).to_have_text(stack)
        shown = {name: cells[-1] for name, cells in rows(page).items()}
        assert shown == pytest.approx({**expected, "total": expected.total()}, abs=1.5)


def test_a_merged_story_opens_as_its_heir_with_the_airtime_of_both(page, host, desk, printed):
    stories = {story["story"]: story for story in printed(desk, "stories", "--all")}
    part = next(
        number for number, story in stories.items() if story["merged_into"] and "measles" in story["words"]
    )
    heir = stories[stories[part]["merged_into"]]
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
