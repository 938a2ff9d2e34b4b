"""The page in a real browser, on states that the engine made."""

import csv
import dataclasses
import re
from urllib.parse import urlencode

import msgspec
import pytest
from playwright.sync_api import expect

from harness import invented
from harness.engines import OpenEngine, stories_in
from perchcast.engine import offline
from perchcast.engine.pipeline import Engine
from perchcast.query.filters import Filter
from perchcast.settings import Settings
from perchcast.state.alerts import AlertRow
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast_stream.web import listening

TOKEN = "a-token-for-these-tests"


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def test_the_overview_shows_airtime_and_narrows_to_a_source_and_a_day(page, host):
    page.goto(host())
    expect(page.locator(".bar")).to_have_count(13)
    page.get_by_label("Stack by").select_option("source")
    page.locator(".totals").get_by_role("link", name="Channel Orrel").click()
    expect(page.locator(".bar[href]")).to_have_count(4)
    expect(page.locator("select[name=source]")).to_have_value("Channel Orrel")
    page.locator(".chart").get_by_role("link", name=re.compile("^9 Mar 2026")).click()
    expect(page.locator(".broadcasts .title")).to_have_text(["channel-orrel-2026-03-09"])
    expect(page.locator(".broadcasts .facts")).to_contain_text("9 Mar 2026, 18:00")
    expect(page.locator(".new .title")).to_contain_text(["ferry"])
    page.go_back()
    expect(page.locator(".bar[href]")).to_have_count(4)
    page.get_by_role("link", name="Clear filters").click()
    expect(page.locator(".bar")).to_have_count(13)
    page.locator("select[name=period]").select_option("week")
    expect(page.locator(".bar")).to_have_count(7)


def test_a_top_story_shows_who_had_it_first_and_leads_to_the_marked_passage(page, host, story):
    page.goto(host())
    expect(page.locator("main .card").first).to_have_attribute("aria-label", "Top storylines")
    page.get_by_role("link", name="Stories", exact=True).click()
    top = page.locator(".ranked li").filter(has_text=story.headline)
    expect(top).to_contain_text("Radio Kestmoor")
    heights = top.locator(".curve span").evaluate_all("bars => bars.map(bar => bar.offsetHeight > 1)")
    assert heights == [False] * 8 + [True] * 5
    top.get_by_role("link").click()
    sources = ["Channel Orrel first", "Vessary News 18 h later", "Radio Kestmoor 37 h later"]
    expect(page.locator(".coverage h3")).to_have_text(sources)
    expect(page.locator(".hits .title")).to_have_text(story.transcripts[::-1])
    page.locator("select[name=source]").select_option("Radio Kestmoor")
    expect(page.locator(".hits .title")).to_have_text(["radio-kestmoor-2026-03-11"])
    passage = page.locator(".hits .passage").inner_text().strip("…")
    page.locator(".hits .title").click()
    expect(page.locator(".segments mark")).to_have_text([passage])


def test_the_top_stories_do_not_wait_for_the_watches_to_be_counted(page, host, desk):
    held = []
    page.route("**/api/brief*", lambda route: held.append(route))
    page.goto(host(desk))
    (lead := page.locator(".top .title").first).focus()
    expect(page.locator(".waiting")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".watches")).to_contain_text("Ferry")
    expect(lead).to_be_focused()


@pytest.mark.parametrize("link", [".totals a", ".watches a"])
def test_back_finds_the_followed_link_though_the_front_page_comes_in_two_parts(page, host, desk, link):
    page.goto(f"{host(desk)}#stack=story")
    expect(page.locator(".watches")).to_contain_text("Ferry")
    (followed := page.locator(link).first).click()
    expect(page.locator(".overview")).to_have_count(0)
    held = []
    page.route("**/api/brief*", lambda route: held.append(route))
    page.go_back()
    expect(page.locator(".waiting")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".watches")).to_contain_text("Ferry")
    expect(followed).to_be_focused()


def test_a_watch_shows_its_mentions_over_time_and_each_leads_to_its_marked_place(page, host, desk):
    page.goto(host(desk))
    page.locator(".watches").get_by_role("link", name="Ferry").click()
    page.get_by_role("link", name="Clear filters").click()
    expect(page.locator(".bar[href]")).to_have_count(5)
    page.locator(".chart").get_by_role("link", name=re.compile("^9 Mar 2026")).click()
    expect(page.locator(".chart")).to_have_attribute("aria-label", "Mentions by hour")
    first = page.locator(".hits li").last
    expect(first.locator("mark").first).to_have_text("ferry")
    first.locator(".title").click()
    expect(page.locator(".segments mark")).to_have_text(["ferry"])
    expect(page.locator(".segments [aria-current]")).to_contain_text("A passenger ferry has caught fire")


