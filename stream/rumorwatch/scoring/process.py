"""The model in a child process. In a thread it would fight the event loop for the interpreter."""

import asyncio
import gc
import importlib
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

import msgspec

from rumorwatch.pipeline.messages import Answer, ScoreRequest
from rumorwatch.settings import Scoring
from rumorwatch.storage.requests import load_request

if TYPE_CHECKING:
    from rumorwatch.scoring.judge import Judge

_answers = msgspec.msgpack.Decoder(list[Answer])
_RELAY_EVERY_S = 0.5
_LONGEST_LINE = 900

log = logging.getLogger(__name__)


class ScorerProcess:
    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._pool: ProcessPoolExecutor | None = None
        self._lines, self._childs_end = multiprocessing.Pipe(duplex=False)
        self.model = ("", "", "")
        """Its version, its device and its back end."""
        self.gpu_bytes = 0

    def start(self) -> None:
        """Have the child import its libraries meanwhile, which is most of a start."""
        self._submit(_import_libraries)

    async def warm_up(self, beat: Callable[[], None] = lambda: None) -> str:
        """Load the model and run it once. Returns the kind of device that it is on.

        `beat` is called at each sign of progress, such as more of a download, and never afterwards.
        """
        beat()
        version, device, backend, self.gpu_bytes = await self._call(_warm_up, beat=beat)
        log.info("Model %s is on %s (%s)", version, device, backend)
        self.model = (version, device, backend)
        return device

    async def score(self, requests: list[bytes], topic: str, tries: int = 2) -> list[Answer]:
        """If the child dies, as it does when memory runs out, a new one takes half the batch."""
        try:
            answers, self.gpu_bytes = await self._call(_score, requests, topic, not tries)
        except BrokenProcessPool:
            if not tries:
                raise
            log.warning(
                "The scoring process died on a batch of %d; starting another", len(requests)
            )
            self._pool = None
            await self.warm_up()
            if len(requests) == 1:
                return await self.score(requests, topic, tries - 1)
            half = len(requests) // 2
            first = await self.score(requests[:half], topic)
            return first + await self.score(requests[half:], topic)
        return _answers.decode(answers)

    async def forget_texts(self) -> None:
        await self._call(_forget_texts)

    def close(self) -> None:
        """A batch that is cut short is read again: its offsets are not committed."""
        for child in multiprocessing.active_children():
            child.kill()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _start_child, (self._childs_end,)
        )
        return self._pool.submit(function, *arguments)

    async def _call[Result](
        self,
        function: Callable[..., Result],
        *arguments: Any,
        beat: Callable[[], None] = lambda: None,
    ) -> Result:
        call = asyncio.wrap_future(self._submit(function, self._scoring, *arguments))
        try:
            while not call.done():
                await asyncio.wait([call], timeout=_RELAY_EVERY_S)
                while self._lines.poll():
                    name, level, message = self._lines.recv()
                    logging.getLogger(name).log(level, "%s", message)
                    beat()
            return call.result()
        finally:
            call.cancel()


class _Relay(logging.Handler):
    """The child's lines go into the parent's log, in its format."""

    def __init__(self, parent: Connection) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        # A short write is whole or absent, even if the child is killed.
        self._parent.send((record.name, record.levelno, record.getMessage()[:_LONGEST_LINE]))


def _start_child(parent: Connection) -> None:
    _follow_parent()
    gc.set_threshold(100_000, 50, 100)  # or it would walk the libraries over and over as they load
    for name in ("rumornet", "rumorwatch"):
        logging.getLogger(name).addHandler(_Relay(parent))
        logging.getLogger(name).setLevel(logging.INFO)


def _follow_parent() -> None:
    """Leave signals to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _import_libraries() -> None:
    importlib.import_module("rumorwatch.scoring.judge")  # if it fails, so does `_judge`


@cache
def _judge(scoring: Scoring) -> Judge:
    import torch  # only this process pays for it

    from rumorwatch.scoring.judge import Judge

    judge = Judge.load(scoring)
    if judge.scorer.encoder.backend.startswith("int8"):  # which has its own threads
        # Each of torch's steps waits for its slowest thread, and the event loop needs a core too.
        torch.set_num_threads(max(torch.get_num_threads() - 1, 1))
    return judge


def _warm_up(scoring: Scoring) -> tuple[str, str, str, int]:
    judge = _judge(scoring)
    judge.warm_up()
    gc.freeze()  # a full collection of torch's and transformers' objects takes 0.2 s
    scorer = judge.scorer
    return scorer.manifest.version, scorer.device.type, scorer.encoder.backend, judge.gpu_bytes()


def _score(scoring: Scoring, records: list[bytes], topic: str, give_up: bool) -> tuple[bytes, int]:
    judge = _judge(scoring)
    requests = [load_request(record, topic) for record in records]
    # The relater asks again for claims that get no answer.
    looks = (request for request in requests if isinstance(request, ScoreRequest))
    answers = [*map(judge.give_up, looks)] if give_up else judge(requests)
    return msgspec.msgpack.encode(answers), judge.gpu_bytes()


def _forget_texts(scoring: Scoring) -> None:
    _judge(scoring).forget_texts()
