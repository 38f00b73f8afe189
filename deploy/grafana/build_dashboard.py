"""Prints the dashboard, which is kept in dashboards/rumorwatch.json.

The SDK fills each option that is not set with its type's zero, and not with Grafana's default.
"""

from collections.abc import Iterator

from grafana_foundation_sdk.builders import common, dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    BigValueGraphMode,
    BigValueTextMode,
    DataSourceRef,
    SortOrder,
    TooltipDisplayMode,
)
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    Threshold,
    ThresholdsMode,
    VariableOption,
    VariableRefresh,
)
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
CHOSEN = '{namespace=~"$namespace", job=~"$job"}'
LATENCY = "detection_latency_seconds"
SLOW_S = 5  # as in the rule RumorwatchSlowDetection

Panel = timeseries.Panel | heatmap.Panel | stat.Panel


def series(metric: str, matcher: str = "") -> str:
    return f"rumorwatch_{metric}" + (CHOSEN.replace("}", f", {matcher}}}") if matcher else CHOSEN)


def rate(metric: str, by: str = "", over: str = "$__rate_interval") -> str:
    return f"sum by ({by}) (rate({series(metric)}[{over}]))"


def share(metric: str, by: str) -> str:
    return f"{rate(metric, by)} / scalar({rate(metric)})"


def mean(metric: str) -> str:
    return f"{rate(f'{metric}_sum')} / {rate(f'{metric}_count')}"


def quantile(metric: str, percent: int, over: str = "$__rate_interval") -> str:
    return f"histogram_quantile({percent / 100}, {rate(f'{metric}_bucket', 'le', over)})"


def percentiles(metric: str, *percents: int) -> dict[str, str]:
    return {f"p{percent}": quantile(metric, percent) for percent in percents}


def gauge(metric: str, by: str = "", how: str = "sum", matcher: str = "") -> str:
    return f"{how} by ({by}) ({series(metric, matcher)})"


def query(expression: str, legend: str, number: int = 0) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(expression).legend_format(legend).ref_id(chr(65 + number))


def lines(title: str, unit: str, queries: dict[str, str], note: str = "") -> timeseries.Panel:
    panel = timeseries.Panel().title(title).description(note).unit(unit).min(0).span(8).height(8)
    panel.legend(common.VizLegendOptions().show_legend(True))
    tooltip = common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI)
    panel.tooltip(tooltip.sort(SortOrder.DESCENDING))
    for number, (legend, expression) in enumerate(queries.items()):
        panel.with_target(query(expression, legend, number))
    return panel


def figure(title: str, unit: str, expression: str, legend: str, note: str = "") -> stat.Panel:
    panel = stat.Panel().title(title).description(note).unit(unit).span(8)
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    panel.graph_mode(BigValueGraphMode.NONE).color_mode(BigValueColorMode.NONE)
    return panel.with_target(query(expression, legend).instant())


def latency_row() -> Iterator[Panel]:
    note = "From the triggering record's arrival in Kafka, or a timer falling due, to the alert."
    steps = [Threshold(None, "green"), Threshold(SLOW_S, "red")]
    colors = dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps)
    for percent in (50, 95, 99):
        # Over all the time shown, since a quiet stream has no alert in most minutes.
        value = f"{quantile(LATENCY, percent, '$__range')} >= 0"
        title = f"Detection latency, p{percent} of the time shown"
        panel = figure(title, "s", value, f"p{percent}", note).no_value("no alerts").height(4)
        yield panel.color_mode(BigValueColorMode.VALUE).thresholds(colors)
    yield lines("Detection latency", "s", percentiles(LATENCY, 50, 95, 99), note).span(12)
    buckets = query(rate(f"{LATENCY}_bucket", "le"), "{{le}}").format(PromQueryFormat.HEATMAP)
    heat = heatmap.Panel().title("Alerts by detection latency").description(note).span(12).height(8)
    heat.y_axis(heatmap.YAxisConfig().unit("s")).cell_values(heatmap.CellValues().unit("cps"))
    yield heat.calculate(False).with_target(buckets)
    stages = {"{{stage}}": share("stage_seconds_sum", "stage")}
    yield lines("Share of each stage", "percentunit", stages, "Of the time spent at work.")
    delays = {"{{instance}}": of_graph_workers(series("clock_delay_seconds"))}
    note = "Deadlines, final alerts and expiry are late by this much. About 1 second is healthy."
    yield lines("Clock delay", "s", delays, note)
    ages = percentiles("cascade_age_at_first_flag_seconds", 50, 95)
    yield lines("Cascade age at first flag", "s", ages, "In the posts' own time.")


def of_graph_workers(values: str) -> str:
    """A scorer exports the graph role's plain gauges too, as 0."""
    return f"max by (instance) ({values} and on (job, instance) {series('state_bytes')})"


def stream_row() -> Iterator[Panel]:
    yield lines(
        "Throughput", "cps", {"posts": rate("posts_total"), "alerts": rate("verdicts_total")}
    )
    note = "In the input, and on their way to a shard. If they keep rising, add graph workers."
    yield lines("Posts waiting", "short", {"{{topic}}": gauge("lag_posts", "topic")}, note)
    requests = {"cascades": gauge("lag_records", matcher='topic=~".+-requests"')}
    yield lines("Waiting to be scored", "short", requests, "If they keep rising, add scorers.")
    alerts = {"{{trigger}}": rate("verdicts_total", "trigger")}
    alerts["skipped checkpoints"] = rate("skipped_looks_total")
    note = "While scorers are behind, they skip a checkpoint that a later one has overtaken."
    yield lines("Alerts by trigger", "cps", alerts, note)
    yield lines("Rejects", "cps", {"{{reason}}": rate("rejects_total", "reason")})
    gaps = {"no {{lacks}}": rate("incomplete_posts_total", "lacks")}
    yield lines("Incomplete posts", "cps", gaps, "They are accepted, but tell the model less.")