def test_the_briefing_prints_alone_and_in_black_on_white(page, host, desk):
    page.emulate_media(media="print", color_scheme="dark")
    page.goto(f"{host(desk)}#view=briefing&since=2026-03-09&watches=yes")
    expect(page.get_by_role("heading")).to_have_text(["Briefing", "Storylines", "Watches"])
    expect(page.locator("blockquote").first).to_be_visible()
    expect(page.locator("button:visible, input:visible, select:visible, nav:visible")).to_have_count(0)
    expect(page.locator(".briefing")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator(".passage").first).to_have_css("color", "rgb(0, 0, 0)")
    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 3


def test_the_keyboard_moves_along_the_chart(page, host):
    page.goto(host())
    page.get_by_role("button", name="Download CSV").focus()
    for key in ("Tab", "End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".readout")).to_contain_text("12 Mar 2026")
    page.keyboard.press("Enter")
    expect(page.get_by_label("From", exact=True)).to_have_value("2026-03-12")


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
    expect(chosen.locator("mark")).to_contain_text(word)
    expect(chosen.locator("mark")).to_be_in_viewport()
    chosen.get_by_role("link", name="Where else?").press("Enter")
    expect(page.get_by_role("heading", name="Like a passage of")).to_be_visible()
    expect(hit).to_contain_text(re.compile("hospital|patients|health", re.IGNORECASE))


def test_links_from_outside_open_a_topic_a_story_and_a_search(page, host, story):
    site = host()
    topic = site.get("api/overview").json["topics"][1]
    page.goto(f"{site}#topic={topic['topic']}")
    expect(page.locator(".totals tbody th").first).to_have_text(topic["label"])
    expect(page.locator(".topic .chip")).to_have_text(topic["words"])
    page.goto(f"{site}#story={story.story}")
    expect(page.get_by_role("heading").first).to_have_text(story.headline)
    page.goto(f"{site}#search=central%20bank")
    expect(page.get_by_role("searchbox")).to_have_value("central bank")
    expect(page.locator(".hits li").first.locator("mark").first).to_be_visible()
    for missing in ("topic", "story", "watch"):
        page.goto(f"{site}#{missing}=999")
        expect(page.get_by_role("alert")).to_contain_text(re.compile(f"here is no {missing} “?999"))


def test_the_tree_can_be_walked(page, host):
    page.goto(f"{host()}#search=ferry")
    page.get_by_role("link", name="Tree").click()
    current = page.locator(".current")
    expect(current).to_contain_text("the root")
    page.get_by_role("link", name="Child").first.click()
    expect(current).to_contain_text("at depth 1")
    page.get_by_role("link", name="Parent").click()
    expect(current).to_contain_text("the root")
    for wanted, shown in [
        ("999999", "there is no node 999999"),
        ("central bank", "The tree holds single words"),
        ("ferry", re.compile("Leaf.*ferry")),
    ]:
        page.get_by_placeholder("One word, or a node id").fill(wanted)
        page.keyboard.press("Enter")
        expect(page.locator(".tree")).to_contain_text(shown)


def test_what_looks_like_markup_stays_text(page, host, awkward):
    page.goto(f"{host()}#{urlencode({'source': awkward.source})}")
    expect(page.locator(".broadcasts .facts")).to_contain_text(awkward.source)
    page.locator(".broadcasts .title").click()
    expect(page.get_by_role("heading")).to_have_text([awkward.id])
    expect(page.locator(".passage")).to_have_text(awkward.text)
    page.get_by_role("searchbox").fill("volcano erupted")
    page.get_by_label("Search by").select_option("phrase")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("mark")).to_have_text(["volcano erupted"])
    page.get_by_label("Search by").select_option("mentions")
    page.get_by_role("searchbox").fill('erupted OR "<img src=x> nothing"')
    page.get_by_role("button", name="Search").click()
    expect(page.locator("mark")).to_have_text(["erupted"])
    expect(page.locator("main img, main script")).to_have_count(0)


