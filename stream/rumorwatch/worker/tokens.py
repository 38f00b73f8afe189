"""The token file, in the form that aiokafka takes."""

from pathlib import Path

from aiokafka.abc import AbstractTokenProvider

from rumorwatch.kafka.connection import read_token


class AsyncTokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, file: Path) -> None:
        self._file = file

    async def token(self) -> str:
        return read_token(self._file)
