"""The page keeps up with the stream, and keeps the reader's place."""

import re
import shutil

from playwright.sync_api import expect

from harness import invented
from harness.engines import OpenEngine
from perchcast.settings import Settings
from perchcast.state.store import State


def scrolled(page):
    return page.evaluate("scrollY")


def test_every_view_refreshes_while_a_control_has_the_focus(page, host, busy, tmp_path):
    folder = shutil.copytree(busy, tmp_path / "state")
    site = host(folder)
    page.clock.install()
    with State(folder, write=True) as state:
        engine = OpenEngine(state, Settings(topics=4), invented.MODEL)

        def air(name, *subjects, source="Station 0"):
            expect(page.locator("main")).to_have_attribute("aria-busy", "false")
            engine.add([invented.transcript(name, *subjects, source=source, time="2026-03-07T05:00Z")])
            state.commit()
            page.clock.fast_forward("10:00")

        page.goto(site)
        page.get_by_label("Stack by").focus()
        air("late news", 0)
        expect(page.locator(".broadcasts .title").first).to_have_text("late news")
        expect(page.get_by_label("Stack by")).to_be_focused()

        page.locator(".broadcasts .title").first.click()
        expect(page.locator(".segments li")).to_have_count(1)
        air("late news", 0, 1)
        expect(page.locator(".segments li")).to_have_count(2)

        page.locator(".told a").first.click()
        (followed := page.locator(".hits").get_by_role("link", name="late news")).focus()
        air("later news", 0)
        expect(page.locator(".hits .title").first).to_have_text("later news")
        expect(followed).to_be_focused()

        page.goto(f"{site}#search=nothing&by=phrase")
        expect(page.locator(".results")).to_be_visible()
        page.get_by_role("searchbox").fill("half typed")
        air("first edition", 2, source="New station")
        expect(page.locator("select[name=source]")).to_contain_text("New station")
        expect(page.get_by_role("searchbox")).to_have_value("half typed")


def test_a_view_stays_with_a_warning_while_the_server_is_away(page, host):
    page.clock.install()
    page.goto(host())
    expect(page.locator(".bar")).to_have_count(13)
    page.route("**/api/*", lambda route: route.fulfill(status=503, json={"error": "restoring"}))
    page.clock.fast_forward("10:00")
    expect(page.get_by_role("status")).to_contain_text("This may be out of date")
    expect(page.locator(".bar")).to_have_count(13)
    page.unroute("**/api/*")
    page.clock.fast_forward("00:05")
    expect(page.get_by_role("status")).to_be_empty()


def test_filters_leave_the_search_box_alone_and_where_else_ignores_them(page, host):
    page.goto(host())
    box, mode = page.get_by_role("searchbox"), page.get_by_label("Search by")
    box.fill("passenger ferry")
    mode.select_option("phrase")
    page.locator("select[name=source]").select_option("Channel Orrel")
    page.get_by_label("To", exact=True).fill("2026-03-09")
    expect(page.locator(".bar[href]")).to_have_count(3)
    assert (box.input_value(), mode.input_value()) == ("passenger ferry", "phrase")
    box.press("Enter")
    expect(page.locator(".hits .title")).to_have_text(["channel-orrel-2026-03-09"])

    page.get_by_role("link", name="Where else?").click()
    expect(page.locator(".hits").first).to_contain_text("vessary-news-2026-03-10")
    expect(page.locator(".weak h3")).to_contain_text("Less close matches")
    box.fill("central bank")
    box.press("Enter")
    expect(page.get_by_role("heading", name="About")).to_be_visible()
    expect(page.locator(".hits .title").first).to_contain_text("channel-orrel")


