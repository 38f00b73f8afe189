#!/usr/bin/env bash
# Installs rumorwatch and its pinned dependencies into .venv, unless they are up to date.
set -euo pipefail
cd "$(dirname "$0")/.."

wanted=$(cat requirements.txt pyproject.toml | cksum)
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
  python=${PYTHON:-python$(cat .python-version)}
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 14))' || {
    echo "rumorwatch needs Python 3.14; set PYTHON to one" >&2
    exit 1
  }
  echo "Installing into .venv; torch can be a download of several GB" >&2
  "$python" -m venv --clear .venv
  .venv/bin/python -m pip install --quiet --requirement requirements.txt
  .venv/bin/python -m pip install --quiet --no-deps --editable .
  echo "$wanted" > .venv/installed
fi
