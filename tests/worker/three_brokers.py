"""Three Apache Kafka nodes that replicate every topic, on a clock that libfaketime can step."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from rumorwatch.errors import BrokerUnreachableError
from rumorwatch.local.broker import running_broker
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.settings import Broker
from tests.kafka_harness import QUICK_CLEANING, admin_client
from tests.worker.wrong_clock import WrongClock

NODES = (1, 2, 3)
PROPERTIES = """
node.id={node}
controller.quorum.voters={voters}
default.replication.factor=3
offsets.topic.replication.factor=3
min.insync.replicas=2
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
replica.lag.time.max.ms=5000
group.min.session.timeout.ms=1000
"""


class ThreeBrokers:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.cluster = stack, folder, uuid.uuid4()
        self.ports = {node: (free_port(), free_port()) for node in NODES}
        self.broker = Broker(",".join(f"{LOOPBACK}:{port}" for port, _ in self.ports.values()))
        self.processes = {}
        self.clock = WrongClock(folder)

    def start(self, *nodes):
        """At once, since none serves until most do."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._start, nodes))

    def leaders(self, topic):
        return [partition["leader_id"] for partition in self._partitions([topic])]

    def have_taken_over(self, topic, node):
        return not {node, -1} & set(self.leaders(topic))

    def all_in_step(self):
        return all(len(partition["isr_nodes"]) == len(NODES) for partition in self._partitions())

    def _partitions(self, topics=None):
        """For a while, the others still name a node that has died, and the client may ask it."""
        for _ in range(100):
            with suppress(BrokerUnreachableError), admin_client(self.broker) as admin:
                return [p for topic in admin.describe_topics(topics) for p in topic["partitions"]]
            time.sleep(0.3)
        raise AssertionError("no broker answers")

    def _start(self, node):
        voters = ",".join(f"{n}@{LOOPBACK}:{ports[1]}" for n, ports in self.ports.items())
        port, controller_port = self.ports[node]
        running = running_broker(
            *(port, self.folder / f"node-{node}"),
            QUICK_CLEANING + PROPERTIES.format(node=node, voters=voters),
            controller_port=controller_port,
            cluster=self.cluster,
            launcher=self.clock.launcher,
        )
        self.processes[node] = self.stack.enter_context(running)
        self.stack.callback(self.processes[node].kill)
