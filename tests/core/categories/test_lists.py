"""Lists of categories, as people save them."""

import pytest

from perchcast.categories.lists import read_categories
from perchcast.errors import PerchcastError

WANTED = (("Sport", ""), ("Wirtschaft", "Märkte: Börse"))


@pytest.mark.parametrize(
    "saved",
    [
        "Sport\nWirtschaft: Märkte: Börse",
        "\ufeffSport\r\n\r\nWirtschaft : Märkte:  Börse \r\n",
        "# Our desks\n  Sport:\rWirtschaft:\tMärkte:\xa0Börse\n",
    ],
)
def test_a_file_gives_its_names_and_descriptions(tmp_path, saved):
    (tmp_path / "desks.txt").write_bytes(saved.encode())
    assert read_categories(tmp_path / "desks.txt") == WANTED


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"Sport\n\nsport\n", "line 3: 'sport' is already on the list"),
        (b"Sport\n: no name\n", "line 2: a category needs a name"),
        (b"Sport\nB\xf6rse\n", "line 2: this is not UTF-8"),
        (b"Sport\n\x1b[1mHealth\n", "line 2: this holds control characters"),
        (b"Sport\tmatches\nHealth\n", "line 1: put a colon after the name"),
        (b"Sport\n" + b"x" * 81, "line 2: a name has at most 80"),
        (b"Sport, Health\n", "two categories or more"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, saved, message):
    (tmp_path / "desks.txt").write_bytes(saved)
    with pytest.raises(PerchcastError, match=message):
        read_categories(tmp_path / "desks.txt")


def test_iptc_has_the_seventeen_top_terms():
    names = [name for name, _ in read_categories("IPTC")]
    assert (len(names), names[-2:]) == (17, ["sport", "weather"])
