"""Fits the weights of claim matching, and writes them into the package.

    python -m benchmarks.fit_matching POSTS_FOLDER TWITTER15_16_FOLDER

It reads no test part. The bars and confidences come from scores that were held out by claim.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks import matching_data as data
from benchmarks.matching_data import Item
from rumornet import matching
from rumornet.corpora.made_up import made_up_posts
from rumornet.corpora.posts import ORDINARY_SETS, read_set
from rumornet.matching.conflicts import conflict
from rumornet.matching.likeness import Reading, likeness
from rumornet.matching.terms import BUCKETS, wording_of
from rumornet.matching.vocabulary import Vocabulary
from rumornet.matching.weights import PHRASING_STEP, WEIGHTS_FILE, Weights, limited_tone
from tests.matching.look_alikes import read_cases

FOLDS = 5
ORDINARY_BUDGET = 0.004
# Snopes often has several pages on one claim, so a post's other candidates are doubtful negatives.
RIVAL_WEIGHT, REVIEWED_WEIGHT, MADE_UP_WEIGHT = 0.1, 0.1, 3.0
MEANING_SCALE = 0.7  # shrinks the weights of the source's vector more than the rest


def fold_of(post):
    return crc32(f"fold {post.story}".encode()) % FOLDS


def phrasing_rows(texts, vocabulary):
    rows = [Reading(text, vocabulary).phrasing for text in texts]
    sizes = np.array([len(row) for row in rows])
    values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes)
    columns = np.concatenate(rows).astype(np.int32)
    starts = np.r_[0, sizes.cumsum()].astype(np.int32)
    return sparse.csr_matrix((values, columns, starts), (len(rows), BUCKETS))


def fit_phrasing(folder, stream, vocabulary):
    """A model for each fold, and last one for all. Noted posts keep it from learning one era."""
    lessons = [(post.text, not post.label, 1 if post.label else 4) for post in stream]
    for name in ("noted", "fact_checked"):
        lessons += [(post.text, True, 0.5) for post in data.posts_in(folder, name, False)]
    for name in data.EASY_SETS:
        lessons += [(row.text, False, 1) for row in read_set(folder, name, "tuning")[:3000]]
    made_up = made_up_posts(True) + made_up_posts(False)
    lessons += [(post.text, post.label == "rumor", 2) for post in made_up]
    texts, labels, weights = zip(*lessons, strict=True)
    rows, labels, weights = phrasing_rows(texts, vocabulary), np.array(labels), np.array(weights)
    folds = np.array([fold_of(post) for post in stream] + [-1] * (len(texts) - len(stream)))
    return [
        LogisticRegression(alpha=1 / 3, solver="newton-cg").fit(
            rows[folds != fold], labels[folds != fold], weights[folds != fold]
        )
        for fold in range(FOLDS + 1)
    ]


class Pairs:
    """Posts with their candidates. A post's tone comes from the model that never saw it."""

    def __init__(self, posts, index, tones, vocabulary):
        rows, owners, self.right, self.clear = [], [], [], []
        found = index.candidates(*data.with_vectors(posts))
        for number, (post, (source, vector, near)) in enumerate(zip(posts, found, strict=True)):
            if not source:
                continue
            model = tones[fold_of(post)]
            total = model.coef_[0, source.phrasing].sum() / len(source.phrasing) ** 0.5
            tone = limited_tone(total + model.intercept_[0])
            for key, claim, cosine in near:
                numbers = [*likeness(source, claim, cosine).values(), tone]
                rows.append(np.r_[numbers, vector * MEANING_SCALE].astype(np.float32))
                owners.append(number)
                self.right.append(key == post.story)
                self.clear.append(not conflict(source.wording, claim.wording, vocabulary))
        self.rows, self.owners = np.array(rows), np.array(owners)
        self.right, self.clear = np.array(self.right), np.array(self.clear)
        self.folds = np.array([fold_of(post) for post in posts])[self.owners]

    def best(self, models):
        """For each post that has a candidate with no conflict: it, its score and if it is right."""
        scores = np.zeros(len(self.rows))
        for fold in range(FOLDS):
            own = self.folds == fold
            scores[own] = models[fold].decision_function(self.rows[own])
        order = np.lexsort((-scores, self.owners))
        order = order[self.clear[order]]
        first = order[np.unique(self.owners[order], return_index=True)[1]]
        return self.owners[first], scores[first], self.right[first]


