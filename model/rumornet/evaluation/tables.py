"""Runs as tables: each figure's mean and spread over the seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev

import rich.box
import rich.table
from rich.console import Console

from rumornet.evaluation.measures import Measures
from rumornet.evaluation.variants import MODEL, SPLITS

Results = dict[tuple[str, str], list[Measures]]
"""By variant and split, one for each seed. An existing model's name stands for a split."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def column_title(split: str) -> str:
    return f"{split} split" if split in SPLITS else split


def tables(results: Results) -> list[Table]:
    splits = [split for variant, split in results if variant == MODEL]
    cells: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(dict)
    for split in splits:
        for measures in results[MODEL, split]:
            for section, figures in measures.figures.items():
                for name, value in figures.items():
                    cells[section].setdefault(name, defaultdict(list))[split].append(value)
    main = [
        Table(
            section,
            ["", *map(column_title, splits)],
            [
                [name, *(_spread(values[split]) for split in splits)]
                for name, values in rows.items()
            ],
        )
        for section, rows in cells.items()
    ]
    ablated = {split for variant, split in results if variant != MODEL}
    return [*main, *(_ablations(results, split) for split in splits if split in ablated)]


def print_tables(results: Results) -> None:
    console = Console(markup=False, highlight=False, width=120)
    for table in tables(results):
        shown = rich.table.Table(table.title, *table.header[1:], box=rich.box.SIMPLE)
        for row in table.rows:
            shown.add_row(*row)
        console.print(shown)


def _ablations(results: Results, split: str) -> Table:
    rows = []
    for (variant, own_split), (first_seed, *_) in results.items():
        if own_split == split:
            figures = first_seed.figures
            accuracies = figures["Accuracy at a share of the true size"] | {
                "whole": figures["Whole cascades"]["accuracy"]
            }
            rows.append([variant, *(f"{value:.3f}" for value in accuracies.values())])
    title = f"Ablations: accuracy by share of the true size, {split} split, one seed"
    return Table(title, ["", *accuracies], rows)


def _spread(values: Sequence[float]) -> str:
    if len(values) > 1:
        return f"{mean(values):.3f} ± {stdev(values):.3f}"
    return f"{values[0]:.3f}" if values else ""
