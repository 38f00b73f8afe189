"""A model on posts that it never saw, each with eight plain reposts.

    python -m benchmarks.new_posts POSTS_FOLDER [--model DIR] [--show 15] [--no-screen]

It uses the folder's test part. --show prints posts that were flagged, and rumors that were missed.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.cached_scorer import cached_scorer, ever_flagged
from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.bundle.weights import load_model
from rumornet.cascade.graph import Cascade
from rumornet.corpora.posts import ORDINARY_SETS, SOURCE_SETS, read_lone_posts, read_set
from rumornet.evaluation.measures import calibration_error
from tests import made_up_claims as made_up

MIX = ("topical_chatter", "x_topic", "news", "sport")
RUN = 1000


def auc(rumors, others):
    return roc_auc_score([1] * len(rumors) + [0] * len(others), [*rumors, *others])


def rankings(sets, risks):
    for name in ("noted", "snopes_posts"):
        each = {other: auc(risks[name], risks[other]) for other in ORDINARY_SETS}
        print(f"{name} against ordinary posts: AUC {np.mean([each[other] for other in MIX]):.3f}")
        print("  ", ", ".join(f"{other} {value:.3f}" for other, value in each.items()))
    is_false = [cascade.label == "false" for cascade in sets["mide22"]]
    print(f"mide22, false against the rest: AUC {roc_auc_score(is_false, risks['mide22']):.3f}")


def calibration(said):
    """As rumor or not, on a stream in which one post in ten is a rumor."""
    draw = random.Random(0)
    calm = [p for name in MIX for p in draw.choices(said[name], k=2250)]
    rumors = draw.choices(said["noted"], k=1000)
    judged = [
        (label, {"non-rumor": p["non-rumor"], "rumor": 1 - p["non-rumor"]})
        for label, part in (("non-rumor", calm), ("rumor", rumors))
        for p in part
        if p
    ]
    print(f"calibration error: {calibration_error(judged):.3f}")
    chance, is_rumor = np.array([(p["rumor"], label == "rumor") for label, p in judged]).T
    for low, high in ((0, 0.1), (0.1, 0.3), (0.3, 0.5), (0.5, 1)):
        if (held := (chance > low) & (chance <= high)).any():
            print(f"   said {chance[held].mean():.2f}, were rumors {is_rumor[held].mean():.2f}")


def worst_run(flags):
    return np.convolve(flags, np.ones(min(RUN, len(flags))), "valid").max() / min(RUN, len(flags))


def budget(scorer, sets, show):
    runs = {name: sets[name] for name in ORDINARY_SETS if len(sets[name]) >= 0.9 * RUN}
    everything = [cascade for run in runs.values() for cascade in run]
    for name, run in {**runs, "all, one after another": everything}.items():
        alone, caught, right = ever_flagged(scorer, run), [], []
        for seed in range(5):
            draw = random.Random(seed)
            mixed = [*run, *draw.sample(sets["noted"], len(run) // 19)]
            draw.shuffle(mixed)
            flags = np.array(ever_flagged(scorer, mixed))
            noted = np.array([cascade.label != "non-rumor" for cascade in mixed])
            caught.append(flags[noted].mean())
            right.append(noted[flags].mean())
        print(
            f"{name}: flagged {np.mean(alone):.2%} of {len(run):,}, at worst {worst_run(alone):.1%}"
            f" of a run; with 5% noted posts, {np.mean(caught):.0%} of those"
            f" ({min(caught):.0%} to {max(caught):.0%}), which are {np.mean(right):.0%} of flags"
        )
    for title, wanted in (("flagged", flags), ("missed", noted & ~flags)):
        for row in np.flatnonzero(wanted)[:show]:
            print(f"   {title} {mixed[row].source.id}: {mixed[row].source.text[:200]!r}")


def crowd(scorer, texts):
    def times(first, second):
        pairs = zip(*(made_up.risks(scorer, texts, **how) for how in (first, second)), strict=True)
        ratios = [made_up.odds(a) / made_up.odds(b) for a, b in pairs if a is not None]
        return f"median {np.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"

    denied, accepted = {"replies": made_up.DENIALS}, {"replies": made_up.ACCEPTANCES}
    print("odds with eight denials over eight acceptances:", times(denied, accepted))
    print("odds with eight acceptances over none:", times(accepted, {}))
    for gap_ms in (1000, 20_000, 600_000):
        for reposts in (68, 500):
            more = times({"reposts": reposts, "gap_ms": gap_ms}, {"gap_ms": gap_ms})
            print(f"odds with {reposts} reposts over 8, {gap_ms // 1000} s apart:", more)


def made_up_posts(scorer):
    for name in ("HOAXES", "DEBUNKS", "ORDINARY"):
        risks = np.array(made_up.risks(scorer, getattr(made_up, name)))
        above = f"{sum(risks > scorer.alarm.threshold)} of {len(risks)} above the threshold"
        print(f"made-up {name.lower()}: median risk {np.median(risks):.2f}, {above}")


def covid_threads(scorer, folder):
    threads = {}
    for row in read_set(folder, "stance_covid", "test"):
        threads.setdefault((row.source, row.source_label), []).append(row.text)
    risks = {"false": [], "true": [], "unverified": []}
    views = [Cascade(made_up.cascade_of(s, texts)).view() for (s, _), texts in threads.items()]
    for (_, label), judgement in zip(threads, scorer.score(views), strict=True):
        risks[label].append(judgement.risk or 0)
    print(f"COVID threads, false against true: AUC {auc(risks['false'], risks['true']):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--show", type=int, default=0)
    parser.add_argument("--no-screen", action="store_true")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    scorer = cached_scorer(replace(model, screen=None) if arguments.no_screen else model)
    print(f"model {scorer.manifest.version}, starting threshold {scorer.alarm.threshold:.3f}")
    sets = {name: read_lone_posts(arguments.posts, "test", [name]) for name in SOURCE_SETS}
    judged = {name: scorer.score([Cascade(c.posts).view() for c in sets[name]]) for name in sets}
    print(", ".join(f"{len(own):,} {name}" for name, own in sets.items()))
    for name, own in judged.items():
        over = np.mean([judgement.flagged(was_flagged=False) for judgement in own])
        screened = np.mean([judgement.screened for judgement in own])
        print(f"{name}: {screened:.0%} screened, {over:.1%} over the threshold")
    rankings(sets, {name: [j.risk or 0 for j in own] for name, own in judged.items()})
    calibration({name: [j.probabilities for j in own] for name, own in judged.items()})
    covid_threads(scorer, arguments.posts)
    crowd(scorer, [cascade.source.text for cascade in sets["noted"][:200]])
    made_up_posts(scorer)
    budget(scorer, sets, arguments.show)


if __name__ == "__main__":
    main()