def fit_pairs(parts):
    """`parts` has pairs with their weights. A model for each fold, and last one for all."""
    rows, right, folds = (
        np.concatenate([getattr(pairs, name) for pairs, _ in parts])
        for name in ("rows", "right", "folds")
    )
    weights = np.concatenate([own * (pairs.clear | pairs.right) for pairs, own in parts])
    return [
        LogisticRegression(alpha=1 / 3, solver="newton-cholesky").fit(
            rows, right, weights * (folds != fold)
        )
        for fold in range(FOLDS + 1)
    ]


def calibrate(stream, pairs, models, least_bar=None):
    """The slope and offset from score to log odds, and the bar that spends the budget."""
    owners, scores, right = pairs.best(models)
    shares = data.stream_shares(stream)[owners]
    sets = np.array([post.label for post in stream])
    order = np.argsort(-scores)
    spent = np.cumsum((shares * (sets[owners] != ""))[order]) / (1 - data.CLAIM_SHARE)
    bar = scores[order][spent <= ORDINARY_BUDGET].min()
    bar = bar if least_bar is None else max(bar, least_bar)
    near = scores > bar - 1
    line = LogisticRegression(alpha=0.01).fit(
        scores[near, None], right[near], shares[near] * len(stream)
    )
    sure = scores >= bar
    print(f"bar {bar:.2f}, recall {(sure & right).sum() / (sets == '').sum():.3f}", end="")
    for name in ORDINARY_SETS:
        print(f", {name} {(sets[owners[sure]] == name).sum() / (sets == name).sum():.2%}", end="")
    print(flush=True)
    return line.coef_[0, 0], line.intercept_[0], bar


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("twitter", type=Path)
    folder, twitter = vars(parser.parse_args()).values()
    claims, ordinary = data.snopes_claims(folder), data.ordinary_posts(folder, False)
    stream = data.posts_in(folder, "snopes_posts", False) + ordinary
    texts = [item.text for item in claims + ordinary]
    for name in ("noted", "chatter"):
        texts += [row.text for row in read_set(folder, name, "tuning")]
    vocabulary = Vocabulary.learn(map(wording_of, texts))
    tones = fit_phrasing(folder, stream, vocabulary)
    width = data.vectors_of(texts[:1]).shape[1]
    weights = Weights(
        np.frombuffer(vocabulary.table, np.uint8),
        np.rint(tones[-1].coef_[0] / PHRASING_STEP).clip(-(2**15), 2**15 - 1).astype(np.int16),
        tones[-1].intercept_[0],
        *[np.zeros(width)] * 6,
    )

    def pairs_of(posts, index):
        return Pairs(posts, index, tones, vocabulary)

    index = data.index_of(claims, weights)
    snopes = pairs_of(stream, index)
    rival = ~snopes.right & np.array([not post.label for post in stream])[snopes.owners]
    firsts, later = data.first_of_each_rumor(data.story_half(data.sources_in(twitter), False))
    reviewed = pairs_of(later, data.index_of(firsts, weights))
    calm = np.array([post.label == "non-rumor" for post in later])[reviewed.owners]
    cases = read_cases(Path(__file__).with_name("look_alikes_for_fitting.tsv"))
    made_up = pairs_of(
        [Item(case.text, case.claim) for case in cases],
        data.index_of([Item(case.claim, case.claim) for case in cases], weights),
    )
    made_up.right &= np.array([case.kind == "same" for case in cases])[made_up.owners]
    models = fit_pairs(
        [
            (snopes, np.where(rival, RIVAL_WEIGHT, 1)),
            (reviewed, np.where(calm, 1, REVIEWED_WEIGHT)),
            (made_up, MADE_UP_WEIGHT),
        ]
    )

    middle = calibrate(stream, snopes, models)
    # Look-alikes are no rarer for a list being short, so a short list keeps the same bar.
    posted = {post.story for post in stream}
    short = data.index_of([claim for claim in claims if claim.story in posted], weights)
    first = calibrate(stream, pairs_of(stream, short), models, middle[2])
    for chunk in data.spliced_claims(folder, data.LONGEST_LIST - len(claims), seed=0):
        index.add(*chunk)
    last = calibrate(stream, pairs_of(stream, index), models, middle[2])
    slopes, offsets, bars = np.array([first, middle, last]).T
    fitted = models[-1].coef_[0]
    weights = replace(
        weights,
        pair=np.r_[fitted[:-width], models[-1].intercept_],
        meaning=fitted[-width:] * MEANING_SCALE,
        sizes=np.array([len(short), len(claims), len(index)]),
        slopes=slopes,
        offsets=offsets,
        bars=bars,
    )
    with Path(matching.__file__).with_name(WEIGHTS_FILE).open("wb") as file:
        weights.write(file)


if __name__ == "__main__":
    main()
