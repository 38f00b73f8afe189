"""What reviewing some of a new event does for the rest, what harm it can do, and what it costs.

    python -m benchmarks.reviews TWITTER15_16_FOLDER PHEME_FOLDER POSTS_FOLDER --keep DIR

Each event replays in time order, and as the budget allows one cascade that has arrived is reviewed.
PHEME's risks come from benchmarks.new_stories' models, and MiDe22's from the bundled model on the
five stories that it never saw. Settings were chosen on TUNING_EVENTS and MiDe22's other stories.
"""

from collections import defaultdict
from time import process_time
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks import matching_data as data
from rumornet.corpora.posts import read_lone_posts
from rumornet.inference.alarm import CONCERNING, risk_of, rumor_weight, times_odds
from rumornet.matching.reviews import Reviews

TUNING_EVENTS = ("charliehebdo", "ottawashooting", "putinmissing")
SEEDS = 5


class Event(NamedTuple):
    vectors: np.ndarray
    risks: np.ndarray
    truth: np.ndarray


def events_of(posts, said, risk, concerning):
    by_story = defaultdict(list)
    for post in posts:
        if post.id in said:
            by_story[post.story].append(post)
    return {
        story: Event(
            data.with_vectors(own)[1],
            np.array([risk(said[post.id]) for post in own]),
            np.array([post.label in concerning for post in own]),
        )
        for story, own in by_story.items()
    }


def replay(event, budget, seed=None, wrong=0.0):
    """The reviews, and the truth and risk of the rest. With no seed, `lessons` chooses."""
    reviews, waiting = Reviews(), np.ones(len(event.risks), bool)
    random = np.random.default_rng(seed or 0)
    count = round(budget * len(waiting))
    for turn in range(1, count + 1):
        if seed is None:
            rows = np.flatnonzero(waiting[: turn * len(waiting) // count])
            row = rows[np.argmax(reviews.lessons(event.vectors[rows], event.risks[rows]))]
        else:
            row = random.choice(np.flatnonzero(waiting))
        verdict = event.truth[row] != (random.random() < wrong)
        reviews.put(str(row), event.vectors[row], event.risks[row], verdict)
        waiting[row] = False
    rest = reviews.corrected(event.vectors[waiting], event.risks[waiting])
    return reviews, event.truth[waiting], np.array(rest)


def figures(runs):
    truth, risks = (np.concatenate([run[part] for run in runs]) for part in (1, 2))
    return f1_score(truth, risks > 0.5, average="macro"), roc_auc_score(truth, risks)


def report(name, events, budgets, held_out=()):
    """Returns each event's reviews at the last budget."""
    print(f"{name}: macro-F1 and AUC of the rest")
    for budget in (0, *budgets):
        chosen = {story: replay(event, budget) for story, event in events.items()}
        drawn = [[replay(e, budget, seed) for e in events.values()] for seed in range(SEEDS)]
        columns = {"chosen": figures(chosen.values())}
        columns["at random"] = np.mean([figures(runs) for runs in drawn], 0)
        if held_out:
            columns["chosen, held-out events"] = figures([chosen[story] for story in held_out])
        print(
            f"  {budget:.0%}", *(f"{k} {f:.3f} {a:.3f}" for k, (f, a) in columns.items()), sep="; "
        )
    return [run[0] for run in chosen.values()]


def report_one_wrong_review(events):
    crossed = []
    for event in (event for event in events.values() if len(event.risks) > 500):
        for row in np.random.default_rng(0).choice(len(event.risks), 20, replace=False):
            reviews, verdict = Reviews(), not event.truth[row]
            reviews.put("wrong", event.vectors[row], event.risks[row], verdict)
            risks = np.array(reviews.corrected(event.vectors, event.risks))
            crossed.append(np.mean((risks > 0.5) != (event.risks > 0.5)))
    print(f"one wrong review takes {np.mean(crossed):.1%} of its event across 0.5,", end=" ")
    print(f"at worst {max(crossed):.1%}")


def report_ordinary(name, reviews, vectors, risk=0.05):
    start = process_time()
    moved = np.array(reviews.corrected(vectors, [risk] * len(vectors)))
    spent = (process_time() - start) / len(vectors) * 1e3
    print(f"ordinary posts at {risk} after {len(reviews):,} reviews of {name}:", end=" ")
    print(f"{np.mean(abs(moved - risk) > 0.05):.2%} move by 0.05,", end=" ")
    print(f"{np.mean(moved > 0.5):.2%} pass 0.5; {spent:.2f} ms a source")


def main():
    arguments = data.corpus_arguments(__doc__).parse_args()
    said, pheme = data.new_story_probabilities(arguments), data.sources_in(arguments.pheme)
    model = data.bundled()[0]
    rumors = ("false", "true", "unverified")
    events = events_of(pheme, said, lambda p: 1 - p["non-rumor"], rumors)
    held_out = [story for story in events if story not in TUNING_EVENTS]
    reviewed = report("PHEME, rumor or not", events, (0.01, 0.02, 0.05), held_out)
    weight = rumor_weight(model.manifest.stream_rumor_share, model.manifest.rumor_share)
    even = [replay(e._replace(risks=times_odds(e.risks, weight)), 0) for e in events.values()]
    print(f"  0%, with the model at the corpora's share of rumors: {figures(even)[0]:.3f}")
    noisy = figures([replay(event, 0.05, wrong=0.1) for event in events.values()])
    print("  5%, with one review in ten wrong: {:.3f} {:.3f}".format(*noisy))
    report("PHEME, false or unverified", events_of(pheme, said, risk_of, CONCERNING), [0.05])
    later = data.probabilities_of(model, read_lone_posts(arguments.posts, "test", ["mide22"]))
    mide22 = events_of(data.posts_in(arguments.posts, "mide22", True), later, risk_of, ["false"])
    report("MiDe22, false or not", mide22, (0.02, 0.05, 0.1))
    report_one_wrong_review(events)

    ordinary = data.with_vectors(data.ordinary_posts(arguments.posts, True))[1]
    for story, reviews in zip(events, reviewed, strict=True):
        report_ordinary(story, reviews, ordinary)
    everything = Reviews()
    for story, event in events.items():
        for row, verdict in enumerate(zip(*event, strict=True)):
            everything.put(f"{story} {row}", *verdict)
    report_ordinary("all events", everything, ordinary)
    confirmed = Reviews()
    claims = data.snopes_claims(arguments.posts)
    for claim, vector in zip(claims, data.with_vectors(claims)[1], strict=True):
        confirmed.put(claim.story, vector, 0.5, True)
    report_ordinary("Snopes' claims, all confirmed at 0.5", confirmed, ordinary)


if __name__ == "__main__":
    main()
