"""How often edited copies share a key, how often different posts do, and what a key costs.

python -m benchmarks.near_copies POSTS_FOLDER
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from time import process_time

from rumornet.corpora.posts import ORDINARY_SETS, read_set
from rumornet.matching.near_copies import copy_keys
from rumornet.matching.terms import wording_of
from tests.matching.edits import EDITS

FLOOD, ENOUGH = 40, 5


def main():
    folder, random = Path(sys.argv[1]), Random(0)
    claims = [row.text for row in read_set(folder, "snopes_posts")]
    keyed = [text for text in claims if copy_keys(text)]
    print(f"checked posts with keys: {len(keyed) / len(claims):.1%} of {len(claims):,}")
    for name, edit in EDITS.items():
        kept = [set(copy_keys(text)) & set(copy_keys(edit(text, random))) for text in keyed]
        print(f"  {name}: {sum(map(bool, kept)) / len(kept):.1%} share a key")
    gathered = []
    for text in keyed:
        copies = [random.choice(list(EDITS.values()))(text, random) for _ in range(FLOOD)]
        gathered.append(max(Counter(key for copy in copies for key in copy_keys(copy)).values()))
    print(f"of {FLOOD} edited copies, under one key: {sum(gathered) / len(gathered):.1f}", end=", ")
    print(f"at worst {min(gathered)}")

    ordinary = [row.text for name in ORDINARY_SETS for row in read_set(folder, name)]
    start = process_time()
    keys = [copy_keys(text) for text in ordinary]
    print(f"{(process_time() - start) / len(ordinary) * 1e6:.1f} microseconds a post")
    by_key = defaultdict(list)
    for text, own in zip(ordinary, keys, strict=True):
        for key in own:
            by_key[key].append(text)
    crowded = {text for texts in by_key.values() if len(texts) >= ENOUGH for text in texts}
    strangers = set()
    for first, *rest in (texts for texts in by_key.values() if len(texts) > 1):
        for text in rest:
            one, other = wording_of(first).stems, wording_of(text).stems
            if len(one & other) < len(one | other) / 3:
                strangers.add(text)
    print(f"of {len(ordinary):,} ordinary posts, {keys.count(()) / len(keys):.1%} have no key,")
    print(f"  {len(crowded) / len(keys):.2%} are under a key with {ENOUGH} posts or more,")
    print(f"  {len(strangers) / len(keys):.2%} join a post with under a third of their words")


if __name__ == "__main__":
    main()