def workers_row() -> Iterator[Panel]:
    def state(place: str) -> dict[str, str]:
        return {"{{instance}}": gauge("state_bytes", "instance", matcher=f'place="{place}"')}

    yield lines("State on disk", "decbytes", state("disk"), "Compaction needs as much room again.")
    yield lines("State in memory", "decbytes", state("memory"), "The cascades in recent use.")
    resident = {"{{instance}}": of_graph_workers(f"process_resident_memory_bytes{CHOSEN}")}
    yield lines("Graph workers' memory", "decbytes", resident, "It should stay under --memory.")
    shards = {"{{instance}}": of_graph_workers(series("recovering_shards"))}
    note = "New posts wait until every shard has read its state."
    yield lines("Recovering shards", "short", shards, note).decimals(0)
    # Not a rate, which would miss each recovery that ends before a new worker's first scrape.
    total, count = (gauge(f"recovery_seconds_{part}", "instance") for part in ("sum", "count"))
    note = "The mean for a shard, since the worker started."
    yield lines("Recovery time", "s", {"{{instance}}": f"{total} / ({count} > 0)"}, note)
    waits = f"rate({series('intake_wait_seconds_total')}[$__rate_interval])"
    note = "The share of the time that a worker left the input unread, as shards were behind."
    yield lines("Input paused", "percentunit", {"{{instance}}": of_graph_workers(waits)}, note)
    yield lines("Live cascades", "short", {"cascades": gauge("live_cascades")})
    stalls = {"{{instance}}": gauge("stalled_seconds", "instance", "max")}
    note = "/healthz fails when this passes --stall-after."
    yield lines("Longest wait of a worker's loops", "s", stalls, note)
    memory = {"{{instance}}": gauge("gpu_memory_bytes", "instance")}
    yield lines("GPU memory", "decbytes", memory)


def model_row() -> Iterator[Panel]:
    yield lines("Verdict mix", "percentunit", {"{{verdict}}": share("verdicts_total", "verdict")})
    yield lines("Confidence", "percentunit", percentiles("confidence", 10, 50, 90))
    yield lines(
        "Status and basis",
        "cps",
        {"{{status}}, {{basis}}": rate("statuses_total", "status, basis")},
    )
    note = "It rises while the stream is flagged faster than the false-alarm budget allows."
    yield lines("Threshold", "percentunit", {"highest": gauge("threshold", how="max")}, note)
    note = "Alerts above the model's own threshold that the budget kept from being flagged."
    yield lines("Held back by the budget", "cps", {"alerts": rate("held_back_total")}, note)
    fill = {"mean": mean("batch_fill_ratio")}
    yield lines("Batch fill", "percentunit", fill, "Near 100%, the scorers are behind.")
    models = gauge("model_info", "version, device")
    names = figure("Scorers by model version", "short", models, "{{version}} on {{device}}")
    yield names.text_mode(BigValueTextMode.VALUE_AND_NAME).no_value("none").span(24).height(3)


def stories_row() -> Iterator[Panel]:
    def held(*kinds: str) -> dict[str, str]:
        return {"{{kind}}": gauge("related", "kind", matcher=f'kind=~"{"|".join(kinds)}"')}

    yield lines("Stories", "short", held("stories", "story_members"), "Members are cascades.")
    note = "A claim can be matched once a scorer has encoded it. Live looks go first."
    yield lines("Claims and reviews", "short", held("claims", "unencoded_claims", "reviews"), note)
    note = "Above 0, checks or reviews have yet to reach all the cascades that were scored."
    yield lines("Rounds due", "short", held("rounds_due"), note).decimals(0)
    yield lines("Story updates", "cps", {"records": rate("story_records_total")})
    note = "They are near a check, and change no verdict."
    yield lines("Possible matches", "cps", {"alerts": rate("possible_matches_total")}, note)
    yield lines("Fact-checks", "cps", {"records": rate("fact_checks_total")})


def choice(label: str) -> dashboard.QueryVariable:
    """It starts at All, which also matches series that lack the label."""
    return (
        dashboard.QueryVariable(label)
        .label(label.title())
        .datasource(SOURCE)
        .query(f"label_values(rumorwatch_stalled_seconds, {label})")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".*")
        .current(VariableOption(text="All", value="$__all"))
    )


def build() -> str:
    board = (
        dashboard.Dashboard("rumorwatch")
        .uid("rumorwatch")
        .refresh("10s")
        .time("now-1h", "now")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Source").type("prometheus")
        )
        .with_variable(choice("namespace"))
        .with_variable(choice("job"))
    )
    rows = {
        "Detection latency": latency_row(),
        "Stream": stream_row(),
        "Workers": workers_row(),
        "Model": model_row(),
        "Stories and checks": stories_row(),
    }
    number = 0
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(number := number + 1))
        for panel in panels:
            board.with_panel(panel.id(number := number + 1).datasource(SOURCE))
    return str(JSONEncoder(sort_keys=True, indent=1).encode(board.build()))


if __name__ == "__main__":
    print(build())
