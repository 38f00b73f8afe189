"""Apache Kafka's jars, which Maven fetches into the user's cache on first use."""

import logging
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from rumorwatch.errors import BrokerError
from rumorwatch.local.output import writing

KAFKA_VERSION = "4.1.2"
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>rumorwatch</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId>
      <version>2.25.3</version>
    </dependency>
  </dependencies>
</project>
"""

log = logging.getLogger(__name__)


def _folder() -> Path:
    return user_cache_path("rumorwatch") / f"kafka-{KAFKA_VERSION}"


def missing_tool() -> str | None:
    """The name of what must be installed before Kafka can run here, if anything."""
    if not shutil.which("java"):
        return "Java"
    return None if _folder().is_dir() or shutil.which("mvn") else "Maven"


def kafka_classpath() -> str:
    if tool := missing_tool():
        raise BrokerError(f"a local Kafka needs {tool}, which is not on the PATH")
    folder = _folder()
    if not folder.is_dir():
        log.info("Fetching Apache Kafka %s into %s", KAFKA_VERSION, folder)
        with writing(folder.parent):
            _fetch(folder)
    return str(folder / "*")


def _fetch(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        (Path(work) / "pom.xml").write_text(_POM)
        command = ["mvn", "--batch-mode", "--quiet", _COPY_JARS, "-DoutputDirectory=jars"]
        maven = subprocess.run(command, cwd=work, capture_output=True, text=True)
        if maven.returncode:
            cause = (maven.stdout + maven.stderr).strip().partition("\n")[0]
            raise BrokerError(f"Maven could not fetch Apache Kafka: {cause}")
        with suppress(OSError):  # another process got there first
            (Path(work) / "jars").rename(folder)
