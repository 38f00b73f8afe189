"""The head of the review queue, when MiDe22's test stories are mixed into ordinary posts.

    python -m benchmarks.review_queue posts

It is the real pipeline and the bundled model. The posts have no replies, so each is scored alone.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from benchmarks import matching_data as data
from benchmarks.cached_scorer import cached_scorer
from rumornet.cascade.post import Post, kept_text
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.pipeline.relate.review_queue import ReviewQueue
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Rules, Scoring
from rumorwatch.stories.fact_check import FactCheck

ORDINARY_POSTS = 1000
ROWS = 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--show", action="store_true", help="print the rows, to read them")
    arguments = parser.parse_args()
    draw, mide = random.Random(0), data.posts_in(arguments.posts, "mide22", test=True)
    calm = [p for p in data.ordinary_posts(arguments.posts, True) if p.label in data.ORDINARY_MIX]
    posts = mide + [
        p._replace(label="ordinary") for p in draw.sample(calm, min(len(calm), ORDINARY_POSTS))
    ]
    draw.shuffle(posts)
    print(Counter(post.label for post in posts))
    by_id = {post.id: post for post in posts}
    judge = Judge(cached_scorer(*data.bundled()), Scoring())
    pipeline = LocalPipeline(Rules(min_posts=1), judge.scorer.manifest.forecast, lambda: 0)
    pipeline.add(Post(post.id, n, text=kept_text(post.text)) for n, post in enumerate(posts))
    pipeline.close()
    alerts = pipeline.alerts(judge)
    rows = ReviewQueue(pipeline.state).rows(ROWS)
    leads = [by_id[row.lead_id] for row in rows]
    print(f"the post that each of the first {ROWS} rows shows:", Counter(p.label for p in leads))
    for row, lead in zip(rows, leads, strict=True) if arguments.show else ():
        print(f"{lead.label:8} {row.cascades:3} {row.risk:.2f} {row.why:18} {lead.text[:200]!r}")

    confirmed = {row.story_id for row, p in zip(rows, leads, strict=True) if p.label == "false"}
    members = {alert.cascade_id for alert in alerts if alert.story_id in confirmed}
    pipeline.check(FactCheck(key, (0, 0, 0), "false", story_id=key) for key in sorted(confirmed))
    changed = pipeline.alerts(judge)
    labelled = {alert.cascade_id for alert in changed if alert.basis != "model"}
    print(
        f"in the {len(confirmed)} rows that show a false post:",
        Counter(by_id[k].label for k in members),
    )
    print("labelled when those are confirmed:", Counter(by_id[key].label for key in labelled))
    latest = {alert.cascade_id: alert for alert in alerts + changed}
    print("flagged after that:", Counter(by_id[k].label for k, a in latest.items() if a.flagged))
    for key in sorted(labelled) if arguments.show else ():
        if by_id[key].label in ("true", "ordinary"):
            print(f"  {by_id[key].label}: {by_id[key].text[:200]!r}")


if __name__ == "__main__":
    main()
