#!/usr/bin/env bash
# Sets up, then runs the demo. Arguments go to `rumorwatch demo`.
set -euo pipefail
root="$(dirname "$0")/.."
bash "$root/deploy/setup.sh"
exec "$root/.venv/bin/rumorwatch" demo "$@"
