"""The cache, downloads and pins, against a hub on loopback."""

import logging
import shutil
import time

import msgspec
import pytest
import torch
from huggingface_hub import constants

from rumornet.bundle.manifest import DEFAULT_MODEL, read_manifest
from rumornet.encoders import download, files
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.files import locate
from rumornet.encoders.spec import DEFAULT_PINS, EncoderSpec
from rumornet.errors import ModelError
from tests.encoders.tiny import NAME, running_hub, save_tiny

CPU = torch.device("cpu")


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    with running_hub() as hub:
        hub.commit(tiny)
        address = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "20")
        yield hub


def empty_cache():
    shutil.rmtree(constants.HF_HUB_CACHE)


def test_with_everything_cached_the_hub_is_not_called(hub):
    first = Encoder(EncoderSpec(NAME, 1, NAME), CPU, "float32")
    assert [pin.revision for pin in first.spec.pins] == [hub.commits["main"][0]]
    hub.asked.clear()
    for spec in (first.spec, EncoderSpec(NAME, 1, NAME)):
        again = Encoder(spec, CPU, "float32")
        assert torch.equal(again.replies(["ferry sunk"]), first.replies(["ferry sunk"]))
    assert not hub.asked


@pytest.mark.parametrize("request_", ["/api/", "HEAD config", "GET model.safetensors"])
def test_a_hub_that_never_answers_is_given_up_on(hub, monkeypatch, request_):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
    hub.silent_on, started = request_, time.monotonic()
    with pytest.raises(ModelError, match=f"{NAME} from {hub.url}: nothing came for 1 s"):
        locate(NAME)
    assert time.monotonic() - started < 10


def test_a_slow_download_shows_progress_and_may_outlast_the_timeout(
    hub, tiny, tmp_path, monkeypatch, caplog
):
    folder = shutil.copytree(tiny, tmp_path / "large")
    (folder / "model.safetensors").write_bytes(bytes(3_000_000))
    hub.commit(folder)
    hub.seconds_for_weights = 2
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
    monkeypatch.setattr(download, "_REPORT_EVERY_S", 0)
    with caplog.at_level(logging.INFO, "rumornet"):
        assert (locate(NAME).folder / "model.safetensors").stat().st_size == 3_000_000
    assert f"2 MB of {NAME} so far" in caplog.messages


@pytest.mark.parametrize("lost", ["model.safetensors", "tokenizer.json"])
def test_a_part_of_an_encoder_in_the_cache_is_completed(hub, lost):
    whole = locate(NAME)
    (whole.folder / lost).unlink()
    assert locate(NAME) == whole


def test_a_damaged_cache_is_refused_without_the_hub(hub):
    trained = locate(NAME)
    (trained.folder / "model.safetensors").write_text("cut short")
    hub.asked.clear()
    with pytest.raises(ModelError, match=r"differs in model\.safetensors$"):
        locate(NAME, [trained.pin])
    assert not hub.asked


def test_a_model_trained_beside_fewer_cached_files_loads_elsewhere(hub):
    (locate(NAME).folder / "tokenizer_config.json").unlink()
    trained = locate(NAME)
    empty_cache()
    assert locate(NAME, [trained.pin]) == trained


def test_a_pin_keeps_its_weights_when_main_moves(hub, tmp_path):
    trained = locate(NAME)
    hub.commit(save_tiny(tmp_path / "later", seed=1))
    empty_cache()
    assert locate(NAME).pin.files != trained.pin.files
    assert locate(NAME, [trained.pin]) == trained


def test_a_default_encoder_is_pinned_for_a_model_that_names_no_revision(hub, tmp_path, monkeypatch):
    released = locate(NAME)
    monkeypatch.setattr(files, "DEFAULT_PINS", [released.pin])
    hub.commit(save_tiny(tmp_path / "later", seed=1))
    empty_cache()
    assert locate(NAME) == released


def test_a_mirror_with_only_main_serves_if_its_files_are_the_same(hub, tiny, tmp_path):
    pin = locate(NAME).pin
    hub.commits.clear()
    empty_cache()
    later = shutil.copytree(tiny, tmp_path / "later")
    (later / "README.md").write_text("A new card")
    commit = hub.commit(later)
    assert locate(NAME, [pin]).folder.name == commit != pin.revision
    empty_cache()
    hub.commit(save_tiny(later, seed=1))
    with pytest.raises(ModelError, match=r"trained with: .* differs in model\.safetensors$"):
        locate(NAME, [pin])


@pytest.mark.parametrize("changed", ["model.safetensors", "tokenizer.json", "added_tokens.json"])
def test_a_folder_that_has_changed_is_refused(tiny, tmp_path, changed):
    folder = shutil.copytree(tiny, tmp_path / "mine")
    spec = Encoder(EncoderSpec(str(folder), 1, str(tiny)), CPU, "float32").spec
    saved = msgspec.json.decode(msgspec.json.encode(spec), type=EncoderSpec)
    (folder / changed).write_text("{}")
    with pytest.raises(ModelError, match=f"differs in {changed}$"):
        Encoder(saved, CPU, "float32")


def test_other_failures_name_their_cause(hub, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="neither a folder nor a name"):
        locate(str(tmp_path / "gone"))
    with pytest.raises(ModelError, match="no such model"):
        locate("made-up/other")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE is set"):
        locate(NAME)


def test_the_bundled_model_names_its_encoders_files():
    assert read_manifest(DEFAULT_MODEL).encoder.pins == DEFAULT_PINS
