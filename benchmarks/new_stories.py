"""The bundled model's recipe on threads whose stories it never saw, and what each part adds.

    python -m benchmarks.new_stories TWITTER15_16_FOLDER PHEME_FOLDER POSTS_FOLDER --keep DIR

It trains a model for each of three folds, and keeps them in DIR for another run.
"""

import argparse
import copy
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
import torch

from benchmarks.cached_scorer import cached_encodings, cached_scorer, ever_flagged
from benchmarks.new_posts import worst_run
from rumornet.bundle.manifest import DEFAULT_EPOCHS, DEFAULT_MODEL, MANIFEST_FILE
from rumornet.bundle.weights import load_model, save_model
from rumornet.cascade.graph import Cascade
from rumornet.corpora import pool, read_corpus
from rumornet.corpora.posts import read_set
from rumornet.encoders.backends import choose_device
from rumornet.evaluation.measures import calibration_error, ranking_auc, verdict
from rumornet.evaluation.runs import Study
from rumornet.inference.alarm import CONCERNING
from rumornet.text.plain import plain
from rumornet.training.examples import prepare
from rumornet.training.fit import Recipe, fit_model
from rumorwatch.local.training_data import read_labelled
from rumorwatch.pipeline.replay import replay

FOLDS = 3
MIN_REPLIES = 5
WHOLE = "the whole model"
ALONE = {"calibration.deep": 99}
# Each silences a part of a trained model, which is not trained again without it.
KNOCK_OUTS = {
    WHOLE: {},
    "without the reader's claim": {"direct.claim": 0},
    "without stances": {"direct.dispute": 0, "stance_node": 0},
    "without the summary of the spread": {"direct.spread_linear": 0, "direct.spread_curved": 0},
    "without the papers' network": {"calibration.deep": -99},
    "the papers' network alone": ALONE,
    "  without BERT's text branch": ALONE | {"branch_weights": [-99, 0, 0]},
    "  without the valve": ALONE | {"valve.project.1": 0},
    "  without the top-down GCN": ALONE | {"branch_weights": [0, -99, 0]},
    "  without the bottom-up GCN": ALONE | {"branch_weights": [0, 0, -99]},
    "  without stances on the nodes": ALONE | {"stance_node": 0},
}


def knocked_out(model, changes):
    network = copy.deepcopy(model.network)
    for name, parameter in network.named_parameters():
        for start, value in changes.items():
            if name.startswith(start):
                parameter.data = parameter + torch.tensor(value) if value else parameter * 0
    return replace(model, network=network, screen=None)


def fold_models(sources, keep, bundled, encodings):
    examples = prepare(pool(read_labelled(sources, None, {}, "fitting")), encodings)
    threads = [example for example in examples if example.cascade.real_spread]
    lone = [example for example in examples if not example.cascade.real_spread]
    manifest = bundled.manifest
    recipe = Recipe(
        *(manifest.classes, encodings, bundled.reader, replay, choose_device("auto")),
        *(DEFAULT_EPOCHS, 0, manifest.shape, manifest.stream_rumor_share),
    )
    for number, (train, test) in enumerate(
        Study(threads, lone, FOLDS, None, keep).divide("story", 0)
    ):
        if not (keep / str(number) / MANIFEST_FILE).exists():
            save_model(fit_model(train, recipe), keep / str(number))
        yield load_model(keep / str(number)), [example.cascade for example in test]


def calibration(labels, reweighted, served):
    right = np.mean([verdict(p) == label for label, p in zip(labels, reweighted, strict=True)])
    print(f"   at the corpora's share of rumors: accuracy {right:.3f}", end=", ")
    print(f"always non-rumor {labels.count('non-rumor') / len(labels):.3f}", end=", ")
    print(f"calibration error {calibration_error(list(zip(labels, reweighted, strict=True))):.3f}")
    rare = np.where(np.array(labels) == "non-rumor", 0.9 / labels.count("non-rumor"), 0)
    rare[rare == 0] = 0.1 / np.sum(rare == 0)
    drawn = np.random.default_rng(0).choice(len(labels), 50_000, p=rare)
    error = calibration_error([(labels[row], served[row]) for row in drawn])
    print(f"   as served, with one rumor in ten: calibration error {error:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs=3)
    parser.add_argument("--keep", type=Path, required=True)
    arguments = parser.parse_args()
    bundled = load_model(DEFAULT_MODEL)
    encodings = cached_encodings(bundled.manifest.encoder, bundled.reader)
    # Pooling renames an event that shares a cascade with Twitter15/16.
    events = {cascade.source.id: cascade.story for cascade in read_corpus(arguments.sources[1])}
    cascades, views, said, reweighted = [], [], defaultdict(list), []
    for model, test in fold_models(arguments.sources, arguments.keep, bundled, encodings):
        own = [Cascade(cascade.posts).view() for cascade in test]
        cascades, views = cascades + test, views + own
        for name, changes in KNOCK_OUTS.items():
            scorer = cached_scorer(knocked_out(model, changes), encodings)
            said[name] += [judgement.probabilities for judgement in scorer.score(own)]
        scorer = cached_scorer(model, encodings, model.manifest.rumor_share)
        reweighted += [judgement.probabilities for judgement in scorer.score(own)]
        print(f"the papers' network has {model.network.calibration.deep_share.item():.0%}")
        calm = [c for c in test if c.label == "non-rumor" and c.corpus == "PHEME"]
        calm = sorted((c for c in calm if len(c.posts) >= 5), key=lambda c: c.source.created_ms)
        for event in (story for story, n in Counter(c.story for c in calm).items() if n > 500):
            run = [cascade for cascade in calm if cascade.story == event]
            flags = ever_flagged(cached_scorer(model, encodings), run)
            print(
                f"{events[run[0].source.id]}: flagged {np.mean(flags):.2%} of {len(run):,}",
                end=", ",
            )
            print(f"at worst {worst_run(flags):.1%} of a run")

    labels = [cascade.label for cascade in cascades]
    # The reader has learnt the stances of some threads' replies, so those threads are left out.
    taught = {
        plain(row.source).lower() for row in read_set(arguments.sources[2], "stance_rumoureval")
    }
    talking = [
        row
        for row, view in enumerate(views)
        if len(view.all_replies()) >= MIN_REPLIES and plain(view.source_text).lower() not in taught
    ]
    parts = {
        name: [r for r in talking if cascades[r].corpus == name]
        for name in ("Twitter15/16", "PHEME")
    }
    # The recipe was chosen by the figures of half of the stories. These are the others.
    apart = [row for row, cascade in enumerate(cascades) if crc32(cascade.story.encode()) % 2]
    parts["the other half"] = sorted(set(talking) & set(apart))
    for name, rows in (("all stories", range(len(labels))), ("the other half", apart)):
        print(name)
        calibration(*([part[r] for r in rows] for part in (labels, reweighted, said[WHOLE])))
    print({name: dict(Counter(labels[row] for row in rows)) for name, rows in parts.items()})
    print("AUC of rumors to flag; of false against true, in all and in each of those parts")
    for name, own in said.items():
        judged = list(zip(labels, own, strict=True))
        figures = [ranking_auc(judged, CONCERNING, ["non-rumor", "true"])]
        for rows in (talking, *parts.values()):
            figures.append(ranking_auc([judged[row] for row in rows], ["false"], ["true"]))
        print(f"{name:<36}", *(f"{figure:.3f}" for figure in figures))


if __name__ == "__main__":
    main()
