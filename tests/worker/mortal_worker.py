"""`rumorwatch`, but on SIGUSR1 it kills itself at the point of the commit order named in a file.

It waits a little for a step that has alerts in it, where a crash has most to lose.

python -m tests.worker.mortal_worker FOLDER worker ...
"""

import os
import signal
import sys
import time
from pathlib import Path

SHARD_POINTS = ("outputs", "pages", "last page", "tombstones")
POINTS = [f"{when} {what}" for what in (*SHARD_POINTS, "mail") for when in ("before", "after")]


def main():
    from rumorwatch import cli
    from rumorwatch.kafka import delivery
    from rumorwatch.worker import batch_reader, page_table, shard_host

    note, armed, writes = Path(sys.argv.pop(1)) / f"{os.getpid()}.point", [], []
    alerting = [False]
    signal.signal(signal.SIGUSR1, lambda *_: armed.extend([note.read_text(), time.monotonic()]))

    def die_at(point):
        if point in armed and (alerting[0] or "mail" in point or time.monotonic() > armed[1] + 2):
            os.kill(os.getpid(), signal.SIGKILL)

    def delivering(name_step):
        async def deliver(app, records):
            step, records = name_step(), list(records)
            if step == "outputs":
                alerting[0] = any(record.topic.endswith("alerts") for record in records)
            die_at(f"before {step}")
            await delivery.deliver(app, records)
            die_at(f"after {step}")

        return deliver

    def first_step():
        writes[:] = SHARD_POINTS[1:]
        return SHARD_POINTS[0]

    shard_host.deliver = delivering(first_step)
    page_table.deliver = delivering(lambda: writes.pop(0))
    batch_reader.deliver = delivering(lambda: "mail")
    cli.main()


if __name__ == "__main__":
    main()
