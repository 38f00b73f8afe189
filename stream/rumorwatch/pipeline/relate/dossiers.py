"""Every fact-check, and for each checked cascade or story, the checks that name it."""

import msgspec

from rumornet.inference.alarm import CONCERNING
from rumornet.matching.traces import Trace
from rumorwatch.pipeline.shelves import Shelves
from rumorwatch.stories.fact_check import FactCheck, withdrawal_key


class CascadeDossier(msgspec.Struct, array_like=True, gc=False):
    """It outlives its cascade. Stored by position: add fields at the end, with a default."""

    keys: list[str] = []
    story_ids: list[str] = []
    """The checked stories that it leads."""
    text: str = ""
    """Its source, while a check stands and it has been neither deleted nor edited."""
    trace: Trace | None = None
    serial: int = 0
    """Of the latest `Worded`."""
    awaits_wording: bool = False
    """It has just been checked, so the next `Worded` is what the reviewer saw."""


class StoryDossier(msgspec.Struct, array_like=True, gc=False):
    """Stored by position: add fields at the end, with a default."""

    keys: list[str] = []
    lead_id: str | None = None
    """Its lead when it was checked, whose source stands for its claim."""
    lead_debunks: bool = False


Dossier = CascadeDossier | StoryDossier


class Dossiers:
    """Whoever changes a dossier puts it back on its shelf."""

    def __init__(self, shelves: Shelves) -> None:
        self._checks = shelves.open(b"rf", msgspec.msgpack.Decoder(FactCheck).decode)
        self.cascades = shelves.open(b"rd", msgspec.msgpack.Decoder(CascadeDossier).decode)
        self.stories = shelves.open(b"rg", msgspec.msgpack.Decoder(StoryDossier).decode)
        self.story_ids = set(self.stories)

    def file(self, check: FactCheck) -> list[FactCheck]:
        """Returns it and any check that it replaces; nothing if a later one stands."""
        old = self._checks.get(check.key)
        if old and old.version >= check.version:
            return []
        self._checks[check.key] = check
        if old and (dossier := self._changing(old)):
            dossier.keys.remove(old.key)
        if dossier := self._changing(check):
            dossier.keys.append(check.key)
        return [old, check] if old else [check]

    def checks(self, dossier: Dossier | None) -> list[FactCheck]:
        return [self._checks[key] for key in dossier.keys] if dossier else []

    def standing(self, dossier: Dossier | None) -> list[FactCheck]:
        """Its checks since its last withdrawal, the oldest first."""
        standing: list[FactCheck] = []
        for check in sorted(self.checks(dossier), key=lambda check: check.version):
            withdraws_all = check.key == withdrawal_key(check.target or "")
            standing = [] if withdraws_all else [*standing, check]
        return [check for check in standing if check.label]

    def of_cascade(self, cascade_id: str) -> FactCheck | None:
        """The check that decides it."""
        return next(reversed(self.standing(self.cascades.get(cascade_id))), None)

    def of_story(self, story_id: str | None) -> FactCheck | None:
        if story_id is None or story_id not in self.story_ids:
            return None
        return next(reversed(self.standing(self.stories[story_id])), None)

    def spares_members(self, check: FactCheck) -> bool:
        """Whoever calls a story of debunks false most likely means the hoax, and not the posts."""
        if not check.story_id or check.label not in CONCERNING or check.scope:
            return False
        return self.stories[check.story_id].lead_debunks

    def _changing(self, check: FactCheck) -> Dossier | None:
        if story_id := check.story_id:
            self.story_ids.add(story_id)
            story = self.stories[story_id] = self.stories.get(story_id) or StoryDossier()
            return story
        if cascade_id := check.cascade_id:
            cascade = self.cascades[cascade_id] = self.cascades.get(cascade_id) or CascadeDossier()
            return cascade
        return None
