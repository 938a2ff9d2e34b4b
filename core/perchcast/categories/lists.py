"""Read a list of categories."""

import csv
import os
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import yaml

from perchcast.errors import PerchcastError
from perchcast.settings import Categories

MAX_CATEGORIES = 200
MAX_NAME_CHARACTERS, MAX_DESCRIPTION_CHARACTERS = 80, 2000
_MAX_FILE_CHARACTERS = 1_000_000
_HEADERS = {"name", "category", "categories", "label"}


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
        raise PerchcastError(f"the categories are a file or `iptc`; {given}: {error.strerror}") from error
    if len(text) > _MAX_FILE_CHARACTERS:
        raise PerchcastError(f"{given} is too long for a list of categories")
    return _parsed(_as_lines(text, Path(given)), str(given))


def _as_lines(text: str, path: Path) -> list[str]:
    """A table, or a list in YAML or JSON, as lines of `name: description`."""
    if (suffix := path.suffix.lower()) in (".csv", ".tsv"):
        rows = csv.reader(text.splitlines(), delimiter=max(",;\t", key=text.count))
        filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
        headers = [place for place, row in enumerate(filled[:5]) if row and row[0].casefold() in _HEADERS]
        first = headers[-1] + 1 if headers else 0
        return [""] * first + [
            f"{row[0]}: {', '.join(row[1:])}" if row[1:] else "".join(row) for row in filled[first:]
        ]
    if suffix not in (".yaml", ".yml", ".json"):
        return [line.lstrip().removeprefix("- ") for line in text.split("\n")]
    try:
        found = yaml.load(text, yaml.BaseLoader)  # every value stays text, and no tag runs code
    except (yaml.YAMLError, RecursionError) as error:
        raise PerchcastError(
            f"{path} is not valid {suffix[1:].upper()}: {' '.join(str(error).split())}"
        ) from None
    if isinstance(found, dict) and len(found) == 1:
        (found,) = found.values()
    entries = [{name: about} for name, about in found.items()] if isinstance(found, dict) else found
    return [_entry(each, path) for each in (entries if isinstance(entries, list) else [entries])]


def _entry(entry: object, path: Path) -> str:
    match entry:
        case str():
            return entry
        case {"name": str(name), **others} if isinstance(about := others.get("description", ""), str):
            return f"{name}: {about}"
        case dict() if len(entry) == 1 and all(isinstance(each, str) for each in entry.values()):
            return ": ".join(*entry.items())
    raise PerchcastError(f"{path}: give a list of names, each alone or with a description")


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
