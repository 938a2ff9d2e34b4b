"""The dashboard for operators: is it healthy, is it keeping up, and when will it be full?

Colours turn red where the alerts in deploy/prometheus/alerts.yml begin.
"""

from grafana_foundation_sdk.builders import dashboard, stat, timeseries
from grafana_foundation_sdk.models import dashboard as models

from deploy.grafana.source.panels import chart, colours, figure, frame, stacked

_Panels = list[stat.Panel | timeseries.Panel]


def build() -> dashboard.Dashboard:
    """Lay out the Operations dashboard."""
    board = frame("Operations", "Is it healthy, is it keeping up, and when will it be full?").time(
        "now-6h", "now"
    )
    for question, panels in {
        "Is it healthy?": _health(),
        "Which source is broken?": _sources(),
        "Is it keeping up?": _pace(),
        "When will it be full?": _room(),
        "Are the topics sound?": _clustering(),
    }.items():
        board.with_row(dashboard.Row(question))
        for panel in panels:
            board.with_panel(panel)
    return board


def _health() -> _Panels:
    answers = {"0": models.ValueMappingResult("Unreachable"), "1": models.ValueMappingResult("Reachable")}
    return [
        figure(
            "Leading writers",
            "There must be exactly one, beside any standbys.",
            "sum(perchcast_writer_leading)",
        )
        .no_value("0")
        .thresholds(colours("red", green=1, orange=2)),
        figure("Embedders", "Processes that run the embed stage.", "count(perchcast_embed_messages_total)")
        .no_value("0")
        .thresholds(colours("red", green=1)),
        figure("Kafka", "Whether every process reaches it.", "min(perchcast_kafka_up)")
        .mappings([models.ValueMap(answers)])
        .thresholds(colours("red", green=1)),
        figure(
            "Stalled for",
            "How long a stage has had messages waiting and committed none.",
            "max(perchcast_stalled_seconds)",
            "s",
        ).thresholds(colours("green", orange=60, red=300)),
        figure(
            "Failed re-clusterings",
            "Since the last good one.",
            "max(perchcast_reclustering_consecutive_failures)",
        ).thresholds(colours("green", orange=1, red=2)),
        figure(
            "Snapshot age",
            "A restart replays the journal from the snapshot on.",
            "time() - max(perchcast_snapshot_timestamp_seconds)",
            "s",
        ).thresholds(colours("green", orange=900, red=1800)),
        stacked(
            chart(
                "Rejections",
                "Each is on the rejected topic, with its origin.",
                {"{{reason}}": f"{_per_minute('perchcast_rejections_total', 'reason')} > 0"},
                "cpm",
            ).no_value("None")
        ),
        chart(
            "Processor",
            "Cores in use.",
            {"{{instance}}": "rate(process_cpu_seconds_total[$__rate_interval])"},
        ),
        chart(
            "Memory", "Resident in each process.", {"{{instance}}": "process_resident_memory_bytes"}, "bytes"
        ),
    ]


def _sources() -> _Panels:
    def share(kind: str) -> str:
        messages = "perchcast_source_messages_total"
        return f"""{_rate(f'{messages}{{kind="{kind}"}}', "source")} / {_rate(messages, "source")}"""

    confidence, segments = (
        _rate(f"perchcast_source_{name}_total", "source") for name in ("confidence", "segments")
    )
    silence = "time() - max by (source) (perchcast_source_heard_timestamp_seconds)"
    usual = "max by (source) (perchcast_source_usual_pause_seconds)"
    return [
        chart(title, description, {"{{source}}": expression}, unit)
        for title, description, expression, unit in (
            (
                "Volume",
                "Airtime that arrives, as a share of the time that passes.",
                _rate("perchcast_source_airtime_seconds_total", "source"),
                "percentunit",
            ),
            (
                "Silence",
                "Against the source's usual pause, or 15 minutes; it alerts at 2.",
                f"({silence}) / (clamp_min({usual}, 900) or 0 * ({silence}) + 900)",
                "short",
            ),
            (
                "Confidence",
                "How typical of their topics its segments are, on average.",
                f"{confidence} / {segments}",
                "percentunit",
            ),
            ("Rejected", "The share of its messages.", share("rejected"), "percentunit"),
            (
                "Foreign",
                "The share of its messages in a language that is not served.",
                share("foreign"),
                "percentunit",
            ),
            (
                "Garbled",
                "The share of its messages that are in no language.",
                share("garbled"),
                "percentunit",
            ),
        )
    ]


