"""Options that several commands share."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from perchcast.categories.lists import read_categories
from perchcast.errors import PerchcastError
from perchcast.query.filters import MOST_TOPIC, Filter
from perchcast.settings import NAMES, ConceptSource, Settings
from perchcast_stream.cli.tables import Printer

Command = Callable[..., None]


def option(name: str, text: str, **more: Any) -> Any:
    """`--some-name`, which can also be set as PERCHCAST_SOME_NAME."""
    variable = f"PERCHCAST_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, show_envvar=False, help=text, **more)


def group(build: Callable[..., Any], *names: str) -> Callable[[Command], Command]:
    """A decorator that offers `build`'s parameters as options, and passes its results under these names."""
    added = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            built = build(**{name: arguments.pop(name) for name in added})
            command(**arguments, **dict(zip(names, built if len(names) > 1 else [built], strict=True)))

        own = inspect.signature(command).parameters.values()
        offered = [*(each for each in own if each.name not in names), *added.values()]
        wrapper.__signature__ = inspect.Signature(offered)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in offered}
        return wrapper

    return decorate


State = Annotated[Path, option("state", "The folder that holds the state.", file_okay=False)]
Json = Annotated[bool, option("json", "Print JSON Lines instead of a table.")]
Since = Annotated[str | None, option("since", "From this ISO 8601 date or time.", rich_help_panel="Filters")]
Until = Annotated[
    str | None, option("until", "Before this time, or through this date.", rich_help_panel="Filters")
]
Language = Annotated[
    str | None,
    option(
        "language",
        "Picks the stop words and the default model.",
        show_default="the state's, else the files', else en",
    ),
]
Model = Annotated[
    str | None,
    option("model", "A Hugging Face name or a folder.", show_default="the state's, or one for the language"),
]
Backend = Annotated[
    Literal["auto", "onnx", "torch"], option("backend", "auto is torch on a GPU, else ONNX Runtime.")
]
Threads = Annotated[int | None, option("threads", "Cores for the model.", min=1, show_default="all allowed")]


def _tuning(name: str, text: str, otherwise: str | None = None, **more: Any) -> Any:
    default = otherwise or getattr(Settings, name.replace("-", "_"), None)
    shown = "the state's" if default is None else f"the state's, or {default}"
    return option(name, text, rich_help_panel=_TUNING, show_default=shown, **more)


_TUNING = "Topics and tree"
_OPTIONS = {name.replace("_", "-"): name for name in NAMES} | {"stop-word": "stop_words"}


def _settings(
    *,
    topics: Annotated[int | None, _tuning("topics", "How many topics.", otherwise="from the data")] = None,
    concepts: Annotated[ConceptSource | None, _tuning("concepts", "Where concepts come from.")] = None,
    resolution: Annotated[int | None, _tuning("resolution", "How many concepts.")] = None,
    fasttext_vectors: Annotated[
        Path | None,
        _tuning("fasttext-vectors", "A pretrained FastText .bin or .vec file.", exists=True, dir_okay=False),
    ] = None,
    ancestors: Annotated[
        int | None, _tuning("ancestors", "Nodes in each word's code, its leaf included.")
    ] = None,
    tree_mb: Annotated[int | None, _tuning("tree-mb", "The tree's memory budget, in MiB.")] = None,
    retention_days: Annotated[
        float | None, _tuning("retention-days", "How long text is kept after it arrives.", "for good")
    ] = None,
    sample: Annotated[int | None, _tuning("sample", "How many of the latest segments are clustered.")] = None,
    recluster_every: Annotated[
        int | None, _tuning("recluster-every", "Re-cluster after this many segments.")
    ] = None,
    recluster_seconds: Annotated[
        float | None, _tuning("recluster-seconds", "Or after this long, if any came.")
    ] = None,
    seed: Annotated[int | None, _tuning("seed", "Seeds the clustering.")] = None,
    stop_word: Annotated[
        list[str] | None, _tuning("stop-word", "Keep a word out of labels; repeatable.")
    ] = None,
    categories: Annotated[
        str | None,
        _tuning("categories", "A file with `name` or `name: description` on each line, or `iptc`.", "none"),
    ] = None,
    timezone: Annotated[
        str | None, _tuning("timezone", "Where a day begins, such as Europe/Berlin.", "the machine's")
    ] = None,
    reset: Annotated[
        list[str] | None,
        option(
            "reset",
            "Put one of these options, or `all`, back to its default; repeatable.",
            rich_help_panel=_TUNING,
        ),
    ] = None,
) -> Settings:
    """A state remembers its settings, so only those that are given or reset change."""
    given = {name: value for name, value in locals().items() if name in NAMES and value is not None}
    if stop_word:
        given["stop_words"] = frozenset(" ".join(stop_word).lower().replace(",", " ").split())
    if categories is not None:
        given["categories"] = read_categories(categories)
    resets = {name.lstrip("-") for name in reset or []}
    if unknown := resets - {"all", *_OPTIONS}:
        raise PerchcastError(f"--reset takes `all` or an option such as `topics`, not {min(unknown)!r}")
    back = NAMES if "all" in resets else [_OPTIONS[name] for name in resets]
    return Settings(**given, given=frozenset([*given, *back]))


with_settings = group(_settings, "settings")


def _only(name: str, text: str, **more: Any) -> Any:
    return typer.Option(
        f"--{name}", help=f"Only {text}; repeat it for any of several.", rich_help_panel="Filters", **more
    )


def _filter(
    *,
    since: Since = None,
    until: Until = None,
    source: Annotated[list[str] | None, _only("source", "from this source")] = None,
    topic: Annotated[list[int] | None, _only("topic", "on this topic", min=0, max=MOST_TOPIC)] = None,
    category: Annotated[list[str] | None, _only("category", "in this category")] = None,
    language: Annotated[list[str] | None, _only("language", "in this language")] = None,
    storyline: Annotated[list[int] | None, _only("storyline", "in this storyline", min=0, max=2**53)] = None,
    within: Annotated[list[str] | None, _only("query", "the segments that mention this query")] = None,
    watched: Annotated[list[str] | None, _only("watch", "the segments that this watch finds")] = None,
) -> Filter:
    """A variable holds one value, whatever spaces it has."""

    def given(name: str, values: list[Any] | None, kind: type = str) -> Any:
        if values or not (text := os.environ.get(f"PERCHCAST_{name.upper()}")):
            return values or None
        if kind is int and not text.isdecimal():
            raise PerchcastError(f"PERCHCAST_{name.upper()} must be a number")
        return kind(text)

    topics, storylines = given("topic", topic, int), given("storyline", storyline, int)
    sources, categories, queries = (
        given("source", source),
        given("category", category),
        given("query", within),
    )
    return Filter(
        since, until, sources, topics, categories, language or None, storylines, queries, watched or None
    )


with_filter = group(_filter, "where")


def with_printer(usual: int | None = None, most: int | None = None) -> Callable[[Command], Command]:
    """Offer `--limit`, `--json` and `--csv`. No variable cuts a list that is whole by default."""
    how_many = typer.Option(
        "--limit",
        help="How many.",
        envvar="PERCHCAST_LIMIT" if usual else None,
        show_envvar=False,
        min=1,
        max=most,
        show_default=str(usual or "all"),
    )

    def build(
        *,
        limit: Annotated[int | None, how_many] = usual,
        as_json: Json = False,
        as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    ) -> Printer:
        if as_json and as_csv:
            raise PerchcastError("give either --json or --csv")
        return Printer(limit or sys.maxsize, as_json, as_csv)

    return group(build, "printer")
