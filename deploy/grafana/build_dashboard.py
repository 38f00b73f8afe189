"""Builds the dashboard: python deploy/grafana/build_dashboard.py > dashboards/rumorwatch.json"""

from collections.abc import Iterator

from grafana_foundation_sdk.builders import dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import BigValueTextMode, DataSourceRef
from grafana_foundation_sdk.models.dashboard import VariableRefresh
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
JOB = '{job=~"$job"}'
LATENCY = "detection_latency_seconds"

Panel = timeseries.Panel | heatmap.Panel | stat.Panel


def rate(metric: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(rumorwatch_{metric}{JOB}[$__rate_interval]))"


def share(metric: str, by: str) -> str:
    return f"{rate(metric, by)} / scalar({rate(metric)})"


def quantile(metric: str, percent: int) -> str:
    return f"histogram_quantile({percent / 100}, {rate(f'{metric}_bucket', 'le')})"


def gauge(metric: str, by: str = "", how: str = "sum") -> str:
    return f"{how} by ({by}) (rumorwatch_{metric}{JOB})"


def query(expression: str, legend: str, number: int = 0) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(expression).legend_format(legend).ref_id(chr(65 + number))


def lines(title: str, unit: str, series: dict[str, str], note: str = "") -> timeseries.Panel:
    panel = timeseries.Panel().title(title).description(note).unit(unit).min(0).span(8).height(8)
    for number, (legend, expression) in enumerate(series.items()):
        panel.with_target(query(expression, legend, number))
    return panel


def percentiles(metric: str, *percents: int) -> dict[str, str]:
    return {f"p{percent}": quantile(metric, percent) for percent in percents}


def latency_row() -> Iterator[Panel]:
    for name, expression in percentiles(LATENCY, 50, 95, 99).items():
        figure = stat.Panel().title(f"Detection latency, {name}").unit("s").span(8).height(4)
        yield figure.with_target(query(expression, name))
    buckets = query(rate(f"{LATENCY}_bucket", "le"), "{{le}}").format(PromQueryFormat.HEATMAP)
    heat = heatmap.Panel().title("Detection latency in seconds, all alerts").span(24).height(8)
    yield heat.calculate(False).with_target(buckets)
    note = "From the triggering record's arrival in Kafka to the alert's delivery."
    yield lines("Detection latency", "s", percentiles(LATENCY, 50, 95, 99), note)
    stages = {"{{stage}}": share("stage_seconds_sum", "stage")}
    yield lines("Share of each stage", "percentunit", stages, "Of the time spent at work.")
    ages = percentiles("cascade_age_at_first_flag_seconds", 50, 95)
    yield lines("Cascade age at first flag", "s", ages, "In the posts' own time.")


def stream_row() -> Iterator[Panel]:
    yield lines(
        "Throughput", "cps", {"posts": rate("posts_total"), "alerts": rate("verdicts_total")}
    )
    yield lines("Lag", "short", {"{{topic}}": gauge("lag_records", "topic")}, "Records to read.")
    yield lines(
        "Checkpoints and other looks", "cps", {"{{trigger}}": rate("verdicts_total", "trigger")}
    )
    yield lines("Rejects", "cps", {"{{reason}}": rate("rejects_total", "reason")})
    yield lines("Live cascades", "short", {"cascades": gauge("live_cascades")})
    stalls = {"{{instance}}": gauge("stalled_seconds", "instance", "max")}
    yield lines("Longest wait of a worker's loops", "s", stalls)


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
    fill = f"{rate('batch_fill_ratio_sum')} / {rate('batch_fill_ratio_count')}"
    yield lines("Batch fill", "percentunit", {"mean": fill}, "Near 100%, the scorers are behind.")
    yield lines("GPU memory", "bytes", {"{{instance}}": gauge("gpu_memory_bytes", "instance")})
    models = query(gauge("model_info", "version, device"), "{{version}} on {{device}}").instant()
    names = stat.Panel().title("Scorers by model version").span(8).height(8)
    yield names.text_mode(BigValueTextMode.VALUE_AND_NAME).with_target(models)


def build() -> str:
    jobs = dashboard.QueryVariable("job").label("Job").datasource(SOURCE)
    board = (
        dashboard.Dashboard("rumorwatch")
        .uid("rumorwatch")
        .refresh("10s")
        .time("now-1h", "now")
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Source").type("prometheus")
        )
        .with_variable(
            jobs.query("label_values(rumorwatch_posts_total, job)")
            .multi(True)
            .refresh(VariableRefresh.ON_DASHBOARD_LOAD)
        )
    )
    rows = {"Detection latency": latency_row(), "Stream": stream_row(), "Model": model_row()}
    number = 0
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(number := number + 1))
        for panel in panels:
            board.with_panel(panel.id(number := number + 1).datasource(SOURCE))
    return str(JSONEncoder(sort_keys=True, indent=1).encode(board.build()))


if __name__ == "__main__":
    print(build())
