"""The page in a real browser."""

import os
import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from perchcast.settings import Settings
from perchcast.state.store import State
from tests.harness.engines import OpenEngine

TOKEN = "a-token-for-these-tests"
QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need `chromium` on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


def is_fault(line):
    """The browser also logs each refusal by the API, which the page shows in words."""
    return line.type == "error" and not re.search(r"status of (401|404|503)", line.text)


@pytest.fixture
def page(browser):
    """Fails a test in which the page throws, breaks its policy, opens a dialog or calls another host."""
    problems = []
    with browser.new_context(timezone_id="Pacific/Auckland") as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog), dialog.dismiss()))
        page.on("console", lambda line: is_fault(line) and problems.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or problems.append(sent.url))
        yield page
    assert problems == []


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def test_the_overview_shows_airtime_and_narrows_to_a_source_and_a_day(page, host):
    page.goto(host())
    expect(page.locator(".bar")).to_have_count(13)
    expect(page.locator(".totals tbody tr")).to_have_count(6)
    page.get_by_label("Stack by").select_option("source")
    page.locator(".totals").get_by_role("link", name="Channel Orrel").click()
    expect(page.locator(".bar")).to_have_count(4)
    expect(page.locator("select[name=source]")).to_have_value("Channel Orrel")
    page.get_by_role("link", name=re.compile("^9 Mar 2026")).click()
    expect(page.locator(".broadcasts .title")).to_have_text(["channel-orrel-2026-03-09"])
    expect(page.locator(".broadcasts .facts")).to_contain_text("9 Mar 2026, 18:00")
    page.go_back()
    expect(page.locator(".bar")).to_have_count(4)
    page.get_by_role("link", name="Clear filters").click()
    expect(page.locator(".bar")).to_have_count(13)


def test_the_keyboard_moves_along_the_chart(page, host):
    page.goto(host())
    page.get_by_role("button", name="Download CSV").focus()
    for key in ("Tab", "End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".readout")).to_contain_text("12 Mar 2026")
    page.keyboard.press("Enter")
    expect(page.get_by_label("From")).to_have_value("2026-03-12")


def test_the_keyboard_goes_from_a_search_to_the_passage_and_to_where_else_it_came_up(page, host):
    page.goto(host())
    settled(page)
    page.keyboard.press("/")
    page.keyboard.type("physician")
    page.keyboard.press("Enter")
    hit = page.locator(".hits li").first
    expect(hit.locator(".chip").first).to_contain_text("physician → ")
    word = hit.locator("mark").first.inner_text()
    hit.locator(".title").press("Enter")
    chosen = page.locator(".segments [aria-current]")
    expect(chosen).to_be_focused()
    expect(chosen).to_contain_text(word)
    chosen.get_by_role("link", name="Where else?").press("Enter")
    expect(page.get_by_role("heading", name="Like a passage of")).to_be_visible()
    expect(hit).to_contain_text(re.compile("hospital|patients|health", re.IGNORECASE))


def test_links_from_outside_open_a_topic_a_story_and_a_search(page, host, story):
    site = host()
    topic = site.get("api/overview").json["topics"][1]
    page.goto(f"{site}#topic={topic['topic']}")
    expect(page.locator(".totals tbody th")).to_have_text([topic["label"]])
    expect(page.locator(".topic .chip")).to_have_text(topic["words"])
    page.goto(f"{site}#story={story.story}")
    expect(page.locator(".hits .title")).to_have_text(story.transcripts)
    page.goto(f"{site}#search=central%20bank")
    expect(page.get_by_role("searchbox")).to_have_value("central bank")
    expect(page.locator(".hits li").first.locator("mark").first).to_be_visible()
    for missing in ("topic", "story"):
        page.goto(f"{site}#{missing}=999")
        expect(page.get_by_role("alert")).to_contain_text(f"there is no {missing} 999")


def test_a_new_story_leads_to_its_passages(page, host, story):
    page.goto(host())
    page.locator(".stories").get_by_role("link", name="ferry").click()
    expect(page.locator(".hits li").first).to_contain_text("A passenger ferry has caught fire")


def test_the_tree_can_be_walked(page, host):
    page.goto(host())
    page.get_by_role("link", name="Tree").click()
    current = page.locator(".current")
    expect(current).to_contain_text("the root")
    page.get_by_role("link", name="Child").first.click()
    expect(current).to_contain_text("at depth 1")
    page.get_by_role("link", name="Parent").click()
    expect(current).to_contain_text("the root")
    for wanted, shown in [("999999", "there is no node 999999"), ("ferry", re.compile("Leaf.*ferry"))]:
        page.get_by_label("Word or node id").fill(wanted)
        page.keyboard.press("Enter")
        expect(page.locator(".tree")).to_contain_text(shown)


def test_what_looks_like_markup_stays_text(page, host, awkward):
    page.goto(f"{host()}#{urlencode({'source': awkward.source})}")
    expect(page.locator(".broadcasts .facts")).to_contain_text(awkward.source)
    page.locator(".broadcasts .title").click()
    expect(page.get_by_role("heading")).to_have_text([awkward.id])
    expect(page.locator(".passage")).to_have_text(awkward.text)
    page.get_by_role("searchbox").fill("volcano erupted <img")
    page.get_by_label("Search by").select_option("phrase")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("mark")).to_have_text(["volcano erupted <img"])
    expect(page.locator("main img, main script")).to_have_count(0)


def test_the_page_asks_for_the_token_and_then_downloads_the_csv_with_it(page, host):
    page.goto(f"{host(token=TOKEN)}#source=Radio+Kestmoor")
    field = page.get_by_label("Token", exact=True)
    field.fill("wrong")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token was refused.")
    field.fill(TOKEN)
    field.press("Enter")
    expect(page.locator(".bar")).to_have_count(4)
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    header, *rows = download.value.path().read_text("utf-8-sig").splitlines()
    assert header.startswith("period,topic")
    assert {row.split(",")[-3] for row in rows} == {"Radio Kestmoor"}
    assert TOKEN not in page.url


def test_an_empty_state_says_what_to_do_and_fills_by_itself(page, host, tmp_path, embedder, newscasts):
    with State(tmp_path, write=True) as state:
        page.goto(host(tmp_path))
        expect(page.get_by_role("heading")).to_have_text(["Waiting for Perchcast"])
        engine = OpenEngine(state, Settings(), embedder.info)
        state.commit()
        expect(page.locator(".empty")).to_contain_text("perchcast publish")
        engine.add(newscasts[:1])
        state.commit()
        expect(page.locator(".totals tbody th")).to_have_text(["not yet clustered"])


def test_the_overview_fits_a_phone(page, host):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(host())
    settled(page)
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 375
