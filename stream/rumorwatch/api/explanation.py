"""Why a cascade got its verdict, for a notebook or a file."""

import html
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Explanation:
    """A notebook shows it as the page that `rumorwatch explain` writes."""

    cascade_id: str
    alerts: list[dict[str, Any]] = field(repr=False)
    """The cascade's alerts so far, oldest first."""
    html: str = field(repr=False)
    """The whole page. It has no script, and fetches nothing."""
    tree: nx.DiGraph = field(repr=False)
    """From parent to child. Each node has `kind`, `text` and `delay_s`."""

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the notebook's do not meet."""
        style = "width: 100%; height: 900px; border: 0; background: white"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
