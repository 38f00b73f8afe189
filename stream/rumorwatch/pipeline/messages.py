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
    first: bool = False
    """The cascade has had no verdict yet."""
    joined: str | None = None
    """The cascade that this one has become part of."""
    source_created_ms: int | None = None


class ScoreRequest(msgspec.Struct, array_like=True, frozen=True):
    look: Look
    view: CascadeView | None
    reply_ids: list[str] = []
    """For each of the view's replies."""
    direct: Finding | None = None
    claims: list[Claim] = []
    repeats: dict[int, int] = {}
    """Only in Kafka: replies whose text is left out, each with the earlier reply that has it."""
    claim_count: int = 1
    """How many claims there are, of which `claims` are the nearest."""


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
    awaited: bool = True
    """Other posts may be waiting under this one, so its owner must hear where it lands."""
    hops: int = 0


class Landed(_Message, tag=2):
    """To the owner of a post that has found its cascade, so that those under it can follow."""

    post_id: str
    cascade_id: str


class Forget(_Message, tag=3):
    """To the owner of a post whose cascade has expired."""

    post_id: str


class Probe(_Message, tag=4):
    """Climbs from posts that have waited long. If it comes back, the ancestors are a cycle."""

    ancestor_id: str
    origin_id: str
    hops: int
    lowest_id: str | None = None
    """Of the ids that it has passed."""
    second_lap: bool = False


class Scored(_Message, tag=5):
    """From a scorer to the owner of the cascade."""

    look: Look
    judgement: Judgement
    finding: Finding | None = None
    evidence: Evidence | None = None
    batch_bar: float = 0.0
    """What the budget can afford of the cascades that were scored with it is above this risk."""
    possible: Finding | None = None
    """A check that is near, and not certain enough to be the finding."""


class RetiredInputRead(_Message, tag=6):
    """Format 1's heartbeat, which is read and dropped."""


class RetiredMailRead(_Message, tag=7):
    """The same."""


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


class Climbed(_Message, tag=12):
    """To the owner of a post that has come this far up, so that its descendants can skip ahead."""

    post_id: str
    ancestor_id: str


class DeleteAccount(_Message, tag=13):
    """To every shard."""

    author: int
    through_ms: float
    """In the posts' own time. A later post is kept, if it also comes after this message."""
    arrived_ms: int


class Beat(_Message, tag=14):
    """To the timekeeper, once the posts that it speaks for are in their shards' mail."""

    delays: dict[int, float]
    """By input partition: all that arrived more than this many seconds ago has been read."""
    partitions: int
    wall_ms: int


class Tick(_Message, tag=15):
    """To every shard, from the timekeeper."""

    present: float
    wall_ms: int
    broker_ms: int
    """Those two are the present by a worker's clock, and by the broker's."""
    settled: float
    behind: float
    """Seconds by which the slowest shard trails."""
    read: float | None
    """Input has been read up to this time. None asks for no answer."""


class Passed(_Message, tag=16):
    """To the timekeeper, in answer to a tick."""

    shard: int
    present: float
    read: float


class Recovering(_Message, tag=17):
    """To every shard, while the timekeeper's state is being read: its silence is no fault."""


Message = (
    Arrive
    | Join
    | Climbed
    | Landed
    | Forget
    | Probe
    | DeleteAccount
    | Scored
    | Checked
    | SourceCopy
    | Rebuilt
    | Spent
    | Beat
    | Tick
    | Passed
    | Recovering
    | RetiredInputRead
    | RetiredMailRead
)
