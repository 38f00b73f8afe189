import os
import tarfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from rumorwatch.local.broker import running_broker
from rumorwatch.local.jars import missing_tool
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.settings import Broker, Scoring, Topics
from tests.kafka_harness import QUICK_CLEANING
from tests.worker import wrong_clock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Real posts cannot be in the repository. See docs/development.md.
REAL_DATA = Path(os.environ.get("RUMORWATCH_TEST_DATA", Path(__file__).parents[2] / "shared"))


def real_data(name):
    if not (REAL_DATA / name).exists():
        is_required = os.environ.get("CI") and REAL_DATA.exists()
        (pytest.fail if is_required else pytest.skip)(f"{name} is not in RUMORWATCH_TEST_DATA")
    return REAL_DATA / name


def unpack(tmp_path_factory, archive, wanted):
    folder = tmp_path_factory.mktemp("corpus")
    with tarfile.open(real_data(f"data/{archive}.tar.xz"), "r|xz") as tar:
        for member in tar:
            if member.isfile() and wanted in member.name:
                path = folder / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(tar.extractfile(member).read())
    return next(folder.iterdir())


@pytest.fixture(scope="session")
def twitter15(tmp_path_factory):
    return unpack(tmp_path_factory, "twitter15_16", "/twitter15/") / "twitter15"


@pytest.fixture(scope="session")
def pheme_event(tmp_path_factory):
    return next(unpack(tmp_path_factory, "pheme", "putinmissing").iterdir())


@pytest.fixture(scope="session")
def lone_posts(tmp_path_factory):
    return unpack(tmp_path_factory, "posts", "")


@pytest.fixture(scope="session")
def kafka_tools():
    if tool := missing_tool():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Apache Kafka needs {tool}")


@pytest.fixture(scope="session")
def faketime(kafka_tools):
    if not wrong_clock.LIBRARY:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("libfaketime is not installed")


@pytest.fixture(scope="session")
def broker_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kafka")


@pytest.fixture(scope="session")
def broker(kafka_tools, broker_folder):
    port = free_port()
    with running_broker(port, broker_folder, QUICK_CLEANING):
        yield Broker(f"{LOOPBACK}:{port}")


@pytest.fixture
def topics():
    name = uuid.uuid4().hex[:8]
    public = {
        kind: f"{name}.{kind}" for kind in ("raw", "alerts", "rejected", "feedback", "stories")
    }
    return Topics(app_id=name, **public)


@pytest.fixture(scope="session")
def judge():
    from rumorwatch.scoring.judge import Judge

    return Judge.load(Scoring(device="cpu"))


@pytest.fixture(scope="session")
def scorer(judge):
    return judge.scorer
