"""Commands that make and measure models."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from platformdirs import user_cache_path

from rumornet.bundle.manifest import DEFAULT_EPOCHS
from rumornet.encoders.spec import (
    DEFAULT_ENCODER,
    DEFAULT_REPLY_LAYERS,
    DEFAULT_SENTENCE_ENCODER,
    EncoderSpec,
)
from rumornet.errors import UserError
from rumorwatch.cli import options
from rumorwatch.cli.options import option

if TYPE_CHECKING:
    from rumornet.training.examples import Example
    from rumornet.training.fit import Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Training:
    sources: tuple[Path, ...]
    labels: Path | None
    two_classes: bool
    encoder: str
    sentence_encoder: str
    reply_layers: int
    epochs: int
    seed: int
    device: str
    cache_dir: Path

    def prepare(
        self, out: Path, extra: tuple[Path, ...] = ()
    ) -> tuple[list["Example"], list["Example"], "Recipe"]:
        """The sources' examples and the extra ones. What can fail at once does so first."""
        from rumornet.corpora import pool
        from rumornet.training.labels import as_rumor_or_not, classes_of
        from rumorwatch.local.training_data import read_labelled

        own = read_labelled(self.sources, self.labels)
        cascades = pool([*own, *read_labelled(extra, None)])
        cascades = as_rumor_or_not(cascades) if self.two_classes else cascades
        classes = classes_of(cascades)
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot make {out}: {error.strerror}") from error

        from rumornet.encoders.backends import choose_device, native_precision
        from rumornet.encoders.encoder import Encoder
        from rumornet.training.encodings import Encodings
        from rumornet.training.examples import prepare
        from rumornet.training.fit import Recipe
        from rumorwatch.pipeline.replay import replay

        device = choose_device(self.device)
        spec = EncoderSpec(self.encoder, self.reply_layers, self.sentence_encoder)
        # A model may be served on any back end, so it learns from none's rounding to integers.
        encoder = Encoder(spec, device, native_precision(device))
        encodings = Encodings(encoder, self.cache_dir / "encodings")
        recipe = Recipe(classes, encodings, replay, device, self.epochs, self.seed)
        examples = prepare(cascades, encodings)
        count = len({cascade.source.id for cascade in own})
        return examples[:count], examples[count:], recipe


_COUNT = click.IntRange(1)
_training = options.gathered(
    _Training,
    "training",
    click.argument("sources", type=options.SOURCE, nargs=-1, required=True),
    option(
        "--labels",
        type=options.FILE,
        help="A file of cascade_id, label and, if known, story; or of fact-checks.",
    ),
    option("--two-classes", is_flag=True, help="Learn only rumor or not."),
    option("--encoder", default=DEFAULT_ENCODER, help="A Hugging Face name, or a folder."),
    option(
        "--sentence-encoder",
        default=DEFAULT_SENTENCE_ENCODER,
        help="A mean-pooled sentence encoder for the same language, by name or folder.",
    ),
    option(
        "--reply-layers",
        type=_COUNT,
        default=DEFAULT_REPLY_LAYERS,
        help="How many of the encoder's layers read a reply.",
    ),
    option(
        "--epochs", type=_COUNT, default=DEFAULT_EPOCHS, help="At most; validation picks the best."
    ),
    option("--seed", type=click.IntRange(0, 2**31), default=0, help="For splits and weights."),
    options.device,
    option(
        "--cache-dir",
        type=options.NEW_FOLDER,
        default=user_cache_path("rumorwatch"),
        show_default="in your cache folder",
        help="Keeps encoded texts and finished folds, so that a run resumes.",
    ),
)


@click.command()
@option("--out", type=options.NEW_FOLDER, default="rumorwatch-model", help="The model's folder.")
@_training
def train(training: _Training, out: Path) -> None:
    """Train a model.

    A SOURCE is the folder of a public corpus, or a file of events that --labels labels.
    """
    examples, _, recipe = training.prepare(out)
    from rumornet.bundle.weights import save_model
    from rumornet.training.fit import fit_model

    manifest = save_model(fit_model(examples, recipe), out)
    click.echo(f"Model {manifest.version}, trained on {len(examples):,} cascades, is in {out}")


@click.command()
@option("--out", type=options.NEW_FOLDER, default="rumorwatch-report", help="The report's folder.")
@option(
    "--split",
    "splits",
    type=click.Choice(["random", "story", "time"]),
    multiple=True,
    default=["random"],
    help="Hold out cascades at random, whole stories, or the latest. May be repeated.",
)
@option("--folds", type=click.IntRange(2, 20), default=5, help="Each trains its own model.")
@option("--seeds", type=_COUNT, default=1, help="Repeat with this many seeds.")
@option("--ablations", is_flag=True, help="Add the papers' ablations: first split, first seed.")
@option(
    "--extra-training",
    type=options.FOLDER,
    multiple=True,
    help="A corpus to train on but not test on. May be repeated.",
)
@options.rumor_share
@_training
def evaluate(
    training: _Training,
    out: Path,
    splits: tuple[str, ...],
    folds: int,
    seeds: int,
    ablations: bool,
    extra_training: tuple[Path, ...],
    rumor_share: float | None,
) -> None:
    """Cross-validate the model and two baselines, and write a report.

    A SOURCE is the folder of a public corpus, or a file of events that --labels labels.
    """
    examples, extra, recipe = training.prepare(out, extra_training)
    from rumornet.evaluation.measures import measure
    from rumornet.evaluation.page import write_report
    from rumornet.evaluation.runs import Study
    from rumornet.evaluation.tables import Results, print_tables
    from rumornet.evaluation.variants import MODEL, VARIANTS

    plan = [(MODEL, split, n) for split in dict.fromkeys(splits) for n in range(seeds)]
    plan += [(variant, splits[0], 0) for variant in VARIANTS if ablations and variant != MODEL]
    study = Study(examples, extra, folds, rumor_share, training.cache_dir / "folds")
    results: Results = {}
    for variant, split, repeat in plan:
        varied = replace(recipe, seed=recipe.seed + repeat, shape=VARIANTS[variant])
        log.info("%s, %s split, seed %d", variant, split, varied.seed)
        outcomes = study.cross_validate(varied, split)
        results.setdefault((variant, split), []).append(measure(outcomes, recipe.classes))
    names = ", ".join(source.resolve().name for source in training.sources)
    subject = f"{len(examples):,} cascades from {names}, read by {Path(training.encoder).name}."
    subject += f" {len(extra):,} more were for training only." if extra else ""
    subject += f" Re-weighted to {rumor_share:.0%} rumors." if rumor_share else ""
    print_tables(results)
    log.info("The report is %s", write_report(results, recipe.classes, subject, out))