def _pace() -> _Panels:
    return [
        chart(
            "Throughput",
            "Replays are work that the embed stage repeated after a fault; the tree stage drops them.",
            {
                "embedded": _per_minute("perchcast_embed_messages_total"),
                "{{status}}": _per_minute("perchcast_assignments_total", "status"),
                "duplicates": _per_minute("perchcast_duplicates_total"),
                "replays": _per_minute("perchcast_replays_total"),
                "caption passages": _per_minute("perchcast_passages_total"),
            },
            "cpm",
        ),
        chart(
            "Lag",
            "Messages that wait for each stage. More embedders help only the embed stage.",
            {"{{stage}}": "max by (stage) (perchcast_lag_messages)"},
        ),
        chart(
            "Delay",
            "From a message's Kafka timestamp to the commit of its result.",
            {
                "median": _quantile(0.5, "perchcast_delay_seconds"),
                "95th percentile": _quantile(0.95, "perchcast_delay_seconds"),
            },
            "s",
        ),
        chart(
            "Words a second",
            "Content words: a steadier measure of work than transcripts.",
            {
                "embedded on {{instance}}": _rate("perchcast_embed_words_total", "instance"),
                "put in the tree": _rate("perchcast_words_total"),
            },
        ),
        chart(
            "Time per batch",
            "The 95th percentile of each step.",
            {"{{step}}": _quantile(0.95, "perchcast_step_duration_seconds", "step")},
            "s",
        ),
        chart(
            "Busy",
            "The share of its time that a process spends in each step. "
            "The tree stage is at its limit when engine, commit and store add up to 100%.",
            {
                "{{step}}": "avg by (step) (rate(perchcast_step_duration_seconds_sum[$__rate_interval]))",
                "engine: {{step}}": _rate("perchcast_engine_seconds_total", "step"),
            },
            "percentunit",
        ),
    ]


def _room() -> _Panels:
    leaves, capacity = "max(perchcast_tree_leaves)", "max(perchcast_tree_capacity_leaves)"
    return [
        figure(
            "Budget used", "Leaves, of those that --tree-mb allows.", f"{leaves} / {capacity}", "percentunit"
        )
        .thresholds(colours("green", orange=0.75, red=0.9))
        .span(6),
        figure(
            "Full in",
            "At the pace of the last six hours. Growth slows as the tree ages, so expect longer.",
            f"({capacity} - {leaves}) / (max(deriv(perchcast_tree_leaves[6h])) > 0)",
            "s",
        )
        .no_value("Not growing")
        .span(6),
        figure("Tree memory", "What the tree uses now.", "max(perchcast_tree_bytes)", "bytes").span(6),
        figure(
            "Checkpoint age",
            "The journal in Kafka is cut only behind a checkpoint.",
            "time() - (max(perchcast_checkpoint_timestamp_seconds) > 0)",
            "s",
        )
        .no_value("None yet")
        .span(6),
        chart("Leaves", "The tree only grows.", {"leaves": leaves}),
        chart("Depth", "The mean over recent leaves.", {"depth": "max(perchcast_tree_mean_depth)"}),
        chart(
            "Storage",
            "The SQLite file on the volume, and the journal in Kafka since the last checkpoint.",
            {"SQLite": "max(perchcast_state_bytes)", "journal": "max(perchcast_journal_bytes)"},
            "bytes",
        ),
    ]


def _clustering() -> _Panels:
    return [
        chart(
            "Topics",
            "Live topics, and the re-clusterings in the hour before each point, by outcome.",
            {
                "topics": "max(perchcast_topics)",
                "{{outcome}}": "sum by (outcome) (increase(perchcast_reclusterings_total[1h]))",
            },
        ),
        chart(
            "Re-clustering time",
            "The last good one. It runs in the background.",
            {"time": "max(perchcast_reclustering_duration_seconds)"},
            "s",
        ),
        _score("Id stability", "Sampled segments that kept their topic id.", "stability").unit("percentunit"),
        _score("Silhouette", "Higher is better. It rises as concepts get fewer, so never read it alone."),
        _score("Calinski-Harabasz", "Higher is better. It grows with the sample."),
        _score("Davies-Bouldin", "Lower is better."),
    ]


def _score(title: str, description: str, name: str | None = None) -> timeseries.Panel:
    name = name or title.lower().replace("-", "_")
    return chart(title, description, {title: f"max(perchcast_clustering_{name})"})


def _rate(counter: str, by: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate({counter}[$__rate_interval]))"


def _per_minute(counter: str, by: str = "") -> str:
    return f"60 * {_rate(counter, by)}"


def _quantile(share: float, histogram: str, *by: str) -> str:
    return f"histogram_quantile({share}, {_rate(f'{histogram}_bucket', ', '.join(['le', *by]))})"
