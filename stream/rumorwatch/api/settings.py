"""Keyword arguments as the options of `rumorwatch score`, so that each is checked in one place."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

import click

from rumornet.encoders.spec import Precision
from rumorwatch.cli import options
from rumorwatch.settings import CheckFiles, Memory, Rules, Scoring
from rumorwatch.sources.columns import Columns


class Settings(TypedDict, total=False):
    """`--min-posts` is `min_posts`, and so on. None leaves the default."""

    min_posts: int | None
    checkpoints: Sequence[float] | str | None
    include_text: bool | None
    model: str | PathLike[str] | None
    device: Literal["auto", "cpu", "cuda"] | None
    precision: Precision | None
    screen: bool | None
    false_alarm_budget: float | None
    rumor_share: float | None
    threshold: float | None
    memory: int | None
    ratings: str | PathLike[str] | None
    note_status: str | PathLike[str] | None
    column: Mapping[str, str] | Sequence[str] | str | None
    """From a native field to the column or key that holds it."""


def parse(settings: Mapping[str, Any]) -> tuple[Rules, Scoring, Columns, Memory, CheckFiles]:
    parsed: list[tuple[Rules, Scoring, Columns, Memory, CheckFiles]] = []

    @click.command(add_help_option=False)
    @options.feedback
    @options.columns
    @options.memory
    @options.scoring_rules
    @options.scoring
    def command(
        rules: Rules, scoring: Scoring, columns: Columns, memory: Memory, check_files: CheckFiles
    ) -> None:
        parsed.append((rules, scoring, columns, memory, check_files))

    known = {_keyword(parameter): parameter for parameter in command.params}
    del known["feedback"]  # which is an argument, and need not be a file
    if unknown := [name for name in settings if name not in known]:
        raise TypeError(f"unknown setting {unknown[0]!r}; use {', '.join(known)}")
    try:
        with command.make_context("score", []) as context:
            for name, value in settings.items():
                if value is not None:
                    parameter = known[name]
                    own = parameter.process_value(context, _as_typed(value, parameter))
                    context.params[str(parameter.name)] = own
            command.invoke(context)
    except click.BadParameter as error:
        name = _keyword(error.param) if error.param else name
        raise ValueError(f"{name}: {error.message}") from None
    return parsed[0]


def _keyword(parameter: click.Parameter) -> str:
    return parameter.opts[0].removeprefix("--").replace("-", "_")


def _as_typed(value: Any, parameter: click.Parameter) -> Any:
    """As it would be on the command line."""
    if isinstance(value, Mapping):
        return [f"{key}={name or ''}" for key, name in value.items()]
    if parameter.multiple:
        return [value] if isinstance(value, str) else value
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
