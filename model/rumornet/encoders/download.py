"""Fetching an encoder from the hub, with progress, and without waiting for ever."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.errors import (
    OfflineModeIsEnabled,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.file_download import repo_folder_name

from rumornet.errors import ModelError

MAIN = "main"
_PATIENCE_S = 30
_LOOK_EVERY_S = 0.25
_REPORT_EVERY_S = 5.0
_CHUNK_BYTES = 2**18

Choose = Callable[[Iterable[str]], list[str]]

log = logging.getLogger(__name__)


def download(name: str, revisions: Sequence[str], choose: Choose) -> Path:
    """The cache's folder with the chosen files, of the first revision that the hub has."""
    fetched: Future[Path] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(_fetch(name, revisions, choose))
        except Exception as error:
            fetched.set_exception(error)

    log.info("Fetching the encoder %s from %s", name, constants.ENDPOINT)
    try:
        with _steady_writes():
            # The hub's client can wait for ever, and an executor would wait for it at exit.
            threading.Thread(target=fetch, daemon=True).start()
            _watch(name, fetched)
        return fetched.result()
    except Exception as error:  # the client lets those of its own libraries through
        raise ModelError(
            f"cannot fetch the encoder {name} from {constants.ENDPOINT}: {_cause(error)}. "
            f"It is not in the cache at {constants.HF_HUB_CACHE}"
        ) from error


def _fetch(name: str, revisions: Sequence[str], choose: Choose) -> Path:
    revision, *others = revisions
    try:
        listed = HfApi().model_info(name, revision=revision).siblings or []
    except RevisionNotFoundError:
        if not others:
            raise
        return _fetch(name, others, choose)
    if not (files := choose(file.rfilename for file in listed)):
        raise ValueError("it has no files that transformers reads")
    paths = [hf_hub_download(name, file, revision=revision) for file in files]
    return Path(paths[0]).parent


def _watch(name: str, fetched: Future[Path]) -> None:
    """By the bytes on disk, which also grow while another process holds the cache's lock."""
    patience = int(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _PATIENCE_S)
    blobs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "blobs")
    size, grew_at, reported_at = 0, time.monotonic(), time.monotonic()
    while not wait([fetched], _LOOK_EVERY_S).done:
        before, now = size, time.monotonic()
        with suppress(FileNotFoundError):  # a finished file is renamed
            size = sum(path.stat().st_size for path in blobs.iterdir())
        if size != before:
            grew_at = now
            if now - reported_at >= _REPORT_EVERY_S:
                reported_at = now
                log.info("%.0f MB of %s so far", size / 1e6, name)
        elif now - grew_at > patience:
            raise TimeoutError(f"nothing came for {patience} s")


@contextmanager
def _steady_writes() -> Iterator[None]:
    """The client writes 10 MB at a time, or more with Xet, so a slow line would seem stalled."""
    before = constants.DOWNLOAD_CHUNK_SIZE, constants.HF_HUB_DISABLE_XET
    constants.DOWNLOAD_CHUNK_SIZE, constants.HF_HUB_DISABLE_XET = _CHUNK_BYTES, True
    try:
        yield
    finally:
        constants.DOWNLOAD_CHUNK_SIZE, constants.HF_HUB_DISABLE_XET = before


def _cause(error: Exception) -> str:
    if isinstance(error, RepositoryNotFoundError):
        return "there is no such model, or it needs HF_TOKEN"
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
