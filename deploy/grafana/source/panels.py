"""The kinds of panel, and the frame that both dashboards share."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

Panel = TypeVar("Panel", stat.Panel, table.Panel, timeseries.Panel)

_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_METRIC = re.compile(r"\b((?:perchcast|process)_\w+)(?:\{([^}]*)\})?")


def frame(name: str, description: str) -> dashboard.Dashboard:
    """An empty dashboard, with a choice of Prometheus and of deployment, and a link to its sibling."""
    return (
        dashboard.Dashboard(f"Perchcast {name}")
        .uid(f"perchcast-{name.lower()}")
        .description(description)
        .tags(["perchcast"])
        .readonly()
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(link("Perchcast", models.DashboardLinkType.DASHBOARDS).tags(["perchcast"]).include_vars(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Prometheus").type("prometheus"))
        .with_variable(
            dashboard.QueryVariable("job")
            .label("Deployment")
            .datasource(_SOURCE)
            .query("label_values(perchcast_kafka_up, job)")
            .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        )
    )


def link(title: str, kind: models.DashboardLinkType) -> dashboard.DashboardLink:
    """A link in plain sight; the SDK's default hides it in a menu."""
    return dashboard.DashboardLink(title).type(kind).placement(None)


def figure(title: str, description: str, expression: str, unit: str = "short") -> stat.Panel:
    """One number, as it is now."""
    return (
        _describe(stat.Panel(), title, description, unit)
        .with_target(_query(expression, 0).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .thresholds(colours("text"))
        .span(4)
        .height(4)
    )


def chart(title: str, description: str, lines: Mapping[str, str], unit: str = "short") -> timeseries.Panel:
    """Lines over time, given as legend and expression."""
    queries = [
        _query(expression, position).range().legend_format(legend)
        for position, (legend, expression) in enumerate(lines.items())
    ]
    return (
        _describe(timeseries.Panel(), title, description, unit)
        .targets([*queries])
        .legend(common.VizLegendOptions().show_legend(True).placement(styles.LegendPlacement.BOTTOM))
        .tooltip(
            common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING)
        )
        .axis_soft_min(0)
        .fill_opacity(10)
        .span(8)
        .height(8)
    )


def stacked(panel: timeseries.Panel) -> timeseries.Panel:
    """A chart whose lines are parts of a whole."""
    return panel.stacking(common.StackingConfig().mode(styles.StackingMode.NORMAL)).fill_opacity(70)


def ranking(
    title: str, description: str, labels: Mapping[str, str], values: Mapping[str, str], unit: str = "short"
) -> table.Panel:
    """A table, sorted by its first value. `labels` maps labels to headings, `values` headings to queries."""
    queries = [
        _query(expression, position).instant().format(PromQueryFormat.TABLE)
        for position, expression in enumerate(values.values())
    ]
    # Grafana letters the value columns only where there are several.
    fields = [f"Value #{letter}" for letter in ascii_uppercase] if len(values) > 1 else ["Value"]
    headings = {**labels, **dict(zip(fields, values, strict=False))}
    arrangement = {
        "excludeByName": {"Time": True},
        "indexByName": {field: position for position, field in enumerate(headings)},
        "renameByName": headings,
    }
    panel = (
        _describe(table.Panel(), title, description)
        .targets([*queries])
        .with_transformation(models.DataTransformerConfig("merge", options={}))
        .with_transformation(models.DataTransformerConfig("organize", options=arrangement))
        .sort_by([common.TableSortByFieldState().display_name(next(iter(values))).desc(True)])
        .span(12)
        .height(10)
    )
    return style_column(panel, next(iter(values)), {"unit": unit})


def style_column(panel: table.Panel, heading: str, properties: Mapping[str, object]) -> table.Panel:
    """Give one column settings of its own."""
    return panel.override_by_name(heading, [models.DynamicConfigValue(*each) for each in properties.items()])


def colours(lowest: str, **starts: float) -> dashboard.ThresholdsConfig:
    """A first colour, and the value at which each other one starts."""
    steps = [models.Threshold(None, lowest), *(models.Threshold(at, name) for name, at in starts.items())]
    return dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps)


def _describe(panel: Panel, title: str, description: str, unit: str | None = None) -> Panel:
    panel = panel.title(title).description(description).datasource(_SOURCE)
    return panel.unit(unit) if unit else panel


def _query(expression: str, position: int) -> prometheus.Dataquery:
    """Every metric is narrowed to the chosen deployment here, so that no panel can forget to."""

    def narrow(metric: re.Match[str]) -> str:
        return metric[1] + "{" + ", ".join(filter(None, ['job="$job"', metric[2]])) + "}"

    return prometheus.Dataquery().expr(_METRIC.sub(narrow, expression)).ref_id(ascii_uppercase[position])
