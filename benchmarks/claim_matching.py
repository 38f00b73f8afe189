"""Claim matching on the test parts: what it finds, what it wrongly labels, and its confidence.

    python -m benchmarks.claim_matching POSTS_FOLDER TWITTER15_16_FOLDER [--long] [--show]

--long adds a list of 200,000 claims, with its time and memory. --show prints the mistakes.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from time import process_time

import numpy as np
import psutil

from benchmarks import matching_data as data
from benchmarks.matching_data import Item, share
from rumornet.corpora.posts import ORDINARY_SETS, read_set
from rumornet.matching.claim_index import ClaimIndex
from rumornet.matching.vectors import packed
from rumornet.text.plain import plain
from tests.made_up_claims import DEBUNKS, HOAXES, ORDINARY
from tests.matching.look_alikes import read_cases

BANDS = (0.0, 0.7, 0.9, 1.0)
LIVE_SOURCES = 100_000


def debunk_chances(texts):
    model, encodings = data.bundled()
    return model.reader.debunk_chances(encodings.claims([plain(text) for text in texts]))


def matches_of(index, posts, reader=True):
    texts, vectors = data.with_vectors(posts)
    return index.match(texts, vectors, debunk_chances(texts) if reader else None)


def sure_keys(matches):
    return [match.key if match and match.sure else None for match in matches]


def report_stream(name, stream, matches):
    keys, sets = sure_keys(matches), np.array([post.label for post in stream])
    right = np.array([key == post.story for key, post in zip(keys, stream, strict=True)])
    sure = np.array([key is not None for key in keys])
    near = np.array([bool(m) and m.key == p.story for m, p in zip(matches, stream, strict=True)])
    mixed = np.mean([sure[sets == own].mean() for own in data.ORDINARY_MIX])
    possible = np.array([bool(match) for match in matches]) & ~sure
    print(f"{name}\n  checked posts that find their claim: {share(right[sets == ''])}")
    print(f"    with possible matches {share(near[sets == ''])}", end="; ")
    print(f"that take another claim {share((sure & ~right)[sets == ''])}")
    print(f"  ordinary posts that take a label: {share(sure[sets != ''])}, mixed {mixed:.2%}")
    print("   ", "; ".join(f"{own} {share(sure[sets == own])}" for own in ORDINARY_SETS))
    print(f"  ordinary posts with a possible match: {share(possible[sets != ''])}")


def report_confidence(size, stream, runs):
    """`runs` has the stream's matches under each list of that size."""
    shares = data.stream_shares(stream)
    said, right, weights = np.array(
        [
            (match.confidence, match.key == post.story, weight)
            for matches in runs
            for post, match, weight in zip(stream, matches, shares, strict=True)
            if match and match.sure and weight
        ]
    ).T
    bands = np.digitize(said, BANDS)
    parts = {"all": bands > 0} | {f"from {BANDS[n - 1]}": bands == n for n in np.unique(bands)}
    print(f"confidence with {size:,} claims, as said and as found:", end=" ")
    for name, own in parts.items():
        means = (np.average(values[own], weights=weights[own]) for values in (said, right))
        print(f"{name}: {' '.join(f'{mean:.2f}' for mean in means)} ({own.sum()})", end="; ")
    print()


def short_lists(claims, stream, size):
    """The stream's matches under each list, with the claims that are posted dealt into lists."""
    posted = {post.story for post in stream}
    own = [claim for claim in claims if claim.story in posted]
    own = [own[row] for row in np.random.default_rng(0).permutation(len(own))]
    vectors = data.with_vectors(stream)[1]
    for start in range(0, len(own) - size + 1, size):
        part = own[start : start + size]
        index = data.index_of(part)
        rows = index.sources_near([claim.story for claim in part], vectors).tolist()
        found = dict(zip(rows, matches_of(index, [stream[row] for row in rows]), strict=True))
        yield [found.get(row) for row in range(len(stream))]


def look_alikes(folder):
    """By name, pairs of a claim and a post that should not take its label, or should."""
    groups = defaultdict(list)
    for case in read_cases():
        kind = "retellings" if case.kind == "same" else "look-alikes"
        groups[f"made-up {kind}"].append((case.claim, case.text))
        if case.kind != "same":
            groups[f"  {case.kind}"].append((case.claim, case.text))
    groups["the model tests' debunks"] = list(zip(HOAXES, DEBUNKS, strict=True))
    groups["the model tests' ordinary posts"] = list(zip(HOAXES, ORDINARY, strict=True))
    headlines = {row.story: row.text for row in read_set(folder, "mide22_claims")}
    for test in (True, False):
        posts = data.posts_in(folder, "mide22", test)
        seen = "test stories" if test else "stories that the reader saw"
        for label in ("true", "false"):
            own = [(headlines[post.story], post.text) for post in posts if post.label == label]
            groups[f"MiDe22 {label} rows, {seen}"] = own
    return groups


