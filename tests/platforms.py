"""A made-up post as each platform would send it."""

import html
from datetime import UTC, datetime

from rumornet.cascade.post import Post

DID = "did:plc:madeup"


def iso(post):
    return datetime.fromtimestamp(post.created_ms / 1000, UTC).isoformat()


def parent_if(post, kind):
    return post.parent_id if post.kind == kind else None


def twitter_v1(post, posts):
    moment = datetime.fromtimestamp(post.created_ms / 1000, UTC)
    status = {
        "id_str": post.id,
        "user": {"id": 9.0, "id_str": f"9{post.id}"},
        "created_at": moment.strftime("%a %b %d %H:%M:%S +0000 %Y"),
        "text": html.escape(post.text, quote=False) or "RT @someone: a copy",
        "in_reply_to_status_id_str": parent_if(post, "reply"),
    }
    if field := {"retweet": "retweeted_status", "quote": "quoted_status"}.get(post.kind):
        status[field] = twitter_v1(posts[post.parent_id], posts)
    return status


def x_post(post, noun="tweet"):
    fields = {"id": post.id, "created_at": iso(post), "text": html.escape(post.text) or "RT @a: b"}
    fields |= {f"edit_history_{noun}_ids": [post.id], "conversation_id": post.id}
    fields["author_id"] = f"9{post.id}"
    if edge := {"retweet": "retweeted", "reply": "replied_to", "quote": "quoted"}.get(post.kind):
        fields[f"referenced_{noun}s"] = [{"type": edge, "id": post.parent_id}]
    return fields


def x_stream(noun):
    def envelope(post, posts):
        included = [x_post(posts[post.parent_id], noun)] if post.parent_id else []
        return {"data": x_post(post, noun), "includes": {f"{noun}s": included}}

    return envelope


def twarc_page(post, posts):
    return {"data": [x_post(post)], "meta": {"result_count": 1}, "errors": [{"title": "gone"}]}


def twarc_flat(post, posts):
    fields = x_post(post)
    for reference in fields.get("referenced_tweets", ()):
        reference |= x_post(posts[post.parent_id])
    return fields


def at_uri(post):
    collection = "repost" if post.kind == "retweet" else "post"
    return f"at://did:plc:madeup/app.bsky.feed.{collection}/{post.id}"


def bluesky_commit(post, posts):
    record = {"createdAt": "1999-01-01T00:00:00Z", "text": post.text}
    if post.parent_id:
        parent = {"uri": at_uri(posts[post.parent_id])}
        record |= {
            "retweet": {"subject": parent},
            "reply": {"reply": {"parent": parent, "root": parent}},
            "quote": {"embed": {"record": {"record": parent}, "media": {}}},
        }[post.kind]
    collection = at_uri(post).split("/")[3]
    return {"operation": "create", "collection": collection, "rkey": post.id, "record": record}


def jetstream_v1(post, posts):
    event = {"did": "did:plc:madeup", "time_us": post.created_ms * 1000, "kind": "commit"}
    return event | {"commit": bluesky_commit(post, posts)}


def jetstream_v2(post, posts, seq=1):
    event = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "seq": seq}
    event |= {"did": "did:plc:madeup", "time": iso(post)}
    return {"$type": "message", "payload": event | bluesky_commit(post, posts)}


def mastodon(post, posts):
    def embedded(kind):
        return mastodon(posts[post.parent_id], posts) if post.kind == kind else None

    return {
        "id": post.id,
        "created_at": iso(post),
        "account": {"id": f"9{post.id}"},
        "visibility": "public",
        "content": post.text and f"<p><span>{html.escape(post.text)}</span></p>",
        "in_reply_to_id": parent_if(post, "reply"),
        "reblog": embedded("retweet"),
        "quote": embedded("quote") and {"state": "accepted", "quoted_status": embedded("quote")},
    }


def bluesky_view(post, posts):
    record = bluesky_commit(post, posts)["record"]
    return {"uri": at_uri(post), "author": {"did": DID}, "indexedAt": iso(post), "record": record}


_POST = Post("1", 1798884000000, text="Made up")
OTHER_RECORDS = [
    {"thread": {"post": bluesky_view(_POST, {}), "replies": [{"notFound": True}]}},
    {"ancestors": [mastodon(_POST, {})], "descendants": []},
    {"kind": "Listing", "data": {"children": [{"kind": "t3", "data": {"id": "a", "title": "b"}}]}},
    {"id": 2, "tweet": "a", "date": "2027-01-02", "time": "10:00", "timezone": "+0100"},
    {"id": 2, "conversationId": 1, "quotedTweet": {"id": 1, "content": "a", "user": {"id": 3}}},
    {"id": "k", "title": "a", "selftext": "b", "expected_size": "7", "link_id": "t3_a"},
    {"tweet_edit": {"id": "9", "initial_tweet_id": "1", "timestamp_ms": "1798884000000"}},
    {"data": {"user_delete": {"user": {"id": "1"}, "event_at": "2027-01-02T10:00:00Z"}}},
    {"did": DID, "time_us": 1, "kind": "account", "account": {"active": False}},
]
