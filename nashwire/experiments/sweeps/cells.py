"""What a sweep keeps of each cell: its results, the user's own metrics, learning curves, and the run itself."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from nashwire.experiments.episodes import Results, tabulated
from nashwire.experiments.sweeps.axes import Curves, thinned
from nashwire.plugins.imports import file_hashes
from nashwire.plugins.loader import digest_of, module_of, module_with_assigned_values, names_a_file
from nashwire.plugins.modules import Modules, values_digest
from nashwire.reports.stored import StoredRun
from nashwire.runtime.local import Episode
from nashwire_platform.store import Store
from nashwire_schemas.errors import InputError

CURVES = "learning curves"  # their key among a cell's results

Metric: TypeAlias = Callable[[StoredRun], Any]
Metrics: TypeAlias = str | Metric | Sequence[str | Metric] | Mapping[str, str | Metric]


class Report:
    """Called in a worker, with a finished episode. `shown` has the names of the metrics that were asked for."""

    def __init__(self, metrics: Metrics, *, curves: bool, store: bool) -> None:
        given = [metrics] if isinstance(metrics, str) or callable(metrics) else metrics
        named = list(given.items() if isinstance(given, Mapping) else ((_name(metric), metric) for metric in given))
        self.shown, self._curves = list(dict.fromkeys(name for name, _ in named)), curves
        self.home = Store().home if store else None
        self._own: dict[str, Metric] = {}
        self._files: list[Path] = []
        self._modules: list[Modules] = []  # that a worker has yet to adopt
        self._assigned: list[str] = []  # digests of the values that go with the files
        for name, metric in named:
            if isinstance(metric, str) and names_a_file(metric):
                file, _, function = metric.rpartition(":")
                self._files.append(Path(file).resolve())
                if not callable(getattr(module_of(self._files[-1]), function, None)):
                    raise InputError(f"--metric: {file} has no function called {function!r}")
                if module := module_with_assigned_values(f"{self._files[-1]}:{function}"):
                    self._send(Modules.of(module, module))
                    self._assigned.append(values_digest(module, module))
                metric = partial(_from_file, self._files[-1], function)
            elif callable(metric):
                self._send(Modules.of(metric))
            if callable(metric):
                if name in (*self._own, "seed", "error", "errors", "run_id", "<lambda>", "", CURVES):
                    raise InputError(f"--metric: {name!r} cannot name this metric. Give a dict of names and functions")
                self._own[name] = metric
            elif metric != name:
                raise InputError(f"metrics: {name!r} should be a function of a run, or FILE.py:FUNCTION")

    def _send(self, modules: Modules) -> None:
        if modules.refusal:
            raise InputError(f"metrics: {modules.refusal}")
        self._modules.append(modules)

    def _adopt_modules(self) -> None:
        if self._modules:
            for file in self._files:
                module_of(file)
            for modules in self._modules:
                modules.adopt()
            self._modules = []

    def digests(self) -> list[Any]:
        """What changes whenever cells would be reported differently."""
        own = [
            (name, digest_of(getattr(metric, "func", metric)), digest_of(metric)) for name, metric in self._own.items()
        ]
        files = [sorted(file_hashes(file).values()) for file in self._files]
        return [own, files, self._curves, str(self.home), *self._assigned]

    def __call__(self, episode: Episode) -> Results:
        results, coordinator = tabulated(episode, digest=True), episode.coordinator
        history = coordinator.decisions.history
        if self.home:
            results["run_id"] = _stored(episode, _store(self.home))
        if self._own or self._curves:
            run = StoredRun.of(coordinator.game, episode.trajectory, coordinator.events, [each for each, _ in history])
            run.result = episode.result
            results |= {CURVES: _curves_of(run)} if self._curves else {}
            self._adopt_modules()
            for name, metric in self._own.items():
                if name in results:
                    raise InputError(f"--metric: a result is already called {name!r}. Rename your function")
                results[name] = _number(name, metric(run))
        return results


def _name(metric: str | Metric) -> str:
    if isinstance(metric, str):
        return metric.rpartition(":")[2] if names_a_file(metric) else metric
    return getattr(metric, "__name__", "")


def _from_file(path: Path, function: str, run: StoredRun) -> Any:
    return getattr(module_of(path), function)(run)


def _number(name: str, value: Any) -> float | bool | None:
    value = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    if value is None or isinstance(value, bool):
        return value
    if not isinstance(value, numbers.Real):
        raise InputError(f"the metric {name} gave {type(value).__name__}. Return a number, a truth value or None")
    return float(value) if math.isfinite(value) else None


def _curves_of(run: StoredRun) -> Curves:
    curves: Curves = {}
    for name in dict.fromkeys(name for decision in run.decisions for name in decision.facts):
        stated = [(one.tick * run.info.dt, one.facts[name]) for one in run.decisions if name in one.facts]
        # A null ends the value before it, which would otherwise be held.
        points = [(time, value if _is_finite(value) else None) for time, value in stated]
        if any(value is not None for _, value in points):
            times, values = zip(*(points[index] for index in thinned(len(points))), strict=True)
            curves[name] = [
                np.round(np.array(times), 9).tolist(),
                [None if value is None else float(value) for value in values],
            ]
    return curves


def _is_finite(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


_store = cache(Store)


def _stored(episode: Episode, store: Store) -> str:
    from nashwire_platform.runtime.run import new_info

    coordinator, info = episode.coordinator, new_info(episode.coordinator.game, "local")
    rows = np.hstack([part.reshape(len(part), -1) for part in episode.trajectory])
    history, agents = coordinator.decisions.history, coordinator.members.agents
    store.add_finished(info, coordinator.game, rows, coordinator.events, episode.result, history, agents)
    return info.run_id
