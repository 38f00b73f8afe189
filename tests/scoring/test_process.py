"""The scoring process's start, as the worker's log and health check see it."""

import asyncio
import logging
from unittest.mock import Mock

import pytest

from rumornet.errors import ModelError
from rumorwatch.scoring.process import ScorerProcess
from rumorwatch.settings import Scoring
from tests.encoders.tiny import running_hub


def test_a_start_that_waits_on_a_silent_hub_stops_beating_and_fails(tmp_path, monkeypatch, caplog):
    scorer, beat = ScorerProcess(Scoring(device="cpu")), Mock()
    with running_hub() as hub, caplog.at_level(logging.INFO, "rumornet"):
        hub.silent_on = "/"
        variables = {"ENDPOINT": hub.url, "HUB_CACHE": tmp_path, "HUB_DOWNLOAD_TIMEOUT": 2}
        for name, value in (variables | {"HUB_OFFLINE": 0, "HOME": tmp_path}).items():
            monkeypatch.setenv(f"HF_{name}", str(value))
        try:
            scorer.start()
            with pytest.raises(ModelError, match="nothing came for 2 s"):
                asyncio.run(scorer.warm_up(beat))
        finally:
            scorer.close()
    assert caplog.messages == [f"Fetching the encoder google-bert/bert-base-uncased from {hub.url}"]
    assert beat.call_count == 2  # at the start, and for that line
