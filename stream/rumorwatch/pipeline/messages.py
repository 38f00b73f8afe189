"""What shards tell each other and the scorers. Handling one again changes nothing."""

from typing import Any

import msgspec

from rumornet.cascade.checkpoints import Trigger
from rumornet.cascade.post import Post
from rumornet.cascade.view import CascadeView
from rumornet.inference.judgement import Judgement
from rumornet.matching.risk import shifted
from rumorwatch.pipeline.evidence import Evidence
from rumorwatch.stories.fact_check import FactCheck, Finding
from rumorwatch.stories.relation import Meaning, Relation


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
    retired_direct: Any = None
    retired_claims: Any = None
    """Format 1 sent fact-checks in these two. They are read and dropped."""
    repeats: dict[int, int] = {}
    """Only in Kafka: replies whose text is left out, each with the earlier reply that has it."""


class EncodeRequest(msgspec.Struct, array_like=True, frozen=True):
    """From the relater, for the vectors of checked claims."""

    look: None
    """Where a scoring request has its look, so that a record's start tells the two apart."""
    serials: list[int]
    texts: list[str]


Request = ScoreRequest | EncodeRequest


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
    """From a scorer to the relater, which adds its relation, and on to the cascade's owner."""

    look: Look
    judgement: Judgement
    retired_finding: Any = None
    """Format 1's scorers matched claims. This is read and dropped."""
    evidence: Evidence | None = None
    meaning: Meaning | None = None
    """As far as the relater. None where there is no source to read, or the model failed."""
    relation: Relation | None = None
    batch_bar: float = 0.0
    """What the budget can afford of the cascades that were scored with it is above this risk."""

    @property
    def finding(self) -> Finding | None:
        return self.relation.finding if self.relation else None

    @property
    def risk(self) -> float | None:
        """The model's, with what reviews have taught."""
        risk = self.judgement.risk
        return shifted(risk, self.relation.shift) if self.relation and risk is not None else risk


class RetiredInputRead(_Message, tag=6):
    """Format 1's heartbeat, which is read and dropped."""


class RetiredMailRead(_Message, tag=7):
    """The same."""


class Checked(_Message, tag=8):
    """To the relater. Format 1 sent it to every shard, and the others drop it."""

    check: FactCheck


class SourceCopy(_Message, tag=9):
    """What format 1 sent to every shard in place of `Worded`. Its serials start at 0."""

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


class Related(_Message, tag=18):
    """From the relater to a scored cascade's owner, when a check or a review changes things."""

    cascade_id: str
    relation: Relation
    due_ms: int


class Gone(_Message, tag=19):
    """To the relater: a scored source was deleted, or its cascade has ended."""

    cascade_id: str
    revision: int
    """Of its latest look."""


class Wanted(_Message, tag=20):
    """From the relater to a checked cascade's owner, which answers with `Worded` from then on."""

    cascade_id: str


class Worded(_Message, tag=21):
    """To the relater: a checked cascade's source as it now reads, or "" if it was deleted."""

    cascade_id: str
    serial: int
    text: str


class Flagged(_Message, tag=22):
    """To the relater, when a cascade's flag goes up or down."""

    cascade_id: str
    revision: int
    flagged: bool


class Encoded(_Message, tag=23):
    """From a scorer to the relater."""

    serials: list[int]
    vectors: list[bytes]


class Turn(_Message, tag=24):
    """From the relater to itself: do a slice of bulk work, now that earlier mail is handled."""

    serial: int


class Sighted(_Message, tag=25):
    """To the relater: new sources, and the keys that their near-copies share."""

    cascade_ids: list[str]
    keys: list[tuple[int, ...]]


class Copied(_Message, tag=26):
    """From the relater to a cascade's owner, which answers with `Grown` from then on."""

    cascade_id: str
    copies: int
    """Its source's near-copies have at least this many posts in their cascades."""


class Grown(_Message, tag=27):
    """To the relater: the size of a cascade that has near-copies, as far as `--min-posts`."""

    cascade_id: str
    posts: int


class Told(_Message, tag=28):
    """From the relater to itself, behind these stories' records, so that it hears of repeats."""

    revision: int
    story_ids: list[str]


Answer = Scored | Encoded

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
    | Related
    | Gone
    | Wanted
    | Worded
    | Flagged
    | Encoded
    | Turn
    | Sighted
    | Copied
    | Grown
    | Told
    | Rebuilt
    | Spent
    | Beat
    | Tick
    | Passed
    | Recovering
    | RetiredInputRead
    | RetiredMailRead
)
