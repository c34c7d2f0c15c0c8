"""The simulated network as docs/network.md words it, message by message. It shares no code with nashwire.

It takes no random fault. Times are in ticks, as exact fractions.
"""

import math
from collections import defaultdict
from fnmatch import fnmatch
from fractions import Fraction
from itertools import pairwise


def names(patterns, agent):
    return any(fnmatch(agent, pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns))


class Links:
    """What a scenario's faults and graph do to a message that is sent in a given tick."""

    def __init__(self, scenario, agents):
        self.scenario, self.agents, self.dt = scenario, agents, scenario["dt"]
        self.graph, self.faults = scenario.get("graph", {}), scenario.get("faults", [])
        self.channel = scenario.get("channel", {})

    def ticks(self, seconds):
        return max(1, round(seconds / self.dt)) if seconds else 0

    def holds(self, fault, tick):
        start = round(fault.get("at", 0) / self.dt)
        if tick < start or ("until" in fault and tick >= round(fault["until"] / self.dt)):
            return False
        period = self.ticks(fault.get("period", 0))
        return not period or (tick - start) % period < max(1, round(period * fault["duty"]))

    def delay(self, faults, tick, cutting=("partition", "dos")):
        """The sum of these faults' delays, or None if one cuts the way."""
        active = [fault for fault in faults if self.holds(fault, tick) and fault.get("link") != "platform"]
        if any(fault["kind"] in cutting for fault in active):
            return None
        return sum(self.ticks(fault["delay"]) for fault in active if fault["kind"] == "delay")

    def on_agent(self, agent, way):
        own = [fault for fault in self.faults if "edge" not in fault and names(fault.get("agent", "*"), agent)]
        return [fault for fault in own if fault.get("direction", "both") in (way, "both")]

    def uplink(self, agent, tick):
        return self.delay(self.on_agent(agent, "up"), tick, ("partition", "dos", "mute"))

    def downlink(self, agent, tick):
        return self.delay(self.on_agent(agent, "down"), tick)

    def edge(self, sender, receiver, tick):
        def strikes(fault):
            (first, second), way = fault["edge"], fault.get("direction", "both")
            up, down = (
                names(first, sender) and names(second, receiver),
                names(second, sender) and names(first, receiver),
            )
            return (up and way != "down") or (down and way != "up")

        return self.delay([fault for fault in self.faults if "edge" in fault and strikes(fault)], tick)

    def pairs(self, tick, positions):
        """The ordered pairs of agents that an edge joins."""
        changes = [change for change in self.graph.get("changes", []) if self.ticks(change["at"]) <= tick]
        keys, agents = max(changes, key=lambda change: change["at"], default=self.graph), self.agents
        everyone = {(a, b) for a in agents for b in agents if a != b}
        listed = {(a, b) for a, b in everyone for x, y in keys.get("edges", []) if names(x, a) and names(y, b)}
        if shape := keys.get("shape"):
            if all(allied(*pair) for pair in listed):
                listed |= {pair for pair in everyone if not allied(*pair)}
            for side in "pe":
                team = [agent for agent in agents if agent[0] == side]
                line, star = list(pairwise(team)), [(team[0], other) for other in team]
                listed |= set({"line": line, "ring": [*line, (team[-1], team[0])], "star": star}[shape])
        pairs = (listed | {(b, a) for a, b in listed}) & everyone if {"edges", "shape"} & keys.keys() else everyone
        return {(a, b) for a, b in pairs if math.dist(positions[a], positions[b]) <= self.graph.get("range", math.inf)}

    def all_hear_all(self, tick, positions):
        """Whether nothing has yet been in the way of any message, so that there is nothing to relay."""
        if "range" in self.graph or any("edge" in fault and self.ticks(fault["at"]) <= tick for fault in self.faults):
            return False
        return len(self.pairs(tick, positions)) == len(self.agents) * (len(self.agents) - 1)

    def crash(self, agent, first, last):
        """The first of these ticks in which the agent is crashed."""
        crashes = [fault for fault in self.on_agent(agent, "up") if fault["kind"] == "crash"]
        return next((tick for tick in range(first, last + 1) for fault in crashes if self.holds(fault, tick)), None)


def allied(first, second):
    return first[0] == second[0]


def newest(known, news):
    for agent, tick in news.items():
        known[agent] = max(tick, known.get(agent, -1))