def test_back_returns_to_the_place_in_a_list_and_a_new_list_starts_at_its_top(page, host, busy):
    page.goto(f"{host(busy)}#stack=source&step=day&since=2026-03-04")
    page.get_by_role("link", name="All 225 broadcasts").click()
    expect(page.locator(".pager")).to_contain_text("1–20 of 225")
    assert scrolled(page) == 0
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("21–40 of 225")
    assert scrolled(page) == 0

    (followed := page.get_by_role("link", name="report 187", exact=True)).scroll_into_view_if_needed()
    place = scrolled(page)
    followed.click()
    expect(page.locator(".segments")).to_be_visible()
    page.go_back()
    expect(followed).to_be_focused()
    assert scrolled(page) == place > 300

    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_label("Stack by")).to_have_value("source")
    expect(page.get_by_label("One bar for each")).to_have_value("day")
    expect(page.get_by_label("From", exact=True)).to_have_value("2026-03-04")


def test_lists_say_how_long_they_are_and_end_at_that_length(page, host, busy):
    site = host(busy)
    word = invented.vocabulary(None)[0][0]
    stories = site.get("api/ranking").json["total"]
    hits = site.get("api/mentions", q=word).json
    for fragment, total in [
        ("view=stories", stories),
        (f"search={word}&by=phrase", hits["transcripts"]),
        (f"search={word}&by=mentions", hits["total"]),
    ]:
        page.goto(f"{site}#{fragment}")
        expect(page.locator(".pager")).to_contain_text(f"1–20 of {total}")
        last = (total - 1) // 20 * 20
        page.goto(f"{site}#{fragment}&offset={last}")
        expect(page.locator(".pager")).to_have_text(f"Previous{last + 1}–{total} of {total}")
        expect(page.locator(".list > li")).to_have_count(total - last)


def test_typing_a_date_makes_one_search_and_an_end_that_passes_the_other_takes_it_along(page, host):
    page.goto(f"{host()}#until=2026-03-10")
    expect(page.locator(".bar")).to_have_count(10)
    asked, entries = [], page.evaluate("history.length")
    page.on("request", lambda sent: "api/airtime" in sent.url and asked.append(sent.url))
    page.get_by_label("From", exact=True).press_sequentially("03092026", delay=20)
    expect(page.locator(".broadcasts .title")).to_have_count(2)
    assert (len(asked), page.evaluate("history.length")) == (1, entries + 1)
    page.get_by_label("From", exact=True).fill("2026-03-12")
    page.wait_for_timeout(1500)  # a pause in the typing must not move the other end
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-03-10")
    page.keyboard.press("Enter")
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-03-12")


def test_a_failed_downloads_error_goes_when_a_retry_works(page, host):
    page.goto(host())
    page.route(
        "**/airtime.csv*", lambda route: route.fulfill(status=503, json={"error": "restoring"}), times=1
    )
    page.get_by_role("button", name="Download CSV").click()
    expect(page.get_by_role("status")).to_have_text("The download failed: restoring")
    with page.expect_download():
        page.get_by_role("button", name="Download CSV").click()
    expect(page.get_by_role("status")).to_be_empty()


def test_a_bar_only_ever_narrows_down_to_the_broadcasts_of_a_minute(page, host, busy):
    page.goto(f"{host(busy)}#since=2026-03-05&until=2026-03-06&step=week")
    page.locator(".bar").click()
    expect(page.locator(".bar")).to_have_count(48)
    page.locator(".bar").nth(23).click()
    expect(page.locator(".bar[href]")).to_have_count(3)
    expect(page.locator("#times")).to_have_text(re.compile("5 Mar 2026, 23:00.*6 Mar 2026, 00:00"))
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-03-05")
    page.locator(".bar").nth(1).click()
    expect(page.locator("main > .broadcasts .title")).to_have_text(["report 142"])


def test_one_outlying_date_does_not_squash_the_chart(page, host, busy):
    page.goto(host(busy))
    expect(page.locator(".bar")).to_have_count(75)
    assert page.locator(".bar").first.bounding_box()["width"] > 5
    expect(page.locator(".airtime .note")).to_contain_text("1 Jan 1970")
    page.get_by_role("link", name="Show all dates").click()
    expect(page.locator(".bar")).to_have_count(76)
