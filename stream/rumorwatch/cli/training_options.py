"""What `train` and `evaluate` share: their options, and the examples that those lead to."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click
from platformdirs import user_cache_path

from rumornet.bundle.manifest import DEFAULT_EPOCHS, DEFAULT_MODEL
from rumornet.encoders.spec import (
    DEFAULT_ENCODER,
    DEFAULT_REPLY_LAYERS,
    DEFAULT_SENTENCE_ENCODER,
    EncoderSpec,
    Precision,
)
from rumornet.errors import UserError
from rumorwatch.cli import options
from rumorwatch.cli.options import option

if TYPE_CHECKING:
    from rumornet.corpora.labelled import LabelledCascade
    from rumornet.corpora.posts import Part
    from rumornet.training.examples import Example
    from rumornet.training.fit import Recipe
    from rumorwatch.sources.checks import LabelMap
    from rumorwatch.sources.columns import Columns

COUNT = click.IntRange(1)


@dataclass(frozen=True)
class Training:
    sources: tuple[Path, ...]
    labels: Path | None
    label_map: LabelMap
    columns: Columns
    two_classes: bool
    encoder: str
    sentence_encoder: str
    reader: Path
    reply_layers: int
    epochs: int
    seed: int
    device: str
    precision: Precision
    cache_dir: Path

    def read(self, part: Part) -> list[LabelledCascade]:
        from rumorwatch.local.training_data import read_labelled

        return read_labelled(self.sources, self.labels, self.label_map, part, self.columns)

    def pooled(self, cascades: list[LabelledCascade]) -> list[LabelledCascade]:
        from rumornet.corpora import pool
        from rumornet.training.labels import as_rumor_or_not, check_use_of_true

        check_use_of_true(cascades)
        return as_rumor_or_not(pool(cascades)) if self.two_classes else pool(cascades)

    def prepare(
        self, out: Path, extra: tuple[Path, ...] = ()
    ) -> tuple[list[Example], list[Example], Recipe]:
        """The sources' examples and the extra ones. What can fail at once does so first."""
        from rumornet.training.labels import classes_of
        from rumorwatch.local.training_data import read_labelled

        own = self.read("fitting")
        cascades = self.pooled([*own, *read_labelled(extra, None, {}, "fitting")])
        classes = classes_of(cascades)
        make_folder(out)

        from rumornet.encoders.backends import choose_device
        from rumornet.encoders.encoder import Encoder
        from rumornet.training.encodings import Encodings
        from rumornet.training.examples import prepare
        from rumornet.training.fit import Recipe, choose_reader
        from rumorwatch.pipeline.replay import replay

        spec = EncoderSpec(self.encoder, self.reply_layers, self.sentence_encoder)
        reader = choose_reader(self.reader, cascades)
        device = choose_device(self.device)
        encoder = Encoder(spec, device, self.precision, reader)
        encodings = Encodings(encoder, self.cache_dir / "encodings")
        recipe = Recipe(classes, encodings, reader, replay, device, self.epochs, self.seed)
        examples = prepare(cascades, encodings)
        count = len({cascade.source.id for cascade in own})
        return examples[:count], examples[count:], recipe


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot make {folder}: {error.strerror}") from error


def _label_map(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> LabelMap:
    from rumorwatch.formats.feedback import parse_label

    found = {}
    for pair in pairs:
        theirs, _, ours = pair.rpartition("=")
        if not theirs.strip():
            raise click.BadParameter(f"{pair!r} is not YOURS=OURS, such as Fake=rumor")
        try:
            found[theirs.strip().lower()] = parse_label(ours)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
    return found


seed = option("--seed", type=click.IntRange(0, 2**31), default=0, help="For splits and weights.")
training = options.gathered(
    Training,
    "training",
    click.argument("sources", type=options.SOURCE, nargs=-1, required=True),
    option(
        "--labels",
        type=options.FILE,
        help="A file of cascade_id, label and, if known, story; or of fact-checks.",
    ),
    option(
        "--map-label",
        "label_map",
        multiple=True,
        callback=_label_map,
        metavar="YOURS=OURS",
        help="What one of your labels means, such as Fake=rumor. May be repeated.",
    ),
    options.columns,
    option("--two-classes", is_flag=True, help="Learn only rumor or not."),
    option("--encoder", default=DEFAULT_ENCODER, help="A Hugging Face name, or a folder."),
    option(
        "--sentence-encoder",
        default=DEFAULT_SENTENCE_ENCODER,
        help="A mean-pooled sentence encoder for the same language, by name or folder.",
    ),
    option(
        "--reader",
        type=options.FOLDER,
        default=DEFAULT_MODEL,
        show_default="the bundled model's",
        help="For English posts: a folder that `tune` wrote, or a model that has a reader.",
    ),
    option(
        "--reply-layers",
        type=COUNT,
        default=DEFAULT_REPLY_LAYERS,
        help="For other languages: how many of the encoder's layers read a reply.",
    ),
    option(
        "--epochs", type=COUNT, default=DEFAULT_EPOCHS, help="At most; validation picks the best."
    ),
    seed,
    options.device,
    options.precision,
    option(
        "--cache-dir",
        type=options.NEW_FOLDER,
        default=user_cache_path("rumorwatch"),
        show_default="in your cache folder",
        help="Keeps encoded texts and finished folds, so that a run resumes.",
    ),
)
