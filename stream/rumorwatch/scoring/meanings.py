"""Sources and checked claims as the vectors that the relater compares."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

from torch import Tensor

from rumornet.matching.vectors import packed
from rumornet.matching.word_vectors import word_vector
from rumornet.text.language import reason_to_abstain
from rumornet.text.plain import plain
from rumornet.text.writing import ENGLISH
from rumorwatch.pipeline.messages import Encoded, EncodeRequest
from rumorwatch.stories.relation import Meaning

_CACHED_SOURCES = 50_000


class Meanings:
    def __init__(
        self,
        sentences: Callable[[list[str]], Tensor],
        debunk_chances: Callable[[list[str]], list[float]],
    ) -> None:
        """`sentences` is the default sentence encoder, since matching was fitted with it."""
        self._sentences, self._debunk_chances = sentences, debunk_chances
        self._known: OrderedDict[str, tuple[bytes, float]] = OrderedDict()

    def keep(self, plain_texts: Sequence[str], vectors: Tensor, chances: Sequence[float]) -> None:
        """What the model has worked out anyway."""
        rows = packed(vectors.float().cpu().numpy())
        for text, row, chance in zip(plain_texts, rows, chances, strict=True):
            self._known[text] = (row.tobytes(), chance)

    def of_sources(self, texts: Sequence[str]) -> list[Meaning]:
        english = {text: plain(text) for text in texts if _is_english(text)}
        if missing := [text for text in dict.fromkeys(english.values()) if text not in self._known]:
            self.keep(missing, self._sentences(missing), self._debunk_chances(missing))
        meanings = [
            Meaning(text, *self._known[english[text]])
            if text in english
            else Meaning(text, word_vector(text).tobytes())
            for text in texts
        ]
        for text in english.values():
            self._known.move_to_end(text)
        while len(self._known) > _CACHED_SOURCES:
            self._known.popitem(last=False)
        return meanings

    def of_claims(self, requests: Sequence[EncodeRequest]) -> list[Encoded]:
        """Past the caches, which a bulk load would flush."""
        texts = [text for request in requests for text in request.texts]
        english = [text for text in texts if reason_to_abstain.__wrapped__(text, ENGLISH) is None]
        rows = self._sentences([*map(plain.__wrapped__, english)]) if english else None
        vectors = (
            {}
            if rows is None
            else dict(zip(english, packed(rows.float().cpu().numpy()), strict=True))
        )
        return [
            Encoded(
                request.serials,
                [
                    (vectors[text] if text in vectors else word_vector(text)).tobytes()
                    for text in request.texts
                ],
            )
            for request in requests
        ]

    def forget_texts(self) -> None:
        self._known.clear()


def _is_english(text: str) -> bool:
    return reason_to_abstain(text, ENGLISH) is None
