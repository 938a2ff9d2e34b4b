"""In a browser: finishing a briefing, a client's report, and what edits and filters show."""

import pytest
from playwright.sync_api import expect

from harness import invented
from perchcast.engine import offline

EDIT_TOKEN = "another-token-that-edits"


@pytest.fixture
def visit(page, host, own_desk):
    page.context.add_init_script(f"localStorage.setItem('perchcast-token', '{EDIT_TOKEN}')")
    site = host(own_desk, edit_token=EDIT_TOKEN)
    return lambda fragment: page.goto(f"{site}#{fragment}")


def test_an_editor_finishes_the_briefing_and_the_command_follows(page, visit, own_desk, printed):
    visit("view=briefing&since=2026-03-02&until=2026-03-08")
    lines = page.locator(".briefing ol.list > li")
    other = lines.first.locator(".choices li bdi").first.inner_text()
    lines.first.get_by_role("button", name="Use").first.click()
    expect(lines.first.locator("a.title")).to_contain_text(other)
    lines.nth(1).get_by_role("button", name="Type over").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("<i>Our</i> words")
    page.get_by_role("button", name="Save").click()
    expect(lines.nth(1).locator("a.title")).to_have_text("<i>Our</i> words")
    lines.nth(1).get_by_role("button", name="Move up").click()
    expect(lines.first.locator("a.title")).to_have_text("<i>Our</i> words")
    lines.nth(1).get_by_role("button", name="Drop").click()
    expect(page.get_by_role("button", name="Bring back")).to_be_visible()
    (brief,) = printed(own_desk, "brief", "--since", "2026-03-02", "--until", "2026-03-08")
    assert [each["heading"] for each in brief["storylines"]] == lines.locator("a.title").all_inner_texts()
    expect(page.locator(".briefing")).not_to_contain_text("in adverts")


def test_a_watch_has_one_count_in_its_list_its_page_and_its_report_also_after_a_dismissal(page, visit):
    visit("watch=Ferry")
    before = int(page.locator(".total").inner_text().split()[0])
    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.locator(".total")).to_contain_text(f"{before - 1} mentions")
    page.get_by_role("link", name="Report").click()
    expect(page.locator(".briefing h2")).to_have_text("Ferry on air")
    assert sum(map(int, page.locator(".clips tbody td:last-child").all_inner_texts())) == before - 1
    visit("view=watches")
    expect(page.locator(".watches")).to_contain_text(f"{before - 1} mentions")


def test_typing_in_the_merge_box_withdraws_the_choice_and_edits_have_names(page, visit, own_desk, printed):
    first, second, *_ = printed(own_desk, "storylines", "--sort", "airtime")
    visit(f"storyline={first['storyline']}")
    page.get_by_role("button", name="Merge", exact=True).click()
    page.get_by_role("radio").first.check()
    page.get_by_role("dialog").get_by_role("searchbox").press_sequentially("z")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text("Choose one from the list.")
    page.get_by_role("dialog").get_by_role("searchbox").fill(" ".join(reversed(second["name"].split(", "))))
    page.get_by_role("radio").first.check()
    page.get_by_role("dialog").get_by_role("button", name="Merge").click()
    expect(page.locator("#status")).to_contain_text("Done")
    visit("view=edits")
    expect(page.locator(".edits li").first.get_by_role("link", name=second["name"]).last).to_be_visible()


def test_a_pause_in_the_last_date_leaves_the_first_and_the_query_goes_alone(page, visit):
    visit("since=2026-03-05&until=2026-03-12&query=ferry")
    expect(page.locator(".legend").first).to_be_visible()
    page.get_by_role("link", name="Mentioning ferry").click()
    expect(page.get_by_label("From", exact=True)).to_have_value("2026-03-05")
    page.clock.install()
    page.get_by_label("To", exact=True).press_sequentially("01")
    page.clock.run_for(3000)
    assert page.url.endswith("#since=2026-03-05&until=2026-03-12")


def test_topics_are_charted_and_filtered_by_their_groups(page, host, open_engine):
    engine = open_engine()
    list(offline.discover(engine, invented.stream(range(24), 480)))
    parent = engine.state.topics.live()[0].parent
    own = [each.label for each in engine.state.topics.live() if each.parent == parent]
    page.goto(host(engine.state.folder))
    page.locator(".totals").get_by_role("link", name=parent, exact=True).click()
    expect(page.get_by_label("Topic group")).to_have_value(parent)
    expect(page.locator(".totals tbody th")).to_have_count(len(own))
