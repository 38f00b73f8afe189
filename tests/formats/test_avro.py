"""Avro records, apart from any registry. The posts are made up."""

import json
import tracemalloc
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumorwatch.formats import decode, feedback
from rumorwatch.formats.avro import MAX_UNPACKED_BYTES, AvroSchema
from rumorwatch.formats.errors import Rejected
from tests.kafka.mock_registry import EVENT, MOMENT, TEXT, encoded, record_of

AT_MS = 1_800_000_000_123


def schema_of(schema):
    return AvroSchema("schema 7", json.dumps(schema))


def posts(schema, value):
    return decode(schema_of(schema).to_json(encoded(schema, value)), 0)


def array_of(items):
    return {"type": "array", "items": items}


def test_bytes_spelled_out_from_the_specification():
    body = bytes.fromhex("0232 020231 00 028001 020668c3a9")  # a group for each field
    expected = {"id": "2", "parent_id": "1", "kind": None, "created_at": 64, "text": "hé"}
    assert json.loads(schema_of(EVENT).to_json(body)) == expected


def test_logical_types_give_exact_ids_and_times():
    long_id = {"type": "bytes", "logicalType": "decimal", "precision": 20}
    schema = record_of("Row", id=long_id, created_at=MOMENT, text=TEXT, until=MOMENT, blob="bytes")
    row = {"id": Decimal(10**19 + 1), "created_at": AT_MS, "text": "hm", "until": 2**62}
    assert posts(schema, row | {"blob": b"\xff"}) == [Post(str(10**19 + 1), AT_MS, text="hm")]
    schema = record_of("Row", id="long", date={"type": "int", "logicalType": "date"})
    assert posts(schema, {"id": 1, "date": date(1970, 1, 3)})[0].created_ms == 2 * 86_400_000


def test_a_platforms_record_is_read_though_its_absent_parts_are_null():
    inner = {"retweeted_status": ["null", "Status"], "quoted_status": ["null", "Status"]}
    status = record_of("Status", id_str="string", text=TEXT, in_reply_to_status_id=TEXT, **inner)
    retweet = {"id_str": "2", "retweeted_status": {"id_str": "1", "text": "The ferry has sunk"}}
    found = {post.id: (post.kind, post.parent_id) for post in posts(status, retweet)}
    assert found == {"1": ("post", None), "2": ("retweet", "1")}


def test_a_delete_and_a_withdrawal_are_read_though_their_id_is_null():
    notice = record_of("Delete", status=record_of("Named", id_str="string"))
    schema = record_of("Message", id=TEXT, id_str=TEXT, text=TEXT, delete=["null", notice])
    assert [p.kind for p in posts(schema, {"delete": {"status": {"id_str": "1"}}})] == ["delete"]
    check = record_of("Check", id=TEXT, cascade_id=TEXT, label=TEXT)
    withdrawal = schema_of(check).to_json(encoded(check, {"cascade_id": "1"}))
    assert feedback.withdraws(feedback.parse(withdrawal))


def test_a_default_that_only_java_accepts_does_no_harm():
    schema = record_of("Row", id="string")
    schema["fields"][0]["default"] = None
    assert schema_of(schema).to_json(b"\x021") == b'{"id":"1"}'


@pytest.mark.parametrize(
    ("schema", "body", "cause"),
    [
        (EVENT, b"\x02", "ends too soon"),
        (EVENT, encoded(EVENT, {"id": "1"}) + b"xy", "2 bytes are left over"),
        (EVENT, b"\x021\x08", "IndexError"),
        ("string", encoded("long", 2**50), "ends too soon"),
        (array_of("int"), encoded("long", 2**50), "ends too soon"),
        (record_of("Link", next=["null", "Link"]), b"\x02" * 5000, "recursion"),
        (
            {"type": "bytes", "logicalType": "decimal", "precision": 9},
            encoded("bytes", b"\x01" * 900_000),
            "a decimal has over",
        ),
    ],
    ids=range(7),
)
def test_a_damaged_record_is_rejected_with_its_schema_and_cause(schema, body, cause):
    with pytest.raises(Rejected, match=f"does not fit schema 7: .*{cause}") as caught:
        schema_of(schema).to_json(body)
    assert caught.value.reason == "invalid_avro"


@given(st.binary(max_size=30))
def test_any_bytes_give_an_object_or_a_rejection(body):
    with suppress(Rejected):
        assert "id" in json.loads(schema_of(EVENT).to_json(body))


def doubling(levels):
    schema = record_of("Level0", a="null")
    for level in range(1, levels):
        schema = record_of(f"Level{level}", a=schema, b=schema["name"])
    return schema


@pytest.mark.parametrize(
    "schema",
    [
        *(array_of("null"), array_of(record_of("Empty")), doubling(40)),
        *(record_of("Loop", next="Loop"), record_of("Row", id="Missing"), {"fields": 1}),
    ],
)
def test_a_schema_that_is_malformed_or_has_no_bound_is_refused(schema):
    with pytest.raises(Rejected, match="schema 7 cannot be used"):
        schema_of(schema)


@pytest.mark.parametrize(
    "item",
    [
        record_of("Item", flag="boolean"),
        ["null", doubling(8)],
        {"type": "enum", "name": "Word", "symbols": ["a", "b" * 10_000]},
    ],
)
def test_a_record_cannot_fill_the_memory(item):
    schema, count = schema_of(array_of(item)), 900_000
    body = encoded("long", count) + b"\x02" * count + b"\0"
    tracemalloc.start()
    try:
        with pytest.raises(Rejected, match="could unpack to over") as caught:
            schema.to_json(body)
        assert tracemalloc.get_traced_memory()[1] < 1.5 * MAX_UNPACKED_BYTES
    finally:
        tracemalloc.stop()
    assert caught.value.reason == "too_large"


def test_a_record_that_is_only_long_is_read():
    assert posts(EVENT, {"id": "1", "text": "word " * 500_000})[0].text.startswith("word word")