def report_look_alikes(folder, index, show):
    groups = look_alikes(folder)
    claims = {claim for pairs in groups.values() for claim, _ in pairs}
    index.add(list(claims), *data.with_vectors([Item(claim) for claim in claims]))
    print("take the label of the claim that they resemble, with the reader and without")
    for name, pairs in groups.items():
        texts, vectors = data.with_vectors([Item(text) for _, text in pairs])
        taken = [
            [
                sure_keys(index.match([text], [vector], [chance], among=[claim]))[0] is not None
                for (claim, text), vector, chance in zip(pairs, vectors, chances, strict=True)
            ]
            for chances in (debunk_chances(texts), [0.0] * len(texts))
        ]
        print(f"  {name}: {share(taken[0])}, {np.mean(taken[1]):.2%}")
        if show and not name.startswith((" ", "MiDe22 false")):
            for (claim, text), took in zip(pairs, taken[0], strict=True):
                if took != ("retellings" in name):
                    print(f"      {text[:200]!r} | {claim[:100]}")
    for claim in claims:
        index.remove(claim)


def report_reviewed(twitter):
    firsts, later = data.first_of_each_rumor(data.story_half(data.sources_in(twitter), True))
    keys = sure_keys(matches_of(data.index_of(firsts), later))
    pairs = list(zip(keys, later, strict=True))
    found = [key == post.story for key, post in pairs if post.label != "non-rumor"]
    right = [key == post.story for key, post in pairs if key]
    print(f"each rumor's first post as its claim: recall {share(found)}, precision {share(right)}")


def report_long_list(folder, claims, stream):
    texts, vectors = data.with_vectors(stream)
    chunks = [([claim.story for claim in claims], *data.with_vectors(claims))]
    next(data.spliced_claims(folder, 1, seed=1))
    calm = packed(vectors[[bool(post.label) for post in stream]])
    live = np.resize(calm, (LIVE_SOURCES, calm.shape[1]))
    index, memory, start = ClaimIndex(), psutil.Process().memory_info().rss, process_time()
    index.add(*chunks[0])
    keys = [chunks[0][0]]
    for chunk in data.spliced_claims(folder, data.LONGEST_LIST - len(claims), seed=1):
        index.add(*chunk)
        keys.append(chunk[0])
    grown = (psutil.Process().memory_info().rss - memory) / 2**20
    print(f"adding {len(index):,} claims: {process_time() - start:.0f} CPU-s, {grown:.0f} MiB")

    start, own = process_time(), keys[0][::700]
    found = [len(index.sources_near([key], live)) for key in own]
    print(f"one new claim over {len(live):,} sources:", end=" ")
    print(f"{(process_time() - start) / len(own) * 1e3:.0f} ms, {np.mean(found):.0f} found")
    start, waiting = process_time(), live
    for own in keys:
        waiting = np.delete(waiting, index.sources_near(own, waiting), 0)
    print(f"all of them: {process_time() - start:.0f} CPU-s, {len(live) - len(waiting):,} found")

    chances, start = debunk_chances(texts), process_time()
    matches = index.match(texts, vectors, chances)
    print(f"matching: {(process_time() - start) / len(texts) * 1e3:.1f} ms a source", end=", ")
    start = process_time()
    index.match(texts[:1], vectors[:1])
    print(f"{(process_time() - start) * 1e3:.0f} ms for one alone")
    report_stream(f"With {len(index):,} claims", stream, matches)
    report_confidence(len(index), stream, [matches])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("twitter", type=Path)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.posts
    claims = data.snopes_claims(folder)
    stream = data.posts_in(folder, "snopes_posts", True) + data.ordinary_posts(folder, True)
    index = data.index_of(claims)
    matches = matches_of(index, stream)
    report_stream(f"With Snopes' {len(claims):,} claims", stream, matches)
    for post, key in zip(stream, sure_keys(matches), strict=True):
        if arguments.show and key and post.label:
            print(f"      {post.text[:200]!r} | {index.text(key)[:150]}")
    start = process_time()
    report_stream("Without the reader", stream, matches_of(index, stream, reader=False))
    print(f"matching: {(process_time() - start) / len(stream) * 1e3:.2f} ms a source")
    for size in (1, 100):
        report_confidence(size, stream, short_lists(claims, stream, size))
    report_confidence(len(claims), stream, [matches])
    report_look_alikes(folder, index, arguments.show)
    report_reviewed(arguments.twitter)
    if arguments.long:
        report_long_list(folder, claims, stream)


if __name__ == "__main__":
    main()
