"""Measuring models that already exist, on one set of cascades. Nothing is trained."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from rumornet.bundle.manifest import read_manifest
from rumornet.cascade.replay import Replay
from rumornet.corpora.labelled import LabelledCascade
from rumornet.encoders.spec import Precision
from rumornet.evaluation.baselines import MAJORITY, majority_class
from rumornet.evaluation.outcomes import Outcome, Probabilities, observe, observing
from rumornet.inference.alarm import CONCERNING, risk_of
from rumornet.inference.scorer import Scorer
from rumornet.training.labels import FOUR_CLASSES, TWO_CLASSES


def shared_classes(cascades: Sequence[LabelledCascade], folders: Sequence[Path]) -> tuple[str, ...]:
    """Four only where the labels and every model have them."""
    four = all(read_manifest(folder).classes == FOUR_CLASSES for folder in folders)
    return FOUR_CLASSES if four and all(c.label != "rumor" for c in cascades) else TWO_CLASSES


def observe_models(
    folders: Sequence[Path],
    cascades: Sequence[LabelledCascade],
    replay: Replay,
    rumor_share: float | None,
    device: str,
    precision: Precision,
) -> Iterator[list[Outcome]]:
    """Each model's outcomes, as it scores in service, in the `shared_classes`."""
    classes = shared_classes(cascades, folders)
    for folder in folders:
        scorer = Scorer.load(folder, device, observing(rumor_share), precision)
        outcomes = observe(scorer, cascades, replay, rumor_share)
        if classes == TWO_CLASSES:
            outcomes = [_in_two_classes(outcome) for outcome in outcomes]
        majority = majority_class([outcome.label for outcome in outcomes])
        yield [replace(outcome, baselines={MAJORITY: majority}) for outcome in outcomes]


def _in_two_classes(outcome: Outcome) -> Outcome:
    """`rumor` is then whatever a flag is for."""

    def folded(said: Probabilities) -> Probabilities:
        return said and {"non-rumor": 1 - risk_of(said), "rumor": risk_of(said)}

    return replace(
        outcome,
        label="rumor" if outcome.label in CONCERNING else "non-rumor",
        whole=folded(outcome.whole),
        flattened=folded(outcome.flattened),
        at_true_share={share: folded(said) for share, said in outcome.at_true_share.items()},
        live=[replace(look, probabilities=folded(look.probabilities)) for look in outcome.live],
    )
