"""The live runs, for Prometheus."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from nashwire_platform.api.common import TheHub
from nashwire_platform.api.estimates import live_estimates
from nashwire_platform.runtime.run import Run
from nashwire_platform.store import Store
from nashwire_schemas.errors import NashwireError

router = APIRouter(tags=["read"])

_OF_AGENTS: list[tuple[type[CounterMetricFamily | GaugeMetricFamily], str, str]] = [
    (CounterMetricFamily, "late_messages", "Frames and reports that arrived after their tick."),
    # A gauge, since a report that was given up for lost may yet arrive late.
    (GaugeMetricFamily, "lost_messages", "Frames and reports that never arrived."),
    (CounterMetricFamily, "times_lost", "How often the agent was declared lost."),
    (GaugeMetricFamily, "policy", "The policy version that the agent last reported."),
    (GaugeMetricFamily, "round_trip_seconds", "From frame to report, averaged over about 20 ticks."),
    (GaugeMetricFamily, "detect_seconds", "From the agent's last report to its being declared lost."),
    (GaugeMetricFamily, "replan_seconds", "From the agent's loss to a policy for those left."),
    (GaugeMetricFamily, "recover_seconds", "From the agent's loss to its return."),
]
_OF_LOOPS = {
    "delay": ("input_delay_seconds", "How long the agent's commands wait before they act."),
    "gain": ("gain", "The factor on the agent's commands."),
    "lag": ("lag_seconds", "The time constant with which the agent's control follows its command."),
    "drift": ("drift", "The length of what is added to the rate of the agent's state."),
}


class _Runs(Collector):
    """Series are labelled by arena, so that episode after episode does not make ever more of them."""

    def __init__(self, runs: list[Run], store: Store) -> None:
        self._store = store
        self._runs = {run.info.arena or run.id: run for run in runs}

    def collect(self) -> Iterator[Metric]:
        ticks = CounterMetricFamily("nashwire_ticks", "Ticks played in this run.", labels=["arena"])
        traffic = {
            "messages": CounterMetricFamily("nashwire_messages", "Messages that agents sent.", labels=["arena"]),
            "bytes": CounterMetricFamily("nashwire_message_bytes", "Their size, at 8 for a number.", labels=["arena"]),
        }
        edges = GaugeMetricFamily("nashwire_graph_edges", "Edges of the graph, faults aside.", labels=["arena"])
        dropped = CounterMetricFamily("nashwire_dropped_messages", "Refused messages.", labels=["arena", "reason"])
        up = GaugeMetricFamily("nashwire_agent_up", "1 if the agent is live or late.", labels=["arena", "agent"])
        families = {
            name: kind(f"nashwire_agent_{name}", about, labels=["arena", "agent"]) for kind, name, about in _OF_AGENTS
        }
        for arena, run in self._runs.items():
            ticks.add_metric([arena], run.coordinator.tick)
            for name, count in run.coordinator.traffic.items():
                traffic[name].add_metric([arena], count)
            if (pairs := run.coordinator.edges) is not None:
                edges.add_metric([arena], len(pairs))
            for reason, count in list(run.dropped.items()):
                dropped.add_metric([arena, reason], count)
            for agent in run.coordinator.members.agents:
                up.add_metric([arena, agent.id], agent.status in ("live", "late"))
                for name, family in families.items():
                    if (value := getattr(agent, name)) is not None:
                        family.add_metric([arena, agent.id], value)
        yield from (ticks, *traffic.values(), edges, dropped, up, *families.values(), *self._loops())

    def _loops(self) -> Iterator[Metric]:
        """The `source` is `estimate` or `truth`. A value that is not known has no series."""
        families = {
            quantity: GaugeMetricFamily(f"nashwire_agent_{name}", about, labels=["arena", "agent", "source"])
            for quantity, (name, about) in _OF_LOOPS.items()
        }
        for arena, run in self._runs.items():
            estimates = {}
            with suppress(NashwireError):  # the other series are still wanted when the store is in trouble
                estimates = live_estimates(self._store, run)
            for agent, estimate in estimates.items():
                for source, loop in ("estimate", estimate), ("truth", estimate.truth):
                    for quantity, value in loop.sizes().items() if loop else ():
                        if value is not None:
                            families[quantity].add_metric([arena, agent, source], value)
        yield from families.values()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(hub: TheHub) -> Response:
    registry = CollectorRegistry()
    registry.register(_Runs(list(hub.live.values()), hub.store))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
