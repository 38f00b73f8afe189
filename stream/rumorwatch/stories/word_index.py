"""Texts by their content words, to find those that might make one claim."""

from collections import Counter

from rumornet.matching.wording import may_agree, stems


class WordIndex:
    def __init__(self) -> None:
        self._stems: dict[str, tuple[str, ...]] = {}
        self._holders: dict[str, set[str]] = {}

    def __len__(self) -> int:
        return len(self._stems)

    def put(self, key: str, text: str) -> None:
        """An empty text removes the key."""
        for stem in self._stems.pop(key, ()):
            self._holders[stem].remove(key)
            if not self._holders[stem]:
                del self._holders[stem]
        if found := tuple(stems(text)):
            self._stems[key] = found
            for stem in found:
                self._holders.setdefault(stem, set()).add(key)

    def near(self, text: str) -> dict[str, float]:
        """The keys whose texts share enough words with this one, each with its overlap."""
        if not self._stems:
            return {}
        wanted = stems(text)
        shared: Counter[str] = Counter()
        for stem in wanted:
            shared.update(self._holders.get(stem, ()))
        return {
            key: overlap
            for key, count in shared.items()
            if (overlap := may_agree(count, len(wanted), len(self._stems[key])))
        }
