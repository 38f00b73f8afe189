"""The commands. Each imports what it needs only when it runs, so that --help is quick."""

import atexit
import logging
import os
import sys
from typing import Any

import click

from rumornet.errors import UserError
from rumorwatch.cli import explain, files, models, moderation, service, topics

_OURS = ("rumorwatch", "rumornet")


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().__call__(*arguments, **options)
        except SystemExit as stop:
            if "torch" not in sys.modules or stop.code:
                raise
        # Python would now take seconds to free the libraries' objects one by one.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(0)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as error:  # a library's cache or temporary file, on a full or read-only disk
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error
        except ModuleNotFoundError as error:
            if (package := str(error.name).partition(".")[0]) in _OURS:
                raise
            cause = f"this needs {package}, which is not installed; `pip install .` gives it all"
            raise click.ClickException(cause) from error


@click.group(
    cls=_Commands,
    commands=[
        service.demo,
        service.broker,
        service.worker,
        service.resume,
        topics.publish,
        topics.alerts,
        topics.export,
        moderation.queue,
        moderation.review,
        explain.explain,
        files.score,
        files.sample,
        files.schema,
        models.tune,
        models.train,
        models.evaluate,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rumorwatch")
def main() -> None:
    """Spot rumors while they are still spreading.

    Every option is also an environment variable: --min-posts is RUMORWATCH_MIN_POSTS.
    """
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("rumorwatch").setLevel(logging.INFO)
    logging.getLogger("rumornet").setLevel(logging.INFO)
