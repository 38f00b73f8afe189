"""What shards tell each other and the scorers. Handling one again changes nothing."""

import msgspec

from rumornet.cascade.checkpoints import Trigger
from rumornet.cascade.post import Post
from rumornet.cascade.view import CascadeView
from rumornet.inference.judgement import Judgement
from rumorwatch.pipeline.evidence import Evidence
from rumorwatch.stories.fact_check import Claim, FactCheck, Finding


class Look(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """One scoring of a cascade: the part of its alert that the model has no say in."""

    cascade_id: str
    revision: int
    trigger: Trigger
    checkpoint: float | None
    posts: int
    expected_size: int | None
    age_ms: int
    due_ms: int
    """When the triggering record arrived, or the timer fell due."""
    source_deleted: bool = False


class ScoreRequest(msgspec.Struct, array_like=True, frozen=True):
    look: Look
    view: CascadeView | None
    reply_ids: list[str] = []
    """For each of the view's replies."""
    direct: Finding | None = None
    claims: list[Claim] = []


class _Message(msgspec.Struct, array_like=True, gc=False):
    """Stored by tag and position: keep the tags, and add fields at the end, with a default."""


class Arrive(_Message, tag=0):
    """To the owner of the post's id, which drops repeats."""

    post: Post
    arrived_ms: int


class Join(_Message, tag=1):
    """To the owner of an ancestor, which takes the post in or passes it upward."""

    ancestor_id: str
    post: Post
    arrived_ms: int


class Landed(_Message, tag=2):
    """To the owner of a post that has found its cascade, so that its children can follow."""

    post_id: str
    cascade_id: str


class Forget(_Message, tag=3):
    """To the owner of a post whose cascade has expired."""

    post_id: str


class Probe(_Message, tag=4):
    """Climbs from a post that has waited long. If it comes back, the ancestors are a cycle."""

    ancestor_id: str
    origin_id: str
    hops: int


class Scored(_Message, tag=5):
    """From a scorer to the owner of the cascade."""

    look: Look
    judgement: Judgement
    finding: Finding | None = None
    evidence: Evidence | None = None
    batch_bar: float = 0.0
    """What the budget can afford of the cascades that were scored with it is above this risk."""


class InputRead(_Message, tag=6):
    """To every shard: these input partitions, out of `total`, have been read to their end."""

    partitions: list[int]
    total: int


class MailRead(_Message, tag=7):
    """To every shard: this shard has passed on all input that had arrived by `through_ms`."""

    shard: int
    through_ms: int


class Checked(_Message, tag=8):
    """To every shard."""

    check: FactCheck


class SourceCopy(_Message, tag=9):
    """To every shard, from a checked cascade's owner: its source's text, or "" to drop that."""

    cascade_id: str
    serial: int
    text: str


class Rebuilt(_Message, tag=10):
    """To every shard, first of all, when state starts anew: keep revisions above the old ones."""

    revision_base: int


class Spent(_Message, tag=11):
    """To every shard: all that this shard has ever spent of the false-alarm budget, net."""

    shard: int
    serial: int
    balance: float
    risk: float
    """Of the cascade that it has just flagged, or 0."""


Routing = Arrive | Join | Landed | Forget | Probe
Message = Routing | Scored | InputRead | MailRead | Checked | SourceCopy | Rebuilt | Spent
