"""Write the manual's tables of routes, commands, columns and metrics, from the code.

`python docs/reference.py >docs/reference.md`
"""

from collections.abc import Iterable, Iterator
from typing import get_args
from unittest import mock

import msgspec
from prometheus_client.metrics import MetricWrapperBase

from perchcast.commands import Command
from perchcast.query import export
from perchcast.query.filters import Filter
from perchcast_stream.metrics.newsroom import WordingCollector
from perchcast_stream.metrics.series import EmbedMetrics, ServiceMetrics, TreeMetrics
from perchcast_stream.web.api import QUESTIONS


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{each}`" for each in names)


def fields(kind: type[msgspec.Struct], left_out: Iterable[str] = ()) -> str:
    """Each with its choices, or else its default. A required one is in bold."""
    found = []
    for each in msgspec.inspect.type_info(kind).fields:
        choices = [
            value for own in getattr(each.type, "types", [each.type]) for value in getattr(own, "values", ())
        ]
        default = (
            ""
            if each.required or each.default in (None, False, "", msgspec.NODEFAULT)
            else f"={each.default}"
        )
        text = f"`{each.encode_name}{default}`" + (f" ({'/'.join(sorted(choices))})" if choices else "")
        if each.name not in left_out:
            found.append(f"**{text}**" if each.required else text)
    return ", ".join(found)


def routes() -> Iterator[str]:
    for name, question in sorted(QUESTIONS.items()):
        own = fields(question.parameters, Filter.__struct_fields__)
        filters = "filters" if issubclass(question.parameters, Filter) else ""
        yield f"- `/api/{name}` {', '.join(filter(None, [own, filters]))}".rstrip()


def commands() -> Iterator[str]:
    for kind in get_args(Command):
        yield f"- `{kind.__struct_config__.tag}` {fields(kind)}".rstrip()


def columns() -> Iterator[str]:
    state = mock.MagicMock()
    with mock.patch.multiple(export, identity=mock.DEFAULT, remembered_settings=mock.DEFAULT):
        tables = {"segments": export.segments(state, state), "stories": export.stories(state, [])}
        tables |= {name: getattr(export, name)([]) for name in ("storylines", "topics", "names", "mentions")}
        tables["codes"] = export.codes(state, state, state)
    return (f"- `{name}`: {listed(table.columns)}" for name, table in tables.items())


def metrics() -> Iterator[str]:
    EmbedMetrics(service := ServiceMetrics())
    tree = TreeMetrics(service)
    tree.engine.stats = mock.MagicMock()  # so that every family is there
    for collector in [*service.registry._collector_to_names, WordingCollector(tree.newsroom, shown=True)]:
        for family in (each for each in collector.collect() if each.name.startswith("perchcast_")):
            labels = (collector if isinstance(collector, MetricWrapperBase) else family)._labelnames
            name = family.name.removeprefix("perchcast_") + ("_total" if family.type == "counter" else "")
            yield f"- `{name}{'{' + ','.join(labels) + '}' if labels else ''}` {family.documentation}"


def page() -> str:
    sections = {
        "Routes": (
            "Each is a `GET` of [the page's API](briefing.md#the-api). Required parameters are in bold. "
            f"The filters are {listed(Filter.__struct_fields__)}.",
            routes(),
        ),
        "Commands": (
            "The values of `command` in a [message to the writer](consuming.md#commands), and their fields. "
            "[`commands.py`](../core/perchcast/commands.py) describes each.",
            commands(),
        ),
        "Columns": ("The tables of [`export`](topics.md#export).", columns()),
        "Metrics": ("Each name starts with `perchcast_`.", metrics()),
    }
    parts = [
        "# Reference",
        "`reference.py` generates this page. [`schema.json`](schema.json) has the records.",
    ]
    for title, (introduction, lines) in sections.items():
        parts += [f"## {title}", introduction, "\n".join(lines)]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(page())
