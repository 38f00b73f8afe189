"""Made-up claims, each with posts that make it and posts that only look as if they do.

They are model-labelled. Those here only ever measure: benchmarks/ has others for fitting.
"""

from pathlib import Path
from typing import NamedTuple

FOR_TESTING = Path(__file__).with_suffix(".tsv")


class Case(NamedTuple):
    claim: str
    kind: str
    """`same`, or how the post differs."""
    text: str


def read_cases(path=FOR_TESTING):
    cases, claim = [], ""
    for line in path.read_text().splitlines()[1:]:
        kind, text = line.split("\t")
        if kind == "claim":
            claim = text
        else:
            cases.append(Case(claim, kind, text))
    return cases
