"""Simple classifiers of the source text. Each picks its regularisation inside its training set."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from rumornet.inference.alarm import rumor_weight
from rumornet.network.features import mean_tokens
from rumornet.text.words import words
from rumornet.training.encodings import Encodings
from rumornet.training.examples import Example

MAJORITY = "majority class"


def majority_class(labels: Sequence[str]) -> str:
    return Counter(labels).most_common(1)[0][0]


def baseline_verdicts(
    train: Sequence[Example],
    test: Sequence[Example],
    encodings: Encodings,
    rumor_share: float | None,
) -> list[dict[str, str]]:
    """For each test example, each baseline's label."""
    tf_idf = make_union(
        TfidfVectorizer(tokenizer=words, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    raw = [[example.cascade.source.text for example in part] for part in (train, test)]
    encoded = [mean_tokens(encodings.sources([e.text for e in part])) for part in (train, test)]
    contenders: dict[str, tuple[Any, ...]] = {
        "TF-IDF": (raw, tf_idf, LinearSVC(tol=1e-2, random_state=0), {"C": [0.3, 1, 3]}),
        "frozen BERT": (
            encoded,
            StandardScaler(),
            LogisticRegression(tol=1e-3),
            {"alpha": [1 / 0.003, 1 / 0.03, 1 / 0.3]},
        ),
    }
    labels = [example.cascade.label for example in train]
    weight = rumor_weight(1 - labels.count("non-rumor") / len(labels), rumor_share)
    weights = {label: 1.0 if label == "non-rumor" else weight for label in labels}
    verdicts = [{MAJORITY: majority_class(labels)} for _ in test]
    for name, ((known, unknown), features, classifier, strengths) in contenders.items():
        inner = StratifiedKFold(3, shuffle=True, random_state=0)
        search = GridSearchCV(
            classifier.set_params(class_weight=weights),
            strengths,
            scoring="f1_macro",
            cv=inner,
        )
        with warnings.catch_warnings(action="ignore"):  # slow convergence, or a rare label
            search.fit(features.fit_transform(known), labels)
        for verdict, label in zip(
            verdicts, search.predict(features.transform(unknown)), strict=True
        ):
            verdict[name] = str(label)
    return verdicts
