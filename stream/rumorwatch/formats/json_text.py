"""A record's bytes as JSON."""

import re
from typing import Any

import msgspec

from rumorwatch.formats.errors import Rejected

BOM = b"\xef\xbb\xbf"
_FRAMINGS = {
    b"\x00": "Schema Registry framing (Avro or Protobuf); Avro on a topic needs --schema-registry",
    b"Obj\x01": "an Avro container; send JSON",
    b"\xc3\x01": "Avro single-object framing; send JSON",
}
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
_NOT_A_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')


def parse_json(value: bytes) -> Any:
    try:
        return msgspec.json.decode(value.removeprefix(BOM))
    except RecursionError:
        raise Rejected("invalid_json", "the record is nested too deeply") from None
    except ValueError as error:
        cause = error
    for start, name in _FRAMINGS.items():
        if value.startswith(start):
            raise Rejected("binary_framing", f"the record has {name}")
    # Collectors that cut a text by UTF-16 units leave half an emoji, which is valid JSON.
    mended = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], value)
    # Python's json writes a DataFrame's gaps as NaN, which is not.
    mended = _NOT_A_NUMBER.sub(lambda token: b"null" if token[1] else token[0], mended)
    if mended != value:
        return parse_json(mended)
    raise Rejected("invalid_json", str(cause))
