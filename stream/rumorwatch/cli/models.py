"""Commands that make and measure models."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER
from rumornet.evaluation.variants import MODEL, SPLITS, VARIANTS
from rumorwatch.cli import options, training_options
from rumorwatch.cli.options import option
from rumorwatch.cli.training_options import COUNT, Training, make_folder

if TYPE_CHECKING:
    from rumornet.evaluation.tables import Results

_FOLD_OPTIONS = ("splits", "folds", "seeds", "ablations", "extra_training")

log = logging.getLogger(__name__)


@click.command()
@click.argument("posts", type=options.FOLDER)
@option("--out", type=options.NEW_FOLDER, default="rumorwatch-reader", help="The reader's folder.")
@option(
    "--apart-from",
    type=options.FOLDER,
    multiple=True,
    help="A corpus whose stories the reader must not learn. May be repeated.",
)
@training_options.seed
@options.device
def tune(posts: Path, out: Path, apart_from: tuple[Path, ...], seed: int, device: str) -> None:
    """Tune a reader, which tells claims from chatter and gives replies their stance.

    POSTS is a folder of lone posts, laid out as docs/training.md says.
    """
    from rumornet.bundle.reader import READER_FILE, reader_bytes
    from rumornet.corpora import read_corpus
    from rumornet.encoders.backends import choose_device
    from rumornet.text.plain import plain
    from rumornet.training.lessons import read_lessons
    from rumornet.training.tune_reader import tune_reader

    apart = [plain(c.source.text) for corpus in apart_from for c in read_corpus(corpus)]
    lessons = read_lessons(posts, apart, seed)
    make_folder(out)
    reader = tune_reader(lessons, DEFAULT_SENTENCE_ENCODER, choose_device(device), seed)
    (out / READER_FILE).write_bytes(reader_bytes(reader))
    click.echo(f"The reader is in {out}")


@click.command()
@option("--out", type=options.NEW_FOLDER, default="rumorwatch-model", help="The model's folder.")
@options.rumor_share
@training_options.training
def train(training: Training, out: Path, rumor_share: float | None) -> None:
    """Train a model.

    A SOURCE is the folder of a public corpus, a sheet with the columns text and label, or a file
    of events that --labels labels.
    """
    examples, _, recipe = training.prepare(out)
    from rumornet.bundle.weights import save_model
    from rumornet.training.fit import fit_model

    model = fit_model(examples, replace(recipe, stream_rumor_share=rumor_share))
    manifest = save_model(model, out)
    click.echo(f"Model {manifest.version}, trained on {len(examples):,} cascades, is in {out}")


@click.command()
@option("--out", type=options.NEW_FOLDER, default="rumorwatch-report", help="The report's folder.")
@click.option(  # RUMORWATCH_MODEL is set for workers, and must not change what this command does
    "--model",
    "models",
    type=options.FOLDER,
    multiple=True,
    help="Measure this model, and train nothing. Repeat it to compare.",
)
@option(
    "--split",
    "splits",
    type=click.Choice(SPLITS),
    multiple=True,
    default=["random"],
    help="Hold out cascades at random, whole stories, or the latest. May be repeated.",
)
@option("--folds", type=click.IntRange(2, 20), default=5, help="Each trains its own model.")
@option("--seeds", type=COUNT, default=1, help="Repeat with this many seeds.")
@option("--ablations", is_flag=True, help="Add the papers' ablations: first split, first seed.")
@option(
    "--extra-training",
    type=options.FOLDER,
    multiple=True,
    help="A corpus to train on but not test on. May be repeated.",
)
@options.rumor_share
@training_options.training
def evaluate(
    training: Training,
    out: Path,
    models: tuple[Path, ...],
    splits: tuple[str, ...],
    folds: int,
    seeds: int,
    ablations: bool,
    extra_training: tuple[Path, ...],
    rumor_share: float | None,
) -> None:
    """Cross-validate the model and its baselines, or measure a --model. Writes a report.

    A SOURCE is as for `train`.
    """
    if models:
        sources = map(click.get_current_context().get_parameter_source, _FOLD_OPTIONS)
        if ParameterSource.COMMANDLINE in sources:
            raise click.UsageError("--model trains nothing, so it has no splits, folds or seeds")
        _measure_models(training, out, models, rumor_share)
        return
    examples, extra, recipe = training.prepare(out, extra_training)
    from rumornet.evaluation.measures import measure
    from rumornet.evaluation.runs import Study

    plan = [(MODEL, split, n) for split in dict.fromkeys(splits) for n in range(seeds)]
    plan += [(variant, splits[0], 0) for variant in VARIANTS if ablations and variant != MODEL]
    study = Study(examples, extra, folds, rumor_share, training.cache_dir / "folds")
    results: Results = {}
    for variant, split, repeat in plan:
        varied = replace(recipe, seed=recipe.seed + repeat, shape=VARIANTS[variant])
        log.info("%s, %s split, seed %d", variant, split, varied.seed)
        outcomes = study.cross_validate(varied, split)
        results.setdefault((variant, split), []).append(measure(outcomes, recipe.classes))
    subject = f"{_cascades_from(training, len(examples))}, read by {Path(training.encoder).name}."
    subject += f" {len(extra):,} more were for training only." if extra else ""
    _report(results, recipe.classes, subject, rumor_share, out)


def _measure_models(
    training: Training, out: Path, models: tuple[Path, ...], rumor_share: float | None
) -> None:
    from rumornet.evaluation.existing import observe_models, shared_classes
    from rumornet.evaluation.measures import measure
    from rumorwatch.pipeline.replay import replay

    cascades = training.pooled(training.read("test"))
    classes = shared_classes(cascades, models)
    make_folder(out)
    runs = observe_models(
        models, cascades, replay, rumor_share, training.device, training.precision
    )
    results: Results = {
        (MODEL, f"{number}: {folder.resolve().name}"): [measure(outcomes, classes)]
        for number, (folder, outcomes) in enumerate(zip(models, runs, strict=True), 1)
    }
    subject = f"{_cascades_from(training, len(cascades))}. Nothing was trained."
    _report(results, classes, subject, rumor_share, out)


def _cascades_from(training: Training, count: int) -> str:
    return f"{count:,} cascades from {', '.join(path.resolve().name for path in training.sources)}"


def _report(
    results: Results, classes: tuple[str, ...], subject: str, rumor_share: float | None, out: Path
) -> None:
    from rumornet.evaluation.page import write_report
    from rumornet.evaluation.tables import print_tables

    subject += f" Re-weighted to {rumor_share:.0%} rumors." if rumor_share else ""
    print_tables(results)
    log.info("The report is %s", write_report(results, classes, subject, out))
