import json
import shutil

import pytest

from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.bundle.weights import load_model, save_model
from rumornet.cascade.graph import Cascade
from rumornet.errors import ModelError
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from tests.made_up import FORMAT_1_MODEL
from tests.made_up_claims import ACCEPTANCES, DENIALS, HOAXES, ORDINARY, cascade_of

CASCADES = [
    cascade_of(HOAXES[0]),
    cascade_of(f"@someone {HOAXES[6]} \N{SHARK} #vote https://example.org/a", DENIALS),
    cascade_of(ORDINARY[3], ["@a @b", "\N{SHARK}", *ACCEPTANCES], reposts=60, gap_ms=500),
    cascade_of(HOAXES[9], DENIALS, reposts=300),
]
# What the release that wrote the model said of them.
AS_RELEASED = [
    [0.2934, 0.293, 0.2162, 0.1974],
    [0.1496, 0.2621, 0.1571, 0.4312],
    [0.8199, 0.0459, 0.0672, 0.067],
    [0.7997, 0.1065, 0.0469, 0.0469],
]


def test_a_model_of_format_1_scores_as_it_did():
    scorer = Scorer.load(FORMAT_1_MODEL, "cpu", AlarmSettings(), "float32")
    explained = scorer.explain([Cascade(posts).view() for posts in CASCADES], lambda _: True)
    for (judgement, moved), expected in zip(explained, AS_RELEASED, strict=True):
        assert list(judgement.probabilities.values()) == pytest.approx(expected, abs=2e-4)
        assert moved.words
    assert scorer.alarm.threshold == pytest.approx(0.6725, abs=1e-4)


def test_the_bundle_is_small_and_holds_only_tensors_and_json():
    files = {path.name: path.stat().st_size for path in DEFAULT_MODEL.iterdir()}
    assert files.keys() == {"model.json", "model.safetensors", "reader.safetensors"}
    assert sum(files.values()) < 40_000_000


def test_saving_what_was_loaded_gives_the_same_version(tmp_path):
    model = load_model(DEFAULT_MODEL)
    assert save_model(model, tmp_path) == model.manifest


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "has model format 3"),
        ({"weights_sha256": "0"}, "model.safetensors is damaged"),
        ({"reader_sha256": "0"}, "reader.safetensors is damaged"),
        ({"encoder_width": 12}, "does not have the shape"),
        ({"forecast": None}, "model.json is damaged"),
    ],
)
def test_a_damaged_model_is_refused_by_name(tmp_path, change, cause):
    folder = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | change))
    with pytest.raises(ModelError, match=cause):
        load_model(folder)
