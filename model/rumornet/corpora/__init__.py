"""The public corpora, read as they are published and told apart by their layout."""

from collections.abc import Iterable
from pathlib import Path

from rumornet.corpora import ced, pheme, twitter15
from rumornet.corpora.labelled import LabelledCascade
from rumornet.errors import CorpusError


def read_corpus(folder: Path) -> list[LabelledCascade]:
    for reader in (twitter15, ced, pheme):
        if parts := reader.find(folder):
            try:
                return [cascade for part in parts for cascade in reader.read(part)]
            except KeyError as error:
                raise CorpusError(f"{folder} is damaged: it has no entry for {error}") from error
            except (OSError, ValueError) as error:
                raise CorpusError(f"{folder} is damaged: {error}") from error
    raise CorpusError(
        f"{folder} is not an unpacked corpus: expected the folder of Twitter15 or Twitter16 "
        "(with label.txt), of PHEME or one of its events, or of CED (with original-microblog)"
    )


def read_corpora(folders: Iterable[Path]) -> list[LabelledCascade]:
    """Pool corpora. A cascade that is in several of them comes from the first."""
    pooled: dict[str, LabelledCascade] = {}
    for folder in folders:
        for cascade in read_corpus(folder):
            pooled.setdefault(cascade.source.id, cascade)
    return list(pooled.values())
