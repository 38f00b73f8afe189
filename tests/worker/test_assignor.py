from hypothesis import given
from hypothesis import strategies as st

from rumorwatch.worker.assignor import share_out

COPIES = st.dictionaries(st.integers(0, 11), st.integers(1, 999))


@given(st.integers(1, 12), st.dictionaries(st.sampled_from("abcde"), COPIES, min_size=1))
def test_each_shard_has_one_owner_and_the_shares_are_even(shards, copies):
    shares = share_out(shards, copies)
    assert sorted(shard for share in shares.values() for shard in share) == list(range(shards))
    assert max(map(len, shares.values())) - min(map(len, shares.values())) <= 1


def test_a_worker_that_returns_gets_the_shards_on_its_disk():
    copies = {"stayed": dict.fromkeys(range(6), 900), "returned": dict.fromkeys((1, 3, 5), 880)}
    assert share_out(6, copies) == {"stayed": [0, 2, 4], "returned": [1, 3, 5]}


def test_a_new_worker_moves_no_more_than_its_share():
    copies = {"a": {0: 9, 1: 9, 2: 9, 3: 2}, "b": {3: 9, 4: 9, 5: 9}, "new": {}}
    shares = share_out(6, copies)
    assert set(shares["a"]) < {0, 1, 2}
    assert set(shares["b"]) < {3, 4, 5}
