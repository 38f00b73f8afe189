"""Which classes a set of labelled cascades calls for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rumornet.corpora.labelled import LabelledCascade
from rumornet.errors import CorpusError

FOUR_CLASSES = ("non-rumor", "false", "true", "unverified")
TWO_CLASSES = ("non-rumor", "rumor")
MIN_CASCADES_PER_SIDE = 20


def check_use_of_true(cascades: Sequence[LabelledCascade]) -> None:
    """Many sheets say `true` of a post that is fine. Learnt as it stands, that inverts them."""
    labels = {cascade.label for cascade in cascades}
    if "true" in labels and "non-rumor" not in labels:
        raise CorpusError(
            "some labels are `true` and none is `non-rumor`. Here `true` means a rumor that proved "
            "true. If yours means a post that is no rumor, add --map-label true=non-rumor"
        )


def as_rumor_or_not(cascades: Sequence[LabelledCascade]) -> list[LabelledCascade]:
    return [c if c.label == "non-rumor" else replace(c, label="rumor") for c in cascades]


def classes_of(cascades: Sequence[LabelledCascade]) -> tuple[str, ...]:
    """Raises if the labels cannot be trained on."""
    counts = Counter(cascade.label for cascade in cascades)
    found = ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "none"
    classes = TWO_CLASSES if "rumor" in counts else FOUR_CLASSES
    if not set(counts) <= set(classes):
        raise CorpusError(f"the labels mix two classes with four ({found}): add --two-classes")
    if min(counts["non-rumor"], len(cascades) - counts["non-rumor"]) < MIN_CASCADES_PER_SIDE:
        raise CorpusError(
            f"too few examples ({found}): training needs {MIN_CASCADES_PER_SIDE} rumors and "
            f"{MIN_CASCADES_PER_SIDE} non-rumors"
        )
    return classes
