"""All the simulated layers between the agents of one world, built for its faults, and saved and batched together."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from nashwire_games.interface import Arrays, Belief, Game, Ints
from nashwire_platform.runtime import channel, graph, hidden_faults, network
from nashwire_platform.runtime.channel import Channel
from nashwire_platform.runtime.fault_plan import FaultPlan, check_fault
from nashwire_platform.runtime.graph import Graph
from nashwire_platform.runtime.graph_setup import begin_midway, check_graph, has_graph, new_graph
from nashwire_platform.runtime.hidden_faults import HiddenFaults
from nashwire_platform.runtime.network import Network
from nashwire_schemas.errors import InputError

Change = Callable[[str, Any], Any]  # of an array, given its dotted name

_MODULES: tuple[Any, ...] = network, hidden_faults, channel, graph


class Layers(NamedTuple):
    """A plain run has only the first. The compiled tick leaves out the code of a layer that is None."""

    net: Network
    hidden: HiddenFaults | None = None
    channel: Channel | None = None  # these two come together, so that fewer versions of the tick are compiled
    graph: Graph | None = None

    @property
    def viewers(self) -> int:
        """How many views a frame has: one for all, or with a graph one for each agent."""
        return len(self.graph.sides) or 1 if self.graph else 1


def check_layers(game: Game) -> None:
    """Refuse a graph, a channel or a fault that this game cannot have."""
    scenario = game.scenario
    for fault in scenario.faults:
        check_fault(game, fault)
    if (scenario.graph.is_set or scenario.channel.is_set) and not game.shares_states:
        raise InputError("graph and channel: in this game agents see the world, and pass on no states. Remove them")
    if not (scenario.graph.relay or has_graph(game, scenario.faults)):
        raise InputError("graph.relay: everyone hears everyone, so nothing is relayed. Give edges, a shape or a range")
    check_graph(game, scenario.faults)


def new_layers(game: Game, belief: Belief) -> Layers:
    """Without faults. They share the belief's arrays."""
    return Layers(network.new_network(belief, game.scenario.network.patience(game.dt), game.scenario.seed))


def with_faults(old: Layers, game: Game, plan: FaultPlan, tick: int, *, compiled: bool) -> Layers:
    """The layers from `tick` on, with what the old ones had under way.

    Tables of whole numbers are arrays for compiled code, or else lists, on which plain Python is several times faster.
    """
    return _built(old.net, saved(old, 1), game, plan, tick, compiled)


def saved(layers: Layers, first: int = 0) -> Arrays:
    """Copies of all that changes, in the layers from the `first` on."""
    arrays: Arrays = {}
    _changed(layers, "OWN", lambda name, array: arrays.setdefault(name, np.array(array)), first)
    return arrays


def restored(layers: Layers, arrays: Arrays, game: Game, plan: FaultPlan, tick: int, *, compiled: bool) -> Layers:
    """The layers as `saved` gave them, but with nobody present."""
    net = network.restored(layers.net, {name: arrays[f"net.{name}"] for name in network.OWN})
    return _built(net, arrays, game, plan, tick, compiled)


def batched(layers: Layers, seeds: Ints) -> Layers:
    """A copy of compiled layers for each of these seeds, whose array they share."""
    copies = _changed(layers, "OWN", lambda _, array: np.repeat([array], len(seeds), 0))
    return copies._replace(net=copies.net._replace(seed=seeds))


def _built(net: Network, under_way: Arrays, game: Game, plan: FaultPlan, tick: int, compiled: bool) -> Layers:
    """The layers for the faults in force. Those above the network continue from the `saved` arrays `under_way`."""
    radio, known, wait = None, None, 0
    if game.scenario.channel.is_set or has_graph(game, plan.in_force):
        radio = channel.new_channel(game)
        known = new_graph(game, plan.in_force, radio)
        net = net._replace(grace=channel.longest_quiet(radio, game.sensed_size))
        wait = known.queue_time + channel.longest_trace(radio)
        if tick:
            begin_midway(known, net, tick)
    net = network.with_faults(net, plan.by_seat, wait, tick, 2 * game.ticks)
    layers = Layers(net, hidden_faults.new_hidden_faults(game, plan.in_force), radio, known)
    layers = _changed(layers, "OWN", lambda name, new: _continued(under_way.get(name), new), first=1)
    return _changed(layers, "TABLES", lambda _, table: _table(table, compiled))


def _changed(layers: Layers, group: Literal["TABLES", "OWN"], change: Change, first: int = 0) -> Layers:
    """With `change` applied to each array that a layer's module lists in this group, from the `first` layer on."""
    parts = list(zip(layers._fields, layers, _MODULES, strict=True))[first:]
    return layers._replace(
        **{name: _changed_fields(name, layer, getattr(of, group), change) for name, layer, of in parts if layer}
    )


def _changed_fields(path: str, record: Any, fields: Sequence[str], change: Change) -> Any:
    """A named tuple with these fields changed. One that is itself a named tuple has all its arrays changed."""
    changed = {}
    for field in fields:
        name, value = f"{path}.{field}", getattr(record, field)
        is_nested = isinstance(value, tuple)
        changed[field] = _changed_fields(name, value, value._fields, change) if is_nested else change(name, value)
    return record._replace(**changed)


def _continued(old: Any, new: Any) -> Any:
    """The rings above the network are of past ticks, so a longer one is the shorter repeated. None ever shrinks."""
    if old is None or not old.size:
        return new
    return np.resize(old, (max(len(old), len(new)), *new.shape[1:]))


def _table(table: Any, compiled: bool) -> Any:
    array = np.asarray(table, np.int64)
    return array if compiled else array.tolist()
