import itertools
from collections import Counter

import pytest

from nashwire_broker.faults import InFlight, LinkFaults
from nashwire_schemas.scenario import Fault


def latencies(*faults, seat=0, up=True):
    link = LinkFaults(7, seat, [Fault(**fault).in_ticks(0.01) for fault in faults])
    return [link.latency(tick, up=up) for tick in range(20_000)]


def test_loss_has_its_rate_and_differs_by_agent_and_direction():
    loss = {"kind": "loss", "loss": 0.2}
    assert latencies(loss).count(None) == pytest.approx(4000, rel=0.05)
    assert latencies(loss) == latencies(loss)
    assert latencies(loss) != latencies(loss, seat=1)
    assert latencies(loss) != latencies(loss, up=False)


def test_bursty_loss_comes_in_runs():
    found = latencies({"kind": "loss", "loss": 0.2, "burst": 0.1})
    runs = [len(list(run)) for value, run in itertools.groupby(found) if value is None]
    assert min(runs) == 10
    assert sum(runs) == pytest.approx(4000, rel=0.15)


def test_delays_add_and_jitter_is_uniform():
    counts = Counter(latencies({"kind": "delay", "delay": 0.1}, {"kind": "jitter", "jitter": 0.03, "delay": 0.02}))
    assert sorted(counts) == [12, 13, 14, 15]
    assert list(counts.values()) == pytest.approx([5000] * 4, rel=0.05)


def test_a_fault_keeps_to_its_time_and_direction():
    fault = {"kind": "partition", "at": 0.02, "until": 0.04, "direction": "down"}
    assert latencies(fault, up=False)[:5] == [0, 0, None, None, 0]
    assert None not in latencies(fault)


def test_messages_can_overtake_each_other():
    flight = InFlight()
    flight.send(5, "slow")
    flight.send(2, "quick")
    assert [flight.arrived(tick) for tick in (1, 2, 4, 6, 7)] == [[], ["quick"], [], ["slow"], []]
