"""A long run of seeded faults on Apache Kafka, with real cascades.

python -m benchmarks.faults SOURCE... [--faults 200] [--cascades 300] [--seed 0]
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from rumornet.corpora import pool, read_corpus
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Scoring
from tests import kafka_harness as harness
from tests.worker.fault_run import WEIGHTS, run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--cascades", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    draw = random.Random(arguments.seed)
    corpora = [read_corpus(source) for source in arguments.sources]
    each = arguments.cascades // len(corpora)
    cascades = pool([c for corpus in corpora for c in draw.sample(corpus, min(each, len(corpus)))])
    draw.shuffle(cascades)
    plan = [*WEIGHTS, *draw.choices(list(WEIGHTS), list(WEIGHTS.values()), k=arguments.faults)]
    plan = draw.sample(plan[: arguments.faults], arguments.faults)
    folder = Path(tempfile.mkdtemp(prefix="rumorwatch-faults-"))
    print(f"The logs are in {folder}", file=sys.stderr)
    values = harness.events(cascade.posts for cascade in cascades)
    print(json.dumps(run(values, plan, Judge.load(Scoring()), folder, arguments.seed), indent=1))


if __name__ == "__main__":
    main()
