"""Read a list of categories."""

import os
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from perchcast.errors import PerchcastError
from perchcast.settings import Categories

MAX_CATEGORIES = 200
MAX_NAME_CHARACTERS, MAX_DESCRIPTION_CHARACTERS = 80, 2000
_MAX_FILE_CHARACTERS = 1_000_000


def read_categories(given: str | os.PathLike[str] | Iterable[str]) -> Categories:
    """From a file, from `"iptc"`, or from a list of lines. Each line is `name` or `name: description`.

    >>> read_categories(["Sport", "Business: companies and markets"])
    (('Sport', ''), ('Business', 'companies and markets'))
    """
    if not isinstance(given, str | os.PathLike):
        return _parsed(given, "categories")
    if isinstance(given, str) and given.casefold() == "iptc":
        return _parsed((resources.files(__package__) / "iptc.txt").read_text("utf-8").splitlines(), "iptc")
    try:
        with Path(given).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(_MAX_FILE_CHARACTERS + 1)
    except OSError as error:
        raise PerchcastError(f"--categories takes a file or `iptc`; {given}: {error.strerror}") from error
    if len(text) > _MAX_FILE_CHARACTERS:
        raise PerchcastError(f"{given} is too long for a list of categories")
    return _parsed(text.split("\n"), str(given))


def _parsed(lines: Iterable[str], origin: str) -> Categories:
    found: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, _, description = line.strip().replace("：", ":", 1).partition(":")
        tabbed = "\t" in name.strip()
        name, description = " ".join(name.split()), " ".join(description.split())
        if tabbed:
            raise PerchcastError(f"{origin}, line {number}: put a colon after the name, and not a tab")
        if fault := _fault(name, description, found):
            raise PerchcastError(f"{origin}, line {number}: {fault}")
        found[name.casefold()] = name, description
    if len(found) < 2:
        raise PerchcastError(f"{origin}: give two categories or more, each on its own line")
    return tuple(found.values())


def _fault(name: str, description: str, found: dict[str, tuple[str, str]]) -> str | None:
    if any("\udc80" <= sign <= "\udcff" for sign in name + description):
        return "this is not UTF-8 text; save the file as UTF-8"
    if any(sign < " " for sign in name + description):
        return "this holds control characters; save the file as plain UTF-8 text"
    if not any(map(str.isalpha, name)):
        return "a category needs a name in words, as `name` or `name: description`"
    if len(name) > MAX_NAME_CHARACTERS:
        return f"a name has at most {MAX_NAME_CHARACTERS} characters; put a colon before the description"
    if len(description) > MAX_DESCRIPTION_CHARACTERS:
        return f"a description has at most {MAX_DESCRIPTION_CHARACTERS:,} characters"
    if name.casefold() in found:
        return f"{name!r} is already on the list"
    if len(found) == MAX_CATEGORIES:
        return f"there can be at most {MAX_CATEGORIES} categories"
    return None
