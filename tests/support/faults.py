"""Random simulated faults."""

from hypothesis import strategies as st


@st.composite
def faults(draw, agents, dt, span):
    """One fault of any kind, which begins within `span` ticks."""

    def times(most):
        return st.integers(0, most).map(lambda ticks: ticks * dt)

    fault = {"agent": draw(st.sampled_from([*agents, "*"])), "at": draw(times(0) | times(span))}
    if draw(st.booleans()):
        fault["until"] = fault["at"] + dt + draw(times(span))
    fault["kind"] = draw(st.sampled_from(["delay", "delay", "partition", "crash", "mute", "deaf"]))
    if fault["kind"] in ("delay", "partition"):
        fault["direction"] = draw(st.sampled_from(["up", "down", "both"]))
    if fault["kind"] == "delay":
        fault |= {"delay": draw(times(8) | times(60)), "jitter": draw(times(6)), "burst": draw(times(4))}
        fault["loss"] = draw(st.sampled_from([0, 0.3, 0.9]))
    return fault


@st.composite
def attacks(draw, agents, dt, span):
    """One fault inside an agent's loop, on an edge, on its link to the platform, or periodic."""
    fault = {"at": draw(st.integers(0, span)) * dt}
    if draw(st.booleans()):
        fault |= {"period": draw(st.integers(1, 30)) * dt, "duty": 0.4}
    edge, bias = draw(st.permutations(agents))[:2], [0.3, -1.0, 0.0, 0.1]
    one = {"agent": draw(st.sampled_from([*agents, "*"]))}
    kinds = [
        one | {"kind": "input_delay", "delay": draw(st.integers(1, 9)) * dt},
        one | {"kind": "actuator", "gain": draw(st.sampled_from([0, 0.7, 1.5]))},
        one | {"kind": "stuck"},
        one | {"kind": "lag", "lag": draw(st.sampled_from([0.4, 6])) * dt},
        one | {"kind": "drift", "drift": [0.2, -0.1, 0.0, 0.0]},
        one | {"kind": "bias", "bias": bias},
        one | {"kind": "false_data", "bias": bias},
        one | {"kind": "dos", "period": 7 * dt, "duty": 0.5},
        one | {"kind": "partition", "link": "platform"},
        {"edge": edge, "kind": "partition", "direction": draw(st.sampled_from(["up", "down", "both"]))},
        {"edge": edge, "kind": "delay", "delay": 3 * dt, "jitter": 4 * dt, "loss": 0.2},
    ]
    return fault | draw(st.sampled_from(kinds))


@st.composite
def networks(draw, agents, dt):
    """The keys of a random graph and channel."""
    pairs = st.lists(st.permutations(agents).map(lambda names: names[:2]), max_size=5)
    edges = st.builds(dict, edges=pairs) | st.builds(dict, shape=st.sampled_from(["ring", "line", "star"]))
    graph = draw(edges | st.builds(dict, range=st.floats(1, 20))) | {"relay": draw(st.booleans())}
    graph["changes"] = draw(st.lists(edges.map(lambda change: change | {"at": 25 * dt}), max_size=1))
    keys = {
        "period": 3 * dt,
        "trigger": 0.05,
        "quantum": 0.01,
        "bandwidth": 9 / dt,
        "trace": [0, 2 * dt, -1, 5 * dt, dt],
    }
    channel = {key: value for key, value in keys.items() if draw(st.booleans())}
    return {"graph": draw(st.sampled_from([graph, graph, {}])), "channel": channel}
