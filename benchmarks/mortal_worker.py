"""`rumorwatch`, but on SIGUSR1 it kills itself at the point of the commit order named in a file.

python -m benchmarks.mortal_worker FOLDER worker ...
"""

import os
import signal
import sys
from pathlib import Path

SHARD_POINTS = ("outputs", "pages", "last page", "tombstones")
POINTS = [f"{when} {what}" for what in (*SHARD_POINTS, "mail") for when in ("before", "after")]


def main():
    from rumorwatch import cli
    from rumorwatch.kafka import batch_reader, delivery, page_table, shard_host

    note, armed, writes = Path(sys.argv.pop(1)) / f"{os.getpid()}.point", [], []
    signal.signal(signal.SIGUSR1, lambda *_: armed.append(note.read_text()))

    def delivering(name_step):
        async def deliver(app, records):
            step = name_step()
            if f"before {step}" in armed:
                os.kill(os.getpid(), signal.SIGKILL)
            await delivery.deliver(app, records)
            if f"after {step}" in armed:
                os.kill(os.getpid(), signal.SIGKILL)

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
