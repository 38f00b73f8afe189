"""`rumorwatch`, but on SIGUSR1 it kills itself at the point of the commit order named in a file.

It waits a little for a step that has alerts in it, where a crash has most to lose.

python -m tests.worker.mortal_worker FOLDER worker ...
"""

import os
import signal
import sys
import time
from pathlib import Path

STEPS = ("outputs", "pages", "disk", "mail")
POINTS = [f"{when} {what}" for what in STEPS for when in ("before", "after")]


def main():
    from rumorwatch import cli
    from rumorwatch.kafka import delivery
    from rumorwatch.storage.disk import ShardStore
    from rumorwatch.worker import batch_reader, shard_host

    note, armed, alerted = Path(sys.argv.pop(1)) / f"{os.getpid()}.point", [], []
    signal.signal(signal.SIGUSR1, lambda *_: armed.extend([note.read_text(), time.monotonic()]))

    def die_at(point):
        if point in armed and (alerted or "mail" in point or time.monotonic() > armed[1] + 2):
            os.kill(os.getpid(), signal.SIGKILL)

    def delivering(default_step):
        async def deliver(app, records):
            records = list(records)
            kinds = {record.topic.rpartition("-")[2].rpartition(".")[2] for record in records}
            step = "pages" if "changelog" in kinds else default_step
            if armed and "alerts" in kinds:
                alerted.append(True)
            die_at(f"before {step}")
            offsets = await delivery.deliver(app, records)
            die_at(f"after {step}")
            return offsets

        return deliver

    def write(store, changes, real=ShardStore.write):
        die_at("before disk")
        real(store, changes)
        die_at("after disk")

    shard_host.deliver, batch_reader.deliver = delivering("outputs"), delivering("mail")
    ShardStore.write = write
    cli.main()


if __name__ == "__main__":
    main()
