"""A scoring request as a record, within the size limit however often a reply is repeated."""

import msgspec
from msgspec.structs import replace

from rumorwatch.pipeline.messages import EncodeRequest, Look, Request, ScoreRequest
from rumorwatch.storage import wire

_SMALL_BYTES = 32 * 1024


class _Start(msgspec.Struct, array_like=True):
    look: Look | None


_request = msgspec.msgpack.Decoder(ScoreRequest)
_encode_request = msgspec.msgpack.Decoder(EncodeRequest)
_start = msgspec.msgpack.Decoder(_Start)


def dump_request(request: ScoreRequest) -> bytes:
    record, view = wire.dump(request), request.view
    if len(record) <= _SMALL_BYTES or view is None:
        return record
    first: dict[str, int] = {}
    numbers = {n: first.setdefault(text, n) for n, text in view.all_replies().items()}
    repeats = {number: earlier for number, earlier in numbers.items() if earlier != number}
    view = replace(
        view,
        replies={n: "" if n in repeats else text for n, text in view.replies.items()},
        late_replies={n: "" if n in repeats else text for n, text in view.late_replies.items()},
    )
    # Evidence cites only the earliest of a text's copies.
    ids = ["" if n in repeats else id_ for n, id_ in zip(numbers, request.reply_ids, strict=True)]
    return wire.dump(replace(request, view=view, reply_ids=ids, repeats=repeats))


def load_request(record: bytes, topic: str) -> Request:
    if load_look(record, topic) is None:
        return wire.load(record, _encode_request, topic)
    request = wire.load(record, _request, topic)
    if request.repeats and (view := request.view):
        texts = view.all_replies()
        for number, earlier in request.repeats.items():
            (view.replies if number in view.replies else view.late_replies)[number] = texts[earlier]
    return request


def load_look(record: bytes, topic: str) -> Look | None:
    """None in a request to encode claims."""
    return wire.load(record, _start, topic).look