def test_a_story_has_a_headline_in_each_language_and_the_filter_picks_one(page, host, tmp_path):
    model = msgspec.structs.replace(invented.MODEL, language="en,de")
    items = [
        dataclasses.replace(item, language="en" if number < 4 else "de")
        for number, item in enumerate(invented.stream("a", 6))
    ]
    with State(tmp_path, write=True) as state:
        list(offline.discover(Engine(state, Settings(topics=1), model, invented.Embedder), items))
        (story,) = stories_in(state, Filter())
    english, german = (story.languages[code].headline for code in ("en", "de"))
    assert english != german
    page.goto(f"{host(tmp_path)}#stack=language")
    expect(page.locator(".totals tbody tr")).to_have_text(
        [re.compile("English.*67%"), re.compile("German.*33%")]
    )
    page.get_by_role("link", name="Stories", exact=True).click()
    expect(page.locator(".ranked .title")).to_have_text([english])
    page.locator("select[name=language]").select_option(label="German")
    expect(page.locator(".ranked .title")).to_have_text(
        [re.compile("|".join(each.transcript.text for each in items[4:]))]
    )
    page.locator(".ranked .title").click()
    expect(page.locator(".story")).to_contain_text(f"German: {german}")


def test_right_to_left_text_keeps_its_direction_and_leaves_its_neighbours_alone(
    page, host, tmp_path, embedder
):
    source, text = "ערוץ 9", "اندلع حريق في عبارة ركاب عند مدخل الميناء (ferry)."
    with State(tmp_path, write=True) as state:
        engine = OpenEngine(state, Settings(), embedder.info)
        engine.add(embedder.embed([Transcript(id="نشرة 1", text=text, source=source, time="2026-03-01")]))
        state.commit()
    page.goto(f"{host(tmp_path)}#search=ferry&by=phrase")
    for part in (".hits .title", ".hits .passage"):
        expect(page.locator(part)).to_have_css("direction", "rtl")
    lefts = page.locator(".hits .facts > span").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().x)"
    )
    assert lefts == sorted(lefts)
    page.locator(".hits .title").click()
    expect(page.locator(".segments .passage")).to_have_css("direction", "rtl")


def test_the_printed_link_signs_in_and_leaves_no_token_in_the_address(page, host):
    page.goto(listening.sign_in_link(host(token=TOKEN), TOKEN))
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    expect(page.get_by_label("Token", exact=True)).to_have_count(0)
    assert TOKEN not in page.url


def test_the_token_is_asked_for_once_for_all_tabs_until_signing_out(page, host):
    site = host(token=TOKEN)
    page.goto(f"{site}#source=Radio+Kestmoor")
    field = page.get_by_label("Token", exact=True)
    field.fill("wrong")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token was refused.")
    field.fill(TOKEN)
    field.press("Enter")
    expect(page.locator(".bar[href]")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["source"] for row in rows} == {"Radio Kestmoor"}
    assert TOKEN not in page.url

    (other := page.context.new_page()).goto(site)
    expect(other.locator(".bar")).to_have_count(13)
    other.get_by_role("button", name="Sign out").click()
    for tab in (other, page):
        expect(tab.get_by_label("Token", exact=True)).to_be_visible()
    assert "Vessary" not in other.content()
    assert page.evaluate("localStorage.length") == 0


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


def test_every_view_fits_a_phone_with_its_figures_whole(page, host, desk):
    page.set_viewport_size({"width": 360, "height": 700})
    site = host(desk)
    newest = site.get("api/ranking", sort="newest").json["stories"][0]
    story = site.get("api/story", id=newest["story"]).json["story"]
    cut = """all => all.filter(one => one.offsetWidth).filter(one =>
        one.scrollWidth > one.clientWidth || one.getBoundingClientRect().right > innerWidth - 16)"""
    for fragment, shown in [
        ("stack=story", ".totals"),
        (f"story={story['story']}", ".coverage"),
        (f"storyline={story['storyline']}", ".days"),
        ("watch=Ferry", ".mentions"),
        ("view=briefing&since=2026-03-09", ".briefing"),
        (f"transcript={story['transcripts'][0]}", ".segments"),
    ]:
        page.goto(f"{site}#{fragment}")
        expect(page.locator(shown)).to_be_visible()
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 360, fragment
        assert page.locator("td").evaluate_all(cut) == [], fragment
    assert page.get_by_role("searchbox").bounding_box()["width"] > 300


def test_past_alerts_are_listed_with_a_link_to_their_day(page, host, own_desk, printed):
    with State(own_desk, write=True) as state:
        state.alerts.put([AlertRow(1, "watch", "Ferry", 1_772_712_000, 9, 0.5)])
        state.commit()
    (alert,) = printed(own_desk, "alerts")
    assert alert["text"] == "Ferry: in 9 segments of the news on 5 March, where 0.5 would be usual"
    assert printed(own_desk, "alerts", "--since", "2026-03-06") == []
    page.goto(host(own_desk))
    page.get_by_role("link", name="Alerts").click()
    page.get_by_role("link", name=alert["text"]).click()
    expect(page).to_have_url(re.compile("watch=Ferry&since=2026-03-05&until=2026-03-05"))
