"""The dashboard for editors: the top stories, the watches, and the airtime of topics and categories."""

from grafana_foundation_sdk.builders import common, dashboard, table
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models

from deploy.grafana.source.panels import chart, colours, figure, frame, link, ranking, stacked, style_column
from perchcast_stream.metrics.newsroom import MOST_WATCHES
from perchcast_stream.metrics.sources import MOST_SOURCES
from perchcast_stream.web.listening import HOST, PORT

_PAGE = "${page:raw}"
_AIRTIME = "perchcast_topic_airtime_seconds_total"
# topk leaves one label for each topic while an old writer's series overlap a new one's.
_LABELS = "topk by (topic) (1, perchcast_topic_info)"
# A label drifts, which would cut a topic's band in pieces. Only a retired topic keeps its old ones.
_LATEST_LABELS = f"(topk by (topic) (1, perchcast_topic_info @ end()) or on (topic) {_LABELS})"


def build() -> dashboard.Dashboard:
    """Lay out the Newsroom dashboard."""
    board = (
        frame("Newsroom", "The top stories, the watches, and the airtime of topics and categories.")
        .time("now-24h", "now")
        .with_variable(_period("window", "Now means the last", "5m,15m,1h,3h,6h", "1h"))
        .with_variable(_period("baseline", "Compared with the last", "6h,1d,7d", "1d"))
        .with_variable(
            dashboard.TextBoxVariable("page")
            .label("Perchcast's page")
            .description("Where your browser reaches the service.")
            .default_value(f"http://{HOST}:{PORT}")
        )
        .link(_link("Search and explore", "").icon("external link"))
    )
    for panel in (
        figure(
            "Airtime in the last $window",
            "All sources together; estimated from the words where a transcript has no times.",
            f"sum({_gain(_AIRTIME, '$window')})",
            "s",
        ),
        figure(
            "Transcripts in the last $window",
            "Duplicates included.",
            f"sum({_gain('perchcast_transcripts_total', '$window')})",
        ).decimals(0),
        figure("Topics", "Live in the current generation.", "max(perchcast_topics)"),
        figure(
            "New stories in the last $baseline",
            "Those that have had their second report, routine ones included.",
            f"sum({_gain('perchcast_stories_total', '$baseline')})",
        ).decimals(0),
    ):
        board.with_panel(panel.span(6))
    return (
        board.with_panel(_top_storylines())
        .with_panel(_top_stories())
        .with_panel(_stories())
        .with_panel(_watches())
        .with_panel(_categories())
        .with_panel(
            _topics("On the air now", "Each topic's share of airtime.", "Share", f"{_share('$window')} > 0")
        )
        .with_panel(
            _topics(
                "Rising",
                "Share of airtime in the last $window, minus that in the last $baseline. "
                "A topic that has just been born or split off shows here too.",
                "Gain in share",
                f"topk(10, {_share('$window')} - {_share('$baseline')} > 0.001)",
            )
        )
        .with_panel(
            stacked(
                chart(
                    "Share by topic",
                    "Share of airtime over the $window before each point, by time of arrival.",
                    {"{{label}} ({{topic}})": _named(_share("$window"), _LATEST_LABELS)},
                    "percentunit",
                )
            )
            .legend(common.VizLegendOptions().show_legend(True).placement(styles.LegendPlacement.RIGHT))
            .data_links([_link("Open this topic", "#topic=${__field.labels.topic}")])
            .max(1)
            .span(24)
            .height(11)
        )
        .with_panel(_sources())
    )


def _gain(counter: str, period: str) -> str:
    """`increase` overlooks what a series is born with, which for the first topics is everything so far."""
    born = f"last_over_time({counter}[{period}]) unless last_over_time({counter}[1h] offset {period})"
    return f"({born}) or increase({counter}[{period}])"


def _share(period: str) -> str:
    airtime = _gain(_AIRTIME, period)
    return f"sum by (topic) ({airtime}) / scalar(sum({airtime}))"


def _with_headline(metric: str) -> str:
    headlines = "topk by (story) (1, perchcast_story_info)"
    return f"max by (story) ({metric}) * on (story) group_left (headline) {headlines}"


def _named(by_topic: str, labels: str) -> str:
    return f"({by_topic}) * on (topic) group_left (label) {labels}"


def _topics(title: str, description: str, heading: str, by_topic: str) -> table.Panel:
    panel = ranking(
        title,
        description,
        {"topic": "Id", "label": "Topic"},
        {heading: _named(by_topic, _LABELS)},
        "percentunit",
    )
    style_column(panel, "Id", {"custom.width": 60})
    _linked(panel, "Topic", "#topic=${__data.fields.Id}")
    return _with_bars(panel, heading).no_value("Nothing in this period")


