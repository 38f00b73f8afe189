"""Matching as the service does it, with Snopes' claims as checks, on the test parts.

python -m benchmarks.fact_checks POSTS_FOLDER
"""

import sys
from pathlib import Path

import torch

from benchmarks import matching_data as data
from benchmarks.claim_matching import report_confidence, report_stream
from rumornet.matching.matcher import ClaimMatcher, Question
from rumorwatch.pipeline.check_book import CheckBook
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.pipeline.state import ShardState
from rumorwatch.stories.fact_check import FactCheck


def main(folder):
    book = CheckBook(ShardState(MemoryStore()))
    for number, claim in enumerate(data.snopes_claims(folder)):
        book.add(FactCheck(claim.story, (number, 0, 0), "false", text=claim.text), 0)
    stream = data.posts_in(folder, "snopes_posts", True) + data.ordinary_posts(folder, True)
    questions = [
        Question(
            post.text, {c.finding.key: c.text for c in book.claims(post.text)}, book.claim_count
        )
        for post in stream
    ]
    matches = ClaimMatcher(torch.device("cpu"), "auto").match(questions)
    report_stream(f"With Snopes' {book.claim_count:,} claims", stream, matches)
    report_confidence(book.claim_count, stream, [matches])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
