"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from perchcast.errors import PerchcastError
from perchcast.settings import ConceptSource, Settings

Command = Callable[..., None]


def option(name: str, text: str, **more: Any) -> Any:
    """`--some-name`, which can also be set as PERCHCAST_SOME_NAME."""
    return typer.Option(f"--{name}", envvar=f"PERCHCAST_{name.upper().replace('-', '_')}", help=text, **more)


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
Language = Annotated[
    str | None,
    option("language", "Picks the stop words and the default model.", show_default="the state's, or en"),
]
Model = Annotated[
    str | None,
    option("model", "A Hugging Face name or a folder.", show_default="the state's, or one for the language"),
]
Backend = Annotated[
    Literal["auto", "onnx", "torch"], option("backend", "auto is torch on a GPU, else ONNX Runtime.")
]
Threads = Annotated[int | None, option("threads", "Cores for the model.", min=1, show_default="all allowed")]

_tuning = functools.partial(option, rich_help_panel="Topics and tree")
_SETTINGS: dict[str, Any] = {
    "topics": Annotated[int | None, _tuning("topics", "How many topics.", show_default="from the data")],
    "concepts": Annotated[ConceptSource, _tuning("concepts", "Where concepts come from.")],
    "resolution": Annotated[int, _tuning("resolution", "How many concepts.")],
    "fasttext_vectors": Annotated[
        Path | None,
        _tuning("fasttext-vectors", "A pretrained FastText .bin or .vec file.", exists=True, dir_okay=False),
    ],
    "ancestors": Annotated[int, _tuning("ancestors", "Nodes in each word's code, its leaf included.")],
    "tree_mb": Annotated[int, _tuning("tree-mb", "The tree's memory budget, in MiB.")],
    "retention_days": Annotated[float, _tuning("retention-days", "How long text is kept after it arrives.")],
    "sample": Annotated[int, _tuning("sample", "How many of the latest segments are clustered.")],
    "recluster_every": Annotated[int, _tuning("recluster-every", "Re-cluster after this many segments.")],
    "recluster_seconds": Annotated[float, _tuning("recluster-seconds", "Or after this long, if any came.")],
    "lateness_hours": Annotated[float, _tuning("lateness-hours", "Later transcripts raise no stories.")],
    "seed": Annotated[int, _tuning("seed", "Seeds the clustering.")],
}
_LISTS: dict[str, Any] = {
    "stop_word": Annotated[list[str] | None, _tuning("stop-word", "Keep a word out of labels; repeatable.")],
    "topic_name": Annotated[list[str] | None, _tuning("topic-name", "Name a topic, as ID=NAME; repeatable.")],
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Offer every setting as an option, and hand them to the command as its `settings` parameter."""

    @functools.wraps(command)
    def wrapper(stop_word: list[str] | None, topic_name: list[str] | None, **arguments: Any) -> None:
        chosen = {name: arguments.pop(name) for name in _SETTINGS}
        stop_words = frozenset(" ".join(stop_word or []).lower().replace(",", " ").split())
        command(
            **arguments, settings=Settings(**chosen, stop_words=stop_words, topic_names=_names(topic_name))
        )

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "settings"]
    added = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Settings, name, None), annotation=kind
        )
        for name, kind in (_SETTINGS | _LISTS).items()
    ]
    wrapper.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
    return wrapper


def _names(given: list[str] | None) -> dict[int, str]:
    # typer splits a variable at spaces, so the words of one name may come apart.
    names: dict[int, str] = {}
    for part in given or []:
        topic, equals, name = part.partition("=")
        if equals and topic.strip().isdecimal():
            names[int(topic)] = name.strip()
        elif names:
            names[next(reversed(names))] += f" {part}"
        else:
            raise PerchcastError(f"--topic-name takes ID=NAME, such as 3=Weather, not {part!r}")
    return names
