import pytest

from rumorwatch.worker.arrivals import Arrivals

HOUR_MS = 3_600_000
NOW = 10**12


@pytest.mark.parametrize("by_broker", [True, False])
def test_the_backlog_at_the_start_keeps_its_own_times_but_not_a_future_one(by_broker):
    arrivals = Arrivals()
    arrivals.see_end(9, NOW, NOW + 1)
    assert arrivals.read_through_ms() is None
    stamps = [NOW - hours * HOUR_MS for hours in (9, 10, -5, 8)]
    placed = arrivals.place(0, 3, stamps, by_broker, NOW + 50)
    assert [(NOW - time) / HOUR_MS for time in placed] == [9, 9, 9, 8]
    assert arrivals.read_through_ms() is None
    arrivals.hand_on(4)
    assert arrivals.read_through_ms() == NOW - 8 * HOUR_MS
    arrivals.hand_on(9)
    assert arrivals.read_through_ms() == NOW


def test_a_producers_time_from_years_ago_is_not_an_arrival():
    arrivals = Arrivals()
    arrivals.see_end(2, NOW, NOW)
    assert arrivals.place(0, 1, [1000, 2000], False, NOW + 50) == [NOW, NOW]


@pytest.mark.parametrize("by_broker", [True, False])
@pytest.mark.parametrize("error_ms", [0, HOUR_MS, -HOUR_MS])
def test_later_records_arrived_between_two_looks_whatever_their_stamps(by_broker, error_ms):
    arrivals = Arrivals()
    for look in range(5000):
        arrivals.see_end(10 * look, NOW + 500 * look, NOW + 500 * look + 5)
    (placed,) = arrivals.place(25, 25, [NOW + 1250 + error_ms], by_broker, NOW + HOUR_MS)
    assert NOW <= placed < NOW + 60_000
    if by_broker and not error_ms:
        assert placed == NOW + 1250
    arrivals.hand_on(40_000)
    assert arrivals.read_through_ms() == pytest.approx(NOW + 500 * 4000, abs=2000)
