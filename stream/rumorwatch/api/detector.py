"""Events in and alerts out, as Python values."""

from collections.abc import Iterable, Iterator
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Unpack

import msgspec
from msgspec.structs import replace

from rumorwatch.api.explanation import Explanation
from rumorwatch.api.settings import Settings, parse
from rumorwatch.local.file_run import FileRun
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.relate.review_queue import ROWS, ReviewQueue
from rumorwatch.sources.batch import Batch
from rumorwatch.sources.checks import checks_in, read_checks
from rumorwatch.sources.columns import CHECKS, EVENTS
from rumorwatch.sources.inputs import read_sources, unmet_columns
from rumorwatch.sources.objects import read_objects
from rumorwatch.sources.published_checks import Importer
from rumorwatch.stories.fact_check import FactCheck


class Frame(Protocol):
    """A DataFrame of pandas or polars, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Records = Iterable[Any] | Frame | str | PathLike[str]
"""Dicts or JSON texts, one dict, a DataFrame, or the path of a file or folder."""


def score(
    events: Records, feedback: Records = (), **settings: Unpack[Settings]
) -> list[dict[str, Any]]:
    """The alerts that `rumorwatch score` prints for these events and fact-checks.

    Events may be of any format that the worker reads. A bad one is logged and left out. Raises
    `UserError` if none can be used, if a file cannot be read to its end, or if a check is bad.
    """
    detector = Detector(feedback, **settings)
    run = detector._run
    batches = run.alerts(detector._batches(events), detector._judge, may_be_empty=True)
    return _as_dicts(alert for alerts in batches for alert in alerts)


class Detector:
    """The model, loaded once, and the cascades of every event that it has been given.

    It has no timers: `finish` gives the final alerts. Use it from one thread at a time.
    """

    def __init__(self, feedback: Records = (), **settings: Unpack[Settings]) -> None:
        rules, scoring, self._columns, memory, files = parse(settings)
        self._importer = Importer(files.ratings, files.note_status)
        self._versions = count()
        self._check_files: list[Path] = []
        checks = self._checks(feedback)
        from rumorwatch.scoring.judge import Judge  # which loads torch

        self._judge = Judge.load(scoring)
        self._run = FileRun(rules, self._judge.scorer.manifest.forecast, checks, memory)
        self._history: dict[str, list[Alert]] = {}
        self._unreturned: list[Alert] = []

    def add(self, events: Records) -> list[dict[str, Any]]:
        """Take more events, in any order. Returns the alerts that they make due.

        If it raises `UserError`, what could be read was taken, and the next call has its alerts.
        """
        tally = self._run.tally
        for alerts in self._run.add(self._batches(events), self._judge):
            self._keep(alerts)
        self._score_due()
        tally.gaps.warn()
        tally.check_whole()
        return self._take()

    def check(self, feedback: Records) -> list[dict[str, Any]]:
        """Apply fact-checks, or withdraw them. Returns the alerts of the cascades that changed."""
        self._run.pipeline.check(self._checks(feedback))
        self._score_due()
        return self._take()

    def finish(self) -> list[dict[str, Any]]:
        """The final alerts. More events may follow, and a cascade that grows gets another."""
        self._run.pipeline.close()
        self._score_due()
        return self._take()

    def queue(self, limit: int | None = ROWS) -> list[dict[str, Any]]:
        """The stories to review, as `rumorwatch queue --json` prints them. None gives them all."""
        return [
            msgspec.to_builtins(row) for row in ReviewQueue(self._run.pipeline.state).rows(limit)
        ]

    def explain(self, cascade_id: str | int) -> Explanation:
        """Why a cascade has its verdict, or what a story holds. Else it raises `UserError`."""
        from rumorwatch.explain.case import Case, case_of
        from rumorwatch.explain.page import render_page

        key = str(cascade_id)
        cascade = self._run.pipeline.cascades().get(key)
        history, state = self._history.get(key, []), self._run.pipeline.state
        case = case_of(key, cascade, history, lambda: state, "the input")
        alerts = case.alerts if isinstance(case, Case) else []
        return Explanation(key, _as_dicts(alerts), render_page(case, self._judge), case.tree())

    @property
    def counts(self) -> dict[str, Any]:
        """`records` and `posts` so far, and those `ignored` and `rejected`, by reason."""
        tally, pipeline = self._run.tally, self._run.pipeline
        return {
            "records": tally.records,
            "posts": pipeline.accepted,
            "ignored": dict(tally.ignored + pipeline.ignored),
            "rejected": dict(tally.rejected),
        }

    def _batches(self, events: Records) -> Iterator[Batch]:
        if paths := _paths(events):
            yield from read_sources(paths, self._check_files, self._columns)
        else:
            seen = self._run.tally.records
            yield from read_objects(events, "events", EVENTS, self._columns)
            if self._run.tally.records > seen + 1:  # one event may well lack a key
                yield from unmet_columns(self._columns)

    def _checks(self, feedback: Records) -> list[FactCheck]:
        if paths := _paths(feedback):
            self._check_files += paths
            rows = [
                row
                for path in paths
                for row in read_checks(path, None, self._columns, self._importer)
            ]
        else:
            batches = read_objects(feedback, "feedback", CHECKS, self._columns)
            rows = checks_in(self._importer.converted(batches))
            self._importer.report_skipped("feedback")
        return [replace(row.check, version=(0, 0, next(self._versions))) for row in rows]

    def _score_due(self) -> None:
        for alerts in self._run.due(self._judge):
            self._keep(alerts)

    def _keep(self, alerts: list[Alert]) -> None:
        self._unreturned += alerts
        for alert in alerts:
            self._history.setdefault(alert.cascade_id, []).append(alert)
        if len(self._history) > 2 * len(cascades := self._run.pipeline.cascades()):
            self._history = {key: kept for key, kept in self._history.items() if key in cascades}

    def _take(self) -> list[dict[str, Any]]:
        alerts, self._unreturned = self._unreturned, []
        return _as_dicts(alerts)


def _paths(records: Records) -> list[Path]:
    """A string by itself is a path, and in a list it is a record."""
    if isinstance(records, bytes) or (isinstance(records, str) and records.lstrip()[:1] == "{"):
        raise TypeError("give JSON records in a list; a string by itself is a path")
    if isinstance(records, str | PathLike):
        return [Path(records)]
    if isinstance(records, list | tuple) and all(isinstance(path, PathLike) for path in records):
        return [Path(path) for path in records]
    return []


def _as_dicts(alerts: Iterable[Alert]) -> list[dict[str, Any]]:
    return [msgspec.to_builtins(alert) for alert in alerts]
