"""Running the manual's shell examples."""

import shlex
import subprocess
from pathlib import Path

from click.testing import CliRunner

from rumorwatch.cli import main


def run_script(script):
    """In the working folder, and returns what it prints. Our commands run in this process, since
    each new one would spend most of its time importing torch."""
    if "rumorwatch " not in script:
        return subprocess.check_output(["bash", "-ec", script], text=True)
    return "".join(map(_run_line, script.splitlines()))


def _run_line(line):
    pipeline, _, file = line.partition(" > ")
    printed = ""
    for command in pipeline.split(" | "):
        program, *arguments = shlex.split(command, comments=True)
        if program == "rumorwatch":
            result = CliRunner().invoke(main, arguments, printed, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed = result.stdout
        else:
            printed = subprocess.check_output([program, *arguments], input=printed, text=True)
    if file:
        Path(file).write_text(printed)
    return "" if file else printed
