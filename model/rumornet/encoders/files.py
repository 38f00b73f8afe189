"""From an encoder's name to its files: a folder, else the cache, and only then the hub."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import HFValidationError

from rumornet.encoders.download import MAIN, download
from rumornet.encoders.spec import DEFAULT_PINS, Pin
from rumornet.errors import ModelError

_CONFIG = "config.json"
_SETTINGS = re.compile(r"(config|tokenizer_config|special_tokens_map|added_tokens)\.json")
_VOCABULARY = re.compile(r"tokenizer\.json|vocab\.(txt|json)|merges\.txt|bpe\.codes|[^/]+\.model")
_WEIGHTS = [  # in the order that transformers prefers them
    re.compile(rf"{stem}(-\d+-of-\d+)?\.{kind}(\.index\.json)?")
    for stem, kind in (("model", "safetensors"), ("pytorch_model", "bin"))
]


class EncoderFiles(NamedTuple):
    folder: Path
    pin: Pin


def locate(name: str, pins: Sequence[Pin] = ()) -> EncoderFiles:
    """If one of `pins` has this name, any other files are refused."""
    try:
        return _locate(name, next((pin for pin in pins if pin.name == name), None))
    except HFValidationError as error:
        cause = "it is neither a folder nor a name on the hub"
        raise ModelError(f"cannot load the encoder {name}: {cause}") from error
    except OSError as error:
        raise ModelError(f"cannot read the encoder {name}: {error}") from error


def _locate(name: str, pin: Pin | None) -> EncoderFiles:
    if Path(name).is_dir():
        # A folder is stored by its full path, so that a model opens from anywhere.
        folder = Path(name).resolve()
        return _verified(folder, Pin(str(folder), None, _checksums(folder)), pin)
    pin = pin or next((pin for pin in DEFAULT_PINS if pin.name == name), None)
    # Most commits change only a model's card, so a later one may well have the same files.
    revisions = [pin.revision, MAIN] if pin and pin.revision else [MAIN]
    for revision in revisions:
        if cached := _cached(name, revision):
            found = Pin(name, cached.name, _checksums(cached))
            # No download would mend the pinned commit's files, if they are all here.
            settled = pin and revision == pin.revision and pin.files.keys() <= found.files.keys()
            if settled or not _differing(found, pin):
                return _verified(cached, found, pin)
    folder = download(name, revisions, _needed)
    return _verified(folder, Pin(name, folder.name, _checksums(folder)), pin)


def _verified(folder: Path, found: Pin, pin: Pin | None) -> EncoderFiles:
    if differing := _differing(found, pin):
        raise ModelError(
            f"{found.name} is not the encoder that the model was trained with: "
            f"{folder} differs in {', '.join(differing)}"
        )
    return EncoderFiles(folder, pin or found)


def _differing(found: Pin, pin: Pin | None) -> list[str]:
    """A file that is new counts only in a folder: a cache holds more or fewer of a commit's."""
    if pin is None:
        return []
    names = pin.files if found.revision else pin.files | found.files
    return [name for name in names if found.files.get(name) != pin.files.get(name)]


def _cached(name: str, revision: str) -> Path | None:
    """None also where a download was cut short, or another program fetched only a part."""
    config = try_to_load_from_cache(name, _CONFIG, revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    names = _needed_in(folder)
    has_weights = any(kind.fullmatch(names[-1]) for kind in _WEIGHTS) and "-of-" not in names[-1]
    return folder if has_weights and any(map(_VOCABULARY.fullmatch, names)) else None


def _needed(names: Iterable[str]) -> list[str]:
    """Those that transformers reads. The weights come last, and their index after its shards."""
    names = sorted(names)
    small = [name for name in names if _SETTINGS.fullmatch(name) or _VOCABULARY.fullmatch(name)]
    weights = (list(filter(kind.fullmatch, names)) for kind in _WEIGHTS)
    return small + next(filter(None, weights), [])


def _needed_in(folder: Path) -> list[str]:
    return _needed(path.name for path in folder.iterdir() if path.is_file())


def _checksums(folder: Path) -> dict[str, str]:
    names = _needed_in(folder)
    return {name: _checksum(folder / name, (folder / name).stat().st_ctime_ns) for name in names}


@cache  # one encoder has several uses
def _checksum(path: Path, changed_at: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
