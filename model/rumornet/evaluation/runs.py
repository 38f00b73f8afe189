"""Cross-validation. Each fold trains its own model, and its outcomes are kept for a rerun."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec

import rumornet
from rumornet.errors import CorpusError
from rumornet.evaluation.baselines import baseline_verdicts
from rumornet.evaluation.outcomes import Outcome, observe, observing
from rumornet.evaluation.variants import MODEL, VARIANTS
from rumornet.inference.scorer import Scorer
from rumornet.training.examples import Example
from rumornet.training.fit import Recipe, fit_model
from rumornet.training.labels import classes_of
from rumornet.training.splits import has_stories, latest, random_folds, story_folds

_REPORTING = ("measures.py", "page.py", "tables.py")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    examples: Sequence[Example]
    extra_training: Sequence[Example]
    """Never tested on. Each fold takes those that its split would allow."""
    folds: int
    rumor_share: float | None
    kept: Path
    """The folder for finished folds."""

    def cross_validate(self, recipe: Recipe, split: str) -> list[Outcome]:
        settings = [recipe.encodings.fingerprint, recipe.epochs, recipe.seed, recipe.shape]
        settings += [split, self.folds, self.rumor_share]
        outcomes: list[Outcome] = []
        for number, (train, test) in enumerate(self.divide(split, recipe.seed), 1):
            log.info("Fold %d: %d to train on, %d held out", number, len(train), len(test))
            identity = msgspec.json.encode([_code_digest(), self._data_digest, settings, number])
            path = self.kept / f"{hashlib.sha256(identity).hexdigest()[:24]}.json"
            if not path.exists():
                fold = msgspec.json.encode(self._run_fold(train, test, recipe))
                self.kept.mkdir(parents=True, exist_ok=True)
                path.with_suffix(".part").write_bytes(fold)
                path.with_suffix(".part").replace(path)
            outcomes += msgspec.json.decode(path.read_bytes(), type=list[Outcome])
        return outcomes

    def divide(self, split: str, seed: int) -> Iterator[tuple[list[Example], list[Example]]]:
        """Each fold's training and test examples."""
        cascades = [example.cascade for example in self.examples]
        if split == "time":
            folds = [latest(cascades, 1 / self.folds)]
        elif split == "random":
            folds = random_folds(cascades, self.folds, seed)
        elif has_stories(cascades):
            folds = story_folds(cascades, self.folds, seed)
        else:
            raise CorpusError("--split story needs cascades that are grouped into several stories")
        for fold in folds:
            test = [self.examples[row] for row in fold]
            ids, stories = {e.cascade.source.id for e in test}, {e.cascade.story for e in test}
            start_ms = min(example.cascade.source.created_ms for example in test)
            train = [
                example
                for example in (*self.examples, *self.extra_training)
                if example.cascade.source.id not in ids
                and (split != "story" or example.cascade.story not in stories)
                and (split != "time" or example.cascade.source.created_ms <= start_ms)
            ]
            yield train, test

    def _run_fold(self, train: list[Example], test: list[Example], recipe: Recipe) -> list[Outcome]:
        try:
            classes_of([example.cascade for example in train])
        except CorpusError as error:
            raise CorpusError(f"with one fold held out there are {error}") from error
        cascades = [example.cascade for example in test]
        model, share = fit_model(train, recipe), self.rumor_share
        scorer = Scorer(model, recipe.encodings, recipe.device, observing(share))
        outcomes = observe(scorer, cascades, recipe.replay, share)
        if recipe.shape == VARIANTS[MODEL]:
            verdicts = baseline_verdicts(train, test, recipe.encodings, self.rumor_share)
            for outcome, labels in zip(outcomes, verdicts, strict=True):
                outcome.baselines = labels
        return outcomes

    @cached_property
    def _data_digest(self) -> str:
        parts = [[e.cascade for e in part] for part in (self.examples, self.extra_training)]
        return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()


@cache
def _code_digest() -> str:
    """A change to the library must not be answered with the old code's folds."""
    paths = sorted(Path(rumornet.__file__).parent.rglob("*.py"))
    sources = [path.read_bytes() for path in paths if path.name not in _REPORTING]
    return hashlib.sha256(b"".join(sources)).hexdigest()
