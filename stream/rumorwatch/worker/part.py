"""What the parts of a worker share."""

import logging
from dataclasses import dataclass

import faust

from rumorwatch.settings import Broker, Registry, Topics
from rumorwatch.worker.health import Pulses

FAUST_LOG = logging.getLogger("faust")
# A step's trips to Kafka cost the same however little it carries. Unspaced, they take a whole core
# at any rate. A record that finds the worker idle does not wait.
MIN_STEP_S = 0.02


@dataclass(frozen=True)
class Context:
    app: faust.App
    broker: Broker
    topics: Topics
    shards: int
    pulses: Pulses
    registry: Registry


class Part(faust.Service):
    logger = FAUST_LOG  # or each start and stop would be logged as ours