def _top_storylines() -> table.Panel:
    airtime = "max by (storyline) (perchcast_top_storyline_airtime_seconds)"
    names = "topk by (storyline) (1, perchcast_storyline_info)"
    panel = ranking(
        "Top storylines",
        "The running affairs with most airtime in the stream's latest 24 hours, by "
        "the transcripts' own times.",
        {"storyline": "Id", "name": "Storyline"},
        {"Airtime": f"{airtime} * on (storyline) group_left (name) {names}"},
        "s",
    )
    style_column(_with_bars(panel, "Airtime"), "Id", {"custom.width": 60})
    return (
        _linked(panel, "Storyline", "#storyline=${__data.fields.Id}").no_value("No storylines yet").span(24)
    )


def _top_stories() -> table.Panel:
    panel = ranking(
        "Top stories",
        "The news stories with most airtime in the stream's latest 24 hours, by the transcripts' own times.",
        {"story": "Id", "headline": "Story"},
        {"Airtime": _with_headline("perchcast_top_story_airtime_seconds")},
        "s",
    )
    return _story_table(_with_bars(panel, "Airtime"))


def _stories() -> table.Panel:
    panel = ranking(
        "Latest stories",
        "The news stories that began or grew last.",
        {"story": "Id", "headline": "Story"},
        {
            "Last grew": f"1000 * {_with_headline('perchcast_story_updated_timestamp_seconds')}",
            "Transcripts": _with_headline("perchcast_story_transcripts"),
        },
        "dateTimeFromNow",
    )
    return _story_table(style_column(panel, "Transcripts", {"custom.width": 100}))


def _story_table(panel: table.Panel) -> table.Panel:
    style_column(panel, "Id", {"custom.width": 60})
    return _linked(panel, "Story", "#story=${__data.fields.Id}").no_value("No stories yet").span(24)


def _watches() -> table.Panel:
    def mentions(period: str) -> str:
        return f"round(sum by (watch) ({_gain('perchcast_watch_mentions_total', period)}))"

    panel = ranking(
        "Watches",
        f"Mentions of each watch, for the first {MOST_WATCHES} by name.",
        {"watch": "Watch"},
        {"Now": mentions("$window"), "Longer period": mentions("$baseline")},
    )
    return _linked(panel, "Watch", "#watch=${__value.text:percentencode}").no_value("No watches")


def _categories() -> table.Panel:
    airtime = _gain("perchcast_category_airtime_seconds_total", "$window")
    panel = ranking(
        "Categories",
        "Each category's share of all airtime in the last $window. What fits none makes up the rest.",
        {"category": "Category"},
        {"Share": f"sum by (category) ({airtime}) / scalar(sum({_gain(_AIRTIME, '$window')})) > 0"},
        "percentunit",
    )
    _linked(panel, "Category", "#category=${__value.text:percentencode}")
    return _with_bars(panel, "Share").no_value("No categories, or no airtime")


def _sources() -> table.Panel:
    panel = ranking(
        "Sources",
        f"How long ago each sent a transcript, for the {MOST_SOURCES} busiest of the last week.",
        {"source": "Source"},
        {"Silent for": "time() - max by (source) (perchcast_source_heard_timestamp_seconds)"},
        "s",
    )
    return _linked(panel, "Source", "#source=${__value.text:percentencode}").no_value("No sources").span(24)


def _with_bars(panel: table.Panel, heading: str) -> table.Panel:
    bar = {"custom.cellOptions": {"type": "gauge", "mode": "basic"}, "min": 0, "decimals": 1}
    return style_column(panel, heading, bar).thresholds(colours("blue"))


def _linked(panel: table.Panel, heading: str, fragment: str) -> table.Panel:
    return style_column(panel, heading, {"links": [_link(f"Open this {heading.lower()}", fragment).build()]})


def _link(title: str, fragment: str) -> dashboard.DashboardLink:
    return link(title, models.DashboardLinkType.LINK).url(f"{_PAGE}/{fragment}").target_blank(True)


def _period(name: str, label: str, choices: str, default: str) -> dashboard.IntervalVariable:
    options = [models.VariableOption(each == default, each, each) for each in choices.split(",")]
    variable = dashboard.IntervalVariable(name).label(label).values(choices).options(options)
    return variable.current(models.VariableOption(True, default, default))
