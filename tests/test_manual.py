import re
import runpy
import shlex
from pathlib import Path

import pytest

from tests.stream.cli.test_offline import run

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (target := page.parent / path if path else page).exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_pages_that_messages_and_comments_name_exist():
    files = [each for top in ("core", "stream", "deploy") for each in (ROOT / top).rglob("*.*")]
    texts = (each.read_text("utf-8") for each in files if each.suffix in (".py", ".yml", ".yaml"))
    named = {page for text in texts for page in re.findall(r"docs/\w+\.md", text)}
    assert named and not {page for page in named if not (ROOT / page).exists()}


def test_the_reference_is_what_the_code_gives():
    assert runpy.run_path(ROOT / "docs/reference.py")["page"]() + "\n" == (
        ROOT / "docs/reference.md"
    ).read_text("utf-8")


def test_the_readmes_first_commands_print_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    block = (ROOT / "README.md").read_text("utf-8").partition("```console\n")[2].partition("```")[0]
    for line in re.findall(r"^\$ perchcast (.*)", block, re.MULTILINE):
        printed = run(*(tmp_path if each == "news" else each for each in shlex.split(line))).stdout
    shares = r"[\d.]+%"  # they vary a little with the processor
    assert re.sub(shares, "", printed).split() == re.sub(shares, "", block.rpartition("news\n")[2]).split()
