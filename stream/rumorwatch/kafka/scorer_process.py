"""The model in a child process. In a thread it would fight the event loop for the interpreter."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.inference.alarm import AlarmSettings
from rumorwatch.kafka import wire
from rumorwatch.pipeline.messages import Scored, ScoreRequest

if TYPE_CHECKING:
    from rumornet.inference.scorer import Scorer

_Settings = tuple[Path, str, AlarmSettings]
_request = msgspec.msgpack.Decoder(ScoreRequest)


class ScorerProcess:
    def __init__(self, model: Path, device: str, alarm: AlarmSettings) -> None:
        self._settings = (model, device, alarm)
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)

    async def warm_up(self) -> str:
        """Load the model and run it once. Returns the device that it is on."""
        return await asyncio.wrap_future(self._pool.submit(_warm_up, self._settings))

    async def score(self, requests: list[bytes], topic: str) -> list[Scored]:
        future = self._pool.submit(_score, self._settings, requests, topic)
        return await asyncio.wrap_future(future)

    def kill(self) -> None:
        """A batch that is cut short is read again: its offsets are not committed."""
        for child in multiprocessing.active_children():
            child.kill()
        self._pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave signals to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@cache
def _scorer(settings: _Settings) -> "Scorer":
    from rumornet.inference.scorer import Scorer  # only this process pays for torch

    return Scorer.load(*settings)


def _warm_up(settings: _Settings) -> str:
    scorer = _scorer(settings)
    cascade = Cascade([Post("1", 0, text="Warming up"), Post("2", 1, "reply", "1", "Ready")])
    scorer.score([cascade.view()])
    return str(scorer.device)


def _score(settings: _Settings, records: list[bytes], topic: str) -> list[Scored]:
    requests = [wire.load(record, _request, topic) for record in records]
    judgements = _scorer(settings).score([request.view for request in requests])
    return [Scored(r.look, j) for r, j in zip(requests, judgements, strict=True)]