class Network:
    """Call `open` and `close` for each tick. A message is a dict from agents to the ticks of their states in it."""

    def __init__(self, scenario, agents, state_size):
        self.links, self.agents, self.state_size = Links(scenario, agents), agents, state_size
        self.relays = False
        self.on_links = defaultdict(list, {0: [(agent, {agent: 0}) for agent in agents]})  # each by its arrival
        self.on_edges, self.frames_coming = defaultdict(list), defaultdict(list)
        self.mailboxes = {agent: {} for agent in agents}
        self.frames = dict.fromkeys(agents, (-1, None))
        self.to_pass_on, self.passed_on = {agent: {} for agent in agents}, {agent: {} for agent in agents}
        self.delays = {agent: [] for agent in agents}  # of its frames and messages; None for a lost one
        self.last_sent = dict.fromkeys(agents, 0)
        self.sent = {agent: [] for agent in agents}  # when each message has been sent whole, and its bytes

    def open(self, tick, positions, down):
        """Gives the newest frame of each agent that has one."""
        self.pairs = self.links.pairs(tick, positions)
        if not self.relays and self.links.graph.get("relay", True) and not self.links.all_hear_all(tick, positions):
            self.relays = True
        for sender, message in self.on_links.pop(tick, []):
            if message[sender] < self.mailboxes[sender].get(sender, -1):  # overtaken
                message = {agent: when for agent, when in message.items() if agent != sender}
            newest(self.mailboxes[sender], {sender: message.get(sender, -1)})
            for receiver in self.agents:
                if (sender, receiver) in self.pairs and (delay := self.links.edge(sender, receiver, tick)) is not None:
                    heard = {
                        a: t for a, t in message.items() if a == sender or (allied(sender, receiver) and a != receiver)
                    }
                    self.on_edges[tick + delay if tick else 0].append((receiver, heard))
        for receiver, message in self.on_edges.pop(tick, []):
            newest(self.mailboxes[receiver], message)
        for agent in self.agents:
            if agent in down:
                self.frames[agent], self.to_pass_on[agent], self.passed_on[agent] = (-1, None), {}, {}
                self.frames_coming[agent].clear()
                continue
            self.delays[agent].append(delay := self.links.downlink(agent, tick))
            if delay is not None:
                self.frames_coming[agent].append((tick + delay, tick, dict(self.mailboxes[agent])))
            for arrival, made, frame in self.frames_coming[agent]:
                if arrival == tick and made > self.frames[agent][0]:
                    self.frames[agent] = made, frame
                if arrival == tick and self.relays:
                    self.to_pass_on[agent] = self.frames[agent][1]
        return {agent: frame for agent, (_, frame) in self.frames.items() if frame is not None}

    def close(self, tick, speakers, wishes):
        """`wishes` has the verdict of each agent's own trigger, where it gave one."""
        keys, links, now = self.links.channel, self.links, tick + 1
        trace = keys.get("trace", [0])
        for agent in speakers:
            since, queue = now - self.last_sent[agent], [done for done, _ in self.sent[agent] if done > now]
            wanted = wishes.get(agent, True) or since >= links.ticks(keys["heartbeat"])
            if not wanted or since < links.ticks(keys.get("period", 0)) or len(queue) > keys.get("queue", 8):
                continue
            message = {agent: now}
            if self.relays and any((agent, other) in self.pairs and allied(agent, other) for other in self.agents):
                known, passed = self.to_pass_on[agent], self.passed_on[agent]
                message |= {
                    other: when for other, when in known.items() if other != agent and when > passed.get(other, -1)
                }
                newest(passed, message)
            size, done = 8 * self.state_size * len(message), max([now, *queue])
            if "bandwidth" in keys:
                done += size / Fraction(str(keys["bandwidth"])) / Fraction(str(links.dt))
            self.last_sent[agent] = now
            leaves = math.ceil(done) - 1
            if (crash := links.crash(agent, now, leaves)) is not None:
                self.sent[agent].append((crash, 0))  # it waits in the queue, and is never sent
                continue
            self.sent[agent].append((done, size))
            recorded, delay = trace[tick % len(trace)], links.uplink(agent, leaves)
            arrival = None if recorded < 0 or delay is None else math.ceil(done) + links.ticks(recorded) + delay
            self.delays[agent].append(arrival and arrival - now)
            self.on_links[arrival].append((agent, message))

    def traffic(self, ticks):
        sizes = [size for sent in self.sent.values() for done, size in sent if done <= ticks and size]
        return {"messages": len(sizes), "bytes": sum(sizes)}
