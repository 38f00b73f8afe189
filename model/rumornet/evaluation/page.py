"""The report as one self-contained HTML page, with the same figures beside it as JSON."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

import msgspec
import numpy as np
from matplotlib.figure import Figure

from rumornet.evaluation import reviewing
from rumornet.evaluation.measures import ABSTAIN, Measures
from rumornet.evaluation.tables import Results, Table, column_title, tables
from rumornet.evaluation.variants import MODEL

_STYLE = (
    "body{font:15px system-ui,sans-serif;max-width:62em;margin:2em auto;padding:0 1em}"
    "table{border-collapse:collapse}td,th{padding:.2em .9em;border-bottom:1px solid #ddd}"
    "td+td,th{text-align:right;font-variant-numeric:tabular-nums}img{max-width:100%}"
)


def write_report(results: Results, classes: Sequence[str], subject: str, folder: Path) -> Path:
    plots = [
        f"<h2>{escape(column_title(split))}, first run</h2>{_plots(runs[0], classes)}"
        for (variant, split), runs in results.items()
        if variant == MODEL
    ]
    first, *others = map(_table, tables(results))
    page = folder / "report.html"
    page.write_text(
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>rumorwatch evaluation</title>'
        f"<style>{_STYLE}</style><h1>rumorwatch evaluation</h1><p>{escape(subject)} "
        "Each cell is the mean, and the standard deviation over seeds.</p>"
        + "".join([first, *plots, *others]),
        encoding="utf-8",
    )
    runs = [
        {"variant": variant, "split": split, "seeds": seeds}
        for (variant, split), seeds in results.items()
    ]
    data = msgspec.json.encode({"subject": subject, "classes": classes, "runs": runs})
    (folder / "report.json").write_bytes(msgspec.json.format(data))
    return page


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<h2>{escape(table.title)}</h2><table>{row(table.header, 'th')}{body}</table>"


def _plots(measures: Measures, classes: Sequence[str]) -> str:
    figure = Figure(figsize=(16, 3.6), layout="constrained")
    confusion, calibration, growth, reviews = figure.subplots(1, 4)
    counts = np.array(measures.confusion)
    confusion.imshow(counts, cmap="Blues", aspect="auto")
    for (label, said), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        confusion.text(said, label, count, ha="center", va="center", color=colour)
    confusion.set_xticks(range(len(classes) + 1), [*classes, ABSTAIN], rotation=20)
    confusion.set_yticks(range(len(classes)), classes)
    confusion.set(title="Confusion", xlabel="verdict", ylabel="label")
    bins = measures.reliability
    calibration.plot([0, 1], [0, 1], color="grey", linestyle=":")
    areas = [10 + 600 * part.count / counts.sum() for part in bins]
    calibration.scatter([part.confidence for part in bins], [part.accuracy for part in bins], areas)
    calibration.set(title="Calibration (area: cascades)", xlabel="confidence", ylabel="accuracy")
    accuracies = measures.figures["Accuracy at a share of the true size"] | {
        "100%": measures.figures["Whole cascades"]["accuracy"]
    }
    growth.plot([int(share[:-1]) for share in accuracies], list(accuracies.values()), marker="o")
    growth.set(title="Early accuracy", xlabel="% of the true size", ylim=(0, 1))
    taught = measures.figures[reviewing.SECTION]
    reviews.plot([int(share[:-1]) for share in taught], list(taught.values()), marker="o")
    reviews.set(title="Accuracy of flagging the rest", xlabel="% reviewed", ylim=(0, 1))
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="Four plots of the run" src="data:image/png;base64,{encoded}">'
