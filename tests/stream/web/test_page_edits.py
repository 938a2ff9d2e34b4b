"""Edits on the page: to a state at rest, and to a deployment on real Kafka."""

import json
import re

import pytest
from playwright.sync_api import expect

from harness.deployment import wait_for
from perchcast.samples import NEWSCASTS
from perchcast_stream.broker.node import free_port
from perchcast_stream.kafka.commands import send
from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.web.access import Editing

TOKEN, EDIT_TOKEN = "a-token-for-these-tests", "another-token-that-edits"


@pytest.fixture
def editor(page, host, own_desk):
    """The URL of a page that is signed in to edit."""
    page.context.add_init_script(f"localStorage.setItem('perchcast-token', '{EDIT_TOKEN}')")
    return host(own_desk, edit_token=EDIT_TOKEN)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def submit(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def choose(page, kind, name):
    page.get_by_label(f"Into which {kind}?").fill(name)
    expect(page.get_by_role("radio")).to_have_count(1)
    page.get_by_role("radio").check()
    expect(page.locator(".outcome")).to_contain_text(name)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("one => one === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard does not reach it")


def test_only_the_edit_token_brings_the_buttons(page, host, desk):
    page.goto(f"{host(desk)}#watch=Ferry")
    expect(page.locator(".mentions")).to_be_visible()
    expect(page.locator("button:not(.chip)")).to_have_text(["Search", "CSV", "CSV"])

    page.goto(f"{host(desk, token=TOKEN, edit_token=EDIT_TOKEN)}#watch=Ferry")
    page.get_by_label("Token", exact=True).fill(TOKEN)
    click(page, "Open")
    expect(page.locator("button:not(.chip)")).to_have_text(
        ["Search", "Sign in to edit", "Sign out", "CSV", "CSV"]
    )
    click(page, "Sign in to edit")
    for token, refusal in [("wrong", "That token was refused."), (TOKEN, "That token does not allow edits.")]:
        page.get_by_label("Edit token").fill(token)
        click(page, "Sign in")
        expect(page.get_by_role("alert")).to_have_text(refusal)
    page.get_by_label("Edit token").fill(EDIT_TOKEN)
    submit(page, "Sign in")
    expect(page.get_by_role("button", name="Dismiss").first).to_be_visible()
    others = page.locator("button:not(.chip)").filter(has_not_text="Dismiss")
    expect(others).to_have_text(["Search", "Sign out", "Change", "Remove", "CSV", "CSV"])


def test_a_story_is_renamed_muted_and_merged(page, editor, own_desk, printed):
    first, second, *rest = printed(own_desk, "stories", "--sort=airtime")
    page.goto(f"{editor}#story={first['story']}")
    click(page, "Rename")
    page.get_by_label("Name", exact=True).fill("<b>Our lead</b>")
    submit(page, "Rename")
    expect(page.get_by_role("heading").first).to_have_text("<b>Our lead</b>")
    click(page, "Mute")
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    assert len(printed(own_desk, "stories")) == len(rest) + 1
    click(page, "Unmute")
    expect(page.get_by_role("button", name="Mute", exact=True)).to_be_visible()

    click(page, "Merge")
    page.get_by_label("Into which story?").fill("no such words")
    expect(page.get_by_role("dialog")).to_contain_text("No other story has those words")
    click(page, "Merge")
    expect(page.get_by_role("alert")).to_contain_text("Choose one from the list")
    choose(page, "story", second["headline"])
    submit(page, "Merge")
    expect(page.locator(".story .facts").first).to_contain_text(f"Story {second['story']}")
    merged = printed(own_desk, "stories", "--sort=airtime")[0]
    assert merged["airtime"] == pytest.approx(first["airtime"] + second["airtime"], abs=0.2)


def test_a_wrong_merge_is_undone(page, editor, own_desk, printed):
    first, second, *_ = before = printed(own_desk, "storylines", "--sort=airtime")
    page.goto(f"{editor}#storyline={first['storyline']}")
    click(page, "Merge")
    choose(page, "storyline", second["name"])
    submit(page, "Merge")
    expect(page.get_by_role("heading").first).to_have_text(second["name"])
    assert len(printed(own_desk, "storylines")) == len(before) - 1
    click(page, "Undo")
    expect(page.get_by_role("heading").first).to_have_text(first["name"])
    assert printed(own_desk, "storylines", "--sort=airtime") == before
    page.get_by_role("link", name="Edits").click()
    expect(page.locator(".edits li").first).to_contain_text(re.compile("merged storyline.*undone"))


def test_an_edit_while_kafka_is_down_cannot_be_cancelled_and_keeps_its_refusal_in_view(page, own_desk, host):
    connection, sent = Connection(f"127.0.0.1:{free_port()}", patience=2), []

    async def through_kafka(command):
        sent.append(command)
        return await send(connection, Layout(), command)

    page.context.add_init_script(f"localStorage.setItem('perchcast-token', '{EDIT_TOKEN}')")
    page.goto(
        f"{host(own_desk, editing=Editing(EDIT_TOKEN, through_kafka))}#transcript=channel-orrel-2026-03-09"
    )
    click(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").dblclick()
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("no Kafka broker answers")
    click(page, "Cancel")
    click(page, "Mark as routine")
    expect(page.locator("#status")).to_have_text("Working…")
    expect(page.locator("#status")).to_contain_text("no Kafka broker answers")
    assert len(sent) == 2 and "transcript=" in page.url


def test_the_page_says_how_old_its_data_are_while_kafka_is_down(page, host, desk):
    page.goto(host(desk, age=lambda: 300))
    expect(page.locator("#age")).to_contain_text("5 min old")
    expect(page.locator(".top .title").first).to_be_visible()


def test_a_watch_keeps_the_source_that_it_was_made_under(page, editor):
    page.goto(f"{editor}#search=ferry&by=mentions&source=Channel+Orrel")
    shown = page.locator(".total").inner_text()
    click(page, "Watch this")
    page.get_by_label("Name", exact=True).fill("Orrel")
    submit(page, "Save")
    page.goto(f"{editor}#watch=Orrel")
    expect(page.locator(".total")).to_have_text(shown)


def test_topics_and_categories_are_edited_beside_their_airtime(page, editor, own_desk, printed):
    first, second, *_ = printed(own_desk, "topics")
    page.goto(f"{editor}#topic={first['topic']}")
    click(page, "Merge")
    choose(page, "topic", second["label"])
    submit(page, "Merge")
    expect(page.locator(".topic h2")).to_contain_text(f"Topic {second['topic']}")
    click(page, "Mute")
    expect(page.locator(".topic h2")).to_contain_text("(muted)")
    page.get_by_role("link", name="Clear filters").click()
    expect(page.locator(".totals tbody")).to_contain_text("muted")
    expect(page.locator(".totals tbody")).not_to_contain_text(second["label"])

    page.get_by_label("Stack by").select_option("category")
    click(page, "Edit categories")
    lines = page.get_by_label("One on each line")
    assert "Sport: football" in lines.input_value()
    lines.fill("Football\n\nFootball")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("line 3")
    lines.fill("Football\nMoney: banks and prices")
    submit(page, "Save")
    expect(page.locator(".totals").get_by_role("link", name="Money")).to_be_visible()
    expect(page.locator("select[name=category] option")).to_have_text(["All categories", "Football", "Money"])


def test_deleting_asks_first(page, editor):
    name = "channel-orrel-2026-03-09"
    page.goto(f"{editor}#transcript={name}")
    click(page, "Delete")
    page.keyboard.press("Enter")  # the focus is on Cancel
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert editor.get("api/transcript", id=name).status == 200
    click(page, "Delete")
    submit(page, "Delete")
    expect(page.get_by_role("heading")).to_have_text(["11 broadcasts, latest first"])
    expect(page.locator("#status")).to_contain_text("deleted 1 transcript")
    assert editor.get("api/transcript", id=name).status == 404


def test_a_watch_is_added_by_keyboard_on_a_phone_and_kafka_carries_its_mentions(deployment, page):
    bulletins = [json.loads(line) for line in NEWSCASTS.read_text("utf-8").splitlines()]
    deployment.environment |= {"PERCHCAST_HTTP_TOKEN": TOKEN, "PERCHCAST_HTTP_EDIT_TOKEN": EDIT_TOKEN}
    service = deployment.serve("--topics", 5).ready()
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(service.url)
    keys = page.keyboard

    def press(role, name):
        tab_to(page, page.get_by_role(role, name=name).first)
        keys.press("Enter")

    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    keys.type(f"{EDIT_TOKEN}\n")
    expect(page.locator(".empty")).to_be_visible()
    press("link", "Watches")
    press("button", "Add a watch")
    keys.type("Ferry")
    tab_to(page, page.get_by_label("Query or subject"))
    keys.type("ferry AND (\n")
    expect(page.get_by_role("alert")).not_to_be_empty()
    keys.press("Control+A")
    keys.type("ferry\n")
    expect(page.locator(".watches .title")).to_have_text(["Ferry"])

    for bulletin in bulletins[-5:]:
        deployment.send(bulletin)
    deployment.drain()
    wait_for(lambda: service.metric("perchcast_transcripts_total") == 5, "the state to show all five")
    mentions = deployment.records("mentions")
    press("link", "Ferry")
    expect(page.locator(".total")).to_contain_text(f"{len(mentions)} mentions in 5 transcripts")
    press("link", bulletins[-1]["id"])
    expect(page.locator(".segments mark")).to_be_in_viewport()
    press("link", "ferry")
    press("button", "Rename")
    keys.press("Control+A")
    keys.type("Skelvane ferry fire\n")
    expect(page.get_by_role("heading").first).to_have_text("Skelvane ferry fire")
    wait_for(
        lambda: "Skelvane ferry fire" in [each["headline"] for each in deployment.records("stories")],
        "the new headline to reach Kafka",
    )
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 375
